"""Stating and changing beliefs, for `Memory`. Each becomes a command to the handler."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from munshi.base.errors import InputError
from munshi.base.vocabulary import GLOBAL, Kind
from munshi.beliefs import events as e
from munshi.beliefs import inbox, revisions
from munshi.beliefs.claims import with_fields
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.grounding import can_stand_for
from munshi.beliefs.handler import BeliefHandler, Outcome
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief, Claim, Evidence, Relation
from munshi.beliefs.notices import leave_notice
from munshi.beliefs.policy import Requester, Source
from munshi.beliefs.reach import widened
from munshi.beliefs.reader import BeliefReader, Reference
from munshi.beliefs.relayed import find_quote, in_users_name, merge_lesser_twins
from munshi.caller import Caller
from munshi.episodes.model import MAX_CHARS
from munshi.store.log.envelope import new_id
from munshi.text.redaction import redact


def remember(
    caller: Caller,
    text: str,
    *,
    kind: Kind | None = None,
    everywhere: bool = False,
    quote: str = "",
    replaces: Sequence[Reference] = (),
    **details: Any,
) -> Outcome:
    if len(text) > MAX_CHARS:
        raise InputError(f"a belief holds {MAX_CHARS:,} characters.", hint="Split it.")
    by, claims = _requester(caller), caller.engine.claims(caller.checkout.root)
    typed, sounds_like = by.source == "command", claims.extractors.classify(text)
    # An agent cannot get an order past review by calling it a fact.
    disguised = not typed and sounds_like in GUIDELINES and kind not in (*GUIDELINES, "identity")
    kind = sounds_like if disguised else kind or sounds_like
    # What a claim displaces and where it holds are the agent's choices, and have its standing.
    aimed = any(details.get(field) for field in ("entity", "attribute", "value", "when", "unless"))
    quoted = None if typed or aimed else find_quote(caller, quote or text, whole=not quote)
    words = quoted.words if quoted else ""
    wording = words if words and can_stand_for(text, words, is_order=kind in GUIDELINES) else ""
    given = {"kind": kind, "confidence": 1 if typed else 0.8}
    at = quoted.episode.at if quoted and wording else None
    claim = claims.prepare(with_fields(Claim(text=wording or text), given | details), at)
    with caller.handling() as handler:
        olds = list(map(handler.beliefs.require, replaces))
        said = State(
            id=new_id(),
            claim=claim,
            scope=GLOBAL if everywhere else handler.scope,
            at=handler.now,
            by=by,
            evidence=(Evidence(quoted.episode.id, quoted.words),) if quoted else (),
            relations={old.id: Relation.EXCLUSIVE for old in olds},
        )
        if quoted and wording:
            said = in_users_name(said, quoted, handler.beliefs, claims.extractors)
            said = widened(said, quoted.words)
        outcome = handler.handle(said)
        if quoted and wording:
            merge_lesser_twins(outcome, said, handler)
        for old in olds:
            outcome = _replace(old, outcome, said.by if old.id in said.relations else by, handler)
        if wording and outcome.belief and (outcome.result == "added" or outcome.replaced):
            leave_notice(caller.engine.home, outcome.belief)
        return _described(outcome, handler)


def edit(
    caller: Caller, reference: Reference, *, seen: str | None = None, **fields: Any
) -> Outcome:
    claims = caller.engine.claims(caller.checkout.root)

    def changes(belief: Belief, _: BeliefReader) -> list[e.Change]:
        if seen not in (None, belief.text):
            raise InputError(
                f"belief {belief.id[:8]} was reworded meanwhile, so your edit was not saved.",
                hint="Read its new wording, and then edit that.",
            )
        return revisions.edit(belief, claims.edited(belief, **fields))

    return _change(caller, reference, changes)


def promote(caller: Caller, reference: Reference) -> Outcome:
    return _change(caller, reference, lambda b, _: revisions.edit(b, b.claim, GLOBAL))


def take(caller: Caller, *references: Reference) -> list[Outcome]:
    caller.require_person("move a belief to another project")
    with caller.handling() as handler:
        anywhere = _seeing_everything(handler)
        beliefs = {b.id: b for b in map(anywhere.beliefs.require, references)}
        return [
            _revise(caller, belief, revisions.edit(belief, belief.claim, handler.scope), anywhere)
            for belief in beliefs.values()
        ]


def pin(caller: Caller, reference: Reference, pinned: bool = True) -> Outcome:
    return _apply_event(caller, reference, e.BeliefPinned(pinned=pinned))


def confirm(caller: Caller, reference: Reference) -> Outcome:
    aging = caller.engine.aging(caller.checkout.root)

    def changes(belief: Belief, beliefs: BeliefReader) -> list[e.Change]:
        rivals = list(filter(None, map(beliefs.get, belief.rivals)))
        return revisions.confirm(belief, rivals, aging.missing(belief))

    return _change(caller, reference, changes)


def merge(caller: Caller, keep: Reference, *others: Reference) -> Outcome:
    return _supersede_all(caller, keep, others, merged=True)


def supersede(caller: Caller, old: Reference, by: Reference) -> Outcome:
    return _supersede_all(caller, by, (old,), merged=False)


def contest(caller: Caller, reference: Reference, note: str | None = None) -> Outcome:
    return _apply_event(caller, reference, e.BeliefContested(note=_redacted_note(note)))


def mark_stale(caller: Caller, reference: Reference, note: str | None = None) -> Outcome:
    return _apply_event(
        caller, reference, e.BeliefMarked(status="stale", note=_redacted_note(note))
    )


def archive(caller: Caller, reference: Reference, note: str | None = None) -> Outcome:
    return _apply_event(
        caller, reference, e.BeliefMarked(status="archived", note=_redacted_note(note))
    )


def answer_question(caller: Caller, reference: Reference, text: str) -> Outcome:
    claims = caller.engine.claims(caller.checkout.root)
    with caller.handling() as handler:
        question = handler.beliefs.require(reference)
        if question.kind != "question" or question.status not in LIVE_STATUSES:
            raise InputError(
                f"belief {question.id[:8]} is no open question.", hint="See `munshi beliefs`."
            )
        said = State(
            id=new_id(),
            claim=claims.prepare(Claim(text=f"{question.text} Answer: {text}", kind="decision")),
            scope=question.scope,
            at=handler.now,
            by=_requester(caller),
            relations={question.id: Relation.EXCLUSIVE},
        )
        return _described(handler.handle(said), handler)


def forget(caller: Caller, *references: Reference, all_projects: bool = False) -> list[Outcome]:
    if all_projects:
        caller.require_person("forget the beliefs of other projects")
    with caller.handling() as here:
        handler = _seeing_everything(here) if all_projects else here
        beliefs = {b.id: b for b in map(handler.beliefs.require, references)}
        return [
            _revise(caller, belief, revisions.change(belief, e.BeliefForgotten()), handler)
            for belief in beliefs.values()
        ]


def _seeing_everything(handler: BeliefHandler) -> BeliefHandler:
    """Return a handler that finds any project's belief by its id, since it has no `Sight`."""
    return handler.for_project([*handler.beliefs.scopes])


def _replace(old: Belief, stated: Outcome, by: Requester, handler: BeliefHandler) -> Outcome:
    """Ask to supersede a belief that a statement left standing, as a repeat does."""
    new, held = stated.belief, handler.beliefs.get(old.id)
    if not (new and held) or new.ended or held.ended or new.id == held.id:
        return stated
    if proposal := handler.handle(Revise(revisions.supersede(held, new), by)).proposal:
        return replace(stated, proposal=stated.proposal or proposal)
    return replace(stated, replaced=(*stated.replaced, held))


def _apply_event(caller: Caller, reference: Reference, event: e.BeliefEvent) -> Outcome:
    return _change(caller, reference, lambda belief, _: revisions.change(belief, event))


def _supersede_all(
    caller: Caller, keep: Reference, others: tuple[Reference, ...], *, merged: bool
) -> Outcome:
    def changes(kept: Belief, beliefs: BeliefReader) -> list[e.Change]:
        olds = {b.id: b for b in map(beliefs.require, others)}.values()
        return [change for old in olds for change in revisions.supersede(old, kept, merged=merged)]

    return _change(caller, keep, changes)


def _change(
    caller: Caller, reference: Reference, changes: Callable[[Belief, BeliefReader], list[e.Change]]
) -> Outcome:
    """Look up a belief, and ask for the changes that `changes` builds for it."""
    with caller.handling() as handler:
        belief = handler.beliefs.require(reference)
        return _revise(caller, belief, changes(belief, handler.beliefs), handler)


def _revise(
    caller: Caller, belief: Belief, changes: list[e.Change], handler: BeliefHandler
) -> Outcome:
    outcome = handler.handle(Revise(changes, _requester(caller)))
    return _described(replace(outcome, belief=handler.beliefs.get(belief.id)), handler)


def _requester(caller: Caller) -> Requester:
    source: Source = "command" if caller.standing == "user" else "agent"
    return Requester(caller.standing, source, caller.hold)


def _redacted_note(note: str | None) -> str | None:
    return redact(note, 1000) if note else None


def _described(outcome: Outcome, handler: BeliefHandler) -> Outcome:
    proposal = outcome.proposal and inbox.described(outcome.proposal, handler.beliefs)
    return replace(outcome, proposal=proposal)
