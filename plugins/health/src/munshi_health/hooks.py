"""Checks of how real hooks have fared lately. A probe can pass while these fail."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from munshi import Memory, Problem, Sign

_IN_A_ROW = 2  # One stray failure is only listed among the problems.
_EVENTS_READ = 300
_OF_ANY_HOOK = ("an agent went without its memory", "a turn was lost")
_CLEARS = "This clears when a hook next answers a prompt."


def hooks(memory: Memory) -> Iterator[Sign]:
    """Check that the last hooks neither failed nor answered after their deadline."""
    vitals = memory.vitals()
    failures = [problem for problem in vitals.problems if _is_unmended(problem, vitals.heard)]
    if len(failures) >= _IN_A_ROW:
        last = failures[-1]
        remedy = last.hint or "Run `munshi status` to see each error."
        detail = f"they failed {len(failures):,} times in a row, most recently because {last.cause}"
        yield Sign(detail, f"{remedy} {_CLEARS}")
    elif _were_late(memory):
        yield Sign(
            "the last hooks answered too late, so agents probably went without their memory",
            f"Run `munshi daemon start`, and see whether the machine is overloaded. {_CLEARS}",
        )
    else:
        yield Sign("they are not failing or answering late")


def _is_unmended(problem: Problem, heard: dict[str, datetime]) -> bool:
    """Say whether a problem is a hook's failure, and that agent has had no answer since."""
    if problem.event in _OF_ANY_HOOK:
        return all(at < problem.at for at in heard.values())
    agent = problem.event.removeprefix("a hook for ").removesuffix(" failed")
    is_hook = problem.event == f"a hook for {agent} failed"
    return is_hook and (agent not in heard or heard[agent] < problem.at)


def _were_late(memory: Memory) -> bool:
    after, since = max(0, memory.head() - _EVENTS_READ), memory.now() - timedelta(days=1)
    recalls = memory.replay(after=after, since=since, types=["recall.served"], only_here=True)
    late = [e.body.get("late") for e in recalls if e.body and e.body.get("milliseconds")]
    return len(late) >= _IN_A_ROW and all(late[-_IN_A_ROW:])
