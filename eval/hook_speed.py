"""The installed prompt hook as a whole process, over `python -I -S -c pass` in the same run."""

import fcntl
import json
import shutil
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles

import click
import psutil

import corpus
from harness import Hook, munshi, report, scratch, timed, write_lines

FLOOR = [sys.executable, "-I", "-S", "-c", "pass"]
PAUSE = 0.05  # Between prompts, which nobody sends back to back.
READING = 0.2  # After a reply, which the daemon embeds meanwhile.


def floor() -> float:
    return timed(lambda: subprocess.run(FLOOR, check=True))


def sample(hook: Hook, sessions: list[list[dict]]) -> dict:
    """Play real sessions. Each prompt and tool call is timed beside one run of the floor."""
    floors, times, told = [], defaultdict(list), []
    run = time.time_ns()

    def send(event: str, session: str, **fields: object) -> str:
        time.sleep(PAUSE)
        floors.append(floor())
        started = time.perf_counter()
        context = hook.send(event, session, **fields)
        times[event].append(time.perf_counter() - started)
        return context

    for turns in sessions:
        session = f"{run}-{turns[0]['session']}"
        hook.send("SessionStart", session, source="startup")
        for turn in turns:
            if turn["role"] == "user":
                if "\n- [" in send("UserPromptSubmit", session, prompt=turn["text"]):
                    told.append(times["UserPromptSubmit"][-1])
                for event in ("PreToolUse", "PostToolUse"):
                    send(event, session, tool_name="Bash", tool_input={"command": "make test"})
            else:
                hook.send("Stop", session, last_assistant_message=turn["text"])
                time.sleep(READING)
    prompts, least = times["UserPromptSubmit"], median(floors)
    return {
        "floor ms": round(1000 * least, 1),
        "median ms": round(1000 * median(prompts), 1),
        "median over floor": round(median(prompts) / least, 2),
        "p95 over floor": round(quantiles(prompts, n=20)[-1] / least, 2),
        "share told something": round(len(told) / len(prompts), 2),
        "told something, over floor": round(median(told) / least, 2) if told else None,
        "before a tool call, over floor": round(median(times["PreToolUse"]) / least, 2),
        "after a tool call, over floor": round(median(times["PostToolUse"]) / least, 2),
    }


def cold(hook: Hook) -> dict:
    """A prompt that finds no daemon, and that shares no word with the belief that it needs."""
    hook.prompt("Remember this: purchasing an automobile is costly.")
    seconds, found = [], 0
    for _ in range(5):
        time.sleep(3)  # For the daemon to embed it.
        munshi(hook.home, "daemon", "stop")
        started = time.perf_counter()
        found += "automobile" in hook.prompt("Is it expensive to buy a car?")
        seconds.append(time.perf_counter() - started)
    time.sleep(3)
    hook.pid = json.loads(munshi(hook.home, "daemon", "start", "--json"))["pid"]
    return {"cold prompt, seconds": round(median(seconds), 2), "found by meaning, of 5": found}


@contextmanager
def meanwhile(job: Callable[[int], object]) -> Iterator[None]:
    """Run a job over and over."""
    done = threading.Event()

    def repeat() -> None:
        for turn in count(1):
            if done.is_set():
                return
            job(turn)

    thread = threading.Thread(target=repeat)
    thread.start()
    time.sleep(1)
    try:
        yield
    finally:
        done.set()
        thread.join()


def under_load(hook: Hook, data: Path, sessions: list, idle: float) -> dict:
    def imported(seed: int) -> Path:
        rows = (
            {"text": t.text, "role": t.role, "session": t.session} for t in corpus.turns(data, seed)
        )
        return write_lines(hook.home.with_name(f"more-{seed}.jsonl"), islice(rows, 3000))

    files = [imported(seed) for seed in range(1, 6)]
    jobs = {
        "a dream": lambda _: ("dream", "--dry-run"),
        "a rebuild": lambda _: ("rebuild",),
        "an import": lambda turn: ("import", files[turn % len(files)], "--apply"),
    }
    ratios = {}
    for name, arguments in jobs.items():
        with meanwhile(lambda n, a=arguments: munshi(hook.home, *a(n), "--project", hook.project)):
            ratios[f"median during {name}, over idle"] = round(
                sample(hook, sessions)["median ms"] / idle, 2
            )
    return ratios


def adversity(hook: Hook, prompt: str) -> dict:
    """The slowest of three hooks, in seconds, with each thing that can be wrong."""

    def slowest(text: str = prompt) -> float:
        return round(max(timed(lambda: hook.prompt(text)) for _ in range(3)), 2)

    seconds = {"a 10 MB prompt": slowest("a line of a log\n" * 625_000)}
    with (hook.home / "write.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        seconds["store locked"] = slowest()
    daemon = psutil.Process(hook.pid)
    daemon.suspend()
    try:
        seconds["daemon frozen"] = slowest()
    finally:
        daemon.kill()
    seconds["daemon killed"] = slowest()
    munshi(hook.home, "daemon", "start")
    return {"slowest seconds": seconds}


def commands(hook: Hook) -> dict:
    ratios = {}
    for name, arguments in {
        "--help": ["--help"],
        "status": ["status", "--project", hook.project],
        "search": ["search", "Why did the migration fail?", "--project", hook.project],
    }.items():
        pairs = [(floor(), timed(lambda a=arguments: munshi(hook.home, *a))) for _ in range(20)]
        floors, times = zip(*pairs, strict=True)
        ratios[f"{name} over floor"] = round(median(times) / median(floors), 1)
    return ratios


def measure(data: Path, folder: Path, size: int, load: bool) -> dict:
    corpus.store(data, folder, size).close()
    sessions = corpus.real_sessions(data, 260)
    # The run adds to the store, so it works on a copy, at the path that the project is known by.
    shutil.copytree(folder / "home", folder / "pristine")
    try:
        with Hook(folder) as hook:
            sample(hook, sessions[:3])
            figures = sample(hook, sessions[3:])
            figures["daemon private MB"] = psutil.Process(hook.pid).memory_full_info().uss // 10**6
            figures |= commands(hook)
            if load:
                figures |= under_load(hook, data, sessions[3:15], figures["median ms"])
            return figures | cold(hook) | adversity(hook, sessions[0][0]["text"])
    finally:
        shutil.rmtree(folder / "home")
        (folder / "pristine").rename(folder / "home")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--size", "sizes", type=int, multiple=True, default=[10_000, 100_000])
@click.option("--load/--no-load", default=True, help="Also time it beside bulk work.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the stores here.")
@click.option("--save", is_flag=True, help="Update results.json.")
def main(data: Path, sizes: tuple[int, ...], load: bool, keep: Path | None, save: bool) -> None:
    with scratch(keep) as folder:
        figures = {str(size): measure(data, folder / str(size), size, load) for size in sizes}
    report(
        "hook speed", figures, [data / name for name in ("decisions", "locomo", "sessions")], save
    )


if __name__ == "__main__":
    main()
