"""The stage that labels passages from unmerged branches, which may not be true of this one."""

import subprocess
import time
from functools import lru_cache
from itertools import islice

from munshi import Ranking
from munshi_ranking.settings import RankingSettings

_FRESH_FOR = 10  # Seconds. Asking git takes longer than all the other stages together.


def branches(ranking: Ranking, _: RankingSettings) -> None:
    query = ranking.query
    if query.purpose == "search" or not query.branch:
        return
    for passage in islice(ranking.best(), query.limit):
        origin = ranking.origin(passage)
        if origin and origin.branch not in (None, query.branch):
            stamp = int(time.monotonic() / _FRESH_FOR)
            if origin.branch in _unmerged(query.root, query.branch, stamp):
                ranking.label(passage, f"on the unmerged branch {origin.branch}")


@lru_cache(maxsize=16)
def _unmerged(root: str, _branch: str, _stamp: int) -> list[str]:
    """List the branches not merged into HEAD. The unused arguments only key the cache."""
    command = ["git", "branch", "--no-merged", "HEAD", "--format=%(refname:lstrip=2)"]
    done = subprocess.run(
        command,
        cwd=root,
        capture_output=True,
        timeout=0.3,
        stdin=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    return done.stdout.decode(errors="replace").splitlines()
