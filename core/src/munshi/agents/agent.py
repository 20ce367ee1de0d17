"""What Munshi needs to know about an app, and about one that has hooks."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from munshi.episodes.calls import Action
from munshi.episodes.model import Turn
from munshi.health.check import Sign

if TYPE_CHECKING:
    from munshi.agents.install.setup import Setup


@dataclass(frozen=True, kw_only=True)
class Moment:
    """One call of a hook, in Munshi's terms."""

    event: str
    """The host's own name for the hook's event."""
    session: str
    """The session's id.

    A disabled hook loads no plugin, and finds the id in a top-level field of the payload whose
    name holds "session", "conversation" or "thread".
    """
    turns: Sequence[Turn | None] = ()
    """The turns to record. Munshi adds the session, agent, time and branch, and skips None."""
    wants: Literal["briefing", "recall"] | None = None
    """What the agent can be told now. Recall is for the first turn, a prompt or a failure."""
    action: Action | None = None
    """A tool call, if the hook can add context to it. The beliefs that name it are told."""
    folder: str | None = None
    """Where the agent is working."""
    project: str | None = None
    """Where the session began, if the host says."""
    subagent: str | None = None
    """The subagent's id, if the hook is a subagent's. What it was told is tracked separately."""
    stamp: str | None = None
    """The host's id or time for this turn. With it, a hook wired twice records and answers once."""
    fresh: bool = True
    """For a briefing, whether the agent's context is empty, and not resumed."""
    emptied: str | None = None
    """For a prompt, an id for the latest compaction that no hook reported.

    With `Agent.briefs_with_prompt`, the first prompt that names it is briefed afresh.
    """
    rewound: Sequence[Turn] = ()
    """Earlier prompts that the user has rewound past. What rests only on them is taken back."""
    ends: bool = False
    """Whether the session is over, so that a dream may start."""


@dataclass(frozen=True, kw_only=True)
class HostSession:
    """What a session cost, by the host's own record."""

    id: str
    folder: str
    started: datetime
    prompts: int
    input_tokens: int
    cached_tokens: int
    """Input that was read from the provider's cache. It is not part of `input_tokens`."""
    output_tokens: int


class App(ABC):
    """A program that `munshi install` can connect. One that has hooks is an `Agent`."""

    name: str
    """The name that `munshi install` takes."""
    title: str
    """Its name, as people write it."""
    aliases: tuple[str, ...] = ()
    per_repository: bool = False
    """Whether `wire` can confine itself to `Setup.repository`."""
    asks_before_tools: bool = False
    """Whether it asks the user before each call of a tool, unless `Setup.approving` is set."""

    @abstractmethod
    def present(self) -> bool:
        """Say whether the app seems to be on this machine."""

    @abstractmethod
    def wire(self, setup: "Setup") -> None:
        """Tell `setup` which of the app's files should name Munshi, and how. Write nothing here."""


class Agent(App):
    """A host that calls the hook client, such as Claude Code."""

    most_bytes: int = 10_000
    """The longest context that the host passes on whole."""
    server_variables: tuple[str, ...] = ()
    """The variables that the host also sets for an MCP server that it starts itself."""
    briefs_with_prompt: bool = False
    """Whether the briefing joins the next prompt, since the host takes no context at the start."""
    variables: tuple[str, ...] = ()
    """The environment variables that `read` needs. No others leave the hook's process."""
    shell_variables: tuple[str, ...] = ()
    """The environment variables of which any one shows that a command runs in this agent's shell.

    Leave out a variable that the host also sets in a terminal where the user types.
    """
    command: str | None = None
    """What a person types to manage memory inside the host, such as "/munshi".

    `wire` defines it with `Setup.command`. A prompt of one line that starts with it is answered
    by `reply`, and is not recorded.
    """
    command_changes: bool = True
    """Whether the command may change anything. Set it to False if no hook shows who is typing."""

    @abstractmethod
    def read(self, payload: dict[str, Any], variables: Mapping[str, str]) -> Moment | None:
        """Translate a hook's input into a `Moment`, or return None for an event of no interest."""

    def answer(self, moment: Moment, context: str, notice: str) -> str:
        """Return the hook's output, by default in the form that most hosts share.

        `context` is for the model and `notice` for the user.
        """
        output: dict[str, Any] = {"systemMessage": notice} if notice else {}
        if context:
            specific = {"hookEventName": moment.event, "additionalContext": context}
            output["hookSpecificOutput"] = specific
        return json.dumps(output)

    def was_typed(self, payload: dict[str, Any]) -> bool:
        """Say whether a person typed the `command` in this payload, if the host has more proof.

        A subagent's prompt is refused already, as is one that is `headless` or has a `standing`.
        """
        return True

    def reply(self, moment: Moment, text: str) -> str:
        """Return the hook's output that shows the user a text and withholds their prompt.

        By default it is in the form that most hosts share.
        """
        return json.dumps({"decision": "block", "reason": text})

    def obstacles(self, setup: "Setup") -> Iterable[Sign]:
        """Find what in the host's own settings keeps hooks from running, such as no approval yet.

        `wire` has been called with this `setup`.
        """
        return ()

    def instructions(self, root: Path) -> Iterable[Path]:
        """List the files that the host loads by itself for a project. They need not exist."""
        return ()

    def loaded_part(self, file: Path, text: str) -> str:
        """Return as much of the text of one of its `instructions` as the host really loads."""
        return text

    def transcripts(self) -> Path | None:
        """Return where the host keeps past sessions, for the format that has this agent's name."""
        return None

    def sessions(self) -> Iterable[HostSession]:
        """List every session that the host has a record of, if it keeps any."""
        return ()
