"""What the user erased or kept out does not stay behind, or come in by a side door."""

import json

import pytest

from kit import Clock, git, repository, texts
from munshi import Memory
from test_masking import older_release, secrets_check

PLAN = "The Zanzibar merger closes in March"


@pytest.mark.parametrize("source", [{"session": "private"}, {"agent": "codex"}])
def test_a_purge_takes_what_an_agent_saved_from_it_and_names_the_rest(memory, clock, source):
    agent, shared = memory.as_agent(), "the ledger moves to the new cluster"
    agent.add_task("Written the day before")
    clock.advance(days=1)
    memory.log(f"Note that {PLAN}, and {shared}.", "user", session="private", agent="codex")
    memory.log(f"I hear {shared}.", "user", session="other", agent="pi")
    clock.advance(minutes=1)
    tied = {agent.remember(f"{PLAN}.").belief.id, agent.add_task(PLAN).id}
    untied = {
        agent.remember("The buyer is in Lisbon.").belief.id,
        agent.remember("Always call the buyer Bob.").proposal.id,
        agent.add_task(shared).id,
    }
    memory.add_task("The user's own")
    for apply in (False, True):
        result = memory.purge(**source, apply=apply)
        assert {item.id for item in result.taken if item.kind != "episode"} == tied
        assert {item.id for item in result.left} == untied
    assert texts(memory.beliefs()) == ["The buyer is in Lisbon."]
    assert len(memory.tasks()) == 3


def test_the_preview_shows_the_ids_that_can_be_added(machine):
    machine.prompt("Look into the merger", "private")
    task = Memory.open().as_agent().add_task("Call the buyer").id[:8]
    assert task in machine.cli("purge", "--session", "private", "--dry-run").stdout
    assert machine.json("purge", task, "--session", "private", "--yes")["left"] == []
    assert Memory.open().tasks() == []


def transcript(machine, session, *said, **more):
    """Write one of Claude Code's, in which the same words have the same uuid."""
    about = {"parentUuid": None, "type": "user", "sessionId": session, "cwd": str(machine.project)}
    rows = [
        about
        | {"uuid": text, "timestamp": f"2026-01-01T00:0{n}:00Z", "message": {"content": text}}
        | more.get(text, {})
        for n, text in enumerate(said)
    ]
    machine.folder("chats")
    return machine.write_turns(*rows, name=f"chats/{session}.jsonl")


def imported(machine, source):
    machine.cli("import", source, "--apply")
    return sorted(episode["text"] for episode in machine.episodes())


def keep_out(machine, session):
    machine.configure(disabled=True)
    machine.prompt("anything", session)
    machine.configure(disabled=False)


@pytest.mark.parametrize("later", [[], ["more"]])
def test_the_history_that_forks_copied_from_a_kept_out_session_is_left_out(machine, later):
    keep_out(machine, "private")
    transcript(machine, "private", "Zanzibar", *later)
    transcript(machine, "fork", "Zanzibar", "second")
    last = transcript(machine, "fork-of-fork", "Zanzibar", "second", "third")
    assert imported(machine, last) == ["second", "third"]
    assert {*imported(machine, last.parent)} == {"second", "third"}


def test_a_branch_is_left_out_even_if_its_parents_transcript_is_gone(machine):
    keep_out(machine, "private")
    copied = {"forkedFrom": {"sessionId": "private", "messageUuid": "old"}}
    file = transcript(machine, "fork", "Zanzibar", "second", Zanzibar=copied)
    assert imported(machine, file) == ["second"]


def test_a_kept_out_fork_does_not_keep_its_parent_out(machine):
    keep_out(machine, "fork")
    transcript(machine, "open", "first")
    assert imported(machine, transcript(machine, "fork", "first", "Zanzibar").parent) == ["first"]


def test_turns_after_a_cd_into_a_folder_with_capture_off_are_not_imported(machine):
    machine.cli("project", "--capture", "off", "--project", machine.folder("clients"))
    inside, elsewhere = ({"cwd": str(machine.folder(name))} for name in ("clients/acme", "docs"))
    file = transcript(machine, "one", "first", "Zanzibar", "last", Zanzibar=inside, last=elsewhere)
    assert imported(machine, file) == ["first", "last"]


def test_doctor_names_the_turns_that_still_hold_a_plain_secret(machine, memory):
    with older_release():
        masked = memory.log("Connect with password=quince today.", "user").id[:8]
    copy = memory.log("I typed quince and it worked.", "assistant").id[:8]
    other = memory.log("We sell quinces.", "user").id[:8]
    detail = secrets_check(machine, "--fix", code=0)["detail"]
    assert [word in detail for word in (copy, masked, other, "quince")] == [True, *[False] * 3]
    assert copy in secrets_check(machine, code=0)["detail"]
    machine.cli("purge", copy, "--yes")
    assert copy not in json.dumps(secrets_check(machine, code=0))


@pytest.fixture
def skewed(machine, bare):
    """Two stores of one project that have met. The first one's clock is an hour ahead."""
    repository(machine.project, "https://example.invalid/team/shop.git")
    git(machine.root, "clone", machine.project, "clone")
    clocks = Clock(), Clock()
    folders = {"a": machine.project, "b": machine.root / "clone"}
    pair = [
        Memory.open(machine.root / name, folder, clock=clock)
        for (name, folder), clock in zip(folders.items(), clocks, strict=True)
    ]
    pair[0].log("Hello.", "user")
    meet(bare, pair)
    clocks[0].advance(hours=1)
    return pair


def meet(remote, pair):
    for memory in pair * 2:
        memory.sync(remote)


@pytest.mark.parametrize("feature", ["capture", "sync"])
def test_on_does_not_lift_an_off_that_it_never_saw(skewed, bare, feature):
    ahead, behind = (getattr(memory, f"switch_{feature}") for memory in skewed)
    ahead(True)
    behind(False)
    meet(bare, skewed)
    assert [getattr(memory.project, feature) for memory in skewed] == [False, False]
    behind(True)
    meet(bare, skewed)
    assert [getattr(memory.project, feature) for memory in skewed] == [True, True]


def test_a_restore_keeps_an_off_that_won_against_a_later_on(skewed, bare):
    ahead, behind = skewed
    backup = ahead.backup().path
    ahead.switch_capture(True)
    behind.switch_capture(False)
    meet(bare, skewed)
    ahead.restore(backup)
    assert not ahead.project.capture
