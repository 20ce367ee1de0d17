import json
from collections import Counter
from pathlib import Path

from kit import texts
from munshi import Memory
from munshi_peon.shapes import type_of
from switching import Contract, with_status

MEMORIES = "projects/ledgerly/.peon/brain/memories.jsonl"


class TestBrain(Contract):
    samples, source, format = Path(__file__).with_name("store"), "projects/ledgerly", "peon-mem"
    options = ("--map", "ledgerly=.")

    def test_beliefs_keep_their_type_status_successor_pin_and_date(self, imported, expected):
        facts, beliefs = expected["projects"]["ledgerly"], imported.beliefs(all=True)
        named = {each.text: each for each in beliefs}
        assert Counter(map(type_of, beliefs)) == facts["by_type"]
        assert Counter(each.status for each in beliefs) == facts["by_status"]
        assert with_status(imported, "active") == set(facts["active_contents"])
        old, (obsolete,) = (
            named[facts["superseded_with_pointer"][0]["content"]],
            facts["obsolete_superseded_without_pointer"],
        )
        assert old.superseded_by == named[expected["question"]["current"]].id
        assert (f"{old.at:%F}", f"{old.ended:%F}") == ("2026-11-02", "2026-11-09")
        assert old.text in texts(imported.beliefs(as_of="2026-11-05"))
        assert named[obsolete["content"]].status == "archived"
        conflicted, summarized = (named[each["content"]] for each in facts["other_inactive"])
        assert (conflicted.status, summarized.note) == ("archived", "merged")
        assert [each.text for each in beliefs if each.pinned] == [facts["pinned"][0]["content"]]
        assert texts(imported.why(old.id).episodes) == [f"We decided: {old.text}"]

    def test_sessions_carry_over_and_only_what_is_past_the_cursor_is_dreamt(
        self, imported, expected
    ):
        facts, sessions = expected["projects"]["ledgerly"], imported.sessions()
        bookends = 2 * facts["sessions"]  # The events that only start or end one.
        assert (len(sessions), sessions[-1].agent) == (facts["sessions"], "claude-code")
        assert (
            sum(each.episodes for each in sessions)
            == facts["messages"] + facts["events"] - bookends
        )
        assert sessions[-1].files == ["/home/dev/src/ledgerly/src/ledgerly/tax.py"]
        dream = imported.dream()
        assert dream.episodes == facts["raw_entries_after_cursor"] - 2
        assert dream.changes == [
            "add rule: Never use naive datetimes in the billing scheduler code."
        ]

    def test_the_deleted_words_are_nowhere(self, machine, imported):
        assert b"Quintela" not in machine.bytes_on_disk()

    def test_another_project_and_the_global_brain(self, machine, imported, sample, expected):
        for source in ("home", "projects/trailmap/.peon"):
            machine.cli("import", sample / source, "--apply")
        everywhere = {each["content"] for each in expected["global_brain"]["records"]}
        assert sorted(texts(imported.beliefs(only_global=True))) == sorted(everywhere)
        trailmap = Memory.open(project=sample / "projects/trailmap")
        own = set(expected["projects"]["trailmap"]["active_contents"])
        assert (with_status(trailmap, "active"), len(trailmap.sessions())) == (own | everywhere, 1)

    def test_a_grown_brain_adds_what_is_new_and_follows_what_changed(self, bring, imported, sample):
        rows = [json.loads(line) for line in (sample / MEMORIES).read_text().splitlines()]
        port = next(each for each in rows if "8412" in each["content"])
        newer = port | {"id": "mem_fact_1", "content": "Staging is on port 9000."}
        port |= {"status": "superseded", "supersededBy": "mem_fact_1"}
        rows[0]["content"], rows[3]["pinned"] = "tax.py holds the VAT table", True
        deleted = rows.pop(1)["content"]
        (sample / MEMORIES).write_text("".join(json.dumps(row) + "\n" for row in [*rows, newer]))
        assert [bring("--apply")["beliefs"] for _ in range(2)] == [5, 0]
        named = {each.text: each for each in imported.beliefs(all=True)}
        assert named[port["content"]].superseded_by == named[newer["content"]].id
        assert (named[deleted].status, named[rows[2]["content"]].pinned) == ("forgotten", True)
        assert (named[rows[0]["content"]].status, len(named)) == ("active", 21)

    def test_what_the_user_has_forgotten_or_purged_since_stays_so(self, bring, imported):
        first, second = imported.beliefs()[:2]
        imported.forget(first.id)
        imported.purge(second.id, apply=True)
        bring("--apply")
        assert not {first.text, second.text} & with_status(imported, "active")

    def test_a_bad_line_is_named_and_not_taken_for_a_deletion(self, machine, imported, sample):
        before, file = imported.beliefs(), sample / MEMORIES
        file.write_text(file.read_text().replace('pushing to the main branch.",', "pushing"))
        said = machine.cli("import", sample / self.source, *self.options, "--apply").stderr
        assert f"{file}, line 2," in said
        assert imported.beliefs() == before
