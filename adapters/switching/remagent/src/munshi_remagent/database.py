"""RemAgent's SQLite file. Each agent id is a project."""

import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec

from munshi import Claim, Evidence, Format, InputError, Item, SourceBelief, Stamp, Turn

_TABLES = ("raw_turns", "memory_profiles", "dream_audit_history")
_ROLES: dict[str, Any] = {"user": "user", "assistant": "assistant"}


class _Turn(msgspec.Struct):
    turn_id: str
    role: str
    content: str
    timestamp: Stamp
    session_id: str | None = None
    is_consolidated: int | None = None


class _Fact(msgspec.Struct):
    id: str
    entity: str
    attribute: str
    value: Any
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1
    timestamp: Stamp | None = None
    source_turn_ids: tuple[str, ...] = ()
    superseded_by: str | None = None
    is_active: bool = True

    @property
    def worded(self) -> str:
        value = self.value
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class _Rule(msgspec.Struct):
    id: str
    rule: str
    category: str | None = None
    rationale: str | None = None
    priority: Annotated[int, msgspec.Meta(ge=1, le=5)] = 3
    is_active: bool = True
    updated_at: Stamp | None = None


class Database(Format):
    """The importer for RemAgent's database."""

    name, title, order = "remagent", "RemAgent", 10

    def recognises(self, path: Path) -> bool:
        if not _file(path).is_file():
            return False
        with _file(path).open("rb") as file:
            if file.read(16) != b"SQLite format 3\0":
                return False
        try:
            with _copy_of(_file(path)) as database:
                names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        except sqlite3.Error:
            return False  # With --format, `read` says what is wrong with it.
        return names.issuperset(_TABLES)

    def places(self, project: Path) -> list[Path]:
        named = [Path(name).expanduser()] if (name := os.environ.get("REMAGENT_DB")) else []
        return [*named, project / "remagent_memory.db", Path.home() / ".remagent/memory.db"]

    def read(self, path: Path) -> Iterator[Item]:
        rows, profiles, audits = _tables(_file(path))
        turns = {t.turn_id: t for t in self.shaped(rows, _Turn, f"{path}, row {{n}} of raw_turns")}
        dreamt_by = {
            turn: str(audit["agent_id"])
            for audit in audits
            for turn in self._listed(audit, "consolidated_turn_ids_json", str, path)
        }
        yield from _turns(list(turns.values()), dreamt_by, profiles)
        for profile in profiles:
            agent = str(profile["agent_id"])
            facts = {fact.id: fact for fact in self._listed(profile, "facts_json", _Fact, path)}
            for fact in facts.values():
                yield _fact(fact, facts.get(fact.superseded_by or ""), turns, agent)
            yield from (_rule(r, agent) for r in self._listed(profile, "rules_json", _Rule, path))

    def _listed(self, row: dict[str, Any], column: str, shape: Any, path: Path) -> Iterator[Any]:
        place = f"{path}, {column} of {row['agent_id']}"
        items = self.parsed(row.get(column) or "[]", list[Any], place)
        return self.shaped(items, shape, f"{place}, item {{n}}")


def _file(path: Path) -> Path:
    return path / "memory.db" if path.is_dir() else path


@contextmanager
def _copy_of(file: Path) -> Iterator[sqlite3.Connection]:
    """Open a copy: even a read makes SQLite write beside a database with a WAL."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(file, copy := Path(folder, "copy"))
        if (journal := file.with_name(f"{file.name}-wal")).exists():
            shutil.copyfile(journal, Path(folder, "copy-wal"))
        with closing(sqlite3.connect(copy)) as database:
            yield database


def _tables(file: Path) -> list[list[dict[str, Any]]]:
    try:
        with _copy_of(file) as database:
            database.row_factory = sqlite3.Row
            queries = (f"SELECT * FROM {table} ORDER BY rowid" for table in _TABLES)
            return [list(map(dict, database.execute(query))) for query in queries]
    except sqlite3.Error as error:
        raise InputError(
            f"{file} is not a sound RemAgent database: {error}",
            hint="Check the path, and that `remagent doctor` accepts it.",
        ) from None


def _turns(
    turns: list[_Turn], dreamt_by: dict[str, str], profiles: list[dict[str, Any]]
) -> Iterator[Turn]:
    """Yield the turns. Each takes the agent of its dream, of its session, or of the last dream."""
    by_session = {t.session_id: dreamt_by[t.turn_id] for t in turns if t.turn_id in dreamt_by}
    latest = [*(str(profile["agent_id"]) for profile in profiles[:1]), *dreamt_by.values()][-1:]
    for turn in turns:
        agent = dreamt_by.get(turn.turn_id) or by_session.get(turn.session_id)
        yield Turn(
            text=turn.content,
            role=_ROLES.get(turn.role, "tool"),
            session=turn.session_id or "",
            at=turn.timestamp,
            id=turn.turn_id,
            agent="remagent",
            origin=agent or next(iter(latest), None),
            dreamt=bool(turn.is_consolidated),
        )


def _fact(
    fact: _Fact, successor: _Fact | None, turns: dict[str, _Turn], agent: str
) -> SourceBelief:
    # A fact cites a whole dream's turns. Keep those with its value, and without its successor's.
    read = (*fact.source_turn_ids, *(successor.source_turn_ids if successor else ()))
    value = re.compile(rf"(?<!\w){re.escape(fact.worded)}(?!\w)", re.IGNORECASE)
    later = (
        successor.worded.casefold() if successor and not value.fullmatch(successor.worded) else None
    )
    evidence = [
        Evidence(turn.turn_id, found[0])
        for turn in filter(None, map(turns.get, read))
        if len(fact.worded) > 2 and (found := value.search(turn.content))
        if not (later and later in turn.content.casefold())
    ]
    return SourceBelief(
        id=fact.id,
        claim=Claim(
            text=f"{fact.entity} {fact.attribute.replace('_', ' ')}: {fact.worded}",
            confidence=fact.confidence,
            entity=fact.entity,
            attribute=fact.attribute,
            value=fact.worded,
            entities=(fact.entity,),
        ),
        origin=agent,
        status="active" if fact.is_active else "superseded" if successor else "archived",
        at=fact.timestamp,
        updated=successor.timestamp if successor else None,
        superseded_by=successor.id if successor else None,
        note=None if fact.is_active or successor else "it had faded or been retired in RemAgent",
        evidence=tuple(evidence),
    )


def _rule(rule: _Rule, agent: str) -> SourceBelief:
    return SourceBelief(
        id=rule.id,
        claim=Claim(
            text=rule.rule,
            kind="preference" if rule.category == "user_preference" else "rule",
            category=rule.category,
            priority=rule.priority,
            rationale=rule.rationale,
        ),
        origin=agent,
        status="active" if rule.is_active else "archived",
        at=rule.updated_at,
    )
