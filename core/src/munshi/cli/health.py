"""Commands that say how the memory is doing."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import click

from munshi.cli import completion, when
from munshi.cli.options import command, open_memory
from munshi.cli.output import count, emit, emit_paged, minute
from munshi.cli.reads import read
from munshi.cli.setup import switch_state

if TYPE_CHECKING:
    from munshi.health.evaluation import Evaluation
    from munshi.health.report import Report

_QUEUES = {
    "spooled": ("hook call", "to be written to the store"),
    "unembedded": ("passage", "to be indexed for search by meaning"),
    "undreamt": ("turn", "to be read for rules and decisions (`munshi dream` does it now)"),
    "parked": ("model request", "to be tried again, after an unusable answer"),
}


@command()
def status() -> None:
    """Show what is recorded, what is waiting, and any problems."""
    report = read("status")
    emit(report, _status_lines(SimpleNamespace(**report)))


def _status_lines(report: SimpleNamespace) -> Iterator[str]:
    """Word an `Overview` that came as plain data, with `daemon` and `agents` added."""

    def tally(numbers: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in numbers.items() if number)

    spend = f"{report.tokens_today:,} of {report.daily_tokens:,} tokens spent today"
    beliefs = dict(sorted(report.beliefs.items())) | {"waiting in the inbox": report.proposals}
    model = f"by {report.provider}, {spend}" if report.provider else ""
    meaning = f"and meaning ({report.embedder})" if report.embedder else "only"
    rows = {
        "Store": f"{report.home} ({count(report.events, 'event')})",
        "Project": report.project + ("" if report.capture else " (capture is off)"),
        "Capture": report.capture_from and switch_state(report.capture, report.capture_from),
        "Sync": report.sync_from and switch_state(report.sync, report.sync_from),
        "Agents": ", ".join(report.agents) or "none is connected yet: run `munshi install`",
        "Recorded": f"{count(report.episodes, 'turn')} in {count(report.sessions, 'session')}",
        "Beliefs": tally(beliefs) or "none",
        "Search": f"by keywords {meaning}",
        "Learning": model or "by built-in rules, with no model",
        "Daemon": report.daemon,
        "Team": report.unshared
        and f"{count(report.unshared, 'belief')} to share: run `munshi sync`",
    }
    yield from (f"{name:<9} {value}" for name, value in rows.items() if value)
    for queue, (noun, purpose) in _QUEUES.items():
        if number := report.queued[queue]:
            yield f"Waiting   {count(number, noun)} {purpose}"
    yield from (f"Warning   {line}" for line in report.degraded)
    for problem in list({p["event"]: p for p in report.problems}.values())[-5:]:
        at = minute(datetime.fromisoformat(problem["at"]))
        yield f"Problem   {at}  {problem['event']}: {problem['cause']} {problem['hint']}"


@command()
@click.argument("name", required=False, shell_complete=completion.reports)
@when.since
@when.until
@click.option("--about", metavar="ID|WORDS", help="Only this belief, or those with these words.")
@click.option(
    "--limit", type=click.IntRange(0), metavar="N", help="Lines per heading, or 0 for all."
)
@click.option("--format", metavar="FORMAT", help="Draw the graph as mermaid or dot.")
@click.option("--draft", metavar="NAME", help="Print a skill or a page that the report offers.")
@click.option("--propose", is_flag=True, help="Send the rules that were missed to the inbox.")
def report(name: str | None, **options: Any) -> None:
    """Show a report, or list the reports if you give no NAME."""
    asked = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    if name is not None:
        findings = open_memory().report(name, **asked)
        emit_paged(findings.data, findings.lines)
    elif asked:
        raise click.UsageError("give the NAME of a report. `munshi report` lists them.")
    else:
        reports = open_memory().reports()
        listed = [{"name": r.name, "summary": r.summary, "options": r.options} for r in reports]
        emit(listed, _report_lines(reports), empty="No plugin offers a report.")


def _report_lines(reports: list["Report"]) -> Iterator[str]:
    for report in reports:
        yield f"{report.name:<11} {report.summary}"
        if report.options:
            yield " " * 12 + " ".join(f"--{option}" for option in report.options)


@command("eval")
@click.argument("questions", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-k", "--k", type=click.IntRange(1), default=10, metavar="N", help="Score the top N results."
)
def evaluate(questions: Path | None, k: int) -> None:
    """Measure how well search answers a file of your own questions.

    Each line of the file is {"question": "...", "evidence": [ids]}, or has "contains": [words].
    With no file, it shows the past scores.
    """
    memory = open_memory()
    if questions is None:
        past = memory.evaluations()
        emit(past, map(_score_line, past), empty="Nothing has been evaluated here.")
        return
    result = memory.evaluate(questions, k)
    alike = [e for e in memory.evaluations() if (e.fingerprint, e.k) == (result.fingerprint, k)]
    emit(result, map(_score_line, alike[-2:]))


def _score_line(run: "Evaluation") -> str:
    scores = f"Recall@{run.k} {run.recall:.3f}  MRR {run.mrr:.3f}  nDCG {run.ndcg:.3f}"
    return (
        f"{minute(run.at)}  {scores}  ({count(run.questions, 'question')}, set {run.fingerprint})"
    )
