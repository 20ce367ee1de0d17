"""The verdict of `munshi doctor`, and each recent day's work."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from pathlib import Path

from munshi import Checked, Connection, Memory, MunshiError
from munshi_monitor.activity import Day
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.checkup import Checkup
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch

_DAYS = 30


def checks(watch: Watch) -> Json:
    """Return the doctor's checks: the quick ones as they are now, and the rest as last run."""
    memory, checkup = watch.memory_for_scope(GLOBAL), _checkup(watch)
    running = checkup.keep_up(memory, _stamp(watch, memory))
    glances = memory.check(only="glances")
    current = {check.name for check in glances}
    found = [*glances, *(check for check in checkup.checks if check.name not in current)]
    return {"checks": found, "faults": _faults(found), "running": running, "at": checkup.at}


def check_again(watch: Watch) -> Json:
    _checkup(watch).ask_for_everything()
    return checks(watch)


@cache
def _checkup(watch: Watch) -> Checkup:
    return Checkup(watch.memory().home)


def _stamp(watch: Watch, memory: Memory) -> object:
    """Return a mark that changes when the slow checks may have something new to say."""
    home = memory.home
    files = [home / "config.toml", *_hook_files(watch, _changed(home / "installed.json"))]
    alarms = {alarm.stem for alarm in home.glob("alarms/*")}  # What the last whole doctor found.
    with watch.chronicle() as chronicle:
        return chronicle.generation, alarms, [_changed(file) for file in files]


@lru_cache(1)
def _hook_files(watch: Watch, installed: float | None) -> list[Path]:
    """List the files that hold agents' hooks. They are looked for again after each install."""
    try:
        setups = [each.setup for each in Connection.all(watch.memory())]
    except (MunshiError, OSError):
        return []  # The check of the agents fails too, and says how to mend it.
    return [file for setup in setups for file in setup.hook_files or setup.files]


def _changed(file: Path) -> float | None:
    try:
        return file.stat().st_mtime
    except OSError:
        return None


def _faults(checks: list[Checked]) -> list[Checked]:
    """List the failures as the doctor counts them, with one for each cause."""
    faults = list[Checked]()
    for check in checks:
        if not (check.ok or any(fault.detail in check.detail for fault in faults)):
            faults.append(check)
    return faults


def health(watch: Watch) -> Json:
    """Return the store's status, and each recent day's counts and latency."""
    today = datetime.now(UTC).date()
    dates = [today - timedelta(days=back) for back in reversed(range(_DAYS))]
    with watch.activity() as activity:
        days = [activity.days.get(date) or Day() for date in dates]
        return {
            "status": watch.memory_for_scope(GLOBAL).status(),
            "latency": _latency([ms for day in days for ms in day.milliseconds]),
            "days": [
                {
                    "date": date,
                    "recorded": day.recorded,
                    "answered": day.answered,
                    "silent": day.silent,
                    "tokens": day.tokens,
                    **_latency(day.milliseconds),
                }
                for date, day in zip(dates, days, strict=True)
            ],
        }


def _latency(milliseconds: Sequence[int]) -> dict[str, int]:
    ordered = sorted(milliseconds) or [0]
    shares = {"median": 0.5, "slow": 0.95}
    return {name: ordered[math.ceil(share * len(ordered)) - 1] for name, share in shares.items()}


ENDPOINTS: Endpoints = {
    "GET checks": (checks, Arguments),
    "POST checks": (check_again, Arguments),
    "GET health": (health, Arguments),
}
