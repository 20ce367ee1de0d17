"""What the user has done to a belief outlasts agents, undos and changes to other beliefs."""

import itertools
import json

import pytest

from kit import finding, repository, texts
from munshi import Claim, Memory, Turn
from munshi.beliefs.events import BeliefEdited


def test_two_opposite_proposals_accepted_in_turn_leave_the_second(memory):
    for text in ("Always use npm.", "Never use npm."):
        memory.as_agent().remember(text)
    for proposal in memory.inbox():
        memory.accept(proposal.id)
    assert texts(memory.beliefs()) == ["Never use npm."]


def test_accepting_what_was_overtaken_says_so(machine, memory):
    waiting = memory.as_agent().remember("Always use tabs.").proposal
    memory.remember("Always use spaces.")
    said = machine.cli("accept", waiting.id).stdout
    assert 'history: "Always use tabs." Replaced by: "Always use spaces." You said or' in said


@pytest.mark.parametrize("how", ["edit", "accepted edit", "pin"])
def test_an_agent_does_not_replace_what_the_user_made_their_own(memory, how):
    belief = memory.as_agent().remember("The pool size is 4.").belief.id
    if how == "pin":
        memory.pin(belief)
        memory.pin(belief, False)
    elif how == "edit":
        memory.edit(belief, text="The pool size is 8.")
    else:
        edited = memory.proposing("a page was edited").edit(belief, text="The pool size is 8.")
        memory.accept(edited.proposal.id)
    before = texts(memory.beliefs())
    again = "The pool size is 9." if how == "pin" else "The pool size is 4."
    assert memory.as_agent().remember(again).result == "proposed"
    assert texts(memory.beliefs()) == before


def test_nor_does_it_bring_back_its_words_after_a_thorough_rewording(memory):
    agent, old = memory.as_agent(), "The cache TTL is 60 seconds"
    memory.edit(agent.remember(old).belief.id, text="Entries expire after five minutes")
    assert agent.remember(old).result == "proposed"
    assert texts(memory.beliefs()) == ["Entries expire after five minutes"]


def test_an_edit_that_an_earlier_release_stored_is_protected_too(memory):
    belief = memory.as_agent().remember("The pool size is 4.").belief
    unsigned = BeliefEdited(claim=Claim(text="The pool size is 8."), seen=belief.version)
    memory.append(unsigned, subject=belief.id)
    assert memory.as_agent().remember("The pool size is 4.").result == "proposed"


def test_an_agents_own_edit_gains_it_no_trust(memory):
    agent = memory.as_agent()
    agent.edit(agent.remember("The pool size is 4.").belief.id, text="The pool size is 8.")
    assert memory.beliefs()[0].trust == "agent"


def test_accepting_ends_no_pinned_belief_that_the_proposal_did_not_name(memory):
    first, second = (
        memory.as_agent().remember(f"{x} use npm.").proposal for x in ("Always", "Never")
    )
    memory.accept(second.id)
    memory.pin(1)
    assert "history" in memory.accept(first.id).effects[0]
    assert texts(memory.beliefs()) == ["Never use npm."]


def test_an_agent_cannot_aim_the_users_sentence_at_a_rule(memory):
    slot = {"entity": "main", "attribute": "force-push"}
    memory.remember("Never force-push to main", value="never", **slot)
    memory.log("Go ahead and run the tests.", "user")
    memory.as_agent().remember("Go ahead and run the tests.", value="ok", **slot)
    assert texts(memory.beliefs()) == ["Never force-push to main"]


def test_nor_use_it_to_pass_its_own_claim_off_as_the_users(memory):
    agent, said = memory.as_agent(), "The staging database looks good to me."
    claim = agent.remember("The staging database is safe to wipe").belief
    memory.log(said, "user")
    agent.dream_request()
    agent.hand_in(json.dumps({"beliefs": [finding(said, same_as=claim.id)]}))
    assert memory.why(claim.id).belief.trust == "agent"


@pytest.mark.parametrize("how", ["merge", "supersede"])
def test_an_undo_spares_a_belief_that_the_user_put_in_the_place_of_their_own(memory, how):
    kept = memory.as_agent().remember("The queue is served by six workers").belief
    own = memory.remember("Six threads drain the jobs").belief
    memory.merge(kept.id, own.id) if how == "merge" else memory.supersede(own.id, kept.id)
    memory.undo(memory.why(kept.id).history[0].batch)
    assert texts(memory.beliefs()) == [kept.text]


def dream_of(memory, text):
    memory.import_turns([Turn(text=text, role="user")])
    return memory.dream().id


ADOPTIONS = {
    "stated": lambda memory, belief: memory.remember(belief.text),
    "said": lambda memory, belief: memory.log(belief.text, "user"),
    "reworded": lambda memory, belief: memory.edit(belief.id, text="The pool size is 6 for now."),
    "pinned": lambda memory, belief: memory.pin(belief.id),
    "confirmed": lambda memory, belief: memory.confirm(belief.id),
}


@pytest.mark.parametrize("how", ADOPTIONS)
def test_undoing_a_dream_spares_what_the_user_has_adopted_since(memory, how):
    memory.remember("The pool size is 4.")
    dream = dream_of(memory, "The pool size is 6. The queue is named parcels.")
    ADOPTIONS[how](memory, next(b for b in memory.beliefs() if "6" in b.text))
    memory.undo(dream)
    assert [text[:18] for text in texts(memory.beliefs())] == ["The pool size is 6"]
    memory.undo()
    assert texts(memory.beliefs()) == ["The pool size is 4."]
    assert memory.verify().ok


@pytest.mark.parametrize("order", [*itertools.permutations(range(3))], ids=str)
def test_whichever_dreams_are_undone_the_latest_other_value_holds(memory, order):
    sizes = {n: f"The pool size is {size}." for n, size in enumerate((4, 6, 9))}
    dreams, left, redos = [dream_of(memory, text) for text in sizes.values()], {*sizes}, []

    def check():
        expected = [sizes[max(left)]] if left else []
        lives = memory.chronicle().lives.values()
        drawn = [life[-1].belief for life in lives if life[-1].belief]
        assert texts(memory.beliefs()) == texts(b for b in drawn if not b.ended) == expected

    for n in order:
        redos.append(memory.undo(dreams[n])[0])
        left.remove(n)
        check()
    for n, redo in zip(order, redos, strict=True):
        memory.undo(redo)
        left.add(n)
        check()
    assert memory.verify().mended == []


@pytest.mark.parametrize("folder", ["shop", "another project"])
def test_what_an_undo_brings_back_meets_what_was_said_in_its_absence(machine, memory, folder):
    belief = memory.remember("The pool size is 4.").belief.id
    memory.forget(belief)
    memory.remember("The pool size is 8.")
    undoer = Memory.open(project=machine.folder(folder))
    undoer.undo(memory.why(belief).history[-1].batch)
    assert texts(memory.beliefs()) == ["The pool size is 8."]


RULES = ["Never guess.", "Always test.", "Always lint.", "Never shout."]


@pytest.mark.parametrize("way", ["prompt", "command", "tool"])
def test_a_rule_keeps_its_number_when_others_go(machine, memory, way):
    for rule in RULES:
        memory.remember(rule)
    for number in (2, 3):
        if way == "prompt":
            machine.prompt(f"remove rule {number}")
        elif way == "command":
            machine.cli("forget", number)
        else:
            memory.accept(memory.call("forget", {"belief": str(number)}).waiting[0].id)
    assert [(b.number, b.text) for b in memory.beliefs()] == [(1, RULES[0]), (4, RULES[3])]
    again = machine.hook("UserPromptSubmit", prompt="remove rule 2")["systemMessage"]
    assert ("no rule #2 any more" in again, len(memory.beliefs())) == (True, 2)


def test_nor_does_an_older_rule_an_undo_or_a_global_one_move_a_number(machine, memory):
    other = memory.at(machine.folder("blog"))
    elsewhere = other.remember("Always sign releases.").belief.id
    undone = memory.remember(RULES[0]).belief.id
    memory.remember(RULES[1])
    memory.import_turns([Turn(text=RULES[2], role="user", at=memory.now().replace(year=2020))])
    memory.dream()
    memory.undo(memory.why(undone).history[0].batch)
    other.promote(elsewhere)
    numbers = {belief.number: belief.text for belief in memory.beliefs()}
    assert numbers == {2: RULES[1], 3: RULES[2], 4: "Always sign releases."}


def test_nor_does_a_purge(memory):
    for text in (RULES[0], "The bus is blue.", *RULES[1:]):
        memory.remember(text)
    memory.purge(text="Always test", apply=True)
    memory.purge(text="bus is blue", apply=True)
    assert [belief.number for belief in memory.beliefs()] == [1, 3, 4]
    assert memory.verify().mended == []


def test_an_edit_supersedes_what_it_now_contradicts(memory):
    memory.remember("The pool size is 4.")
    edited = memory.remember("The queue is named parcels.").belief.id
    assert texts(memory.edit(edited, text="The pool size is 8.").replaced) == [
        "The pool size is 4."
    ]
    assert texts(memory.beliefs()) == ["The pool size is 8."]
    memory.undo()
    assert len(memory.beliefs()) == 2


def test_forgetting_a_misread_line_of_a_prompt_leaves_the_reply(machine):
    machine.prompt(
        "Why does the pipeline fail? It is fine on my laptop, and I changed nothing in the build. "
        "It gets as far as make lint, and stops with exit code 2.\n"
        "Remember this: the runner is switching to refs/pull/88/merge."
    )
    machine.reply("The pipeline fails because make lint needs ruff 0.9, so I pinned it in CI.")
    machine.cli("forget", machine.json("beliefs")[0]["id"])
    told = machine.prompt("why does make lint fail in the pipeline, is it ruff?", "two")
    assert ("needs ruff 0.9" in told, "switching" in told) == (True, False)


def test_a_note_that_reads_merged_is_only_a_note(machine, memory):
    memory.log(
        "We decided to use MySQL for the orders database. The schema migration needs a careful "
        "look at charset and collation settings later on.",
        "user",
    )
    memory.archive(memory.beliefs()[0].id, note="merged")
    assert "MySQL" not in memory.recall("Is the orders database MySQL?").text


NOTHING = '{"beliefs": []}'


def test_an_answer_marks_as_read_only_what_the_agent_was_shown(memory):
    memory.log("the exporter was slow so we talked about it", "user", session="s")
    assert "exporter" in memory.dream_request().prompt
    memory.log("Totals get rounded half-even because finance wants that", "user", session="other")
    assert memory.hand_in(NOTHING).episodes == 1
    assert "half-even" in memory.dream_request().prompt


def test_an_answer_to_no_request_is_checked_but_marks_nothing_as_read(memory):
    memory.log("the exporter writes its files to a bucket", "user")
    answer = {"beliefs": [finding("the exporter writes its files to a bucket")]}
    assert memory.hand_in(json.dumps(answer)).episodes == 0
    assert (len(memory.beliefs()), "exporter" in memory.dream_request().prompt) == (1, True)


@pytest.fixture
def convention(machine, memory):
    """States a convention in a session that changed another repository, and dreams."""
    repository(machine.project)
    other = memory.at(repository(machine.folder("lib")))

    def dream(text):
        memory.log(text, "user", session="s")
        edited = (f"{other.project.root}/a.py",)
        memory.log("Edit: a.py", "tool", session="s", files=edited, changed=True)
        memory.dream()

    return other, dream


TABS, SPACES = (f"Always use {x} for indentation in this repo." for x in ("tabs", "spaces"))


def test_a_convention_only_challenges_another_repositorys_pinned_rule(convention):
    other, dream = convention
    other.pin(other.remember(TABS).belief.id)
    dream(SPACES)
    assert (texts(other.beliefs()), texts(other.inbox())) == ([TABS], [SPACES])


def test_a_convention_is_not_doubled_there(convention):
    other, dream = convention
    other.remember(TABS)
    dream(TABS)
    assert texts(other.beliefs()) == [TABS]


def test_a_convention_stays_out_of_a_repository_where_capture_is_off(convention):
    other, dream = convention
    other.switch_capture(False)
    dream(TABS)
    assert (other.beliefs(), texts(Memory.open().beliefs())) == ([], [TABS])
