"""Finding a chat's project. A chat names it only by the SHA-256 of its path."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from munshi_gemini_cli.headless import project_folder

_HASH = re.compile(r"[0-9a-f]{64}")


def origin_of(chat: Path, digest: str, named: Iterable[str]) -> str | None:
    """Return a chat's project, given the files that its tool calls `named`.

    A newer chat lies below a file that holds the path. An older one is compared with each path that
    is at hand. If none fits, its project is named after the hash, which keeps it apart.
    """
    if folder := project_folder(chat):
        return (folder / ".project_root").read_text("utf-8-sig").strip()
    paths = (Path(path) for path in (*named, *_known(chat), str(Path.cwd())))
    for candidate in (str(each) for path in paths for each in (path, *path.parents)):
        if hashlib.sha256(candidate.encode(errors="replace")).hexdigest() == digest:
            return candidate
    in_place = any(_HASH.fullmatch(folder.name) for folder in chat.parents)
    return f"gemini-{digest[:8]}" if in_place else None


def _known(chat: Path) -> Iterator[str]:
    """Yield the folders that Gemini CLI has registered or been told to trust."""
    for home in (folder.parent for folder in chat.parents if folder.name == "tmp"):
        # Without these lists, the project is only harder to find.
        with suppress(OSError, ValueError, LookupError, TypeError):
            yield from json.loads((home / "projects.json").read_bytes())["projects"]
        with suppress(OSError, ValueError, TypeError):
            yield from json.loads((home / "trustedFolders.json").read_bytes())
