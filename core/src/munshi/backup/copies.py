"""The list of copies that the user has made of the memory, so that a purge can name them."""

import json
from pathlib import Path

from munshi.base.files import private
from munshi.base.home import Home


def record(home: Home, copy: Path) -> None:
    with open(home.copies, "a", encoding="ascii", opener=private) as file:
        file.write(f"\n{json.dumps(str(copy.resolve()))}")


def existing(home: Home) -> list[str]:
    """List the recorded copies that are still there."""
    lines = home.copies.read_text("ascii", "replace").splitlines() if home.copies.exists() else []
    found = []
    for line in filter(None, lines):
        try:
            if (path := Path(json.loads(line))).exists():
                found.append(str(path))
        except (ValueError, TypeError, OSError):
            found.append(f"a copy whose line in {home.copies} is damaged")
    return list(dict.fromkeys(found))
