"""Are the turns that a real prompt needed among the first ten that `search` returns?

Each labelled need is searched for twice, among the sessions before its own: by the prompt itself,
and by the labels' one-line gist of it, which is closer to what someone would type.
"""

from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

import click
import numpy as np

from baselines import Fusion
from harness import ablations, open_store, read_lines, report, scratch, write_lines
from replay import CachedEmbedder, history_names

ONLY_FUSION = {"recall_stages_off": "context,length,neighbours,session,dates,people"}


def questions(turns: list[dict], needs: list[dict]) -> list[dict]:
    by_id, began = {turn["id"]: turn for turn in turns}, {}
    for number, turn in enumerate(turns):
        began.setdefault(turn["session"], number)
    return [
        {"by": by, "text": text, "before": began[prompt["session"]], "sources": need["sources"]}
        for need in needs
        if need["clear"] and (prompt := by_id[need["prompt"]])
        for by, text in (("prompt", prompt["text"]), ("gist", need["gist"]))
    ]


def share(question: dict, found: list[str]) -> float:
    return len(set(question["sources"]) & set(found[:10])) / len(set(question["sources"]))


def measure(data: Path, name: str, folder: Path, variants: dict, baseline: bool) -> dict:
    """Return each question's recall, by variant and by what was searched for."""
    turns, needs = (read_lines(data / f"sessions/{name}.{x}.jsonl") for x in ("turns", "needs"))
    asked, shares = questions(turns, needs), {}
    with closing(CachedEmbedder(folder / name)) as embedder:
        for label, settings in variants.items():
            chosen = {"embedder": embedder.name} | settings
            with open_store(folder / f"{name}.store", [embedder], **chosen) as memory:
                memory.import_from(write_lines(folder / f"{name}.jsonl", turns), apply=True)
                memory.index()
                for each in asked:
                    until = datetime.fromisoformat(turns[each["before"]]["at"]) - timedelta(0, 0.5)
                    hits = memory.search(each["text"], kind="episode", until=until)
                    found = [hit.source_id for hit in hits]
                    shares.setdefault((label, each["by"]), []).append(share(each, found))
        ranker = Fusion(turns, embedder.embed) if baseline else None
        for each in asked if ranker else ():
            best = np.argsort(-ranker.scores(each["text"])[: each["before"]])[:10]
            found = [turns[number]["id"] for number in best]
            shares.setdefault((ranker.label, each["by"]), []).append(share(each, found))
    return shares


def measure_all(data: Path, names, folder: Path, variants: dict, baseline: bool = True) -> dict:
    shares: dict[tuple[str, str], list[float]] = {}
    for name in names:
        for key, some in measure(data, name, folder, variants, baseline).items():
            shares.setdefault(key, []).extend(some)
    figures: dict[str, dict] = {}
    for (label, by), each in shares.items():
        figures.setdefault(label, {})[f"by {by}"] = round(100 * mean(each), 1)
    return figures


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--only", multiple=True, help="Only this history.")
@click.option("--ablate", is_flag=True, help="Also switch each stage in turn.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the stores here.")
@click.option("--save", is_flag=True, help="Update results.json.")
def main(data: Path, only, ablate: bool, keep: Path | None, save: bool) -> None:
    with scratch(keep) as folder:
        variants = ablations(folder, ablate) | {"fusion alone": ONLY_FUSION}
        figures = measure_all(data, only or history_names(data), folder, variants)
    report("needs", {"recall at 10": figures}, [data / "sessions"], save)


if __name__ == "__main__":
    main()
