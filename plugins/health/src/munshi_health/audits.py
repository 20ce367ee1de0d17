"""Daily audits, the file that keeps them, and the soak, which judges several days together."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from munshi import Checked, Memory, StoreError
from munshi_health.activity import DAY, Activity, activity

_TREND_DAYS = 7
_SLOW_MS = 1500  # The client gives up at 1,750.

Verdict = Literal["healthy", "idle", "degraded", "failing"]


class Audit(msgspec.Struct, kw_only=True):
    """One day's check results and activity, with a verdict."""

    at: datetime
    verdict: Verdict
    reasons: list[str]
    failing: list[str]
    """The names of the checks that failed."""
    errors: int
    activity: Activity
    trend: dict[str, float]
    """Daily means, over the week before."""


class Soak(msgspec.Struct, kw_only=True):
    """The verdict on several days of use."""

    verdict: Literal["PASSED", "FAILED", "IN PROGRESS"]
    reasons: list[str]
    days: list[Activity]
    """Each day's activity, the latest first."""


def run(memory: Memory, checks: list[Checked]) -> Audit:
    """Audit the last 24 hours, given the results of the doctor's checks."""
    failing, now = [check.name for check in checks if not check.ok], memory.now()
    try:
        today, *before = activity(memory, now, 1 + min(_TREND_DAYS, int(_age_in_days(memory))))
        errors = len(memory.status().problems)
    except StoreError:  # The store's own check has failed, and says why.
        today, before, errors = Activity(), [], 0
    warnings = list(_warnings(today, errors))
    return Audit(
        at=now,
        verdict=_verdict(failing, warnings, today),
        reasons=[*(f"the {c.title or c.name} check fails" for c in checks if not c.ok), *warnings],
        failing=failing,
        errors=errors,
        activity=today,
        trend={
            name: round(sum(getattr(day, name) for day in before) / len(before), 1)
            for name in ("recorded", "injections", "beliefs", "tokens", "added_tokens")
            if before
        },
    )


def _verdict(failing: list[str], warnings: list[str], today: Activity) -> Verdict:
    if failing:
        return "failing"
    if warnings:
        return "degraded"
    return "healthy" if today.recorded else "idle"


def _warnings(today: Activity, errors: int) -> Iterator[str]:
    if today.prompts and not today.recorded:
        yield "prompts were answered, but nothing was recorded"
    if today.failed_dreams:
        yield f"{today.failed_dreams:,} of the requests to the model failed"
    if (today.p95_ms or 0) > _SLOW_MS:
        yield "hooks come close to their deadline"
    if errors:
        noted = "1 problem was" if errors == 1 else f"{errors:,} problems were"
        yield f"{noted} noted, which `munshi status` shows"


def soak(memory: Memory, days: int, today: Audit) -> Soak:
    """Judge the last `days` by their saved audits, so a failure counts even if since mended."""
    if "store" in today.failing:
        return Soak(verdict="FAILED", reasons=today.reasons, days=[])
    now, age = today.at, _age_in_days(memory)
    counted = activity(memory, now, days)
    audits = [audit for audit in (*saved(memory.home), today) if now - audit.at < days * DAY]
    failed = [
        f"{a.at.astimezone():%Y-%m-%d}: {', '.join(a.failing)} failed" for a in audits if a.failing
    ]
    busy = {number for number, day in enumerate(counted) if day.recorded}
    audited = {(now - audit.at) // DAY for audit in audits}
    if age >= days and not busy:
        failed.append(f"nothing was recorded in {days} days")
    elif age >= days and not any(day.injections for day in counted):
        failed.append(f"no agent was told anything in {days} days")
    if failed:
        return Soak(verdict="FAILED", reasons=list(dict.fromkeys(failed)), days=counted)
    pending = [f"the store has been in use for {int(age)} of {days} days"] if age < days else []
    if 2 * len(audited) < len(busy):
        pending.append(f"there are audits for {len(audited)} of {len(busy)} days of use")
    passed = [f"{len(audited)} days' audits found no failure, over {len(busy)} days of use"]
    return Soak(
        verdict="IN PROGRESS" if pending else "PASSED", reasons=pending or passed, days=counted
    )


def audits_file(home: Path) -> Path:
    return home / "audits.jsonl"


def save(home: Path, audit: Audit) -> None:
    with open(
        audits_file(home), "ab", opener=lambda path, flags: os.open(path, flags, 0o600)
    ) as file:
        file.write(b"\n" + msgspec.json.encode(audit))  # A torn line cannot spoil the next.


def saved(home: Path) -> list[Audit]:
    """Read the saved audits, oldest first. One that a full disk cut short counts as failed."""
    file, audits = audits_file(home), list[Audit]()
    for line in filter(None, file.read_bytes().splitlines() if file.exists() else ()):
        try:
            audits.append(msgspec.json.decode(line, type=Audit))
        except (msgspec.DecodeError, UnicodeDecodeError):
            at = audits[-1].at if audits else datetime.fromtimestamp(0, UTC)
            about = {"reasons": ["its record is damaged"], "failing": ["saving an audit"]}
            audits.append(
                Audit(at=at, verdict="failing", errors=0, activity=Activity(), trend={}, **about)
            )
    return audits


def _age_in_days(memory: Memory) -> float:
    """Return the days since this machine wrote its first event, even if that was an import."""
    first = next(memory.replay(only_here=True), None)
    began = datetime.fromtimestamp(int(first.id[:12], 16) / 1000, UTC) if first else memory.now()
    return max(0, (memory.now() - began) / DAY)
