"""Fixtures for every package's tests. Nothing here touches the real home folder."""

import os
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kit import Machine, git, need
from munshi import Memory
from munshi.testing import Clock, ScriptedProvider, ScriptedServer

pytest_plugins = ["other_systems"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

HOSTS = ("CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "HERMES_", "OPENCODE", "PI_")
MODEL = os.environ.get("MUNSHI_ONNX_FOLDER")
POSTGRES = os.environ.get("MUNSHI_TEST_POSTGRES")


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A throwaway user, with the daemon and the embedder off until a test asks for them."""
    for name in list(os.environ):
        if name.startswith(("MUNSHI_", "XDG_", "GIT_", "ANTHROPIC_", "OPENAI_", *HOSTS)):
            monkeypatch.delenv(name)
    machine = Machine(tmp_path.resolve())
    variables = {"HOME": machine.user, "MUNSHI_HOME": machine.home, "TZ": "UTC"}
    if sys.platform == "win32":
        variables |= {"USERPROFILE": machine.user, "APPDATA": machine.user / "AppData/Roaming"}
        variables |= {"LOCALAPPDATA": machine.user / "AppData/Local"}
    for name, value in (variables | {"MUNSHI_DAEMON": "off", "MUNSHI_EMBEDDER": "off"}).items():
        monkeypatch.setenv(name, str(value))
    if sys.platform != "win32":
        time.tzset()
        # A bulk command that runs in this process would lower its priority for every later test.
        monkeypatch.setattr(os, "nice", lambda _: 0)
    monkeypatch.chdir(machine.project)
    yield machine
    machine.stop_everything()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(clock):
    with Memory.open(clock=clock) as memory:
        yield memory


@pytest.fixture
def embedder(machine, monkeypatch):
    """The real model, for this process and for the daemon."""
    need(MODEL and Path(MODEL).is_dir(), "set MUNSHI_ONNX_FOLDER to a copy of the embedding model")
    monkeypatch.delenv("MUNSHI_EMBEDDER")
    machine.configure(onnx__folder=MODEL, embedder="onnx")


@pytest.fixture
def daemon(machine, monkeypatch):
    """Hooks may start a daemon. It is stopped after the test."""
    monkeypatch.delenv("MUNSHI_DAEMON")
    machine.configure(http__port=0)
    if "MUNSHI_EMBEDDER" in os.environ:
        machine.configure(embedder="off")


@pytest.fixture
def install(machine, monkeypatch):
    """Installs a plugin as a stranger would, for this process and those that it starts."""

    def install(name, source):
        site, module = machine.folder("site"), f"plugin_{abs(hash(source))}"
        (site / f"{module}.py").write_text(source)
        info = machine.folder(f"site/{module}-1.0.dist-info")
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[munshi]\n{name} = {module}\n")
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site))
        # On a busy machine, an import alone can outlast the default. Those that stall take 60 s.
        monkeypatch.setenv("MUNSHI_PLUGIN_SECONDS", "3")
        return module

    return install


@pytest.fixture
def model(machine):
    machine.configure(provider__name="scripted", provider__model="one")
    return ScriptedProvider()


@pytest.fixture
def dreamer(model, clock):
    """A memory whose chat model is `model`."""
    with Memory.open(clock=clock, plugins=[model]) as memory:
        yield memory


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def bare(machine):
    """The address of an empty git repository."""
    git(machine.folder("the rémote.git"), "init", "--bare")
    return str(machine.root / "the rémote.git")


@pytest.fixture
def database():
    """The address of an empty database."""
    need(POSTGRES, "set MUNSHI_TEST_POSTGRES to what `.ci/postgres start FOLDER` prints")
    import psycopg

    name = f"munshi_{os.urandom(6).hex()}"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield POSTGRES.replace("/postgres?", f"/{name}?")
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["bare", "database"])
def remote(request):
    return request.getfixturevalue(request.param)
