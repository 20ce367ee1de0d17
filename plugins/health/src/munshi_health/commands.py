"""`munshi doctor` and `munshi audit`."""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import click
import msgspec

from munshi import Checked, Console, InputError, StoreError

if TYPE_CHECKING:
    from munshi_health.audits import Audit, Soak
    from munshi_health.bill import Bill, Cost

_BILLED_DAYS = 7


@click.command()
@click.option(
    "--fix", is_flag=True, help="Make the repairs that lose nothing, and mask stored secrets."
)
@click.option("--only", type=click.Choice(["glances", "rest"]), hidden=True)
@click.pass_obj
def doctor(console: Console, fix: bool, only: Literal["glances", "rest"] | None) -> None:
    """Prove that each part works, and say how to mend what does not."""
    try:
        checks = console.memory().check(fix=fix, only=only)
    except InputError as error:  # Nothing else can be checked without the settings.
        checks = [Checked(name="settings", ok=False, detail=str(error), remedy=error.hint)]
    ok = all(check.ok for check in checks)
    console.emit({"ok": ok, "checks": checks}, _doctor_lines(checks))
    raise click.exceptions.Exit(0 if ok else 1)


@click.command()
@click.option("--days", type=click.IntRange(1, 366), help="Judge and bill this many days.")
@click.option("--list", "listing", is_flag=True, help="Show the saved audits, and make none.")
@click.option("--unwatched", is_flag=True, hidden=True)
@click.pass_obj
def audit(console: Console, days: int | None, listing: bool, unwatched: bool) -> None:
    """Show what was recorded, told and spent lately, with a verdict."""
    from munshi_health import audits
    from munshi_health.bill import bill

    memory = console.memory()
    if listing:
        past = audits.saved(memory.home)
        console.emit(past, map(_headline, past) if past else ["No audit has been saved yet."])
        return
    if unwatched and sys.platform != "win32":
        os.nice(19)
    today = audits.run(memory, memory.check(watched=not unwatched))
    try:
        audits.save(memory.home, today)
    except OSError as error:
        console.note(f"Warning: this audit was not saved: {error}")
    try:
        costs = bill(memory, days or _BILLED_DAYS)
    except StoreError:  # The store's own check has failed, and says why.
        costs = None
    billed = list(_bill_lines(costs)) if costs else []
    if days:
        soak = audits.soak(memory, days, today)
        console.emit(msgspec.structs.asdict(soak) | {"bill": costs}, [*_soak_lines(soak), *billed])
        raise click.exceptions.Exit(1 if soak.verdict == "FAILED" else 0)
    console.emit(msgspec.structs.asdict(today) | {"bill": costs}, [*_audit_lines(today), *billed])
    raise click.exceptions.Exit(1 if today.failing else 0)


def _doctor_lines(checks: list[Checked]) -> Iterator[str]:
    names = [check.title or check.name for check in checks]
    width = min(24, max(map(len, names), default=0))
    failed, fixable, shown = 0, 0, set[str]()
    for name, check in zip(names, checks, strict=True):
        mark = "fixed" if check.fixed else "ok" if check.ok else "FAILED"
        repeat = not check.ok and any(cause in check.detail for cause in shown)
        detail = "for the same reason" if repeat else check.detail
        yield f"{mark:<7} {name:<{width}}  {detail}"
        if not (check.ok or repeat):
            yield f"{'':<7} {'':<{width}}  {check.remedy}"
            failed += 1
            fixable += check.fixable
            shown.add(check.detail)
    offer = f" `munshi doctor --fix` can try {'it' if failed == 1 else fixable}." if fixable else ""
    yield f"\n{_count(failed, 'thing')} to mend.{offer}" if failed else "\nEverything works."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _headline(audit: "Audit") -> str:
    reasons = f": {'; '.join(audit.reasons)}" if audit.reasons else ""
    return f"{audit.at.astimezone():%Y-%m-%d %H:%M}  {audit.verdict.title()}{reasons}."


def _audit_lines(audit: "Audit") -> Iterator[str]:
    day = audit.activity
    agents = ", ".join(f"{name} {number:,}" for name, number in day.by_agent.items())
    rows = [
        (
            "Recorded",
            "recorded",
            f"{_count(day.recorded, 'turn')} in {_count(day.sessions, 'session')}"
            + (agents and f" ({agents})"),
        ),
        (
            "Told",
            "injections",
            f"{_count(day.injections, 'time')}, {day.characters:,} characters; "
            + _count(day.prompts, "prompt"),
        ),
        (
            "Learned",
            "beliefs",
            f"{_count(day.beliefs, 'belief')} and {_count(day.proposals, 'proposal')}; "
            + _count(day.dreams, "dream"),
        ),
        (
            "Hooks",
            "",
            f"median {day.median_ms} ms, 95% within {day.p95_ms} ms"
            if day.p95_ms
            else "none timed",
        ),
        ("Added", "added_tokens", f"about {_count(day.added_tokens, 'token')} to agents' context"),
        ("Spent", "tokens", f"{_count(day.tokens, 'token')} on dreams"),
        ("Errors", "", f"{audit.errors + day.failed_dreams:,}"),
    ]
    yield _headline(audit)
    for title, figure, text in rows:
        usual = audit.trend.get(figure)
        yield f"  {title:<9} {text}" + (
            f"  [usually {usual:,g} a day]" if usual is not None else ""
        )
    if audit.failing:
        yield "`munshi doctor` says how to mend it."


def _bill_lines(bill: "Bill") -> Iterator[str]:
    if not bill.by_day:
        yield f"\nSince {bill.since}, nothing was added to agents' context or spent on dreams."
        return
    width = max(10, *(len(cost.project or "") for cost in bill.by_project))

    def row(title: object, cost: "Cost") -> str:
        figures = f"{cost.injections:>10,} {cost.added_tokens:>13,} {cost.dream_tokens:>13,}"
        return f"  {title!s:<{width}} {figures}"

    columns = f"{'Times told':>10} {'Added tokens':>13} {'Dream tokens':>13}"
    yield f"\nThe bill since {bill.since}"
    yield f"  {'Day':<{width}} {columns}"
    yield from (row(cost.day, cost) for cost in bill.by_day)
    yield f"\n  {'Project':<{width}} {columns}"
    yield from (row(cost.project, cost) for cost in bill.by_project)
    yield row("In all", bill.total)
    yield bill.estimate


def _soak_lines(soak: "Soak") -> Iterator[str]:
    yield soak.verdict
    yield from (f"  {reason}" for reason in soak.reasons)
    yield f"\n{'Days ago':>8} {'Turns':>7} {'Told':>6} {'Beliefs':>8} {'Tokens':>8} {'p95 ms':>7}"
    for ago, day in enumerate(soak.days):
        counts = f"{day.recorded:>7,} {day.injections:>6,} {day.beliefs:>8,} {day.tokens:>8,}"
        yield f"{ago:>8} {counts} {day.p95_ms or '':>7}"
