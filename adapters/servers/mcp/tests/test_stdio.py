"""`munshi mcp` as a process, driven by the SDK's client."""

import json
import os
import re
import subprocess

import pytest
from mcp import types

from kit import finding, texts
from mcp_host import STYLES, Person, launch
from munshi import Memory

READERS = {"recall", "search", "read_session", "list_beliefs", "why", "inbox"}


def first_id(text):
    return re.search(r"^- \[(\w{8})", text, re.MULTILINE)[1]


def test_every_tool_does_what_it_says(machine):
    memory = Memory.open()
    memory.remember("Never deploy on Fridays.")
    memory.log("We decided to round invoice totals half-even.", "user", session="monday")
    memory.log("The rounding is in place now", "assistant", session="monday")
    memory.at(machine.folder("blog")).remember("The blog is built with Hugo.")
    with launch(machine) as host:
        assert "recall" in host.client.instructions
        assert {n for n, tool in host.tools.items() if tool.annotations.read_only_hint} == READERS

        assert "Fridays" in host.call("recall")
        assert "half-even" in host.call("recall", query="How do we round invoice totals?")
        assert host.call("recall", query="zebra xylophone") == "Nothing in memory bears on this."

        assert "Hugo" not in host.call("search", query="Hugo")
        assert re.search("in blog.*Hugo", host.call("search", query="Hugo", all_projects=True))
        for project in ("blog", str(machine.folder("blog"))):
            assert "Hugo" in host.call("search", query="Hugo", project=project)

        hit = first_id(host.call("search", query="half-even", kind="episode"))
        assert re.search("(?s)Turn 1 of 2.*half-even.*place", host.call("read_session", around=hit))
        assert re.search(r"monday, .* 2 turns. We decided", host.call("read_session"))
        assert "half-even" not in host.call("read_session", session="monday", skip=1)
        assert "in place" in host.call("read_session", session="monday", skip=1)

        assert "rule #1" in host.call("list_beliefs").splitlines()[1]
        decision = first_id(host.call("list_beliefs", kind="decision"))
        assert f"Evidence - [{hit}" in host.call("why", belief=decision)

        fact = first_id(host.call("remember", text="The queue has 4 workers.", tags=["ops"]))
        assert (memory.why(fact).belief.author, memory.why(fact).belief.tags) == ("agent", ("ops",))
        assert "Already known" in host.call("remember", text="The queue has 4 workers.")
        host.call("revise", belief=fact, text="The queue has 6 workers.")
        assert memory.why(fact).belief.text == "The queue has 6 workers."
        host.call("forget", belief=fact)
        assert "workers" not in host.call("list_beliefs")
        assert re.search("forgotten.*workers", host.call("list_beliefs", ended=True))

        waits = host.call("forget", belief="1")
        proposal = first_id(host.call("inbox"))
        assert f"munshi accept {proposal}" in host.call("review", proposal=proposal)
        machine.cli(*waits.rpartition("munshi ")[2].split())
        assert "Fridays" not in host.call("recall")

        task = first_id(host.call("todo", add="Write the changelog"))
        assert texts(memory.tasks()) == ["Write the changelog"]
        assert host.call("todo", done=task) == "There are no open tasks."

        host.call("log_turn", text="the ledger closes on mondays", role="assistant")
        assert "(unnamed)" in host.call("read_session")
        assert "ledger closes" in host.call("read_session", session="(unnamed)")
        assert "Read 3 turns." in host.call("dream")
        assert "ledger closes on mondays" in host.call("dream", myself=True)
        found = finding("The ledger closes on Mondays.", "ledger closes on mondays")
        assert "add fact" in host.call("dream", result=json.dumps({"beliefs": [found]}))
        assert "The ledger closes on Mondays." in texts(memory.beliefs())
        assert host.call("dream", myself=True) == "Nothing is new."

        assert host.called == set(host.tools)
        assert "Choose from: recall" in host.refusal("accept", id=proposal)
        assert "'query' is a required" in host.refusal("search")


@pytest.mark.parametrize("style", STYLES)
def test_a_form_lets_the_user_decide(machine, style):
    memory, person = Memory.open(), Person()
    with launch(machine, person=person, mode=style) as host:
        person.chooses("accept")
        assert "chose to accept" in host.call("remember", text="Always run the linter.")
        assert person.questions == [
            "An agent asks to change your Munshi memory, in the project shop:\n"
            "- add rule: Always run the linter."
        ]
        person.chooses("reject")
        assert "chose to reject" in host.call("forget", belief="1")
        assert (texts(memory.beliefs()), memory.inbox()) == (["Always run the linter."], [])

        for answer in (
            types.ElicitResult(action="decline"),
            types.ElicitResult(action="cancel", content={"decision": "accept"}),
            types.ElicitResult(action="accept", content={}),
            types.ElicitResult(action="accept", content={"decision": "later"}),
        ):
            person.answer = answer
            assert "munshi accept" in host.call("remember", text="Never use tabs.")
            assert texts(memory.inbox()) == ["Never use tabs."]
        person.chooses("accept")
        host.call("review", proposal=memory.inbox()[0].id[:8])
        assert "Never use tabs." in texts(memory.beliefs())

        blog = machine.folder("blog")
        host.call("remember", text="Never publish drafts.", project=str(blog))
        assert "project blog" in person.questions[-1]
        assert texts(memory.at(blog).beliefs()) == ["Never publish drafts."]

        person.questions.clear()
        assert "Saved" in host.call("remember", text="The bus is blue.")
        assert "munshi accept" in host.call("remember", text="Always wait" + " and wait" * 300)
        assert person.questions == []


def test_a_host_that_fails_to_show_the_form_leaves_the_change_waiting(machine):
    async def broken(context, params):
        return types.ErrorData(code=types.INTERNAL_ERROR, message="no screen")

    with launch(machine, person=broken, mode="legacy") as host:
        assert "munshi accept" in host.call("remember", text="Never use tabs.")
    assert texts(Memory.open().inbox()) == ["Never use tabs."]


def test_every_request_is_answered_in_utf8_until_the_input_closes(machine):
    words, home = "Đóng gói 📦", machine.folder("Tëst Üser")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment = os.environ | locale | {"PYTHONIOENCODING": "cp1252", "HOME": str(home)}
    del environment["MUNSHI_HOME"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    project = machine.folder("Tëst Üser/shop")
    with machine.process("mcp", "--project", project, env=environment, **pipes) as server:

        def send(method, params, **more):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
            line = json.dumps(message, ensure_ascii=False).replace('"DEEP"', "[" * 500 + "]" * 500)
            server.stdin.write(line.encode(errors="backslashreplace") + b"\n")
            server.stdin.flush()

        def ask(method, **params):
            send(method, params, id=1)
            return json.loads(server.stdout.readline().decode())

        def call(name, **arguments):
            return ask("tools/call", name=name, arguments=arguments)["result"]["content"][0]["text"]

        client = {"name": "test", "version": "1"}
        ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        send("notifications/initialized", {})
        assert words in call("remember", text=words)
        assert words in call("search", query="gói")
        assert "munshi accept" in call("remember", text=f"Always {words}", kind="rule")
        for query in ("\ud83d", "DEEP"):
            assert "error" in ask("tools/call", name="search", arguments={"query": query})
        assert "error" in ask("no/such/method")
        assert "has lapsed" in str(ask("tools/call", name="inbox", requestState="made up"))

        for number in range(20):
            note = {"text": f"{words} {number}", "role": "note"}
            send("tools/call", {"name": "log_turn", "arguments": note}, id=number)
        replies = [json.loads(server.stdout.readline()) for _ in range(20)]
        assert {each["id"] for each in replies if not each["result"]["isError"]} == set(range(20))

        server.stdin.close()
        assert server.wait(60) == 0
    (store,) = (pointer.parent for pointer in home.rglob("CURRENT"))
    assert texts(Memory.open(store, project).beliefs()) == [words]


def test_an_unknown_set_of_tools_is_refused(machine):
    assert "peon" in machine.cli("mcp", "--tools", "pion", code=1).stderr
