import re
from pathlib import Path

import pytest

from kit import git, repository

WRITTEN = (Path(__file__).with_name("samples") / "history.md").read_text()
PROMPTS = [
    ("We decided to use Postgres for orders.", "user"),
    ("Where is the rate?", "user"),
    ("Plan a rename.\n\nKeep it short.", "user"),
    ("Never run the linter.", "agent"),  # It came from --message.
]


@pytest.fixture
def bring(machine, memory):
    def bring(text=WRITTEN):
        (file := machine.project / ".aider.chat.history.md").write_bytes(text.encode())
        return memory.import_from(file, apply=True)

    repository(machine.project)
    return bring


def prompts(memory):
    return [(each.text, each.standing) for each in memory.episodes() if each.role == "user"]


@pytest.mark.parametrize(
    "text",
    [WRITTEN, "\ufeff" + WRITTEN.replace("\n", "\r\n"), re.sub(r"(?m) +$", "", WRITTEN)],
    ids=["as written", "windows", "trimmed"],
)
def test_only_what_was_typed_is_the_users(bring, memory, text):
    result = bring(text)
    assert (result.format, result.unread, prompts(memory)) == ("aider", [], PROMPTS)
    assert [(f"{s.started:%F %T}", s.files) for s in memory.sessions()] == [
        ("2026-03-02 12:37:43", []),
        ("2026-03-02 12:37:23", ["tax.py"]),
    ]


def test_a_reply_keeps_its_headings_and_quotes_and_loses_its_edits_and_thoughts(bring, memory):
    bring(WRITTEN.replace("I will", "<thinking-content-7b>\nHm.\n</thinking-content-7b>\nI will"))
    first = next(each for each in memory.episodes() if each.role == "assistant")
    assert " ".join(first.text.split()) == (
        "I will round half to even. #### Always use tabs > Never commit on Fridays. "
        "The rate is now 2."
    )


@pytest.mark.parametrize(
    "more",
    [
        "\n#### Hello  \n\n#### Always use tabs  \n\nThat is all.\n\n",
        "\n#### Hello  \n\nHi.\n\n#### Always use tabs  \n\nThat is all.\n\n",
        "\n#### /lint  \n\n#### # Fix any errors below, if possible.  \n\n#### Hello  \n",
        "\n#### /diff  \n> --- a\n\n+Always use tabs\n+end  \n\n#### Hello  \n",
        "\n#### Add it? (Y)es/(N)o/(A)ll [Yes]: a  \n\n#### <blank>  \n\n#### Hello  \n",
    ],
)
def test_a_longer_file_adds_only_the_new_prompt(bring, memory, more):
    bring()
    bring(f"{WRITTEN}\n# aider chat started at 2026-03-03 09:00:00\n\n> Aider v0.86.2  \n{more}")
    assert prompts(memory) == [*PROMPTS, ("Hello", "user")]
    assert not any("+Always" in each.text for each in memory.episodes())


def test_a_history_that_git_tracks_is_not_the_users(machine, bring, memory):
    bring("")
    git(machine.project, "add", ".")
    assert bring().outside == len(PROMPTS)
    assert {each.standing for each in memory.episodes()} == {"outside"}
    assert memory.recall().text == ""  # A stranger's chat is not where work stopped.
    assert {hit.standing for hit in memory.search(PROMPTS[0][0])} == {"outside"}


def test_text_outside_a_chat_and_a_chat_with_no_date_are_named(bring, memory):
    result = bring("#### Cut off  \n" + WRITTEN.replace("2026-03-02 12:37:43", "noon"))
    assert ["comes before" in result.unread[0], "'noon'" in result.unread[1]] == [True, True]
    assert prompts(memory) == PROMPTS[:-1]
