"""A host for `munshi mcp`: the SDK's own client, with calls that block."""

import json
import os
import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types

STYLES = ["legacy", "2026-07-28"]
"""The protocol with a handshake, and the stateless one."""


class Host:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client
        self.tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
        self.called = set()

    def result(self, tool, /, **arguments):
        self.called.add(tool)
        return self._portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        return self._text(self.result(tool, **arguments), failed=False)

    def json(self, tool, /, **arguments):
        return json.loads(self.call(tool, **arguments))

    def refusal(self, tool, /, **arguments):
        text = self._text(self.result(tool, **arguments), failed=True)
        assert "Hint: " in text
        assert "the tool failed" not in text
        return text

    def _text(self, result, failed):
        (content,) = result.content
        assert result.is_error == failed, content.text
        return content.text


class Person:
    """Gives `answer` to each form, and keeps the questions."""

    def __init__(self):
        self.questions, self.answer = [], types.ElicitResult(action="cancel")

    def chooses(self, decision):
        self.answer = types.ElicitResult(action="accept", content={"decision": decision})

    async def __call__(self, context, params):
        self.questions.append(params.message)
        return self.answer


@contextmanager
def connect(server, person=None, mode="auto", roots=None):
    callbacks = {"elicitation_callback": person, "list_roots_callback": roots}
    client = Client(server, mode=mode, read_timeout_seconds=60, **callbacks)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Host(portal, client)


def launch(machine, tools="munshi", folder=None, **options):
    """A real process, started in the project's folder."""
    arguments = ["-m", "munshi", "mcp", "--tools", tools, "--home", str(machine.home)]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder or machine.project
    )
    return connect(server, **options)


def assert_schemas_match(host, sample):
    stored = {tool["name"]: tool for tool in json.loads(sample.read_text())["tools"]}
    assert list(host.tools) == list(stored)
    for name, tool in host.tools.items():
        stored[name]["inputSchema"].pop("$schema", None)
        assert tool.input_schema == stored[name]["inputSchema"]
        assert tool.output_schema == stored[name].get("outputSchema")
        assert tool.description
