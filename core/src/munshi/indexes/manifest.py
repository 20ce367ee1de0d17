"""The record of which passages have vectors, readable without loading any."""

import re
import zlib
from pathlib import Path

import msgspec

from munshi.diagnostics import Diagnostics
from munshi.indexes import text
from munshi.store.projections.builds import Build, Builds
from munshi.store.projections.contract import Rows, Table


class Manifest(msgspec.Struct, frozen=True):
    count: int = 0
    dimensions: int = 0
    anchor: tuple[int, int, int] = (0, 0, 0)  # Where the last passage lies in the log.
    checksum: int = 0  # Of all the rows.

    @property
    def size(self) -> int:
        return 4 * self.dimensions * self.count


MANIFEST = Table[Manifest]("manifest", Manifest)


def vector_builds(generation: Path, model: str, diagnostics: Diagnostics) -> Builds:
    """A folder for each model, so that vectors of two are never compared."""
    folder = generation / "vectors" / re.sub(r"[^\w.-]+", "-", model)
    return Builds(folder, text.TextIndex.version, "the index of vectors", diagnostics)


class VectorFiles:
    """One build: a file of rows, and a database that vouches for them."""

    def __init__(self, build: Build) -> None:
        self.build, self.folder = build, build.folder
        self.rows = build.folder / "rows.f32"

    def manifest(self) -> Manifest:
        with self.build.rows() as rows:
            return rows.get(MANIFEST) or Manifest()

    def usable(self, index: Rows) -> Manifest:
        """The manifest, cut back to the text index, or an empty one if the rows do not match."""
        manifest, passages = self.manifest(), text.passage_count(index)
        if not manifest.count or not self.rows.exists() or self.rows.stat().st_size < manifest.size:
            return Manifest()
        if manifest.count <= passages and text.locate(index, manifest.count - 1) != manifest.anchor:
            return Manifest()
        return msgspec.structs.replace(manifest, count=min(manifest.count, passages))

    def sound(self) -> bool:
        """This reads every row."""
        manifest = self.manifest()
        return not manifest.count or checksum(self.rows, manifest.size) == manifest.checksum

    def disown(self) -> None:
        """Each row is then filed again: from the cache if it is sound, and else by the model."""
        with self.build.rows(write=True) as rows:
            rows.put(
                MANIFEST, (), Manifest(dimensions=(rows.get(MANIFEST) or Manifest()).dimensions)
            )


def checksum(path: Path, size: int | None = None) -> int | None:
    """Of a file or its first bytes. None if there is no such file."""
    if not path.exists():
        return None
    total, left = 0, path.stat().st_size if size is None else size
    with path.open("rb") as file:
        while chunk := file.read(min(left, 1 << 20)):
            total, left = zlib.crc32(chunk, total), left - len(chunk)
    return total
