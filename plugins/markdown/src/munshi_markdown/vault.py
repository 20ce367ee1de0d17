"""A folder of pages, in which only Munshi's own, as it left them, are ever replaced."""

from collections.abc import Callable
from dataclasses import dataclass

from munshi import Export
from munshi_markdown.edits import marks_of, propose, why_unreadable
from munshi_markdown.erasing import Eraser
from munshi_markdown.folder import MANIFEST, Folder, Known, Manifest
from munshi_markdown.ignoring import ignore
from munshi_markdown.layout import folder_of
from munshi_markdown.pages import pages
from munshi_markdown.seals import beside, is_intact, original_of, with_notice


@dataclass(frozen=True)
class Vault:
    folder: Folder
    is_mirror: bool = False
    """Then an edit becomes a proposal, and `git_ignore` counts."""
    git_ignore: bool = False

    def write(self, export: Export) -> None:
        manifest, wanted = self.folder.manifest(), pages(export.parts)
        export.items = len(wanted)
        self.folder.root.mkdir(0o700, parents=True, exist_ok=True)
        if self.is_mirror:
            names = sorted({MANIFEST, *(_top(path) for path in (*wanted, *manifest))})
            ignore(self.folder.root, names if self.git_ignore else [])
        try:
            for path in dict.fromkeys([*wanted, *map(original_of, manifest)]):
                self._update(path, wanted.get(path), manifest, export)
        finally:
            self.folder.save(manifest)

    def erase(self, export: Export, purged: Callable[[str], bool]) -> None:
        """Take purged lines out of edited pages and conflict copies. `write` replaces the rest."""
        beliefs = {belief.id for part in export.parts for belief in part.beliefs}
        current = {mark for page in pages(export.parts).values() for mark in marks_of(page)}
        eraser, manifest = Eraser(purged, beliefs, current), self.folder.manifest()
        for path, known in manifest.items():
            for copy in set(self.folder.copies_of(path)) - manifest.keys():
                self._clean(copy, self.folder.read(copy) or "", eraser, known)
            if theirs := self._theirs(path):
                cleaned = self._clean(path, theirs, eraser, known)
                erased = set(marks_of(theirs)) - set(marks_of(cleaned))
                known.read = [mark for mark in known.read if mark not in erased]
                known.written = [mark for mark in known.written if mark not in erased]
        if manifest:
            self.folder.save(manifest)

    def _clean(self, path: str, page: str, eraser: Eraser, known: Known) -> str:
        cleaned = eraser.cleaned(page, known.written)
        if cleaned != page:
            self.folder.write(path, cleaned)
        return cleaned

    def _update(self, path: str, page: str | None, manifest: Manifest, export: Export) -> None:
        """Make the page so, or with None remove it. If a person has written there, go beside."""
        theirs = self._theirs(path)
        if theirs is None:
            self._place(path, page, manifest)
            self._place(beside(path), None, manifest)
            return
        trouble = why_unreadable(theirs) if self.is_mirror else None
        if page and trouble:
            page = with_notice(path, page, f"Your page {trouble} to have its edits read.")
        self._place(beside(path), page, manifest)
        export.notes.append(f"{self.folder.root / path}, which a person wrote in, is not replaced")
        part = next((each for each in export.parts if folder_of(each) == _top(path)), None)
        if self.is_mirror and part and path in manifest and not trouble:
            export.notes += propose(path, theirs, manifest[path].read, part)
            manifest[path].read = marks_of(theirs)

    def _place(self, path: str, page: str | None, manifest: Manifest) -> None:
        if self._theirs(path) is not None:
            return
        if page is None:
            if manifest.pop(path, None):
                self.folder.remove(path)
        elif page != self.folder.read(path) or path not in manifest:
            self.folder.write(path, page)
            manifest[path] = Known(written=marks_of(page), read=marks_of(page))

    def _theirs(self, path: str) -> str | None:
        """The file's text, if a person made it or has changed it."""
        text = self.folder.read(path)
        return None if text is None or is_intact(path, text) else text


def _top(path: str) -> str:
    return path.partition("/")[0]
