"""The `events` format: the whole log as JSON Lines that people can read."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import msgspec

from munshi.backup import backups
from munshi.base.errors import InputError, StoreError
from munshi.engine import Engine
from munshi.maintenance import remove_old_generations, rewrite_log
from munshi.purge import erase
from munshi.store.log.codec import Codec
from munshi.store.log.envelope import MAX_LABEL_CHARS, Record, author_of
from munshi.store.log.header import require_format
from munshi.store.log.log import MAX_EVENT_BYTES, Log
from munshi.store.projections.view import Progress
from munshi.transfer.conflicts import reconcile_arrivals
from munshi.transfer.importing.result import Import
from munshi.transfer.incoming import adopt_events
from munshi.transfer.lines import json_lines

NAME = "events"

_Text = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_LABEL_CHARS)]

UNREADABLE = (ValueError, OverflowError, RecursionError, msgspec.MsgspecError, StoreError)
"""What decoding a line that is no event may raise."""


class _Heading(msgspec.Struct):
    munshi: Literal["events"]
    format: int
    events: int
    secret: bytes


class _Line(msgspec.Struct, kw_only=True, omit_defaults=True):
    position: int = 0
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    type: _Text
    body: dict[str, Any] | None
    scope: _Text
    subject: _Text | None = None
    sources: tuple[_Text, ...] = ()
    id: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{16}-[0-9a-f]{12}$")]
    # Left out if it is the origin in the id.
    origin: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{12}$")] | None = None
    sequence: Annotated[int, msgspec.Meta(ge=1, lt=1 << 48)]
    batch: _Text
    key: Annotated[bytes, msgspec.Meta(min_length=1, max_length=64)] | None = None
    exact: bytes | None = None  # The body as stored, where JSON cannot tell its types.


def write(log: Log, output: BinaryIO) -> int:
    """Export the log, and return the number of events."""
    header = log.header()
    heading = _Heading("events", header.format, header.head, header.secret)
    output.write(msgspec.json.encode(heading) + b"\n")
    for record in log.scan(until=header.head):
        output.write(msgspec.json.encode(_line(record)) + b"\n")
    return header.head


def recognises(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.search(rb'"munshi": ?"events"', file.read(4096)) is not None


def read(engine: Engine, path: Path, *, apply: bool, progress: Progress) -> Import:
    """Import the events that the store lacks. The caller holds the maintenance lock."""
    store, result = engine.store, Import(format=NAME, applied=apply)
    header = store.log.header()

    def new_records() -> Iterator[Record]:
        records = _records(path, store.codec)
        return (r for r in records if r.sequence > header.sequences.get(r.origin, 0))

    result.added = sum(1 for _ in new_records())
    result.known = _heading(path).events - result.added
    if not (apply and result.added):
        return result
    if not header.head and _fill_empty_store(engine, path, progress):
        return result
    erase.finish(engine)
    # Adopted events have no undo, and they may end beliefs that are held here.
    result.backup = backups.add(engine.home, engine.store.log, engine.clock()).path
    result.purged = adopt_events(engine, new_records, progress).kept_out
    reconcile_arrivals(engine, new_records(), lambda _: True)
    erase.finish(engine)
    return result


def _fill_empty_store(engine: Engine, path: Path, progress: Progress) -> bool:
    """Make an export the log of an empty store, or return False if it is no longer empty.

    The export's secret comes too, so that the keys of earlier imports still match.
    """
    new = rewrite_log(
        engine,
        _heading(path).secret,
        _records(path, engine.store.codec),
        under_lock=lambda _: not engine.store.log.head(),
        progress=progress,
    )
    remove_old_generations(engine.home)
    return new is not None


def encoded(record: Record) -> str:
    """Return an event as a line of JSON, without its position, which differs between stores."""
    return msgspec.json.encode(_line(msgspec.structs.replace(record, position=0))).decode()


def decoded(text: str, position: int) -> Record:
    return _record(msgspec.json.decode(text, type=_Line), position)


def _line(record: Record) -> _Line:
    fields = {name: getattr(record, name) for name in _Line.__struct_fields__ if name != "exact"}
    fields["origin"] = None if record.origin == author_of(record) else record.origin
    if record.body is None:
        return _Line(**fields)
    unpacked = msgspec.msgpack.decode(record.body)
    body = msgspec.json.decode(msgspec.json.encode(unpacked, enc_hook=repr))
    body.pop("type", None)
    exact = None if _packed(record.type, body) == record.body else record.body
    return _Line(**fields | {"body": body}, exact=exact)


def _packed(tag: str, body: dict[str, Any]) -> bytes:
    return msgspec.msgpack.encode({"type": tag, **body})


def _heading(path: Path) -> _Heading:
    number, row = next(json_lines(path), (1, {}))
    try:
        require_format(msgspec.convert(row.get("format", 0), int))
        return msgspec.convert(row, _Heading)
    except msgspec.ValidationError as error:
        raise _bad_line(path, number, error) from None


def _records(path: Path, codec: Codec) -> Iterator[Record]:
    """Yield an export's events, checking each of them, their order and their number."""
    expected, count, last = _heading(path).events, 0, dict[str, int]()
    for number, row in islice(json_lines(path), 1, None):
        count += 1
        try:
            record = _record(msgspec.convert(row, _Line), count)
            if record.sequence <= last.get(record.origin, 0):
                raise ValueError("it is repeated, or out of order")
            last[record.origin] = record.sequence
            codec.decode(record)
        except UNREADABLE as error:
            raise _bad_line(path, number, error) from None
        yield record
    if count != expected:
        raise InputError(
            f"{path} has an event count of {count:,}, and its first line says {expected:,}.",
            hint="It was cut short or edited. Export it again.",
        )


def _record(line: _Line, position: int) -> Record:
    body = None if line.body is None else line.exact or _packed(line.type, line.body)
    if body and len(body) > MAX_EVENT_BYTES:
        raise ValueError(f"its body is over {MAX_EVENT_BYTES:,} bytes")
    fields = {name: getattr(line, name) for name in Record.__struct_fields__}
    fields |= {"position": position, "origin": line.origin or line.id[17:], "body": body}
    fields["at"] = line.at.astimezone(UTC)
    record = Record(**fields)
    if line.exact and _line(record).body != line.body:
        raise ValueError('its "body" and its "exact" differ')
    return record


def _bad_line(path: Path, number: int, error: Exception) -> InputError:
    return InputError(
        f"{path}, line {number}, is not a valid line of an export: {error}",
        hint="Export it again, or upgrade if a newer Munshi wrote it. Nothing was imported.",
    )
