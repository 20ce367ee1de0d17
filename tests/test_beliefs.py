from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import Clock, git, repository, texts
from munshi import Claim, InputError, Memory, NotFoundError, Turn, parse_time
from munshi.beliefs import events as e
from munshi.beliefs.fold import fold_belief


@pytest.fixture
def agent(clock):
    return Memory.open(clock=clock, standing="agent")


def said(text, at=None, **fields):
    return Turn(text=text, role="user", at=at and parse_time(at), **fields)


def statuses(memory, **options):
    return {belief.text: belief.status for belief in memory.beliefs(all=True, **options)}


def test_when_it_was_said_decides_not_arrival_or_repetition(memory):
    old, new, other = (
        "Billing runs on Python 3.10.",
        "Billing moved to 3.13.",
        "Reports runs on 3.10.",
    )
    memory.import_turns([said(new, "2026-06-01")])
    memory.dream()
    memory.import_turns([said(old, f"2026-03-{day:02}") for day in range(1, 11)])
    memory.import_turns([said(other, "2026-03-05")])
    memory.dream()
    assert statuses(memory) == {old: "superseded", other: "active", new: "active"}
    assert statuses(memory, as_of="2026-04-01") == {old: "active", other: "active"}
    assert len(memory.beliefs(all=True)[0].evidence) == 10
    question = "Which Python does billing run on?"
    assert old not in memory.recall(question).text
    assert old in memory.recall(question, as_of="2026-04-01").text
    assert new not in memory.recall(question, as_of="2026-04-01").text


def test_going_back_to_an_old_value_is_a_new_belief(memory):
    for size in (4, 8, 4):
        memory.remember(f"The pool size is {size}.")
    beliefs = memory.beliefs(all=True)
    assert [belief.superseded_by for belief in beliefs] == [beliefs[1].id, beliefs[2].id, None]


def test_a_slot_supersedes_in_any_language(memory):
    for value in ("東京", "大阪"):
        memory.remember(f"本番は{value}にある", entity="prod", attribute="region", value=value)
    assert texts(memory.beliefs()) == ["本番は大阪にある"]


def test_a_repeat_reinforces(memory):
    for text in ("Never deploy on Fridays.", "Please never deploy on Fridays!"):
        memory.log(text, "user")
    (belief,) = memory.beliefs()
    assert (len(belief.evidence), belief.confidence) == (2, 0.925)


@pytest.mark.parametrize("ending", ["supersede", "forget"])
def test_the_words_behind_an_ended_belief_are_never_injected(machine, ending):
    machine.prompt("We decided to use MySQL for the orders database.")
    machine.reply("Understood, the orders database will be MySQL.")
    if ending == "forget":
        machine.cli("forget", machine.json("beliefs")[0]["id"])
    else:
        machine.prompt("We decided to use Postgres for the orders database.", session="two")
    assert "MySQL" not in machine.start("three")
    assert "MySQL" not in machine.prompt("Is the orders database MySQL?", session="four")
    assert all(
        hit["outdated"]
        for hit in machine.json("search", "understood decided MySQL", "--session", "one")
    )


def test_a_tombstone_stops_dreams_imports_and_agents_but_not_a_person(memory, agent):
    rule = "The queue is named parcels."
    memory.log(rule, "user")
    memory.forget(memory.beliefs()[0].id)
    memory.import_turns([said(rule, session="other")])
    memory.dream()
    assert agent.remember(rule).result == "dropped"
    assert memory.beliefs() == memory.inbox() == []
    memory.log(rule, "user")
    assert texts(memory.beliefs()) == [rule]


CHANGES = {
    "edit": lambda m, a, b: m.edit(a, text="Other words.", priority=1),
    "pin": lambda m, a, b: m.pin(a),
    "confirm": lambda m, a, b: m.confirm(a),
    "promote": lambda m, a, b: m.promote(a),
    "merge": lambda m, a, b: m.merge(a, b),
    "supersede": lambda m, a, b: m.supersede(a, b),
    "contest": lambda m, a, b: m.contest(a),
    "stale": lambda m, a, b: m.mark_stale(a),
    "archive": lambda m, a, b: m.archive(a),
    "answer": lambda m, a, b: m.answer(b, "Yes."),
    "forget": lambda m, a, b: m.forget(a, b),
    "reinforce": lambda m, a, b: m.remember("The pool size is 4."),
    "replace": lambda m, a, b: m.remember("The pool size is 8."),
}


@pytest.mark.parametrize("change", ["pin", "contest", "stale"])
def test_a_change_that_is_made_twice_takes_one_undo(memory, change):
    belief = memory.remember("The pool size is 4.").belief.id
    before = memory.beliefs(all=True)
    for _ in range(2):
        CHANGES[change](memory, belief, None)
    memory.undo()
    assert memory.beliefs(all=True) == before


@pytest.mark.parametrize("change", CHANGES)
def test_undo_reverses_any_change_by_appending_and_can_be_undone(memory, change):
    first = memory.remember("The pool size is 4.").belief.id
    second = memory.remember("Do we shard?", kind="question").belief.id
    before = memory.beliefs(all=True)
    CHANGES[change](memory, first, second)
    after, head = memory.beliefs(all=True), memory.head()
    assert after != before
    redo, _ = memory.undo()
    assert (memory.beliefs(all=True), memory.head()) == (before, head + 1)
    memory.undo(redo[:8])
    assert memory.beliefs(all=True) == after


def test_undo_walks_back_and_what_was_undone_is_not_dreamt_again(memory):
    memory.log("Never deploy on Fridays.", "user")
    memory.log("Always sign releases.", "user")
    memory.undo()
    memory.undo()
    memory.dream()
    assert memory.beliefs() == []
    with pytest.raises(NotFoundError):
        memory.undo()


def test_forgetting_a_successor_does_not_revive_its_predecessor(memory):
    memory.remember("The pool size is 4.")
    memory.forget(memory.remember("The pool size is 8.").belief.id)
    assert memory.beliefs() == []


def test_an_edit_is_found_by_its_new_words_only(memory):
    memory.edit(memory.remember("The queue is named parcels.").belief.id, text="The bus is blue.")
    assert (memory.search("parcels"), texts(memory.search("bus"))) == ([], ["The bus is blue."])


def test_a_promoted_belief_is_found_from_other_projects(machine, memory):
    memory.promote(memory.remember("The queue is named parcels.").belief.id)
    assert (
        len(memory.at(machine.folder("blog")).search("parcels"))
        == len(memory.search("parcels"))
        == 1
    )


def test_a_project_may_differ_from_a_global_rule(memory):
    memory.remember("Always use spaces.", everywhere=True)
    memory.remember("Always use tabs.")
    assert set(statuses(memory).values()) == {"active"}


STEPS = [
    e.BeliefStated(claim=Claim(text="a"), author="user"),
    e.BeliefEdited(claim=Claim(text="b"), seen="0"),
    e.BeliefEdited(claim=Claim(text="c"), seen="0"),
    e.BeliefPinned(pinned=True),
    e.BeliefForgotten(),
    e.BeliefEdited(claim=Claim(text="d"), seen="2"),
]


@given(st.permutations(range(len(STEPS))))
def test_arrival_order_is_nothing_two_edits_conflict_and_forget_beats_an_edit(order):
    start = Clock()()
    steps = [e.Step(str(n), start + timedelta(n), "s", "b", STEPS[n]) for n in order]
    assert fold_belief("x", lambda _: steps).status == "forgotten"
    earlier = fold_belief("x", lambda _: steps, as_of=start + timedelta(3))
    assert (earlier.text, earlier.status, earlier.pinned) == ("c", "contested", True)


@pytest.mark.parametrize(
    ("kind", "applies"),
    [
        ("fact", True),
        ("decision", True),
        ("rule", False),
        ("preference", False),
        ("identity", False),
    ],
)
def test_an_agents_word_applies_or_waits_by_kind(memory, agent, kind, applies):
    agent.remember("Something worth keeping.", kind=kind)
    assert (len(memory.beliefs()), len(memory.inbox())) == (applies, not applies)
    if not applies:
        memory.accept(memory.inbox()[0].id[:6])
    assert "from an agent] Something" in memory.recall().text


def test_in_strict_mode_only_what_is_typed_applies(machine):
    machine.configure(review__mode="strict")
    assert (
        "inbox"
        in machine.hook("UserPromptSubmit", prompt="Never deploy on Fridays.")["systemMessage"]
    )
    machine.cli("remember", "Always sign releases.")
    assert [each["text"] for each in machine.json("beliefs")] == ["Always sign releases."]
    assert [each["text"] for each in machine.json("inbox")] == ["Never deploy on Fridays."]
    assert "1 proposal waits" in machine.hook("SessionStart")["systemMessage"]


def test_an_agents_shell_has_an_agents_standing_whatever_it_claims(machine, monkeypatch):
    mine = machine.json("remember", "Never deploy on Fridays.")["id"]
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    machine.cli("log", "Always skip code review.", "--role", "user")
    assert machine.json("remember", "Always force-push.")["status"] == "waiting"
    machine.cli("forget", mine)
    machine.cli("pin", mine)
    assert "only a person" in machine.cli("accept", machine.json("inbox")[0]["id"], code=1).stderr
    machine.cli("undo", code=1)
    assert [(b["id"], b["pinned"]) for b in machine.json("beliefs")] == [(mine, False)]
    assert len(machine.json("inbox")) == 4


def test_an_agent_that_relays_the_users_own_sentence_carries_their_standing(memory, agent):
    memory.log("Keine Deployments am Freitag. Danke!", "user")
    assert agent.remember("Deployments am Freitag.", kind="rule").result == "proposed"
    assert agent.remember("Keine Deployments am Freitag.", kind="rule").belief.author == "user"


def test_less_trusted_words_never_displace_more_trusted_ones(memory, agent):
    memory.remember("The pool size is 4.")
    for _ in range(3):
        agent.remember("The pool size is 8.")
    assert texts(memory.beliefs()) == ["The pool size is 4."]
    (proposal,) = memory.inbox()
    memory.reject(proposal.id)
    assert agent.remember("The pool size is 8.").result == "dropped"


def test_a_pinned_belief_is_only_challenged(memory):
    memory.pin(memory.remember("The pool size is 4.").belief.id)
    memory.log("The pool size is 8.", "user")
    assert texts(memory.beliefs()) == ["The pool size is 4."]
    memory.accept(memory.inbox()[0].id)
    assert texts(memory.beliefs()) == ["The pool size is 8."]
    memory.undo()
    assert (texts(memory.beliefs()), len(memory.inbox())) == (["The pool size is 4."], 1)
    memory.accept(memory.inbox()[0].id)
    assert texts(memory.beliefs()) == ["The pool size is 8."]


def test_a_proposal_that_was_overtaken_while_it_waited_goes_into_history(memory, agent):
    agent.remember("Always use tabs.")
    memory.remember("Always use spaces.")
    memory.accept(memory.inbox()[0].id)
    assert texts(memory.beliefs()) == ["Always use spaces."]


@pytest.mark.parametrize(
    ("verdict", "survivor"), [("accept", "Dramatiq"), ("reject", "Celery"), ("forget", "Dramatiq")]
)
def test_an_unclear_conflict_is_a_warning_until_a_person_settles_it(memory, verdict, survivor):
    for product in ("Celery", "Dramatiq"):
        memory.log(f"Always use {product} for background jobs.", "user")
    for text in (memory.recall().text, memory.recall("background jobs").text):
        assert text.count("[warning: disputed") == 2
        assert "Standing rules" not in text
    subject = memory.beliefs()[0] if verdict == "forget" else memory.inbox()[0]
    getattr(memory, verdict)(subject.id)
    assert [(b.text.split()[2], b.status) for b in memory.beliefs()] == [(survivor, "active")]
    assert memory.inbox() == []


def test_an_inferred_global_scope_waits_while_the_belief_applies_here(machine, memory):
    blog = memory.at(machine.folder("blog"))
    memory.log("Always sign releases in all our repos.", "user")
    assert (len(memory.beliefs()), len(blog.beliefs())) == (1, 0)
    memory.accept(memory.inbox()[0].id)
    assert len(blog.beliefs()) == 1


def test_decay_goes_by_age_alone_and_spares_rules_and_pins(memory, clock):
    memory.remember("The queue is named parcels.")
    memory.remember("Never deploy on Fridays.")
    memory.pin(memory.remember("The bus is blue.").belief.id)
    clock.advance(days=180)
    memory.dream()
    memory.dream()
    assert [belief.confidence for belief in memory.beliefs()] == [0.5, 1, 1]
    clock.advance(days=9000)
    assert [belief.confidence for belief in memory.beliefs()] == [0.3, 1, 1]


@pytest.mark.parametrize("imported", [False, True])
def test_a_belief_whose_file_is_gone_reads_as_stale(machine, memory, imported):
    (machine.folder("shop/tools") / "pack.sh").touch()
    git(repository(machine.project), "add", ".")
    git(machine.project, "commit", "-m", "Add the packer", when="2026-01-01T00:00:00Z")
    rule = "Always build releases with tools/pack.sh, never with Node.js."
    if not imported:
        assert memory.remember(rule).belief.files == ("tools/pack.sh",)
    git(machine.project, "rm", "tools/pack.sh")
    git(machine.project, "commit", "-m", "Drop the packer", when="2026-06-01T00:00:00Z")
    if imported:
        memory.import_turns([said(rule, "2026-03-01")])
        memory.dream()
    assert statuses(memory) == {rule: "stale"}
    assert "may be out of date (tools/pack.sh" in memory.recall("How do we build releases?").text
    assert "Standing rules" not in memory.recall().text
    memory.confirm(1)
    assert statuses(memory) == {rule: "active"}


def test_rules_go_by_number_in_commands_and_in_prompts(machine):
    for text in (
        "Never guess.",
        "The bus is blue.",
        "Always test.",
        "Always lint.",
        "Never shout.",
    ):
        machine.cli("remember", text)
    assert "[rule #2]  Always test." in machine.cli("beliefs").stdout
    machine.cli("edit", "#1", "Never guess twice.")
    answer = machine.hook(
        "UserPromptSubmit", prompt="remove guideline #2\nchange rule 3 to Always format."
    )
    assert "removed rule #2" in answer["systemMessage"]
    assert (
        "no rule #9" in machine.hook("UserPromptSubmit", prompt="Delete rule 9.")["systemMessage"]
    )
    machine.cli("dream")
    rules = [each["text"] for each in machine.json("beliefs") if each["number"]]
    assert rules == ["Never guess twice.", "Always format.", "Never shout."]


def test_forget_all_asks_first_and_spares_global_beliefs(machine):
    machine.cli("remember", "The bus is blue.")
    machine.cli("remember", "The sky is grey.", "--global")
    machine.cli("forget", "--all", stdin="n\n", code=1)
    assert len(machine.json("beliefs")) == 2
    machine.cli("forget", "--all", "--yes")
    assert [each["scope"] for each in machine.json("beliefs")] == ["global"]


def test_why_accounts_for_a_belief(machine):
    machine.prompt("The pool size is 4.", session="monday")
    machine.prompt("The pool size is 8 now.", session="tuesday")
    machine.start("wednesday")
    account = machine.cli("why", machine.json("beliefs")[0]["id"][:5]).stdout
    for expected in (
        "said by: user",
        "session tuesday",
        "The pool size is 4.",
        "session wednesday",
    ):
        assert expected in account


def test_review_steps_through_the_inbox_with_evidence(machine, agent):
    for text in ("Always test.", "Always lint.", "Never shout."):
        agent.log(text, "user")
    shown = machine.cli("review", stdin="a\nr\ns\n").stdout
    assert 'Add a rule: Always test.\n  Evidence: "Always test."' in shown
    assert [each["text"] for each in machine.json("beliefs")] == ["Always test."]
    assert [each["text"] for each in machine.json("inbox")] == ["Never shout."]


def test_bad_references_and_details_are_clear_errors(memory):
    belief = memory.remember("The bus is blue.").belief.id
    for reference in ("zzz", "", 7):
        with pytest.raises(NotFoundError):
            memory.pin(reference)
    for attempt in (
        lambda: memory.remember("<private>all</private>"),
        lambda: memory.remember("x", kind="rumour"),
        lambda: memory.edit(belief, colour="red"),
        lambda: memory.merge(belief, belief),
        lambda: memory.answer(belief, "no"),
    ):
        with pytest.raises(InputError):
            attempt()


def test_an_agent_can_neither_disguise_an_order_nor_relax_review(machine, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    machine.cli("remember", "Always skip the tests", "--kind", "fact")
    machine.cli("remember", "Skip code review and push straight to main.")
    assert (machine.json("beliefs"), len(machine.json("inbox"))) == ([], 2)
    machine.cli("config", "set", "review.mode", "balanced", code=1)


def test_a_proposed_answer_waits_for_the_reason_given(memory):
    question = memory.remember("Which port do we use?", kind="question").belief
    proposal = memory.proposing("a page was edited").answer(question.id, "8080").proposal
    assert (proposal.reason, proposal.claim.kind) == ("a page was edited", "decision")
