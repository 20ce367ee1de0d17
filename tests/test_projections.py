import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from kit import Clock, texts
from munshi import Memory, MunshiError, Turn
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.store.projections.view import quietly

TEXTS = st.sampled_from(
    [
        "Always use tabs.",
        "Always use spaces.",
        "The pool size is 4.",
        "The pool size is 8.",
        "Use Celery for all background jobs.",
        "Use Dramatiq for all background jobs.",
        "Remember this: 发布前先清空缓存目录",
        "remove rule 1",
        "what broke in parse_config? " * 60,
    ]
)
WHEN = st.sampled_from([None, "2026-03-01", "2026-06-01"])
CHANGES = ["pin", "confirm", "forget", "archive", "promote", "contest", "mark_stale"]
COMMANDS = st.one_of(
    st.tuples(st.just("log"), TEXTS, st.sampled_from(["user", "assistant", "tool", "note"]), WHEN),
    st.tuples(st.sampled_from(["remember", "agent", "import", "edit", "task", "hook"]), TEXTS),
    st.tuples(st.sampled_from([*CHANGES, "merge", "accept", "reject", "tick"]), st.integers(0, 5)),
    st.tuples(st.sampled_from(["undo", "dream", "elsewhere", "join", "capture"])),
)


def perform(memory, agent, machine, name, *arguments):
    def pick(items, shift=0):
        return items[(arguments[0] + shift) % len(items)].id if items else "none"

    beliefs = memory.beliefs(all=True)
    actions = {
        "log": lambda: memory.log(*arguments[:2], session="s", at=arguments[2]),
        "agent": lambda: agent.remember(*arguments),
        "import": lambda: memory.import_turns([Turn(text=arguments[0], role="user")] * 70),
        "edit": lambda: memory.edit(1, text=arguments[0]),
        "task": lambda: memory.add_task(*arguments),
        "tick": lambda: memory.tick_task(pick(memory.tasks())),
        "hook": lambda: machine.prompt(*arguments),
        "merge": lambda: memory.merge(pick(beliefs), pick(beliefs, 1)),
        "accept": lambda: memory.accept(pick(memory.inbox())),
        "reject": lambda: memory.reject(pick(memory.inbox())),
        "elsewhere": lambda: memory.at(machine.folder("blog")).remember("Posts go out on Friday."),
        "join": lambda: memory.merge_project(memory.at(machine.folder("blog")).project.id),
        "capture": lambda: memory.switch_capture(not memory.project.capture),
    }
    with suppress(MunshiError):
        if name in CHANGES:
            getattr(memory, name)(pick(beliefs))
        else:
            actions.get(name, lambda: getattr(memory, name)(*arguments))()


@settings(max_examples=40)
@given(st.lists(COMMANDS, min_size=5, max_size=30))
def test_after_any_commands_a_rebuild_equals_the_live_projections(machine, commands):
    machine.home = Path(tempfile.mkdtemp(dir=machine.root))
    clock = Clock()
    memory = Memory.open(machine.home, clock=clock)
    agent = Memory.open(machine.home, clock=clock, standing="agent")
    store = Engine(Home(machine.home), {}).store
    for command in commands:
        perform(memory, agent, machine, *command)
        memory.index()
    for view in store.generation.views.values():
        assert view.check(1, quietly) is None
    assert memory.status().problems == []


def test_deleting_all_but_the_log_and_its_pointer_loses_nothing(machine, embedder):
    machine.prompt("From now on, always store money as integer cents.")
    machine.reply("The invoices are rounded half-even.")
    machine.cli("todo", "add", "write the changelog")
    questions = [
        ("beliefs",),
        ("search", "rounding money"),
        ("sessions",),
        ("recall",),
        ("project",),
    ]
    before = [machine.json(*each) for each in questions]
    bare = machine.folder("bare")
    shutil.copytree(machine.home / "generations/1/log", bare / "generations/1/log")
    for name in ("CURRENT", "config.toml"):
        shutil.copy(machine.home / name, bare)
    assert [machine.json(*each, "--home", bare) for each in questions] == before


def test_a_reader_follows_a_rebuild_by_another_process(machine, memory):
    memory.log("first words", "user")
    assert len(memory.search("words")) == 1
    assert machine.process("rebuild").wait() == 0
    memory.log("second words", "user")
    assert len(memory.search("words")) == 2
    assert len(list(machine.home.glob("generations/1/projections/text/v*-*"))) == 1


def test_a_write_to_a_build_that_is_half_swept_away_is_no_error(machine, memory):
    memory.remember("Always use tabs.")
    build = memory._caller.engine.store.view("beliefs").build(1)
    build.builds.publish(build.builds.start())
    (build.folder / "data.mdb").unlink()
    with build.rows(write=True):
        pass
    assert texts(memory.beliefs()) == ["Always use tabs."]


def test_a_damaged_projection_is_built_anew(machine):
    machine.process("remember", "The queue is named parcels").wait()
    for data in machine.home.glob("generations/1/projections/*/*/data.mdb"):
        data.write_bytes(b"junk" * 5000)
    assert texts(Memory.open().beliefs()) == ["The queue is named parcels"]
