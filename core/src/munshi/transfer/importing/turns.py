"""Importing turns, as they stream past."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice

from munshi.episodes.capture import turn_key
from munshi.episodes.model import EpisodeRecorded, Turn, recorded
from munshi.episodes.projection import CAPTURED_BY_HOOK, POSITIONS, words_digest
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.store.log.envelope import Record, new_id
from munshi.store.projections.view import Progress
from munshi.transfer.importing.copies import Copies
from munshi.transfer.importing.run import ImportRun

DELETED = "[deleted]"

_PER_COMMIT = 200  # Hooks wait for the write lock meanwhile.


@dataclass
class TurnImporter:
    run: ImportRun
    witness: Callable[[Record, EpisodeRecorded], None] = lambda *_: None
    """Told of each episode that stands for a turn, whether it is new or not."""
    _occurrences: Counter[int] = field(default_factory=Counter)
    _previewed: set[bytes] = field(default_factory=set)

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self.run)

    def take(self, turns: Iterable[Turn], progress: Progress) -> None:
        run = self.run
        for checkout, alike in groupby(turns, run.places.of_turn):
            while some := [run.engine.cleaned(t, run.standing) for t in islice(alike, _PER_COMMIT)]:
                self._take(checkout, some)
                progress(len(some))

    def _take(self, checkout: Checkout, turns: list[Turn]) -> None:
        run, result = self.run, self.run.result
        project = run.engine.recognise(run.engine.store, checkout)
        kept = [turn for turn in turns if turn.text and project.capture]
        result.skipped += len(turns) - len(kept)
        wanted = [turn for turn in kept if not run.declines.cover(turn)]
        result.kept_out += len(kept) - len(wanted)
        tombstones = run.tombstones()
        allowed = [(x, clean) for x in wanted if (clean := tombstones.admit(x, project.scopes))]
        result.purged += len(wanted) - len(allowed)
        new = dict(self._new(project, allowed))
        result.known += len(allowed) - len(new)
        if result.applied and new:
            with run.writing(checkout) as (writer, project):
                latest = run.tombstones()  # A purge may have ended while this waited.
                for key, turn in new.items():
                    if (
                        clean := turn
                        if latest is tombstones
                        else latest.admit(turn, project.scopes)
                    ):
                        event = recorded(clean, imported=True)
                        entry = writer.append(
                            event, project.id, at=turn.at, subject=new_id(), key=key
                        )
                        self.witness(entry.record, event)
        elif new:
            self._previewed.update(key for key, turn in new.items() if turn.id)
        if new:
            result.added += len(new)
            run.count(checkout.root or checkout.name, len(new))

    def _new(
        self, project: Project, turns: list[tuple[Turn, Turn]]
    ) -> Iterator[tuple[bytes, Turn]]:
        """Each turn comes as its source has it, which gives its key, and as purges leave it."""
        store, result, fresh = self.run.engine.store, self.run.result, dict[bytes, Turn]()
        tombstones = self.run.tombstones()
        turns = [pair for pair in turns if not self._copies.is_known(project, pair[1])]
        with store.read_head("episodes") as rows:
            for source, turn in turns:
                if turn.copy_of and rows.get(POSITIONS, turn.copy_of):
                    continue
                words = words_digest(turn.session, turn.role, turn.text)
                heard = rows.get(CAPTURED_BY_HOOK, words) if turn.session else 0
                if heard and self._count(project.id, words) <= heard:
                    continue  # A hook captured it as it was said.
                when = turn.at.isoformat() if turn.at else ""
                words = words_digest(source.session, source.role, source.text)
                which = "" if turn.id else str(self._count(project.id, words, when))
                keys = [turn_key(store, s, source, s, words, when, which) for s in project.scopes]
                record, key = self.run.find(keys)
                record = record or self._masked_since(
                    project, source, tombstones.former_keys(source), int(which or 0)
                )
                if record:
                    event = store.codec.decode(record)
                    if isinstance(event, EpisodeRecorded) and event.imported:
                        result.differing += event.text != turn.text and DELETED not in turn.text
                        self.witness(record, event)
                elif key in fresh or key in self._previewed:
                    result.differing += fresh.get(key, turn).text != turn.text
                else:
                    fresh[key] = turn
        return iter(fresh.items())

    def _masked_since(
        self, project: Project, turn: Turn, keys: list[bytes], occurrence: int
    ) -> Record | None:
        """Find a turn that was imported with a secret in it, and so under another key."""
        found = (self.run.find([key])[0] for key in keys)
        alike = [x for x in found if x and x.scope in project.scopes and turn.at in (None, x.at)]
        return alike[occurrence - 1] if 0 < occurrence <= len(alike) else None

    def _count(self, *what: str) -> int:
        self._occurrences[hash(what)] += 1
        return self._occurrences[hash(what)]
