"""A memory that lasts for one test, on a machine where nothing of the user's is in reach."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
import tomlkit

from munshi.memory import Memory
from munshi.plugins.discovery import GIVEN
from munshi.plugins.hookspecs import hookimpl
from munshi.projects.checkout import MARKER
from munshi.testing.scripted import Clock, ScriptedEmbedder, ScriptedProvider


@contextmanager
def temporary_memory(
    *plugins: object, settings: Mapping[str, object] | None = None, clock: Clock | None = None
) -> Iterator[Memory]:
    """Open an empty store and an empty project, with these plugins beside the installed ones.

    `settings` go by the names that `munshi config` takes. There is no daemon, and no embedder or
    provider unless `settings` name one or a scripted one is among `plugins`. If one of `plugins`
    fails to load, so does this.

    Inside the block the working folder is the project, and the home folder and `MUNSHI_HOME` are
    temporary. Variables that could lead back to real ones are unset: `MUNSHI_*`, `XDG_*`, `*_HOME`,
    `*_DIR` and `*APPDATA`. That holds for the whole process, so use it from one thread.
    """
    chosen: dict[str, object] = {"daemon": "off", "embedder": "off"}
    for plugin in plugins:
        if isinstance(plugin, ScriptedProvider):
            chosen |= {"provider.name": plugin.name, "provider.model": "one"}
        elif isinstance(plugin, ScriptedEmbedder):
            chosen["embedder"] = plugin.name
    with _sandbox() as store:
        _configure(store, chosen | dict(settings or {}))
        with Memory.open(store, standing="user", plugins=plugins, clock=clock or Clock()) as memory:
            loaded = memory.plugins() if plugins else []
            failed = {p.name: p.error for p in loaded if p.error and p.source == GIVEN}
            assert not failed, f"a plugin failed: {failed}"
            yield memory


@contextmanager
def _sandbox() -> Iterator[Path]:
    with (
        tempfile.TemporaryDirectory(prefix="munshi-", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        user, store, project = (Path(folder).resolve() / n for n in ("user", "store", "project"))
        for path in (user, store, project):
            path.mkdir(0o700)
        (project / MARKER).touch()  # Or a repository above it would be the project.
        for name in list(os.environ):
            if name.startswith(("MUNSHI_", "XDG_")) or name.endswith(("_HOME", "_DIR", "APPDATA")):
                patch.delenv(name)
        for name, path in {"HOME": user, "USERPROFILE": user, "MUNSHI_HOME": store}.items():
            patch.setenv(name, str(path))
        patch.chdir(project)
        yield store


def _configure(store: Path, settings: Mapping[str, object]) -> None:
    document: dict[str, Any] = {}
    for name, value in settings.items():
        table, _, key = name.rpartition(".")
        (document.setdefault(table, {}) if table else document)[key] = value
    (config := store / "config.toml").touch(0o600)
    config.write_text(tomlkit.dumps(document), "utf-8")


def offering(hook: str, *things: object) -> object:
    """Make a plugin that offers these through one hook, in place of any with the same names."""
    plugin = ModuleType(hook)
    vars(plugin).update({"munshi_api": 1, hook: hookimpl(lambda: things)})
    return plugin


def assert_untroubled(memory: Memory) -> None:
    """Assert that no failure was recorded. Munshi carries on after one, and a test must not."""
    __tracebackhide__ = True
    problems = memory._caller.engine.diagnostics.since(datetime.fromtimestamp(0, UTC))
    assert not problems, "\n".join(dict.fromkeys(f"{p.event}: {p.cause}" for p in problems))


def contents(path: Path) -> dict[Path, bytes]:
    """Read every file at or below a path."""
    return {file: file.read_bytes() for file in (path, *path.rglob("*")) if file.is_file()}
