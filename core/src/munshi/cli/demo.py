"""The demo. Each line is sent to the real hook client, and each answer is what came back."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from munshi.agents.install.launch import hook_command
from munshi.base.errors import MunshiError
from munshi.base.home import Home
from munshi.daemon import control
from munshi.engine import Engine
from munshi.plugins.registry import choose

_MONDAY = [
    ("prompt", "Refund totals are a cent off on some invoices. Can you see why?"),
    (
        "reply",
        "Invoice totals were rounded line by line. I now round once, on the sum, and half-even, "
        "which is what the payment provider does.",
    ),
    ("prompt", "From now on, store money as integer cents, never as floats."),
    ("prompt", "Next, add a CSV export to the monthly report."),
    ("reply", "The export works, but it has no header row yet."),
]
_QUESTION = "How are invoice totals rounded?"


def play() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="munshi-demo-") as folder:
        home, shop, blog = Home(Path(folder, "store")), Path(folder, "shop"), Path(folder, "blog")
        for place in (home.path, shop, blog):
            place.mkdir(mode=0o700)
        home.config.write_text('embedder = "off"  # So that the demo downloads nothing.\n')
        try:
            if control.SUPPORTED and os.environ.get("MUNSHI_DAEMON") != "off":
                control.start(home)
            yield from _story(_Host(home), shop, blog)
        finally:
            control.stop(home)


def _story(host: "_Host", shop: Path, blog: Path) -> Iterator[str]:
    yield "Monday, in the shop project"
    for kind, text in _MONDAY:
        if kind == "prompt":
            yield from host.prompt("monday", shop, text, quiet=True)
        else:
            yield f"  agent: {text}"
            host.send("monday", shop, "Stop", last_assistant_message=text)

    yield "\nTuesday, a new session. Before its first prompt, the agent is told:"
    briefing = _context(host.send("tuesday", shop, "SessionStart", source="startup"))
    if not briefing:
        raise MunshiError("the hook gave no briefing.", hint="Check that MUNSHI_DISABLED is unset.")
    yield indent(briefing, "    ")
    yield from host.prompt("tuesday", shop, _QUESTION)
    yield from host.prompt("tuesday", shop, "thanks")

    yield "\nWednesday, in another project"
    yield from host.prompt("wednesday", blog, _QUESTION)
    yield "\nThat store was temporary, and is gone. For a real one: munshi install"


class _Host:
    """A stand-in for Claude Code, which calls the hook as that does."""

    def __init__(self, home: Home) -> None:
        agent = choose(Engine(home, {}).plugins.agents, "claude-code", "agent")
        self._command = hook_command(agent, home)
        skipped = ("MUNSHI_HOME", *agent.variables)
        self._environment = {k: v for k, v in os.environ.items() if k not in skipped}

    def prompt(self, session: str, folder: Path, text: str, quiet: bool = False) -> Iterator[str]:
        yield f"  you:   {text}"
        answer = self.send(session, folder, "UserPromptSubmit", prompt=text)
        if notice := answer.get("systemMessage"):
            yield f"    ({notice})"
        if not quiet:
            yield indent(_context(answer) or "(the agent is told nothing)", "    ")

    def send(self, session: str, folder: Path, event: str, **fields: str) -> dict[str, object]:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(folder), **fields}
        output = subprocess.check_output(
            self._command, input=json.dumps(payload).encode(), env=self._environment
        )
        return dict(json.loads(output or "{}"))


def _context(answer: dict[str, object]) -> str:
    specific = answer.get("hookSpecificOutput")
    return str(specific["additionalContext"]) if isinstance(specific, dict) else ""
