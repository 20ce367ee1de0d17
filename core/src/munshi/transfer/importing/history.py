"""What earlier imports made of a source's beliefs.

Each time that an import takes or follows a belief, it leaves a mark of how that stood in the
source. The first mark is keyed by the source's id, and each later one by the mark before it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.events import BeliefCarried, SourceState
from munshi.projects.model import Project
from munshi.store.log.envelope import Record
from munshi.store.log.log import Writer
from munshi.text.times import parse_time
from munshi.transfer.importing.run import ImportRun
from munshi.transfer.importing.status import waits
from munshi.transfer.items import SourceBelief


class ImportStep(NamedTuple):
    belief: str
    batch: str
    event: BeliefCarried


@dataclass
class ImportSteps:
    """The marks of one of the source's beliefs."""

    next_key: bytes = b""
    marks: list[ImportStep] = field(default_factory=list)
    purged: bool = False


@dataclass(frozen=True)
class ImportHistory:
    run: ImportRun

    def trail(self, item: SourceBelief, project: Project) -> ImportSteps:
        store, trail = self.run.engine.store, ImportSteps()
        scopes = (GLOBAL,) if item.everywhere else project.scopes
        keys = [store.log.digest("belief", s, self.run.result.format, item.id) for s in scopes]
        record, trail.next_key = self.run.find(keys)
        while record:
            self._add(record, trail)
            record, trail.next_key = self.run.find([store.log.digest("belief after", record.id)])
        return trail

    def has_changed(self, item: SourceBelief, trail: ImportSteps) -> bool:
        """An older copy of the source may show an earlier state, so a return needs a later date."""
        state, last = self.state(item), trail.marks[-1].event
        if state == last.state:
            return False
        if all(state != each.event.state for each in trail.marks):
            return True
        return bool(item.updated and (not last.updated or parse_time(item.updated) > last.updated))

    def leave(
        self,
        writer: Writer,
        item: SourceBelief,
        trail: ImportSteps,
        scope: str,
        belief: str,
        proposal: str | None = None,
    ) -> None:
        updated = item.updated and parse_time(item.updated)
        mark = BeliefCarried(state=self.state(item), updated=updated, proposal=proposal)
        writer.append(mark, scope, subject=belief, key=trail.next_key)

    def state(self, item: SourceBelief) -> SourceState:
        digest = self.run.engine.store.log.digest
        return SourceState(
            wording=digest(ascii(item.claim.text)).hex()[:16],
            status=digest(item.status, ascii(item.superseded_by)).hex()[:16],
            pinned=item.pinned,
            waits=waits(item, self.run),
        )

    def _add(self, record: Record, trail: ImportSteps) -> None:
        event = self.run.engine.store.codec.decode(record)
        if isinstance(event, BeliefCarried) and record.subject:
            trail.marks.append(ImportStep(record.subject, record.batch, event))
        else:
            trail.purged = True
