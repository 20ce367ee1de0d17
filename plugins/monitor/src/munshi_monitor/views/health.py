"""The store's health, and each recent day's work."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from munshi_monitor.activity import Day
from munshi_monitor.api import Arguments, Endpoints, Json
from munshi_monitor.sky import GLOBAL
from munshi_monitor.watch import Watch

_DAYS = 30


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
    "GET health": (health, Arguments),
}
