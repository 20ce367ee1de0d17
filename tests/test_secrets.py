"""Secrets are masked however they are written, and code that only names them is left whole."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from munshi import Toolbox, redact

RANDOM = "Zx9Kq2Lm" + "Vb7Tn4Rc" + "Hd3Wy8Pf" + "Js5Gu6Qa"
VALUES = {
    "@P@": "Wal" + "rus#4471",
    "@W@": "quartz" + "otter",
    "@F@": "maple tundra " + "cobalt falcon",
    "@N@": "738" + "204",
    "@K@": RANDOM,
    "@B@": f"{RANDOM}+x/9==",
    "@H@": "9f8e7d6c" + "5b4a3928" * 3,
    "@U@": "7c1e9b52-" + "3d4f-4a86-b0c7-5e2d8f1a6b93",
}
LINES = Path(__file__).with_name("secret_cases.txt").read_text("utf-8").splitlines()[2:]
CASES = [line.replace("⏎", "\n") for line in LINES]
SHELL = Toolbox(shells=("sh",), writers=())


def filled(case):
    return re.sub("@[A-Z]@", lambda mark: VALUES[mark[0]], case)


def test_a_secret_is_masked_in_any_syntax_or_language():
    def leaks(case, value):
        return value[:4] in (kept := redact(filled(case))) or value[-4:] in kept

    pairs = [(case, value) for case in CASES for mark, value in VALUES.items() if mark in case]
    assert [case for case, value in pairs if leaks(case, value)] == []


def test_code_and_talk_about_secrets_are_left_whole():
    assert [case for case in CASES if filled(case) == case != redact(case)] == []


@pytest.mark.parametrize("prefix", ["sb_secret_", "ntn_", "hvs.", "GOCSPX-", "newvendor_sk_"])
def test_a_vendors_token_needs_no_label(prefix):
    assert redact(f"try {prefix}{RANDOM} now") == "try [redacted] now"


@pytest.mark.parametrize("prefix", ["toolu_", "call_", "chatcmpl-", "msg_", "task_"])
def test_a_hosts_id_is_no_token(prefix):
    assert redact(prefix + RANDOM) == prefix + RANDOM


@pytest.mark.parametrize("value", ["$S<JbS:EYw);Rh|#", "Bp({@]:H1pmC=0.h", "{9!cF]kY/ky%bNhB"])
def test_a_generated_password_is_not_taken_for_code(value):
    assert redact(f'"password": "{value}"') == '"password": "[redacted]"'


def test_a_secret_is_masked_where_it_comes_again():
    assert "4471" not in redact(filled("The password is @P@.\n\nWhy does @P@ fail?"))


@given(
    st.lists(st.sampled_from([*CASES, " ", "\n", '"', "`", "<private>", "</private>"])),
    st.integers(0, 400),
)
def test_what_was_redacted_needs_no_more(pieces, limit):
    text = filled("".join(pieces))
    for once in (redact(text), redact(text, limit)):
        assert redact(once) == once


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Use `<private>` and `</private>`. Use tabs.", None),
        ("Write `<private>…</private>`. Use tabs.", None),
        ("List<private> is not Java. Use tabs.", None),
        ("```\nif tag == <private> then\n```\nUse tabs.", None),
        (
            "The <private> tag, so <private>quince</private>. Use tabs.",
            "The <private> tag, so . Use tabs.",
        ),
        ("```\nA=<private>quince</private>\n```", "```\nA=\n```"),
        ("```\nA=<private>quince\n```\nUse tabs.", "```\nA=```\nUse tabs."),
        ("`<private>` is neat. <private> I earn 90", "`<private>` is neat. "),
        ("my salary <private> is 90", "my salary "),
        ("I work with <private> Quince", "I work with "),
    ],
)
def test_a_mention_of_the_private_tag_drops_nothing_and_a_span_does(text, kept):
    assert redact(text) == (kept or text)


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("sshpass -p @P@ ssh host", "Exit code 127\nsh: @P@: not found"),
        ("cat > f <<\\END\n@P@\nEND", None),
        ("cat > f <<END\nEND of it\n@P@\nEND", None),
        ("x " * 140 + "DB_PASSWORD_PROD=@P@", None),
        ("make", "Exit code 1\npassword:\n  @P@\n" + "x" * 390),
        ("make", "Exit code 1\n@K@\n@K@\n-----END " + "PRIVATE KEY-----"),
    ],
)
def test_a_tool_call_lets_no_secret_through(command, error):
    turn = SHELL.turn("sh", {"command": filled(command)}, error=error and filled(error))
    assert not re.search("Wal|471|Zx9K", turn.text)


def test_the_hook_stores_no_secret_and_all_of_the_rest(machine):
    harmless = "Call OpenAI(api_key=api_key), mind the `<private>` tag, and carry on."
    machine.prompt(filled(f"{harmless} Let's use shop / @P@"))
    call = {"command": filled("sqlcmd -U sa -P @P@")}
    error = filled(r"{\"client_secret\": \"@K@\"}")
    machine.hook("PostToolUseFailure", tool_name="Bash", tool_input=call, error=error)
    stored = machine.bytes_on_disk()
    assert harmless.encode() in stored
    assert not re.search(b"(?i)walrus|zx9kq", stored)


@pytest.mark.parametrize("shape", ["DB_PASSWORD={}", '"password": "{}"', "curl -u a:{} host"])
def test_an_assigned_word_is_masked_though_it_ends_as_prose_does(shape):
    assert redact(shape.format("spring")) == shape.format("[redacted]")
