"""The Sessions view shows exactly what each agent was given."""

import math

from playwright.sync_api import expect

from browsing import press
from kit import context, texts

RULE = "Never use float for money, " + "as the ledgers drift by a cent each night, " * 20
FACT = "Invoice totals are rounded half-even in totals.py."
QUESTION = "How are invoice totals rounded?"
CORRECTION = "no, the linter config is shared with the other teams, leave the linter config alone"


def test_it_shows_what_the_real_hook_printed_and_takes_feedback(visit, machine, memory):
    rule = memory.remember(RULE, kind="rule").belief
    memory.add_task("Tag the release")
    page = visit("Sessions")

    def fire(event, **fields):
        return context(machine.fire(machine.payload(event, "monday", **fields)))

    printed = [fire("SessionStart", source="startup")]
    fact = memory.remember(FACT).belief
    memory.mark_stale(fact.id, "the ledger service took over")
    printed += [fire("UserPromptSubmit", prompt=prompt) for prompt in (QUESTION, CORRECTION)]
    for words in ("[…]", "To do:", "may be out of date (the ledger", "If this prompt holds"):
        assert words in "".join(printed)
    memory.edit(rule.id, text="Floats are fine.")
    memory.confirm(fact.id)
    page.reload()
    expect(page.locator(".telling")).to_have_count(3)
    given = page.locator("#transcript .given").all_text_contents()
    assert "\n".join(given) == "\n".join(printed)
    expect(page.locator("#transcript")).not_to_contain_text("not word for word")
    tokens = sum(math.ceil(len(text) / 4) for text in printed)
    expect(page.locator("#session-list .row")).to_contain_text(f"about {tokens} tokens")

    press(page, "Not helpful")  # A rule and a task have no such button.
    expect(page.locator("#notice")).to_contain_text(f"“{FACT}” is marked as not helpful")
    expect(page.locator(".line", has_text=FACT)).to_contain_text("marked as not helpful")
    assert (texts(memory.unhelpful()), FACT in memory.recall(QUESTION).text) == ([FACT], False)
    press(page, "Tell again")
    expect(page.get_by_role("button", name="Not helpful")).to_be_visible()
    assert memory.unhelpful() == []


def test_the_search_and_the_open_session_stay_put_through_events_and_a_reload(
    visit, machine, memory
):
    turns = [{"text": f"Step {n} is done.", "role": "assistant", "session": "a"} for n in range(70)]
    first = {"text": "Don’t cache the café menu", "role": "user", "session": "a"}
    machine.cli("import", machine.write_turns(first, *turns), "--apply")
    memory.log("Redesign the cafe sign", "user", session="b")
    memory.log("Upgrade the database driver", "user", session="c")
    page = visit("Sessions")
    titles, search = page.locator("#session-list .clipped"), page.get_by_label("Search sessions")
    search.fill("tea")
    expect(page.locator("#no-sessions")).to_contain_text("No session matches")
    search.fill("DON'T menu")
    expect(titles).to_have_text([first["text"]])
    search.fill("cafe")
    expect(titles).to_have_text(["Redesign the cafe sign", first["text"]])
    titles.last.click()

    read = page.get_by_text("Step 30 is done.")
    read.scroll_into_view_if_needed()
    place = read.bounding_box()
    memory.log("The last step is done.", "assistant", session="a")
    expect(page.locator("#transcript .turn")).to_have_count(61)
    assert read.bounding_box() == place
    memory.log("The sign is up.", "assistant", session="b")
    page.reload()
    expect(search).to_have_value("cafe")
    expect(titles).to_have_count(2)
    expect(page.locator("#session-list [aria-current=true]")).to_contain_text(first["text"])
    press(page, "Show earlier (11)")
    expect(page.locator("#transcript .turn")).to_have_count(72)
