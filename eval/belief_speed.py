"""How the briefing and an import grow, from 2,000 beliefs in one project to 20,000.

The beliefs are made up from a seed. An import is timed as the whole command, and a briefing both as
the whole hook with a warm daemon and as a call in a warm process. The embedder is off.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate, product
from pathlib import Path
from statistics import median

import click

from harness import Hook, configure, munshi, open_store, report, scratch, timed, write_lines

SIZES = (2_000, 20_000)
KINDS = ("fact", "fact", "fact", "decision", "decision", "artifact", "summary", "question")
RULES = 40  # A person keeps about as many, however much else is known.
SYLLABLES = [a + b for a, b in product("bdfgklmnprstvz", "aiou")]


def beliefs(size: int) -> Iterator[dict]:
    """Sentences of eight words, which are as unevenly common as those of real text."""
    chance, start = random.Random(0), datetime(2024, 1, 1, tzinfo=UTC)
    words = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(5_000)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    for number in range(size):
        text = " ".join(chance.choices(words, cum_weights=weights, k=8))
        kind = "rule" if number % (size // RULES) == 0 else chance.choice(KINDS)
        at = start + timedelta(minutes=number)
        about = {"kind": kind, "author": "user", "at": at.isoformat()}
        yield {"id": f"b{number}", "text": f"The {text}.", **about}


def measure(folder: Path, size: int) -> dict[str, float]:
    memory = open_store(folder, embedder="off")
    configure(memory.home, {"embedder": "off", "daemon": "off"})
    source = write_lines(folder / "beliefs.jsonl", beliefs(size))
    arguments = ("import", source, "--format", "beliefs", "--apply", "--trust")
    importing = timed(lambda: munshi(memory.home, *arguments, "--project", folder / "project"))
    assert len(memory.beliefs()) == size
    assert "Standing rules" in memory.recall().text
    briefing = median(timed(memory.recall) for _ in range(15))
    with Hook(folder, embedder="off") as hook:
        starts = [partial(hook.send, "SessionStart", str(n), source="startup") for n in range(16)]
        assert "Standing rules" in starts.pop()()
        hooked = median(map(timed, starts))
    return {
        "import seconds": round(importing, 2),
        "briefing ms, as a hook": round(1000 * hooked, 1),
        "briefing ms, as a call": round(1000 * briefing, 1),
    }


@click.command(help=__doc__)
@click.option("--save", is_flag=True, help="Update results.json.")
def main(save: bool) -> None:
    with scratch() as folder:
        small, large = (measure(folder / str(size), size) for size in SIZES)
    figures = {
        name: {"at each size": [small[name], large[name]], "growth": round(large[name] / each, 1)}
        for name, each in small.items()
    }
    report("belief speed", figures, [], save)


if __name__ == "__main__":
    main()
