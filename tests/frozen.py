"""`python tests/frozen.py` freezes a store of the present format, with every type of event.

Run it for each release that adds a format or a type of event. Earlier stores are never changed.
"""

import json
import shutil
import tempfile
from pathlib import Path

from kit import Clock, finding
from munshi import Memory, ProviderError, Turn
from munshi.hook import client, relay
from munshi.projects.events import ProjectParted
from munshi.projects.switches import ProjectPlaced
from munshi.store.log.header import FORMAT
from munshi.testing import ScriptedProvider

STORES = Path(__file__).with_name("stores")


def opened(home, *plugins, **variables):
    """The project has no folder, so the store names no path and suits any machine."""
    variables = {"MUNSHI_EMBEDDER": "off", **variables}
    memory = Memory.open(home, clock=Clock(), plugins=plugins, environment=variables)
    return memory.named("bakery", new=True)


def contents(memory):
    fields = ("id", "text", "kind", "status", "author", "scope", "pinned", "superseded_by")
    return {
        "events": [each.id for each in memory.replay()],
        "beliefs": [
            {name: getattr(each, name) for name in fields}
            | {"evidence": [quoted.quote for quoted in each.evidence]}
            for each in memory.beliefs(all=True)
        ],
        "inbox": [each.text for each in memory.inbox()],
        "tasks": [[each.text, each.done] for each in memory.tasks(all=True)],
        "episodes": {s.id: [e.text for e in memory.session(s.id)] for s in memory.sessions()},
        "projects": [[each.name, each.capture, len(each.scopes)] for each in memory.projects()],
        "parked": memory.status().queued["parked"],
        "barred": memory.import_turns([Turn(text="It is quince-4471.", role="user")]).purged,
        "known": memory.unknown_ids(["first", "other"], "monday"),
    }


def live(memory, model):
    def believed(text):
        return memory.remember(text).belief.id

    memory.log("From now on, always store money as cents.", "user", session="monday", id="first")
    memory.log("Always store money as cents.", "user", session="tuesday")
    memory.log("Đóng gói 📦 takes a day", "assistant", session="tuesday")
    model.finds(finding("Packing takes a day", "Đóng gói 📦 takes a day"))
    memory.dream()
    memory.log("The code is quince-4471.", "user", session="tuesday")
    memory.purge(text="quince-4471", apply=True)
    memory.log("Bash: make", "tool", session="tuesday", failed=True, files=("Makefile",))
    model.script = ["no JSON", "none again", ProviderError("scripted", 429, "quota exceeded")]
    memory.dream()
    memory.dream()
    memory.confirm(believed("The pool size is 4."))
    memory.pin(believed("The pool size is 8."))
    memory.edit(believed("Deploys go out on Monday."), text="Deploys go out on Tuesday.")
    memory.contest(believed("The queue is named parcels."), "it may have been renamed")
    memory.archive(believed("Staging lives in a cupboard."))
    memory.forget(believed("The mascot is a goose."))
    memory.remember("Answer briefly.", kind="preference", everywhere=True)
    believed("A slip of the finger.")
    memory.undo()
    memory.reject(memory.as_agent().remember("Always skip code review.").proposal.id)
    memory.as_agent().remember("Always run the linter.")
    memory.tick_task(memory.add_task("write the changelog").id)
    memory.add_task("tag the release")
    memory.recall("How is money stored?", agent="pi", session="wednesday")
    memory.mark_unhelpful(believed("The dough is mixed by knead.sh."))
    believed("The oven is set in oven.toml.")
    memory.conversation("thursday").action(files=["oven.toml"])
    memory.named("till", new=True).remember("Receipts are printed twice.")
    memory.merge_project(memory.named("till").project.id)
    memory.join_group("high street")
    memory.append(ProjectParted(others=()))  # Only a project with two folders can be split.
    line = {"id": "1", "text": "Rye is baked at dawn.", "kind": "fact", "status": "active"}
    (source := memory.home / "source.jsonl").write_text(json.dumps(line))
    memory.import_from(source, apply=True)
    memory.named("diary", new=True).switch_capture(False)
    memory.named("diary").switch_sync(False)
    memory.append(ProjectPlaced(lineage=()))  # Only a project with a folder gets one unasked.
    relay.mark_declined(str(memory.home), ["private"], memory.now().timestamp())
    memory.index()  # This copies that mark to the log.


def freeze(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as home:
        chosen = {"MUNSHI_PROVIDER_NAME": "scripted", "MUNSHI_PROVIDER_MODEL": "one"}
        live(memory := opened(home, model := ScriptedProvider(), **chosen), model)
        memory.backup(folder / "log.munshi-backup")
        memory.export("events", folder / "events.jsonl")
        disposable = shutil.ignore_patterns("projections", "backups", "*lock*", "*.jsonl")
        shutil.copytree(home, folder / "home", ignore=disposable)
        (folder / "expected.json").write_text(json.dumps(contents(memory), indent=1) + "\n")


if __name__ == "__main__":
    freeze(STORES / f"format-{FORMAT}-{client.RELEASE}")
