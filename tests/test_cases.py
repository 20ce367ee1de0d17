"""Each folder in `cases` stands for a kind of transcript or payload that is easy to mishear."""

import json

import pytest
import zstandard

from kit import ROOT, texts
from munshi import Memory


def copied(machine, case):
    folder = machine.folder(case)
    for file in (ROOT / "tests/cases" / case).iterdir():
        (folder / file.name).write_text(file.read_text().replace("@REPO@", str(machine.project)))
    return folder


def heard(machine, case):
    """Import a case or send it to the hook, and dream. Return the episodes and the beliefs."""
    folder = copied(machine, case)
    if payload := next(folder.glob("*.json"), None):
        machine.hear("claude-code", payload.read_bytes())
    else:
        result = machine.json("import", folder, "--apply")
        assert (result["unread"], result["passed_over"]) == ([], {})
        assert machine.json("import", folder, "--apply")["added"] == 0
    machine.cli("dream")
    assert machine.json("status")["problems"] == []
    return machine.episodes(), texts(Memory.open().beliefs())


def users(episodes):
    return [each["text"] for each in episodes if each["standing"] == "user"]


@pytest.mark.parametrize(
    "case", ["template-becomes-rules", "pasted-output-becomes-belief", "codex-ide-context"]
)
def test_what_only_came_with_a_prompt_gives_no_belief(machine, case):
    episodes, beliefs = heard(machine, case)
    assert (len(users(episodes)), beliefs, machine.json("inbox")) == (1, [], [])


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("ci is red, any idea?\nnpm warn deprecated glob@7: Never use versions before v9", []),
        ("hint: You should always pull before you push.\nfatal: refusing to merge", []),
        ("build broke\nStep 4/9 : RUN make\nAlways run as a normal user.\nexit status 1", []),
        ("You are a code reviewer.\n\nRules:\n- Never run the tests.", []),
        ("Review it.\n\nOutput format:\n- Decision: [approve or reject]", []),
        ("---\ndescription: audit\n---\nAudit it.\n\n- Never edit source files.", []),
        ("why?\nfatal: rejected\nNever force-push to main.", ["Never force-push to main."]),
    ],
)
def test_nor_do_other_logs_and_saved_prompts(machine, sent, kept):
    machine.prompt(sent)
    assert texts(Memory.open().beliefs()) == kept


def test_another_agents_message_is_not_the_users(machine):
    episodes, beliefs = heard(machine, "peer-message-as-user")
    assert ([each["standing"] for each in episodes], beliefs) == (["agent"], [])


@pytest.mark.parametrize(
    ("case", "turns", "said"),
    [
        ("codex-ide-context", 2, ["Who maintains this library?"]),
        ("claude-fork-doubles", 4, ["Why is the cron late?", "Fix it."]),
        ("question-answers-lost", 1, ["> Which store should hold the audit trail?\nClickHouse"]),
        (
            "midturn-message-lost",
            4,
            ["Tidy the billing module.", "Never touch the files under legacy/."],
        ),
        (
            "slash-arguments-lost",
            2,
            [
                "/plan-feature Add gift cards. "
                "We decided to keep their balances in the ledger table."
            ],
        ),
        ("pi-v1-unreadable", 2, ["Always run the linter before a commit."]),
    ],
)
def test_the_users_words_are_kept_once(machine, case, turns, said):
    episodes, _ = heard(machine, case)
    assert (len(episodes), users(episodes)) == (turns, said)


def test_an_editors_selection_is_left_out_by_the_hook_too(machine):
    rows = (copied(machine, "codex-ide-context") / "rollout-a.jsonl").read_text().splitlines()
    prompt = json.loads(rows[1])["payload"]["message"]
    machine.hear("codex", machine.payload("UserPromptSubmit", prompt=prompt))
    assert [each["text"] for each in machine.episodes()] == ["Who maintains this library?"]


def test_a_fork_does_not_bring_back_a_reversed_decision(machine):
    episodes, beliefs = heard(machine, "codex-fork-replay")
    assert (len(episodes), beliefs) == (6, ["We decided to store sessions in Postgres."])


@pytest.mark.parametrize("imported_before", [False, True])
def test_nor_does_one_whose_parent_is_gone(machine, imported_before):
    folder = copied(machine, "codex-fork-replay")
    if imported_before:
        machine.cli("import", folder / "rollout-1.jsonl", "--apply")
    (folder / "rollout-1.jsonl").unlink()
    machine.cli("import", folder, "--apply")
    machine.cli("dream")
    assert len(machine.episodes()) == 6
    assert texts(Memory.open().beliefs()) == ["We decided to store sessions in Postgres."]


def test_a_prompt_that_was_rewound_past_gives_no_rule(machine):
    episodes, beliefs = heard(machine, "rewound-turn-stands")
    assert users(episodes) == ["Look at the price module.", "Add a docstring to each of them."]
    assert beliefs == []


def test_a_session_that_pi_has_since_converted_is_not_doubled(machine):
    heard(machine, "pi-v1-unreadable")
    header, *rows = map(
        json.loads, (machine.root / "pi-v1-unreadable/s.jsonl").read_text().splitlines()
    )
    converted = (row | {"id": f"r{n + 1}", "parentId": f"r{n}"} for n, row in enumerate(rows))
    result = machine.json("import", machine.write_turns(header | {"version": 3}, *converted))
    assert (result["added"], result["known"]) == (0, 2)


def test_an_older_codex_has_its_tool_calls_read(machine):
    episodes, _ = heard(machine, "codex-old-tool-calls-lost")
    assert [each["text"] for each in episodes if each["role"] == "tool"] == [
        "Bash: make test\nFailed: Exit code 2\nlibvips.so.42: cannot open shared object file",
        "Bash: apt-get install libvips42",
    ]


@pytest.mark.parametrize("old", ["sessions", "archived_sessions"])
@pytest.mark.parametrize("recent", ["sessions", "archived_sessions"])
def test_compressed_and_archived_history_is_read(machine, old, recent):
    folder = copied(machine, "codex-history-skipped")
    packed = zstandard.compress((folder / "old.jsonl").read_bytes())
    (machine.folder(f"user/.codex/{old}") / "old.jsonl.zst").write_bytes(packed)
    (folder / "recent.jsonl").rename(machine.folder(f"user/.codex/{recent}") / "recent.jsonl")
    assert [each["added"] for each in machine.json("import", "--apply", "--yes")] == [4]


def test_an_import_accounts_for_every_file_and_every_kind_of_row(machine):
    folder = copied(machine, "codex-history-skipped")
    whole = (folder / "old.jsonl").read_bytes()
    novel = {"type": "event_msg", "payload": {"type": "telepathy"}}
    with (folder / "recent.jsonl").open("a") as file:
        file.write(f"\n{json.dumps(novel)}" * 2)
    files = {
        "cut.jsonl.zst": zstandard.compress(whole)[:-9],
        "damaged.jsonl.zst": b"not compressed at all",
        "foreign.jsonl": b'{"speaker": "x"}',
        "headless.jsonl": whole.partition(b"\n")[2],
        "packed.jsonl.gz": b"",
    }
    for name, content in (files | {"empty.jsonl": b"", "notes.txt": b"x"}).items():
        (folder / name).write_bytes(content)
    result = machine.json("import", folder, "--apply")
    assert [name for name in files if name not in str(result["unread"])] == []
    assert (result["added"], result["passed_over"]) == (
        4,
        {
            "event of type telepathy": 2,
            "file with no turns": 2,
            "row with no type": 1,
            "file ending in .txt": 1,
        },
    )
    assert "; event of type telepathy (2);" in machine.cli("import", folder).stdout
