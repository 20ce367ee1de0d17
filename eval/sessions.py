"""What is an agent told on real histories, and is it wanted? The data's `score.py` counts."""

import json
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import click

import fit_odds
from harness import Hook, open_store, read_lines, report, scratch
from munshi_ranking import odds
from replay import history_names, replaying

MEASURES = ("told", "useful", "wanted", "met", "characters")
COMPARED = 45  # Sessions.


def count(data: Path, cache: Path, settings: dict, name: str, weights: dict, chance: float):
    """Replay one history in this process, with the `odds` stage set up as given."""
    odds.WEIGHTS, odds.LEAST_CHANCE = weights, chance
    with replaying(data, name, cache, **settings) as history:
        blocks = history.blocks()
        (cache / f"{name}.told.json").write_text(json.dumps(blocks, indent=1))
        return history.count_recalls(blocks)


def measure(data: Path, cache: Path, weights: dict, chance: float, **settings: str) -> dict:
    """Return the measures over all histories. `weights` holds those to use for each history."""
    with ProcessPoolExecutor(2) as pool:
        replay = partial(count, data, cache, settings)
        counts = list(pool.map(replay, weights, weights.values(), [chance] * len(weights)))
    with replaying(data, next(iter(weights)), cache) as history:
        measures = history.scorer["measures"]
    for name, each in zip(weights, counts, strict=True):
        click.echo(f"{name} {[measures(each)[key] for key in MEASURES]}", err=True)
    return {key: measures(sum(counts, Counter()))[key] for key in MEASURES}


def compare_with_hook(data: Path, name: str) -> dict:
    """Play a history's first sessions through the installed hook and a `Conversation`.

    Choose one with no prompts that Claude Code wrote itself, such as plans, which its hook rewords.
    """
    turns, same, blocks = read_lines(data / f"sessions/{name}.turns.jsonl"), 0, 0
    with (
        scratch() as one,
        scratch() as other,
        open_store(one) as hooked,
        open_store(other) as memory,
        Hook(one) as hook,
    ):
        for session, its_turns in islice(groupby(turns, lambda turn: turn["session"]), COMPARED):
            time.sleep(1.1)  # The index knows times to the second, and recency must not tie.
            talk = memory.conversation(session, agent="claude-code")
            pairs = [(hook.send("SessionStart", session, source="startup"), talk.briefing())]
            for turn in its_turns:
                if turn["role"] == "user":
                    pairs.append((hook.prompt(turn["text"], session), talk.prompt(turn["text"])))
                else:
                    hook.send("Stop", session, last_assistant_message=turn["text"])
                    talk.log(turn["text"])
                hooked.index()  # The daemon would, while the agent works.
            blocks += sum(map(any, pairs))
            same += sum(bool(mine) and mine == theirs for mine, theirs in pairs)
    return {"history": name, "blocks": blocks, "the same": same}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--held-out", is_flag=True, help="Also with weights fitted on the other histories.")
@click.option("--chance", type=float, multiple=True, help="Also with this `LEAST_CHANCE`.")
@click.option("--ablate", is_flag=True, help="Also with no embedder.")
@click.option("--hook", metavar="NAME", help="Also compare the installed hook on this history.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep embeddings and blocks here.")
@click.option("--save", is_flag=True, help="Update results.json.")
def main(data: Path, held_out: bool, chance, ablate: bool, hook, keep: Path | None, save: bool):
    shipped, figures = dict.fromkeys(history_names(data), odds.WEIGHTS), {}
    with scratch(keep) as cache:
        run = partial(measure, data, cache)
        if held_out:
            examples = fit_odds.collect_all(data, cache)
            fitted = {
                name: fit_odds.fit([each for other, each in examples.items() if other != name])
                for name in examples
            }
            figures["held out"] = run(fitted, odds.LEAST_CHANCE)
        figures |= {f"from a chance of {each}": run(shipped, each) for each in chance}
        if ablate:
            figures["embedder off"] = run(shipped, odds.LEAST_CHANCE, MUNSHI_EMBEDDER="off")
        figures["default"] = run(shipped, odds.LEAST_CHANCE)
    if hook:
        figures["through the hook"] = compare_with_hook(data, hook)
    report("sessions", figures, [data / "sessions"], save)


if __name__ == "__main__":
    main()
