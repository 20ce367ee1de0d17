"""Who gets in, through a real daemon."""

import os
import time

import httpx2
import pytest

from kit import eventually, texts
from munshi import Memory


@pytest.fixture
def web(machine, daemon):
    with httpx2.Client(base_url=machine.json("http")["url"], trust_env=False, timeout=60) as web:
        yield web


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def ticket(machine):
    return machine.json("monitor", "--no-open")["url"].partition("#ticket=")[2]


def admitted(machine, web):
    return bearer(web.post("/pass", headers=bearer(ticket(machine))).json()["pass"])


def test_a_ticket_buys_one_pass_which_opens_only_the_monitor_and_only_from_its_own_page(
    machine, web
):
    memory = Memory.open()
    forget = f"/monitor/api/beliefs/{memory.remember('Never deploy on Mondays').belief.id}/forget"
    page = web.get("/monitor", follow_redirects=True)
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "Mondays" not in page.text
    for path in ("api/sky", "api/inbox", "api/sessions", "api/health", "site.py", "%2e%2e/status"):
        assert web.get(f"/monitor/{path}").status_code == 401

    first, second = ticket(machine), ticket(machine)
    assert web.get("/monitor/api/sky", headers=bearer(first)).status_code == 401
    granted = bearer(web.post("/pass", headers=bearer(first)).json()["pass"])
    (unused,) = (machine.home / "tickets").iterdir()
    os.utime(unused, (time.time() - 301,) * 2)
    for spent in (first, second, "../token", ""):
        headers = bearer(spent) if spent else {}
        assert web.post("/pass", headers=headers).status_code == 401

    sky = web.get("/monitor/api/sky", headers=granted)
    assert ("Mondays" in sky.text, sky.headers["Cache-Control"]) == (True, "no-store")
    for path in ("/beliefs", "/mcp"):
        assert web.get(path, headers=granted).status_code == 401
    assert web.post(forget).status_code == 401
    assert web.post(forget, headers=granted | {"Origin": "http://localhost:1"}).status_code == 403
    assert web.get(forget, headers=granted).status_code == 405
    for body in ("{", '{"text": 3}', '{"text": " "}'):
        edit = web.post(forget.replace("forget", "edit"), headers=granted, content=body)
        assert edit.status_code == 400
    assert web.get("/monitor/api/beliefs/abcdef", headers=granted).status_code == 404
    assert texts(memory.beliefs()) == ["Never deploy on Mondays"]


def test_the_command_opens_the_browser_but_not_for_an_agent(machine, daemon, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or True)
    assert machine.cli("monitor").stdout.split() == opened
    assert machine.json("http")["token"] not in opened[0]
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert "not for agents" in machine.cli("monitor", code=1).stderr


def test_an_open_page_does_not_keep_the_daemon_from_dreaming(machine, web):
    machine.configure(dream__idle_seconds=1, dream__gate=0)
    granted, memory = admitted(machine, web), Memory.open()
    memory.log("We decided to round invoice totals half-even.", "user")
    web.post("/monitor/api/undo/none", headers=granted)  # Work, after which a dream is due.

    def dreamt():
        assert web.get("/monitor/api/pulse", headers=granted).status_code == 200
        return list(memory.replay(types=["dream.completed"]))

    assert eventually(dreamt, 30)
