"""Choosing what a purge takes, carrying it out, and saying what it took."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Literal

import msgspec

from munshi.backup import copies
from munshi.base.errors import InputError, NotFoundError, only
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs import projection as p
from munshi.caller import Caller
from munshi.dream.journal import DreamCompleted, DreamParked
from munshi.dream.provider import ProviderSettings
from munshi.episodes import spool
from munshi.episodes.model import EpisodeRecorded
from munshi.episodes.projection import POSITIONS, session_id
from munshi.indexes.text import LABELS
from munshi.maintenance import (
    maintenance_lock,
)
from munshi.projects.projection import ProjectLinked
from munshi.purge import backup_files, erase, fields, stored_secrets
from munshi.purge.phrases import folded
from munshi.purge.selection import Selection
from munshi.purge.tombstones import DISTINCTIVE_CHARS
from munshi.purge.tracing import Trace
from munshi.store.log.envelope import Event, Record, is_ours
from munshi.store.projections.view import Progress, quietly
from munshi.store.store import Store
from munshi.sync import remotes
from munshi.tasks.projection import TaskAdded, list_tasks
from munshi.text.block import one_line
from munshi.transfer.mirrors import mirror_holds_purged, refresh_mirrors

_SHORTEST_TEXT, _SHORTEST_ID = 3, 4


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
    """What a purge took, or in a preview would take."""

    applied: bool
    events: int
    taken: list[PurgedItem]
    out_of_reach: list[str]
    """Other places that may hold the same words."""
    scrubbed: list[PurgedItem] = []
    """What stays, less a label such as its branch, or less a secret."""
    backups: list[BackupFate] = []


def purge(
    caller: Caller,
    *ids: str,
    text: str | None = None,
    session: str | None = None,
    agent: str | None = None,
    whole_project: bool = False,
    apply: bool = False,
    progress: Progress = quietly,
) -> Purge:
    caller.require_person("purge")
    engine = caller.engine
    with maintenance_lock(engine.home):
        erase.finish(engine)
        spool.drain(engine, engine.store)
        store = engine.store.pinned()
        selection = _select(caller, ids, text, session, agent, whole_project)
        found = erase.trace(store, selection, store.log.head())
        fates = _fates(caller, selection, anything_taken=bool(found.bodies))
        if apply:
            found = erase.rewrite(engine, selection, progress)
        result = msgspec.structs.replace(
            _describe_purge(caller, store, found, apply), backups=fates
        )
        cleaned = any(each.action != "kept" for each in fates)
        erase.finish(engine, anything_taken=bool(found.bodies) or cleaned)
    if apply:
        result.out_of_reach.extend(_mirrors_left(caller))
    return result


def mask_secrets(caller: Caller, *, apply: bool = False, progress: Progress = quietly) -> Purge:
    engine = caller.engine
    if not apply:
        return _leaked(
            caller, engine.store.retry_if_replaced(lambda: stored_secrets.find(engine)), apply
        )
    caller.require_person("mask stored secrets")
    with maintenance_lock(engine.home):
        erase.finish(engine)
        spool.drain(engine, engine.store)
        leaks = stored_secrets.find(engine)
        result = _leaked(caller, leaks, apply)
        stored_secrets.mask(engine, leaks, progress)
    result.out_of_reach.extend(_mirrors_left(caller))
    return result


def _leaked(caller: Caller, leaks: stored_secrets.Leaks, applied: bool) -> Purge:
    decode, why = Trace(Selection(), caller.engine.store.codec).decode, "it holds a secret"
    events = [(each, decode(each)) for each in leaks.events.values()]
    return Purge(
        applied=applied,
        events=len(events),
        taken=[],
        out_of_reach=_elsewhere(caller, [event for _, event in events]) if events else [],
        scrubbed=_distinct([_kept(record, event, why) for record, event in events]),
        backups=[BackupFate(str(path), "rewritten", why) for path in leaks.backups],
    )


def _mirrors_left(caller: Caller) -> list[str]:
    notes, engine = refresh_mirrors(caller), caller.engine
    lagging = (m for m in engine.plugins.mirrors.values() if mirror_holds_purged(engine, m))
    return [*notes, *(f"{each.folder}, which could not be written" for each in lagging)]


def _fates(caller: Caller, selection: Selection, *, anything_taken: bool) -> list[BackupFate]:
    home, codec, fates = caller.engine.home, caller.engine.store.codec, []
    counts = {x.path: len(x.trace(selection, codec)[1]) for x in backup_files.backup_files(home)}
    anything_taken |= any(counts.values())
    for file in backup_files.backup_files(home):
        path, count = str(file.path), counts.get(file.path, 0)
        losses = [f"the purged words of {count:,} event{'s' * (count != 1)}"] if count else []
        if backup_files.loses_unreadable(file, selection, anything_taken=anything_taken):
            losses.append("its unreadable parts, which may hold the words")
        if not losses:
            fates.append(BackupFate(path, "kept", "nothing in it matches"))
        elif file.is_readable():
            fates.append(BackupFate(path, "rewritten", f"it loses {', and '.join(losses)}"))
        else:
            fates.append(BackupFate(path, "deleted", "it is unreadable, and may hold the words"))
    return fates


def _select(
    caller: Caller,
    ids: Sequence[str],
    text: str | None,
    session: str | None,
    agent: str | None,
    whole_project: bool,
) -> Selection:
    if not (ids or text is not None or session or agent or whole_project):
        raise InputError(
            "nothing was named to purge.",
            hint="Give ids, --text, --session, --agent, or --all for this project.",
        )
    if text is not None and len(folded(text)) < _SHORTEST_TEXT - (not text.isascii()):
        raise InputError(f"{text!r} is too short to purge by.", hint="Give more of the text.")
    subjects, phrases = set[str](), dict[str, tuple[str, ...]]()
    quotes: dict[str, set[str]] = {}
    for subject in map(partial(_find_subject, caller), ids):
        subjects.add(subject)
        with caller.rows("beliefs") as rows:
            steps = p.history(rows, subject)
        for step in steps:
            _with_its_words(caller, step, quotes, phrases)
    scopes = [scope for each in caller.projects() for scope in each.scopes]
    if agent and agent not in (known := _recorded_agents(caller)):
        raise NotFoundError(
            f"no agent named {agent!r} has said anything.",
            hint=f"Choose from: {', '.join(sorted(known))}.",
        )
    sessions = [session_id(caller.engine.store, scopes, session)] if session else []
    tombstones = caller.engine.tombstones(caller.engine.store)
    subjects.update(*(tombstones.cut_from("session", each) for each in sessions))
    subjects.update(tombstones.cut_from("agent", agent) if agent else ())
    return Selection(
        subjects=frozenset(subjects),
        sessions=frozenset(sessions),
        agents=frozenset([agent] if agent else ()),
        scopes=frozenset(caller.project.scopes if whole_project else ()),
        phrases=phrases | ({folded(text): ()} if text else {}),
        quotes=quotes,
    )


def _with_its_words(
    caller: Caller, step: e.Step, quotes: dict[str, set[str]], phrases: dict[str, tuple[str, ...]]
) -> None:
    """A belief goes with the episodes that it quotes, and with those that repeat it."""
    for each in p.evidence_in(step.event):
        if quote := folded(each.quote):
            quotes.setdefault(each.episode, set()).add(quote)
    if isinstance(step.event, e.BeliefStated | e.BeliefEdited):
        wording = folded(step.event.claim.text).rstrip(".!。")
        home = next((x.scopes for x in caller.projects() if step.scope in x.scopes), (step.scope,))
        if len(wording) >= DISTINCTIVE_CHARS:
            phrases[wording] = () if step.scope == GLOBAL else home


def _find_subject(caller: Caller, reference: str) -> str:
    start, found = reference.strip().lower(), list[str]()
    if len(start) >= _SHORTEST_ID:
        with caller.rows("beliefs") as rows:
            found += [each.id for each in islice(rows.scan(p.BELIEFS, starting=start), 2)]
            found += [each.id for each in islice(rows.scan(p.PROPOSALS, starting=start), 2)]
        with caller.rows("episodes") as rows:
            positions = list(islice(rows.scan(POSITIONS, starting=start), 2))
        found += [caller.engine.store.log.get(each).subject or "" for each in positions]
        with caller.rows("tasks") as rows:
            tasks = list_tasks(rows, [s for each in caller.projects() for s in each.scopes])
        found += [task.id for task in tasks if task.id.startswith(start)]
    return only(found, "belief, episode, proposal or task", reference, "search")


def _recorded_agents(caller: Caller) -> set[str]:
    with caller.rows("text") as rows:
        return {name for name, _ in rows.scan(LABELS, "agent")}


def _describe_purge(caller: Caller, old: Store, found: Trace, applied: bool) -> Purge:
    taken, scrubbed, changed = list[PurgedItem](), list[PurgedItem](), list[Event | None]()
    for record in map(old.log.get, sorted(found.bodies)):
        event, left = found.decode(record), found.bodies[record.position]
        if left == record.body:
            continue
        changed.append(event)
        if why := found.reasons.get(record.position):
            taken += _described(record, event, why, whole=left is None)
        else:
            scrubbed.append(_kept(record, event, _lost_labels(record.body, left)))
    return Purge(
        applied=applied,
        events=len(changed),
        taken=_distinct(taken),
        out_of_reach=_elsewhere(caller, changed),
        scrubbed=_distinct(scrubbed),
    )


def _elsewhere(caller: Caller, events: list[Event | None]) -> list[str]:
    episodes = (each for each in events if isinstance(each, EpisodeRecorded))
    agents = {each.agent or ("an import" if each.imported else None) for each in episodes}
    mirrored = {str(each.folder) for each in caller.engine.plugins.mirrors.values()}
    written = (each for each in copies.existing(caller.engine.home) if each not in mirrored)
    return [*_other_copies(caller, agents), *written]


def _other_copies(caller: Caller, names: set[str | None]) -> Iterator[str]:
    for name in sorted(filter(None, names)):
        if agent := caller.engine.plugins.agents.get(name):
            where = f", in {folder}" if (folder := agent.transcripts()) else ""
            yield f"{agent.title}'s own transcripts{where}"
        else:
            yield f"the files or history that came by way of {name}"
    yield from (f"{each.name}, until `munshi sync`" for each in remotes.load(caller.engine.home))
    if provider := caller.engine.settings.get(ProviderSettings).name:
        yield f"whatever the {provider} provider kept of what it was sent"


def _distinct(items: list[PurgedItem]) -> list[PurgedItem]:
    return [*{(each.kind, each.id): each for each in items}.values()]


def _lost_labels(*bodies: bytes | None) -> str:
    old, new = ({*fields.texts(msgspec.msgpack.decode(x or b""), ours=True)} for x in bodies)
    return f"the text is in its {' and '.join(sorted({name for name, _ in old - new}))}"


def _kept(record: Record, event: Event | None, why: str) -> PurgedItem:
    if isinstance(event, ProjectLinked):
        return PurgedItem(record.scope, "project", one_line(event.name, 160), why)
    other = PurgedItem(
        record.subject or record.batch, record.type.partition(".")[0], record.type, why
    )
    return next(_described(record, event, why, whole=True), other)


def _described(
    record: Record, event: Event | None, why: str, *, whole: bool
) -> Iterator[PurgedItem]:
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
