"""The handler's unit of work: the beliefs of one commit, before any projection has seen it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import cast

from munshi.beliefs import events as e
from munshi.beliefs import projection as p
from munshi.beliefs.fold import Proposal, fold_belief, fold_proposal
from munshi.beliefs.model import Belief
from munshi.beliefs.postings import Postings
from munshi.beliefs.reader import BeliefReader
from munshi.store.log.log import Writer
from munshi.store.projections.contract import Rows


class BeliefTransaction(BeliefReader):
    """A reader that also appends, and sees what it has appended."""

    def __init__(
        self, rows: Rows, scopes: Sequence[str], writer: Writer, postings: Postings | None = None
    ) -> None:
        super().__init__(rows, scopes)
        self._writer, self._postings = writer, postings
        self._steps: defaultdict[str, list[e.Step]] = defaultdict(list)
        self._beliefs: dict[str, Belief | None] = {}
        self._proposals: dict[str, Proposal] = {}
        self._index: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def append_change(self, change: e.Change) -> None:
        """Append a change, dated after the belief's earlier ones even if the clock was put back.

        Only this one event takes the later date, so nothing new inherits a wrong clock's.
        """
        writer, now, at = self._writer, self._writer.now, change.at
        steps = self.history(change.belief)
        changed = (step.at for step in steps if not isinstance(step.event, e.BeliefStated))
        if (latest := max(changed, default=now)) > now:
            writer.now = at = latest + timedelta(microseconds=1)
        try:
            self._append(change.belief, change.scope, change.event, at)
        finally:
            writer.now = now
        edited = self._postings and isinstance(change.event, e.BeliefEdited)
        former = self._folded(change.belief) if edited else None
        belief = self._beliefs[change.belief] = fold_belief(change.belief, self.history)
        if isinstance(change.event, e.BeliefStated):
            self._add_to_index(p.index_keys(belief))
        elif self._postings and former and p.index_keys(former) != p.index_keys(belief):
            self._postings.refile()

    def append_to_proposal(
        self, proposal_id: str, scope: str, event: e.ProposalMade | e.ProposalResolved
    ) -> Proposal:
        """Append an event about a proposal, and return the proposal as it then stands."""
        self._append(proposal_id, scope, event, None)
        proposal = cast(Proposal, fold_proposal(proposal_id, self.history(proposal_id)))
        self._proposals[proposal_id] = proposal
        if isinstance(event, e.ProposalMade):
            self._add_to_index(p.index_keys(proposal))
        return proposal

    def history(self, subject: str) -> list[e.Step]:
        return super().history(subject) + self._steps.get(subject, [])

    def proposal(self, proposal_id: str) -> Proposal | None:
        return self._proposals.get(proposal_id) or super().proposal(proposal_id)

    def _append(self, subject: str, scope: str, event: e.HistoryEvent, at: datetime | None) -> None:
        sources = [evidence.episode for evidence in p.evidence_in(event)]
        if isinstance(event, e.ProposalMade):  # It holds the words of what it would edit or add.
            sources += [c.belief for c in event.changes if isinstance(c.event, e.WORDINGS)]
        record = self._writer.append(
            event, scope, at=at, subject=subject, sources=tuple(dict.fromkeys(sources))
        ).record
        self._steps[subject].append(e.Step(record.id, record.at, scope, record.batch, event))

    def _add_to_index(self, keys: set[p.IndexKey]) -> None:
        for scope, term, subject in keys:
            self._index[scope, term].append(subject)
        if self._postings:
            self._postings.add(keys)

    def _folded(self, belief_id: str) -> Belief | None:
        return self._beliefs.get(belief_id) or super()._folded(belief_id)

    def _filed(self, term: str, limit: int | None) -> list[str]:
        return super()._filed(term, limit) + self._newly_filed(term, limit)

    def _sharing(self, term: str, limit: int | None) -> list[str]:
        if self._postings is None:
            return self._filed(term, limit)
        found = list[str]()
        for scope in self.scopes:
            load = partial(self._in, scope, term, limit)
            found += self._postings.under(scope, term, load)[:limit]
        return found + self._newly_filed(term, limit)

    def _newly_filed(self, term: str, limit: int | None) -> list[str]:
        new = (self._index.get((scope, term), [])[:limit] for scope in self.scopes)
        return [subject for subjects in new for subject in subjects]
