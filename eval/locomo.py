"""Is the right turn among the first ten that `search` returns?"""

from pathlib import Path
from statistics import mean

import click

from baselines import Bm25, Cosine, Fusion
from harness import ablations, load, open_store, read_lines, report, scratch


def recall_at_10(questions, ranked) -> list[float]:
    """`ranked` maps a question to source ids, the best first."""
    return [
        len(set(each["evidence"]) & set(ranked(each["question"])[:10])) / len(set(each["evidence"]))
        for each in questions
    ]


def through_search(folder: Path, questions, **settings) -> list[float]:
    with open_store(folder, **settings) as memory:
        return recall_at_10(questions, lambda text: [hit.source_id for hit in memory.search(text)])


def measure(conversations: dict, folder: Path, variants: dict, baselines: bool = True) -> dict:
    shares: dict[str, list[float]] = {}
    for name, (turns, questions) in conversations.items():
        with open_store(folder / name) as memory:
            load(memory, turns)
        for label, settings in variants.items():
            shares.setdefault(label, []).extend(
                through_search(folder / name, questions, **settings)
            )
        for kind in (Bm25, Cosine, Fusion) if baselines else ():
            ranker = kind(turns)
            found = recall_at_10(
                questions, lambda text, r=ranker: [t["id"] for t, _ in r.rank(text)]
            )
            shares.setdefault(kind.label, []).extend(found)
    return {label: round(100 * mean(each), 1) for label, each in shares.items()}


def read(data: Path) -> dict:
    return {
        file.name.partition(".")[0]: (
            read_lines(file),
            read_lines(file.with_name(file.name.replace("turns", "questions"))),
        )
        for file in sorted((data / "locomo").glob("*.turns.jsonl"))
    }


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--ablate", is_flag=True, help="Also switch each stage in turn, and run baselines.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the stores here.")
@click.option("--save", is_flag=True, help="Update results.json.")
def main(data: Path, ablate: bool, keep: Path | None, save: bool) -> None:
    with scratch(keep) as folder:
        figures = measure(read(data), folder, ablations(folder, ablate), ablate)
    report("locomo", {"recall at 10": figures}, [data / "locomo"], save)


if __name__ == "__main__":
    main()
