"""The beliefs that one project sees, to read from and to decide on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import cast

from msgspec.structs import replace

from munshi.beliefs import events as e
from munshi.beliefs import projection as p
from munshi.beliefs.fold import Proposal, fold_belief, fold_proposal
from munshi.beliefs.model import GUIDELINES, STANDING, Belief, Claim
from munshi.errors import only
from munshi.log.envelope import new_id
from munshi.log.log import Writer
from munshi.projections.contract import Rows

_NEIGHBOURS = 40
_COMMON_TERM = 300  # A term that more beliefs than this share says little about any of them.


class Ledger:
    def __init__(self, rows: Rows, scopes: Sequence[str], as_of: datetime | None = None) -> None:
        self.rows = rows
        self.scopes = scopes
        self.as_of = as_of

    def get(self, belief_id: str) -> Belief | None:
        belief = self._folded(belief_id)
        if belief and belief.status == "contested" and belief.rivals:
            rivals = filter(None, map(self._folded, belief.rivals))
            if not any(rival.status == "contested" for rival in rivals):
                return replace(belief, status="active", rivals=())  # The quarrel is over.
        return belief

    def all(self) -> list[Belief]:
        """Oldest first, with the standing rules and preferences numbered."""
        found = filter(None, map(self.get, self._filed("", most=None)))
        beliefs = sorted(found, key=lambda belief: (belief.at, belief.id))
        listed = [b.id for b in beliefs if b.kind in GUIDELINES and b.status in STANDING]
        numbers = {belief_id: number for number, belief_id in enumerate(listed, 1)}
        return [replace(b, number=numbers[b.id]) if b.id in numbers else b for b in beliefs]

    def require(self, reference: str | int) -> Belief:
        """By a rule's number, or by any unique start of an id."""
        reference = str(reference).strip().lower()
        if number := re.fullmatch(r"#?(\d{1,9})", reference):
            found = [belief for belief in self.all() if belief.number == int(number[1])]
        else:
            stored = list(islice(self.rows.scan(p.BELIEFS, starting=reference), 9))
            found = list(filter(None, (self.get(belief.id) for belief in stored if reference)))
        return only(found, "belief", reference, "beliefs --all")

    def near(self, claim: Claim) -> list[Belief]:
        """The beliefs that a claim may repeat or contradict, ended ones too."""
        return list(filter(None, map(self.get, _nearest(claim, self._filed))))

    @cached_property
    def any_ended(self) -> bool:
        return bool(self._filed(p.ENDED, 1))

    def ended_with(self, words: Iterable[str]) -> list[Belief]:
        """The beliefs that have ended and hold any of these terms, most first."""
        shared = Counter(i for word in words for i in self._filed(p.ENDED + word, _COMMON_TERM))
        found = (self.get(belief_id) for belief_id, _ in shared.most_common(_NEIGHBOURS // 4))
        return [belief for belief in found if belief and belief.ended]

    def history(self, subject: str) -> list[e.Step]:
        return p.history(self.rows, subject)

    def citing(self, episode: str) -> list[p.Citation]:
        return list(self.rows.scan(p.CITATIONS, episode))

    def proposals(self) -> list[Proposal]:
        """Oldest first, resolved ones too."""
        seen = (each for each in self.rows.scan(p.PROPOSALS) if each.scope in self.scopes)
        return sorted(seen, key=lambda each: (each.at, each.changes[0].at or each.at, each.id))

    def _folded(self, belief_id: str) -> Belief | None:
        if self.as_of:
            return fold_belief(belief_id, self.history(belief_id), self.as_of)
        return self.rows.get(p.BELIEFS, belief_id)

    def _filed(self, term: str, most: int | None) -> list[str]:
        found = (islice(self.rows.scan(p.INDEX, scope, term), most) for scope in self.scopes)
        return [belief_id for each in found for belief_id in each]


class Draft(Ledger):
    """A ledger inside a commit. It sees its own changes, which no projection has yet."""

    def __init__(self, rows: Rows, scopes: Sequence[str], writer: Writer) -> None:
        super().__init__(rows, scopes)
        self.writer = writer
        self.next_proposal: str | None = None
        """An id for it, where another machine may be making the very same one."""
        self._steps: defaultdict[str, list[e.Step]] = defaultdict(list)
        self._beliefs: dict[str, Belief | None] = {}
        self._index: defaultdict[str, list[str]] = defaultdict(list)
        self._proposals: dict[str, Proposal] | None = None
        self._proposed: defaultdict[str, list[str]] = defaultdict(list)
        self._proposals_indexed = 0

    def apply(self, changes: Iterable[e.Change]) -> None:
        for change in changes:
            self._append_in_order(change)
            belief = fold_belief(change.belief, self.history(change.belief))
            self._beliefs[change.belief] = belief
            if belief and isinstance(change.event, e.BeliefStated):
                for term in ["", *p.lookup_terms(belief)]:
                    self._index[term].append(belief.id)

    def _append_in_order(self, change: e.Change) -> None:
        """Date a change after the belief's earlier changes, even if the clock was put back.

        Only this one event takes the later date, so nothing new inherits a wrong clock's.
        """
        now, steps = self.writer.now, self.history(change.belief)
        changed = (s.at for s in steps if not isinstance(s.event, e.BeliefStated))
        if (latest := max(changed, default=now)) <= now:
            self._append(change.belief, change.scope, change.event, change.at)
            return
        self.writer.now = latest + timedelta(microseconds=1)
        try:
            self._append(change.belief, change.scope, change.event, None)
        finally:
            self.writer.now = now

    def propose(
        self, reason: str, changes: Sequence[e.Change], otherwise: Sequence[e.Change] = ()
    ) -> Proposal:
        made = e.ProposalMade(reason=reason, changes=tuple(changes), otherwise=tuple(otherwise))
        # A proposal about a global belief waits where it arose, in sight of whoever caused it.
        subject, self.next_proposal = self.next_proposal or new_id(), None
        return self._step_proposal(subject, self.scopes[0], made)

    def resolve(self, proposal: Proposal, *, accepted: bool) -> Proposal:
        resolved = e.ProposalResolved(accepted=accepted)
        return self._step_proposal(proposal.id, proposal.scope, resolved)

    def history(self, subject: str) -> list[e.Step]:
        return super().history(subject) + self._steps.get(subject, [])

    def proposals(self) -> list[Proposal]:
        return list(self._known_proposals().values())

    def proposal(self, proposal_id: str) -> Proposal | None:
        return self._known_proposals().get(proposal_id)

    def proposals_near(self, claim: Claim) -> list[Proposal]:
        """Those that would add a belief which a claim may repeat, nearest first."""
        index = self._proposal_index()
        nearest = _nearest(claim, lambda term, most: index.get(term, [])[:most])
        return [self._known_proposals()[each] for each in nearest]

    def _proposal_index(self) -> dict[str, list[str]]:
        for proposal in islice(self._known_proposals().values(), self._proposals_indexed, None):
            for term in p.lookup_terms(proposal.stated.claim) if proposal.stated else ():
                self._proposed[term].append(proposal.id)
            self._proposals_indexed += 1
        return self._proposed

    def _known_proposals(self) -> dict[str, Proposal]:
        if self._proposals is None:
            self._proposals = {proposal.id: proposal for proposal in super().proposals()}
        return self._proposals

    def _step_proposal(self, subject: str, scope: str, event: e.LedgerEvent) -> Proposal:
        self._append(subject, scope, event, None)
        proposal = cast(Proposal, fold_proposal(subject, self.history(subject)))
        self._known_proposals()[subject] = proposal
        return proposal

    def _append(self, subject: str, scope: str, event: e.LedgerEvent, at: datetime | None) -> None:
        sources = [evidence.episode for evidence in p.evidence_in(event)]
        if isinstance(event, e.ProposalMade):  # It holds the words of what it would edit or add.
            sources += [each.belief for each in event.changes if hasattr(each.event, "claim")]
        record = self.writer.append(
            event, scope, at=at, subject=subject, sources=tuple(dict.fromkeys(sources))
        ).record
        self._steps[subject].append(e.Step(record.id, record.at, scope, record.batch, event))

    def _folded(self, belief_id: str) -> Belief | None:
        return self._beliefs.get(belief_id) or super()._folded(belief_id)

    def _filed(self, term: str, most: int | None) -> list[str]:
        return super()._filed(term, most) + self._index.get(term, [])[:most]


def _nearest(claim: Claim, filed_under: Callable[[str, int | None], list[str]]) -> list[str]:
    """The ids that share most with a claim. A rare term counts for more than a common one."""
    weights: Counter[str] = Counter()
    for term in p.lookup_terms(claim):
        exact = term.startswith("=")
        filed = filed_under(term, None if exact else _COMMON_TERM)
        for each in filed:
            weights[each] += _COMMON_TERM**2 if exact else _COMMON_TERM // len(filed)
    return [each for each, _ in weights.most_common(_NEIGHBOURS)]
