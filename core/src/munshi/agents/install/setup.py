"""What an app asks of the installer. The same description installs and uninstalls."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from munshi.agents.install import entries, jsonc, launch
from munshi.agents.install.edits import Edit, backup_of, kept, read
from munshi.agents.install.entries import NAME
from munshi.base.errors import InputError
from munshi.base.home import Home
from munshi.text.bounded import TOO_DEEP, parse_toml

MARK = "Written by `munshi install`"
_BOM = "\ufeff"
_UNANSWERED = """\
Munshi's hook answers this command by itself. If you can read this, the hook is off or was too
slow, or the command was not alone on one line. Do not carry the command out. Tell the user to type
it again and, if that fails too, to run `munshi doctor` in a terminal.
"""


class Setup:
    """The plan of changes to one app's files, which `App.wire` fills in.

    It writes nothing. While `removing`, each call plans the reverse.
    """

    def __init__(
        self,
        app: object,
        home: Home,
        *,
        removing: bool = False,
        repository: Path | None = None,
        approving: bool = False,
    ) -> None:
        self.removing = removing
        """Whether this is an uninstall."""
        self.approving = approving and not removing
        """Whether the user lets the app call the `remember` tool without asking each time."""
        self.repository = repository
        """The one repository to wire, or None for the whole account."""
        self.munshi = launch.command_line(home)
        """The command that runs Munshi on this store. A subcommand's name can be added to it."""
        self.hook = launch.hook_command(app, home) if isinstance(app, launch.Hooked) else []
        """The hook client's command, for a host that can start a program with no shell."""
        self.notes: list[str] = []
        self.hook_files: dict[Path, list[str]] = {}
        """The files in which `hooks` put the client, each with its events."""
        self.command_files: list[Path] = []
        """The files that `command` planned."""
        self._backups = home.path / "replaced" if repository else None
        self._edits: dict[Path, Edit] = {}

    @property
    def server(self) -> list[str]:
        """The command that serves MCP."""
        project = ["--project", launch.spelt(self.repository)] if self.repository else []
        return [*self.munshi, *project, "mcp"]

    @property
    def edits(self) -> list[Edit]:
        return [edit for edit in self._edits.values() if edit.before != edit.after]

    @property
    def files(self) -> list[Path]:
        """The files in the plan, whether or not they would change."""
        return list(self._edits)

    def settings(self, path: Path) -> Any:
        """Read one of the app's JSON or TOML files as it stands. An absent one is empty."""
        load = parse_toml if path.suffix == ".toml" else jsonc.loads
        try:
            return load((self._read(path) or "").removeprefix(_BOM))
        except (ValueError, RecursionError) as error:
            raise _unreadable(path, error, "Correct the file, and try again.") from None

    def tell(self, note: str) -> None:
        """Add a note of something that the user must know or do."""
        self.notes.append(note)

    def hooks(
        self,
        path: Path,
        events: Iterable[str],
        *,
        flat: bool = False,
        blank: str = "",
        matchers: Mapping[str, str] | None = None,
        **more: Any,
    ) -> None:
        """Run the hook client on these events. `more` are the handler's other keys, as `timeout`.

        Handlers stand in groups, as `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`, unless `flat`.
        `matchers` holds, by event, the pattern of the tools to which its group is confined.
        """
        handler = {"type": "command", "command": launch.for_shell(self.hook), **more}
        wanted = [] if self.removing else list(events)
        self.hook_files[path] = wanted
        change = partial(
            entries.with_hooks, events=wanted, handler=handler, flat=flat, matchers=matchers or {}
        )
        self.rewrite(path, partial(change, earlier=self._earlier(path)), blank=blank)

    def serve(self, path: Path, table: str = "mcpServers", **more: Any) -> None:
        """Name the MCP server in a JSON or TOML file. What the user added to its entry stays."""
        entry = {**more, "command": self.server[0], "args": self.server[1:]}
        change = partial(entries.json_with_server, earlier=self._earlier(path))
        if path.suffix == ".toml":
            change = partial(entries.toml_with_server)
        self.rewrite(path, partial(change, table=table, entry=None if self.removing else entry))

    def include(self, path: Path, keys: Sequence[str], value: str) -> None:
        """Have a list in a JSON file hold a value. `keys` lead to the list."""
        change = partial(entries.with_member, keys=tuple(keys), value=value)
        self.rewrite(path, partial(change, wanted=not self.removing, earlier=self._earlier(path)))

    def own(self, path: Path, content: str, comment: str = "# {}") -> None:
        """Write a file that is wholly Munshi's, and end it with a `comment` that says so."""
        before = self._read(path)
        if before is None or MARK in before:
            marked = (
                f"{content}\n{comment.format(f'{MARK}, which also replaces and removes it.')}\n"
            )
            self._edits[path] = Edit(path, before, None if self.removing else marked, None)
        elif not self.removing:
            raise InputError(f"{path} is not Munshi's.", hint="Move it away, and try again.")

    def command(self, files: Mapping[Path, str], *, unless: Iterable[Path] = ()) -> None:
        """Write the files that define `Agent.command`, each given with its content.

        A Markdown file gets a body, for a model that sees it when the hook fails. If the user has
        one of these files, or one of `unless`, the name is theirs and Munshi has no command.
        """
        theirs = [p for p in (*files, *unless) if os.path.lexists(p) and not is_ours(p)]
        if theirs and not self.removing:
            self.tell(
                f"{theirs[0]} is yours, so it stays, and Munshi adds no command of that name."
            )
            return
        for path, content in files.items():
            if path not in theirs:
                is_markdown = path.suffix == ".md"
                comment = "<!-- {} -->" if is_markdown else "# {}"
                self.own(path, content + _UNANSWERED * is_markdown, comment)
                self.command_files.append(path)

    def rewrite(self, path: Path, change: Callable[[str], str], *, blank: str = "") -> None:
        """Change a file of the app's. `change` raises `ValueError` for one that it cannot read.

        It sees no byte order mark or CRLF, though the file keeps them. A new file starts `blank`.
        """
        planned = self._edits.get(path)
        before = planned.before if planned else self._read(path)
        text = (planned.after if planned else before) or blank
        if self.removing and NAME not in text:
            return
        crlf = 0 < text.count("\r\n") == text.count("\n")
        body = text.removeprefix(_BOM)
        try:
            body = change(body.replace("\r\n", "\n") if crlf else body)
        except (ValueError, RecursionError) as error:
            raise _unreadable(path, error, "Correct the file, and try again.") from None
        after = _BOM * text.startswith(_BOM) + (body.replace("\n", "\r\n") if crlf else body)
        backup = backup_of(path, self._backups)
        # A file that an install created goes with it, once it is empty again.
        theirs = path.is_symlink() or any(NAME not in old for old in self._earlier(path))
        gone = self.removing and not theirs and body.strip() in ("", "{}", blank.strip())
        self._edits[path] = Edit(path, before, None if gone else after, backup)

    def _earlier(self, path: Path) -> list[str]:
        """Return the file's text in each of its backups. Only an uninstall needs them."""
        copies = kept(backup_of(path, self._backups)) if self.removing else ()
        return [(self._read(copy) or "").removeprefix(_BOM) for copy in copies]

    def _read(self, path: Path) -> str | None:
        try:
            return read(path)
        except UnicodeDecodeError as error:
            if self.removing and NAME.encode() not in path.read_bytes():
                return None
            raise _unreadable(path, error, "Save it as UTF-8, and try again.") from None
        except OSError as error:
            raise _unreadable(path, error, "Check that it is a file of yours.") from None


def is_ours(path: Path) -> bool:
    """Say whether a path holds a file that `Setup.own` wrote."""
    return path.is_file() and MARK.encode() in path.read_bytes()


def _unreadable(path: Path, error: Exception, hint: str) -> InputError:
    cause = TOO_DEEP if isinstance(error, RecursionError) else error
    return InputError(f"cannot read {path}, so it is left as it is: {cause}", hint=hint)
