"""Marking a served line as unhelpful, so that agents are not told it again."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import msgspec

from munshi.base.errors import InputError, NotFoundError, UnmatchedError, only
from munshi.beliefs.model import GUIDELINES, Belief
from munshi.beliefs.reader import BeliefReader, Reference
from munshi.caller import Caller
from munshi.episodes.actions import episode_by_id
from munshi.episodes.batches import is_undone
from munshi.episodes.model import Episode
from munshi.episodes.projection import find_episode
from munshi.recall.feedback_events import MarkedUnhelpful
from munshi.recall.usage import MARKS, standing_mark
from munshi.text.redaction import redact


class Unhelpful(msgspec.Struct, frozen=True, kw_only=True):
    """An episode, or a belief's wording, that a person has marked as unhelpful."""

    id: str
    """The episode's or the belief's id."""
    text: str
    at: datetime
    """When it was marked."""
    batch: str
    """The id with which `undo` takes the mark away."""


def mark_unhelpful(caller: Caller, references: Sequence[Reference]) -> list[Unhelpful]:
    caller.require_person("mark a line as unhelpful", verb="unhelpful ID")
    sources = {source.id: source for source in (_markable(caller, r) for r in references)}
    with caller.writing("usage") as (writer, _), caller.rows("usage") as rows:
        for source in sources.values():
            version = source.version if isinstance(source, Belief) else ""
            if not standing_mark(rows, source.id, version):
                # In its subject's scope, it is synced, kept back and purged as its subject is.
                writer.append(MarkedUnhelpful(version=version), source.scope, subject=source.id)
    return [mark for mark in _marks(caller, None) if mark.id in sources]


def list_unhelpful(caller: Caller) -> list[Unhelpful]:
    return _marks(caller, caller.project.sees)


def _marks(caller: Caller, scopes: Sequence[str] | None) -> list[Unhelpful]:
    """List the marks that still hold, the oldest first, in some scopes or in all."""
    with caller.rows("usage") as rows:
        marks = [mark for mark in rows.scan(MARKS) if not is_undone(rows, mark.batch)]
    found = []
    for mark in sorted(marks, key=lambda mark: mark.at):
        with caller.rows("beliefs") as rows:
            belief = BeliefReader(rows, ()).get(mark.subject)
        if belief and (belief.ended or belief.version != mark.version):
            continue
        source = belief or find_episode(caller.engine.store, mark.subject)
        if source and (scopes is None or source.scope in scopes):
            text = redact(source.text)
            found.append(Unhelpful(id=source.id, text=text, at=mark.at, batch=mark.batch))
    return found


def _markable(caller: Caller, reference: Reference) -> Belief | Episode:
    """Find the belief or episode that a reference names, or raise if it may not be marked."""
    source = _source(caller, reference)
    if isinstance(source, Belief):
        short = source.id[:8]
        if source.ended:
            raise InputError(
                f"{short} is {source.status}, so agents are no longer told it.",
                hint=f"See `munshi why {short}`.",
            )
        if source.kind in GUIDELINES:
            raise InputError(
                f"{short} is a standing {source.kind}, which cannot be hidden while it holds.",
                hint=f"To end it, use `munshi forget {short}`. To reword it, use `munshi edit`.",
            )
        if source.pinned:
            raise InputError(
                f"{short} is pinned, so every session is told it.",
                hint=f"Run `munshi pin {short} --off` first.",
            )
    return source


def _source(caller: Caller, reference: Reference) -> Belief | Episode:
    found: list[Belief | Episode] = []
    with suppress(UnmatchedError), caller.rows("beliefs") as rows:
        found.append(BeliefReader(rows, caller.project.sees).require(reference))
    with suppress(UnmatchedError):
        found.append(episode_by_id(caller, str(reference)))
    if not found:
        raise NotFoundError(
            f"no episode or belief matches {str(reference)!r}.",
            hint="Give the id of a line from `munshi told`. A task ends with `munshi todo done`.",
        )
    return only(found, "line", str(reference), "told")
