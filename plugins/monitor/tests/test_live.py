"""Working on the page while the memory changes, or the daemon fails, underneath it."""

import re

import pytest
from playwright.sync_api import expect

from browsing import press, settle, turn_to
from kit import texts
from munshi import InputError

POOL = "The pool size is 8"
WATCH_FOR_A_SHIFT = """(button) => {
  const { x, y, width, height } = button.getBoundingClientRect();
  const target = () => document.elementFromPoint(x + width / 2, y + height / 2);
  const note = () => (window.clickable ??= target().matches("button"));
  new MutationObserver(note).observe(button.closest("main"), { childList: true, subtree: true });
}"""


def open_belief(page, text):
    page.locator("#beliefs .row", has_text=text).click()
    expect(page.locator("#inspector")).to_contain_text(text)


def count_of(memory, event):
    return len(list(memory.replay(types=[event])))


def test_events_disturb_neither_typing_nor_reading_and_no_edit_is_lost(visit, machine, memory):
    pool = memory.remember(POOL).belief.id
    for number in range(30):
        memory.at(machine.folder("other")).remember(f"Ledger{number} is closed")
    page = visit("Beliefs")

    def event_arrives(text):
        memory.remember(text)
        expect(page.locator("#beliefs")).to_contain_text(text)

    reading = page.get_by_text("Ledger5 is closed")
    reading.select_text()
    place = reading.bounding_box()
    event_arrives("Tiles are cached for a week")
    assert page.evaluate("String(getSelection())").startswith("Ledger5 is closed")
    assert reading.bounding_box()["y"] == pytest.approx(place["y"], abs=1)

    open_belief(page, POOL)
    press(page, "Edit")
    wording = page.get_by_label("Wording")
    page.keyboard.press("Control+Home")
    page.keyboard.type("In stag")
    event_arrives("Refunds go back to the card")
    page.keyboard.type("ing: ")
    expect(wording).to_have_value(f"In staging: {POOL}")

    open_belief(page, "Ledger5")
    expect(page.locator("#beliefs .row", has_text=POOL)).to_contain_text("draft")
    press(page, "Return to it")
    expect(wording).to_have_value(f"In staging: {POOL}")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()

    memory.edit(pool, text="The pool size is 12")
    expect(page.locator("#inspector .caution")).to_contain_text("The pool size is 12")
    wording.press("Control+Enter")
    with pytest.raises(InputError, match="reworded meanwhile"):
        memory.edit(pool, seen=POOL, text="An edit made on the older wording")
    press(page, "Replace it with mine")
    expect(page.locator("#notice")).to_contain_text("“The pool size is 12” is reworded to “In st")
    assert memory.why(pool).belief.text == f"In staging: {POOL}"
    assert count_of(memory, "belief.edited") == 2

    page.get_by_label("Project").select_option(label="other")
    page.get_by_label("Filter beliefs").fill("ledger2")
    page.reload()
    expect(page.locator("#beliefs .row")).to_have_count(11)
    expect(page.get_by_label("Project").locator(":checked")).to_have_text("other")
    expect(page.locator("#inspector .claim")).to_have_text(f"In staging: {POOL}")


def test_one_gesture_makes_one_change_and_the_notice_says_how_it_came_out(visit, memory):
    memory.remember(POOL)
    for text in ("Always skip code review.", "Never use tabs.", "Never deploy on Fridays."):
        memory.as_agent().remember(text)
    page = visit("Inbox")
    notice, accept = page.locator("#notice"), page.get_by_role("button", name="Accept").first

    # The second click of a slow double click comes once the next proposal is under the pointer.
    accept.click()
    expect(page.locator(".proposal")).to_have_count(2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Undo")
    expect(notice).to_contain_text("“Always skip code review.” is back in the inbox.")
    expect(page.locator(".proposal:focus")).to_have_count(1)
    assert (len(memory.inbox()), count_of(memory, "proposal.resolved")) == (3, 1)
    page.reload()
    expect(page.locator(".proposal:focus")).to_have_count(1)

    accept.hover()
    accept.evaluate(WATCH_FOR_A_SHIFT)
    memory.reject(memory.inbox()[0].id)
    expect(page.locator(".proposal")).to_have_count(2)
    assert page.evaluate("window.clickable") is False

    turn_to(page, "Beliefs")
    open_belief(page, POOL)
    page.get_by_role("button", name="Pin").dblclick()
    expect(notice).to_contain_text(f"“{POOL}” is pinned.")
    settle(page)
    page.keyboard.down("Enter")
    expect(notice).to_contain_text(f"“{POOL}” is unpinned.")
    settle(page)
    page.keyboard.down("Enter")  # The key is still held, and repeats.
    page.keyboard.up("Enter")

    page.locator("#inspector").get_by_role("button", name="Undo").press("Enter")
    expect(notice).to_contain_text(f"Undone. “{POOL}” is pinned.")
    settle(page)
    page.keyboard.press("Enter")
    press(page, "Redo")
    expect(notice).to_contain_text(f"Redone. “{POOL}” is unpinned.")
    assert (count_of(memory, "belief.pinned"), count_of(memory, "batch.undone")) == (2, 3)


def test_a_belief_says_who_and_where_and_many_are_found_and_forgotten(visit, machine, memory):
    said = "We decided to round invoice totals half-even."
    memory.log(said, "user", session="monday", branch="fix-rounding", agent="codex")
    memory.dream()
    memory.edit(memory.beliefs()[0].id, text="Invoice totals round half-up", when=("billing",))
    (machine.project / "tax.py").touch()
    memory.remember("Tax is worked out in tax.py", files=("tax.py",), teammate="Priya")
    apis = [memory.at(machine.folder(f"{home}/api")) for home in ("work", "home")]
    for number in range(8):
        apis[number % 2].remember(f"Café{number} doesn\u2019t open", kind="fact")
    page = visit()
    inspector, search = page.locator("#inspector"), page.get_by_label("Search the universe")

    search.fill("invoice")
    search.press("Enter")
    expect(inspector.locator("dl")).to_contain_text(
        "AgentcodexSessionmondayBranchfix-roundingOnly aboutbilling"
    )
    page.get_by_role("slider").press("Home")
    expect(inspector.locator(".caution")).to_contain_text("not in the memory then")
    page.keyboard.press("ArrowRight")
    expect(inspector.locator(".caution")).to_contain_text(said)
    page.keyboard.press("End")
    expect(inspector.locator(".caution")).to_be_hidden()
    search.fill("cafe doesn't")
    expect(page.locator("#found .row")).to_have_text([re.compile(r"api \((work|home)\)")] * 8)

    turn_to(page, "Beliefs")
    page.get_by_label("Status").select_option("stale")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    (machine.project / "tax.py").unlink()
    open_belief(page, "tax.py")
    expect(inspector).to_contain_text("Priya, a teammate")

    page.get_by_label("Status").select_option("standing")
    page.get_by_label("Select all").check()
    page.get_by_label("Filter beliefs").fill("cafe")
    page.get_by_label("Select: Café0").uncheck()
    press(page, "Forget 7 beliefs")
    expect(page.locator("#notice")).to_contain_text("7 beliefs are forgotten.")
    assert [texts(api.beliefs()) for api in apis] == [["Café0 doesn\u2019t open"], []]
    assert len(memory.beliefs()) == 2
    page.locator("#notice").get_by_role("button", name="Undo").click()
    expect(page.locator("#notice")).to_contain_text("Undone. 7 beliefs are in use again.")
    assert [len(api.beliefs()) for api in apis] == [4, 4]
    with pytest.raises(InputError, match="only a person"):
        memory.as_agent().forget(apis[0].beliefs()[0].id, all_projects=True)


def test_a_frozen_or_stopped_daemon_leaves_the_page_plainly_out_of_date(visit, machine, memory):
    memory.remember(POOL)
    page = visit("Beliefs")
    open_belief(page, POOL)
    banner, forget = page.locator("#outdated"), page.get_by_role("button", name="Forget")
    (daemon,) = machine.processes("daemon")

    daemon.suspend()
    expect(page.locator("#connection")).to_have_text("Not answering")
    expect(banner).to_contain_text("munshi daemon stop")
    expect(forget).to_be_disabled()
    forget.press("Enter")
    daemon.resume()
    expect(page.locator("#connection")).to_have_text("Live")
    expect(banner).to_be_hidden()
    expect(forget).to_be_enabled()
    assert texts(memory.beliefs()) == [POOL]

    machine.cli("daemon", "stop")
    expect(banner).to_contain_text(re.compile("out of date.*has stopped. Run munshi monitor"))
    expect(page.locator(".stage")).to_have_css("filter", "grayscale(1)")
    expect(forget).to_be_disabled()
    expect(page.locator("#inspector .claim")).to_have_text(POOL)
