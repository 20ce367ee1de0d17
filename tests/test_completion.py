import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kit import need


def offered(machine, line):
    """What a real bash offers at the end of this line."""
    need(shutil.which("bash"), "bash is not on the PATH")
    script = machine.cli("completion", "bash").stdout + (
        'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _munshi_completion munshi; echo ${COMPREPLY[@]}'
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-c", script, "bash", "munshi", *line.split(" ")]
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("config set recall.bu", "recall.budget"),
        ("install claude-c", "claude-code"),
        ("report qu", "quality"),
        ("rebuild ve", "vectors"),
        ("todo l", "list"),
        ("help al", "all"),
        ("help sup", "supersede"),
    ],
)
def test_names_are_completed(machine, line, words):
    assert offered(machine, line) == words.split()


def test_ids_are_completed_from_the_store_that_is_named(machine):
    other = machine.root / "other"
    belief = machine.json("remember", "The bus is blue.", "--home", other)["id"][:8]
    assert offered(machine, f"--home {other} forget ") == [belief]
    assert offered(machine, "forget ") == offered(machine, "why --project nowhere ") == []


def test_the_shell_is_the_users_unless_named(machine, monkeypatch):
    monkeypatch.setenv("SHELL", "/usr/bin/zsh")
    assert "compdef" in machine.cli("completion").stdout
    monkeypatch.setenv("SHELL", "/bin/dash")
    assert "bash, zsh, fish" in machine.cli("completion", code=2).stderr
