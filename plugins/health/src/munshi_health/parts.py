"""Checks of the store and the parts around it. Each one tries its part out where it can."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator

from munshi import Memory, Sign

_NEARLY_SPENT = 0.95  # Of the daily cap. No batch fits in what is left.


def settings(memory: Memory) -> Iterator[Sign]:
    yield from memory.bad_settings() or [Sign("each one is understood")]


def store(memory: Memory) -> Iterator[Sign]:
    memory.try_writing()
    if (memory.home / "purging").exists():
        yield Sign("a purge has not removed its old files", "Run `munshi verify`.", memory.verify)
    else:
        yield Sign(f"{memory.head():,} events in {memory.home}, which can be written to")


def indexes(memory: Memory) -> Iterator[Sign]:
    projections = list(memory.soundness())
    if flaws := [projection.flaw for projection in projections if projection.flaw]:

        def mend() -> None:
            memory.verify()
            memory.index()

        yield Sign(" ".join(flaws), "Nothing is lost. `munshi verify` makes it again.", mend)
    else:
        lag = max(projection.lag for projection in projections)
        yield Sign(
            f"{len(projections)} projections are sound"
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
    elif status.tokens_today >= _NEARLY_SPENT * status.daily_tokens:
        yield Sign(f"{status.provider} was not asked, so as to keep within the daily cap")
    else:
        yield Sign(f"{memory.try_provider()} answers")


def spend(memory: Memory) -> Iterator[Sign]:
    """Check that today's tokens leave room under the daily cap."""
    status = memory.status()
    spent = f"{status.tokens_today:,} of {status.daily_tokens:,} tokens today"
    capped = status.provider and status.tokens_today >= _NEARLY_SPENT * status.daily_tokens
    remedy = "Dreams go on tomorrow (UTC), or raise `dream.daily_tokens`."
    yield Sign(spent, remedy if capped else "")


def spool(memory: Memory) -> Iterator[Sign]:
    """Check that no capture is waiting for the log, or was unreadable."""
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
    """Check that no dream batch was set aside for want of a usable answer."""
    if batches := memory.status().queued["parked"]:
        remedy = "Run `munshi dream` in their project. If they stay, choose a stronger model."
        yield Sign(f"batches with no usable answer from the model: {batches:,}", remedy)
    else:
        yield Sign("no batch is set aside")


def remotes(memory: Memory) -> Iterator[Sign]:
    for remote in memory.remotes():
        synced = remote.synced
        when = f"it last synced at {synced.astimezone():%Y-%m-%d %H:%M}" if synced else ""
        remedy = (
            "Run `munshi sync`, or `munshi sync --drop` with its address." if remote.failure else ""
        )
        yield Sign(remote.failure or when, remedy, part=remote.name)


def plugins(memory: Memory) -> Iterator[Sign]:
    """Check that every plugin loaded, and that no retrieval stage raises."""
    loaded = memory.plugins()
    remedy = "Upgrade or remove it, or name it in the `skip_plugins` setting."
    failures = [Sign(plugin.error, remedy, part=plugin.name) for plugin in loaded if plugin.error]
    stages = {*memory.recall("Which decision did we make, and why?").failed_stages} - {"embedder"}
    for stage in sorted(stages):
        failures.append(
            Sign(f"the {stage} stage raises", f"{remedy} `munshi status` has the error.")
        )
    yield from failures or [Sign(f"{sum(not plugin.skipped for plugin in loaded)} are loaded")]


def permissions(memory: Memory) -> Iterator[Sign]:
    """Check that the store's folder is private, which protects every file in it."""
    home = memory.home
    if sys.platform != "win32" and home.stat().st_mode & 0o077:
        remedy = f"Run `chmod go= {shlex.quote(str(home))}`."
        yield Sign(f"other users can look into {home}", remedy, lambda: home.chmod(0o700))
    else:
        yield Sign("the store is closed to other users")


def problems(memory: Memory) -> Iterator[Sign]:
    """List the last day's problems. This never fails: what is still wrong fails its own check."""
    counts = Counter(problem.event for problem in memory.status().problems)
    listed = "; ".join(f"{event} ({number})" for event, number in counts.most_common(3))
    yield Sign(
        f"in the last day: {listed}. See `munshi status`" if listed else "none in the last day"
    )
