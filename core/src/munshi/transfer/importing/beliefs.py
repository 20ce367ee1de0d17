"""Importing a source's beliefs: sorting the news from the rest, and carrying it over."""

from collections.abc import Iterable
from itertools import groupby, islice

from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.claims import ClaimPreparer
from munshi.beliefs.postings import Postings
from munshi.beliefs.projection import BELIEFS
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.store.log.envelope import looks_like_id, new_id
from munshi.text.times import parse_time
from munshi.transfer.importing.changed_beliefs import follow, has_returned
from munshi.transfer.importing.evidence import EvidenceFinder
from munshi.transfer.importing.history import ImportHistory
from munshi.transfer.importing.lineage import Lineage, is_live
from munshi.transfer.importing.new_beliefs import (
    Counterparts,
    NewBeliefs,
    has_words,
    prepare_claims,
)
from munshi.transfer.importing.run import ImportRun
from munshi.transfer.importing.status import waits
from munshi.transfer.items import SourceBelief

_PER_COMMIT = 50  # Hooks wait for the write lock meanwhile.


class BeliefImporter:
    def __init__(
        self, run: ImportRun, items: Iterable[SourceBelief], evidence_finder: EvidenceFinder
    ) -> None:
        self._run, self._evidence_finder, self._marks = run, evidence_finder, ImportHistory(run)
        self._lineage = Lineage(items, run.engine.clock())
        self._ours = Counterparts(self._lineage)
        self._postings = Postings()

    def take(self) -> None:
        ordered = self._lineage.successors_first()
        groups = [
            (checkout, list(alike))
            for checkout, alike in groupby(ordered, lambda item: self._run.places(item.origin))
        ]
        for checkout, items in groups:
            self._find_counterparts(checkout, items)
        for checkout, items in groups:
            rest = iter(items)
            while some := list(islice(rest, _PER_COMMIT)):
                self._take(checkout, some)

    def _find_counterparts(self, checkout: Checkout, items: list[SourceBelief]) -> None:
        project = self._project(checkout)
        for item in items:
            if marks := self._marks.trail(item, project).marks:
                self._ours.add(item, marks[-1].belief)
            elif self._came_from_here(item):
                self._ours.add(item, item.id)

    def _take(self, checkout: Checkout, items: list[SourceBelief]) -> None:
        run, project = self._run, self._project(checkout)
        news = [self._cleaned(each, project) for each in items if self._is_news(each, project)]
        if not run.result.applied:
            for each in news:
                self._count(each, checkout, waits=waits(each, run))
        elif news:
            claims = run.engine.claims(checkout.root)
            prepared = prepare_claims(news, self._lineage, claims)
            store = run.engine.store
            with (
                run.writing(checkout, "beliefs") as (writer, project),
                self._postings.commit(store.log.head(), writer),
                run.engine.handler(store, writer, project.sees, self._postings) as handler,
            ):
                new_beliefs = NewBeliefs(
                    run, self._evidence_finder, self._ours, project, handler, prepared
                )
                for each in news:
                    self._carry(each, checkout, new_beliefs, claims)

    def _is_news(self, item: SourceBelief, project: Project) -> bool:
        """If it is not, the result counts why."""
        run, result, trail = self._run, self._run.result, self._marks.trail(item, project)
        if item.status == "forgotten" and not (trail.marks or trail.purged):
            return False  # It never came, so there is nothing to forget.
        if trail.purged or self._is_barred(item, project):
            result.purged += 1
        elif not (item.everywhere or project.capture) or not has_words(item):
            result.skipped += 1
        elif trail.marks:
            if self._marks.has_changed(item, trail):
                return True
            result.known += trail.marks[0].batch != run.batch
        elif self._waits_with_its_successor(item):
            pass
        elif not (is_live(item) or run.trusted):
            result.untrusted += 1
        elif self._came_from_here(item):
            result.known += 1
        else:
            return True
        return False

    def _carry(
        self, item: SourceBelief, checkout: Checkout, new_beliefs: NewBeliefs, claims: ClaimPreparer
    ) -> None:
        handler, trail = new_beliefs.handler, self._marks.trail(item, new_beliefs.project)
        if trail.marks and not has_returned(item, trail, handler.beliefs):
            follow(item, self._ours.successor_of(item), trail, self._marks, handler, claims)
            self._count(item, checkout, waits=False)
            belief, proposal = trail.marks[-1].belief, trail.marks[-1].event.proposal
        else:
            belief, proposal = self._state(item, checkout, new_beliefs)
        self._ours.add(item, belief)
        self._marks.leave(handler.writer, item, trail, new_beliefs.scope_of(item), belief, proposal)

    def _state(
        self, item: SourceBelief, checkout: Checkout, new_beliefs: NewBeliefs
    ) -> tuple[str, str | None]:
        """Returns the belief that stands for it, and the proposal if that has yet to make it."""
        outcome = new_beliefs.state(item)
        if outcome.result == "proposed" and outcome.proposal:
            self._count(item, checkout, waits=True)
            return outcome.proposal.changes[0].belief, outcome.proposal.id
        if outcome.result == "added":
            self._count(item, checkout, waits=False)
        else:
            self._run.result.known += 1
        # What was forgotten or rejected here has no counterpart, and its mark names none.
        return outcome.belief.id if outcome.belief else new_id(), None

    def _count(self, item: SourceBelief, checkout: Checkout, *, waits: bool) -> None:
        self._run.count(GLOBAL if item.everywhere else checkout.root or checkout.name)
        if waits:
            self._run.result.proposals += 1
        else:
            self._run.result.beliefs += 1

    def _cleaned(self, item: SourceBelief, project: Project) -> SourceBelief:
        tombstones, at = self._run.tombstones(), item.at and parse_time(item.at)
        kept = tombstones.cleaned(replace(item, origin=None), project.sees, at)
        return replace(item, claim=kept.claim, note=kept.note)

    def _is_barred(self, item: SourceBelief, project: Project) -> bool:
        scopes = (GLOBAL,) if item.everywhere else project.scopes
        at = item.at and parse_time(item.at)
        return bool(self._run.tombstones().mention([item.claim.text], scopes, at))

    def _waits_with_its_successor(self, item: SourceBelief) -> bool:
        successors = self._lineage.successors(item)
        return bool(successors and waits(successors[-1], self._run))

    def _came_from_here(self, item: SourceBelief) -> bool:
        if not looks_like_id(item.id):
            return False
        with self._run.engine.store.read_head("beliefs") as rows:
            return rows.get(BELIEFS, item.id) is not None

    def _project(self, checkout: Checkout) -> Project:
        return self._run.engine.recognise(self._run.engine.store, checkout)
