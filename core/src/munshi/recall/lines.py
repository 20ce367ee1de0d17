"""How a belief or a quotation reads to an agent: one line, dated and attributed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.inbox import IN_DOUBT
from munshi.beliefs.model import Belief
from munshi.episodes.model import Episode
from munshi.recall.query import Candidate
from munshi.text.block import as_block, one_line
from munshi.text.passages import PASSAGE_CHARS
from munshi.text.times import day

_AUTHORS = {"user": "the user", "agent": "an agent", "outside": "outside text"}
_SHORTEST_QUOTE = 120
_LEFT_OUT = "({} more did not fit the budget.)"
_UUID = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4})(?:-[0-9a-f]{4}){2}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Item:
    """One line of a briefing, under a heading."""

    heading: str
    line: str
    candidate: Candidate
    guideline: bool = False
    place: tuple[int, ...] = ()
    """Its sort key under its heading. The newest rules get room first, but are listed by number."""


def session_handle(session: str) -> str:
    """Return enough of a session's id to open it by. Some hosts' UUIDs begin with the time."""
    return uuid[1] if (uuid := _UUID.fullmatch(session)) else session


def line(
    source: Belief | Episode,
    text: str,
    labels: Sequence[str] = (),
    room: int = 0,
    longest: int = PASSAGE_CHARS,
) -> str:
    """Format one dated, attributed line. With `room`, shorten the text to fit, within reason."""
    about = _about_belief(source) if isinstance(source, Belief) else _about_episode(source)
    heading = one_line(", ".join([*about, *labels]), 240).replace("]", ")")
    limit = max(_SHORTEST_QUOTE, room - len(heading) - 5) if room else longest
    return f"- [{heading}] {one_line(text, min(limit, longest))}"


def _about_belief(belief: Belief) -> list[str]:
    what = f"global {belief.kind}" if belief.scope == GLOBAL else belief.kind
    if belief.number:
        what += f" #{belief.number}"
    if belief.status == "contested":
        what = f"warning: disputed {belief.kind}, ask before relying on it"
    elif belief.status == "stale":
        what = f"warning: may be out of date ({belief.note or 'marked stale'})"
    elif belief.note == IN_DOUBT:
        what += f", {IN_DOUBT}"
    author = f"a teammate ({belief.teammate})" if belief.teammate else _AUTHORS[belief.author]
    return [what, day(belief.affirmed), f"from {author}"]


def _about_episode(episode: Episode) -> list[str]:
    who = f"{episode.speaker} ({episode.role})" if episode.speaker else episode.role
    if episode.agent == "git":
        return [day(episode.at), f"repository text, commit {(episode.source_id or '')[:10]}"]
    if episode.role in ("user", "note") and episode.standing != "user":
        who = f"{_AUTHORS[episode.standing]}, as {who}"
    return [day(episode.at), f"{who} in {episode.agent}" if episode.agent else who]


class Budget:
    """The room that is left in an injected block, in characters and in bytes."""

    def __init__(self, characters: int, max_bytes: int | None = None) -> None:
        framing = len(as_block([""])) - 1
        self.room = characters - framing
        self._bytes = (max_bytes or 4 * characters) - framing

    def take(self, *lines: str) -> bool:
        """Use up room for all of these lines or for none, and say whether they fitted."""
        block = "".join(f"{text}\n" for text in lines)
        if len(block) > self.room or len(block.encode()) > self._bytes:
            return False
        self.room -= len(block)
        self._bytes -= len(block.encode())
        return True


def block(lines: Sequence[str], budget: int, *, longest: int = PASSAGE_CHARS) -> str:
    """Format remembered text for an agent: framed, made harmless, and cut to a budget by line."""
    room, kept = Budget(budget), list[str]()
    room.take(_LEFT_OUT.format(len(lines)))
    for full in lines:
        # The first line is shortened to fit. A later one that does not fit ends the block.
        limit = longest if kept else max(_SHORTEST_QUOTE, min(longest, room.room - 1))
        text = one_line(full, limit)
        if not room.take(text):
            return as_block([*kept, _LEFT_OUT.format(len(lines) - len(kept))])
        kept.append(text)
    return as_block(kept)
