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
    """Return a path as apps need it. They read its bytes as UTF-8, whatever the locale."""
    try:
        return os.fsencode(path).decode()
    except UnicodeDecodeError:
        raise InputError(
            f"no app can be given the path {path!a}, which is not UTF-8.", hint="Rename it."
        ) from None


def python() -> str:
    """Return the interpreter's path, preferring `python`, which outlasts `python3.11`."""
    running = Path(sys.executable)
    plain = running.with_name("python")
    return spelt(plain if plain.exists() and plain.samefile(running) else running)


def command_line(home: Home) -> list[str]:
    """Return the command that runs Munshi on a store."""
    return [python(), "-EPXutf8", "-m", "munshi", "--home", spelt(home.path)]


def hook_command(agent: Hooked, home: Home) -> list[str]:
    """Return the command that runs the hook client for an agent."""
    # The wheel has a second copy of the client, since site-packages is named for Python's version.
    own = Path(client.__file__)
    kept = Path(sysconfig.get_path("data"), "libexec/munshi/hook/client.py")
    script = kept if kept.exists() and kept.read_bytes() == own.read_bytes() else own
    words = [spelt(script.as_posix()), agent.name, spelt(home.path), *agent.variables]
    return [python(), "-I", "-S", *words]


def for_shell(command: list[str]) -> str:
    """Quote a command for the shell, and make it always exit 0.

    Once Munshi is removed, Python exits 2 for want of the script. To a host, 2 means block.
    """
    if sys.platform == "win32":
        words = (word.replace("'", "''") for word in command)
        return "& " + " ".join(f"'{word}'" for word in words) + "; exit 0"
    return f"{shlex.join(command)} || true"


def is_ours(handler: object) -> bool:
    """Say whether a handler in a host's settings runs the hook client, of any install."""
    return isinstance(handler, dict) and "munshi/hook/client.py" in str(handler.get("command"))


def is_temporary() -> bool:
    """Say whether Munshi runs in a throwaway environment, as under `uvx` and `pipx run`."""
    return any(part in ("archive-v0", ".cache") for part in Path(sys.prefix).parts)
