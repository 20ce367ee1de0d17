"""Checks of the store and the parts around it. Each one tries its part out where it can."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from munshi import Memory, Sign

_LOCAL_EMBEDDERS = ("onnx", "multilingual")
_NO_EMBEDDING, _STILL_FAILING = "recall fell back to keywords", timedelta(minutes=15)


def settings(memory: Memory) -> Iterator[Sign]:
    yield from memory.bad_settings() or [Sign("every setting is understood")]


def store(memory: Memory) -> Iterator[Sign]:
    memory.try_writing()
    if (memory.home / "purging").exists():
        yield Sign("a purge has not removed its old files", "Run `munshi verify`.", memory.verify)
    else:
        yield Sign(f"{memory.home} holds {memory.head():,} events, and can be written to")


def indexes(memory: Memory) -> Iterator[Sign]:
    projections = list(memory.soundness())
    if flaws := [projection.flaw for projection in projections if projection.flaw]:

        def mend() -> None:
            memory.verify()
            memory.index()

        yield Sign(" ".join(flaws), "Nothing is lost. `munshi verify` builds it again.", mend)
    else:
        lag = max(projection.lag for projection in projections)
        behind = f", and had up to {lag:,} new events to catch up on" * bool(lag)
        yield Sign(f"all {len(projections)} indexes are sound{behind}")


def embedder(memory: Memory) -> Iterator[Sign]:
    if model := memory.try_embedder():
        yield Sign(f"{model} answers, and {_searchable(*memory.passages())}")
    elif missing := memory.missing_model():
        remedy = "Run `munshi rebuild vectors` once online, or set `embedder` to off."
        yield Sign(
            f"recall is by keywords alone, because it lacks {missing}", remedy, memory.fetch_model
        )
    else:
        yield Sign("it is off, so recall is by keywords alone")


def embedder_lately(memory: Memory) -> Iterator[Sign]:
    """Test a local embedder. A server may charge for that, so go by its recent failures."""
    vitals = memory.vitals()
    if vitals.embedder in (None, *_LOCAL_EMBEDDERS):
        yield from embedder(memory)
        return
    total, waiting = memory.passages()
    recent = (each for each in vitals.problems[::-1] if memory.now() - each.at < _STILL_FAILING)
    if failure := next((each for each in recent if each.event == _NO_EMBEDDING), None):
        yield Sign(failure.cause, failure.hint or "Run `munshi doctor`, which tests it.")
    else:
        yield Sign(_searchable(total, waiting))


def _searchable(total: int, waiting: int) -> str:
    return f"{total - waiting:,} of {total:,} passages can be found by meaning"


def provider(memory: Memory) -> Iterator[Sign]:
    """Test the chat model. If the daily cap holds dreams back, go by its last request instead."""
    vitals = memory.vitals()
    model = None if vitals.spend.remedy else memory.try_provider()
    yield Sign(f"{model} answers") if model else vitals.provider


def provider_lately(memory: Memory) -> Iterator[Sign]:
    yield memory.vitals().provider


def spend(memory: Memory) -> Iterator[Sign]:
    """Check that the daily cap leaves room for the next dream."""
    yield memory.vitals().spend


def spool(memory: Memory) -> Iterator[Sign]:
    """Check that no capture is waiting for the log, or was unreadable."""
    folder = memory.home / "spool"
    if waiting := len(list(folder.glob("[0-9]*.turns"))):
        remedy = "They are safe. The next write records them, as does `munshi doctor --fix`."
        yield Sign(f"turns that wait to be recorded: {waiting:,}", remedy, memory.index)
    elif lost := len(list(folder.glob("*.unreadable"))):
        remedy = f"Import the agent's transcript, and delete the .unreadable files in {folder}."
        yield Sign(f"turns that waited to be recorded, and could not be read: {lost:,}", remedy)
    else:
        yield Sign("no turn is waiting to be recorded")


def parked(memory: Memory) -> Iterator[Sign]:
    """Check that no dream batch was set aside for want of a usable answer."""
    if batches := memory.vitals().parked:
        remedy = "Run `munshi dream` in their project. If that fails too, choose a stronger model."
        yield Sign(f"groups of turns that the model gave no usable answer for: {batches:,}", remedy)
    else:
        yield Sign("no turns are waiting for the model to try again")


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
            Sign(f"the {stage} stage of recall fails", f"{remedy} `munshi status` has the error.")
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
    counts = Counter(problem.event for problem in memory.vitals().problems)
    listed = "; ".join(f"{event} ({number})" for event, number in counts.most_common(3))
    yield Sign(
        f"in the last day: {listed}. See `munshi status`" if listed else "none in the last day"
    )
