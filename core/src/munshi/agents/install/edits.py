"""Changes to an app's files: shown, backed up, and made."""

import difflib
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from munshi.base.errors import InputError
from munshi.base.files import replace_file
from munshi.text.bounded import read_file
from munshi.text.redaction import redact


@dataclass(frozen=True)
class Edit:
    """A planned change to one file. `before` or `after` is None where there is no file."""

    path: Path
    before: str | None
    after: str | None
    backup: Path | None
    """Where the old content is kept, or None for a file that is wholly Munshi's."""

    def difference(self) -> str:
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        # No context lines, and redacted: the file may hold keys.
        lines = difflib.unified_diff(old, new, str(self.path), str(self.path), n=0, lineterm="")
        return redact("\n".join(lines))


def read(path: Path) -> str | None:
    return read_file(path).decode() if path.exists() else None


def backup_of(path: Path, elsewhere: Path | None) -> Path:
    """Return a file's backup path: beside it, or `elsewhere` so as not to litter a repository."""
    if elsewhere is None:
        return path.with_name(f"{path.name}.munshi-backup")
    return elsewhere / f"{hashlib.sha256(bytes(path)).hexdigest()[:8]}-{path.name}"


def kept(first: Path) -> list[Path]:
    """List a file's existing backups, oldest first, given the path of the first."""
    return list(takewhile(Path.exists, _numbered(first)))


def apply_edits(edits: Sequence[Edit]) -> None:
    """Write the edits, backing up each file. Refuse one that has changed since it was planned."""
    for edit in edits:
        try:
            _apply(edit)
        except OSError as error:
            raise InputError(
                f"cannot write {edit.path}: {error}",
                hint="Make it writable, or change by hand what --dry-run shows.",
            ) from error


def _apply(edit: Edit) -> None:
    if read(edit.path) != edit.before:
        raise InputError(
            f"{edit.path} has just changed, so it is left as it is.",
            hint="Close the app, and try again.",
        )
    target = edit.path.resolve()  # A link stays a link.
    if edit.after is None:
        target.unlink()
        _remove_own_folders(edit.path)
        return
    if edit.backup and edit.before is not None:
        _back_up(edit.backup, edit.before.encode())
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o600
    replace_file(target, edit.after.encode(), mode)


def _remove_own_folders(file: Path) -> None:
    """Remove a skill's folder, which has Munshi's name, once its last file has gone."""
    folders = file.parents[:2]
    own = [n for n, each in enumerate(folders) if each.parts[-2:] == ("skills", "munshi")]
    for folder in folders[: own[0] + 1] if own else ():
        if not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()


def _back_up(first: Path, content: bytes) -> None:
    """Save content under the first free number, unless a backup has it. None is overwritten."""
    for path in _numbered(first):
        if not path.exists():
            replace_file(path, content)
        if path.read_bytes() == content:
            return


def _numbered(first: Path) -> Iterator[Path]:
    yield first
    yield from (first.with_name(f"{first.name}.{number}") for number in count(2))
