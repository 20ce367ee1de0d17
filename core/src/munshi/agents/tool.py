"""What an agent can call: over MCP, through a host's extension, or in a Python loop."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from munshi.base.errors import InputError
from munshi.beliefs.fold import Proposal


@dataclass(frozen=True)
class Reply:
    """A tool's answer to the model that called it. A chat model's own answer is a `ChatReply`."""

    text: str
    waiting: Sequence[Proposal] = ()
    """The proposals that need the user's approval. A host that can ask the user does so."""
    project: str = ""
    """The id of the project in whose inbox they wait."""
    failed: bool = False
    settled: Callable[[bool], str] | None = None
    """A function from whether the user accepted to the text that the model then gets instead."""


@dataclass(frozen=True)
class Tool:
    """One function that an agent can call. Plugins offer tools in a `Toolset`.

    `run` takes a `Memory` with an agent's standing, then the arguments by name. Its name and
    docstring are the tool's, and an argument with no default is required.
    """

    run: Callable[..., Reply | str]
    arguments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The JSON Schema of each argument, by name."""
    read_only: bool = False
    title: str | None = None

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def description(self) -> str:
        return " ".join((self.run.__doc__ or "").split())

    @property
    def schema(self) -> dict[str, Any]:
        parameters = inspect.signature(self.run).parameters.values()
        no_default = {p.name for p in parameters if p.default is p.empty}
        required = [name for name in self.arguments if name in no_default]
        schema = {"type": "object", "properties": dict(self.arguments)}
        return schema | {"required": required} if required else schema

    def checked(self, given: Mapping[str, Any] | str) -> dict[str, Any]:
        """Validate a call's arguments against the schema, and return them for `run`.

        A null counts as left out. An unknown name is an error, unless `run` takes any.
        """
        import jsonschema

        arguments = _decoded(given)
        if isinstance(arguments, dict):
            arguments = {name: value for name, value in arguments.items() if value is not None}
        open_ended = inspect.getfullargspec(self.run).varkw is not None
        try:
            jsonschema.validate(arguments, self.schema | {"additionalProperties": open_ended})
        except jsonschema.ValidationError as error:
            raise InputError(
                f"bad {'.'.join(map(str, error.path)) or 'arguments'}: {error.message[:300]}.",
                hint=f"{self.name} takes: {', '.join(self.arguments) or 'no arguments'}.",
            ) from None
        whole = {name for name, spec in self.arguments.items() if spec.get("type") == "integer"}
        return {name: int(value) if name in whole else value for name, value in arguments.items()}


@dataclass(frozen=True)
class Toolset:
    """A named group of `Tool`s, which an agent is offered together.

    Sets of one name are joined, so a plugin can add a tool to "munshi".
    """

    name: str
    tools: Sequence[Tool]
    instructions: str = ""
    """Advice to the model on when to call which tool."""
    structured: bool = False
    """Whether, over MCP, each result is repeated as structured content, under "result"."""
    project_argument: str = "project"
    """The argument that names a project. With no project open, a write over MCP must give it."""
    here: Sequence[str] = ()
    """The values of that argument that only stand for the current project, besides "."."""


def _decoded(given: Mapping[str, Any] | str) -> Any:
    try:
        value = json.loads(given.strip() or "{}") if isinstance(given, str) else dict(given)
        # Python's parser lets in what no tool can use: infinite numbers, and half a character.
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        return json.loads(text.encode(errors="replace"))
    except RecursionError:
        raise InputError(
            "the arguments are nested too deeply.", hint="Send one flat object."
        ) from None
    except (TypeError, ValueError) as error:
        raise InputError(f"the arguments are not JSON: {error}.", hint="Send one object.") from None
