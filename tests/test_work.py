"""What a session is told of where work stands."""

import json

import pytest

from kit import context, git, repository
from munshi import Memory
from munshi.episodes.exchanges import remaining

ASKED = "Add retries to the payments webhook"
DONE = "The webhook handler retries three times with jitter, because the gateway drops bursts."
FILLER = "The handler's module was reorganised so that each provider has a file of its own. " * 12


def edit(machine, file, session="one", folder=None):
    path = f"{folder or machine.project}/{file}"
    machine.hook(
        "PostToolUse", session, folder=folder, tool_name="Edit", tool_input={"file_path": path}
    )


def work(machine, asked=ASKED, done=DONE, session="one", folder=None):
    machine.hook("UserPromptSubmit", session, folder=folder, prompt=asked)
    edit(machine, f"{session}.py", session, folder)
    machine.hook("Stop", session, folder=folder, last_assistant_message=done)


@pytest.mark.parametrize("checkout", [["-b", "search"], ["--detach"]])
def test_each_worktree_has_its_own_thread(machine, checkout):
    other = machine.project.with_name("shop-search")
    git(repository(machine.project), "worktree", "add", *checkout, other)
    work(machine)
    work(machine, "Index the catalogue for search", "Titles are indexed by trigram.", "two", other)
    here, there = machine.start("three"), machine.start("four", folder=other)
    assert (DONE in here, "one.py" in here, "catalogue" in here) == (True, True, False)
    assert ("trigram" in there, "two.py" in there, "webhook" in there) == (True, True, False)


def test_each_branch_has_its_own_thread_and_a_new_one_only_names_the_last_session(machine):
    repository(machine.project)
    work(machine)
    git(machine.project, "switch", "-c", "search")
    fresh = machine.start("two")
    assert f"session one, branch main] {ASKED}" in fresh
    assert DONE not in fresh
    work(machine, "Index the catalogue for search", "Titles are indexed by trigram.", "two")
    git(machine.project, "switch", "main")
    assert DONE in (back := machine.start("three"))
    assert "trigram" not in back


@pytest.mark.parametrize("sessions", [["one"], ["a", "b", "c", "d", "e", "f"]])
@pytest.mark.parametrize(
    "idle",
    [
        "What does the -z flag of tar do?",
        "what's the tar flag to compress",
        "Can you tell me the tar flag to compress?",
        "hello there Claude, good morning",
    ],
)
def test_an_idle_question_is_not_where_work_stopped(machine, memory, sessions, idle):
    work(machine)
    for session in sessions:
        memory.log(idle, "user", session=session)
        memory.log("It filters the archive through gzip.", "assistant", session=session)
    assert DONE in (briefing := machine.start("three"))
    assert "gzip" not in briefing


def test_a_chore_and_its_answer_do_not_hide_the_work(machine):
    work(machine)
    machine.prompt("commit and push")
    machine.reply("All 212 tests pass. Committed as 4fa21c9 and pushed to origin.")
    briefing = machine.start("two")
    assert (ASKED in briefing, DONE in briefing, "4fa21c9" in briefing) == (True, True, False)


def test_what_remains_is_told_however_long_the_reply(machine):
    left = "## Still to do\n\n- Sign the retried requests\n- Alert after the third failure"
    work(machine, done=f"Perfect! {DONE}\n\n{FILLER}\n\n{left}\n\nWould you like me to go on?")
    briefing = machine.start("two")
    assert f"done] {DONE}" in briefing
    assert "- Sign the retried requests - Alert after the third failure\n" in briefing
    assert len(briefing) < 1300


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        ("It parses. Still to do: dates.", "Still to do: dates."),
        ("It parses.\n\n**Next steps:**\n1. Dates\n\n## Notes\nNone.", "**Next steps:**\n1. Dates"),
        (
            "It parses numbers and names now. Dates still need a format.",
            "Dates still need a format.",
        ),
        ("Done.\n\n## To do\n- push it\n\n## Known issues\nNone.", "## To do\n- push it"),
        ("It parses.\n\nNext steps: none.", None),
        ("The remaining items were deleted, and the todo list is empty.", None),
    ],
)
def test_remaining_work_is_found_under_a_heading_or_in_a_sentence(reply, rest):
    span = remaining(reply)
    assert (span and reply[span.start : span.end]) == rest


@pytest.mark.parametrize(
    "prompt", ["continue where Claude left off", "Pick up Claude's work", "where were we?"]
)
def test_another_agent_can_be_asked_to_take_over(machine, prompt):
    work(machine)
    talk = Memory.open().conversation("next", agent="codex")
    assert DONE in talk.prompt(prompt)
    assert talk.prompt(prompt) == ""


def test_the_agent_that_is_named_is_the_one_taken_over_from(machine):
    work(machine)
    other = Memory.open().conversation("two", agent="gemini-cli")
    other.prompt("Index the catalogue for search")
    other.log("Titles are indexed by trigram.")
    talk = Memory.open().conversation("three", agent="codex")
    assert "trigram" in talk.briefing()
    assert DONE in talk.prompt("continue where Claude left off")


def test_continue_in_the_middle_of_a_session_brings_no_other_thread(machine):
    work(machine)
    work(machine, "Index the catalogue for search", "Titles are indexed by trigram.", "two")
    assert machine.prompt("continue", "two") == ""
    assert machine.prompt("continue where you left off", "two") == ""


def test_after_a_compaction_a_session_gets_its_own_thread_and_the_commands_that_worked(machine):
    work(machine)
    for command, event in (
        ("ls src", "PostToolUse"),
        ("npm test && git push --force", "PostToolUse"),
        ("sudo rm -rf /var/data", "PostToolUse"),
        ("pytest tests/webhook", "PostToolUseFailure"),
        ("uv run pytest tests/webhook", "PostToolUse"),
    ):
        machine.hook(event, tool_name="Bash", tool_input={"command": command}, error="Exit code 1")
    work(machine, "Index the catalogue for search", "Titles are indexed by trigram.", "two")
    briefing = context(machine.hook("SessionStart", source="compact"))
    assert (DONE in briefing, "trigram" in briefing) == (True, False)
    assert "- Commands that worked: `uv run pytest tests/webhook`\n" in briefing


def test_a_session_that_moves_to_another_branch_leaves_its_thread_behind(machine):
    repository(machine.project)
    work(machine)
    git(machine.project, "switch", "-c", "search")
    work(machine, "Index the catalogue for search", "Titles are indexed by trigram.")
    assert "trigram" in machine.start("two")
    git(machine.project, "switch", "main")
    assert DONE in (back := machine.start("three"))
    assert "trigram" not in back


def test_a_request_that_states_a_decision_still_has_its_thread(machine):
    left = "Still to do:\n- fix the unit tests\n- rebase on main"
    work(machine, "Move the worker. We decided to use Redis for the job queue.", f"{DONE}\n{left}")
    assert "remains] Still to do: - fix the unit tests - rebase on main\n" in machine.start("two")
    work(machine, "fix the tests", "The fixtures needed a frozen clock, so they have one now.")
    assert "Still to do" not in machine.start("three")


@pytest.mark.parametrize(
    "prompt", ["where did we put the logo files?", "resume parsing fails for Claude PDFs"]
)
def test_a_prompt_that_only_sounds_like_resuming_gets_no_thread(machine, prompt):
    work(machine)
    assert Memory.open().conversation("next", agent="codex").prompt(prompt) == ""


def test_a_dreams_summary_stands_for_what_was_done(machine):
    work(machine)
    memory, summary = Memory.open(), "Webhook retries are in, and signing them remains."
    answer = {"beliefs": [], "summaries": [{"session": "one", "text": summary}]}
    memory.dream_request()
    memory.hand_in(json.dumps(answer))
    briefing = machine.start("two")
    assert (summary in briefing, ASKED in briefing, DONE in briefing) == (True, True, False)


def test_a_title_whose_words_were_reversed_is_not_told(machine):
    machine.prompt("We decided to use MySQL for orders.")
    work(machine)
    machine.prompt("We decided to use Postgres for orders instead of MySQL.", "two")
    assert "use MySQL" not in (briefing := machine.start("three"))
    assert DONE in briefing


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["hi", "commit", ASKED], ASKED),
        (
            ["Carry out this plan:\n\n# Retry the webhook calls\n\nIt fails."],
            "Retry the webhook calls",
        ),
        (["Explain " + "the webhook " * 20], "Explain " + "the webhook " * 4 + "the webhook…"),
    ],
)
def test_sessions_are_listed_with_titles(machine, memory, prompts, title):
    for prompt in prompts:
        memory.log(prompt, "user", session="one")
    assert machine.json("sessions")[0]["title"] == title
    assert title in machine.cli("sessions").stdout
    assert title in memory.conversation().execute("read_session", {})
