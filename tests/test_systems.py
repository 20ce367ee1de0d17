"""Munshi's dependencies have wheels for each supported system and version of Python."""

import os
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from packaging.specifiers import SpecifierSet

from kit import ROOT, need

# Read before the fixtures swap HOME, so that uv keeps its cache and its configuration.
OUTER = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(20)))
WHEELS = ("--only-binary", ":all:")
SYSTEMS = [
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]


def target(system, python):
    return "--python-platform", system, "--python-version", python


def uv(folder, *arguments):
    need(shutil.which("uv"), "uv is not on the PATH")
    command = ["uv", *map(str, arguments), "--python", sys.executable]
    done = subprocess.run(command, cwd=folder, env=OUTER, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_lock_needs_no_compiler_but_for_hnswlib(machine, system):
    pylock, left_out = machine.root / "pylock.toml", ("--no-emit-package", "hnswlib")
    uv(ROOT, "export", "--frozen", "--all-extras", "--no-emit-project", *left_out, "-o", pylock)
    assert "onnxruntime" in pylock.read_text()
    for python in PYTHONS:
        install = ("pip", "install", "--dry-run", "--target", "site", "-r", pylock)
        uv(machine.root, *install, *target(system, python), *WHEELS)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_tool_install_needs_no_compiler_but_for_hnswlib(machine, system):
    """`uv tool install` ignores the lock, and takes the newest release even if it has no wheel."""
    (machine.root / "wanted.txt").write_text("\n".join(PROJECT["dependencies"]))
    resolve = (
        "pip",
        "compile",
        "wanted.txt",
        "--no-header",
        "--excludes",
        ROOT / "no-compiler.txt",
    )

    def check(python):
        command = (machine.root, *resolve, *target(system, python))
        chosen = uv(*command)
        assert chosen == uv(*command, *WHEELS, "--offline")
        assert "onnxruntime" in chosen or (python == "3.14" and "darwin" in system)

    with ThreadPoolExecutor() as pool:  # Each spends its time waiting for the index.
        list(pool.map(check, PYTHONS))
