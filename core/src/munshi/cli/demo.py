"""The demo. Each line is sent to the real hook's handler, and each answer is what came back.

The handler runs in this process with no deadline, so a slow machine tells the same story, and
nothing is still writing when the temporary store is removed.
"""

import json
import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from munshi.base.errors import MunshiError
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request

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
        with closing(Engine(home, {}, echo=True)) as engine:
            yield from _story(_Host(engine), shop, blog)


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
        raise MunshiError("the hook gave no briefing.", hint="See the warnings above.")
    yield indent(briefing, "    ")
    yield from host.prompt("tuesday", shop, _QUESTION)
    yield from host.prompt("tuesday", shop, "thanks")

    yield "\nWednesday, in another project"
    yield from host.prompt("wednesday", blog, _QUESTION)
    yield "\nThat store was temporary, and is gone. For a real one: munshi install"


@dataclass
class _Host:
    """A stand-in for Claude Code, which sends the hook what that does."""

    engine: Engine

    def prompt(self, session: str, folder: Path, text: str, quiet: bool = False) -> Iterator[str]:
        yield f"  you:   {text}"
        answer = self.send(session, folder, "UserPromptSubmit", prompt=text)
        if notice := answer.get("systemMessage"):
            yield f"    ({notice})"
        if not quiet:
            yield indent(_context(answer) or "(the agent is told nothing)", "    ")

    def send(self, session: str, folder: Path, event: str, **fields: str) -> dict[str, object]:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(folder), **fields}
        message = client.message("claude-code", [], json.dumps(payload).encode(), time.time())
        handler = Handler(self.engine, Request.parse(message), math.inf, by_meaning=False)
        return dict(json.loads(handler.answer() or "{}"))


def _context(answer: dict[str, object]) -> str:
    specific = answer.get("hookSpecificOutput")
    return str(specific["additionalContext"]) if isinstance(specific, dict) else ""
