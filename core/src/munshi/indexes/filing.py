"""Writing vectors, in the order of the text index and never twice for the same text."""

import hashlib
import os
import zlib
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from munshi.base.errors import ReplacedError
from munshi.base.files import private, sync_file
from munshi.diagnostics import Diagnostics
from munshi.episodes.model import EpisodeRecorded
from munshi.indexes import text
from munshi.indexes.manifest import MANIFEST, Manifest, VectorFiles, vector_builds
from munshi.store.projections.contract import Table
from munshi.store.store import Store

_CACHE = Table[tuple[int, int]]("cache", tuple[int, int])  # Row and checksum, by digest of text.
_EMBEDDED_PER_COMMIT, _COPIED_PER_COMMIT = 128, 2048
_SPARE_ROWS = 512  # So that readers need not map the file, and fault it in, anew for each row.


def extend(
    store: Store,
    files: VectorFiles,
    old: VectorFiles | None,
    embed: Callable[[Sequence[str]], Any] | None,
) -> int:
    """Append the vectors of the next passages to `files`, and return how many.

    A vector is reused if `files` or `old` has one for the same text. Without `embed`, stop at the
    first text that has none.
    """
    with store.read("text") as index:
        held, limit = files.usable(index), _EMBEDDED_PER_COMMIT if embed else _COPIED_PER_COMMIT
        numbers = range(held.count, min(held.count + limit, text.passage_count(index)))
        places = [text.locate(index, number) for number in numbers]
    texts = [_wording(store, *place) for place in places]
    digests = {wording: hashlib.sha256(wording.encode()).hexdigest()[:24] for wording in texts}
    found = _cached(files, digests) | (_cached(old, digests) if old else {})
    if embed and (missing := [wording for wording in digests if wording not in found]):
        found.update(zip(missing, (row.tobytes() for row in embed(missing)), strict=True))
    if not (texts := list(takewhile(found.__contains__, texts))):
        return 0

    size, count = len(found[texts[0]]), held.count + len(texts)
    added = b"".join(found[wording] for wording in texts)
    with os.fdopen(private(files.rows, os.O_RDWR | os.O_CREAT), "r+b") as file:
        if file.seek(0, os.SEEK_END) < count * size:
            file.truncate((count + _SPARE_ROWS) * size)
        file.seek(held.count * size)
        file.write(added)
        file.flush()
        sync_file(file.fileno())  # The manifest must never promise more than the disk holds.
    with files.build.rows(write=True) as rows:
        for number, wording in zip(numbers, texts, strict=False):
            rows.put(_CACHE, (digests[wording],), (number, zlib.crc32(found[wording])))
        checksum = zlib.crc32(added, held.checksum)
        rows.put(MANIFEST, (), Manifest(count, size // 4, places[len(texts) - 1], checksum))
    return len(texts)


def carry_over(old: Path, new: Store, diagnostics: Diagnostics) -> None:
    """Copy each model's vectors to a new generation, for its passages alone. Run no model."""
    for folder in (old / "vectors").glob("*"):
        old_builds = vector_builds(old, folder.name, diagnostics)
        new_builds = vector_builds(new.generation.folder, folder.name, diagnostics)
        try:
            source = VectorFiles(old_builds.open(new.timeout))
            files = VectorFiles(new_builds.open(new.timeout))
            while extend(new, files, source, None):
                pass
        except ReplacedError:
            continue  # They were damaged, which is reported. The rest are embedded again.


def _wording(store: Store, position: int, start: int, end: int) -> str:
    """Return the text to embed for a passage, led by its speaker if it has one."""
    entry = store.entry(position)
    if entry is None:
        return ""
    part = text.text_of(entry.event)[start:end]
    speaker = entry.event.speaker if isinstance(entry.event, EpisodeRecorded) else None
    return f"{speaker}: {part}" if speaker else part


def _cached(files: VectorFiles, digests: dict[str, str]) -> dict[str, bytes]:
    """Return the sound vectors that `files` already has, by text."""
    found: dict[str, bytes] = {}
    if not (digests and files.rows.exists()):
        return found
    size = 4 * files.manifest().dimensions
    with files.build.rows() as rows, files.rows.open("rb") as file:
        for wording, digest in digests.items():
            if entry := rows.get(_CACHE, digest):
                file.seek(entry[0] * size)
                if zlib.crc32(row := file.read(size)) == entry[1]:
                    found[wording] = row
    return found
