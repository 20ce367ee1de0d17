"""Reports on a store. Each is a function in the module of the same name."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from munshi import Memory, Report, Reported, hookimpl

_WINDOW = ("since", "until")

munshi_api = 1


@hookimpl
def munshi_reports() -> Sequence[Report]:
    return [
        _lazy("quality", "Conflicts, duplicates, stale beliefs, weak evidence, orphans", "limit"),
        _lazy("recall", "Served often, never served, or corrected since", *_WINDOW, "limit"),
        _lazy("capture", "What became a belief, and missed rules", *_WINDOW, "limit", "propose"),
        _lazy("timeline", "Sessions and changes to beliefs", *_WINDOW, "about", "limit"),
        _lazy("graph", "Beliefs, their evidence and their entities", "about", "limit", "format"),
        _lazy("handoff", "Where work stands, for a fresh agent", "limit"),
        _lazy("procedures", "Repeated workflows, as draft skills", "limit", "draft"),
        _lazy(
            "patterns", "What might become global, identity or a page of notes", "limit", "draft"
        ),
        _lazy("tokens", "What sessions cost with memory, and without it"),
    ]


def _lazy(name: str, summary: str, *options: str) -> Report:
    """Return a report that imports its module on first use, as plugins load for every command."""

    def run(memory: Memory, **given: Any) -> Reported:
        findings: Reported = getattr(import_module(f"{__name__}.{name}"), name)(memory, **given)
        return findings

    return Report(name, run, summary, options)
