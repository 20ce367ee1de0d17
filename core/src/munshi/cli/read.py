"""Commands that ask the memory."""

import sys
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from munshi.base.vocabulary import KINDS, MODES, ROLES
from munshi.cli import when
from munshi.cli.options import agent_name, command, open_memory, text_argument
from munshi.cli.output import brief, count, emit, minute
from munshi.cli.reads import read

if TYPE_CHECKING:
    from munshi.recall.query import Recall

_REJECTS_SHOWN = 10
_VERDICTS = {"served": "told", "floor": "not relevant enough", "budget": "no room left"}


@command()
@click.argument("query", nargs=-1)
@click.option("--budget", type=click.IntRange(0), metavar="CHARS", help="The most to print.")
@when.as_of
@click.option("--explain", is_flag=True, help="Show why each match was told or left out.")
@click.option("--past", metavar="ID", help="Explain an earlier recall, by an id from `why`.")
def recall(
    query: tuple[str, ...], budget: int | None, as_of: str | None, explain: bool, past: str | None
) -> None:
    """Show what an agent would be told for the prompt QUERY.

    With no QUERY, it shows the briefing, which is what a new session is told.
    """
    memory = open_memory()
    if past:
        told = memory.served(past)
    else:
        prompt = text_argument(query) if query else None
        told = memory.recall(prompt, budget=budget, as_of=as_of, explain=explain)
    value = told if explain or past else {"text": told.text, "served": told.served}
    lines = [*filter(None, [told.text]), *(_trace(told) if explain or past else [])]
    silence = (
        "Nothing is relevant. --explain says why." if query else "There is nothing to tell yet."
    )
    emit(value, lines, empty=silence if sys.stdout.isatty() else "")


def _trace(told: "Recall") -> Iterator[str]:
    yield f"\n{count(len(told.served), 'candidate')} told, {len(told.rejected):,} left out"
    yield from (f"The {stage} stage failed, and was skipped." for stage in told.failed_stages)
    for candidate in (*told.served, *told.rejected[:_REJECTS_SHOWN]):
        text, verdict = (
            brief(candidate.text, 90),
            _VERDICTS.get(candidate.verdict, candidate.verdict),
        )
        yield f"{candidate.score:7.2f}  {candidate.id[:8]}  [{verdict}]  {text}"
        if candidate.parts:
            yield " " * 9 + ", ".join(
                f"{stage} {part:+.2f}" for stage, part in candidate.parts.items()
            )
    if len(told.rejected) > _REJECTS_SHOWN:
        yield f"and {len(told.rejected) - _REJECTS_SHOWN:,} more, which --json lists."


@command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="Show N results.",
)
@click.option("--all-projects", is_flag=True, help="Search every project, and name each.")
@click.option(
    "--mode",
    type=click.Choice(MODES),
    default="hybrid",
    help="Match both ways, by words, or by meaning.",
)
@click.option(
    "--kind",
    type=click.Choice(("episode", "belief", *KINDS)),
    metavar="KIND",
    help="Only this kind.",
)
@click.option("--role", type=click.Choice(ROLES), help="Only turns in this role.")
@click.option("--agent", callback=agent_name, help="Only what was said in this agent.")
@click.option("--session", help="Only this session, by its id or the start of it.")
@when.since
@when.until
def search(query: tuple[str, ...], **options: Any) -> None:
    """Search past sessions and beliefs, best match first.

    KIND is episode (a recorded turn), belief, or one kind of belief such as rule.
    """
    hits = read("search", query=text_argument(query), **options)
    lines = (line for hit in hits for line in _hit_lines(hit, options["all_projects"]))
    emit(hits, lines, empty="Nothing matches.")


def _hit_lines(hit: dict[str, Any], name_project: bool) -> Iterator[str]:
    about = [hit["project"] if name_project else None, hit["speaker"] or hit["role"] or hit["kind"]]
    about += [hit["agent"], "no longer holds" if hit["outdated"] else None]
    at = minute(datetime.fromisoformat(hit["at"]))
    yield f"{hit['id'][:8]}  {at}  {', '.join(filter(None, about))}  ({hit['score']:.2f})"
    yield f"    {brief(hit['passage'], 300)}"


@command()
@click.argument("session", required=False)
def sessions(session: str | None) -> None:
    """List this project's sessions, or read one."""
    memory = open_memory()
    if session is not None:
        episodes = memory.session(session)
        emit(episodes, (f"{minute(e.at)}  {e.speaker or e.role}: {e.text}" for e in episodes))
        return
    found = memory.sessions()
    lines = (
        f"{s.id or '(no session)'}  {minute(s.ended)}  "
        + ", ".join(filter(None, [count(s.episodes, "turn"), s.agent, s.branch]))
        + (f"\n    {s.title}" if s.title else "")
        for s in found
    )
    emit(found, lines, empty="Nothing has been recorded in this project.")
