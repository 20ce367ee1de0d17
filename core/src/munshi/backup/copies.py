"""Where the user has had copies of the memory written, for a purge to name."""

import json
from pathlib import Path

from munshi.base.files import private
from munshi.base.home import Home


def note(home: Home, copy: Path) -> None:
    with open(home.copies, "a", encoding="ascii", opener=private) as file:
        file.write(f"\n{json.dumps(str(copy.resolve()))}")


def existing(home: Home) -> list[str]:
    lines = home.copies.read_text("ascii", "replace").splitlines() if home.copies.exists() else []
    found = []
    for line in filter(None, lines):
        try:
            found += [str(each) for each in [Path(json.loads(line))] if each.exists()]
        except (ValueError, TypeError, OSError):
            found.append(f"a copy whose line in {home.copies} is damaged")
    return list(dict.fromkeys(found))
