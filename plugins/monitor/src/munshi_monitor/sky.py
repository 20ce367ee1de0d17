"""The universe as the page draws it: a galaxy for each project, and a star for each belief."""

import math
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import compress, groupby

import msgspec
import numpy as np
from msgspec.structs import astuple

from munshi import Belief, Chronicle, Memory
from munshi_monitor.layout import Map, Matrix, arrange, by_words, separate
from munshi_monitor.names import project_names

GLOBAL = "global"

_GAP = 13  # Between stars, in the units of a galaxy's radius.
_REDRAWN_AT = 1.5  # A galaxy is laid out again once it has grown by so much.


class Look(msgspec.Struct, array_like=True, gc=False):
    """How a star looks during one version of its belief.

    It is sent as an array, since there may be tens of thousands.
    """

    position: int
    seconds: int
    status: str
    kind: str = ""
    text: str = ""
    pinned: bool = False
    successor: str | None = None


class Star(msgspec.Struct, array_like=True, gc=False):
    """A belief as it is sent to the page: where it is, and how it has looked over time."""

    id: str
    galaxy: int
    x: float
    y: float
    importance: float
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
        self._arrivals = 0

    def revision(self, memory: Memory, chronicle: Chronicle) -> str:
        """Return a mark that changes with any belief, the model, or the last awaited vector."""
        self._follow_model(memory)
        last = memory.vectors([max(self._waiting)]) if self._waiting else None
        if last is not None and last.any():
            self._waiting, self._arrivals = [], self._arrivals + 1
        return f"{chronicle.generation}/{chronicle.changed}/{self._arrivals}/{self._space}"

    def chart(self, memory: Memory, chronicle: Chronicle) -> dict[str, object]:
        """Return the galaxies and stars for the page, placing any that are new."""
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

        citing = (belief for beliefs in members.values() for belief in beliefs if belief.files)
        stale = {belief.id for belief in memory.presently(citing) if belief.status == "stale"}
        galaxies, stars = list[object](), list[Star]()
        for number, (home, beliefs) in enumerate(members.items()):
            (x, y), radius, galaxy = centres[number], radii[number], self._galaxies[home]
            name = names.get(home, home)
            galaxies.append({"id": home, "name": name, "x": x, "y": y, "radius": radius})
            for belief in beliefs:
                across, down = galaxy.spot(belief)
                every = (_look(s.position, s.at, s.belief) for s in chronicle.lives[belief.id])
                # A version that looks like the last would be an empty step of the slider.
                looks = [next(alike) for _, alike in groupby(every, lambda look: astuple(look)[2:])]
                if belief.id in stale and looks[-1].status == "active":
                    looks[-1].status = "stale"
                spot = round(x + across * radius, 1), round(y + down * radius, 1)
                stars.append(Star(belief.id, number, *spot, belief.importance, looks))
        return {
            "unplaced": len(self._waiting),
            "byMeaning": self._space[0],
            "galaxies": galaxies,
            "stars": stars,
        }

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


def _look(position: int, at: datetime, belief: Belief | None) -> Look:
    when = position, int(at.timestamp())
    if belief is None:
        return Look(*when, "undone")
    return Look(*when, belief.status, belief.kind, belief.text, belief.pinned, belief.superseded_by)
