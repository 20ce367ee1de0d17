"""How much of what lasts in a real history does a capable model keep, by each route?

The model answers through files in FOLDER, so that any model can be used, and sees no label.
"""

import json
import time
from collections import Counter
from datetime import datetime
from itertools import groupby
from pathlib import Path

import click

from harness import model_setting, read_lines, report, scratch
from munshi import ChatReply, Provider, hookimpl
from replay import History

PROMPT_CHARS, REPLY_CHARS = 1500, 300


def score(history: History) -> dict:
    """Count with the data's own scorer, for all beliefs and for the user's alone."""
    count, memory, lasting = history.scorer["count_beliefs"], history.memory, history.lasting
    beliefs = [
        {
            "text": belief.text,
            "author": belief.author,
            "turns": [
                history.turn_at.get(episode.at.replace(microsecond=0))
                for episode in memory.why(belief.id).episodes
            ],
        }
        for belief in memory.beliefs(all=True)
        if belief.kind != "summary"
    ]
    for belief in beliefs:
        click.echo(f"{count([belief], lasting)['right']} {belief['text']}", err=True)
    users = [belief for belief in beliefs if belief["author"] == "user"]
    return {
        "all": dict(count(beliefs, lasting)),
        "the user's": dict(count(users, lasting)),
        "proposals": len(memory.inbox()),
    }


class Mailbox(Provider):
    """A chat model that is asked in `N.request`, and answers in `N.answer`."""

    munshi_api, name = 1, "mailbox"

    def __init__(self, folder: Path) -> None:
        self.folder, self.used = folder, Counter()

    @hookimpl
    def munshi_providers(self):
        return [self]

    def complete(self, request, settings) -> ChatReply:
        self.used["requests"] += 1
        answer = self.folder / f"{self.used['requests']}.answer"
        asked = f"{request.system}\n\nSchema: {json.dumps(request.schema)}\n\n{request.prompt}"
        answer.with_suffix(".request").write_text(asked)
        while not (answer.exists() and answer.stat().st_size):
            time.sleep(0.2)
        tokens = len(asked + (text := answer.read_text())) // 4
        self.used["tokens"] += tokens
        return ChatReply(text, tokens)


@click.command(help=__doc__)
@click.argument("step", type=click.Choice(["show", "save", "dream"]))
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("name")
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--save", is_flag=True, help="Update results.json.")
def main(step: str, data: Path, name: str, folder: Path, save: bool) -> None:
    with scratch() as store:
        if step == "dream":
            figures = dream(data, name, folder, store)
        else:
            history = History(
                data, name, store, MUNSHI_EMBEDDER="off", MUNSHI_RECALL_LAYERS="beliefs"
            )
            if step == "show":
                show(history, folder)
                return
            figures = call_remember(history, folder)
    route = "a dream" if step == "dream" else "the agent"
    report(f"distilling by {route}, {name}", figures, [data / "sessions"], save)


def show(history: History, folder: Path) -> None:
    """Write what an agent would see to `sessions.txt`, and its tool to `tool.json`."""
    with (folder / "sessions.txt").open("w") as file:
        for turn, _, *blocks in history.play():
            requests = [line for line in "\n".join(blocks).splitlines() if "remember tool" in line]
            cut = PROMPT_CHARS if turn["role"] == "user" else REPLY_CHARS
            text = turn["text"] if len(turn["text"]) <= cut else f"{turn['text'][:cut]} […]"
            file.writelines(f"[Munshi] {line}\n" for line in requests)
            file.write(f"[{turn['role']} {turn['id']}] {' '.join(text.split())}\n")
    tools = history.memory.conversation().tools()
    (folder / "tool.json").write_text(json.dumps([t for t in tools if t["name"] == "remember"]))


def call_remember(history: History, folder: Path) -> dict:
    """Make the calls in `calls.jsonl`, each right after the prompt that its `turn` names."""
    calls = read_lines(folder / "calls.jsonl")
    for turn, talk, *_ in history.play():
        for call in (call for call in calls if call["turn"] == turn["id"]):
            talk.execute("remember", {key: call[key] for key in call.keys() - {"turn"}})
    return score(history) | {"calls": len(calls)}


def dream(data: Path, name: str, folder: Path, store: Path) -> dict:
    """Record the whole history, and dream once for each week of it."""
    model = Mailbox(folder)
    chosen = {"MUNSHI_PROVIDER_NAME": model.name, "MUNSHI_PROVIDER_MODEL": "any"}
    chosen["MUNSHI_DREAM_DAILY_TOKENS"] = "10000000"  # A week is dreamt in one day.
    history = History(data, name, store, [model], **model_setting(), **chosen)
    weeks = 0
    for _, turns in groupby(history.turns, lambda turn: _week(turn["at"])):
        weeks += 1
        for turn in turns:
            history.turn = turn
            history.memory.log(turn["text"], turn["role"], session=turn["session"])
        while history.memory.dream().episodes:
            pass
    (folder / "done").touch()
    return score(history) | dict(model.used) | {"weeks": weeks}


def _week(at: str) -> tuple[int, int]:
    return datetime.fromisoformat(at).isocalendar()[:2]


if __name__ == "__main__":
    main()
