"""A tool call as a turn: what ran, on which files, and how it failed. Never its output."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from munshi.episodes.model import Turn
from munshi.text.block import without_blocks
from munshi.text.redaction import redact, without_secrets_of
from munshi.text.shell import HEREDOC

_FAILED = "\nFailed: "
_OUR_TOOL = re.compile(r"(?:mcp[_:]+(?:plugin_)?)?munshi", re.IGNORECASE)
_OUR_COMMAND = re.compile(
    r"(?:^|[;&|(]|\brun|\buvx|-m)[ \t]*(?:\w+=\S*[ \t]+)*(?:\S*/)?munshi\s", re.M
)
_GIST = ("command", "pattern", "url", "query", "description", "skill")
_FILE = ("file_path", "notebook_path", "path")
_COMMAND_CHARS, _ERROR_CHARS = 300, 400


@dataclass(frozen=True, kw_only=True)
class Action:
    """What a tool call does: the command that it runs, or the files that it edits."""

    command: str = ""
    files: Sequence[str] = ()
    """Their paths, absolute or from the folder that the agent is working in."""


@dataclass(frozen=True, kw_only=True)
class Toolbox:
    """The names of a host's shell tools and file-writing tools, for making turns of its calls.

    Its hooks and its transcripts share one, so that their turns match.
    """

    shells: tuple[str, ...]
    writers: tuple[str, ...]

    @property
    def matcher(self) -> str:
        """The pattern that confines a hook to these tools."""
        return "|".join((*self.shells, *self.writers))

    def action(self, tool: str, arguments: Any, *, files: Sequence[str] = ()) -> Action | None:
        """Return what a call does, or None unless it runs a command or edits a file.

        Give `files` where no argument names them.
        """
        given: Mapping[str, Any] = arguments if isinstance(arguments, dict) else {}
        if tool in self.shells and (command := _first(given, ["command"])):
            return Action(command=command)
        files = files or list(filter(None, [_first(given, _FILE)]))
        return Action(files=tuple(files)) if tool in self.writers and files else None

    def turn(
        self,
        tool: str,
        arguments: Any,
        *,
        call: str | None = None,
        error: str | None = None,
        files: Sequence[str] = (),
    ) -> Turn | None:
        """Summarise a tool call as a turn, or return None for Munshi's own tools and commands.

        Give `files` where no argument names them.
        """
        given: Mapping[str, Any] = arguments if isinstance(arguments, dict) else {}
        gist = "" if tool in self.writers else _first(given, _GIST)
        if _OUR_TOOL.match(tool) or (tool in self.shells and _OUR_COMMAND.search(gist[:2000])):
            return None
        if not (files or gist):
            files = list(filter(None, [_first(given, _FILE)]))
        summary = redact(HEREDOC.sub(r"\1 …", redact(gist, 20_000)), _COMMAND_CHARS)
        text = f"{tool}: {summary or redact(', '.join(files), _COMMAND_CHARS)}".removesuffix(": ")
        if error:
            error = without_secrets_of(gist[:20_000], error)
        return Turn(
            text=text if error is None else text + _FAILED + self._cause(tool, error),
            role="tool",
            id=call,
            files=tuple(files),
            changed=tool in self.writers,
            failed=error is not None,
        )

    def answers(self, answered: Iterable[tuple[str, str]], call: str | None = None) -> Turn | None:
        """Make a turn of the user's answers to an agent's questions, or None if there are none.

        Each question is quoted, since its words are not the user's.
        """
        parts = [
            "".join(f"> {line}\n" for line in question.splitlines()) + answer.strip()
            for question, answer in answered
            if answer.strip()
        ]
        return Turn(text="\n\n".join(parts), role="user", id=call) if parts else None

    def _cause(self, tool: str, error: str) -> str:
        """Return an error's first line and its end, where the cause usually is."""
        first, _, rest = redact(without_blocks(error), 100_000).strip().partition("\n")
        if tool in self.writers:  # The rest quotes the file.
            return first[:_ERROR_CHARS]
        ending = rest if len(rest) <= _ERROR_CHARS else f"… {rest[-_ERROR_CHARS:]}"
        return f"{first[:_ERROR_CHARS]}\n{ending}".strip()


def error_in(turn: Turn) -> str:
    """Return what a failed call said, less the exit code that every failure has."""
    return re.sub(r"^Exit code \d+", "", turn.text.partition(_FAILED)[2]).strip()


def _first(given: Mapping[str, Any], keys: Sequence[str]) -> str:
    return next((str(given[key]) for key in keys if given.get(key)), "")
