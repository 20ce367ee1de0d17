"""Keeping a mirror's pages out of the repository that it lies in."""

import re
from pathlib import Path

_START, _END = "# Munshi's pages", "# End of Munshi's pages"
_OUR_BLOCK = re.compile(rf"(?ms)^{_START}\r?\n.*?^{_END}\r?\n?")


def ignore(folder: Path, names: list[str]) -> None:
    """Set Munshi's block in `.gitignore` to `names`, or remove it if none. The rest is kept."""
    if not any((path / ".git").exists() for path in (folder, *folder.parents)):
        return
    file = folder / ".gitignore"
    before = file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""
    theirs = _OUR_BLOCK.sub("", before)
    after = _with_block(theirs, names) if names else theirs
    if after == before:
        return
    if after:
        file.write_bytes(after.encode(errors="surrogateescape"))
    else:
        file.unlink()


def _with_block(theirs: str, names: list[str]) -> str:
    if not theirs.strip():
        names = [*names, ".gitignore"]  # Then the file itself is only ours.
    if theirs and not theirs.endswith("\n"):
        theirs += "\n"
    return theirs + "\n".join([_START, *(f"/{name}" for name in names), _END, ""])
