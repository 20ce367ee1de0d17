"""Syncing with a team's remote, which holds no events: only beliefs, in a stream per member."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from munshi.beliefs.model import LIVE_STATUSES, Belief
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.projects.model import Project
from munshi.projects.projection import PROJECTS
from munshi.purge.tombstones import read_tombstones
from munshi.store.log.envelope import next_stamp
from munshi.sync import remotes
from munshi.sync.exchange import Exchange, Offer, Synced
from munshi.sync.team_incoming import UNSHARED, Shared, receive
from munshi.sync.transport import Channel, Line
from munshi.text.block import one_line

_Read = tuple[Line, Shared]
"""A line, with the belief that it holds."""


@dataclass
class Team(Exchange):
    """An exchange of beliefs with a team."""

    share: Collection[str] = ()
    """The ids of the offers that their author has agreed to. No other new words are sent."""

    def offers(self, published: dict[str, str]) -> list[Offer]:
        """Return the beliefs whose words the team lacks, less those that the user keeps back."""
        new = (_offer(*pair) for pair in self._changed(published) if self._is_new(pair[1]))
        return [offer for offer in new if offer.belief not in self.remote.declined]

    def preview(self, channel: Channel) -> None:
        heads = channel.heads()
        published = self._published(channel, heads, _latest(self._unread(channel, heads)))
        self.result.offers = self.offers(published)
        self._count(self._agreed(published, {offer.id for offer in self.result.offers}))

    def run(self, channel: Channel, notes: dict[str, str]) -> None:
        remote, result, heads = self.remote, self.result, channel.heads()
        unread = self._unread(channel, heads)
        published = self._published(channel, heads, news := _latest(unread))
        if any(other.kind == "personal" for other in remotes.load(self.engine.home)):
            # The user's own beliefs arrive by the personal remote, and not as a teammate's.
            news = [shared for shared in news if shared.teammate != remote.teammate]
        result.received += receive(self.engine, self._projects(), news, remote.trusted)

        changed = self._agreed(published, self.share)
        purges = len(read_tombstones(self.engine.store))
        suspects = self._suspects(channel, heads, unread, everything=purges != remote.purges)
        purged = self._purged(suspects)
        erased = [_emptied(*read) for read in purged if self._is_ours(*read)]
        erased = list({*erased, *self._emptied_preferences(channel, heads, changed)})
        held = [read for read in purged if not self._is_ours(*read)]
        added = self._numbered(changed, heads.get(remote.member, 0))
        refused = channel.commit(added, erased, notes) if added or erased or notes else 0

        self._count(changed)
        result.erased += len(erased) - refused
        if refused:
            result.outstanding.append(
                f"{refused:,} line{'s' * (refused != 1)} that this role may not rewrite"
            )
        for name in sorted({one_line(shared.teammate, 80) for _, shared in held}):
            result.outstanding.append(f"what {name} shared, which only they can erase")
        if erased:
            result.outstanding.append("teammates' own stores, which are only told to forget it")
        remote.shared = published | {shared.id: _digest(shared) for _, shared in changed}
        remote.wordings = {
            belief_id: _wording_digest(shared)
            for belief_id, (_, shared) in self._current().items()
            if shared.claim
            if remote.shared.get(belief_id) == _digest(shared) or not self._is_new(shared)
        }
        result.offers = self.offers(remote.shared)
        self._announce(result.offers)
        remote.heads = heads | {line.stream: line.number for line in added}
        remote.held = [(line.stream, line.number) for line, _ in held]
        remote.purges = remote.purges if refused else purges
        self.advance_to(self.engine.store.log.head())

    def _is_new(self, shared: Shared) -> bool:
        """Say whether a belief has words that the team was not sent. A withdrawal has none."""
        known = (self.remote.wordings or {}).get(shared.id)
        return bool(shared.claim) and known != _wording_digest(shared)

    def _agreed(
        self, published: dict[str, str], share: Collection[str]
    ) -> list[tuple[str, Shared]]:
        """List the changes that may be sent: those with no new words, and those in `share`."""
        return [
            (project, shared)
            for project, shared in self._changed(published)
            if not self._is_new(shared) or _wording_digest(shared) in share
        ]

    def _announce(self, offers: list[Offer]) -> None:
        """Have the next session say that beliefs wait, once until the oldest is dealt with."""
        alarms, remote, oldest = self.engine.alarms, self.remote, offers[0].id if offers else ""
        if remote.announced and remote.announced != oldest:
            alarms.sound(f"share {remote.announced}", "", told=True)
        if oldest:
            waits = "belief waits" if len(offers) == 1 else "beliefs wait"
            line = f"{len(offers)} {waits} to be shared with your team in `munshi sync`"
            alarms.sound(f"share {oldest}", line)
        remote.announced = oldest

    def _emptied_preferences(
        self, channel: Channel, heads: dict[str, int], changed: list[tuple[str, Shared]]
    ) -> list[Line]:
        """Return empty lines to replace those in which the user shared what is now a preference."""
        with self.engine.store.read_head("beliefs") as rows:
            ended = (BeliefReader(rows, ()).get(s.id) for _, s in changed if not s.claim)
            ids = {belief.id for belief in ended if belief and belief.kind == "preference"}
        if not ids and self.remote.wordings is not None:
            return []
        lines = (r for stream, head in heads.items() for r in self._read(channel, stream, 0, head))
        return [
            _emptied(line, shared)
            for line, shared in lines
            if shared.claim and self._is_ours(line, shared)
            if shared.id in ids or shared.claim.kind == "preference"
        ]

    def _read(self, channel: Channel, stream: str, after: int, head: int) -> list[_Read]:
        return [(line, self._decode(line)) for line in self.lines(channel, stream, after, head)]

    def _unread(self, channel: Channel, heads: dict[str, int]) -> list[_Read]:
        """Read the other members' new lines. A stream that has shrunk is read from its start."""
        unread = []
        for stream, head in heads.items():
            if stream != self.remote.member:
                known = self.remote.heads.get(stream, 0)
                unread += self._read(channel, stream, known if known <= head else 0, head)
        return unread

    def _suspects(
        self, channel: Channel, heads: dict[str, int], unread: list[_Read], *, everything: bool
    ) -> list[_Read]:
        """Read the lines that may hold purged words, which after a new purge is `everything`."""
        if everything:
            spans = [(stream, 0, head) for stream, head in heads.items()]
        else:
            spans = [(s, n - 1, n) for s, n in self.remote.held if n <= heads.get(s, 0)]
        reread = (read for span in spans for read in self._read(channel, *span))
        return list(dict([*reread, *unread]).items()) if read_tombstones(self.engine.store) else []

    def _numbered(self, changed: list[tuple[str, Shared]], head: int) -> list[Line]:
        """Turn changes into the next lines of this member's stream."""
        stamp = next_stamp(self.engine.store.log.header().stamp, self.engine.clock())
        texts = (_encode(replace(shared, stamp=stamp)) for _, shared in changed)
        return [Line(self.remote.member, n, text) for n, text in enumerate(texts, head + 1)]

    def _projects(self) -> list[Project]:
        with self.engine.store.read_head("projects") as rows:
            return [p for p in rows.scan(PROJECTS) if {*p.scopes} & {*self.remote.projects}]

    def _published(
        self, channel: Channel, heads: dict[str, int], news: list[Shared]
    ) -> dict[str, str]:
        """Return a digest of each belief as the user last shared it, by id.

        If an exchange was cut short, they are read from the stream itself. What the user shared
        from another store counts too, so that this one can withdraw it.
        """
        remote, published = self.remote, self.remote.shared
        if (head := heads.get(remote.member, 0)) != remote.heads.get(remote.member, 0):
            own = self._read(channel, remote.member, 0, head)
            published = {shared.id: _digest(shared) for _, shared in own}
        named = [shared for shared in news if shared.teammate == remote.teammate]
        purged = self.engine.tombstones(self.engine.store).subjects
        ours = self._current().keys() | purged if named else ()
        return {shared.id: _digest(shared) for shared in named if shared.id in ours} | published

    def _current(self) -> dict[str, tuple[str, Shared]]:
        """Return the user's own beliefs in the shared projects by id, with their project's name."""
        current = {}
        with self.engine.store.read_head("beliefs") as rows:
            for project in self._projects():
                for belief in BeliefReader(rows, project.scopes).all():
                    if not belief.teammate and belief.kind not in UNSHARED:
                        current[belief.id] = project.name, self._shared(belief, project)
        return current

    def _changed(self, published: dict[str, str]) -> Iterator[tuple[str, Shared]]:
        """Yield each belief that differs from what was published, with its project's name."""
        current = self._current()
        for belief_id, (project, shared) in current.items():
            wanted = shared.claim or belief_id in published  # What ended unshared stays unshared.
            if wanted and published.get(belief_id) != _digest(shared):
                yield project, shared
        for belief_id in published.keys() - current.keys():  # Purged, undone or now personal.
            if published[belief_id] != _digest(gone := self._withdrawal(belief_id)):
                yield "withdrawn", gone

    def _shared(self, belief: Belief, project: Project) -> Shared:
        if belief.status not in LIVE_STATUSES:
            return replace(self._withdrawal(belief.id), superseded_by=belief.superseded_by)
        return Shared(
            id=belief.id,
            teammate=self.remote.teammate,
            project=portable_fingerprints(project),
            claim=belief.claim,
            at=belief.at,
            quotes=tuple(
                cited.quote for cited in belief.evidence if self.remote.quotes and cited.quote
            ),
        )

    def _withdrawal(self, belief_id: str) -> Shared:
        return Shared(id=belief_id, teammate=self.remote.teammate)

    def _purged(self, lines: list[_Read]) -> list[_Read]:
        """Return the lines with purged words, except beliefs that the user has stated afresh."""
        found = [(line, shared) for line, shared in lines if self._is_purged(shared)]
        afresh = {_digest(shared) for _, shared in self._current().values()} if found else ()
        return [(line, shared) for line, shared in found if _digest(shared) not in afresh]

    def _is_ours(self, line: Line, shared: Shared) -> bool:
        return line.stream == self.remote.member or shared.teammate == self.remote.teammate

    def _is_purged(self, shared: Shared) -> bool:
        tombstones, words = self.engine.tombstones(self.engine.store), shared.words
        if words and shared.quotes and shared.teammate == self.remote.teammate:
            with self.engine.store.read_head("beliefs") as rows:
                belief = BeliefReader(rows, ()).get(shared.id)
            if (
                belief
                and not belief.teammate
                and not {*shared.quotes} <= {cited.quote for cited in belief.evidence}
            ):
                return True  # A purge took a quote, and left its belief.
        return bool(words) and (
            shared.id in tombstones.subjects or any(map(tombstones.holds, words))
        )

    def _decode(self, line: Line) -> Shared:
        try:
            return msgspec.json.decode(line.text, type=Shared)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise self.damaged(line, error) from None

    def _count(self, changed: list[tuple[str, Shared]]) -> None:
        self.result.sent, self.result.leaving = len(changed), dict(Counter(n for n, _ in changed))


def unshared(engine: Engine) -> list[Offer]:
    """Return what waits to be shared with any team, without asking a remote."""
    offers = []
    for remote in remotes.load(engine.home):
        if remote.kind == "team":
            result = Synced(remote=remote.name, kind=remote.kind, applied=False)
            offers += Team(engine, remote, result).offers(remote.shared)
    return offers


def portable_fingerprints(project: Project) -> tuple[str, ...]:
    """Return the fingerprints by which another machine can recognise a project."""
    return tuple(sorted(f for f in project.fingerprints if not f.startswith(("path:", "name:"))))


def _latest(lines: list[_Read]) -> list[Shared]:
    """Return each belief's latest version: by line in a stream, and by stamp between streams."""
    lasts = {(line.stream, shared.teammate, shared.id): shared for line, shared in lines}
    ordered = sorted(lasts.values(), key=lambda shared: shared.stamp)
    return list({(shared.teammate, shared.id): shared for shared in ordered}.values())


def _emptied(line: Line, shared: Shared) -> Line:
    left = Shared(id=shared.id, teammate=shared.teammate, stamp=shared.stamp)
    return line._replace(text=_encode(left))


def _encode(shared: Shared) -> str:
    return msgspec.json.encode(shared).decode()


def _offer(project: str, shared: Shared) -> Offer:
    assert shared.claim, "a withdrawal needs nobody's agreement"
    text = shared.claim.text
    return Offer(
        id=_wording_digest(shared),
        belief=shared.id,
        project=project,
        kind=shared.claim.kind,
        text=text,
        details=tuple(
            dict.fromkeys(w for w in shared.words if w.casefold() not in text.casefold())
        ),
    )


def _wording_digest(shared: Shared) -> str:
    """Return a digest that changes with a belief's words, and not with its confidence."""
    return hashlib.sha256(msgspec.json.encode([shared.id, shared.words])).hexdigest()[:16]


def _digest(shared: Shared) -> str:
    """Return a digest that changes with anything in a shared belief but its stamp."""
    return hashlib.sha256(_encode(replace(shared, stamp=0)).encode()).hexdigest()[:12]
