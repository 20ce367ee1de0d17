"""The two tables of docs/beliefs.md, as given, when and then. There is no store here."""

from datetime import UTC, datetime, timedelta

import pytest

from munshi import Claim, Evidence, Proposal, Relation
from munshi.beliefs import events as e
from munshi.beliefs.commands import Accept, Context, Reconcile, Revise, State
from munshi.beliefs.decide import decide
from munshi.beliefs.fold import fold_belief
from munshi.beliefs.policy import Requester, Review

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
SUNDAY, TUESDAY = MONDAY - timedelta(1), MONDAY + timedelta(1)
TYPED, USER = Requester("user", "command"), Requester("user", "turn")
AGENT, OUTSIDE = Requester("agent", "agent"), Requester("outside", "turn")
PINNED, FORGOTTEN = e.BeliefPinned(pinned=True), e.BeliefForgotten()


def held(*events, author="user", scope="shop", kind="fact", id="old", at=MONDAY):
    """The belief that a statement and these later events add up to."""
    stated = e.BeliefStated(claim=Claim(text="The pool size is 4.", kind=kind), author=author)
    steps = [e.Step(str(n), at, scope, "b", event) for n, event in enumerate([stated, *events])]
    return fold_belief(id, lambda _: steps)


def stating(by=USER, kind="fact", at=TUESDAY, scope="shop", **more):
    claim = Claim(text="The pool size is 8.", kind=kind)
    return State(id="new", claim=claim, scope=scope, at=at, by=by, **more)


class given:
    """Beliefs, which all stand in one `relation` to whatever is stated."""

    def __init__(self, *beliefs, relation=Relation.EXCLUSIVE, **context):
        relations = {belief.id: relation for belief in beliefs}
        by_id = {belief.id: belief for belief in beliefs}
        self.context = Context(now=TUESDAY, beliefs=by_id, relations=relations, **context)

    def when(self, command):
        self.decision = decide(command, self.context)
        return self

    def then(self, *expected):
        """Each is a belief's id and the type of event that it gets."""
        assert [(c.belief, type(c.event)) for c in self.decision.changes] == list(expected)
        return self.decision

    def then_it_waits(self, reason):
        assert self.then().result == "proposed"
        assert reason in self.decision.proposal.reason


ADDED, REPLACED = ("new", e.BeliefStated), ("old", e.BeliefSuperseded)

# When two statements meet.


def test_the_same_again_reinforces():
    given(held(), relation=Relation.SAME).when(stating()).then(("old", e.BeliefReinforced))


def test_an_agents_repeat_counts_for_nothing():
    decision = given(held(), relation=Relation.SAME).when(stating(AGENT)).then()
    assert (decision.result, decision.belief) == ("dropped", "old")


def test_the_same_words_of_one_episode_count_once():
    evidence = (Evidence("episode", "The pool size is 4."),)
    belief = held(e.BeliefReinforced(author="user", evidence=evidence))
    given(belief, relation=Relation.SAME).when(stating(evidence=evidence)).then()


def test_another_value_supersedes():
    assert given(held()).when(stating()).then(ADDED, REPLACED).replaced == (held(),)


def test_a_value_that_was_said_earlier_but_arrives_later_goes_into_history():
    given(held()).when(stating(at=SUNDAY)).then(ADDED, ("new", e.BeliefSuperseded))


def test_a_possible_conflict_contests_both_and_asks():
    both = ("old", e.BeliefContested), ("new", e.BeliefContested)
    decision = given(held(), relation=Relation.UNCLEAR).when(stating()).then(ADDED, *both)
    assert "may contradict" in decision.proposal.reason


def test_something_else_stands_beside_it():
    given(held(), relation=Relation.UNRELATED).when(stating()).then(ADDED)


def test_a_projects_belief_never_supersedes_a_global_one():
    given(held(scope="global")).when(stating()).then(ADDED)


@pytest.mark.parametrize(
    ("said", "expected"),
    [(stating(), [ADDED]), (stating(AGENT), []), (stating(imported=True), [])],
)
def test_only_the_user_brings_back_what_was_forgotten(said, expected):
    given(held(FORGOTTEN), relation=Relation.SAME).when(said).then(*expected)


# Who may change a belief.

PLAIN = ["fact", "decision", "question", "artifact", "summary"]
KINDS = [*PLAIN, "rule", "preference", "identity"]
APPLIES = {TYPED: KINDS, USER: [*PLAIN, "rule", "preference"], AGENT: PLAIN, OUTSIDE: []}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("by", APPLIES)
def test_each_cell_of_the_table(by, kind):
    scenario = given().when(stating(by, kind))
    if kind in APPLIES[by]:
        assert scenario.then(ADDED).changes[0].event.author == by.standing
    else:
        scenario.then_it_waits("")


@pytest.mark.parametrize("by", [USER, AGENT, OUTSIDE])
def test_in_strict_mode_only_a_command_applies(by):
    strict = given(review=Review(mode="strict"))
    strict.when(stating(by)).then_it_waits("strict")
    strict.when(stating(TYPED)).then(ADDED)


@pytest.mark.parametrize("by", [TYPED, USER])
def test_a_pinned_belief_is_only_challenged(by):
    given(held(PINNED)).when(stating(by)).then_it_waits("pinned")


def test_less_trusted_words_displace_no_more_trusted_ones():
    given(held()).when(stating(AGENT)).then_it_waits("more trusted")
    given(held(author="agent")).when(stating(AGENT)).then(ADDED, REPLACED)


@pytest.mark.parametrize(
    "events",
    [
        [e.BeliefEdited(claim=Claim(text="The pool size is 5."), seen="0", by_user=True)],
        [PINNED, e.BeliefPinned(pinned=False)],
    ],
)
def test_what_the_user_has_edited_or_pinned_is_theirs(events):
    given(held(*events, author="agent")).when(stating(AGENT)).then_it_waits("more trusted")


def test_a_global_scope_that_was_only_inferred_waits():
    widened = [e.Change("old", "global", e.BeliefEdited(claim=held().claim, seen="0"))]
    given(held()).when(Revise(widened, USER)).then_it_waits("every project")
    given(held()).when(Revise(widened, TYPED)).then(("old", e.BeliefEdited))
    given().when(stating(AGENT, scope="global")).then_it_waits("global")


def test_an_answer_that_would_end_many_beliefs_waits():
    given(held()).when(stating(Requester("user", "model", ends=11))).then_it_waits("bulk")
    given(held()).when(stating(Requester("user", "model", ends=10))).then(ADDED, REPLACED)


def test_an_agent_cannot_pass_an_order_off_as_a_fact():
    given(orders={"The pool size is 8."}).when(stating(AGENT)).then_it_waits("a rule")


def test_an_agent_forgets_its_own_facts_but_no_rule():
    forget = Revise([e.Change("old", "shop", FORGOTTEN)], AGENT)
    given(held(author="agent")).when(forget).then(("old", e.BeliefForgotten))
    given(held(author="agent", kind="rule")).when(forget).then_it_waits("an agent")


@pytest.mark.parametrize(
    ("by", "reason"),
    [
        (Requester("outside", "untrusted import"), "not marked as trusted"),
        (Requester("outside", "teammate", teammate="Ops"), "teammate Ops"),
        (Requester("user", "import", hold="it was waiting there"), "waiting there"),
    ],
)
def test_what_comes_from_elsewhere_waits_unless_it_is_trusted(by, reason):
    given().when(stating(by, "rule")).then_it_waits(reason)
    for source in ("import", "trusted teammate"):
        given().when(stating(Requester("outside", source), "rule")).then(ADDED)


# The inbox, and beliefs that meet in a sync.


def proposal(at, status="waiting"):
    changes = (stating(AGENT, "rule", at).change,)
    return Proposal(id="asked", scope="shop", at=at, reason="", changes=changes, status=status)


def test_the_user_is_asked_once():
    waiting = proposal(MONDAY)
    assert given(proposals=[waiting]).when(stating(AGENT, "rule")).then().proposal is waiting
    rejected = given(proposals=[proposal(MONDAY, "rejected")])
    assert rejected.when(stating(AGENT, "rule")).then().result == "dropped"


def test_accepting_replaces_what_was_accepted_before():
    earlier = held(e.BeliefConfirmed(), author="agent")
    accept = Accept(proposal(SUNDAY), "spare")
    given(earlier).when(accept).then(ADDED, REPLACED, ("new", e.BeliefConfirmed))


def test_accepting_does_not_overturn_what_the_user_said_while_it_waited():
    history = ("new", e.BeliefSuperseded), ("new", e.BeliefConfirmed)
    said = e.Step("0", MONDAY, "shop", "b", e.BeliefStated(claim=held().claim, author="user"))
    scenario = given(held(), histories={"old": [said]})
    scenario.when(Accept(proposal(SUNDAY), "spare")).then(ADDED, *history)


def test_of_two_machines_values_the_later_holds_unless_the_earlier_is_pinned():
    later, meeting = held(id="new", at=TUESDAY), Reconcile("old", "new")
    given(held(), later).when(meeting).then(REPLACED)
    contested = ("old", e.BeliefContested), ("new", e.BeliefContested)
    given(held(PINNED), later).when(meeting).then(*contested)
