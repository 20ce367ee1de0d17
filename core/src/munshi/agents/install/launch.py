"""The commands that apps are given. They name nothing that an upgrade moves."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Protocol, runtime_checkable

from munshi.base.errors import InputError
from munshi.base.home import Home
from munshi.hook import client


@runtime_checkable
class Hooked(Protocol):
    """An app that runs the hook client, as every `Agent` does."""

    name: str
    variables: tuple[str, ...]


def spelt(path: Path | str) -> str:
    """Apps take a path's bytes for UTF-8, whatever the locale."""
    try:
        return os.fsencode(path).decode()
    except UnicodeDecodeError:
        raise InputError(
            f"no app can be given the path {path!a}, which is not UTF-8.", hint="Rename it."
        ) from None


def python() -> str:
    """An environment's `python` outlasts its `python3.11`."""
    running = Path(sys.executable)
    plain = running.with_name("python")
    return spelt(plain if plain.exists() and plain.samefile(running) else running)


def command_line(home: Home) -> list[str]:
    return [python(), "-EPXutf8", "-m", "munshi", "--home", spelt(home.path)]


def hook_command(agent: Hooked, home: Home) -> list[str]:
    # The wheel has a second copy of the client, since site-packages is named for Python's version.
    own, kept = (
        Path(client.__file__),
        Path(sysconfig.get_path("data"), "libexec/munshi/hook/client.py"),
    )
    script = kept if kept.exists() and kept.read_bytes() == own.read_bytes() else own
    words = [spelt(script.as_posix()), agent.name, spelt(home.path), *agent.variables]
    return [python(), "-I", "-S", *words]


def for_shell(command: list[str]) -> str:
    """Once Munshi is removed, Python exits 2 for want of the script. To a host, 2 means block."""
    if sys.platform == "win32":
        words = (word.replace("'", "''") for word in command)
        return "& " + " ".join(f"'{word}'" for word in words) + "; exit 0"
    return f"{shlex.join(command)} || true"


def is_ours(handler: object) -> bool:
    """Whether a handler in a host's settings runs the hook client, of whichever install."""
    return (
        "munshi/hook/client.py" in str(handler.get("command"))
        if isinstance(handler, dict)
        else False
    )


def is_temporary() -> bool:
    """As under `uvx` and `pipx run`, whose environments are swept away."""
    return any(part in ("archive-v0", ".cache") for part in Path(sys.prefix).parts)
