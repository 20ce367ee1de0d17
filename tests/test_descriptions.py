"""A proposal says what accepting it does, and an answer says what it did."""

import pytest

from kit import texts

FLOAT, DECIMAL = "Never use float for money.", "Always use Decimal for money."
FOUR, EIGHT = "The pool size is 4.", "The pool size is 8."


def lines(memory, proposal):
    return [" ".join(line.split()) for line in memory.describe_proposal(proposal).lines()]


def held(memory, text):
    return memory.remember(text).belief.id


ASKED = {
    "add": (
        lambda m, a: a.remember(DECIMAL, everywhere=True, priority=1, when=["billing"]),
        [
            f"Add a global rule: {DECIMAL}",
            "Priority: 1 (1 comes first)",
            'Only about: "billing"',
        ],
    ),
    "forget": (lambda m, a: a.forget(held(m, FLOAT))[0], [f"Forget a rule: {FLOAT}"]),
    "reword": (
        lambda m, a: a.edit(held(m, FLOAT), text=DECIMAL),
        ["Reword a rule", f"Before: {FLOAT}", f"After: {DECIMAL}"],
    ),
    "priority": (
        lambda m, a: a.edit(held(m, FLOAT), priority=5),
        [f"Change a rule's priority: {FLOAT}", "Priority: from 3 to 5 (1 comes first)"],
    ),
    "kind and topics": (
        lambda m, a: a.edit(held(m, FLOAT), kind="fact", unless=["tests"]),
        [
            f"Turn a rule into a fact and change its topics: {FLOAT}",
            "Kind: from rule to fact",
            'Never about: from none to "tests"',
        ],
    ),
    "scope": (
        lambda m, a: a.promote(held(m, FLOAT)),
        [f"Make a rule global: {FLOAT}", "Scope: from one project to every project"],
    ),
    "replace with new words": (
        lambda m, a: held(m, EIGHT) and a.remember(FOUR),
        ["Replace a fact", f"Before: {EIGHT}", f"After: {FOUR}"],
    ),
    "replace with a held belief": (
        lambda m, a: a.supersede(held(m, FLOAT), held(m, EIGHT)),
        ["Replace a rule with one that is already held", f"Before: {FLOAT}", f"After: {EIGHT}"],
    ),
    "merge": (
        lambda m, a: a.merge(held(m, DECIMAL), held(m, FLOAT)),
        ["Merge 2 rules into one", f"Before: {FLOAT}", f"Before: {DECIMAL}", f"After: {DECIMAL}"],
    ),
    "pin": (lambda m, a: a.pin(held(m, FLOAT)), [f"Pin a rule: {FLOAT}"]),
    "confirm": (lambda m, a: a.confirm(held(a, FOUR)), [f"Confirm a fact: {FOUR}"]),
    "archive": (
        lambda m, a: a.archive(held(m, FLOAT), "We use cents."),
        [f"Archive a rule: {FLOAT}", "Note: We use cents."],
    ),
}


@pytest.mark.parametrize(("ask", "expected"), ASKED.values(), ids=ASKED)
def test_each_kind_of_proposal_foretells_what_accepting_it_does(memory, ask, expected):
    proposal = ask(memory, memory.as_agent()).proposal
    head, foretold = memory.head(), memory.describe_proposal(proposal)
    assert (lines(memory, proposal), memory.head()) == (expected, head)
    done = memory.describe_proposal(memory.accept(proposal.id))
    assert (done.rows, done.headline != foretold.headline) == (foretold.rows, True)


def test_a_proposal_follows_what_happens_while_it_waits(machine, memory):
    proposal = memory.proposing("a test holds it").remember(FOUR).proposal
    assert lines(memory, proposal) == [f"Add a fact: {FOUR}"]
    memory.as_agent().remember("The pool size is 6.")
    assert lines(memory, proposal)[:2] == ["Replace a fact", "Before: The pool size is 6."]
    memory.remember(EIGHT)
    assert lines(memory, proposal) == [
        f"Keep a fact only as history: {FOUR}",
        f"Replaced by: {EIGHT}",
        reason := "You said or pinned that while the proposal waited.",
    ]
    assert machine.cli("accept", proposal.id).stdout == (
        f'Accepted. Kept a fact only as history: "{FOUR}" Replaced by: "{EIGHT}" {reason}\n'
    )
    assert texts(memory.beliefs()) == [EIGHT]


def test_the_terminal_and_the_json_show_before_and_after(machine, memory):
    memory.remember(EIGHT)
    replacing = memory.as_agent().remember(FOUR).proposal
    forgetting = memory.as_agent().forget(held(memory, FLOAT))[0].proposal
    assert machine.cli("inbox").stdout.splitlines() == [
        f"{replacing.id[:8]}  Replace a fact  (it would displace more trusted words)",
        f"          Before: {EIGHT}",
        f"          After:  {FOUR}",
        f"{forgetting.id[:8]}  Forget a rule: {FLOAT}  (an agent asked for it)",
    ]
    assert [(each["text"], each["effects"]) for each in machine.json("inbox")] == [
        (FOUR, [f"add fact: {FOUR}", f'replace "{EIGHT}" with "{FOUR}"']),
        (FLOAT, [f"forget: {FLOAT}"]),
    ]
    reviewed = machine.cli("review", stdin="a\nr\n")
    assert f"  Replace a fact\n    Before: {EIGHT}\n    After:  {FOUR}\n" in reviewed.stdout
    assert f'Accepted. Replaced a fact. Before: "{EIGHT}" After: "{FOUR}"' in reviewed.stderr
    assert f'Rejected. Did not forget a rule: "{FLOAT}"' in reviewed.stderr
