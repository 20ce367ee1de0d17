import json
import subprocess

import pytest

THEIRS = {
    "model": "größer",
    "hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}]},
}


@pytest.fixture
def settings(machine):
    (machine.user / ".claude").mkdir()
    return machine.user / ".claude" / "settings.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_installing_twice_and_uninstalling_leaves_theirs_as_it_was(machine, settings, encoding):
    real = machine.folder("dotfiles") / "claude.json"
    real.write_text(json.dumps(THEIRS, indent=4, ensure_ascii=False), encoding)
    settings.symlink_to(real)
    machine.cli("install", "claude-code")
    assert machine.json("install", "claude-code")["files"] == []
    machine.cli("install", "claude-code", "--home", machine.root / "another")
    assert json.dumps(json.loads(real.read_bytes())["hooks"]["Stop"]).count("client.py") == 1
    machine.cli("uninstall", "claude-code")
    assert json.loads(real.read_bytes()) == THEIRS
    assert settings.is_symlink()
    assert list(machine.project.iterdir()) == []


@pytest.mark.parametrize("content", [b'{"a": 1, "b"}', b"[]", b'{"hooks": 3}', b"\xff\xfe{\0}\0"])
def test_a_file_that_cannot_be_read_is_refused_untouched(machine, settings, content):
    settings.write_bytes(content)
    assert "left as it is" in machine.cli("install", "claude-code", code=1).stderr
    assert settings.read_bytes() == content


def test_a_dry_run_writes_nothing_and_names_the_download(machine, settings, monkeypatch):
    monkeypatch.delenv("MUNSHI_EMBEDDER")
    assert "all-MiniLM-L6-v2" in machine.cli("install", "claude-code", "--dry-run").stderr
    assert not settings.exists()


def test_the_command_survives_a_shell_and_never_blocks_once_munshi_is_gone(machine, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.root / "moved"))
    monkeypatch.delenv("MUNSHI_HOME")
    home = machine.root / "it's $HOME; `here`"
    machine.cli("install", "claude-code", "--home", home)
    hooks = json.loads((machine.root / "moved/settings.json").read_text())["hooks"]
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    payload = machine.payload("UserPromptSubmit", prompt="hello there")
    for each in (command, command.replace("client.py", "gone.py")):
        subprocess.run(each, shell=True, input=payload, check=True, capture_output=True)
    assert machine.json("status", "--home", home)["episodes"] == 1
