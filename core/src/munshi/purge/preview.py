"""The result of a purge, and the wording of what it takes. A preview shows the same."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from munshi.backup import copies
from munshi.beliefs import events as e
from munshi.caller import Caller
from munshi.dream.journal import DreamCompleted, DreamParked
from munshi.dream.provider import ProviderSettings
from munshi.episodes.model import EpisodeRecorded
from munshi.projects.projection import ProjectLinked
from munshi.purge import fields, stored_secrets
from munshi.purge.backup_files import backup_files, loses_unreadable
from munshi.purge.selection import Selection
from munshi.purge.tracing import Trace
from munshi.store.log.envelope import Event, Record, is_ours
from munshi.store.store import Store
from munshi.sync import remotes
from munshi.tasks.projection import TaskAdded
from munshi.text.block import one_line

_UNTIED = "an agent saved it in that project and period"
_COPY = "it holds a word that is masked as a secret elsewhere"


class PurgedItem(msgspec.Struct, frozen=True):
    """One thing whose words a purge erases."""

    id: str
    kind: str
    """An episode, belief, summary, proposal, quote, task, dream record or plugin's event."""
    text: str
    why: str = ""


class BackupFate(msgspec.Struct, frozen=True):
    """What a purge does to one of the store's backups, or to a log that a restore set aside."""

    path: str
    action: Literal["kept", "rewritten", "deleted"]
    why: str


class Purge(msgspec.Struct, frozen=True, kw_only=True):
    """The result of a purge: what it erased, or in a preview would erase."""

    applied: bool
    events: int
    taken: list[PurgedItem]
    out_of_reach: list[str]
    """Other places that may hold the same words."""
    scrubbed: list[PurgedItem] = []
    """The things that stay, but lose a label such as their branch, or a secret."""
    backups: list[BackupFate] = []
    left: list[PurgedItem] = []
    """The things that stay, but may belong with what goes. Each can be purged by its id."""


def describe_purge(
    caller: Caller,
    old: Store,
    found: Trace,
    fates: list[BackupFate],
    untied: list[Record],
    applied: bool,
) -> Purge:
    """List what a trace takes or scrubs, in the words that the `old` store still holds."""
    taken, scrubbed, changed = list[PurgedItem](), list[PurgedItem](), list[Event | None]()
    for record in map(old.log.get, sorted(found.bodies)):
        event, left = found.decode(record), found.bodies[record.position]
        if left == record.body:
            continue
        changed.append(event)
        if why := found.reasons.get(record.position):
            taken += _items_of(record, event, why, whole=left is None)
        else:
            scrubbed.append(_scrubbed_item(record, event, _why_scrubbed(record.body, left)))
    return Purge(
        applied=applied,
        events=len(changed),
        taken=_distinct(taken),
        out_of_reach=_out_of_reach(caller, changed),
        scrubbed=_distinct(scrubbed),
        backups=fates,
        left=_distinct([_scrubbed_item(r, found.decode(r), _UNTIED) for r in untied]),
    )


def describe_masking(caller: Caller, leaks: stored_secrets.Leaks, applied: bool) -> Purge:
    """List the events and backups that hold secrets."""
    decode, why = Trace(Selection(), caller.engine.store.codec).decode, "it holds a secret"
    events = [(record, decode(record)) for record in leaks.events.values()]
    return Purge(
        applied=applied,
        events=len(events),
        taken=[],
        out_of_reach=_out_of_reach(caller, [event for _, event in events]) if events else [],
        scrubbed=_distinct([_scrubbed_item(record, event, why) for record, event in events]),
        backups=[BackupFate(str(path), "rewritten", why) for path in leaks.backups],
        left=_distinct([_scrubbed_item(r, decode(r), _COPY) for r in leaks.copies]),
    )


def backup_fates(caller: Caller, selection: Selection, *, anything_taken: bool) -> list[BackupFate]:
    """Work out what a purge would do to each backup, and why."""
    home, codec, fates = caller.engine.home, caller.engine.store.codec, []
    counts = {f.path: len(f.trace(selection, codec)[1]) for f in backup_files(home)}
    anything_taken |= any(counts.values())
    for file in backup_files(home):
        path, count = str(file.path), counts.get(file.path, 0)
        losses = [f"the purged words of {count:,} event{'s' * (count != 1)}"] if count else []
        if loses_unreadable(file, selection, anything_taken=anything_taken):
            losses.append("its unreadable parts, which may hold the words")
        if not losses:
            fates.append(BackupFate(path, "kept", "nothing in it matches"))
        elif file.is_readable():
            fates.append(BackupFate(path, "rewritten", f"it loses {', and '.join(losses)}"))
        else:
            fates.append(BackupFate(path, "deleted", "it is unreadable, and may hold the words"))
    return fates


def _out_of_reach(caller: Caller, events: list[Event | None]) -> list[str]:
    """List the places that may hold these events' words, and that a purge cannot change."""
    episodes = (event for event in events if isinstance(event, EpisodeRecorded))
    agents = {episode.agent or ("an import" if episode.imported else None) for episode in episodes}
    mirrored = {str(mirror.folder) for mirror in caller.engine.plugins.mirrors.values()}
    written = (path for path in copies.existing(caller.engine.home) if path not in mirrored)
    return [*_outside_copies(caller, agents), *written]


def _outside_copies(caller: Caller, names: set[str | None]) -> Iterator[str]:
    """Yield the copies that others keep: the named agents, the remotes and the model provider."""
    for name in sorted(filter(None, names)):
        if agent := caller.engine.plugins.agents.get(name):
            where = f", in {folder}" if (folder := agent.transcripts()) else ""
            yield f"{agent.title}'s own transcripts{where}"
        else:
            yield f"the files or history that came by way of {name}"
    yield from (f"{r.name}, until `munshi sync`" for r in remotes.load(caller.engine.home))
    if provider := caller.engine.settings.get(ProviderSettings).name:
        yield f"whatever the {provider} provider kept of what it was sent"


def _distinct(items: list[PurgedItem]) -> list[PurgedItem]:
    return [*{(item.kind, item.id): item for item in items}.values()]


def _why_scrubbed(*bodies: bytes | None) -> str:
    """Name the labels that differ between an event's old body and its new one."""
    old, new = ({*fields.texts(msgspec.msgpack.decode(body or b""), ours=True)} for body in bodies)
    return f"the text is in its {' and '.join(sorted({name for name, _ in old - new}))}"


def _scrubbed_item(record: Record, event: Event | None, why: str) -> PurgedItem:
    if isinstance(event, ProjectLinked):
        return PurgedItem(record.scope, "project", one_line(event.name, 160), why)
    other = PurgedItem(
        record.subject or record.batch, record.type.partition(".")[0], record.type, why
    )
    return next(_items_of(record, event, why, whole=True), other)


def _items_of(
    record: Record, event: Event | None, why: str, *, whole: bool
) -> Iterator[PurgedItem]:
    """Yield the item to show for an event, if any. `whole` says that none of it is left."""

    def taken(kind: str, text: str) -> PurgedItem:
        return PurgedItem(record.subject or record.batch, kind, one_line(text, 160), why)

    match event:
        case EpisodeRecorded():
            yield taken("episode", event.text)
        case e.BeliefStated() | e.BeliefEdited():
            yield taken("summary" if event.claim.kind == "summary" else "belief", event.claim.text)
        case e.ProposalMade():
            claim = getattr(event.changes[0].event, "claim", None)
            yield taken("proposal", claim.text if claim else event.reason)
        case TaskAdded():
            yield taken("task", event.text)
        case DreamCompleted(reasoning=words) | DreamParked(cause=words) if words:
            yield taken("dream record", words)
        case e.BeliefReinforced() | e.BeliefForgotten() if event.evidence and not whole:
            yield taken("quote", event.evidence[0].quote)
        case _ if whole and not is_ours(record.type):
            yield taken("plugin's event", record.type)
