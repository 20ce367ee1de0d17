"""Checks of the store and of what works on it. Each tries the part, and does not only look."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator

from munshi import Memory, Sign

_SPENT = 0.95  # Of the daily cap. No batch fits in what is left.


def settings(memory: Memory) -> Iterator[Sign]:
    yield from memory.bad_settings() or [Sign("each one is understood")]


def store(memory: Memory) -> Iterator[Sign]:
    memory.try_writing()
    if (memory.home / "purging").exists():
        yield Sign("a purge has not removed its old files", "Run `munshi verify`.", memory.verify)
    else:
        yield Sign(f"{memory.head():,} events in {memory.home}, which can be written to")


def indexes(memory: Memory) -> Iterator[Sign]:
    found = list(memory.soundness())
    if flaws := [each.flaw for each in found if each.flaw]:

        def mend() -> None:
            memory.verify()
            memory.index()

        yield Sign(" ".join(flaws), "Nothing is lost. `munshi verify` makes it again.", mend)
    else:
        lag = max(each.lag for each in found)
        yield Sign(
            f"{len(found)} projections are sound"
            + (f", and lagged the log by up to {lag:,}" * bool(lag))
        )


def embedder(memory: Memory) -> Iterator[Sign]:
    if model := memory.try_embedder():
        total, waiting = memory.passages()
        yield Sign(f"{model} answers, and {total - waiting:,} of {total:,} passages have vectors")
    elif missing := memory.missing_model():
        remedy = "Run `munshi rebuild vectors` once online, or set `embedder` to off."
        yield Sign(
            f"recall is by keywords alone, for want of {missing}", remedy, memory.fetch_model
        )
    else:
        yield Sign("it is off, so recall is by keywords alone")


def provider(memory: Memory) -> Iterator[Sign]:
    status = memory.status()
    if not status.provider:
        yield Sign("none is chosen, so dreams use rules")
    elif status.tokens_today >= _SPENT * status.daily_tokens:
        yield Sign(f"{status.provider} was not asked, so as to keep within the daily cap")
    else:
        yield Sign(f"{memory.try_provider()} answers")


def spend(memory: Memory) -> Iterator[Sign]:
    status = memory.status()
    spent = f"{status.tokens_today:,} of {status.daily_tokens:,} tokens today"
    capped = status.provider and status.tokens_today >= _SPENT * status.daily_tokens
    remedy = "Dreams go on tomorrow (UTC), or raise `dream.daily_tokens`."
    yield Sign(spent, remedy if capped else "")


def spool(memory: Memory) -> Iterator[Sign]:
    folder = memory.home / "spool"
    if waiting := len(list(folder.glob("[0-9]*.turns"))):
        remedy = "The next write records them, as does `munshi doctor --fix`."
        yield Sign(f"captures that wait for the log: {waiting:,}", remedy, memory.index)
    elif lost := len(list(folder.glob("*.unreadable"))):
        remedy = f"Import the agent's transcript, and delete the .unreadable files in {folder}."
        yield Sign(f"captures that could not be read: {lost:,}", remedy)
    else:
        yield Sign("nothing waits for the log")


def parked(memory: Memory) -> Iterator[Sign]:
    if batches := memory.status().queued["parked"]:
        remedy = "Run `munshi dream` in their project. If they stay, choose a stronger model."
        yield Sign(f"batches with no usable answer from the model: {batches:,}", remedy)
    else:
        yield Sign("no batch is set aside")


def remotes(memory: Memory) -> Iterator[Sign]:
    for each in memory.remotes():
        when = f"it last synced at {each.synced.astimezone():%Y-%m-%d %H:%M}" if each.synced else ""
        remedy = (
            "Run `munshi sync`, or `munshi sync --drop` with its address." if each.failure else ""
        )
        yield Sign(each.failure or when, remedy, part=each.name)


def plugins(memory: Memory) -> Iterator[Sign]:
    loaded = memory.plugins()
    remedy = "Upgrade or remove it, or name it in the `skip_plugins` setting."
    failures = [Sign(each.error, remedy, part=each.name) for each in loaded if each.error]
    stages = {*memory.recall("Which decision did we make, and why?").failed_stages} - {"embedder"}
    for stage in sorted(stages):
        failures.append(
            Sign(f"the {stage} stage raises", f"{remedy} `munshi status` has the error.")
        )
    yield from failures or [Sign(f"{sum(not each.skipped for each in loaded)} are loaded")]


def permissions(memory: Memory) -> Iterator[Sign]:
    """The folder is the lock: nobody else reaches a file in a closed one, whatever it allows."""
    home = memory.home
    if sys.platform != "win32" and home.stat().st_mode & 0o077:
        remedy = f"Run `chmod go= {shlex.quote(str(home))}`."
        yield Sign(f"other users can look into {home}", remedy, lambda: home.chmod(0o700))
    else:
        yield Sign("the store is closed to other users")


def problems(memory: Memory) -> Iterator[Sign]:
    """What is still wrong fails a check of its own, so these are only shown."""
    counts = Counter(each.event for each in memory.status().problems)
    listed = "; ".join(f"{event} ({number})" for event, number in counts.most_common(3))
    yield Sign(
        f"in the last day: {listed}. See `munshi status`" if listed else "none in the last day"
    )
