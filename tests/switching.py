"""What every importer of another tool's store must do. Each adapter's tests subclass `Contract`."""

import json
import os
import shutil
from pathlib import Path

import pytest

from munshi import Memory

TEXT = (".jsonl", ".json", ".md", ".prefs")
FIELDS = ("text", "kind", "status", "pinned", "author", "at", "when", "unless", "confidence")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def held(memory):
    """All that a store holds, without the ids that differ from one store to the next."""
    projects = [memory.named(each.id) for each in memory.projects()]
    return {
        each.project.name: {
            "beliefs": [[getattr(b, name) for name in FIELDS] for b in each.beliefs(all=True)],
            "inbox": sorted(proposal.text for proposal in each.inbox()),
            "tasks": sorted((task.text, task.done) for task in each.tasks(all=True)),
            "turns": sorted(turn.text for s in each.sessions() for turn in each.session(s.id)),
        }
        for each in projects
    }


def with_status(memory, *statuses):
    return {each.text for each in memory.beliefs(all=True) if each.status in statuses}


class Contract:
    samples: Path
    source: str
    format: str
    options = ()
    gone = "Marta Quintela"

    @pytest.fixture
    def sample(self, machine):
        return Path(shutil.copytree(self.samples, machine.root / "Mes données/old store"))

    @pytest.fixture
    def expected(self):
        return json.loads((self.samples / "expected.json").read_text())

    @pytest.fixture
    def ledgerly(self, machine, monkeypatch):
        monkeypatch.chdir(machine.folder("ledgerly"))
        return Memory.open()

    @pytest.fixture
    def bring(self, machine, sample, ledgerly):
        def bring(*more, source=None):
            return machine.json("import", sample / (source or self.source), *self.options, *more)

        return bring

    @pytest.fixture
    def imported(self, bring, ledgerly):
        assert bring("--apply")["unread"] == []
        return ledgerly

    def test_an_earlier_purge_of_other_words_changes_nothing(self, bring, ledgerly):
        before = bring()
        ledgerly.log("The door code is quince-4471.", "user")
        ledgerly.purge(text="quince-4471", apply=True)
        after = bring("--apply")
        assert [after[key] for key in ("added", "beliefs", "proposals")] == [
            before[key] for key in ("added", "beliefs", "proposals")
        ]

    def test_a_preview_writes_nothing_and_says_what_an_import_does(self, bring, ledgerly, sample):
        before, preview = contents(sample), bring()
        assert (preview["format"], ledgerly.head()) == (self.format, 0)
        assert bring("--apply") | {"applied": False, "id": None} == preview
        assert contents(sample) == before

    def test_a_second_import_adds_nothing(self, bring, imported):
        head = imported.head()
        assert (bring("--apply")["id"], imported.head()) == (None, head)
        assert imported.verify().ok

    def test_it_is_undone_as_one_step_and_can_then_be_done_again(self, machine, bring, imported):
        before = held(imported)
        imported.dream()
        machine.cli("undo", next(imported.replay(types=["import"])).batch)
        assert not any(any(project.values()) for project in held(imported).values())
        assert (imported.search("invoice database"), imported.recall().text) == ([], "")
        bring("--apply")
        assert held(imported) == before

    def test_no_secret_is_kept(self, machine, imported, expected):
        secrets = [
            each["text"].removeprefix("postgres://app:")[:18] for each in expected["fake_secrets"]
        ]
        assert [each for each in secrets if each.encode() in machine.bytes_on_disk()] == []

    def test_what_was_deleted_does_not_return_even_in_a_dream(self, imported):
        imported.dream()
        asked = imported.recall(f"Do we send overdue reminders to {self.gone} first?").text
        live = [each.text for each in (*imported.beliefs(), *imported.inbox())]
        assert self.gone not in str([asked, imported.recall().text, live])

    @pytest.mark.parametrize("by_meaning", [False, True])
    def test_its_question_gets_the_current_answer_alone(self, request, bring, by_meaning):
        if by_meaning:
            request.getfixturevalue("embedder")
        bring("--apply")
        (memory := Memory.open()).dream()
        told = memory.recall("Which database do we store invoices in?").text
        assert "PostgreSQL 16" in told
        assert "MySQL 8" not in told + memory.recall().text

    def test_files_as_people_have_them_give_the_same(self, machine, bring, imported, sample):
        for file in (each for each in sample.rglob("*") if each.suffix in TEXT):
            text, stat = file.read_text(), file.stat()
            if file.suffix == ".jsonl":
                text = text.replace('{"id"', '{"new": [1], "id"').replace('Z"', '"')
                text = text.replace("\n", "\n\n") + '{"id": "cut of'
            file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
            os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        result = bring("--apply", "--home", machine.root / "other")
        assert all("line" in each and "cut off" in each for each in result["unread"])
        assert held(Memory.open(machine.root / "other")) == held(imported)
