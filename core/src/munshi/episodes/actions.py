"""Recording a turn, and reading sessions back."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from munshi.base.errors import InputError, only
from munshi.base.vocabulary import ROLES, Role
from munshi.caller import Caller
from munshi.episodes import spool
from munshi.episodes.capture import Capture, record_capture, turn_key
from munshi.episodes.model import Episode, EpisodeRecorded, Turn, episode_of, require_whole
from munshi.episodes.projection import (
    POSITIONS,
    read_episode,
    session_id,
    session_positions,
    undone_imports,
)
from munshi.recall.work import NOTES
from munshi.store.log.codec import family
from munshi.store.log.envelope import Entry, new_id, tag_of
from munshi.text.times import parse_time


def all_episodes(caller: Caller) -> Iterator[Episode]:
    store, scopes = caller.engine.store, caller.project.scopes
    undone, wanted = undone_imports(store), family(tag_of(EpisodeRecorded))
    for record in store.log.scan():
        ours = record.scope in scopes and record.batch not in undone
        event = store.codec.decode(record) if ours and family(record.type) == wanted else None
        if isinstance(event, EpisodeRecorded):
            yield episode_of(Entry(record, event))


def log_turn(
    caller: Caller,
    text: str,
    role: Role,
    *,
    session: str | None = None,
    at: str | datetime | None = None,
    **details: Any,
) -> Episode:
    if role not in ROLES:
        raise InputError(f"{role!r} is not a role.", hint=f"Choose from: {', '.join(ROLES)}.")
    if unknown := sorted(details.keys() - set(Turn.__struct_fields__)):
        fields = ", ".join(Turn.__struct_fields__)
        raise InputError(f"a turn has no field `{unknown[0]}`.", hint=f"Choose from: {fields}.")
    checkout = caller.checkout
    turn = Turn(
        text=text,
        role=role,
        session=session or (NOTES if role == "note" else ""),
        at=parse_time(at) if at else None,
        **{
            "branch": checkout.branch,
            "worktree": checkout.worktree,
            "folder": checkout.folder,
            **details,
        },
    )
    turn = caller.engine.cleaned(require_whole(turn), caller.standing)
    if not turn.text:
        raise InputError("there is nothing to record.", hint="Give some text that is not private.")
    engine = caller.engine
    spool.drain(engine, engine.store)
    capture = Capture(checkout, (turn,), new_id())
    return record_capture(engine, engine.store, capture).episodes[0]


def unknown_ids(caller: Caller, ids: Iterable[str], session: str = "") -> list[str]:
    store, scopes = caller.engine.store, caller.project.scopes

    def known(source_id: str) -> bool:
        turn = Turn(text="", role="note", session=session, id=source_id)
        return any(store.log.find(turn_key(store, scope, turn)) for scope in scopes)

    return [source_id for source_id in ids if not known(source_id)]


def session_episodes(caller: Caller, reference: str) -> list[Episode]:
    store, scopes = caller.engine.store, caller.project.scopes
    positions = session_positions(store, scopes, session_id(store, scopes, reference))
    return sorted((read_episode(store, position) for position in positions), key=lambda e: e.at)


def episode_by_id(caller: Caller, reference: str) -> Episode:
    with caller.rows("episodes") as rows:
        found = list(islice(rows.scan(POSITIONS, starting=reference.strip().lower()), 2))
    return read_episode(caller.engine.store, only(found, "episode", reference, "search"))
