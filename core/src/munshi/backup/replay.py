"""Reading the log back, to show it or to make a store of its past."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from munshi.backup import copies
from munshi.base.errors import InputError
from munshi.base.home import Home
from munshi.caller import Caller
from munshi.maintenance import maintenance_lock
from munshi.store.log.envelope import author_of
from munshi.store.log.generations import start_generation, switch_to
from munshi.store.log.log import Log
from munshi.text.times import parse_time


class ReplayedEvent(msgspec.Struct, frozen=True, kw_only=True):
    """An event as `replay` shows it. An erased one has no body."""

    position: int
    id: str
    type: str
    at: datetime
    scope: str
    subject: str | None
    sources: tuple[str, ...]
    batch: str
    body: dict[str, Any] | None


def replay(
    caller: Caller,
    *,
    after: int = 0,
    since: str | datetime | None = None,
    until: str | datetime | None = None,
    types: Sequence[str] = (),
    session: str | None = None,
    only_project: bool = False,
    only_here: bool = False,
) -> Iterator[ReplayedEvent]:
    first = parse_time(since) if since else None
    last = parse_time(until, end_of_day=True) if until else None
    scopes = caller.project.scopes if only_project else None
    elsewhere = set(caller.engine.home.other_origins() if only_here else ())
    for record in caller.engine.store.log.scan(after):
        if (
            (first and record.at < first)
            or (last and record.at > last)
            or (types and not record.type.startswith(tuple(types)))
            or (scopes and record.scope not in scopes)
            or (elsewhere and author_of(record) in elsewhere)
        ):
            continue
        body = msgspec.msgpack.decode(record.body) if record.body else {}
        body.pop("type", None)
        if not session or str(body.get("session", body.get("audience", ""))).startswith(session):
            envelope = {name: getattr(record, name) for name in ReplayedEvent.__struct_fields__}
            envelope["body"] = None if record.body is None else body
            yield ReplayedEvent(**envelope)


def replay_into(caller: Caller, folder: str | Path, *, until: int | None = None) -> int:
    caller.require_person("make a copy that a purge cannot reach")
    engine, home = caller.engine, Home.locate(folder)
    if home.path.exists() and (not home.path.is_dir() or any(home.path.iterdir())):
        raise InputError(f"{home.path} is not empty.", hint="Name a new or empty folder.")
    with maintenance_lock(engine.home):
        header = engine.store.log.header()
        if until is not None and until > header.head:
            raise InputError(f"the log ends at {header.head}.", hint="See `munshi replay`.")
        generation = start_generation(home, header.secret)
        home.path.chmod(0o700)
        log = Log(generation / "log", home.write_lock)
        log.fill(engine.store.log.scan(until=header.head if until is None else until))
        switch_to(home, generation)
        copies.record(engine.home, home.path)
    return log.head()
