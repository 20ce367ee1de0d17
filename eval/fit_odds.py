"""Fit the weights of the `odds` stage to the real sessions, and write them into the plugin.

Each history is replayed, and every turn that reaches the stage becomes an example. It counts as
wanted if the labels name it as a source of that prompt's need or, at a session's first prompt, of
any need of the session.
"""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import numpy as np

import munshi_ranking
from harness import scratch
from munshi import Ranking, Stage, hookimpl
from munshi_ranking.features import features
from munshi_ranking.threads import followed
from replay import History, history_names, replaying

WEIGHTS = Path(munshi_ranking.__file__).with_name("odds.json")

# At a later prompt, a source of another need of the session is worth this much of one of its own.
OTHER_NEED = 0.2
PENALTY = 20  # On the square of each weight, for features that are scaled to a spread of 1.


class Recorder:
    """A stage that stands in for `odds`. It notes each turn's features, and lets none through."""

    munshi_api = 1
    history: History

    def __init__(self) -> None:
        self.examples: list[dict] = []

    @hookimpl
    def munshi_retrieval_stages(self):
        return [Stage("recorder", "select", self.record, munshi_ranking.order_of("odds"))]

    def record(self, ranking: Ranking) -> None:
        turns = ranking.alive & ~ranking.has_role(None) & ~followed(ranking)
        if turns.any():
            values, leads_turn = features(ranking)
            worth = self.worth(first=bool(values["session.first"][0]))
            for place in np.flatnonzero(turns & leads_turn):
                passage = ranking.passage(ranking.numbers[place])
                if not ranking.told(passage):
                    example = {name: float(value[place]) for name, value in values.items()}
                    turn = self.history.turn_at[passage.source.at.replace(microsecond=0)]
                    self.examples.append(example | {"wanted": worth.get(turn, 0)})
        ranking.drop(turns, "recorded")

    def worth(self, *, first: bool) -> dict[str, float]:
        """Say how much each turn is wanted by the prompt that is being replayed."""
        turn, worth = self.history.turn, {}
        for need in self.history.needs:
            if need["prompt"].startswith(turn["session"]):
                share = 1 if first or need["prompt"] == turn["id"] else OTHER_NEED
                worth |= {source: max(share, worth.get(source, 0)) for source in need["sources"]}
        return worth


def collect(data: Path, cache: Path, name: str) -> dict[str, np.ndarray]:
    """Return a history's examples, as a column for each feature and one for `wanted`."""
    recorder = Recorder()
    patient = {"MUNSHI_RECALL_STAGES_OFF": "odds", "MUNSHI_PLUGIN_SECONDS": "60"}
    with replaying(data, name, cache, [recorder], **patient) as recorder.history:
        recorder.history.blocks()
    return {key: np.array([row[key] for row in recorder.examples]) for key in recorder.examples[0]}


def collect_all(data: Path, cache: Path) -> dict[str, dict[str, np.ndarray]]:
    names = history_names(data)
    with ProcessPoolExecutor(2) as pool:
        return dict(zip(names, pool.map(partial(collect, data, cache), names), strict=True))


def fit(histories: list[dict[str, np.ndarray]]) -> dict[str, float]:
    """Fit a logistic model by Newton's method."""
    columns = {key: np.concatenate([each[key] for each in histories]) for key in histories[0]}
    wanted, values = columns.pop("wanted"), np.column_stack(list(columns.values()))
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-9
    scaled = np.column_stack([(values - mean) / spread, np.ones(len(values))])
    weights, penalty = np.zeros(scaled.shape[1]), np.diag([PENALTY] * len(columns) + [0.0])
    for _ in range(30):
        chance = 1 / (1 + np.exp(-scaled @ weights))
        curvature = (scaled.T * (chance * (1 - chance))) @ scaled + penalty
        step = np.linalg.solve(curvature, scaled.T @ (chance - wanted) + penalty @ weights)
        weights -= step / max(1, np.abs(scaled @ step).max() / 4)  # A long step can overshoot.
    plain = weights[:-1] / spread
    found = {"base": weights[-1] - plain @ mean, **dict(zip(columns, plain, strict=True))}
    return {name: round(float(weight), 3) for name, weight in found.items()}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the embeddings here.")
def main(data: Path, keep: Path | None) -> None:
    with scratch(keep) as cache:
        weights = fit(list(collect_all(data, cache).values()))
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")
    click.echo(WEIGHTS.read_text())


if __name__ == "__main__":
    main()
