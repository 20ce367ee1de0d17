import subprocess

import pytest

from kit import git, repository, texts
from munshi import Memory
from munshi.testing import TransportContract
from munshi_git.transport import Git


class TestGit(TransportContract):
    transport = Git()

    @pytest.fixture
    def address(self, bare):
        return bare

    @pytest.fixture
    def nowhere(self, machine):
        return str(machine.root / "missing")


def test_history_is_named_until_it_is_rewritten_and_other_stores_carry_on(machine, bare):
    other = Memory.open(machine.root / "other")
    machine.cli("log", "The code is quince.", "--role", "user")
    machine.cli("sync", bare, "--yes")
    other.sync(bare)
    assert bare in str(machine.json("purge", "--text", "quince", "--yes")["out_of_reach"])
    assert "--rewrite-history" in machine.cli("sync").stdout
    assert "quince" in git(bare, "log", "-p", "munshi")
    machine.cli("sync", "--rewrite-history", code=1)
    assert "git history" not in machine.cli("sync", "--rewrite-history", "--yes").stdout
    other.remember("The pool size is 4.")
    other.sync(bare)
    assert "quince" not in git(bare, "log", "-p", "munshi")
    assert machine.json("sync")[0]["outstanding"] == []
    assert texts(Memory.open().beliefs()) == ["The pool size is 4."]
    everything = ["git", "cat-file", "--batch-all-objects", "--batch"]
    for clone in machine.root.glob("*/sync/work/*"):
        assert "quince" not in str(subprocess.check_output(everything, cwd=clone))


@pytest.mark.parametrize(
    "spelt",
    ["git@example.invalid:Team/Shop.git", "https://example.invalid/team/shop", ".", "../up.git"],
)
def test_a_projects_own_repository_is_refused_as_a_personal_remote(machine, spelt):
    repository(machine.project, "https://example.invalid/team/shop.git")
    git(machine.project, "remote", "add", "mirror", machine.root / "up.git")
    assert "all of your memory" in machine.cli("sync", spelt, "--yes", code=1).stderr


def test_a_team_can_use_it_and_its_branches_are_left_alone(machine, bare):
    repository(machine.project, bare)
    git(machine.project, "push", "origin", "main")
    machine.cli("remember", "The pool size is 4.")
    assert machine.json("sync", bare, "--team", "--yes")["sent"] == 1
    assert git(bare, "rev-parse", "main") == git(machine.project, "rev-parse", "main")


def test_the_users_hooks_signing_and_a_killed_git_get_in_nobodys_way(machine, bare):
    (hook := machine.folder("hooks") / "pre-push").write_text("#!/bin/sh\nexit 1")
    hook.chmod(0o755)
    settings = f"[core]\nhooksPath={hook.parent}\nautocrlf=true\n[commit]\ngpgsign=true\n"
    (machine.user / ".gitconfig").write_text(settings)
    machine.cli("sync", bare, "--yes")
    (clone,) = machine.home.glob("sync/work/*/.git")
    for leftover in ("index.lock", "munshi-at-work"):
        (clone / leftover).touch()
    machine.cli("remember", "The pool size is 4.")
    assert machine.json("sync")[0]["sent"] == 2


def test_stores_that_push_at_once_lose_nothing(machine, bare):
    homes = [machine.root / f"store{number}" for number in range(4)]
    for home in homes:
        Memory.open(home).log(f"from {home.name}", "assistant")
    racing = [
        machine.process("sync", bare, "--yes", "--home", h, stdout=subprocess.PIPE) for h in homes
    ]
    assert [(each.communicate(), each.returncode)[1] for each in racing] == [0] * 4
    machine.cli("sync", bare, "--yes")
    assert len(machine.episodes()) == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("}}\n", "}\n"),
        ('{"n":2', "<<<<<<< "),
        ('"role":"user"', '"role":3'),
        ('"sequence":2', '"sequence":9'),
    ],
)
def test_a_damaged_remote_is_named_and_changes_nothing(machine, bare, old, new):
    (other := Memory.open(machine.root / "other")).log("hello", "user")
    other.sync(bare)
    git(machine.root, "clone", "-b", "munshi", bare, "clone")
    (file,) = machine.root.glob("clone/streams/*/*.jsonl")
    file.write_text(new.join(file.read_text().rsplit(old, 1)))
    git(file.parent, "commit", "-am", "An accident")
    git(file.parent, "push")
    assert "is damaged" in machine.cli("sync", bare, "--yes", code=1).stderr
    assert (Memory.open().head(), Memory.open().remotes()) == (0, [])
