import os

import psycopg
import pytest

from kit import repository
from munshi import Line, Memory, RemoteError
from munshi.testing import TransportContract
from munshi_postgres import Postgres


class TestPostgres(TransportContract):
    transport = Postgres()

    @pytest.fixture
    def address(self, database):
        return database

    @pytest.fixture
    def nowhere(self, machine):
        return f"postgresql:///none?host={machine.root}"


def test_a_transaction_that_began_first_and_commits_last_is_not_missed(machine, database):
    slow, quick, reader = (Memory.open(machine.root / name) for name in ("slow", "quick", "reader"))
    slow.log("early", "user")
    quick.log("later", "user")
    slow.sync(database)
    with psycopg.connect(database) as open_transaction:
        held = open_transaction.execute("DELETE FROM munshi_lines RETURNING *").fetchall()
        streams = open_transaction.execute("DELETE FROM munshi_streams RETURNING *").fetchall()
        open_transaction.commit()
        open_transaction.execute("INSERT INTO munshi_streams VALUES (%s, %s, %s)", streams[0])
        open_transaction.cursor().executemany("INSERT INTO munshi_lines VALUES (%s, %s, %s)", held)
        quick.sync(database)
        reader.sync(database)
        assert reader.search("early") == []
    reader.sync(database)
    assert len(reader.search("early later")) == 2


def test_roles_decide_who_may_read_and_each_writes_only_its_own(machine, database):
    repository(machine.project)
    (owner := Memory.open()).remember("The pool size is 4.")
    owner.sync(database, team=True)
    role = f"member_{os.urandom(4).hex()}"
    theirs = database.replace("postgres@", f"{role}@")
    with psycopg.connect(database, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN")
        member = Memory.open(machine.root / "member")
        with pytest.raises(RemoteError, match="refuses this role"):
            member.sync(theirs, team=True)
        admin.execute(f"GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO {role}")
        member.remember("The queue is named parcels.")
        assert (done := member.sync(theirs, team=True)).sent == done.received == 1
        stream = owner.remotes()[0].member
        with Postgres().connect(theirs, machine.root, interactive=False) as channel:
            assert channel.commit([], [Line(stream, 1, "null")], {}) == 1
        with (
            pytest.raises(RemoteError),
            Postgres().connect(theirs, machine.root, interactive=False) as channel,
        ):
            channel.commit([Line(stream, 2, "null")], [], {})
        admin.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


@pytest.mark.parametrize(
    ("old", "new"), [("postgres@", "postgres:s3cr%40t-word@"), ("?", "?password=s3cr%40t-word&")]
)
def test_a_password_is_never_shown_logged_or_sent(machine, database, old, new):
    address = database.replace(old, new)
    shown = [machine.cli("sync", address, stdin="y\n").output, machine.cli("sync").output]
    shown += [machine.cli("sync", f"{address}/nowhere", "--yes", code=1).output]
    shown += [
        machine.cli(*each.split()).output for each in ("sync --list --json", "doctor", "replay")
    ]
    with psycopg.connect(database) as connection:
        shown += map(str, connection.execute("SELECT * FROM munshi_notes"))
    assert "t-word" not in str(shown)
    holding = [
        f.name for f in machine.home.rglob("*") if f.is_file() and b"t-word" in f.read_bytes()
    ]
    assert holding == ["remotes.json"]
