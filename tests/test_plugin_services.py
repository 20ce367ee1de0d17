"""Commands, routes and services from a stranger's plugin."""

import os
import subprocess
import sys

import httpx2
import pytest

from kit import context, eventually
from munshi import Memory
from munshi.base.home import Home
from munshi.cli import main
from munshi.cli.root import Bundled
from munshi.engine import Engine

WEB = {"starlette", "uvicorn", "mcp"}
GOOD = """
import sys

import click

from munshi import Route, Service, hookimpl

@click.command()
@click.pass_obj
def count(console):
    "Count the beliefs."
    number = len(console.memory().beliefs())
    console.emit({"beliefs": number}, [str(number)])

def greet(daemon):
    from starlette.responses import PlainTextResponse
    return PlainTextResponse(daemon.home.name)

def watch(daemon):
    while not daemon.leaving.wait(0.02):
        if (daemon.home / "look").exists():
            daemon.state["modules"] = list(sys.modules)
    (daemon.home / "left").touch()

@hookimpl
def munshi_commands():
    failing = [click.Command(name, callback=lambda: 1 / 0) for name in ("status", "divide")]
    return [count, *failing]

@hookimpl
def munshi_routes():
    return [Route("greet", greet), Route("faulty", lambda daemon: 1 / 0)]

@hookimpl
def munshi_services():
    return [Service("watch", watch), Service("faulty", lambda daemon: 1 / 0)]
"""
BROKEN = "from munshi import hookimpl\n" + "".join(
    f"@hookimpl\ndef munshi_{hook}():\n    raise RuntimeError('no {hook}')\n"
    for hook in ("commands", "routes", "services", "toolsets")
)


@pytest.fixture
def site(machine, monkeypatch):
    site = machine.folder("site")
    for name, source in {"good_services": GOOD, "broken_services": BROKEN}.items():
        (site / f"{name}.py").write_text(source)
        info = machine.folder(f"site/{name}-1.0.dist-info")
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[munshi]\n{name} = {name}\n")
    monkeypatch.syspath_prepend(site)
    return site


def test_the_help_for_bundled_commands_is_their_own(machine):
    listed = (each for section in main.sections.values() for each in section)
    standing_in = {each.name: each.help for each in listed if isinstance(each, Bundled)}
    real = Engine(Home(machine.home), {}).plugins.commands
    assert standing_in == {name: each.help.splitlines()[0] for name, each in real.items()}


def test_a_plugins_command_is_listed_and_takes_the_shared_options(machine, site):
    machine.cli("remember", "The bus is blue.")
    for asked in ("--help", "help all", "help count"):
        assert "Count the beliefs." in machine.cli(*asked.split()).stdout
    assert machine.json("count") == {"beliefs": 1}
    assert machine.cli("count", "--project", machine.folder("blog")).stdout == "0\n"
    assert "no commands" in machine.cli("count").stderr
    assert machine.json("status")["beliefs"] == {"active": 1}
    assert "blue" in machine.cli("tool", "list_beliefs").stdout


def test_a_command_that_raises_is_held_against_its_plugin_and_a_misuse_is_not(machine, site):
    def blamed(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        code = machine.process(*arguments, env=environment).wait()
        (info,) = (x for x in machine.json("plugins", "list") if x["name"] == "good_services")
        return code, info["error"]

    assert [blamed("divide", each) for each in ("--help", "--nonsense")] == [(0, None), (2, None)]
    code, error = blamed("divide")
    assert (code, "divide command raised ZeroDivisionError" in error) == (1, True)
    assert "good_services" in machine.cli("doctor", code=1).stdout


def test_the_store_that_is_named_decides_which_commands_there_are(machine, site):
    machine.configure(skip_plugins=["good_services"])
    assert "No such command" in machine.cli("count", code=2).stderr
    assert machine.cli("count", "--home", machine.root / "other").stdout == "0\n"


def test_the_daemon_serves_a_plugin_and_outlasts_its_faults(machine, daemon, site):
    Memory.open().remember("Never deploy on Fridays.")
    environment = os.environ | {"PYTHONPATH": str(site)}
    running = machine.process("daemon", "run", "--home", machine.home, env=environment)

    def state(name):
        return machine.json("daemon", "status").get(name)

    url = eventually(lambda: state("url"))
    assert "Fridays" in context(machine.fire(machine.payload("SessionStart", source="startup")))
    (machine.home / "look").touch()
    assert WEB.isdisjoint(eventually(lambda: state("modules")))

    with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert client.get("/greet").status_code == 401
        client.headers["Authorization"] = f"Bearer {machine.json('http')['token']}"
        assert client.get("/faulty").status_code == 500
        assert client.get("/greet/anyone").text == machine.home.name
    assert {each.event for each in Memory.open().status().problems} == {
        "the broken_services plugin was skipped",
        "the faulty service failed",
        "an HTTP request failed",
    }
    machine.cli("daemon", "stop")
    assert running.wait(60) == 0
    assert (machine.home / "left").exists()


def test_a_hook_with_no_daemon_imports_no_web_server(machine):
    command = [sys.executable, "-X", "importtime", "-m", "munshi", "hook", "claude-code"]
    payload = machine.payload("UserPromptSubmit", prompt="Look at the ledger")
    lines = subprocess.run(command, input=payload, capture_output=True, check=True).stderr.decode()
    imported = {line.rpartition("|")[2].strip() for line in lines.splitlines()}
    assert "lmdb" in imported
    assert WEB.isdisjoint(imported)
    assert len(machine.episodes()) == 1
