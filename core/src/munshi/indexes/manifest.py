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
    """How much of a file of vectors is valid, and how to check it."""

    count: int = 0
    dimensions: int = 0
    anchor: tuple[int, int, int] = (0, 0, 0)  # Where the last passage lies in the log.
    checksum: int = 0  # Of all the rows.

    @property
    def size(self) -> int:
        return 4 * self.dimensions * self.count


MANIFEST = Table[Manifest]("manifest", Manifest)


def vector_builds(generation: Path, model: str, diagnostics: Diagnostics) -> Builds:
    """Return one model's builds. Each model has its own folder, so their vectors never mix."""
    folder = generation / "vectors" / re.sub(r"[^\w.-]+", "-", model)
    return Builds(folder, text.TextIndex.version, "the index of vectors", diagnostics)


class VectorFiles:
    """One build of vectors: a file of rows, and a database that holds their manifest."""

    def __init__(self, build: Build) -> None:
        self.build, self.folder = build, build.folder
        self.rows = build.folder / "rows.f32"

    def manifest(self) -> Manifest:
        with self.build.rows() as rows:
            return rows.get(MANIFEST) or Manifest()

    def usable(self, index: Rows) -> Manifest:
        """Return the manifest cut back to the text index, or an empty one if they do not match."""
        manifest, passages = self.manifest(), text.passage_count(index)
        if not manifest.count or not self.rows.exists() or self.rows.stat().st_size < manifest.size:
            return Manifest()
        if manifest.count <= passages and text.locate(index, manifest.count - 1) != manifest.anchor:
            return Manifest()
        return msgspec.structs.replace(manifest, count=min(manifest.count, passages))

    def sound(self) -> bool:
        """Say whether the rows match their checksum. This reads every row."""
        manifest = self.manifest()
        return not manifest.count or checksum(self.rows, manifest.size) == manifest.checksum

    def disown(self) -> None:
        """Empty the manifest, so that each row is written again: copied if sound, else embedded."""
        with self.build.rows(write=True) as rows:
            rows.put(
                MANIFEST, (), Manifest(dimensions=(rows.get(MANIFEST) or Manifest()).dimensions)
            )


def checksum(path: Path, size: int | None = None) -> int | None:
    """Return the CRC of a file or of its first `size` bytes, or None if the file is missing."""
    if not path.exists():
        return None
    total, left = 0, path.stat().st_size if size is None else size
    with path.open("rb") as file:
        while chunk := file.read(min(left, 1 << 20)):
            total, left = zlib.crc32(chunk, total), left - len(chunk)
    return total
