"""Sync and the reading of commits, under git settings that are meant for the user's own work."""

import pytest

from kit import git, texts
from munshi import Memory
from munshi_git.commits import Commits

SETTINGS = {
    "signing": "[push]\ngpgSign=true\n[commit]\ngpgSign=true\n[gpg]\nprogram=false",
    "line endings": "[core]\nsafecrlf=true\neol=crlf\nattributesFile=~/text",
    "filters": '[core]\nattributesFile=~/filtered\n[filter "x"]\nclean=tr a-z A-Z\nrequired=true',
    "push options": "[push]\npushOption=ci.skip\nfollowTags=true\nnegotiate=true",
    "submodules": "[push]\nrecurseSubmodules=only\n[submodule]\nrecurse=true",
    "new repositories": "[init]\ndefaultBranch=munshi\ntemplateDir=~\ndefaultObjectFormat=sha256",
    "excludes": "[core]\nexcludesFile=~/everything\nsparseCheckout=true\nsplitIndex=true",
}


def exchange(machine, address):
    """Send a belief each way between two stores, and return what the first then holds."""
    with Memory.open() as one, Memory.open(machine.root / "other") as other:
        one.remember("The pool size is 4.")
        one.sync(address)
        other.remember("Invoices round half-even.")
        other.sync(address)
        one.sync(address)
        return sorted(texts(one.beliefs()))


BOTH = ["Invoices round half-even.", "The pool size is 4."]


@pytest.mark.parametrize("kind", SETTINGS)
def test_sync_ignores_settings_for_the_users_own_repositories(machine, bare, kind):
    files = {"text": "* text", "filtered": "* filter=x", "everything": "*"}
    for name, text in (files | {".gitconfig": SETTINGS[kind]}).items():
        (machine.user / name).write_text(f"{text}\n")
    assert exchange(machine, bare) == BOTH


def test_sync_ignores_the_default_attributes_file(machine, bare):
    (machine.user / ".config/git").mkdir(parents=True)
    (machine.user / ".config/git/attributes").write_text("* working-tree-encoding=UTF-16\n")
    assert exchange(machine, bare) == BOTH


def test_the_variables_of_a_git_hook_do_not_reach_the_remote(machine, bare, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("GIT_AUTHOR_EMAIL", "private@example.invalid")
        shell.setenv("GIT_NAMESPACE", "elsewhere")
        shell.setenv("GIT_COMMON_DIR", str(machine.root / "missing"))
        assert exchange(machine, bare) == BOTH
    assert set(git(bare, "log", "--format=%ae", "munshi").split()) == {"munshi@localhost"}


def test_url_rewrites_and_the_ssh_command_still_apply(machine, bare):
    ssh = machine.user / "ssh"
    ssh.write_text('#!/bin/sh\nexec sh -c "$2"\n')  # It runs the remote's command here.
    ssh.chmod(0o700)
    (machine.user / ".gitconfig").write_text(
        f'[url "host.invalid:{bare}"]\ninsteadOf=work:memory\n'
        f"[core]\nsshCommand={ssh}\n[ssh]\nvariant=simple\n[push]\ngpgSign=true\n"
    )
    assert exchange(machine, "work:memory") == BOTH


@pytest.mark.parametrize(("default", "remote"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_the_clone_takes_the_hash_algorithm_of_the_remote(machine, monkeypatch, default, remote):
    git(folder := machine.folder("remote"), "init", "--bare", f"--object-format={remote}")
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    assert exchange(machine, str(folder)) == BOTH


def test_commits_read_the_same_under_any_display_settings(machine):
    git(machine.project, "init")
    for name in ("größe.py", "b.py"):
        (machine.project / name).touch()
        git(machine.project, "add", ".")
        git(machine.project, "commit", "-m", f"Add {name}")
    git(machine.project, "notes", "add", "-m", "A note")
    (machine.user / ".gitconfig").write_text(
        "[log]\nshowRoot=false\nshowSignature=true\ndecorate=full\ndate=unheard-of\nfollow=true\n"
        "[format]\npretty=oneline\n[color]\nui=always\n[i18n]\nlogOutputEncoding=UTF-16\n"
        "[diff]\norderFile=missing\n"
    )
    assert [(each.text, each.files) for each in Commits().read(machine.project)] == [
        ("Add größe.py", ("größe.py",)),
        ("Add b.py", ("b.py",)),
    ]
