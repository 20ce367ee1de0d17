"""A page's front matter holds a digest of the rest, which shows whether it is as it was written.

The digest covers the path too, so a copy that a person keeps elsewhere is theirs.
"""

import hashlib
import re

_SEAL = re.compile(r"(?m)^munshi: [\"']?[0-9a-f]{16}[\"']?\n")
_OPENING = "---\n"
_BESIDE = " (current).md"


def sealed(path: str, page: str) -> str:
    digest = hashlib.sha256(f"{path}\n{page}".encode(errors="replace")).hexdigest()[:16]
    return f'{_OPENING}munshi: "{digest}"\n{page.removeprefix(_OPENING)}'


def with_notice(path: str, page: str, notice: str) -> str:
    """A sealed page with a quoted line above its title, sealed again."""
    return sealed(path, _SEAL.sub("", page, count=1).replace("\n# ", f"\n> {notice}\n\n# ", 1))


def has_seal(page: str) -> bool:
    return page.startswith(_OPENING) and bool(_SEAL.search(page.partition("\n---\n")[0] + "\n"))


def is_intact(path: str, page: str) -> bool:
    return page == sealed(original_of(path), _SEAL.sub("", page, count=1))


def beside(path: str) -> str:
    """Where a page is kept current while a person's version has its place."""
    return path.removesuffix(".md") + _BESIDE


def original_of(path: str) -> str:
    return path.removesuffix(_BESIDE) + ".md" if path.endswith(_BESIDE) else path
