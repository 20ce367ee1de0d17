"""Importing a source's beliefs: sorting the news from the rest, and carrying it over."""

from collections.abc import Iterable
from itertools import groupby, islice

from msgspec.structs import replace

from munshi.beliefs.claims import ClaimPreparer
from munshi.beliefs.projection import BELIEFS
from munshi.episodes.checkout import Checkout
from munshi.episodes.projects import Project
from munshi.formats.items import SourceBelief
from munshi.importing.following import follow, has_returned
from munshi.importing.lineage import Lineage, is_live
from munshi.importing.marks import Marks
from munshi.importing.run import Run
from munshi.importing.standing import waits
from munshi.importing.stating import Counterparts, Stater, has_words, prepare_claims
from munshi.importing.witnesses import Witnesses
from munshi.log.envelope import GLOBAL, looks_like_id, new_id
from munshi.text.times import parse_time

_PER_COMMIT = 50  # Hooks wait for the write lock meanwhile.


class BeliefImporter:
    def __init__(self, run: Run, items: Iterable[SourceBelief], witnesses: Witnesses) -> None:
        self._run, self._witnesses, self._marks = run, witnesses, Marks(run)
        self._lineage = Lineage(items, run.engine.clock())
        self._ours = Counterparts(self._lineage)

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
            with (
                run.writing(checkout, "beliefs") as (writer, project),
                run.engine.handler(run.engine.store, writer, project.sees) as handler,
            ):
                stater = Stater(run, self._witnesses, self._ours, project, handler, prepared)
                for each in news:
                    self._carry(each, checkout, stater, claims)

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
        elif self._waits_with_its_heir(item):
            pass
        elif not (is_live(item) or run.trusted):
            result.untrusted += 1
        elif self._came_from_here(item):
            result.known += 1
        else:
            return True
        return False

    def _carry(
        self, item: SourceBelief, checkout: Checkout, stater: Stater, claims: ClaimPreparer
    ) -> None:
        handler, trail = stater.handler, self._marks.trail(item, stater.project)
        if trail.marks and not has_returned(item, trail, handler.beliefs):
            follow(item, self._ours.heir_of(item), trail, self._marks, handler, claims)
            self._count(item, checkout, waits=False)
            belief, proposal = trail.marks[-1].belief, trail.marks[-1].event.proposal
        else:
            belief, proposal = self._state(item, checkout, stater)
        self._ours.add(item, belief)
        self._marks.leave(handler.writer, item, trail, stater.scope_of(item), belief, proposal)

    def _state(
        self, item: SourceBelief, checkout: Checkout, stater: Stater
    ) -> tuple[str, str | None]:
        """Returns the belief that stands for it, and the proposal if that has yet to make it."""
        outcome = stater.state(item)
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
        stones, at = self._run.tombstones(), item.at and parse_time(item.at)
        kept = stones.cleaned(replace(item, origin=None), project.sees, at)
        return replace(item, claim=kept.claim, note=kept.note)

    def _is_barred(self, item: SourceBelief, project: Project) -> bool:
        scopes = (GLOBAL,) if item.everywhere else project.scopes
        at = item.at and parse_time(item.at)
        return bool(self._run.tombstones().mention([item.claim.text], scopes, at))

    def _waits_with_its_heir(self, item: SourceBelief) -> bool:
        heirs = self._lineage.heirs(item)
        return bool(heirs and waits(heirs[-1], self._run))

    def _came_from_here(self, item: SourceBelief) -> bool:
        if not looks_like_id(item.id):
            return False
        with self._run.engine.store.read_head("beliefs") as rows:
            return rows.get(BELIEFS, item.id) is not None

    def _project(self, checkout: Checkout) -> Project:
        return self._run.engine.recognise(self._run.engine.store, checkout)
