"""Where work stands: what was asked, what was done, what remains, and in which files.

Each worktree and branch has a thread of its own, which is its latest session that did any work.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from munshi.beliefs.model import Belief
from munshi.beliefs.outdated import OutdatedCheck
from munshi.beliefs.reader import BeliefReader
from munshi.episodes.exchanges import Exchange, exchanges, remaining, working_commands
from munshi.episodes.model import Episode
from munshi.episodes.projection import (
    Session,
    find_episode,
    list_sessions,
    read_episode,
    session_positions,
)
from munshi.projects.checkout import Checkout
from munshi.projects.model import Project
from munshi.recall.lines import Item, line, session_handle
from munshi.recall.query import Candidate
from munshi.store.store import Store
from munshi.text.block import one_line
from munshi.text.gist import Span, best_span, condensed
from munshi.text.times import day
from munshi.text.words import substance, terms

NOTES = "notes"
"""The session that a note goes in when none is named."""

_SESSIONS_TRIED, _LOOK_BACK = 30, 400
_FILES, _LEEWAY = 12, 40
_ASKED_CHARS, _DONE_CHARS, _REMAINS_CHARS, _LIST_CHARS = 220, 380, 330, 330

_RESUMES = re.compile(
    r"\b(?:left|leave|leaves) off\b|\bwhere (?:\w+ ){1,3}(?:stopped|got to|was\W*$|were\W*$)"
    r"|\bwhere (?:were|was|are) (?:we|i|you)\W*$|\bwhere did \w+ (?:stop|get to)\b"
    r"|\bwhat (?:were|was) (?:\w+ ){1,2}(?:doing|working on)"
    r"|\b(?:continue|resume|pick up|finish|carry on|take over)\b[^.\n]{0,40}"
    r"\b(?:(?:last|previous|earlier|other) (?:session|chat|conversation|agent|time)|yesterday)",
    re.IGNORECASE,
)
_CONTINUES = re.compile(  # With an agent's name, as in "take over from Codex".
    r"\b(?:continue|resume|pick up|finish|carry on|take over)\b.{0,30}"
    r"(?:\bfrom \w|['’]s (?:work|session|task|changes)|\bwhat \w+ (?:\w+ )?(?:was|started|began))",
    re.IGNORECASE,
)
_RESUMING_CHARS = 160  # A longer prompt says for itself what it wants.


def may_resume(prompt: str) -> bool:
    """Say cheaply whether a prompt could be asking to take up an earlier session's work."""
    short = len(prompt) <= _RESUMING_CHARS
    return short and bool(_RESUMES.search(prompt) or _CONTINUES.search(prompt))


@dataclass
class Threads:
    """The threads of work in a project, as they are told to an agent in one checkout."""

    store: Store
    project: Project
    checkout: Checkout
    now: datetime
    beliefs: BeliefReader
    _check: OutdatedCheck = field(init=False)

    def __post_init__(self) -> None:
        self._check = OutdatedCheck(self.beliefs)

    def for_briefing(self, own: str, *, has_context: bool) -> list[Item]:
        """Describe this checkout's thread, or that of the session `own` if it lost its context."""
        sessions = self._sessions()
        if mine := next((session for session in sessions if session.id == own), None):
            if not has_context and (items := self._describe(mine, own=True)):
                return items
            sessions = [session for session in sessions if session.ended > mine.ended]
        if items := self._first(filter(self._is_here, sessions)):
            return items
        same_folder = (s for s in sessions if s.worktree == self.checkout.worktree)
        return [] if mine else self._pointer(same_folder)

    def for_prompt(self, prompt: str, own: str) -> list[Item]:
        """Describe the thread that a prompt asks to take up. It may name that thread's agent."""
        sessions = self._sessions()
        mine = next((session for session in sessions if session.id == own), None)
        others = [session for session in sessions if session is not mine]
        words = substance(prompt)
        named = [s for s in others if s.agent and words.intersection(terms(s.agent)[:1])]
        named = [s for s in named if _RESUMES.search(prompt) or not mine or s.agent != mine.agent]
        # Once a session has work of its own, "where you left off" means that.
        under_way = mine and any(exchange.replies for exchange in exchanges(self._episodes(mine)))
        if not named and (under_way or not _RESUMES.search(prompt)):
            return []
        return self._first(sorted(named or others, key=lambda s: not self._is_here(s)))

    def _sessions(self) -> list[Session]:
        found = list_sessions(self.store, self.project.scopes)
        return [s for s in found if s.started <= self.now and s.id != NOTES]

    def _is_here(self, session: Session) -> bool:
        """Say whether a session was on this branch or, if either has none, in this worktree."""
        if session.branch and self.checkout.branch:
            return self.checkout.branch in (session.branch, *session.branches)
        return session.worktree == self.checkout.worktree

    def _first(self, sessions: Iterable[Session]) -> list[Item]:
        return next(filter(None, map(self._describe, islice(sessions, _SESSIONS_TRIED))), [])

    def _pointer(self, sessions: Iterable[Session]) -> list[Item]:
        """Name the latest session of another branch, and quote nothing of its work."""
        for session in islice(sessions, _SESSIONS_TRIED):
            if (items := self._describe(session)) and (title := self._title(session)):
                text = f"- [{day(session.ended)}, {self._about(session, session.branch)}] {title}"
                candidate = Candidate(id=items[0].candidate.id, start=-1)
                return [Item("No work yet on this branch. The last here was:", text, candidate)]
        return []

    def _describe(self, session: Session, *, own: bool = False) -> list[Item]:
        """Return a session's lines, or none if it did no work."""
        episodes = self._episodes(session)
        if not own and self.checkout.branch in session.branches:  # It may have moved on since.
            here = [
                n for n, episode in enumerate(episodes) if episode.branch == self.checkout.branch
            ]
            episodes = episodes[: here[-1] + 1] if here else []
        work = list(filter(self._is_work, exchanges(episodes)))
        if not work:
            return []
        asked, about = work[-1].request, self._about(session, episodes[-1].branch)
        if (title := self._title(session)) and title.rstrip("…") not in condensed(asked.text[:600]):
            about += f', "{title}"'
        heading = f"{'This session so far' if own else 'Where work stopped'} ({about}):"
        items = [self._request(heading, work[-1]), *self._outcome(heading, work)]
        changes = (episode for episode in episodes[::-1] if episode.changed and not episode.failed)
        lists = {"Files changed": list(dict.fromkeys(f for e in changes for f in e.files))[:_FILES]}
        lists |= {"Commands that worked": working_commands(episodes)} if own else {}
        for name, entries in lists.items():
            text = f"- {name}: {one_line(', '.join(entries), _LIST_CHARS)}"
            items.append(Item(heading, text, Candidate(id=asked.id, start=-1)) if entries else None)
        return list(filter(None, items))

    def _request(self, heading: str, exchange: Exchange) -> Item | None:
        """Quote the start of a request, unless a belief is served in its place."""
        request, label = exchange.request, "asked" if exchange.replies else "asked, with no reply"
        first = best_span(request.text[: 4 * _ASKED_CHARS], 1)
        start = best_span(request.text, _ASKED_CHARS, starts=Span(0, 1)) if first else None
        span = start or first or Span(0, _ASKED_CHARS)
        if self._check.restates(request, *span):
            return None
        return self._quote(heading, request, label, span, _ASKED_CHARS, cut=bool(first))

    def _outcome(self, heading: str, work: Sequence[Exchange]) -> Iterator[Item | None]:
        """Yield what was done, by a dream's summary if one covers it, and what remains."""
        told = ((e, reply) for e in work[:-3:-1] for reply in e.outcomes)
        exchange, reply = next(told, (None, None))
        if not (exchange and reply) or self._check.overturns_reply_to(exchange.request, reply.text):
            return
        rest = remaining(reply.text)
        if summary := self._summary(reply):
            candidate = Candidate(id=summary.id, version=summary.version, text=summary.text)
            yield Item(heading, line(summary, summary.text), candidate)
        elif done := best_span(reply.text[: rest.start] if rest else reply.text, _DONE_CHARS):
            label = "done" if exchange is work[-1] else "before that"
            yield self._quote(heading, reply, label, done, _DONE_CHARS, cut=True)
        if rest:  # Here even a chore is worth telling, so nothing is left out.
            rest = Span(rest.start, min(rest.end, rest.start + 2 * _REMAINS_CHARS))
            yield self._quote(heading, reply, "remains", rest, _REMAINS_CHARS, cut=False)

    def _summary(self, reply: Episode) -> Belief | None:
        found = [b for b in self.beliefs.summaries_of(reply.id) if b.status == "active"]
        if not found:
            return None
        summary = max(found, key=lambda belief: belief.at)
        sources = (self._episode(evidence.episode) for evidence in summary.evidence)
        ended = any(source and self._check.overturns_part_of(source) for source in sources)
        return None if ended else summary

    def _quote(
        self, heading: str, episode: Episode, label: str, span: Span, limit: int, *, cut: bool
    ) -> Item | None:
        """Make a line of a span, unless it no longer holds. With `cut`, filler is left out."""
        if self._check.overturns(episode, *span):
            return None
        text = episode.text[span.start : span.end]
        quoted = one_line(condensed(text) if cut else text.lstrip("#* "), limit + _LEEWAY)
        candidate = Candidate(id=episode.id, start=span.start, end=span.end, text=quoted, cut=cut)
        return Item(heading, line(episode, quoted, [label]), candidate)

    def _is_work(self, exchange: Exchange) -> bool:
        """Say whether an exchange did more than state a belief, or one that has ended since."""
        if exchange.request.standing == "outside":
            return False
        leaves_work = any(remaining(reply.text) for reply in exchange.replies)
        return exchange.changed or leaves_work or self._holds(exchange.request)

    def _holds(self, request: Episode) -> bool:
        """Say whether a request stands, is no stranger's, and is not served as a belief anyway."""
        if request.standing == "outside":
            return False
        return not (self._check.overturns(request) or self._check.restates(request))

    def _title(self, session: Session) -> str:
        """Return a session's title, unless the words that it came from no longer hold."""
        source = self._episode(session.titled_by)
        return one_line(session.title, 80) if source and self._holds(source) else ""

    def _about(self, session: Session, branch: str | None) -> str:
        about = [session.id and f"session {session_handle(session.id)}"]
        about.append(f"branch {branch}" if branch else "")
        return one_line(", ".join(filter(None, about)), 160).replace("]", ")") or "no session"

    def _episode(self, episode_id: str) -> Episode | None:
        return find_episode(self.store, episode_id)

    def _episodes(self, session: Session) -> list[Episode]:
        positions = session_positions(self.store, self.project.scopes, session.id)[-_LOOK_BACK:]
        episodes = (read_episode(self.store, position) for position in positions)
        return [episode for episode in episodes if episode.at <= self.now]
