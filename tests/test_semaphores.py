"""Kills, with lmdb built as it is for macOS, where a killed process leaves its locks taken.

The two builds cannot share a database, so only child processes open these stores.
"""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from kit import ROOT, need

PYTHON = os.environ.get("MUNSHI_TEST_LMDB_SEMAPHORES")

START = """
import ctypes, os, pathlib, sys, munshi
from munshi.indexes.manifest import vector_builds
memory = munshi.Memory.open(); engine = memory._caller.engine; store = engine.store
vectors = vector_builds(store.generation.folder, "model", engine.diagnostics)
builds = {"projection": store.view("text").build(9), "vectors": vectors.open(9)}
def die(*_): os.kill(os.getpid(), 9)
def use(word):
    memory.log(f"The walrus is {word}.", "user")
    with builds["vectors"].locked(9), builds["vectors"].rows(write=True) as rows:
        rows.put_raw(word.encode(), b"")
    print(len(memory.search("walrus")), flush=True)
"""

IN_A_READER = """
libc = ctypes.CDLL(None); libc.sem_open.restype = ctypes.c_void_p
for path in store.generation.folder.rglob("lock.mdb"):
    name = path.read_bytes()[8:40].partition(b"\\0")[0]
    if semaphore := libc.sem_open(name, 0):
        libc.sem_wait(ctypes.c_void_p(semaphore))
die()
"""

# The commit is in the data file, and the lock file does not name it yet.
IN_A_COMMIT = """
import munshi.store.log.log
memory.log("Nobody was told of this.", "user")
def unannounce(transaction, *_):
    table = os.open(store.log.folder / "lock.mdb", os.O_RDWR)
    os.pwrite(table, (transaction.id() - 2).to_bytes(8, sys.byteorder), 40)
    die()
munshi.store.log.log._put = unannounce
use("lost")
"""

DEATHS = {
    "writing the log": "import munshi.store.log.log; munshi.store.log.log._put = die; use('lost')",
    "committing to the log": IN_A_COMMIT,
    "writing a projection": "with builds['projection'].rows(write=True): die()",
    "writing vectors": "with builds['vectors'].rows(write=True): die()",
    "beginning to read": IN_A_READER,
}


@pytest.fixture(autouse=True)
def _semaphores():
    need(PYTHON, "set MUNSHI_TEST_LMDB_SEMAPHORES to what `.ci/lmdb-semaphores` prints")


def run(script):
    command = [PYTHON, "-c", START + script]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=30)


@contextmanager
def server():
    """A process that keeps every database open, as an MCP server does, and writes when asked."""
    script = START + "import signal\nfor word in sys.stdin: signal.alarm(30); use(word.strip())"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PYTHON, "-c", script], **pipes) as process:

        def ask(word):
            print(word, file=process.stdin, flush=True)
            return process.stdout.readline()

        yield ask


@pytest.mark.parametrize("death", DEATHS)
def test_a_killed_process_jams_neither_newcomers_nor_those_that_stay(machine, death):
    with server() as ask:
        assert ask("early") == "1\n"
        assert (machine.home / "generations/1/log/lock.mdb").read_bytes()[8:13] == b"/MDBr"
        assert run(DEATHS[death]).returncode == -9
        assert ask("still here") == "2\n"
        assert run(DEATHS[death]).returncode == -9
        assert run("use('new')").stdout == "3\n"
    check = "v = memory.verify(); print(v.ok, v.mended, len(memory.search('told')))"
    assert run(check).stdout == f"True [] {2 if 'commit' in death else 0}\n"


def test_kills_at_random_lose_nothing_and_stop_nobody():
    command = [PYTHON, ROOT / "eval/turmoil.py", "--kills", "40"]
    figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    assert figures["failures"] == []
    assert figures["acknowledged events"] > 0
