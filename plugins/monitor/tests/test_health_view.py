"""The Health view gives the verdict of `munshi doctor`."""

import json

from playwright.sync_api import expect

from browsing import press, turn_to


def faults_on(page):
    return [each.split("\n\n") for each in page.locator(".faults > li").all_inner_texts()]


def test_it_shows_the_doctors_faults_and_remedies_and_asks_no_model_unasked(
    visit, machine, memory, server
):
    machine.cli("install", "claude-code")
    model = {"name": "openai", "model": "m", "key": "k", "base_url": server.url}
    machine.configure(**{f"provider__{key}": value for key, value in model.items()})
    machine.cli("log", "We talked about how the invoice totals should be rounded.", "--role=user")
    server.answer = lambda _: (401, {"error": {"message": "bad key"}})
    machine.cli("dream", code=1)
    page, head = visit(), memory.head()
    expect(page.locator("#faults")).to_have_text("1")
    turn_to(page, "Health")
    expect(page.locator(".faults")).to_contain_text("munshi config set provider.key")
    expect(page.get_by_role("button", name="Check again")).to_be_enabled()
    assert (len(server.requests), memory.head()) == (1, head)

    reply = {"message": {"role": "assistant", "content": '{"ok": true}'}, "finish_reason": "stop"}
    server.answer = lambda _: (200, {"choices": [reply]})
    press(page, "Check again")
    expect(page.locator(".verdict h2")).to_have_text("Everything works")
    expect(page.locator("#faults")).to_be_hidden()

    (machine.user / ".claude/settings.json").write_text("{}")
    machine.configure(dream__daily_tokens=4500)
    for _ in range(2):
        machine.hear("claude-code", b"not JSON")
    machine.configure(disabled=True)
    page.reload()
    expect(page.locator(".verdict h2")).to_have_text("4 things to mend")
    expect(page.locator("#faults")).to_have_text("4")
    checks = json.loads(machine.cli("doctor", "--json", code=1).stdout)["checks"]
    said = [
        [each[field].replace("`", "") for field in ("name", "detail", "remedy")]
        for each in checks
        if not each["ok"]
    ]
    assert sorted(faults_on(page)) == sorted(said)
    assert sorted(name for name, *_ in said) == ["agent claude-code", "hooks", "settings", "spend"]
    assert page.locator(".finding").count() == len(checks)
    assert "4 things to mend" in machine.cli("doctor", code=1).stdout
