"""Working out what somebody meant."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from munshi.base.errors import MunshiError, UnmatchedError, did_you_mean
from munshi.cli.output import belief_line, brief

if TYPE_CHECKING:
    from munshi.memory import Memory

_OTHER_WORDS = {
    "beliefs": "list ls rules memories",
    "why ID": "show explain",
    "remember TEXT": "add save store",
    "forget ID": "delete remove rm",
    "pin ID --off": "unpin",
    "accept ID": "approve",
    "search QUERY": "find grep query",
    "recall": "briefing context",
    "replay": "history logs events",
    "install": "init setup connect",
    "config": "settings set",
    "config set mirror.folder DIR": "mirror",
    "status": "stats info",
    "doctor": "check health",
    "monitor": "ui dashboard",
    "sync": "push pull",
    "todo": "task tasks",
    "daemon start": "start serve",
    "daemon stop": "stop",
    "--version": "version",
}
_SHOWN = 5


def meant_command(typed: str, known: Iterable[str]) -> str:
    """Suggest a command for a word that another tool uses, or else the nearest spelling."""
    for command, words in _OTHER_WORDS.items():
        if typed.lower() in words.split():
            return f"Did you mean `munshi {command}`?"
    return did_you_mean(typed, known).strip()


def advice(error: MunshiError, memory: "Memory | None") -> str:
    """Return the best hint for an error.

    People give words where an id is wanted, or the id of another kind of thing.
    """
    if isinstance(error, UnmatchedError) and memory and error.reference.strip():
        with suppress(MunshiError):
            return _about(error.noun, error.reference.strip().lower(), memory) or error.hint
    return error.hint


def _about(noun: str, reference: str, memory: "Memory") -> str:
    if noun == "waiting proposal":
        waiting = [f"{proposal.id[:8]}  {brief(proposal.text)}" for proposal in memory.inbox()]
        return _listed("These are in the inbox:", waiting) or "The inbox is empty."
    if noun.startswith("belief, turn"):
        return "Give an id, or use --text WORDS to erase everything that contains those words."
    if noun != "belief" or reference.lstrip("#").isdigit():
        return ""
    held = [b for b in memory.beliefs() if all(w in b.text.lower() for w in reference.split())]
    if held:
        return _listed(
            "Give an id or a rule's number. These have those words:", [*map(belief_line, held)]
        )
    if any(proposal.id.startswith(reference) for proposal in memory.inbox()):
        return "That is a proposal. See `munshi review`, or `accept` or `reject` it."
    if (episode := memory.episode(reference)).session:
        return f"That is a turn, not a belief. `munshi sessions {episode.session}` shows it."
    return "That is a turn, not a belief. `munshi purge` can erase it."


def _listed(heading: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - _SHOWN:,} more"] if len(lines) > _SHOWN else []
    return "\n  ".join([heading, *lines[:_SHOWN], *more]) if lines else ""
