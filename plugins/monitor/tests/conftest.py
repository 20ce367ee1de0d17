"""The page in a real Chromium, served by a real daemon."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from browsing import turn_to
from kit import need
from munshi import Memory

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    need(path, "install Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def memory():
    with Memory.open() as memory:
        yield memory


@pytest.fixture
def visit(browser, machine, daemon):
    """Opens the page. After the test, it must have raised nothing and fetched only from home."""
    machine.configure(dream__automatic=False)
    context, faults, hosts = browser.new_context(reduced_motion="reduce"), [], set()
    context.set_default_timeout(20_000)

    def visit(view=None):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(machine.json("monitor", "--no-open")["url"])
        expect(page.locator("#moment")).to_contain_text("Now")
        if view:
            turn_to(page, view)
        return page

    yield visit
    context.close()
    assert (faults, hosts) == ([], {"127.0.0.1"})
