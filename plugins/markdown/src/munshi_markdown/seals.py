"""Seals: a digest in a page's front matter, which shows whether the page has been edited.

The digest covers the path too, so a copy that a person keeps elsewhere is theirs.
"""

import hashlib
import re
from collections.abc import Iterable

_SEAL = re.compile(r"(?m)^munshi: [\"']?[0-9a-f]{16}[\"']?\n")
_OPENING = "---\n"
_CURRENT_SUFFIX = " (current).md"


def sealed(path: str, page: str, rest: Iterable[str] = ()) -> str:
    """Seal a page. For a long one, `page` may be its start, and `rest` the pieces that follow."""
    digest = hashlib.sha256(f"{path}\n{page}".encode(errors="replace"))
    for piece in rest:
        digest.update(piece.encode(errors="replace"))
    return f'{_OPENING}munshi: "{digest.hexdigest()[:16]}"\n{page.removeprefix(_OPENING)}'


def with_notice(path: str, page: str, notice: str) -> str:
    """Add a quoted notice above a sealed page's title, and seal it again."""
    return sealed(path, _SEAL.sub("", page, count=1).replace("\n# ", f"\n> {notice}\n\n# ", 1))


def has_seal(page: str) -> bool:
    return page.startswith(_OPENING) and bool(_SEAL.search(page.partition("\n---\n")[0] + "\n"))


def is_intact(path: str, page: str, rest: Iterable[str] = ()) -> bool:
    return has_seal(page) and page == sealed(original_of(path), _SEAL.sub("", page, count=1), rest)


def current_copy(path: str) -> str:
    """Return the path at which a page is kept current while a person's version has its place."""
    return path.removesuffix(".md") + _CURRENT_SUFFIX


def original_of(path: str) -> str:
    return path.removesuffix(_CURRENT_SUFFIX) + ".md" if path.endswith(_CURRENT_SUFFIX) else path
