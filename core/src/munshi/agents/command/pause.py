"""The sessions whose recording a person has paused. Each is an empty file, named by a hash."""

from munshi.base.files import replace_file
from munshi.base.home import Home
from munshi.episodes.declined import digest_of


def is_paused(home: Home, session: str) -> bool:
    return (home.paused / digest_of(session)).exists()


def set_paused(home: Home, session: str, paused: bool) -> None:
    mark = home.paused / digest_of(session)
    if paused:
        replace_file(mark, b"")
    else:
        mark.unlink(missing_ok=True)
