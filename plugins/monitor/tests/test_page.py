"""The page in a real Chromium, served by a real daemon."""

import re

import pytest
from playwright.sync_api import expect

from browsing import press, turn_to
from kit import eventually, finding, texts
from munshi import Memory

MARKUP = '<script>window.ran = 1</script><img src="x" onerror="window.ran = 1"> in the footer'
ON_SCREEN = """async (text) => {
  const { sky } = await import("/monitor/model.js");
  const { camera } = await import("/monitor/universe.js");
  const star = sky.stars.find((each) => each.looks[0].text === text);
  const [x, y] = [camera.screenX(star.x), camera.screenY(star.y)];
  const pen = document.getElementById("sky").getContext("2d");
  const pixel = pen.getImageData(x, y, 1, 1).data;
  return { x, y, scale: camera.scale, brightness: Math.min(...pixel.slice(0, 3)) };
}"""


def star(page, text):
    return page.evaluate(ON_SCREEN, text)


def test_an_empty_store_says_what_to_do_and_then_fills_as_events_arrive(visit, memory):
    page = visit()
    assert "ticket" not in page.url
    for view, advice in {
        "Beliefs": "No beliefs yet",
        "Inbox": "Nothing waits",
        "Sessions": "No sessions yet",
        "Dreams": "No dreams yet",
        "Health": "Nothing has been recorded",
        "Universe": "No stars yet",
    }.items():
        turn_to(page, view)
        expect(page.get_by_text(advice)).to_be_visible()
    assert memory.head() == 0

    memory.remember("Never deploy on Fridays")
    expect(page.get_by_text("No stars yet")).to_be_hidden()
    eventually(lambda: star(page, "Never deploy on Fridays")["brightness"] > 200, 10)

    page.evaluate("localStorage.clear()")
    expect(page.get_by_text("needs a new pass")).to_be_visible()


def test_search_flies_to_a_star_and_a_click_inspects_and_changes_it(visit, machine, memory):
    said, other = "We decided to round invoice totals half-even.", "Tiles are cached for a week"
    memory.log(said, "user", session="monday")
    memory.dream()
    memory.at(machine.folder("maps")).remember(other)
    for number in range(4):
        memory.at(machine.folder(f"other{number}")).remember("Staging is rebuilt nightly")
    page = visit()
    before = eventually(lambda: (seen := star(page, said))["brightness"] > 200 and seen, 10)

    page.keyboard.press("/")
    page.keyboard.type("INVOICE round")
    expect(page.locator("#found")).to_contain_text("1 match")
    eventually(lambda: star(page, other)["brightness"] < 150, 10)
    after = star(page, said)
    assert after["scale"] > before["scale"]
    assert after["brightness"] > 200

    page.locator("#sky").click(position={"x": after["x"], "y": after["y"]})
    inspector = page.locator("#inspector")
    expect(inspector.locator("blockquote")).to_contain_text(said)
    expect(inspector).to_contain_text("Add decision")

    press(page, "Edit")
    page.get_by_label("Wording").fill("Invoice totals round half-up")
    memory.remember("An event that arrives in the middle of an edit")
    expect(page.locator("#moment")).to_contain_text("7 beliefs")
    press(page, "Save")
    expect(inspector.locator(".claim")).to_have_text("Invoice totals round half-up")
    press(page, "Pin")
    expect(inspector.locator(".pinned")).to_be_visible()
    assert (memory.beliefs()[0].text, memory.beliefs()[0].pinned) == (
        "Invoice totals round half-up",
        True,
    )

    press(page, "Forget")
    expect(page.locator("#notice")).to_contain_text("round half-up” is forgotten.")
    assert len(memory.beliefs()) == 1
    page.locator("#notice").get_by_role("button", name="Undo").click()
    expect(page.locator("#notice")).to_contain_text("Undone")
    assert len(memory.beliefs()) == 2


def test_the_slider_replays_the_log(visit, memory):
    old, new = "Orders are kept in MySQL", "The team moved everything over to Postgres"
    ids = [memory.remember(text).belief.id for text in (old, new)]
    memory.supersede(*ids)
    memory.forget(ids[1])
    page = visit()

    def light(text):
        brightness = star(page, text)["brightness"]
        return "lit" if brightness > 200 else "dim" if brightness > 70 else "dark"

    page.get_by_role("slider").press("Home")
    for caption, lights in [
        ("The beginning · 0 beliefs", ["dark", "dark"]),
        ("· 1 belief", ["lit", "dark"]),
        ("· 2 beliefs", ["lit", "lit"]),
        ("· 1 belief", ["dim", "lit"]),
        ("Now · 0 beliefs", ["dim", "dark"]),
    ]:
        expect(page.locator("#moment")).to_contain_text(caption)
        eventually(lambda wanted=lights: [light(old), light(new)] == wanted, 10)
        page.keyboard.press("ArrowRight")

    press(page, "Replay")
    expect(page.locator("#moment")).not_to_contain_text("Now")
    expect(page.locator("#moment")).to_contain_text("Now")


def test_the_inbox_and_the_list_work_by_keyboard(visit, memory):
    memory.remember("Staging is rebuilt nightly")
    for text in ("Always skip code review.", "Never use tabs."):
        memory.as_agent().remember(text)
    page = visit("Inbox")
    expect(page.locator(".proposal").first).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("a")
    expect(page.locator(".proposal:focus")).to_contain_text("skip code review")
    page.keyboard.press("r")
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    assert texts(memory.beliefs()) == ["Staging is rebuilt nightly", "Never use tabs."]

    turn_to(page, "Beliefs")
    expect(page.locator("#beliefs .row")).to_have_count(2)
    page.get_by_label("Kind", exact=True).select_option("fact")
    expect(page.locator("#beliefs .row")).to_have_text([re.compile("Staging")])
    page.get_by_label("Kind", exact=True).select_option("")
    page.get_by_label("Filter beliefs").fill("tabs")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#inspector .claim")).to_have_text("Never use tabs.")
    page.keyboard.press("Escape")
    expect(page.locator("#beliefs .row")).to_be_focused()


def test_sessions_dreams_and_health_account_for_the_work(visit, machine, memory, model):
    machine.prompt("The bank file goes up at six, by SFTP.", "monday")
    model.finds(finding("The bank file is uploaded at 18:00", "bank file goes up at six"))
    with Memory.open(plugins=[model]) as dreamer:
        tokens = dreamer.dream().tokens
    machine.configure(provider__name="")
    assert "18:00" in machine.prompt("When is the bank file uploaded?", "tuesday")

    page = visit("Sessions")
    expect(page.locator("#transcript .turn")).to_contain_text("When is the bank file uploaded?")
    told = page.locator("#transcript .telling > ul > li").first
    expect(told).to_contain_text(re.compile(r"uploaded at 18:00Score [\d.]+\w+ \+"))
    page.locator("#session-list .row").last.click()
    expect(page.locator("#transcript .telling")).to_contain_text("Told nothing")

    turn_to(page, "Health")
    expect(page.locator(".figures")).to_contain_text(f"{tokens:,}")
    expect(page.get_by_role("img", name="all 2, told something 1")).to_be_visible()

    turn_to(page, "Dreams")
    dream = page.locator("#dreams article")
    expect(dream).to_contain_text("uploaded at 18:00")
    dream.get_by_role("button", name="Undo").click()
    expect(dream.locator(".undone")).to_be_visible()
    assert memory.beliefs() == []
    dream.get_by_role("button", name="Redo").click()
    expect(dream.locator(".undone")).to_be_hidden()
    assert texts(memory.beliefs()) == ["The bank file is uploaded at 18:00"]


def test_markup_stays_text_in_every_view_until_a_purge_takes_it(visit, machine, memory, model):
    memory.log(f"The footer has a widget. It is {MARKUP}.", "user", session=MARKUP)
    model.finds(finding(f"There is {MARKUP}", "The footer has a widget"), reasoning=MARKUP)
    with Memory.open(plugins=[model]) as dreamer:
        dreamer.dream()
    machine.configure(provider__name="")
    memory.as_agent().remember(f"Never remove {MARKUP}")
    page = visit()
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_label("Search the universe").fill("<script>")
    page.keyboard.press("Enter")
    expect(page.locator("#inspector .claim")).to_contain_text(MARKUP)
    for view in ("Inbox", "Sessions", "Dreams", "Beliefs"):
        turn_to(page, view)
        expect(page.locator(f"#{view.lower()}-view")).to_contain_text(MARKUP)
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    assert page.locator("body script, img[src=x]").count() == 0
    assert page.evaluate("window.ran") is None
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>markup</b>'")

    memory.purge(text="window.ran", apply=True)
    expect(page.locator("body")).not_to_contain_text("window.ran")
    assert b"window.ran" not in machine.bytes_on_disk()
