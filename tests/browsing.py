"""Steps that a person takes on the monitor's page."""


def turn_to(page, view):
    page.get_by_role("link", name=view).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settle(page):
    """Wait until the page takes the same key or click again, as it does soon after a change."""
    page.locator("body:not(.settling)").wait_for()
