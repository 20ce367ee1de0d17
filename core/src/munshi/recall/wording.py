"""The text of a past injection, put together again from its outline and the rest of the log."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain

from msgspec.structs import replace

from munshi.beliefs import events as e
from munshi.beliefs.model import Claim
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.episodes.exchanges import working_commands
from munshi.episodes.model import Episode
from munshi.episodes.projection import find_episode, read_episode, session_positions
from munshi.indexes.text import text_of
from munshi.recall.lines import session_handle
from munshi.recall.outline import BULLET, Gap, OutlinedLine
from munshi.recall.query import Candidate
from munshi.recall.usage import RecallServed
from munshi.store.log.envelope import Record
from munshi.tasks.actions import project_tasks
from munshi.text.block import as_block, one_line
from munshi.text.gist import condensed, title
from munshi.text.passages import passages
from munshi.text.redaction import redact

_GONE, _UNKNOWN = "(purged)", "(…)"
_LOOK_BACK = 400  # The episodes that a briefing's lists of files and commands are drawn from.


def wording(caller: Caller, record: Record, event: RecallServed) -> str:
    """Return what an agent was given. Words that were purged or masked since are not in it."""
    sources = [_Source(caller, candidate, record) for candidate in event.served]
    if not event.outline:  # It was logged before outlines were.
        return as_block([BULLET + (" ".join(each.text.split()) or _GONE) for each in sources])
    lines = []
    for line in event.outline:  # A heading is about the line that follows it.
        lines.append(BULLET * line.serves + _filled(line, sources[0] if sources else None))
        del sources[: line.serves]
    return as_block(lines)


def with_text(caller: Caller, candidate: Candidate) -> Candidate:
    """Return a logged candidate with its text, which the log does not store."""
    episode = find_episode(caller.engine.store, candidate.id)
    wordings = (
        text_of(step.event)
        for step in _history(caller, candidate.id)
        if step.id == candidate.version and isinstance(step.event, e.BeliefStated | e.BeliefEdited)
    )
    text = episode.text if episode else next(wordings, "") or _task_text(caller, candidate.id)
    span = text[candidate.start : candidate.end] if candidate.end else text
    return replace(candidate, text=redact(condensed(span) if candidate.cut else span.strip()))


def _filled(line: OutlinedLine, source: "_Source | None") -> str:
    return "".join(
        part if isinstance(part, str) else source.fill(part) if source else _UNKNOWN
        for part in line.parts
    )


@dataclass
class _Source:
    """What a served line was made from: a belief, an episode or a task, and their surroundings."""

    caller: Caller
    candidate: Candidate
    recall: Record

    def fill(self, gap: Gap) -> str:
        """Find the words that fit a gap or, if none do any longer, what is left of them."""
        for phrase in filter(None, self._phrases(gap.name)):
            words = one_line(phrase, len(phrase) + 1000)
            for spelt in (words, words.replace("]", ")")):
                start = spelt[: gap.length] if gap.cut else spelt
                if Gap.of(gap.name, start, cut=gap.cut) == gap:
                    return start
        if not self.text:
            return _GONE
        is_quote = gap.name == "text" and self.candidate.start >= 0
        return one_line(self.text, gap.length + 100) if is_quote else _UNKNOWN

    @cached_property
    def text(self) -> str:
        return with_text(self.caller, self.candidate).text

    def _phrases(self, name: str) -> Iterator[str | None]:
        """Yield the words that may have stood in a gap of this name."""
        claim, episode = self._claim, self._episode
        match name:
            case "text":
                yield from (self.text, self.text.lstrip("#* "), claim.text if claim else None)
                yield from self._titles() if self.candidate.start < 0 else ()
            case "note":
                yield from (getattr(step.event, "note", None) for step in self._steps)
                files = (file for version in self._claims.values() for file in version.files)
                yield from (f"{file} is no longer in the checkout" for file in files)
            case "teammate":
                yield from (version.teammate for version in self._claims.values())
            case "when" | "unless" if claim:
                yield " or ".join(getattr(claim, name))
            case "speaker" | "agent" if episode:
                yield getattr(episode, name)
            case "commit" if episode:
                yield (episode.source_id or "")[:10]
            case "session" if episode:
                yield session_handle(episode.session)
            case "branch":
                yield from (cited.branch for cited in self._episodes)
                yield from {turn.branch for turn in self._session}
            case "title" | "heading_title":
                yield from self._titles()
            case "files":
                yield from chain.from_iterable(map(_lists_of_files, self._threads()))
            case "commands":
                yield from (", ".join(working_commands(turns)) for turns in self._threads())

    def _titles(self) -> Iterator[str]:
        """Yield the titles of the session's prompts, up to the first that has one."""
        for position in self._positions:
            turn = read_episode(self.caller.engine.store, position)
            if turn.role == "user":
                yield from (title(turn.text[start:end]) for start, end in passages(turn.text)[:1])
                yield (whole := title(turn.text))
                if whole:
                    return

    def _threads(self) -> Iterator[list[Episode]]:
        """Yield the session's turns, and those up to where it left each of its branches."""
        ends = {turn.branch: number + 1 for number, turn in enumerate(self._session)}
        return (self._session[:end] for end in sorted(ends.values(), reverse=True))

    @cached_property
    def _steps(self) -> list[e.Step]:
        return _history(self.caller, self.candidate.id)

    @cached_property
    def _claims(self) -> dict[str, Claim]:
        """Each wording of the belief, by its version."""
        worded = (e.BeliefStated, e.BeliefEdited)
        return {step.id: step.event.claim for step in self._steps if isinstance(step.event, worded)}

    @property
    def _claim(self) -> Claim | None:
        return self._claims.get(self.candidate.version)

    @cached_property
    def _episodes(self) -> list[Episode]:
        """The episode itself, or those that the belief cites, the latest first."""
        cited = [each.episode for s in self._steps for each in getattr(s.event, "evidence", ())]
        ids = dict.fromkeys([self.candidate.id, *reversed(cited)])
        return list(filter(None, (find_episode(self.caller.engine.store, id) for id in ids)))

    @property
    def _episode(self) -> Episode | None:
        return next(iter(self._episodes), None)

    @cached_property
    def _positions(self) -> list[int]:
        """Where the turns of the episode's session are, as far as it had got by the recall."""
        if not (episode := self._episode):
            return []
        projects = (project.scopes for project in self.caller.projects())
        scopes = next((scopes for scopes in projects if episode.scope in scopes), [episode.scope])
        positions = session_positions(self.caller.engine.store, scopes, episode.session)
        return [position for position in positions if position < self.recall.position]

    @cached_property
    def _session(self) -> list[Episode]:
        store = self.caller.engine.store
        return [read_episode(store, position) for position in self._positions[-_LOOK_BACK:]]


def _lists_of_files(turns: list[Episode]) -> Iterator[str]:
    """Yield the latest file that was changed, then the latest two, and so on."""
    changes = (turn for turn in reversed(turns) if turn.changed and not turn.failed)
    return accumulate(dict.fromkeys(f for turn in changes for f in turn.files), "{}, {}".format)


def _history(caller: Caller, belief_id: str) -> list[e.Step]:
    with caller.rows("beliefs") as rows:
        return BeliefReader(rows, ()).history(belief_id)


def _task_text(caller: Caller, task_id: str) -> str:
    return next((task.text for task in project_tasks(caller, all=True) if task.id == task_id), "")
