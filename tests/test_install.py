"""The installer damages no configuration."""

import json
import tomllib

import pytest

from kit import repository
from munshi.agents.install import jsonc

FILES = {
    "claude-code": [".claude/settings.json", ".claude.json"],
    "codex": [".codex/hooks.json", ".codex/config.toml"],
    "gemini-cli": [".gemini/settings.json"],
    "pi": [".pi/agent/mcp.json"],
    "hermes": [".hermes/config.yaml"],
    "cursor": [".cursor/hooks.json", ".cursor/mcp.json"],
    "claude-desktop": [".config/Claude/claude_desktop_config.json"],
    "windsurf": [".codeium/windsurf/mcp_config.json"],
    "cline": [".cline/data/settings/cline_mcp_settings.json"],
    "vscode": [".config/Code/User/mcp.json"],
    "zed": [".config/zed/settings.json"],
    "lmstudio": [".lmstudio/mcp.json"],
}
THEIRS = {
    ".json": """\
// Mine.
{
    "theme": "größer", /* and unknown to Munshi */
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "say done"}]} // Loudly.
        ]
    },
    "mcpServers": {
        "other": {"url": "http://localhost/a//b"},
    },
}
""",
    ".toml": '# Mine.\nmodel = "größer"\n\n[mcp_servers.other]\ncommand = "other"  # Theirs.\n',
    ".yaml": "# Mine.\nmodel: größer\nmemory:\n  memory_enabled: true  # Its own.\n",
}
every_app = pytest.mark.parametrize("app", FILES)


def place(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file() and ".git" not in each.parts)
    return {each: each.read_bytes() for each in files if ".munshi-backup" not in each.name}


@every_app
@pytest.mark.parametrize("form", ["plain", "windows", "linked"])
def test_installing_twice_and_uninstalling_leaves_every_byte_as_it_was(machine, app, form):
    paths = [machine.user / each for each in FILES[app]]
    for path in paths:
        text = THEIRS[path.suffix]
        place(path, "\ufeff" + text.replace("\n", "\r\n") if form == "windows" else text)
        path.chmod(0o640)
        if form == "linked":
            path.symlink_to(path.rename(machine.folder("dotfiles") / path.name))
    before = contents(machine.user)

    machine.cli("install", app)
    once = contents(machine.user)
    for path in paths:
        assert b"munshi" in once[path]
        remaining = iter(once[path])
        assert all(byte in remaining for byte in before[path])
        assert once[path].count(b"\r\n") == once[path].count(b"\n") * (form == "windows")
        assert path.with_name(f"{path.name}.munshi-backup").read_bytes() == before[path]
    assert machine.json("install", app)["files"] == []
    assert contents(machine.user) == once

    machine.cli("uninstall", app)
    assert contents(machine.user) == before
    assert {(p.is_symlink(), p.stat().st_mode & 0o777) for p in paths} == {
        (form == "linked", 0o640)
    }
    assert list(machine.project.iterdir()) == []


@every_app
@pytest.mark.parametrize("content", [b'{"a": [1, "b"}', "a: 1".encode("utf-16")])
def test_a_file_that_cannot_be_read_stops_that_app_alone(machine, app, content):
    path = place(machine.user / FILES[app][-1], content)
    error = machine.cli("install", app, "--service", code=1).stderr
    assert f"cannot read {path}" in error
    assert "Hint: " in error
    after = contents(machine.user)
    assert after.pop(path) == content
    assert [each.name for each in after] == ["munshi.service"]


def test_every_app_at_once_and_then_none_leaves_no_file_and_all_the_memory(machine):
    machine.cli("remember", "Never deploy on Fridays.")
    machine.cli("install", *FILES, "--service")
    machine.cli("install", *FILES, "--home", machine.root / "another")
    assert not any(
        f"{machine.home}".encode() in text and path.name != "munshi.service"
        for path, text in contents(machine.user).items()
    )
    machine.cli("uninstall", stdin="n\n", code=1)
    assert contents(machine.user)
    machine.cli("uninstall", "--yes")
    assert contents(machine.user) == {}
    assert len(machine.json("beliefs")) == 1


def test_a_dry_run_shows_the_change_and_nothing_else_of_the_file(machine):
    place(machine.user / ".codex/config.toml", 'api_key = "abcdef0123456789"\n')
    before = contents(machine.root)
    shown = machine.cli("install", *FILES, "--service", "--dry-run").stdout
    assert "+[mcp_servers.munshi]" in shown
    assert "abcdef" not in shown
    assert {
        p: c for p, c in contents(machine.root).items() if machine.home not in p.parents
    } == before


def test_with_no_names_it_connects_what_it_finds_once_it_may(machine, monkeypatch):
    monkeypatch.setenv("PATH", str(machine.folder("bin")))
    assert "no app was found" in machine.cli("install", "--yes", code=1).stderr
    machine.folder("user/.lmstudio")
    assert "--yes" in machine.cli("install", code=1).stderr
    assert contents(machine.user) == {}
    assert machine.json("install", "--yes")["files"] == [f"{machine.user}/.lmstudio/mcp.json"]


@pytest.mark.parametrize(
    "app", ["claude-code", "codex", "gemini-cli", "pi", "cursor", "vscode", "zed"]
)
def test_a_repository_is_wired_at_its_top_with_no_litter(machine, monkeypatch, app):
    repository(machine.project)
    monkeypatch.chdir(machine.folder("shop/src"))
    files = machine.json("install", app, "--repo")["files"]
    assert files
    assert all(each.startswith(f"{machine.project}/.") for each in files)
    assert any(
        f'"{machine.project}"'.encode() in each for each in contents(machine.project).values()
    )
    machine.cli("uninstall", "--repo", "--yes")
    assert list(machine.project.rglob("*munshi*")) == []
    assert contents(machine.project) == contents(machine.user) == {}


def test_an_app_with_no_settings_per_repository_says_so(machine):
    assert "Leave out --repo" in machine.cli("install", "windsurf", "--repo", code=1).stderr
    assert contents(machine.user) == {}


@pytest.mark.parametrize(
    ("app", "theirs"),
    [
        ("cline", '{\n  "mcpServers": {}\n}\n'),
        ("cline", '{\n  "mcpServers": {\n    // "off": {}\n  }\n}\n'),
        ("cursor", '{\n  "version": 1,\n  "hooks": {\n    "sessionEnd": []\n  }\n}\n'),
        ("zed", "{}\n"),
    ],
)
def test_what_was_there_but_empty_is_there_afterwards(machine, app, theirs):
    path = place(machine.user / FILES[app][0], theirs)
    machine.cli("install", app)
    machine.cli("uninstall", app)
    assert path.read_text() == theirs


def test_what_the_user_adds_afterwards_stays(machine):
    machine.cli("install", "gemini-cli")
    path = machine.user / FILES["gemini-cli"][0]
    theirs = {"type": "command", "command": "munshi status"}
    text = jsonc.put(path.read_text(), ("hooks", "AfterAgent", 0, "hooks", 1), theirs)
    text = jsonc.put(text, ("mcpServers", "munshi", "trust"), True)
    path.write_text(text.replace('"mcpServers": {', '"mcpServers": { // Mine.'))
    machine.cli("install", "gemini-cli", "--home", machine.root / "another")
    assert jsonc.loads(path.read_text())["mcpServers"]["munshi"]["trust"]
    machine.cli("uninstall", "gemini-cli")
    assert jsonc.loads(path.read_text())["hooks"] == {"AfterAgent": [{"hooks": [theirs]}]}
    assert "// Mine." in path.read_text()


@pytest.mark.parametrize(
    "theirs",
    [
        "",
        'model = "m"\n',
        "[mcp_servers]\n",
        'mcp_servers.other.command = "x"\n',
        'mcp_servers = { other = { command = "x" } }\n',
        '[mcp_servers.a]\ncommand = "x"\n\n[tui]\n\n[mcp_servers.b]\ncommand = "y"\n# Last.\n',
    ],
)
@pytest.mark.parametrize("later", ["", '\n# My server.\n[other]\nargs = [\n  "a",\n]\n'])
def test_toml_in_any_shape_keeps_its_data_and_its_comments(machine, theirs, later):
    path = place(machine.user / ".codex/config.toml", theirs)
    machine.cli("install", "codex")
    path.write_text(path.read_text() + later)
    machine.cli("install", "codex", "--home", machine.root / "another")
    served = tomllib.loads(path.read_text())["mcp_servers"]["munshi"]
    assert served["args"][-2:] == [str(machine.root / "another"), "mcp"]
    machine.cli("uninstall", "codex")
    assert path.read_text().split() == (theirs + later).split()


def test_a_file_in_the_place_of_ours_is_never_replaced_or_removed(machine):
    path = place(machine.user / ".pi/agent/extensions/munshi.ts", "// Mine.\n")
    assert "is not Munshi's" in machine.cli("install", "pi", code=1).stderr
    machine.cli("uninstall", "pi")
    assert contents(machine.user) == {path: b"// Mine.\n"}


def test_no_backup_is_overwritten(machine):
    for text in ('{"a": 1}', '{"a": 2}'):
        path = place(machine.user / FILES["zed"][0], text)
        machine.cli("install", "zed")
    backups = sorted(path.parent.glob("*.munshi-backup*"))
    assert [json.loads(each.read_text()) for each in backups] == [{"a": 1}, {"a": 2}]
