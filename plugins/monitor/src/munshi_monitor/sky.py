"""The universe as the page draws it: a galaxy for each project, and a star for each belief."""

import math
import secrets
import time
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress, groupby

import msgspec
import numpy as np
from msgspec.structs import astuple

from munshi import Belief, BeliefVersion, Chronicle, Memory
from munshi_monitor.layout import Map, Matrix, arrange, by_words, separate
from munshi_monitor.names import project_names

GLOBAL = "global"

_GAP = 13  # Between stars, in the units of a galaxy's radius.
_REDRAWN_AT = 1.5  # A galaxy is laid out again once it has grown by so much.
_FILE_CHECK_SECONDS = 3  # The log does not say when a cited file goes, so the files are polled.


class Look(msgspec.Struct, array_like=True, gc=False):
    """How a star looks during one version of its belief.

    It is sent as an array, since there may be tens of thousands.
    """

    position: int
    recorded: int
    status: str
    kind: str = ""
    text: str = ""
    pinned: bool = False
    successor: str | None = None


class Star(msgspec.Struct, array_like=True, gc=False):
    """A belief as it is sent to the page: where it is, and how it has looked over time.

    Its place is measured from its galaxy's centre, so that it stays the same if the galaxy moves.
    """

    id: str
    galaxy: int
    x: float
    y: float
    importance: float
    said: int
    looks: list[Look]


class _Galaxy:
    """One project's map, and the spot that each of its stars was given."""

    def __init__(self) -> None:
        self.map: Map | None = None
        self.spots: dict[str, list[float]] = {}  # By belief version.

    def radius(self, stars: int) -> float:
        return 30 + 14 * math.sqrt(self.map.size if self.map else stars)

    def add(self, beliefs: Sequence[Belief], vectors: Matrix) -> None:
        self.map = self.map or Map(vectors)
        fixed = np.array(list(self.spots.values()), np.float32).reshape(-1, 2)
        spots = separate(self.map.place(vectors), fixed, _GAP / self.radius(0))
        self.spots.update(zip((belief.version for belief in beliefs), spots.tolist(), strict=True))

    def spot(self, belief: Belief) -> list[float]:
        """Return a belief's spot. One that has no vector yet is put on the rim."""
        if spot := self.spots.get(belief.version):
            return spot
        turn = zlib.crc32(belief.id.encode())
        return [0.95 * math.cos(turn), 0.78 * math.sin(turn)]


class Sky:
    """The stars' positions, remembered so that the view stays still as beliefs arrive."""

    def __init__(self) -> None:
        self._galaxies: defaultdict[str, _Galaxy] = defaultdict(_Galaxy)
        self._space = (False, 0)  # Whether a model makes the vectors, and how long they are.
        self._waiting: list[int] = []  # The log positions of beliefs with no vector yet.
        self._citing: list[Belief] = []  # The beliefs that name files.
        self._stale: set[str] = set()
        self._files_checked = 0.0
        self._unlogged = 0  # Counts the changes that are no event: vectors come, and files go.
        self._name = secrets.token_hex(4)  # Tells this sky's editions from an earlier sky's.
        self._edition = 0
        self._sent: dict[str, tuple[int, Star]] = {}  # Each star, and the edition that changed it.

    def revision(self, memory: Memory, chronicle: Chronicle) -> str:
        """Return a mark that changes with any belief, the model, awaited vectors or cited files."""
        self._follow_model(memory)
        last = memory.vectors([max(self._waiting)]) if self._waiting else None
        if last is not None and last.any():
            self._waiting, self._unlogged = [], self._unlogged + 1
        if self._citing and time.monotonic() > self._files_checked + _FILE_CHECK_SECONDS:
            self._check_files(memory)
        return f"{chronicle.generation}/{chronicle.changed}/{self._unlogged}/{self._space}"

    def chart(self, memory: Memory, chronicle: Chronicle, since: str = "") -> dict[str, object]:
        """Return the galaxies and stars for the page, placing any that are new.

        `since` is the `edition` of an earlier answer. Only the stars that have changed since then
        are returned, unless the answer says that it is `whole`, as it is after a purge.
        """
        projects, names = memory.projects(), project_names(memory)
        homes = {scope: project.id for project in projects for scope in project.scopes}
        members: defaultdict[str, list[Belief]] = defaultdict(list)
        for versions in chronicle.lives.values():
            latest = next(version.belief for version in reversed(versions) if version.belief)
            members[homes.get(latest.scope, latest.scope)].append(latest)

        self._follow_model(memory)
        self._waiting = []
        for home, beliefs in members.items():
            self._place(memory, self._galaxies[home], beliefs, chronicle.positions)
        radii = [self._galaxies[home].radius(len(group)) for home, group in members.items()]
        centres = arrange(self._middles(list(members)), np.array(radii, np.float32)).tolist()

        self._citing = [belief for group in members.values() for belief in group if belief.files]
        self._check_files(memory)
        self._edition += 1
        galaxies = list[object]()
        for number, (home, beliefs) in enumerate(members.items()):
            (x, y), radius, galaxy = centres[number], radii[number], self._galaxies[home]
            name = names.get(home, home)
            galaxies.append({"id": home, "name": name, "x": x, "y": y, "radius": radius})
            for belief in beliefs:
                spot = [round(part * radius, 1) for part in galaxy.spot(belief)]
                looks = _looks(chronicle.lives[belief.id], stale=belief.id in self._stale)
                said = int(belief.at.timestamp())
                star = Star(belief.id, number, spot[0], spot[1], belief.importance, said, looks)
                if belief.id not in self._sent or self._sent[belief.id][1] != star:
                    self._sent[belief.id] = self._edition, star

        name, _, edition = since.partition("/")
        known = int(edition) if name == self._name and edition.isdecimal() else 0
        return {
            "edition": f"{self._name}/{self._edition}",
            "whole": not known,
            "unplaced": len(self._waiting),
            "byMeaning": self._space[0],
            "galaxies": galaxies,
            "stars": [star for changed, star in self._sent.values() if changed > known],
        }

    def _check_files(self, memory: Memory) -> None:
        stale = {belief.id for belief in memory.presently(self._citing) if belief.status == "stale"}
        self._unlogged += stale != self._stale
        self._stale, self._files_checked = stale, time.monotonic()

    def _follow_model(self, memory: Memory) -> None:
        """Discard every map if the model has changed, since its vectors cannot be compared."""
        sample = memory.vectors([])
        space = (sample is not None, (by_words([]) if sample is None else sample).shape[1])
        if space != self._space:
            self._space = space
            self._galaxies.clear()

    def _place(
        self, memory: Memory, galaxy: _Galaxy, beliefs: list[Belief], positions: Mapping[str, int]
    ) -> None:
        new = [belief for belief in beliefs if belief.version not in galaxy.spots]
        if not new:
            return
        if galaxy.map is None or len(beliefs) > galaxy.map.size * _REDRAWN_AT:
            galaxy.map, galaxy.spots, new = None, {}, beliefs
        embedded = memory.vectors([positions[belief.version] for belief in new])
        vectors = by_words([belief.text for belief in new]) if embedded is None else embedded
        ready = np.linalg.norm(vectors, axis=1) > 0
        self._waiting += [positions[belief.version] for belief in compress(new, ~ready)]
        if ready.any():
            galaxy.add(list(compress(new, ready)), vectors[ready])

    def _middles(self, homes: Sequence[str]) -> Matrix:
        middles = np.zeros((len(homes), self._space[1]), np.float32)
        for row, home in zip(middles, homes, strict=True):
            if (drawn := self._galaxies[home].map) and len(drawn.middle) == len(row):
                row[:] = drawn.middle
        return middles


def _looks(versions: Sequence[BeliefVersion], *, stale: bool) -> list[Look]:
    """List a star's looks. One that is like the last would be an empty step of the slider."""
    alike = groupby(map(_look, versions), lambda look: astuple(look)[2:])
    looks = [next(group) for _, group in alike]
    if stale and looks[-1].status == "active":
        looks[-1].status = "stale"
    return looks


def _look(version: BeliefVersion) -> Look:
    belief, when = version.belief, (version.position, int(version.recorded.timestamp()))
    if belief is None:
        return Look(*when, "undone")
    return Look(*when, belief.status, belief.kind, belief.text, belief.pinned, belief.superseded_by)
