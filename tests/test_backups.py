"""Backups, the export of events, and a store as it once was."""

import json
import shutil
import threading

import pytest

from kit import eventually, texts
from munshi import InputError, Memory, Turn

QUESTIONS = [("beliefs", "--all"), ("inbox",), ("sessions",), ("todo",), ("recall",), ("replay",)]


def answers(machine, *more):
    return [machine.cli(*each, *more).stdout for each in QUESTIONS]


@pytest.fixture
def lived_in(machine):
    machine.prompt("From now on, always store money as integer cents. Đóng gói 📦\u2028")
    machine.cli("remember", "The pool size is 4.")
    machine.cli("remember", "The pool size is 8.")
    machine.cli("todo", "add", "write the changelog")
    Memory.open().as_agent().remember("Always skip code review.")
    machine.cli("import", machine.write_turns({"text": "old news", "role": "user"}), "--apply")


@pytest.fixture
def export(machine, lived_in):
    machine.cli("export", "--format", "events", "--output", machine.root / "events.jsonl")
    return machine.root / "events.jsonl"


def test_a_restore_goes_back_and_can_itself_be_undone(machine, lived_in):
    before = answers(machine)
    machine.cli("backup")
    machine.cli("remember", "Deploys go out on Tuesday.")
    after = answers(machine)
    replaced = machine.json("restore", "--yes")["replaced"]
    assert answers(machine) == before
    machine.cli("restore", replaced, "--yes")
    assert answers(machine) == after


def test_a_backup_restores_into_a_new_store_which_takes_an_origin_of_its_own(machine, lived_in):
    path, new = machine.json("backup", machine.folder("säfe place"))["path"], machine.root / "new"
    machine.cli("restore", path, "--home", new)
    assert answers(machine, "--home", new) == answers(machine)
    restored = Memory.open(new)
    restored.log("hello", "user")
    *old, latest = (each.id[17:] for each in restored.replay())
    assert latest not in old
    assert restored.verify().ok


def test_a_backup_made_while_others_write_holds_whole_commits(machine):
    memory, done = Memory.open(), threading.Event()

    def write():
        while not done.is_set():
            memory.import_turns(
                Turn(text="x", role="user", id=f"{memory.head()}-{n}") for n in range(7)
            )

    writer = threading.Thread(target=write)
    writer.start()
    eventually(memory.head)
    made = [memory.backup(machine.root / f"copy{number}") for number in range(3)]
    done.set()
    writer.join()
    for each in made:
        restored = Memory.open(f"{each.path}.store")
        assert restored.restore(each.path).events == each.events
        assert restored.verify().ok
        assert restored.status().episodes % 7 == 0


def test_the_daemon_keeps_a_few(machine, daemon):
    machine.configure(backups__keep=2, backups__hours=1e-5)
    machine.cli("daemon", "start")
    for number in range(1, 4):
        machine.cli("log", "hello", "--role", "user")
        eventually(lambda n=number: list(machine.home.glob(f"backups/{n:06}-*")))
    eventually(lambda: [each.name[:6] for each in Memory.open().backups()] == ["000002", "000003"])


@pytest.mark.parametrize("harm", ["cut", "flipped", "zeroed"])
def test_a_damaged_backup_changes_nothing_unless_it_is_salvaged(machine, lived_in, harm):
    path, before = machine.root / "copy", answers(machine)
    machine.cli("backup", path)
    sound = path.read_bytes()
    harmed = {"cut": sound[:-9], "flipped": sound.replace(b"old news", b"old mews")}
    path.write_bytes(harmed.get(harm, bytes(len(sound))))
    assert str(path) in machine.cli("restore", path, "--yes", code=1).stderr
    assert answers(machine) == before
    if harm != "zeroed":
        assert len(machine.json("restore", path, "--salvage", "--yes")["lost"]) == 1
        assert answers(machine)[0] == before[0]
        assert machine.json("verify")["lost"] == 1


def test_a_backup_overwrites_nothing(machine, lived_in):
    (machine.root / "thesis").write_text("mine")
    machine.cli("backup", machine.root / "thesis", code=1)
    assert (machine.root / "thesis").read_text() == "mine"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: "\n".join(json.dumps(json.loads(each)) for each in text.split("\n")[:-1]),
    ],
    ids=["as written", "from Windows", "through another program"],
)
def test_an_export_gives_an_empty_store_the_same_memory_and_then_nothing(machine, export, saved):
    assert "always store money as integer cents. Đóng" in export.read_text()
    export.write_bytes(saved(export.read_text()).encode())
    new = ("--home", machine.root / "new")
    assert machine.json("import", export, *new)["added"] == Memory.open().head()
    assert machine.cli("replay", *new).stdout == ""
    for _ in range(2):
        machine.cli("import", export, "--apply", *new)
        assert answers(machine, *new) == answers(machine)
    assert machine.json("import", machine.root / "turns.jsonl", *new)["added"] == 0
    assert machine.json("import", export, "--apply")["added"] == 0


def test_a_later_export_adds_what_is_new_and_brings_its_purges(machine, export):
    other = Memory.open(machine.root / "other")
    other.import_from(export, apply=True)
    other.remember("Deploys go out on Tuesday.")
    machine.cli("purge", "--text", "integer cents", "--yes")
    machine.cli("remember", "The queue is named parcels")
    Memory.open().export("events", export)
    other.import_from(export, apply=True)
    assert texts(other.beliefs()) == [
        "The pool size is 8.",
        "Deploys go out on Tuesday.",
        "The queue is named parcels",
    ]
    assert not any(b"cents" in f.read_bytes() for f in other.home.rglob("*") if f.is_file())
    assert other.verify().ok


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:-1], lines[-1][:30]], "is not JSON Lines"),
        (lambda lines: [*lines[:3], *lines[2:]], "line 4"),
        (lambda lines: [each.replace('"role":"user"', '"role":7') for each in lines], "line 3"),
        (lambda lines: [lines[0].replace('"format":1', '"format":2'), *lines[1:]], "Upgrade"),
    ],
)
def test_a_bad_export_is_refused_whole(machine, export, edit, cause):
    export.write_text("\n".join(edit(export.read_text().split("\n")[:-1])))
    new = ("--home", machine.root / "new")
    assert cause in machine.cli("import", export, "--apply", *new, code=1).stderr
    assert machine.cli("replay", *new).stdout == ""


def test_replay_makes_the_store_as_it_was(machine, lived_in):
    before, position, then = answers(machine), Memory.open().head(), machine.root / "then"
    machine.cli("forget", "1")
    machine.cli("replay", "--to", position, "--into", then)
    assert answers(machine, "--home", then) == before != answers(machine)
    assert str(then) in machine.json("purge", "--text", "cents", "--dry-run")["out_of_reach"]
    with pytest.raises(InputError, match="not empty"):
        Memory.open().replay_into(then)


def test_with_its_generations_gone_a_store_is_not_taken_for_a_new_one(machine, lived_in):
    before = answers(machine)
    machine.cli("backup")
    shutil.rmtree(machine.home / "generations")
    (machine.home / "CURRENT").unlink()
    assert "restore" in machine.cli("beliefs", code=1).stderr
    machine.cli("restore")
    assert answers(machine) == before


def test_the_whole_log_is_not_passed_off_as_one_projects(machine):
    machine.cli("remember", "The bus is blue.")
    other = machine.folder("other")
    assert not machine.cli("export", "--format", "events", "--project", other, code=1).stdout


def test_a_backup_written_into_the_stores_own_folder_upsets_no_later_one(machine, memory):
    memory.log("The code is quince-4471.", "user")
    memory.backup()
    memory.backup(machine.home / "backups")
    memory.purge(text="quince-4471", apply=True)
    assert (memory.verify().ok, b"quince-4471" in machine.bytes_on_disk()) == (True, False)
