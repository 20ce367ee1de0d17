"""The files of a vault, and the manifest that lists Munshi's own among them."""

import os
import re
import tempfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import msgspec

from munshi_markdown.edits import MAX_PAGE_CHARS, marks_of
from munshi_markdown.seals import has_seal, is_intact

MANIFEST = ".munshi-pages.json"
_OUR_PATH = re.compile(r"(?:[\w-]+/){0,2}[\w-]+(?: \(current\))?\.md")


class PageRecord(msgspec.Struct, omit_defaults=True):
    """The manifest's record of one page, as the marks (digests) of its lines."""

    written: list[str] = []
    """The lines that Munshi wrote."""
    read: list[str] = []
    """The lines at the last reading. Changes up to then have been proposed."""
    pending: bool = False
    """Whether the store failed at the last reading, so that the page is to be read again."""


Manifest = dict[str, PageRecord]


@dataclass(frozen=True)
class Folder:
    """A vault's folder on disk. Paths are relative to `root`."""

    root: Path

    def read(self, path: str, limit: int = MAX_PAGE_CHARS) -> str | None:
        """Return a file's text, if any, up to `limit` characters. With -1, return all of it."""
        if not (self.root / path).exists():
            return None
        with self._open(path) as file:
            return file.read(limit)

    def edited_text(self, path: str) -> str | None:
        """Return a file's text if a person made or changed it, and otherwise None.

        An overlong one is cut just past the limit, which shows that it is overlong.
        """
        if not (self.root / path).exists():
            return None
        with self._open(path) as file:
            text = file.read(MAX_PAGE_CHARS + 1)
            return None if is_intact(path, text, iter(lambda: file.read(1 << 20), "")) else text

    def copies_of(self, path: str) -> list[str]:
        """List the conflict copies that sync tools left beside a page, as its name and a suffix."""
        page = self.root / path
        files = filter(Path.is_file, page.parent.glob(f"{page.stem}[ ._(-]*"))
        paths = (file.relative_to(self.root).as_posix() for file in files if file != page)
        return [copy for copy in paths if has_seal(self.read(copy) or "")]

    def write(self, path: str, text: str) -> None:
        """Write a file atomically, so that an open editor never sees half a page."""
        file = self.root / path
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=file.parent, prefix=".")
        try:
            with os.fdopen(descriptor, "wb") as new:
                new.write(text.encode(errors="surrogateescape"))
            Path(temporary).replace(file)
        finally:
            Path(temporary).unlink(missing_ok=True)

    def remove(self, path: str) -> None:
        """Delete a file, and any folders that this leaves empty."""
        (self.root / path).unlink(missing_ok=True)
        for parent in Path(path).parents[:-1]:
            with suppress(OSError):  # It is not empty.
                (self.root / parent).rmdir()

    def was_edited(self) -> bool:
        """Say whether a page was edited: it is newer than the manifest, which is written last."""
        try:
            since = (self.root / MANIFEST).stat().st_mtime_ns
            return any(
                record.pending or (self.root / path).stat().st_mtime_ns > since
                for path, record in self._listed().items()
            )
        except (OSError, msgspec.DecodeError):
            return True  # The next refresh restores whatever is missing.

    def manifest(self) -> Manifest:
        """Read the manifest. Rebuild it if lost or damaged, or a purge would miss the pages."""
        try:
            return self._listed()
        except (FileNotFoundError, msgspec.DecodeError):
            return dict(self._sealed_pages())

    def save(self, manifest: Manifest) -> None:
        self.write(MANIFEST, msgspec.json.encode(manifest, order="sorted").decode())

    def _open(self, path: str) -> TextIO:
        """Open a file as text. Bad UTF-8 is kept, so that a purge writes it back unharmed."""
        with (self.root / path).open("rb") as file:
            is_wide = file.read(2) in (BOM_UTF16_LE, BOM_UTF16_BE)  # As PowerShell saves.
        encoding, errors = ("utf-16", "replace") if is_wide else ("utf-8-sig", "surrogateescape")
        return (self.root / path).open(encoding=encoding, errors=errors)

    def _listed(self) -> Manifest:
        text = (self.root / MANIFEST).read_text("utf-8-sig", "replace")
        listed = msgspec.json.decode(text, type=Manifest)
        return {path: record for path, record in listed.items() if _OUR_PATH.fullmatch(path)}

    def _sealed_pages(self) -> Iterator[tuple[str, PageRecord]]:
        for pattern in ("*.md", "*/*.md", "*/*/*.md"):
            for file in filter(Path.is_file, self.root.glob(pattern)):
                path = file.relative_to(self.root).as_posix()
                if _OUR_PATH.fullmatch(path) and has_seal(text := self.read(path) or ""):
                    marks = marks_of(text)
                    written = marks if self.edited_text(path) is None else []
                    yield path, PageRecord(written=written, read=marks)
