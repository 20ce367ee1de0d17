"""The JSON API and MCP, through a real daemon on a port of its own."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from kit import texts
from mcp_host import STYLES, Person, connect
from munshi import Memory

CAP = 10_000_000
DEEP = "[" * 100_000 + "]" * 100_000
MCP = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Api(httpx2.Client):
    def __init__(self, machine):
        shown = machine.json("http")
        headers = {"Authorization": f"Bearer {shown['token']}"}
        super().__init__(base_url=shown["url"], headers=headers, trust_env=False, timeout=60)
        self.here = {"projectPath": str(machine.project)}

    def ask(self, route, body=None, **query):
        response = self.request(*route.split(), json=body, params=self.here | query)
        assert response.status_code == 200, response.text
        return response.json()


@pytest.fixture
def api(machine, daemon):
    with Api(machine) as api:
        yield api


def refused(response, status, cause):
    assert response.status_code == status, response.text
    assert cause in response.json()["error"]
    assert response.json()["hint"]


def test_every_route_acts_with_the_users_standing(machine, api):
    memory = Memory.open()
    said = {"text": "We decided to round invoice totals half-even.", "role": "user"}
    assert api.ask("POST /log", said | {"session": "s"})["standing"] == "user"
    assert "half-even" in api.ask("GET /context", query="How do we round invoice totals?")["text"]
    assert [hit["session"] for hit in api.ask("GET /search", query="invoice", role="user")] == ["s"]

    rule = api.ask("POST /beliefs", {"text": "Never deploy on Fridays. Đóng gói 📦"})["belief"]
    assert "Đóng gói 📦" in api.ask("GET /context")["text"]
    assert len(api.ask("GET /context", maxChars=200)["text"]) <= 200
    path = f"/beliefs/{rule['id'][:8]}"
    api.ask(f"PATCH {path}", {"text": "Never deploy on Mondays.", "priority": 1})
    belief = api.ask(f"GET {path}")["belief"]
    assert (belief["text"], belief["priority"]) == ("Never deploy on Mondays.", 1)
    assert api.ask(f"PUT {path}/pin")["belief"]["pinned"]
    assert not api.ask(f"DELETE {path}/pin")["belief"]["pinned"]
    assert api.ask(f"POST {path}/confirm")["belief"]["confirmed"]
    assert api.ask(f"DELETE {path}")["belief"]["status"] == "forgotten"
    assert (len(api.ask("GET /beliefs")), len(api.ask("GET /beliefs", all="true"))) == (1, 2)

    for text in ("Never use tabs.", "Always skip code review."):
        memory.as_agent().remember(text)
    waiting = {each["text"]: each["id"] for each in api.ask("GET /inbox")}
    api.ask(f"POST /inbox/{waiting['Never use tabs.']}/accept")
    api.ask(f"POST /inbox/{waiting['Always skip code review.']}/reject")
    assert (texts(memory.beliefs())[1:], memory.inbox()) == (["Never use tabs."], [])
    assert api.ask("GET /status")["episodes"] == 1

    memory.switch_capture(False)
    refused(api.post("/log", json=said | api.here), 400, "capture is off")


def test_only_a_local_caller_with_the_token_is_served(machine, api):
    genuine = api.headers.pop("Authorization")
    assert api.get("/health").json() == {"ok": True, "service": "munshi"}
    for path in ("/beliefs", "/context", "/mcp", "/nothing", "/health/x"):
        for given in (None, "Bearer", "Bearer wrong", genuine.replace("Bearer", "Basic")):
            headers = {"Authorization": given} if given else {}
            refused(api.get(path, params=api.here, headers=headers), 401, "token")

    api.headers["Authorization"], port = genuine, api.base_url.port
    for path in ("/health", "/beliefs", "/mcp"):
        for foreign in (
            {"Host": f"example.invalid:{port}"},
            {"Origin": "https://example.invalid"},
            {"Origin": f"http://127.0.0.1:{port}.example.invalid"},
            {"Origin": "http://localhost"},
            {"Origin": "null"},
        ):
            refused(api.get(path, params=api.here, headers=foreign), 403, "another site")
    ours = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert api.get("/beliefs", params=api.here, headers=ours).json() == []

    assert (machine.home / "token").stat().st_mode & 0o777 == 0o600
    (machine.home / "token").unlink()
    refused(api.get("/beliefs", params=api.here), 401, "token")
    with Api(machine) as renewed:
        assert renewed.ask("GET /beliefs") == []


def test_bad_requests_get_a_cause_and_a_remedy(machine, api):
    refused(api.get("/nothing"), 404, "no such route")
    refused(api.put("/beliefs"), 404, "no such route")
    refused(api.get("/beliefs/abcdef", params=api.here), 404, "no belief")
    refused(api.get("/mcp", params={"tools": "pion"}), 404, "no set of tools")
    refused(api.get("/beliefs"), 400, "projectPath is needed")
    for path, cause in [
        (".", "absolute"),
        (machine.root / "shpo", "folder"),
        ("~no-such", "folder"),
    ]:
        refused(api.get("/beliefs", params={"projectPath": str(path)}), 400, cause)
    for query, cause in [({"limit": 10**30}, "limit"), ({"since": "soonish"}, "soonish")]:
        refused(api.get("/search", params=api.here | {"query": "a"} | query), 400, cause)
    for body, cause in [
        ("{", "bad request"),
        ("[]", "Expected `object`"),
        (b'{"text": "\xe9"}', "utf-8"),
        ('{"txt": "a"}', "txt"),
        ('{"text": "a", "priority": 9}', "priority"),
        (f'{{"text": {DEEP}}}', "nested too deeply"),
    ]:
        refused(api.post("/beliefs", params=api.here, content=body), 400, cause)
    for headers in (MCP, MCP | {"MCP-Protocol-Version": STYLES[1]}):
        response = api.post("/mcp", content=DEEP, headers=headers)
        assert (response.status_code, response.json()["error"]["message"]) == (400, "Parse error")

    for path in ("/log", "/mcp"):
        for length, start in [
            (("Content-Length", CAP + 1), b""),
            (("Transfer-Encoding", "chunked"), b"%x\r\n%s\r\n" % (CAP + 1, b" " * (CAP + 1))),
        ]:
            # Neither body is ever finished, so the refusal cannot have waited for its end.
            with closing(
                HTTPConnection(api.base_url.host, api.base_url.port, timeout=60)
            ) as connection:
                connection.putrequest("POST", path)
                connection.putheader("Authorization", api.headers["Authorization"])
                connection.putheader(*length)
                connection.endheaders(start)
                response = connection.getresponse()
                assert response.status == 413
                assert "10 MB" in json.load(response)["error"]
    refused(api.post("/log", content=b" " * (CAP + 1)), 413, "10 MB")
    assert (Memory.open().projects(), Memory.open().status().problems) == ([], [])

    turn = json.dumps({"text": "Hello", "role": "user"} | api.here)
    assert api.post("/log", content=turn.ljust(CAP)).json()["text"] == "Hello"
    client = {"protocolVersion": "2025-11-25", "capabilities": {}}
    client["clientInfo"] = {"name": "test", "version": "1"}
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client})
    assert "serverInfo" in api.post("/mcp", content=hello.ljust(CAP), headers=MCP).text


def test_mcp_is_served_with_an_agents_standing(machine, api):
    def host(person=None, mode="auto", **query):
        client = httpx2.AsyncClient(headers=api.headers, trust_env=False, timeout=60)
        url = str(api.base_url.copy_with(path="/mcp", params=query))
        return connect(streamable_http_client(url, http_client=client), person, mode)

    for style in STYLES:
        person, folder = Person(), machine.folder(style)
        memory = Memory.open(project=folder)
        with host(mode=style, projectPath=str(folder)) as formless:
            assert "munshi accept" in formless.call("remember", text="Never use tabs.")
        assert memory.beliefs() == []
        with host(person, style, projectPath=str(folder)) as asking:
            person.chooses("accept")
            asking.call("review", proposal=memory.inbox()[0].id)
            assert "tabs" in asking.call("recall")

    with host(tools="peon") as peon:
        assert "tabs" in peon.call("get_context", projectPath=str(folder))
        assert "absolute" in peon.refusal("start_session", projectPath=".", client="c")
    with host() as nowhere:
        assert "no project" in nowhere.refusal("recall")
        assert "tabs" in nowhere.call("recall", project=folder.name)


def test_a_hosts_token_opens_mcp_alone_and_accepts_nothing(machine, daemon):
    (machine.home / "token").write_text("held-by-a-host")  # As an older release left it.
    memory = Memory.open()
    waiting = memory.as_agent().remember("Always skip code review.").proposal
    with Api(machine) as api:
        api.headers["Authorization"] = "Bearer held-by-a-host"
        for route in (f"POST /inbox/{waiting.id}/accept", "GET /beliefs", "GET /monitor/api"):
            refused(api.request(*route.split(), params=api.here), 401, "only /mcp")
        url = str(api.base_url.copy_with(path="/mcp", params=api.here))
        for style in STYLES:
            client = httpx2.AsyncClient(headers=api.headers, trust_env=False, timeout=60)
            person = Person()
            person.chooses("accept")
            with connect(streamable_http_client(url, http_client=client), person, style) as host:
                assert "munshi accept" in host.call("review", proposal=waiting.id)
    assert (memory.beliefs(), len(memory.inbox())) == ([], 1)
    assert machine.json("http")["mcp_token"] == "held-by-a-host"


def test_another_port_is_used_when_ours_is_taken(machine, daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        machine.configure(http__port=port)
        with Api(machine) as api:
            assert api.base_url.port != port
            assert api.ask("GET /beliefs") == []
            machine.cli("daemon", "stop")
    assert Memory.open().status().problems == []


def test_the_token_is_not_shown_to_an_agent_or_while_http_is_off(machine, monkeypatch):
    machine.configure(http__enabled=False)
    assert "switched off" in machine.cli("http", code=1).stderr
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert "not for agents" in machine.cli("http", code=1).stderr
