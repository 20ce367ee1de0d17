"""Putting stored things into a few words."""

from collections.abc import Sequence
from datetime import datetime

from munshi import Belief

NO_BELIEFS = "Nothing is believed here yet. Try `munshi remember TEXT`, or `munshi import`."
NO_EPISODES = "Nothing was recorded here yet. Try `munshi install`, or `munshi import`."


def brief(text: str, limit: int = 160) -> str:
    """Return one short printable line, so that stored text cannot pass for part of the report."""
    words = " ".join(text[: 4 * limit].split())
    flat = "".join("\ufffd" if char < " " or "\x7f" <= char <= "\x9f" else char for char in words)
    return flat if len(flat) <= limit else f"{flat[: limit - 1]}…"


def label(belief: Belief) -> str:
    marks = {
        belief.kind: True,
        "global": belief.scope == "global",
        "pinned": belief.pinned,
        belief.status: belief.status != "active",
        f"said by {'an agent' if belief.trust == 'agent' else 'others'}": belief.trust != "user",
    }
    return f"[{', '.join(mark for mark, applies in marks.items() if applies)}] {belief.text}"


def mention(belief: Belief) -> str:
    return f"{belief.id[:8]} {label(belief)}"


def mentions(beliefs: Sequence[Belief], most: int = 5) -> list[str]:
    rest = [f"and {len(beliefs) - most:,} more"] if len(beliefs) > most else []
    return [*map(mention, beliefs[:most]), *rest]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def day(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d}"


def minute(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
