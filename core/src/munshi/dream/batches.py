"""Cutting a scope's unread episodes into batches of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, reduce
from itertools import islice

from munshi.dream.excerpts import excerpts, size
from munshi.dream.journal import CURSORS, Span
from munshi.episodes.model import Episode, EpisodeRecorded, episode_of
from munshi.episodes.projection import (
    AUTHORS,
    ERASED,
    POSITIONS,
    SO_FAR,
    TO_DREAM,
    Tally,
    undone_imports,
)
from munshi.store.log.codec import family
from munshi.store.log.envelope import Entry, author_of, tag_of, written_at
from munshi.store.store import Store

_EPISODE = family(tag_of(EpisodeRecorded))
_MAX_EPISODES = 2000
_LEFT_TO_ITS_MACHINE = timedelta(days=7)


@dataclass(frozen=True)
class EpisodeBatch:
    """A run of one scope's episodes that a dream reads at one go."""

    scope: str
    episodes: list[Episode]
    """The episodes of its span, less any that were purged or whose import was undone."""
    span: Span
    retry: bool = False
    """Whether it was parked earlier, and is being tried again."""

    @cached_property
    def shown(self) -> list[tuple[Episode, str]]:
        """The episodes that a model is shown, each with its excerpt."""
        return excerpts(self.episodes)


def backlog(store: Store, scope: str, *, by_model: bool) -> Tally:
    """Count the episodes of a scope that the model, or the extractors, have yet to read."""
    return reduce(Tally.plus, (left for *_, left in _waiting(store, scope, by_model)), Tally())


def unread(store: Store, scope: str, characters: int, *, by_model: bool) -> Iterator[EpisodeBatch]:
    """Yield the unread episodes in batches. Any that arrive meanwhile wait for the next dream."""
    undone = undone_imports(store)
    for author, after, left in list(_waiting(store, scope, by_model)):
        run: list[Episode] = []
        total = 0
        for episode in islice(_episodes(store, scope, author, after), left.episodes):
            # A model is shown excerpts, while the extractors read all of each episode.
            cost = size(episode, run[-1] if run else None) if by_model else _work(episode)
            cost = 0 if episode.batch in undone else cost
            if run and (total + cost > characters or len(run) == _MAX_EPISODES):
                yield _batch(store, scope, run, undone)
                run, total = [], 0
            run.append(episode)
            total += cost
        if run:
            yield _batch(store, scope, run, undone)


def batch_at(store: Store, scope: str, span: Span, *, retry: bool) -> EpisodeBatch:
    """Read again the batch that had a span, as when it was parked or shown to an agent."""
    first, last = _position(store, span.first), _position(store, span.last)
    author, undone = span.author, undone_imports(store)
    within = _episodes(store, scope, author, first - 1, last) if first else ()
    return EpisodeBatch(
        scope, [episode for episode in within if episode.batch not in undone], span, retry
    )


def _work(episode: Episode) -> int:
    """Estimate the extractors' work on an episode, in characters."""
    return min(len(episode.text), 3000) + 60


def _batch(store: Store, scope: str, run: list[Episode], undone: set[str]) -> EpisodeBatch:
    kept = [episode for episode in run if episode.batch not in undone]
    characters = sum(len(episode.text) for episode in kept)
    through = store.log.get(run[-1].position).id
    return EpisodeBatch(scope, kept, Span(run[0].id, run[-1].id, len(kept), characters, through))


def _waiting(store: Store, scope: str, by_model: bool) -> Iterator[tuple[str, int, Tally]]:
    """Yield each store that wrote unread episodes, the position read to, and how much is left.

    Another machine's episodes are left to it, unless it has not read them for a week.
    """
    with store.read_head("episodes") as rows:
        firsts = list(rows.scan(AUTHORS, scope))
        totals = [rows.get(TO_DREAM, scope, author) or Tally() for author, _ in firsts]
    elsewhere = set(store.home.other_origins())
    for (author, first), total in zip(firsts, totals, strict=True):
        with store.read_head("dreams") as rows:
            cursor = rows.get(CURSORS, scope, by_model, author)
        read_to = _position(store, cursor.last) if cursor else 0
        with store.read_head("episodes") as rows:
            left = total.plus(rows.get(SO_FAR, read_to) or Tally(), -1)
        after = read_to or first - 1
        if left.episodes > 0 and (
            author not in elsewhere or _abandoned(store, scope, author, after)
        ):
            yield author, after, left


def _abandoned(store: Store, scope: str, author: str, after: int) -> bool:
    first = next(_episodes(store, scope, author, after), None)
    written = written_at(store.log.get(first.position).id) if first else store.log.clock()
    return store.log.clock() - written > _LEFT_TO_ITS_MACHINE


def _position(store: Store, episode: str) -> int:
    with store.read_head("episodes") as rows:
        return rows.get(POSITIONS, episode) or rows.get(ERASED, episode) or 0


def _episodes(
    store: Store, scope: str, author: str, after: int, until: int | None = None
) -> Iterator[Episode]:
    for record in store.log.scan(after, until):
        ours = record.scope == scope and family(record.type) == _EPISODE
        event = store.codec.decode(record) if ours and author_of(record) == author else None
        if isinstance(event, EpisodeRecorded) and not event.dreamt:
            yield episode_of(Entry(record, event))
