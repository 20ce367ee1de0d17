"""The projection of which beliefs name which files and commands."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import cast

from munshi.beliefs.events import WORDINGS, BeliefStated
from munshi.beliefs.model import GUIDELINES
from munshi.recall.named_commands import commands_in
from munshi.recall.named_paths import key_of, paths_in
from munshi.store.log.envelope import Entry
from munshi.store.projections.contract import Projection, Rows, Table

_MOST = 200  # Wordings that are read for one name in one scope, which bounds a hook's work.
_LAST = 1 << 62

# Beliefs' ids, by scope, name and rank: rules and preferences first, and then the latest.
COMMANDS = Table[str]("command", str)
PATHS = Table[str]("path", str)


class Mentions(Projection):
    """Files every wording that a belief ever had. A reader checks the belief as it now stands."""

    name = "mentions"
    version = 1
    follows = WORDINGS

    def apply(self, entries: Sequence[Entry], rows: Rows) -> None:
        for record, event in entries:
            claim, belief = cast(BeliefStated, event).claim, record.subject or ""
            if claim.kind == "summary":
                continue
            rank = _LAST * (1 if claim.kind in GUIDELINES else 2) - record.position
            for command in commands_in(claim.text):
                rows.put(COMMANDS, (record.scope, command, rank), belief)
            for key in map(key_of, paths_in(claim)):
                rows.put(PATHS, (record.scope, key, rank), belief)


def filed(
    rows: Rows, table: Table[str], scopes: Iterable[str], keys: Iterable[str]
) -> Iterator[str]:
    """Yield the ids of the beliefs that are filed under any of these keys."""
    for scope, key in product(scopes, keys):
        yield from islice(rows.scan(table, scope, key), _MOST)
