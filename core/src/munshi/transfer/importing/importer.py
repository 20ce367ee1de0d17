"""One import from a file or a folder, from the first reading to the last commit."""

import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from munshi.base.errors import InputError
from munshi.beliefs.model import Claim
from munshi.episodes.model import Turn, require_whole
from munshi.store.log.envelope import new_id
from munshi.store.projections.view import Progress
from munshi.tasks.projection import TaskAdded, TaskTicked
from munshi.text.redaction import redact
from munshi.text.times import parse_time
from munshi.transfer.format import Format, Transcripts
from munshi.transfer.importing.beliefs import BeliefImporter
from munshi.transfer.importing.evidence import EvidenceFinder
from munshi.transfer.importing.rewinds import standing_turns
from munshi.transfer.importing.run import ImportRun
from munshi.transfer.importing.turns import DELETED, TurnImporter
from munshi.transfer.items import Item, SourceBelief, SourceDeletion, SourceTask
from munshi.transfer.retelling import Retelling
from munshi.transfer.retold import Overlap

_SHORTEST_DELETION = 12  # Less could be part of anything.


@dataclass
class _Survey:
    """All that the source holds but its turns, which may not fit in memory."""

    origins: set[str] = field(default_factory=set)
    beliefs: list[SourceBelief] = field(default_factory=list)
    tasks: list[SourceTask] = field(default_factory=list)
    deletions: list[SourceDeletion] = field(default_factory=list)


def import_source(run: ImportRun, format: Format, source: Path, progress: Progress) -> None:
    result, places, unread = run.result, run.places, dict[str, None]()
    reader = copy.copy(format)
    reader.skip = lambda error: unread.setdefault(redact(str(error), 600))
    streaming = isinstance(reader, Transcripts)
    survey = _survey(_items(reader, source)) if result.applied or not streaming else _Survey()
    # The projects of another tool's store stay apart, whichever one this is run for.
    retelling = isinstance(reader, Retelling)
    several = len(survey.origins) > 1 and (bool(survey.beliefs) or retelling)
    places.gather &= not several
    places.adopt = not (several or retelling) and (source.is_file() or not streaming)
    for origin in sorted(survey.origins):
        places(origin)
    if result.applied:
        _check_mapping(run)

    evidence_finder, cut = EvidenceFinder(survey.beliefs), _cutter(survey.deletions)
    passed_over = Counter[str]()  # Only on this reading, or the survey would double each count.
    reader.passed_over = lambda kind: passed_over.update([kind])
    turns: Iterator[Turn] = (each for each in _items(reader, source) if isinstance(each, Turn))
    turns = standing_turns(run, turns)
    if retelling:
        turns = Overlap(run).new_in_retelling(turns)
    elif streaming:
        turns = Overlap(run).new_in_transcripts(turns)
    kept = (replace(each, text=cut.sub(DELETED, each.text)) if cut else each for each in turns)
    TurnImporter(run, evidence_finder.hear).take(kept, progress)
    gone = [
        SourceBelief(
            id=each.id,
            claim=Claim(text=DELETED),
            status="forgotten",
            origin=each.origin,
            everywhere=each.everywhere,
        )
        for each in survey.deletions
    ]
    BeliefImporter(run, [*survey.beliefs, *gone], evidence_finder).take()
    for task in survey.tasks:
        _take_task(run, task)
    result.deleted, result.unread, result.matches = len(gone), list(unread), places.matches
    result.passed_over = {redact(kind, 100): n for kind, n in passed_over.most_common()}
    _check_mapping(run)


def _items(reader: Format, source: Path) -> Iterator[Item]:
    try:
        for each in reader.read(source):
            yield require_whole(each) if isinstance(each, Turn) else each
    except OSError as error:
        raise InputError(f"cannot read {source}: {error}", hint="Check its permissions.") from error


def _survey(items: Iterator[Item]) -> _Survey:
    survey = _Survey()
    for each in items:
        if each.origin:
            survey.origins.add(each.origin)
        if isinstance(each, SourceBelief):
            survey.beliefs.append(each)
        elif isinstance(each, SourceTask):
            survey.tasks.append(each)
        elif isinstance(each, SourceDeletion):
            survey.deletions.append(each)
    return survey


def _check_mapping(run: ImportRun) -> None:
    if run.places.matches and (unused := run.places.unused()):
        names = ", ".join(each.source for each in run.places.matches[:20])
        raise InputError(
            f"the source has no project named {unused[0]!r}.", hint=f"Map one of: {names}."
        )


def _cutter(deletions: Sequence[SourceDeletion]) -> re.Pattern[str] | None:
    texts = {each.text.strip().rstrip(".") for each in deletions}
    longest_first = sorted((t for t in texts if len(t) >= _SHORTEST_DELETION), key=len)[::-1]
    patterns = (r"\s+".join(map(re.escape, each.split())) for each in longest_first)
    return re.compile("|".join(patterns), re.IGNORECASE) if longest_first else None


def _take_task(run: ImportRun, task: SourceTask) -> None:
    checkout, log = run.places(task.origin), run.engine.store.log
    project, text = run.engine.recognise(run.engine.store, checkout), redact(task.text).strip()
    (added, key), (ticked, tick_key) = (
        run.find([log.digest(step, scope, text) for scope in project.scopes])
        for step in ("task", "task done")
    )
    if not (text and project.capture):
        run.result.skipped += 1
    elif (added and not added.body) or run.tombstones().mention([text], project.scopes, None):
        run.result.purged += 1
    elif added and (ticked or not task.done):
        run.result.known += 1
    else:
        run.result.tasks += 1
        run.count(checkout.root or checkout.name)
        if run.result.applied:
            with run.writing(checkout) as (writer, project):
                event, at = (
                    TaskAdded(text=run.tombstones().masked(text), author=run.standing),
                    task.at and parse_time(task.at),
                )
                entry = writer.append(event, project.id, at=at, subject=new_id(), key=key)
                if task.done:
                    subject = entry.record.subject
                    writer.append(TaskTicked(done=True), project.id, subject=subject, key=tick_key)
