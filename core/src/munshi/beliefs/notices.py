"""The line that tells the user of each belief that was saved in their name."""

from collections.abc import Iterator

from munshi.base.files import replace_file
from munshi.base.home import Home
from munshi.beliefs.model import Belief
from munshi.beliefs.reader import BeliefReader
from munshi.text.block import one_line


def leave_notice(home: Home, belief: Belief) -> None:
    """Have the next hook tell the user of a belief. The file is empty, so no purge must find it."""
    replace_file(home.untold / belief.id, b"")


def has_notices(home: Home) -> bool:
    return home.untold.is_dir() and any(home.untold.iterdir())


def take_notices(home: Home, beliefs: BeliefReader) -> Iterator[str]:
    """Yield, once, a notice of the beliefs that were saved in this project."""
    saved = list[Belief]()
    for path in sorted(home.untold.iterdir()):
        belief = beliefs.get(path.name)
        if belief is None or belief.scope in beliefs.scopes:
            path.unlink(missing_ok=True)
            saved += [belief] if belief and not belief.ended else []
    if saved:
        what = f"your {saved[0].kind}" if len(saved) == 1 else f"{len(saved)} beliefs of yours"
        undo = f"munshi forget {' '.join(belief.id[:8] for belief in saved)}"
        shown = " | ".join(one_line(belief.text, max(60, 240 // len(saved))) for belief in saved)
        yield f"the agent saved {what} (to take back: `{undo}`): {shown}"
