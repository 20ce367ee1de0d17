"""Setting aside what an older extractor misread, forgetting many at once, and contradictions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from kit import context, git, texts
from munshi import Claim, Extractor, Finding, InputError, Memory, Turn, hookimpl
from munshi.beliefs import events as e
from munshi.beliefs.model import Evidence
from munshi.store.log.envelope import new_id

JUNK, MORE_JUNK = "Show a subtotal for each customer", "Add a modal for every invoice"
SOUND = "Always store money as cents."


def extracted_before(memory, text, *, replacing=None, source=None, **fields):
    """Record a turn, and append the events that Munshi 0.1.0 made of it."""
    memory.import_turns([Turn(text=text, role="user", session="old")])
    episode = next(each for each in memory.episodes() if each.text == text)
    claim = Claim(**{"text": text, "kind": "rule", "importance": 0.7} | fields)
    evidence, belief = (Evidence(episode.id, text),), new_id()
    stated = e.BeliefStated(claim=claim, author="user", evidence=evidence, source=source)
    with memory._caller.writing() as (writer, project):
        writer.append(stated, project.id, subject=belief, sources=(episode.id,))
        if replacing:
            writer.append(e.BeliefSuperseded(by=belief), project.id, subject=replacing)
    return belief


def test_the_first_session_sets_misread_beliefs_aside_and_says_so(machine, memory):
    for text in (JUNK, SOUND, MORE_JUNK):
        extracted_before(memory, text)
    answer = machine.hook("SessionStart", source="startup")
    assert "2 doubtful beliefs were set aside" in answer["systemMessage"]
    assert texts(memory.beliefs()) == [SOUND]
    assert "rule #1" not in context(answer)
    assert "rule #2" in context(answer)
    assert (texts(memory.set_aside()), memory.inbox()) == ([JUNK, MORE_JUNK], [])
    assert JUNK in memory.recall("Where does the customer subtotal go in the report?").text


@pytest.mark.parametrize(
    "touch",
    [
        lambda memory, belief: memory.confirm(belief),
        lambda memory, belief: memory.pin(belief),
        lambda memory, belief: memory.edit(belief, priority=1),
        lambda memory, belief: memory.remember(JUNK),
        lambda memory, belief: memory.supersede(memory.remember("No totals.").belief.id, belief),
    ],
)
def test_what_a_person_has_touched_stays(memory, touch):
    touch(memory, extracted_before(memory, JUNK))
    assert (memory.set_aside(), texts(memory.beliefs())) == ([], [JUNK])


@pytest.mark.parametrize("made", [{"confidence": 0.8}, {"teammate": "ana"}, {"source": "agent"}])
def test_what_a_model_a_teammate_or_this_version_made_stays(memory, made):
    extracted_before(memory, JUNK, **made)
    assert (memory.set_aside(), texts(memory.beliefs())) == ([], [JUNK])


class Subtotals(Extractor):
    name, broken = "subtotals", False

    def extract(self, episode):
        if self.broken:
            raise RuntimeError("out of order")
        return [Finding(Claim(text=JUNK), JUNK)] if JUNK in episode.text else []

    @hookimpl
    def munshi_extractors(self):
        return [self]


@pytest.mark.parametrize("broken", [False, True])
def test_what_a_plugin_finds_stays_even_while_it_fails(memory, broken):
    extracted_before(memory, JUNK)
    (plugin := Subtotals()).broken = broken
    assert Memory.open(plugins=[plugin]).set_aside() == []


def test_it_happens_once_whoever_else_is_at_it_and_can_be_undone(machine, memory):
    machine.configure(review__mode="strict")
    belief = extracted_before(memory, JUNK)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Memory.open().set_aside(), range(4)))
    assert len(memory.why(belief).history) == 2
    memory.undo()
    assert (memory.set_aside(), texts(memory.beliefs())) == ([], [JUNK])


@pytest.mark.parametrize(
    ("keep", "kept"), [("all", [JUNK, MORE_JUNK]), ("2", [MORE_JUNK]), ("none", [])]
)
def test_the_list_is_answered_once(machine, memory, keep, kept):
    for text in (JUNK, MORE_JUNK):
        extracted_before(memory, text)
    assert "set aside 2 doubtful beliefs" in machine.cli("inbox").stderr
    assert JUNK in machine.cli("set-aside").stdout
    machine.cli("set-aside", "--keep", "3", code=2)
    with pytest.raises(InputError, match="only a person"):
        memory.as_agent().bring_back()
    machine.cli("set-aside", "--keep", keep)
    assert (memory.set_aside(), texts(memory.beliefs())) == ([], kept)
    machine.configure(hooks__recall_notice=False)
    assert "systemMessage" not in machine.hook("SessionStart", source="startup")
    memory.undo()
    assert len(memory.set_aside()) == 2


def test_a_sound_belief_that_junk_replaced_is_offered_again(memory):
    sound = extracted_before(memory, SOUND)
    extracted_before(memory, MORE_JUNK, replacing=extracted_before(memory, JUNK, replacing=sound))
    assert texts(memory.set_aside()) == [MORE_JUNK]
    (proposal,) = memory.inbox()
    memory.accept(proposal.id)
    assert texts(memory.beliefs()) == [SOUND]


def test_a_machine_that_upgrades_later_does_not_overrule_the_answer(machine):
    git(machine.root, "init", "--bare", remote := str(machine.root / "remote.git"))
    first = Memory.open().named("shop", new=True)
    second = Memory.open(machine.root / "second").named("shop", new=True)
    wanted = extracted_before(first, JUNK)
    extracted_before(first, MORE_JUNK, replacing=extracted_before(first, SOUND))
    for memory in (first, second):
        memory.sync(remote)
    first.set_aside()
    first.bring_back(wanted)
    assert len(second.set_aside()) == 2
    for memory in (first, second, first):
        memory.sync(remote)
    for memory in (first, second):
        assert (memory.set_aside(), texts(memory.beliefs())) == ([], [JUNK])
        assert texts(memory.inbox()) == [SOUND]


@pytest.mark.parametrize(
    ("options", "gone"),
    [
        ("--until 2020-01-01", ["Always use tabs."]),
        ("--session tuesday", [SOUND]),
        ("--author agent", ["The queue is named parcels."]),
        ("--since 2020-01-02 --author user", [SOUND]),
        ("--since 2020-01-02", [SOUND, "The queue is named parcels."]),
        ("--author nobody", []),
    ],
)
def test_filters_forget_many_and_one_undo_brings_them_back(machine, memory, options, gone):
    memory.log("Always use tabs.", "user", session="monday", at="2020-01-01T12:00")
    memory.log(SOUND, "user", session="tuesday", at="2020-01-02T12:00")
    memory.as_agent().remember("The queue is named parcels.")
    before = texts(memory.beliefs())
    assert [each["text"] for each in machine.json("beliefs", *options.split())] == gone
    machine.cli("forget", *options.split(), stdin="y\n")
    assert texts(memory.beliefs()) == [text for text in before if text not in gone]
    if gone:
        machine.cli("undo")
    assert texts(memory.beliefs()) == before


def test_the_pick_list_asks_again_after_a_slip_and_leaves_out_global_beliefs(machine, memory):
    for text in ("Rye at dawn.", "Spelt on Sundays.", "Flour comes by van.", "The mascot swims."):
        memory.remember(text)
    memory.remember("Answer briefly.", everywhere=True)
    assert "'5' is not" in machine.cli("forget", "--pick", stdin="5\n1, 3-4\n").stderr
    assert texts(memory.beliefs()) == ["Spelt on Sundays.", "Answer briefly."]


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_a_belief_that_contradicts_an_instruction_file_is_raised(machine, memory, name):
    lines = ["# Tools", "- Always use **pnpm**.", "```", "Never store money as cents.", "```"]
    (machine.project / name).write_text("\n".join(lines))
    memory.remember(SOUND)
    belief = memory.remember("Always use yarn.").belief.id
    notice = machine.hook("SessionStart", source="startup")["systemMessage"]
    assert f"a belief contradicts {name}" in notice
    assert f"{name}:2: Always use pnpm." in machine.cli("inbox").stderr
    (check,) = (each for each in memory.check() if each.name == "instructions")
    assert check.ok
    assert belief[:8] in check.detail
    memory.forget(belief)
    assert memory.contradictions() == []
