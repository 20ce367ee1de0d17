"""Stating and changing beliefs, for `Memory`. Each becomes a command to the handler."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from munshi.base.errors import InputError
from munshi.base.vocabulary import GLOBAL, Kind
from munshi.beliefs import events as e
from munshi.beliefs import inbox, revisions
from munshi.beliefs.claims import with_fields
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.handler import BeliefHandler, Outcome
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief, Claim, Evidence, Relation, plain
from munshi.beliefs.policy import Requester, Source
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.episodes.model import MAX_CHARS, Episode
from munshi.episodes.projection import find_episode
from munshi.recall.actions import search
from munshi.store.log.envelope import new_id
from munshi.text.redaction import redact
from munshi.text.speech import own_words, sentences

Reference = str | int
"""A belief's id, any unique start of it, or a rule's number."""


def remember(
    caller: Caller, text: str, *, kind: Kind | None = None, everywhere: bool = False, **details: Any
) -> Outcome:
    if len(text) > MAX_CHARS:
        raise InputError(f"a belief holds {MAX_CHARS:,} characters.", hint="Split it.")
    by, claims = _requester(caller), caller.engine.claims(caller.checkout.root)
    typed = by.source == "command"
    # Which beliefs a value displaces is the agent's choice, and so has no more than its standing.
    aimed = any(details.get(field) for field in ("entity", "attribute", "value"))
    quoted = [] if typed or aimed else _users_words(caller, text)
    sounds_like = claims.extractors.classify(text)
    # An agent cannot get an order past review by calling it a fact.
    disguised = not typed and sounds_like in GUIDELINES and kind not in (*GUIDELINES, "identity")
    given = {
        "kind": sounds_like if disguised else kind or sounds_like,
        "confidence": 1 if typed else 0.8,
    }
    at = min((episode.at for episode, _ in quoted), default=None)
    claim = claims.prepare(with_fields(Claim(text=text), given | details), at)
    with caller.handling() as handler:
        said = State(
            id=new_id(),
            claim=claim,
            scope=GLOBAL if everywhere else handler.scope,
            at=at or handler.now,
            by=replace(by, standing="user") if quoted else by,
            evidence=tuple(Evidence(episode.id, words) for episode, words in quoted),
            imported=any(episode.imported for episode, _ in quoted),
        )
        return _described(handler.handle(said), handler)


def edit(caller: Caller, reference: Reference, **fields: Any) -> Outcome:
    claims = caller.engine.claims(caller.checkout.root)
    return _change(caller, reference, lambda b, _: revisions.edit(b, claims.edited(b, **fields)))


def promote(caller: Caller, reference: Reference) -> Outcome:
    return _change(caller, reference, lambda b, _: revisions.edit(b, b.claim, GLOBAL))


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


def forget(caller: Caller, *references: Reference) -> list[Outcome]:
    with caller.handling() as handler:
        beliefs = {b.id: b for b in map(handler.beliefs.require, references)}
        return [
            _revise(caller, belief, revisions.change(belief, e.BeliefForgotten()), handler)
            for belief in beliefs.values()
        ]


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


def _users_words(caller: Caller, text: str) -> list[tuple[Episode, str]]:
    """Find where the user said this as a whole sentence. A fragment could mean the opposite."""
    for hit in search(caller, text, mode="keyword", role="user"):
        episode = find_episode(caller.engine.store, hit.id)
        if episode and episode.standing == "user" and not hit.outdated:
            own = own_words(episode.text)
            for sentence in [own.strip(), *sentences(own)]:
                if plain(sentence) == plain(text):
                    return [(episode, sentence)]
    return []


def _redacted_note(note: str | None) -> str | None:
    return redact(note, 1000) if note else None


def _described(outcome: Outcome, handler: BeliefHandler) -> Outcome:
    proposal = outcome.proposal and inbox.described(outcome.proposal, handler.beliefs)
    return replace(outcome, proposal=proposal)
