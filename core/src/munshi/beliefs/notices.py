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
    """Yield each notice that waits for this project, once."""
    for path in sorted(home.untold.iterdir()):
        belief = beliefs.get(path.name)
        if belief is None or belief.scope in beliefs.scopes:
            path.unlink(missing_ok=True)
            if belief and not belief.ended:
                back = f"`munshi forget {belief.id[:8]}` takes it back"
                yield f"the agent saved your {belief.kind} ({back}): {one_line(belief.text, 200)}"
