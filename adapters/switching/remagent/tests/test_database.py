import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from munshi import Memory
from switching import Contract, contents, with_status


class TestDatabase(Contract):
    samples, source, format = Path(__file__).with_name("store"), "memory.db", "remagent"

    def test_each_agent_is_a_project_with_its_facts_and_rules(self, imported, expected):
        for agent, facts in expected["agents"].items():
            beliefs = imported.named(agent).beliefs(all=True)
            slots = {(b.entity, b.attribute, b.value): b for b in beliefs if b.kind == "fact"}

            def ours(fact, slots=slots):
                return slots[fact["entity"], fact["attribute"], fact["value"]]

            rules = [b for b in beliefs if b.kind != "fact" and b.status == "active"]
            assert (len(slots), len(rules)) == (facts["facts"], facts["rules"])
            assert [
                {"category": r.category, "priority": r.priority, "rule": r.text} for r in rules
            ] == facts["active_rules"]
            active = {each["id"]: ours(each) for each in facts["active"]}
            assert {each.status for each in active.values()} == {"active"}
            for each in facts["active"]:
                then = imported.named(agent).beliefs(as_of=ours(each).at)
                assert (
                    next(b.confidence for b in then if b.id == ours(each).id) == each["confidence"]
                )
            for old in facts["superseded_with_pointer"]:
                assert ours(old).superseded_by == active[old["superseded_by"]].id
            assert all(
                ours(x).status == "archived" for x in facts["decayed_inactive_without_pointer"]
            )

    def test_turns_follow_their_dream_and_only_the_new_one_is_dreamt(
        self, machine, imported, expected
    ):
        turns = machine.episodes()
        assert Counter(each["role"] for each in turns) == expected["turns_by_role"]
        assert len({each["session"] for each in turns}) == expected["sessions"]
        assert [each.id for each in imported.named("trailmap").sessions()] == ["d3"]
        assert imported.dream().changes == [f"add rule: {expected['unconsolidated_turns'][0]}"]

    def test_a_folder_of_its_name_later_takes_a_project_and_a_map_does_so_at_once(
        self, machine, bring
    ):
        dotfiles = machine.folder("dotfiles")
        result = bring("--apply", "--map", f"default_agent={dotfiles}", "--project", ".")
        assert [each["by"] for each in result["matches"]] == ["map", "name", "nothing"]
        assert len(Memory.open(project=dotfiles).beliefs()) == 2
        assert "MapLibre" in machine.start(folder=machine.folder("code/TrailMap"))
        machine.prompt("hello there", folder=machine.folder("code/TrailMap"))
        assert machine.start("two", folder=machine.folder("other/trailmap")) == ""
        assert bring("--apply", "--map", f"default_agent={dotfiles}")["id"] is None

    def test_a_mistyped_map_imports_nothing(self, machine, sample, ledgerly):
        refused = machine.cli(
            "import", sample / self.source, "--map", "legerly=.", "--apply", code=1
        )
        assert ("ledgerly, trailmap" in refused.stderr, ledgerly.head()) == (True, 0)

    def test_what_is_still_in_the_wal_is_read_and_epoch_times_too(self, bring, sample, ledgerly):
        rule = {"id": "r", "rule": "Always sign tags.", "updated_at": 1793610000.5}
        with closing(sqlite3.connect(sample / self.source)) as database:
            database.execute("PRAGMA journal_mode=WAL")
            change = "UPDATE memory_profiles SET rules_json = ? WHERE agent_id = 'ledgerly'"
            database.execute(change, [json.dumps([rule, {"id": "no text"}])])
            database.commit()
            before = contents(sample)
            assert "rules_json of ledgerly, item 2" in bring("--apply")["unread"][0]
            assert contents(sample) == before
        assert "Always sign tags." in with_status(ledgerly, "active")
        assert f"{ledgerly.why(1).belief.at:%F %R}" == "2026-11-02 09:00"

    def test_another_programs_database_is_refused(self, machine):
        with closing(sqlite3.connect(path := machine.root / "other.db")) as database:
            database.execute("CREATE TABLE things (name)")
        assert "cannot tell the format" in machine.cli("import", path, code=1).stderr
        named = machine.cli("import", path, "--format", "remagent", code=1)
        assert "not a sound RemAgent" in named.stderr
