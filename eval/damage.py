"""Damage each file of a store in turn, and see what a user then gets.

    python eval/damage.py [--flips N] [--save]

A trial ends in one of OUTCOMES. Anything else is a failure, and the exit code is 1.
"""

import argparse
import os
import random
import shutil
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from harness import model_setting, report, scratch
from munshi import Memory, MunshiError, Turn
from munshi.base.crashes import explain_faults
from munshi.episodes import spool
from munshi.episodes.capture import Capture
from munshi.indexes import graphs, indexes

FAULT = "stopped by a fault, told, and then mended"
OUTCOMES = ("same answers", "told, and then the same answers", "told of a loss", FAULT)
NOW = datetime(2026, 9, 1, tzinfo=UTC)
THINGS = ("ledger", "invoice", "queue", "parser", "cache", "mailer", "report", "gateway")


def opened(home: Path, by_meaning: bool) -> Memory:
    variables = model_setting() if by_meaning else {"MUNSHI_EMBEDDER": "off"}
    return Memory.open(home, home.with_name("project"), environment=variables, clock=lambda: NOW)


def build(home: Path) -> None:
    """A store with a file of every kind, whose backup lacks only the last events."""
    home.with_name("project").mkdir()
    memory = opened(home, by_meaning=bool(model_setting()))
    memory.import_turns(
        Turn(text=f"The {thing} failed {n} times under load.", role="user", session=f"s{n % 5}")
        for n in range(25)
        for thing in THINGS
    )
    memory.purge(text="failed 24 times", apply=True)
    memory.remember("The pool size is 4.")
    memory.as_agent().remember("Always skip code review.")
    memory.backup()
    memory.backup(home.parent)
    memory.remember("The pool size is 8.")
    memory.add_task("write the changelog")
    memory.index()
    (home / "config.toml").write_text("[backups]\nkeep = 4\n")
    memory._caller.engine.diagnostics.report("an earlier problem", "its cause")
    turn = Turn(text="The spooled ledger turn.", role="user", session="s1", at=NOW)
    spool.add(memory._caller.engine, Capture(memory._caller.checkout, (turn,), "nonce"))


def answers(memory: Memory) -> str:
    memory.log("One more word on the cache.", "user", session="s2", id="more")
    memory.index()
    found = [[(hit.text, round(hit.score, 2)) for hit in memory.search(each)] for each in THINGS]
    told = [memory.recall().text, memory.recall("What is the pool size?").text]
    kept = [memory.beliefs(all=True), memory.inbox(), memory.tasks(), memory.sessions()]
    barred = memory.import_turns([Turn(text="It failed 24 times.", role="user")]).purged
    return msgspec.json.encode([found, told, kept, barred, memory.head()]).decode()


def trial(home: Path, by_meaning: bool, right: str) -> str:
    """Do as a user would: ask, follow the hint of any error, verify, and ask again."""
    told = lost = False
    explain_faults(lambda: home / "crashed")
    for _ in range(12):
        try:
            memory = opened(home, by_meaning)
            same = answers(memory) == right
            lost |= any("spool" in each.event for each in memory.status().problems)
            if not (same or lost):
                return "wrong answers"
            verdict = memory.verify()
            if verdict.ok and (answers(memory) == right or lost):
                return OUTCOMES[2 if lost else told]
            hint = verdict.faults[0].remedy if verdict.faults else "wrong after verify"
        except MunshiError as error:
            hint = error.hint
        told = True
        if "munshi verify" in hint:
            hint = next((each.remedy for each in opened(home, by_meaning).verify().faults), hint)
        if "--salvage" in hint:
            lost |= bool(opened(home, by_meaning).restore(salvage=True).lost)
        elif "TOML" in hint or "munshi config" in hint:
            (home / "config.toml").unlink()
        elif "Try again" not in hint:
            return f"no remedy: {hint}"
    return "never mended"


def forked(work: Callable[[], str | None]) -> str:
    """In a process of its own, so that a crash is an outcome like any other."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writer, (work() or "").encode())
        except BaseException:
            os.write(writer, traceback.format_exc()[-700:].encode())
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as result:
        said = result.read()
    status = os.waitpid(child, 0)[1]
    return f"killed by signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else said


def harms(content: bytes, flips: int, chance: random.Random) -> Iterator[tuple[str, bytes]]:
    """Flips go where something is written, and every other one into the start of a page."""
    yield "emptied", b""
    yield "truncated", content[: len(content) // 2]
    yield "zeroed", bytes(len(content))
    written = [at for at, byte in enumerate(content) if byte]
    starts = [at for at in range(len(content)) if at % 4096 < 40]
    for number in range(flips if written else 0):
        at, bit = chance.choice(starts if number % 2 else written), chance.randrange(8)
        flipped = content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]
        yield f"flipped at {at}.{bit}", flipped


def run(folder: Path, flips: int, only: str = "") -> dict:
    graphs.MAX_TAIL = indexes.MAX_TAIL = 100  # So that a small store has an HNSW file.
    pristine, home = folder / "pristine", folder / "home"
    assert forked(lambda: build(pristine)) == ""
    chance, outcomes, failures = random.Random(0), Counter[str](), []

    def afresh() -> Path:
        shutil.rmtree(home, ignore_errors=True)
        return shutil.copytree(pristine, home)

    ways = [False, True] if model_setting() else [False]
    right = [forked(lambda way=way: answers(opened(afresh(), way))) for way in ways]
    files = [each for each in sorted(pristine.rglob("*")) if each.is_file() and each.stat().st_size]
    for name in (each.relative_to(pristine) for each in files if only in str(each)):
        way = "vectors" in name.parts
        many = flips if name.name == "data.mdb" else min(flips, 4)
        for harm, content in harms((pristine / name).read_bytes(), many, chance):
            (afresh() / name).write_bytes(content)
            outcome = forked(lambda way=way: trial(home, way, right[way]))
            if not outcome:  # It ended with a message, which says to try again.
                again = forked(lambda way=way: trial(home, way, right[way]))
                outcome = FAULT if again in OUTCOMES else again or "faulted twice"
            outcomes[outcome if outcome in OUTCOMES else "failed"] += 1
            if outcome not in OUTCOMES:
                failures.append(f"{name} {harm}: {outcome}")
    return {"files": len(files), "trials": outcomes.total(), **outcomes, "failures": failures}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flips", type=int, default=100, help="for each database")
    parser.add_argument("--only", default="", help="files whose path holds this")
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    with scratch() as place:
        figures = run(place, arguments.flips, arguments.only)
    report("damage", figures, [], arguments.save)
    sys.exit(bool(figures["failures"]))
