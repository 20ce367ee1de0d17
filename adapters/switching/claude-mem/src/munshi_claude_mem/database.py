"""claude-mem's SQLite file: the user's prompts, and what its model wrote about each session."""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from munshi import InputError, Retelling, Turn
from munshi_claude_mem.rows import Observation, Prompt, Session, Summary, Written, listed, typed
from munshi_claude_mem.tables import Tables, names_in, opened

T = TypeVar("T")

_FILE = "claude-mem.db"
_OWN_PROJECT = "observer-sessions"  # Its model's own sessions, which some versions recorded.
_HOSTS = {"claude": "claude-code", "gemini": "gemini-cli"}
_WRITTEN: dict[str, type[Written]] = {"observations": Observation, "session_summaries": Summary}
_NOT_READ = {"memories": "version 3", "overviews": "version 3", "memory_items": "its server mode"}


class Database(Retelling):
    """The importer for claude-mem's database."""

    name, title = "claude-mem", "claude-mem"
    order = 9  # Before RemAgent's importer, which copies a database to look at it.

    def recognises(self, path: Path) -> bool:
        if not (file := _file(path)).is_file():
            return False
        return file.name == _FILE or {"sdk_sessions", "observations"} <= names_in(file)

    def places(self, project: Path) -> list[Path]:
        folder = os.environ.get("CLAUDE_MEM_DATA_DIR") or Path.home() / ".claude-mem"
        return [Path(folder).expanduser() / _FILE]

    def read(self, path: Path) -> Iterator[Turn]:
        with opened(file := _file(path)) as tables:
            if "sdk_sessions" not in tables.names:
                raise InputError(
                    f"{file} has none of the sessions that claude-mem keeps since version 4.",
                    hint="Check the path. An older database cannot be imported.",
                )
            sessions = list(self._shaped(tables, "sdk_sessions", Session, file))
            origins = _Origins(tables)
            turns = [
                *self._prompts(tables, sessions, origins, file),
                *self._written(tables, sessions, origins, file),
            ]
            for table, writer in _NOT_READ.items():
                if number := sum(1 for _ in tables.rows(table, "rowid")):
                    problem = f"{file}: the table {table}, of {writer}, is not read ({number:,})."
                    self.skip(InputError(problem, hint="Keep the file if you need those rows."))
        wanted = (turn for turn in turns if turn.origin != _OWN_PROJECT)
        yield from sorted(wanted, key=lambda turn: (turn.origin or "", turn.at))

    def _shaped(self, tables: Tables, table: str, shape: type[T], file: Path) -> Iterator[T]:
        return self.shaped(tables.rows(table), shape, f"{file}, row {{n}} of {table}")

    def _prompts(
        self, tables: Tables, sessions: list[Session], origins: "_Origins", file: Path
    ) -> Iterator[Turn]:
        by_row = {session.id: session for session in sessions}
        by_name = {session.content_session_id: session for session in sessions}
        prompts = list(self._shaped(tables, "user_prompts", Prompt, file))
        # Before there was a table of prompts, a session kept only its first.
        prompted = {prompt.content_session_id for prompt in prompts}
        prompts += (
            Prompt(each.content_session_id, each.user_prompt, each.started_at_epoch, each.id)
            for each in sessions
            if each.user_prompt and each.content_session_id not in prompted
        )
        for number, prompt in enumerate(prompts, 1):
            name = prompt.content_session_id
            session = by_row.get(prompt.session_db_id or 0) or by_name.get(name)
            if not (session and session.project):
                problem = f"{file}, row {number} of user_prompts, belongs to no project."
                self.skip(InputError(problem, hint="Mend it in a copy, and import that."))
                continue
            yield Turn(
                text=typed(prompt.prompt_text),
                role="user",
                session=name,
                at=prompt.created_at_epoch,
                agent=_host(session),
                origin=origins.of(session.project),
            )

    def _written(
        self, tables: Tables, sessions: list[Session], origins: "_Origins", file: Path
    ) -> Iterator[Turn]:
        watched = {session.memory_session_id: session for session in sessions}
        for table, shape in _WRITTEN.items():
            for row in self._shaped(tables, table, shape, file):
                session, changed = watched.get(row.memory_session_id), row.changed()
                origin = origins.of(row.merged_into_project or row.project)
                files = changed or listed(row.files_read)
                yield Turn(
                    text=row.text_of(),
                    role="assistant",
                    speaker=self.name,
                    session=session.content_session_id if session else row.memory_session_id,
                    at=row.created_at_epoch,
                    id=f"{table}-{row.id}",
                    agent=_host(session),
                    files=tuple(name.removeprefix(f"{origin}/") for name in files),
                    changed=bool(changed),
                    origin=origin,
                )


class _Origins:
    """Where each project is. claude-mem knows one by its name, but notes where tools were run."""

    def __init__(self, tables: Tables) -> None:
        self._folders: dict[str, set[str]] = {}
        for row in tables.rows("tool_uses", "DISTINCT project, cwd"):
            if PureWindowsPath(folder := str(row["cwd"])).name == row["project"]:
                self._folders.setdefault(row["project"], set()).add(folder)

    def of(self, project: str) -> str:
        """Return a project's folder if there is just one, and otherwise its name."""
        name = project.partition("/")[0] or "unknown-project"  # A worktree's is REPOSITORY/NAME.
        folders = self._folders.get(name, set())
        return next(iter(folders)) if len(folders) == 1 else name


def _file(path: Path) -> Path:
    return path / _FILE if path.is_dir() else path


def _host(session: Session | None) -> str:
    platform = (session and session.platform_source) or "claude"
    return _HOSTS.get(platform, platform)
