"""The text index: numbered passages, and for each term the passages that hold it.

A passage's number is also its row among the vectors. No text is kept here, only where it lies in
the log.
"""

import struct
from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import cast

from munshi.base.vocabulary import ROLES
from munshi.beliefs.events import BeliefEdited, BeliefStated
from munshi.episodes.model import EpisodeRecorded
from munshi.store.log.envelope import Entry, Event, Record
from munshi.store.projections.contract import Projection, Rows, Table
from munshi.text.passages import passages
from munshi.text.words import terms

FIELDS = {
    "position": "q",  # Of the event that holds the text.
    "start": "I",
    "end": "I",
    "at": "q",  # In seconds.
    "role": "B",  # An index into ROLES, or BELIEF.
    "asks": "?",
    "length": "I",  # In terms.
    "previous": "i",  # The passage before it in the conversation, or -1.
    "scope": "I",  # These are label numbers, with 0 for none.
    "session": "I",
    "speaker": "I",
    "agent": "I",
}
ROW = struct.Struct("<" + "".join(FIELDS.values()))
BELIEF = len(ROLES)

# A posting is a passage's number, then how often it holds the term.
COUNT_BITS = 4
_MAX_TERM_COUNT = (1 << COUNT_BITS) - 1

# Lists are stored in blocks of a fixed length, so that an append rewrites only the last, and the
# rows come out the same however events were batched.
ROWS_PER_BLOCK, _POSTINGS_PER_BLOCK = 64, 400
_OPEN_BLOCK = b"\xff" * 4

COUNTS = Table[int]("count", int)  # Of "passages" and of "labels".
LABELS = Table[tuple[str, int]]("label", tuple[str, int])  # Name and number, by kind and name.
TAILS = Table[int]("tail", int)  # The last passage of a conversation, by session label.
PASSAGES = Table[bytes]("passage", bytes)  # Raw ROWs, by block.
POSTINGS = Table[bytes]("posting", bytes)  # Raw postings, by scope label, term and first posting.


def text_of(event: Event) -> str:
    if isinstance(event, BeliefStated | BeliefEdited):
        return event.claim.text
    return event.text if isinstance(event, EpisodeRecorded) else ""


def session_label(scope: str, session: str) -> str:
    return f"{scope}/{session}"


class TextIndex(Projection):
    """The projection that splits episodes and beliefs into passages, and indexes their terms."""

    name = "text"
    version = 1
    follows = (EpisodeRecorded, BeliefStated, BeliefEdited)

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        additions = _Additions(rows)
        for record, event in entries:
            additions.add(record, event)
        additions.write()


class _Additions:
    """What one batch of events adds to the index, gathered so that each row is written once."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._first = self._next = rows.get(COUNTS, "passages") or 0
        self._packed: list[bytes] = []
        self._postings: defaultdict[int, defaultdict[str, list[int]]] = defaultdict(
            partial(defaultdict, list)
        )
        self._labels: dict[tuple[str | None, ...], tuple[int, ...]] = {}
        self._tails: dict[int, int] = {}

    def add(self, record: Record, event: Event) -> None:
        text, chained = text_of(event), False
        if isinstance(event, EpisodeRecorded):
            role = ROLES.index(event.role)
            labels = self._labels_for(record.scope, event.session, event.speaker, event.agent)
            # Tool calls would stand between a request and its answer.
            chained = bool(event.session) and event.role != "tool"
            about = [event.speaker] if event.speaker else []
            about += [file for file in event.files[:10] if file not in text] if event.files else ()
        else:
            role, labels = BELIEF, self._labels_for(record.scope, "", None, None)
            claim = cast(BeliefStated | BeliefEdited, event).claim
            about = [*claim.tags, *claim.when]
        postings, at = self._postings[labels[0]], int(record.at.timestamp())
        for start, end in passages(text):
            part = text[start:end]
            found = terms(" ".join([part, *about]) if about else part)
            posting = self._next << COUNT_BITS | 1
            for term in found:
                held = postings[term]
                if not held or held[-1] < posting:
                    held.append(posting)
                elif held[-1] - posting < _MAX_TERM_COUNT - 1:
                    held[-1] += 1
            previous = self._chain(labels[1]) if chained else -1
            asks = "?" in part or "？" in part
            self._packed.append(
                ROW.pack(record.position, start, end, at, role, asks, len(found), previous, *labels)
            )
            self._next += 1

    def write(self) -> None:
        rows = self._rows
        rows.put(COUNTS, ("passages",), self._next)
        for session, tail in self._tails.items():
            rows.put(TAILS, (session,), tail)

        block, size = self._first // ROWS_PER_BLOCK, ROWS_PER_BLOCK * ROW.size
        packed = (rows.get_raw(PASSAGES.key((block,))) or b"") + b"".join(self._packed)
        for offset in range(0, len(packed), size):
            rows.put_raw(PASSAGES.key((block + offset // size,)), packed[offset : offset + size])

        size = _POSTINGS_PER_BLOCK * 4
        for scope, by_term in self._postings.items():
            for term in sorted(by_term):
                prefix = POSTINGS.key((scope, term))
                packed = (rows.get_raw(prefix + _OPEN_BLOCK) or b"") + array(
                    "I", by_term[term]
                ).tobytes()
                full = len(packed) - len(packed) % size
                for offset in range(0, full, size):
                    first = array("I", packed[offset : offset + 4])[0]
                    rows.put_raw(prefix + first.to_bytes(4), packed[offset : offset + size])
                rows.put_raw(prefix + _OPEN_BLOCK, packed[full:])

    def _chain(self, session: int) -> int:
        """Make the next passage its session's last, and return the one before it, or -1."""
        previous = self._tails.get(session)
        if previous is None:
            previous = self._rows.get(TAILS, session)
        self._tails[session] = self._next
        return -1 if previous is None else previous

    def _labels_for(
        self, scope: str, session: str, speaker: str | None, agent: str | None
    ) -> tuple[int, ...]:
        key = (scope, session, speaker, agent)
        if key not in self._labels:
            names = (scope, session and session_label(scope, session), speaker, agent)
            self._labels[key] = tuple(
                map(self._label, ("scope", "session", "speaker", "agent"), names)
            )
        return self._labels[key]

    def _label(self, kind: str, name: str | None) -> int:
        number = label_number(self._rows, kind, name) if name else 0
        if name and not number:
            number = (self._rows.get(COUNTS, "labels") or 0) + 1
            self._rows.put(COUNTS, ("labels",), number)
            self._rows.put(LABELS, (kind, name), (name, number))
        return number


def label_number(rows: Rows, kind: str, name: str) -> int:
    """Return the number that stands for a scope, session, speaker or agent, or 0 if none does."""
    label = rows.get(LABELS, kind, name)
    return label[1] if label else 0


def passage_count(rows: Rows) -> int:
    return rows.get(COUNTS, "passages") or 0


def locate(rows: Rows, number: int) -> tuple[int, int, int]:
    """Return a passage's position in the log, and its start and end in that event's text."""
    block = rows.get_raw(PASSAGES.key((number // ROWS_PER_BLOCK,))) or b""
    return ROW.unpack_from(block, number % ROWS_PER_BLOCK * ROW.size)[:3]


def raw_postings(rows: Rows, scope: int, term: str) -> bytes:
    return b"".join(value for _, value in rows.scan_raw(POSTINGS.key((scope, term))))
