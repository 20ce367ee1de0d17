"""The cards of the inbox and of dreams, in a real Chromium."""

import re

from playwright.sync_api import expect

from browsing import settle
from kit import finding, texts
from munshi import Memory

FLOAT, DECIMAL = "Never use float for money.", "Always use Decimal for money."
FOUR, EIGHT = "The pool size is 4.", "The pool size is 8."


def dream(machine, model, *findings, **answer):
    model.finds(*findings, **answer)
    with Memory.open(plugins=[model]) as dreamer:
        dreamer.dream()
    machine.configure(provider__name="")


def test_a_card_says_what_accepting_does_and_the_notice_how_it_came_out(
    visit, machine, memory, model
):
    agent, rule = memory.as_agent(), memory.remember(FLOAT).belief.id
    memory.remember(EIGHT)
    agent.remember(FOUR)
    agent.forget(rule)
    agent.edit(rule, text=DECIMAL)
    agent.edit(memory.remember("Never deploy on Fridays.").belief.id, priority=5)
    blue = memory.remember("The bus is blue.").belief.id
    memory.log("It looked green to me this morning.", "user")
    dream(machine, model, finding("The bus looks green.", "It looked green", conflicts=[blue[:8]]))
    page = visit("Inbox")
    cards, notice = page.locator(".proposal"), page.locator("#notice")
    expect(cards.locator("h2")).to_have_text(
        [
            "Replace a fact",
            "Forget a rule",
            "Reword a rule",
            "Change a rule's priority",
            "Settle a conflict between 2 facts",
        ]
    )
    expect(cards.locator(".description")).to_have_text(
        [
            f"Before{EIGHT}After{FOUR}",
            FLOAT,
            f"Before{FLOAT}After{DECIMAL}",
            "Never deploy on Fridays.Priorityfrom 3 to 5 (1 comes first)",
            "StaysThe bus looks green.EndsThe bus is blue."
            'Rejecting it would archive a fact: "The bus looks green."',
        ]
    )
    expect(cards.locator(".going")).to_have_text([EIGHT, FLOAT, FLOAT, "The bus is blue."])

    memory.remember("The pool size is 16.")
    expect(cards.first.locator("h2")).to_have_text("Keep a fact only as history")
    cards.first.get_by_role("button", name="Accept").click()
    expect(notice).to_contain_text(
        f'Accepted. Kept a fact only as history: "{FOUR}" Replaced by: "The pool size is 16."'
    )
    cards.last.get_by_role("button", name="Reject").click()
    expect(notice).to_contain_text('Rejected. Archived a fact: "The bus looks green."')
    page.set_viewport_size({"width": 360, "height": 740})


def test_one_gesture_answers_one_proposal_and_the_keys_keep_working(visit, memory):
    rules = ["Always lint.", "Never shout.", "Always sign tags.", "Never use tabs."]
    page = visit("Inbox")
    for text in rules:
        memory.as_agent().remember(text)
    cards, focused = page.locator(".proposal"), page.locator(".proposal:focus")
    expect(cards).to_have_count(4)
    page.keyboard.press("ArrowDown")
    expect(focused).to_contain_text(rules[0])

    # The second click comes only once the next card has slid under the pointer.
    cards.first.get_by_role("button", name="Accept").click()
    expect(cards).to_have_count(3)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    settle(page)
    expect(page.locator("#notice")).to_contain_text(f'Accepted. Added a rule: "{rules[0]}"')
    assert (texts(memory.beliefs()), texts(memory.inbox())) == (rules[:1], rules[1:])
    expect(focused).to_contain_text(rules[1])
    expect(focused).to_have_css("outline-style", "solid")

    page.reload()
    expect(focused).to_contain_text(rules[1])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("r")
    expect(page.locator("#notice")).to_contain_text(f'Rejected. Did not add a rule: "{rules[2]}"')
    page.locator("#notice").get_by_role("button", name="Undo").click()
    expect(focused).to_contain_text(rules[2])
    page.keyboard.press("a")
    expect(cards).to_have_count(2)
    assert texts(memory.beliefs()) == [rules[0], rules[2]]


def test_a_dreams_card_shows_its_own_changes_and_what_happened_since(visit, machine, memory, model):
    old = memory.remember(EIGHT).belief.id
    memory.log("Make that pool 4. The bank file goes up at six.", "user")
    memory.log("I will always squash commits.", "assistant")
    dream(
        machine,
        model,
        finding(FOUR, "Make that pool 4", replaces=[old[:8]]),
        finding("The bank file is uploaded at 18:00.", "bank file goes up at six"),
        finding("Always squash commits.", "always squash commits", kind="rule"),
    )
    (upload,) = (belief for belief in memory.beliefs() if "bank" in belief.text)
    memory.edit(upload.id, text="The bank file is uploaded at 19:00.")
    page = visit("Dreams")
    card = page.locator("#dreams article")
    uploaded = (
        "Added a factThe bank file is uploaded at 18:00."
        'It has since been reworded to "The bank file is uploaded at 19:00."'
    )
    expect(card.locator("li")).to_have_text(
        [
            f"Replaced a factBefore{EIGHT}After{FOUR}",
            uploaded,
            "Proposed to add a ruleAlways squash commits.It waits in the inbox.",
        ]
    )
    expect(card.locator(".ended")).to_have_text([EIGHT])

    card.get_by_role("button", name="Undo").click()
    expect(card.locator("li")).to_have_text(
        [
            re.compile(f"{EIGHT}It has since been brought back.After{FOUR}.* removed by an undo"),
            uploaded,  # The edit made it the user's own, so it stays.
            re.compile("It no longer waits"),
        ]
    )
    expect(card.locator(".ended")).to_have_count(0)
    assert texts(memory.beliefs()) == [EIGHT, "The bank file is uploaded at 19:00."]
