"""Turning findings into statements, and putting each before the decider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from munshi.beliefs import commands
from munshi.beliefs import events as e
from munshi.beliefs.fold import Proposal
from munshi.beliefs.ledger import Draft
from munshi.beliefs.model import GUIDELINES, Belief, Claim, Evidence, Relation
from munshi.beliefs.policy import Review, why_changing_waits
from munshi.beliefs.projection import BATCHES
from munshi.beliefs.reconcile import Outcome, Relate, Statement, reconcile
from munshi.dream.extractor import Amendment, Finding
from munshi.dream.readers import Readers
from munshi.episodes.model import MOST_CHARS, Episode
from munshi.episodes.repository import Repository
from munshi.errors import InputError, MunshiError
from munshi.log.envelope import GLOBAL, new_id
from munshi.text.block import without_blocks
from munshi.text.redaction import redact
from munshi.text.speech import own_words
from munshi.vocabulary import Standing


@dataclass(frozen=True)
class Scribe:
    """Writes to one project's beliefs, inside one commit."""

    draft: Draft
    root: str
    readers: Readers
    review: Review

    @property
    def scope(self) -> str:
        return self.draft.scopes[0]

    def prepared(self, claim: Claim, at: datetime) -> Claim:
        """Redacted, annotated, and tied to those of its files that existed when it was said."""
        claim = self.readers.annotate(checked(claim))
        files = tuple(file for file in claim.files if self._existed(file, at))
        return msgspec.structs.replace(claim, files=files)

    def state(self, said: Statement, *, everywhere: bool = False) -> Outcome:
        said = replace(said, claim=self.prepared(said.claim, said.at))
        outcome = reconcile(said, self.draft, self.readers.relate, self.review)
        belief = outcome.belief
        if everywhere and belief and outcome.result == "added" and belief.status == "active":
            promotion = e.BeliefEdited(claim=belief.claim, seen=belief.version)
            reason = "it sounds meant for every project"
            self.draft.propose(reason, [e.Change(belief.id, GLOBAL, promotion)])
        return outcome

    def hear(self, episode: Episode) -> Iterator[str]:
        """Act on what was just said, and yield a few words for the user on each change."""
        rules: dict[int | None, Belief] = {}
        for found in self.readers.findings(episode):
            if isinstance(found, Finding):
                yield from _notice(self.take(found, episode))
            elif episode.standing == "user":
                # Numbers mean what they did when the prompt was typed.
                rules = rules or {belief.number: belief for belief in self.draft.all()}
                yield self._amend(found, rules.get(found.number), episode)

    def take(self, finding: Finding, episode: Episode) -> Outcome:
        if self.citers(episode, finding.quote):
            return Outcome("dropped")
        said = Statement(
            claim=finding.claim,
            scope=self.scope,
            author=standing_of(episode, finding.quote),
            at=episode.at,
            evidence=(Evidence(episode.id, finding.quote),),
            imported=episode.imported,
        )
        return self.state(said, everywhere=finding.everywhere)

    def citers(self, episode: Episode, quote: str) -> list[str]:
        """What earlier commits made of these words, even if it was forgotten or undone since."""
        cited = self.draft.citing(episode.id)
        return [each.subject for each in cited if each.quote in quote or quote in each.quote]

    def carry_out(
        self, changes: Sequence[e.Change], author: Standing, *, typed: bool, hold: str | None = None
    ) -> Proposal | None:
        """Apply changes to existing beliefs, or leave them in the inbox if the policy says so."""
        targets = filter(None, (self.draft.get(change.belief) for change in changes))
        reasons = (
            self._why_it_waits(belief, change, author)
            for belief, change in zip(targets, changes, strict=True)
        )
        if reason := hold or (None if typed else next(filter(None, reasons), None)):
            waiting = (each for each in self.draft.proposals() if each.status == "waiting")
            asked = next((each for each in waiting if each.changes == tuple(changes)), None)
            return asked or self.draft.propose(reason, changes)
        self.draft.apply(changes)
        return None

    def accept(self, proposal: Proposal) -> None:
        """A new belief is weighed again, since others may have come while it waited."""
        first, changes = proposal.changes[0], proposal.changes
        if stated := proposal.stated:
            said = Statement(
                claim=stated.claim,
                scope=first.scope,
                author=stated.author,
                at=first.at or proposal.at,
                evidence=stated.evidence,
                id=new_id() if self.draft.history(first.belief) else first.belief,
                approved=True,
            )
            outcome = reconcile(said, self.draft, self._relating(proposal), self.review)
            kept = outcome.belief.id if outcome.belief else said.id
            changes = (
                e.Change(kept, first.scope, e.BeliefConfirmed()),
                *self._rest(proposal, kept),
            )
        self.draft.apply(changes)
        self.draft.resolve(proposal, accepted=True)

    def reworded(self, belief: Belief, **fields: Any) -> Claim:
        """New text leaves behind what was read out of the old."""
        if fields.get("text", belief.text) != belief.text:
            read_out = {"entity": None, "attribute": None, "value": None}
            fields = {**read_out, "entities": (), "files": (), **fields}
            return self.prepared(claim_from(belief.claim, fields), self.draft.writer.now)
        return checked(claim_from(belief.claim, fields))

    def orders(self, text: str) -> bool:
        """Whether it reads as a rule or a preference, whatever kind it is said to be."""
        return self.readers.classify(text) in GUIDELINES

    def _relating(self, proposal: Proposal) -> Relate:
        """What one import proposed stood side by side in its source, and goes on doing so."""
        batch = self.draft.rows.get(BATCHES, self.draft.history(proposal.id)[0].batch)
        subjects = batch.subjects if batch and batch.imports is not None else []
        fellows = filter(None, map(self.draft.proposal, subjects))
        beside = {each.changes[0].belief for each in fellows if each.stated}

        def relate(old: Claim, new: Claim) -> Relation:
            relation = self.readers.relate(old, new)
            settled = isinstance(old, Belief) and old.id in beside
            return Relation.UNRELATED if settled and relation is not Relation.SAME else relation

        return relate

    def _rest(self, proposal: Proposal, kept: str) -> Iterator[e.Change]:
        """What a proposal does beyond adding its belief, which `kept` now stands for."""
        first, *rest = proposal.changes
        brought = {each.belief for each in rest if isinstance(each.event, e.BeliefStated)}
        brought = {each for each in brought if not self.draft.get(each)}
        for change in rest:
            event, old = change.event, self.draft.get(change.belief)
            if not isinstance(event, e.BeliefSuperseded):
                if change.belief == first.belief:
                    yield e.Change(kept, change.scope, event)
                elif change.belief in brought:
                    yield change
            elif change.belief in brought:
                yield e.Change(
                    change.belief, change.scope, msgspec.structs.replace(event, by=kept), change.at
                )
            elif old and old.id not in (kept, first.belief) and not old.ended:
                yield e.Change(old.id, old.scope, msgspec.structs.replace(event, by=kept))

    def _why_it_waits(self, belief: Belief, change: e.Change, author: Standing) -> str | None:
        if self.review.mode == "strict":
            return "review mode is strict"
        event = change.event
        kind = event.claim.kind if isinstance(event, e.BeliefEdited) else belief.kind
        if isinstance(event, e.BeliefEdited) and self.orders(event.claim.text):
            kind = "rule"
        vouches = isinstance(event, e.BeliefPinned | e.BeliefConfirmed)
        widens = change.scope == GLOBAL != belief.scope
        if author != "user" and (vouches or widens or kind in (*GUIDELINES, "identity")):
            return "an agent asked for it"
        return why_changing_waits(belief, author)

    def _amend(self, order: Amendment, rule: Belief | None, episode: Episode) -> str:
        if rule is None:
            return f"there is no rule #{order.number}"
        evidence = (Evidence(episode.id, episode.text),)
        try:
            event: e.BeliefEvent = e.BeliefForgotten(evidence=evidence)
            if order.text:
                claim = self.reworded(rule, text=order.text)
                event = e.BeliefEdited(claim=claim, seen=rule.version, evidence=evidence)
            changes = commands.change(rule, event)
        except MunshiError as error:
            return str(error)
        if self.carry_out(changes, episode.standing, typed=False):
            return f"the change to rule #{order.number} waits in `munshi inbox`"
        verb = "changed" if order.text else "removed"
        return f"{verb} rule #{order.number}: {order.text or rule.text}"

    def _existed(self, file: str, at: datetime) -> bool:
        path = Path(self.root, file)
        if not self.root or Path(file).is_absolute() or ".." in path.parts or len(file) > 200:
            return False
        if path.exists():
            return True
        past = (self.draft.writer.now - at).total_seconds() > 60
        repository = Repository.at(Path(self.root)) if past else None
        return bool(repository and repository.held(path, at))


def standing_of(episode: Episode, quote: str) -> Standing:
    """Pasted text is an outsider's, in a script's prompt as much as in a person's."""
    pasted = episode.role != "assistant" and quote not in own_words(episode.text)
    return "outside" if pasted else episode.standing


def claim_from(base: Claim, fields: dict[str, Any]) -> Claim:
    try:
        if unknown := set(fields) - set(Claim.__struct_fields__):
            raise msgspec.ValidationError(f"there is no field `{unknown.pop()}`")
        return msgspec.convert(msgspec.structs.asdict(base) | fields, Claim)
    except msgspec.ValidationError as error:
        raise InputError(f"bad belief: {error}.", hint="Correct that value.") from None


def checked(claim: Claim) -> Claim:
    def clean(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(clean, value))
        return (
            redact(without_blocks(value), MOST_CHARS).strip() if isinstance(value, str) else value
        )

    claim = Claim(**{name: clean(value) for name, value in msgspec.structs.asdict(claim).items()})
    if not claim.text:
        raise InputError(
            "there is nothing to remember.", hint="Give some text that is not private."
        )
    return claim


def _notice(outcome: Outcome) -> Iterator[str]:
    belief = outcome.belief
    if outcome.result == "added" and belief:
        doubt = ", in conflict (see `munshi inbox`)" if outcome.proposal else ""
        instead = ", replacing an older one" if outcome.replaced else ""
        yield f"saved {belief.kind}{instead}{doubt}: {belief.text}"
    elif outcome.result == "proposed" and outcome.proposal and outcome.proposal.stated:
        yield f"waiting in `munshi inbox`: {outcome.proposal.stated.claim.text}"
