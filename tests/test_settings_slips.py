"""A slip in the settings costs that setting alone, and never records, trusts or sends more."""

import json
import os

import pytest

from munshi import InputError, Memory
from munshi.base.home import Home
from munshi.beliefs.policy import Review
from munshi.caller import Caller
from munshi.dream.journal import DreamSettings
from munshi.engine import Engine
from munshi.recall.query import RecallSettings

RULE = "Never deploy on Fridays."


@pytest.fixture
def config(machine):
    machine.home.mkdir(mode=0o700)
    return machine.home / "config.toml"


def in_a_hook(machine):
    return Engine(Home(machine.home), os.environ, tolerant=True)


def notice(machine):
    return machine.hook("SessionStart").get("systemMessage", "")


def assert_stopped_and_told(machine, config):
    machine.prompt(RULE)
    assert "nothing is recorded" in notice(machine)
    checks = json.loads(machine.cli("doctor", "--json", code=1).stdout)["checks"]
    assert "settings" in [each["name"] for each in checks if not each["ok"]]
    config.unlink()
    assert machine.episodes() == []


@pytest.mark.parametrize(
    "content",
    [
        b'disabled = "ture"',
        b"disabled = 2",
        b"disable = true",
        b"Disabled = true",
        b"enabled = false",
        b"[disabled]",
        b"[recall]\nbudget = 900\ndisabled = true",
        b"[http]\ndisabeld = true",
        b"[general]\ndisabled = true",
        b"disabled = false\n[review]\ndisabled = true",
        b"disabled = True",
        b"disabled = true\n[recall",
        "disabled = true".encode("utf-16"),
        b"disabled = true # caf\xe9",
        pytest.param(b"a = " + b"[" * 20_000 + b"]" * 20_000, id="deep"),
        pytest.param(b"a." * 200 + b"a = 1", id="dotted"),
        pytest.param(b"#" * 200_000, id="large"),
    ],
)
def test_a_doubt_about_disabled_stops_recording_and_is_told(machine, config, content):
    config.write_bytes(content)
    assert_stopped_and_told(machine, config)


@pytest.mark.parametrize("target", ["moved.toml", "."])
def test_so_does_a_file_that_cannot_be_opened(machine, config, target):
    config.symlink_to(machine.root / target)
    machine.cli("config", "set", "recall.budget", "900", code=1)
    assert_stopped_and_told(machine, config)


@pytest.mark.parametrize("slip", ["embeder = 'off'", "idle_seconds = 'long'", "[recal]\nx = 1"])
def test_disabled_holds_beside_a_slip(machine, config, slip):
    config.write_text(f"disabled = true\n{slip}")
    machine.prompt(RULE)
    assert notice(machine) == ""
    config.unlink()
    assert machine.episodes() == []


@pytest.mark.parametrize("slip", ["colour = 'red'", "disabeld = false", "skip_plugins = 3", ""])
def test_another_slip_costs_itself_alone_and_is_told(machine, config, slip):
    config.write_text(f"{slip}\n[recall]\nbudget = 900\nbriefing_budget = 'lots'\nbudgit = 1")
    machine.prompt(RULE)
    assert in_a_hook(machine).settings.get(RecallSettings) == RecallSettings(budget=900)
    assert "a setting is not in effect" in notice(machine)
    config.unlink()
    assert len(machine.episodes()) == 1


def test_the_tools_carry_on_after_a_slip(machine, config):
    config.write_text("colour = 'red'")
    assert "recall(" in machine.cli("tool").stdout


def test_a_plugin_may_have_a_disabled_setting_of_its_own(machine, config, install):
    install(
        "own",
        "from munshi import Section, hookimpl\n"
        "class Own(Section, frozen=True):\n    table = 'own'\n    disabled: bool = False\n"
        "@hookimpl\ndef munshi_settings():\n    return [Own]\n",
    )
    config.write_text("[own]\ndisabled = true")
    machine.prompt(RULE)
    assert len(machine.episodes()) == 1
    assert notice(machine) == "Munshi: recalled 1 line (see `munshi told`)"


@pytest.mark.parametrize("word", ["no", "off", "0"])
def test_the_variable_means_what_it_means_to_the_hook_client(machine, monkeypatch, word):
    monkeypatch.setenv("MUNSHI_DISABLED", word)
    machine.prompt(RULE)
    assert len(machine.episodes()) == 1


@pytest.mark.parametrize(
    "content",
    [
        "[review]\nmode = 'strict'\nbulk = 'many'",
        "[review]\nmode = 'strict'\nbluk = 3",
        "[review]\nmode = 'strikt'",
        "[review]\nmdoe = 'strict'",
        "[review]\nlevel = 'strict'",
        "[reveiw]\nmode = 'strict'",
        "[provider]\nmode = 'strict'",
        "mode = 'strict'",
        "review_mode = 'strict'",
        "review = 'strict'",
    ],
)
def test_no_slip_loosens_review(machine, config, content):
    config.write_text(content)
    machine.prompt(RULE)
    assert in_a_hook(machine).settings.get(Review).mode == "strict"
    config.unlink()
    assert (Memory.open().beliefs(), len(Memory.open().inbox())) == ([], 1)


@pytest.mark.parametrize("line", ["automatic = 'nope'", "automtic = false"])
def test_no_slip_starts_dreams(machine, config, line):
    config.write_text(f"[dream]\ngate = 5\n{line}")
    assert in_a_hook(machine).settings.get(DreamSettings) == DreamSettings(gate=5, automatic=False)


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("baseurl = 'http://127.0.0.1:1'", False),
        ("endpoint = 'localhost:1'", False),
        ("base_url = 8080", False),
        ("[provider.scripted]\nbase_url = 'http://127.0.0.1:1'", False),
        ("[provder]\nbase_url = 'http://127.0.0.1:1'", False),
        ("[dream]\nbase_url = 'http://127.0.0.1:1'", False),
        ("timeot = 5", True),
        ("base_url = 'http://127.0.0.1:1'\ncolour = 'red'", True),
    ],
)
def test_nothing_is_sent_while_the_address_is_in_doubt(machine, model, line, asked):
    Memory.open().log("We talked about how the invoice totals should be rounded.", "user")
    with (machine.home / "config.toml").open("a") as file:
        file.write(line)
    with pytest.raises(InputError):
        Memory.open(plugins=[model]).dream()
    assert not model.requests
    engine = Engine(Home(machine.home), os.environ, plugins=[model], tolerant=True)
    Memory(Caller(engine, machine.project, "user", Memory)).dream()
    assert bool(model.requests) == asked
