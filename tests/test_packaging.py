"""Munshi, installed outside the checkout. These tests use uv, and its cache or the network."""

import importlib.metadata
import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile

import tutorial
from kit import ROOT, eventually, git, need

# Read before the fixtures swap HOME, so that uv keeps its cache and its configuration.
OUTER = dict(os.environ)
MEMBERS = [
    each.parent
    for kind in ("adapters/*", "plugins")
    for each in ROOT.glob(f"{kind}/*/pyproject.toml")
]
# What `uv build --wheel` would ask of each package's backend, in one process for them all.
BUILD = """
import os, sys
from hatchling.build import build_wheel
for folder in sys.argv[2:]:
    os.chdir(folder)
    build_wheel(sys.argv[1])
"""


def uv(*arguments):
    need(shutil.which("uv"), "uv is not on the PATH")
    subprocess.run(["uv", "--quiet", *map(str, arguments)], env=OUTER, check=True)


def copy_of_the_source(machine):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "dist")
    return shutil.copytree(ROOT, machine.root / "source", ignore=ignored)


def install(machine, package):
    venv = machine.root / "venv"
    uv("venv", "--python", sys.executable, venv)
    # hnswlib has no wheels, and uv may spend minutes compiling it again, so ours is copied in.
    (site,) = venv.glob("lib/*/site-packages")
    for file in importlib.metadata.files("hnswlib"):
        (site / file).parent.mkdir(exist_ok=True)
        shutil.copy(file.locate(), site / file)
    uv("pip", "install", "--python", venv, package)
    shutil.rmtree(machine.root / "source")
    return venv


def activated(machine, venv):
    """A shell's variables, where uv alone keeps the real cache and configuration."""
    kept = [f"{k}={v}" for k, v in OUTER.items() if k == "HOME" or k.startswith("XDG_")]
    wrapper = machine.folder("bin") / "uv"
    wrapper.write_text(f'#!/bin/sh\nexec env {shlex.join([*kept, shutil.which("uv")])} "$@"\n')
    wrapper.chmod(0o700)
    path = os.pathsep.join([str(venv / "bin"), str(wrapper.parent), os.environ["PATH"]])
    outer = ("PYTEST_", "PYTHONPATH", "UV_PYTHON")  # Each would lead out of the environment.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(outer)}
    return inherited | {"VIRTUAL_ENV": str(venv), "PATH": path}


def run(shell, *command, cwd=None):
    done = subprocess.run(command, cwd=cwd, env=shell, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_git_install_runs_on_the_oldest_dependencies_and_without_hnswlib(machine):
    source = copy_of_the_source(machine)
    for step in ("init", "add .", "commit -m Snapshot"):
        git(source, *step.split())
    venv, left_out = machine.root / "venv", source / "no-compiler.txt"
    uv("venv", "--python", sys.executable, venv)
    oldest = ("--resolution", "lowest-direct", "-r", source / "pyproject.toml")
    uv("pip", "install", "--python", venv, "--excludes", left_out, *oldest)
    uv("pip", "install", "--python", venv, "--no-deps", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    check_the_demo_and_the_hooks(machine, venv)


def test_the_wheel_serves_users_and_plugin_authors(machine):
    """One test, since a build and a clean environment are too slow to make for each part."""
    uv("build", copy_of_the_source(machine), "--out-dir", machine.root)  # By way of the sdist.
    (wheel,) = machine.root.glob("*.whl")
    venv = install(machine, wheel)
    check_the_demo_and_the_hooks(machine, venv)
    shell = activated(machine, venv)
    tutorial.follow(machine.folder("reader"), shell)
    check_each_package_alone(machine, shell, [*MEMBERS, *scaffolds(machine, shell)])


def scaffolds(machine, shell):
    """Each passes its own tests as it is written."""
    for kind in ("agent", "provider", "stage", "projection"):
        run(shell, "munshi", "plugins", "new", f"my-{kind}", "--kind", kind)
        assert " passed" in run(shell, "pytest", "--quiet", cwd=machine.project / f"my-{kind}")
        yield machine.project / f"my-{kind}"


def check_each_package_alone(machine, shell, folders):
    """Each builds to a whole wheel, which loads in the place of any bundled copy."""
    wheels = machine.folder("wheels")
    run(shell, "uv", "pip", "install", "hatchling")
    run(shell, "python", "-c", BUILD, wheels, *folders)
    for folder in folders:
        (package,) = (folder / "src").glob("munshi_*")
        (wheel,) = wheels.glob(f"{package.name}-*.whl")
        files = (p for p in package.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
        with zipfile.ZipFile(wheel) as archive:
            assert {p.relative_to(package.parent).as_posix() for p in files} <= {
                *archive.namelist()
            }
    run(shell, "uv", "pip", "install", "--no-deps", *wheels.iterdir())
    loaded = json.loads(run(shell, "munshi", "plugins", "list", "--json"))
    assert [each for each in loaded if each["error"] or each["source"] == "bundled"] == []
    assert len(loaded) == len(folders) + 1  # With the core.


def check_the_demo_and_the_hooks(machine, venv):
    story = subprocess.check_output([venv / "bin" / "munshi", "demo"], text=True)
    assert "half-even" in story.partition("Tuesday")[2]

    subprocess.run([venv / "bin" / "munshi", "install", "claude-code", "pi", "hermes"], check=True)
    hooks = json.loads((machine.user / ".claude/settings.json").read_text())["hooks"]
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert command.startswith(f"{venv}/bin/python -I -S {venv}/libexec/munshi/hook/client.py ")
    prompt = machine.payload("UserPromptSubmit", prompt="hello there")
    subprocess.run(command, shell=True, input=prompt, check=True)
    assert [each["text"] for each in eventually(machine.episodes)] == ["hello there"]
