"""Writing the memory to a folder of pages, and erasing purged words from it."""

from collections.abc import Callable
from dataclasses import dataclass

from munshi import Export, StoreError
from munshi_markdown.edits import marks_of, propose, why_unreadable
from munshi_markdown.erasing import Eraser
from munshi_markdown.folder import MANIFEST, Folder, Manifest, PageRecord
from munshi_markdown.gitignore import ignore
from munshi_markdown.layout import folder_of
from munshi_markdown.pages import pages
from munshi_markdown.seals import current_copy, original_of, with_notice


@dataclass(frozen=True)
class Vault:
    """A folder of pages. Only those that Munshi wrote and nobody edited are ever replaced."""

    folder: Folder
    is_mirror: bool = False
    """In a mirror, edits become proposals and `git_ignore` applies."""
    git_ignore: bool = False

    def write(self, export: Export) -> None:
        manifest, wanted = self.folder.manifest(), pages(export.parts)
        export.items = len(wanted)
        self.folder.root.mkdir(0o700, parents=True, exist_ok=True)
        if self.is_mirror:
            names = sorted({MANIFEST, *(_top_folder(path) for path in (*wanted, *manifest))})
            ignore(self.folder.root, names if self.git_ignore else [])
        try:
            for path in dict.fromkeys([*wanted, *map(original_of, manifest)]):
                self._update(path, wanted.get(path), manifest, export)
        finally:
            self.folder.save(manifest)

    def erase(self, export: Export, purged: Callable[[str], bool]) -> None:
        """Take purged lines out of edited pages and conflict copies. `write` replaces the rest.

        These are read whole, however long, since each is written back.
        """
        beliefs = {belief.id for part in export.parts for belief in part.beliefs}
        current = {mark for page in pages(export.parts).values() for mark in marks_of(page)}
        eraser, manifest = Eraser(purged, beliefs, current), self.folder.manifest()
        for path, record in manifest.items():
            for copy in set(self.folder.copies_of(path)) - manifest.keys():
                self._clean(copy, self.folder.read(copy, -1) or "", eraser, record)
            if self.folder.edited_text(path) and (edited := self.folder.read(path, -1)):
                cleaned = self._clean(path, edited, eraser, record)
                erased = set(marks_of(edited)) - set(marks_of(cleaned))
                record.read = [mark for mark in record.read if mark not in erased]
                record.written = [mark for mark in record.written if mark not in erased]
        if manifest:
            self.folder.save(manifest)

    def _clean(self, path: str, page: str, eraser: Eraser, record: PageRecord) -> str:
        cleaned = eraser.cleaned(page, record.written)
        if cleaned != page:
            self.folder.write(path, cleaned)
        return cleaned

    def _update(self, path: str, page: str | None, manifest: Manifest, export: Export) -> None:
        """Write a page, or with None remove it. If a person has edited it, write beside it."""
        edited = self.folder.edited_text(path)
        if record := manifest.get(path):
            record.pending = False
        if edited is None:
            self._place(path, page, manifest)
            self._place(current_copy(path), None, manifest)
            return
        trouble = why_unreadable(edited) if self.is_mirror else None
        if page and trouble:
            page = with_notice(path, page, f"Your page {trouble} to have its edits read.")
        self._place(current_copy(path), page, manifest)
        export.notes.append(f"{self.folder.root / path}, which a person wrote in, is not replaced")
        part = next((part for part in export.parts if folder_of(part) == _top_folder(path)), None)
        if self.is_mirror and part and record and not trouble:
            record.read, errors = propose(path, edited, record.read, part)
            record.pending = any(isinstance(error, StoreError) for error in errors)
            export.notes += (f"An edit of {path} is not yet proposed: {error}" for error in errors)

    def _place(self, path: str, page: str | None, manifest: Manifest) -> None:
        """Write or remove one file and update the manifest, unless a person has edited it."""
        if self.folder.edited_text(path) is not None:
            return
        if page is None:
            if manifest.pop(path, None):
                self.folder.remove(path)
        elif page != self.folder.read(path, len(page) + 1) or path not in manifest:
            self.folder.write(path, page)
            manifest[path] = PageRecord(written=marks_of(page), read=marks_of(page))


def _top_folder(path: str) -> str:
    return path.partition("/")[0]
