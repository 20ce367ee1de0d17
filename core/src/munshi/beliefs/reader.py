"""Reading the beliefs and proposals that one project sees."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, islice

from msgspec.structs import replace

from munshi.base.errors import only
from munshi.base.sight import Sight
from munshi.beliefs import events as e
from munshi.beliefs import projection as p
from munshi.beliefs.fold import Proposal, fold_belief, with_contest_settled
from munshi.beliefs.model import GUIDELINES, LIVE_STATUSES, Belief, Claim, plain
from munshi.beliefs.reach import stays_home
from munshi.beliefs.shortlist import ASIDE, RECENT, SHORTLIST, STANDING
from munshi.store.projections.contract import Rows

_NEIGHBOURS = 40
_SETTLED_NEIGHBOURS = 5  # Such a one matters only if it is repeated, and then it is very near.
_COMMON_TERM = 300  # A term that more beliefs than this share says little about any of them.

Reference = str | int
"""A belief's id, any unique start of it, or a rule's number."""


class BeliefReader:
    """Looks up beliefs in the rows of their projection, as they are now or were at `as_of`."""

    def __init__(self, rows: Rows, scopes: Sequence[str], as_of: datetime | None = None) -> None:
        self.rows = rows
        self.scopes = scopes
        self.as_of = as_of

    def get(self, belief_id: str) -> Belief | None:
        belief = with_contest_settled(self._folded(belief_id), self._folded)
        if belief and isinstance(self.scopes, Sight) and belief.scope in self.scopes.borrowed:
            # Its files are in another checkout, so their absence here says nothing.
            return None if stays_home(belief) else replace(belief, files=())
        return belief

    def all(self) -> list[Belief]:
        """List every belief, the oldest first, with the live rules and preferences numbered."""
        return self.listed(filter(None, map(self.get, self._filed("", limit=None))))

    def shortlist(self, latest: int, counts: Callable[[Belief], bool]) -> list[Belief]:
        """List at least the standing beliefs, and the `latest` that count of each recent sort.

        They come as from `all`, but the time taken does not grow with the others.
        """
        if not self._is_shelved():
            return self.all()
        found = list[Belief]()
        for scope in self.scopes:
            found += self._shelved(scope, STANDING)
            for shelf in {*RECENT.values()}:
                found += islice(filter(counts, self._shelved(scope, shelf)), latest)
        return self.listed(found)

    def unsourced(self) -> list[Belief]:
        """List at least the beliefs that quote an episode, and do not say what extracted them."""
        if not self._is_shelved():
            return self.all()
        ids = chain.from_iterable(self.rows.scan(p.UNSOURCED, scope) for scope in self.scopes)
        return list(filter(None, map(self.get, ids)))

    def set_aside(self) -> list[Belief]:
        """List the beliefs that an upgrade set aside, the oldest first."""
        if not self._is_shelved():
            return [belief for belief in self.all() if belief.set_aside]
        return self.listed(b for scope in self.scopes for b in self._shelved(scope, ASIDE))

    def with_term(self, term: str) -> list[str]:
        """List the ids of the beliefs that hold a term, ended ones too."""
        return self._filed(term, None)

    def _shelved(self, scope: str, shelf: str) -> Iterable[Belief]:
        return filter(None, map(self.get, self.rows.scan(SHORTLIST, scope, shelf)))

    def _is_shelved(self) -> bool:
        """The past has no shortlist. Nor have the older rows that serve hooks during a rebuild."""
        return not self.as_of and any(self.rows.scan(SHORTLIST))

    def listed(self, found: Iterable[Belief]) -> list[Belief]:
        """Put beliefs in order, the oldest first, and number the live rules and preferences."""
        numbers = {belief_id: number for number, belief_id in enumerate(self._numbered(), 1)}
        return [
            replace(belief, number=numbers.get(belief.id))
            if belief.kind in GUIDELINES and belief.status in LIVE_STATUSES
            else belief
            for belief in sorted(found, key=lambda belief: (belief.at, belief.id))
        ]

    def by_number(self, number: int) -> Belief | None:
        """Return the rule that has a number or had it, or the one that this was merged into."""
        numbered = self._numbered()
        belief = self.get(numbered[number - 1]) if 0 < number <= len(numbered) else None
        if belief and belief.merged and belief.superseded_by:
            return self.get(belief.superseded_by) or belief
        return replace(belief, number=number) if belief and not belief.ended else belief

    def require(self, reference: str | int) -> Belief:
        """Find one belief by a rule's number or by any unique start of its id, or raise."""
        reference = str(reference).strip().lower()
        if number := re.fullmatch(r"#?(\d{1,9})", reference):
            found = [self.by_number(int(number[1]))]
        else:
            stored = list(islice(self.rows.scan(p.BELIEFS, starting=reference), 9))
            found = [self.get(belief.id) for belief in stored if reference]
        return only(list(filter(None, found)), "belief", reference, "beliefs --all")

    def near(self, claim: Claim, settled: Container[str] = ()) -> list[Belief]:
        """List the beliefs that a claim may repeat or contradict, ended ones too.

        It contradicts none of those that are `settled`, so of them only likely repeats are listed.
        """
        nearest = self._nearest(claim, "")
        fellows, terms = [each for each in nearest if each in settled], {*p.lookup_terms(claim)}
        spared = {*fellows[_SETTLED_NEIGHBOURS:]}
        found = (self.get(each) for each in nearest if each not in spared)
        found = (b for b in found if b and (b.id not in settled or _may_repeat(terms, b)))
        sight = Sight.of(self.scopes)
        beyond = sight.borrowed if stays_home(claim) else sight.inherited
        return [belief for belief in found if belief and belief.scope not in beyond]

    def reworded_from(self, claim: Claim) -> list[Belief]:
        """List the live beliefs of the user's that once said just this, and now say otherwise."""
        found = map(self.get, self.rows.scan(p.WORDED, p.wording_digest(claim)))
        here = (b for b in found if b and b.scope in self.scopes and not b.ended)
        return [b for b in here if b.trust == "user" and plain(b.text) != plain(claim.text)]

    @cached_property
    def any_ended(self) -> bool:
        return bool(self._filed(p.ENDED, 1))

    def ended_with(self, words: Iterable[str]) -> list[Belief]:
        """List the ended beliefs that hold any of these terms, those with the most first."""
        shared = Counter(i for word in words for i in self._filed(p.ENDED + word, _COMMON_TERM))
        found = (self.get(belief_id) for belief_id, _ in shared.most_common(_NEIGHBOURS // 4))
        return [belief for belief in found if belief and belief.ended]

    def history(self, subject: str) -> list[e.Step]:
        return p.history(self.rows, subject)

    def citing(self, episode: str) -> list[p.Citation]:
        return list(self.rows.scan(p.CITATIONS, episode))

    def summaries_of(self, episode: str) -> list[Belief]:
        return list(filter(None, map(self.get, self.rows.scan(p.SUMMARIES, episode))))

    def citing_words(self, episode: str, words: str) -> list[str]:
        """List the beliefs and proposals that were made of these words, whatever became of them."""
        cited = self.citing(episode)
        return [x.subject for x in cited if x.quote in words or words in x.quote]

    def proposal(self, proposal_id: str) -> Proposal | None:
        return self.rows.get(p.PROPOSALS, proposal_id)

    def proposals(self) -> list[Proposal]:
        """List every proposal, resolved ones too, the oldest first."""
        ours = {*self.scopes} - Sight.of(self.scopes).borrowed
        seen = (x for x in self.rows.scan(p.PROPOSALS) if x.scope in ours)
        return sorted(seen, key=lambda x: (x.at, x.changes[0].at or x.at, x.id))

    def proposals_near(self, claim: Claim) -> list[Proposal]:
        """List the proposals whose new belief a claim may repeat, the nearest first."""
        found = filter(None, map(self.proposal, self._nearest(claim, p.PROPOSED)))
        return [x for x in found if x.scope not in Sight.of(self.scopes).borrowed]

    def proposals_about(self, belief_id: str) -> list[Proposal]:
        """List the proposals whose first change is to this belief."""
        return list(filter(None, map(self.proposal, self._filed(p.ABOUT + belief_id, None))))

    def proposals_changing(self, belief_id: str) -> list[Proposal]:
        """List the proposals that would change this belief in any way, the oldest first."""
        found = filter(None, map(self.proposal, self._filed(p.CHANGES + belief_id, None)))
        return sorted(found, key=lambda x: (x.at, x.id))

    def _numbered(self) -> list[str]:
        """List the ids of all that have ever been rules here. A number is a place in this list."""
        places = sorted(row for scope in self.scopes for row in self.rows.scan(p.RULES, scope))
        return list(dict.fromkeys(belief_id for _, belief_id in places))

    def _folded(self, belief_id: str) -> Belief | None:
        if self.as_of:
            return fold_belief(belief_id, self.history, self.as_of)
        return self.rows.get(p.BELIEFS, belief_id)

    def _filed(self, term: str, limit: int | None) -> list[str]:
        return list(chain.from_iterable(self._in(scope, term, limit) for scope in self.scopes))

    def _in(self, scope: str, term: str, limit: int | None) -> list[str]:
        return list(islice(self.rows.scan(p.INDEX, scope, term), limit))

    def _sharing(self, term: str, limit: int | None) -> list[str]:
        """List what is filed under one of a claim's terms."""
        return self._filed(term, limit)

    def _nearest(self, claim: Claim, prefix: str) -> list[str]:
        """Find the ids that share most with a claim. A rare term counts for more."""
        weights, common = dict[str, int](), []

        def credit(filed: list[str], weight: int) -> None:
            shared = {subject: weights[subject] + weight for subject in weights.keys() & filed}
            weights.update(dict.fromkeys(filed, weight))  # This is quicker than a loop.
            weights.update(shared)

        for term in p.lookup_terms(claim) if self._filed(prefix, 1) else ():
            if term.startswith("="):
                credit(self._sharing(prefix + term, None), _COMMON_TERM**2)
            elif len(filed := self._sharing(prefix + term, _COMMON_TERM)) >= _COMMON_TERM:
                common.append(filed)
            elif filed:
                credit(filed, _COMMON_TERM // len(filed))
        for filed in common if len(weights) < _NEIGHBOURS else ():
            credit(filed, 1)
        return sorted(weights, key=weights.__getitem__, reverse=True)[:_NEIGHBOURS]


def _may_repeat(terms: set[str], belief: Belief) -> bool:
    """Say whether a belief has a claim's wording or slot, or half the terms of the shorter."""
    theirs = {*p.lookup_terms(belief)}
    shared, words = terms & theirs, min(len(terms), len(theirs)) - 1  # One term is the wording.
    return any(term.startswith("=") for term in shared) or 2 * len(shared) >= words
