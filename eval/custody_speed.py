"""Purge and verify against a full rebuild, at 10,000 and 100,000 episodes.

    python eval/custody_speed.py DATA [--keep DIR] [--save]

Each figure is the best of three, on a copy of the store. None includes building an HNSW graph.
"""

import argparse
import shutil
from pathlib import Path

import corpus
from harness import open_store, report, scratch, timed
from munshi.store.projections.view import quietly

SIZES = (10_000, 100_000)


def measure(data: Path, source: Path, folder: Path) -> dict[str, float]:
    memory = open_store(shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.sock")))

    turns = corpus.turns(data)

    def rebuild() -> None:
        for name in memory.projections()[:-1]:
            memory.rebuild(name)
        memory._caller.engine.indexes.rebuild(quietly)  # From the cache, and with no graph.

    def purge() -> None:
        assert memory.purge(text=next(turns).text, apply=True).events

    def verify() -> None:
        assert memory.verify().ok

    actions = (verify, rebuild, purge)
    seconds = {each.__name__: min(timed(each) for _ in range(3)) for each in actions}
    shutil.rmtree(folder)
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    with scratch(arguments.keep) as stores, scratch() as copies:
        for size in SIZES:
            corpus.store(arguments.data, stores / str(size), size)
        small, large = (
            measure(arguments.data, stores / str(size), copies / str(size)) for size in SIZES
        )
    figures = {
        name: {
            "seconds": [round(small[name], 2), round(large[name], 2)],
            "of a rebuild": round(large[name] / large["rebuild"], 2),
            "growth": round(large[name] / small[name], 1),
        }
        for name in large
    }
    report("custody speed", figures, [arguments.data / "locomo"], arguments.save)
