"""Choosing what a purge takes, and running it under the maintenance lock."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from munshi.base.errors import InputError, NotFoundError, only
from munshi.base.vocabulary import GLOBAL
from munshi.beliefs import events as e
from munshi.beliefs import projection as p
from munshi.caller import Caller
from munshi.episodes import spool
from munshi.episodes.projection import POSITIONS, session_id
from munshi.indexes.text import LABELS
from munshi.maintenance import maintenance_lock
from munshi.purge import erase, preview, stored_secrets, unattributed
from munshi.purge.phrases import folded
from munshi.purge.preview import Purge
from munshi.purge.selection import Selection
from munshi.purge.tombstones import DISTINCTIVE_CHARS
from munshi.store.projections.view import Progress, quietly
from munshi.tasks.projection import list_tasks
from munshi.transfer.mirrors import mirror_holds_purged, refresh_mirrors

_SHORTEST_TEXT, _SHORTEST_ID = 3, 4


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
        saved = list(unattributed.saved_during(caller, store, selection))
        selection = replace(selection, tied=frozenset(r.subject or "" for r, tied in saved if tied))
        found = erase.trace(store, selection, store.log.head())
        fates = preview.backup_fates(caller, selection, anything_taken=bool(found.bodies))
        if apply:
            found = erase.rewrite(engine, selection, progress)
        untied = [record for record, _ in saved if record.subject not in found.subjects]
        result = preview.describe_purge(caller, store, found, fates, untied, apply)
        cleaned = any(fate.action != "kept" for fate in fates)
        erase.finish(engine, anything_taken=bool(found.bodies) or cleaned)
    if apply:
        result.out_of_reach.extend(_purge_mirrors(caller))
    return result


def mask_secrets(caller: Caller, *, apply: bool = False, progress: Progress = quietly) -> Purge:
    engine = caller.engine
    if not apply:
        leaks = engine.store.retry_if_replaced(lambda: stored_secrets.find(engine))
        return preview.describe_masking(caller, leaks, apply)
    caller.require_person("mask stored secrets")
    with maintenance_lock(engine.home):
        erase.finish(engine)
        spool.drain(engine, engine.store)
        leaks = stored_secrets.find(engine)
        result = preview.describe_masking(caller, leaks, apply)
        stored_secrets.mask(engine, leaks, progress)
    result.out_of_reach.extend(_purge_mirrors(caller))
    return result


def _purge_mirrors(caller: Caller) -> list[str]:
    """Refresh the mirrors, and return their notes and those that may still hold purged words."""
    notes, engine = refresh_mirrors(caller), caller.engine
    lagging = (m for m in engine.plugins.mirrors.values() if mirror_holds_purged(engine, m))
    return [*notes, *(f"{mirror.folder}, which could not be written" for mirror in lagging)]


def _select(
    caller: Caller,
    ids: Sequence[str],
    text: str | None,
    session: str | None,
    agent: str | None,
    whole_project: bool,
) -> Selection:
    """Turn the arguments of a purge into a selection."""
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
            _add_words_of(caller, step, quotes, phrases)
    scopes = [scope for project in caller.projects() for scope in project.scopes]
    if agent and agent not in (known := _recorded_agents(caller)):
        raise NotFoundError(
            f"no agent named {agent!r} has said anything.",
            hint=f"Choose from: {', '.join(sorted(known))}.",
        )
    sessions = [session_id(caller.engine.store, scopes, session)] if session else []
    tombstones = caller.engine.tombstones(caller.engine.store)
    subjects.update(*(tombstones.cut_from("session", name) for name in sessions))
    subjects.update(tombstones.cut_from("agent", agent) if agent else ())
    return Selection(
        subjects=frozenset(subjects),
        sessions=frozenset(sessions),
        agents=frozenset([agent] if agent else ()),
        scopes=frozenset(caller.project.scopes if whole_project else ()),
        phrases=phrases | ({folded(text): ()} if text else {}),
        quotes=quotes,
    )


def _add_words_of(
    caller: Caller, step: e.Step, quotes: dict[str, set[str]], phrases: dict[str, tuple[str, ...]]
) -> None:
    """Add what a belief quotes and says, so that the episodes which hold those words go too."""
    for evidence in p.evidence_in(step.event):
        if quote := folded(evidence.quote):
            quotes.setdefault(evidence.episode, set()).add(quote)
    if isinstance(step.event, e.BeliefStated | e.BeliefEdited):
        wording = folded(step.event.claim.text).rstrip(".!。")
        # The other projects in its group were told it too, and may have said it back.
        projects = ((*x.scopes, *x.shared) for x in caller.projects() if step.scope in x.scopes)
        scopes = next(projects, (step.scope,))
        if len(wording) >= DISTINCTIVE_CHARS:
            phrases[wording] = () if step.scope == GLOBAL else scopes


def _find_subject(caller: Caller, reference: str) -> str:
    """Return the one subject whose id starts with `reference`."""
    start, found = reference.strip().lower(), list[str]()
    if len(start) >= _SHORTEST_ID:
        with caller.rows("beliefs") as rows:
            found += [belief.id for belief in islice(rows.scan(p.BELIEFS, starting=start), 2)]
            found += [proposal.id for proposal in islice(rows.scan(p.PROPOSALS, starting=start), 2)]
        with caller.rows("episodes") as rows:
            positions = list(islice(rows.scan(POSITIONS, starting=start), 2))
        found += [caller.engine.store.log.get(position).subject or "" for position in positions]
        with caller.rows("tasks") as rows:
            tasks = list_tasks(rows, [s for project in caller.projects() for s in project.scopes])
        found += [task.id for task in tasks if task.id.startswith(start)]
    return only(found, "belief, turn, proposal or task", reference, "search")


def _recorded_agents(caller: Caller) -> set[str]:
    with caller.rows("text") as rows:
        return {name for name, _ in rows.scan(LABELS, "agent")}
