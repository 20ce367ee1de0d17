"""Other systems and locales, as far as Linux can show them."""

import json
import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kit import context, eventually, need
from munshi.agents.install.setup import Setup
from munshi.base.home import Home
from munshi.engine import Engine
from munshi_apps.clients import clients

MAC, WINDOWS = "Library/Application Support", "AppData/Roaming"


@pytest.fixture
def plan(machine, monkeypatch):
    """The files that an install would write on another system."""
    apps = Engine(Home(machine.home), {}).plugins

    def plan(name, platform):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            app = apps.apps[name]
            app.wire(setup := Setup(app, Home(machine.root / "it's ë & 100%")))
        return {str(edit.path.relative_to(machine.user)): edit.after for edit in setup.edits}

    return plan


@pytest.mark.parametrize(
    ("app", "platform", "path"),
    [
        ("claude-desktop", "darwin", f"{MAC}/Claude/claude_desktop_config.json"),
        ("claude-desktop", "win32", f"{WINDOWS}/Claude/claude_desktop_config.json"),
        ("vscode", "darwin", f"{MAC}/Code/User/mcp.json"),
        ("vscode", "win32", f"{WINDOWS}/Code/User/mcp.json"),
        ("zed", "darwin", ".config/zed/settings.json"),
        ("zed", "win32", f"{WINDOWS}/Zed/settings.json"),
        ("hermes", "win32", "AppData/Local/hermes/config.yaml"),
    ],
)
def test_each_system_has_its_own_paths(machine, monkeypatch, plan, app, platform, path):
    monkeypatch.setenv("LOCALAPPDATA", str(machine.user / "AppData/Local"))
    assert path in plan(app, platform)


PACKAGED = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"


@pytest.mark.parametrize(
    ("app", "platform", "folders"),
    [
        ("claude-desktop", "win32", [PACKAGED]),
        ("claude-desktop", "win32", [PACKAGED, "AppData/Local/Claude-Data/claude_pzs8sxrjxfjjc"]),
        ("claude-desktop", "win32", [PACKAGED, f"{WINDOWS}/Claude"]),
        ("windsurf", "win32", [f"{WINDOWS}/devin"]),
        ("windsurf", "darwin", [".config/devin"]),
        ("windsurf", "linux", [".codeium/windsurf", ".config/devin"]),
    ],
)
def test_each_edition_that_is_there_is_wired(machine, monkeypatch, app, platform, folders):
    monkeypatch.setenv("LOCALAPPDATA", str(machine.user / "AppData/Local"))
    for folder in folders:
        (machine.user / folder).mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        client = next(each for each in clients() if each.name == app)
    client.wire(setup := Setup(client, Home(machine.home)))
    assert client.present()
    assert {path.parent for path in setup.files} == {machine.user / each for each in folders}


@pytest.mark.parametrize(
    ("app", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/munshi.ts"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("copilot-cli", "COPILOT_HOME", "hooks/munshi.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/munshi.js"),
        ("zed", "XDG_CONFIG_HOME", "zed/settings.json"),
    ],
)
def test_a_folder_that_the_user_moved_is_followed(machine, monkeypatch, app, variable, file):
    monkeypatch.setenv(variable, str(machine.root / "moved"))
    machine.cli("install", app)
    assert (machine.root / "moved" / file).exists()
    assert list(machine.user.iterdir()) == []


def test_on_windows_a_hook_needs_no_bash(plan):
    settings = json.loads(plan("claude-code", "win32")[".claude/settings.json"])
    (handler,) = settings["hooks"]["Stop"][0]["hooks"]
    assert handler["shell"] == "powershell"
    assert handler["command"].startswith("& '")
    assert "it''s ë & 100%'" in handler["command"]
    assert handler["command"].endswith("; exit 0")


def test_launchd_is_given_the_daemon(machine, plan):
    job = plistlib.loads(
        plan("service", "darwin")["Library/LaunchAgents/munshi.daemon.plist"].encode()
    )
    store = str(machine.root / "it's ë & 100%")
    assert job["ProgramArguments"][-4:] == [store, "daemon", "run", "--stay"]


def test_systemd_accepts_the_unit_and_the_user_is_told_how_to_start_it(machine):
    told = machine.cli("install", "--service", "--home", machine.root / "a $b 100%").stdout
    assert "systemctl --user enable --now munshi" in told
    unit = machine.user / ".config/systemd/user/munshi.service"
    assert '/a $$b 100%%" "daemon" "run" "--stay"\n' in unit.read_text()
    need(shutil.which("systemd-analyze"), "systemd-analyze is not on the PATH")
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, "munshi" in checked.stderr) == (0, False)


@pytest.mark.parametrize("app", ["chatgpt", "perplexity"])
def test_an_app_with_no_file_gets_printed_steps(machine, app):
    assert f"--home {machine.home} mcp" in machine.cli("install", app).stdout
    assert list(machine.user.iterdir()) == []


@pytest.mark.parametrize("warm", [False, True])
def test_text_and_paths_pass_through_a_hook_under_cp1252(machine, daemon, monkeypatch, warm):
    need(Path("/usr/share/i18n/locales/en_US").exists(), "the locales package is not installed")
    locales = machine.folder("locales")
    subprocess.run(["localedef", "-f", "CP1252", "-i", "en_US", locales / "cp1252"], check=True)
    user = machine.folder("Tëst Üser")
    project = machine.folder("Tëst Üser/Đóng")
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("MUNSHI_HOME", str(user / "store"))
    machine.home = user / "store"
    machine.configure(embedder="off", http__port=0, daemon="on" if warm else "off")
    legacy = os.environ | {"LOCPATH": str(locales), "LC_ALL": "cp1252"}
    assert subprocess.check_output(["locale", "charmap"], env=legacy) == b"CP1252\n"
    for words in [["install", "claude-code"], ["daemon", "start"]][: 1 + warm]:
        assert machine.process(*words, env=legacy).wait() == 0
    hooks = json.loads((user / ".claude/settings.json").read_bytes())["hooks"]

    def send(event, folder, **fields):
        payload = {"hook_event_name": event, "session_id": event, "cwd": folder, **fields}
        sent = json.dumps(payload, ensure_ascii=False).encode()
        command = hooks[event][0]["hooks"][0]["command"]
        return json.loads(
            subprocess.check_output(command, shell=True, input=sent, env=legacy) or "{}"
        )

    rule = "Always name the release Đóng gói 📦."
    send("UserPromptSubmit", str(project), prompt=rule)
    eventually(lambda: machine.json("beliefs", "--project", project))
    assert rule in eventually(lambda: context(send("SessionStart", f"{user}/./Đóng/")))
    assert len(machine.json("project", "--list")) == 1
    assert machine.json("status")["problems"] == []
    assert machine.process("install", "zed", "--repo", env=legacy, cwd=project).wait() == 0
    assert f'"{project}"' in (project / ".zed/settings.json").read_text()


def test_a_path_that_is_not_utf8_is_refused(machine):
    store = machine.root / os.fsdecode(b"T\xebst")
    assert "is not UTF-8" in machine.cli("install", "zed", "--home", store, code=1).stderr
    assert list(machine.user.iterdir()) == []
