import json
import shutil
import stat
import subprocess
import sys
from datetime import timedelta

import pytest

from munshi import BusyError, Event, Memory, StoreError, Upcaster, hookimpl
from munshi.base.files import locked
from munshi.store.log.codec import Codec
from munshi.store.log.log import Log, create_log


class Noted(Event, frozen=True, kw_only=True, tag="test.noted.v1"):
    text: str


class NotedTwo(Event, frozen=True, kw_only=True, tag="test.noted.v2"):
    words: list[str]


def open_log(folder, clock):
    folder.mkdir(exist_ok=True)
    create_log(folder)
    return Log(folder, folder / "write.lock", clock)


@pytest.fixture
def log(tmp_path, clock):
    return open_log(tmp_path / "log", clock)


def append(log, text="a", **envelope):
    with log.writing(1) as writer:
        return writer.append(Noted(text=text), "scope", **envelope).record


def test_ids_keep_their_order_when_the_clock_runs_backwards(log, clock):
    first = append(log)
    clock.advance(hours=-1)
    second = append(log)
    assert first.id < second.id
    assert [(r.position, r.sequence) for r in log.scan()] == [(1, 1), (2, 2)]


def test_nothing_is_said_later_than_it_is_recorded(log, clock):
    assert append(log, at=clock.now + timedelta(days=9)).at == clock.now


def test_a_key_is_used_once(log):
    key = log.digest("nonce")
    assert append(log, "a", key=key) == append(log, "b", key=key)
    assert log.head() == 1


def test_keys_differ_between_stores(log, tmp_path, clock):
    assert log.digest("same") != open_log(tmp_path / "other", clock).digest("same")


def test_a_block_that_raises_commits_nothing(log):
    def half_done():
        with log.writing(1) as writer:
            writer.append(Noted(text="a"), "scope")
            raise KeyError

    with pytest.raises(KeyError):
        half_done()
    assert (log.head(), append(log).sequence) == (0, 1)


def test_a_copy_takes_a_new_origin(log, tmp_path, clock):
    original = append(log)
    shutil.copytree(tmp_path / "log", tmp_path / "copy")
    copied = append(open_log(tmp_path / "copy", clock))
    assert (copied.position, copied.sequence) == (2, 1)
    assert copied.origin != original.origin == append(log).origin


def test_a_writer_gives_up_at_its_deadline_and_readers_carry_on(log, tmp_path):
    append(log)
    with locked(tmp_path / "log" / "write.lock", 0):
        with pytest.raises(BusyError), log.writing(0.01):
            pass
        assert len(log.read()) == 1


def test_old_versions_are_upcast_and_unknown_types_are_passed_over(log):
    record = append(log, "two words")
    upcaster = Upcaster(Noted, lambda old: NotedTwo(words=old.text.split()))
    assert Codec([upcaster, NotedTwo]).decode(record) == NotedTwo(words=["two", "words"])
    assert Codec([]).decode(record) is None
    with pytest.raises(StoreError, match="cannot read"):
        Codec([NotedTwo]).decode(record)


def test_a_removed_plugins_events_survive(machine):
    class Plugin:
        @hookimpl
        def munshi_event_types(self):
            return [Noted]

    Memory.open(plugins=[Plugin()]).append(Noted(text="kept"))
    machine.cli("rebuild")
    line = machine.cli("replay", "--type", "test", "--json").stdout
    assert json.loads(line)["body"] == {"text": "kept"}


def test_processes_that_write_at_once_leave_no_gap(machine):
    script = "import munshi; m = munshi.Memory.open(); [m.log(f'n{i}', 'user') for i in range(40)]"
    writers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(4)]
    assert [each.wait() for each in writers] == [0] * 4
    events = list(Memory.open().replay())
    assert [event.position for event in events] == list(range(1, 162))
    assert [event.id for event in events] == sorted({event.id for event in events})


def test_a_flipped_byte_is_an_error_that_names_the_event(machine):
    machine.process("log", "a-plain-marker", "--role", "user").wait()
    data = machine.home / "generations/1/log/data.mdb"
    data.write_bytes(data.read_bytes().replace(b"a-plain-marker", b"a-plain-market"))
    assert "event 2 in the log fails its checksum" in machine.cli("replay", code=1).stderr


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_log_is_never_taken_for_an_empty_store(machine, harm):
    machine.process("remember", "something").wait()
    harm(machine.home / "generations/1/log/data.mdb")
    assert "the log is missing or empty" in machine.cli("beliefs", code=1).stderr


def test_every_file_is_the_owners_alone(machine):
    machine.prompt("Remember this: the queue is named parcels")
    machine.fire(b"not json")
    machine.cli("config", "set", "provider.key", "made-up")
    machine.cli("rebuild")
    paths = [machine.home, *machine.home.rglob("*")]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_key_whose_value_is_damaged_is_named_as_damage(log):
    append(log, key=(key := log.digest("once")))
    with log._environment.writing() as transaction:
        [stored] = (each for each, _ in transaction.cursor() if each.endswith(key))
        transaction.put(stored, b"\xff" * 9)
    with pytest.raises(StoreError, match="leads to no event"):
        log.find(key)
