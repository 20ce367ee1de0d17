"""The files of a vault, and the manifest that lists Munshi's own among them."""

import os
import re
import tempfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from munshi_markdown.edits import marks_of
from munshi_markdown.seals import has_seal, is_intact

MANIFEST = ".munshi-pages.json"
_OUR_PATH = re.compile(r"(?:[\w-]+/){0,2}[\w-]+(?: \(current\))?\.md")


class Known(msgspec.Struct, omit_defaults=True):
    """One page, by the marks of its lines."""

    written: list[str] = []
    """As Munshi wrote it."""
    read: list[str] = []
    """As it was last read. The changes up to there have been proposed."""


Manifest = dict[str, Known]


@dataclass(frozen=True)
class Folder:
    root: Path

    def read(self, path: str) -> str | None:
        """Bytes that are not UTF-8 are kept, so that a purge writes the rest back unharmed."""
        file = self.root / path
        if not file.exists():
            return None
        if file.read_bytes().startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # PowerShell saves so.
            return file.read_text("utf-16", "replace")
        return file.read_text("utf-8-sig", "surrogateescape")

    def copies_of(self, path: str) -> list[str]:
        """The conflict copies that sync tools leave beside a page, under its name and a suffix."""
        page = self.root / path
        files = filter(Path.is_file, page.parent.glob(f"{page.stem}[ ._(-]*"))
        paths = (file.relative_to(self.root).as_posix() for file in files if file != page)
        return [each for each in paths if has_seal(self.read(each) or "")]

    def write(self, path: str, text: str) -> None:
        """An editor that has the folder open never sees half a page."""
        file = self.root / path
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=".")
        try:
            with os.fdopen(descriptor, "wb") as new:
                new.write(text.encode(errors="surrogateescape"))
            Path(draft).replace(file)
        finally:
            Path(draft).unlink(missing_ok=True)

    def remove(self, path: str) -> None:
        (self.root / path).unlink(missing_ok=True)
        for parent in Path(path).parents[:-1]:
            with suppress(OSError):  # It is not empty.
                (self.root / parent).rmdir()

    def is_touched(self) -> bool:
        """The manifest is written last, so a page that is newer was edited."""
        try:
            since = (self.root / MANIFEST).stat().st_mtime_ns
            return any((self.root / each).stat().st_mtime_ns > since for each in self._listed())
        except (OSError, msgspec.DecodeError):
            return True  # The next writing mends whatever is missing.

    def manifest(self) -> Manifest:
        """One that is lost or damaged is made again, or a purge would miss the pages."""
        try:
            return self._listed()
        except (FileNotFoundError, msgspec.DecodeError):
            return dict(self._sealed_pages())

    def save(self, manifest: Manifest) -> None:
        self.write(MANIFEST, msgspec.json.encode(manifest, order="sorted").decode())

    def _listed(self) -> Manifest:
        text = (self.root / MANIFEST).read_text("utf-8-sig", "replace")
        listed = msgspec.json.decode(text, type=Manifest)
        return {path: known for path, known in listed.items() if _OUR_PATH.fullmatch(path)}

    def _sealed_pages(self) -> Iterator[tuple[str, Known]]:
        for pattern in ("*.md", "*/*.md", "*/*/*.md"):
            for file in filter(Path.is_file, self.root.glob(pattern)):
                path = file.relative_to(self.root).as_posix()
                if _OUR_PATH.fullmatch(path) and has_seal(text := self.read(path) or ""):
                    marks = marks_of(text)
                    yield path, Known(written=marks if is_intact(path, text) else [], read=marks)
