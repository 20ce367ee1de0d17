"""A remote in PostgreSQL, for a team too large or too busy for git."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from munshi import Channel, RemoteError, Transport, hookimpl

munshi_api = 1


class Postgres(Transport):
    """The transport for `postgresql://` addresses."""

    name = "postgres"

    def accepts(self, address: str) -> bool:
        return address.startswith(("postgresql://", "postgres://"))

    def connect(
        self, address: str, workspace: Path, *, interactive: bool
    ) -> AbstractContextManager[Channel]:
        try:
            from munshi_postgres.database import connected
        except ImportError as error:
            raise RemoteError(
                f"psycopg is missing: {error}", hint="Install Munshi as munshi[postgres]."
            ) from None
        return connected(address)


@hookimpl
def munshi_transports() -> Sequence[Transport]:
    return [Postgres()]
