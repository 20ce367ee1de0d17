"""Eight writers, the daemon, a rebuild and a purge on one store, under repeated `kill -9`.

    python eval/turmoil.py [--kills N] [--save]

Each writer notes an event only once it is acknowledged, and tries an unacknowledged one again.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from harness import clean_environment, configure, open_store, report, scratch
from munshi import BusyError, Memory

WRITERS = 8


def noted(folder: Path, name: str) -> list[str]:
    return (folder / name).read_text().splitlines() if (folder / name).exists() else []


def note(folder: Path, name: str, line: str) -> None:
    with (folder / name).open("a") as file:
        file.write(f"{line}\n")


def write(memory: Memory, folder: Path, name: str) -> None:
    text = f"{name} says {len(noted(folder, name))}"
    memory.log(text, "assistant", session=name, id=text)
    note(folder, name, text)
    memory.search(text, limit=1)
    time.sleep(0.05)


def rebuild(memory: Memory, folder: Path) -> None:
    for name in random.sample(memory.projections(), 3):
        memory.rebuild(name)
        note(folder, "rebuilds", name)


def purge(memory: Memory, folder: Path) -> None:
    secret = f"quince-{len(noted(folder, 'purges')):05}"
    memory.log(f"Remember this: the code is {secret}", "user")
    memory.purge(text=secret, apply=True)
    note(folder, "purges", secret)


def repeat(job: Callable[[Memory, Path], None], folder: Path) -> int:
    """Forked, so that a worker is at work within milliseconds of the last one's death."""
    if child := os.fork():
        return child
    try:
        memory = open_store(folder, embedder="off")
        for _ in count():
            with suppress(BusyError):
                job(memory, folder)
    except BaseException:
        note(folder, "errors", traceback.format_exc()[-900:].replace("\n", " | "))
    os._exit(1)


def daemon(home: Path) -> int:
    command = [sys.executable, "-m", "munshi", "daemon", "run", "--home", str(home)]
    return os.spawnve(os.P_NOWAIT, sys.executable, command, clean_environment(home))


def kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def stuck_writers(folder: Path, names: list[str]) -> list[str]:
    """Those that get no more done, though nobody is killed any more."""
    done, deadline = {name: len(noted(folder, name)) for name in names}, time.monotonic() + 60
    while names and time.monotonic() < deadline:
        time.sleep(0.1)
        names = [name for name in names if len(noted(folder, name)) < done[name] + 2]
    return names


def run(folder: Path, kills: int) -> dict:
    home, chance = folder / "home", random.Random(0)
    open_store(folder)
    configure(home, {"embedder": "off", "http_port": "0", "backups_hours": "0.001"})
    names = [f"writer{number}" for number in range(WRITERS)]
    jobs = {name: partial(write, name=name) for name in names}
    starts = {
        n: partial(repeat, job, folder)
        for n, job in {**jobs, "rebuild": rebuild, "purge": purge}.items()
    }
    starts["daemon"] = partial(daemon, home)
    running, killed = {name: start() for name, start in starts.items()}, Counter[str]()
    try:
        for _ in range(kills):
            time.sleep(chance.uniform(0, 0.5))
            victim = chance.choice(list(running))
            kill(running[victim])
            running[victim] = starts[victim]()
            killed[victim.rstrip("0123456789")] += 1
        stuck = stuck_writers(folder, names)
    finally:
        for pid in running.values():
            kill(pid)
    time.sleep(1)  # For the daemon's child to follow it.

    memory = open_store(folder, embedder="off")
    verdict = memory.verify()
    held = Counter(each.body["text"] for each in memory.replay(types=["episode"]) if each.body)
    acknowledged = [text for name in names for text in noted(folder, name)]
    found = subprocess.run(
        ["grep", "-rohaE", "quince-[0-9]{5}", home], capture_output=True, text=True
    )
    unfinished = [each for each in verdict.mended if "purge had been interrupted" in each]
    return {
        "kills": dict(killed),
        "acknowledged events": len(acknowledged),
        "finished rebuilds": len(noted(folder, "rebuilds")),
        "finished purges": len(noted(folder, "purges")),
        "failures": [
            *(f"stuck: {name}" for name in stuck),
            *(f"lost: {text}" for text in acknowledged if not held[text]),
            *(f"doubled: {text}" for text, n in held.items() if n > 1 and " says " in text),
            *(
                f"not purged: {each}"
                for each in {*found.stdout.split()} & {*noted(folder, "purges")}
            ),
            *(each.what for each in verdict.faults),
            *(each for each in verdict.mended if each not in unfinished),
            *noted(folder, "errors"),
        ],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    with scratch() as place:
        figures = run(place, arguments.kills)
    report("turmoil", figures, [], arguments.save)
    sys.exit(bool(figures["failures"]))
