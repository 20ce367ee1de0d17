import json
from collections import Counter
from pathlib import Path

import pytest

from kit import texts
from munshi import Memory
from switching import Contract, held, with_status

STATUSES = {"deprecated": "archived"}


class Records(Contract):
    samples = Path(__file__).with_name("samples")

    def test_records_keep_their_scope_status_and_successor(self, imported, expected):
        (identity,) = (each for each in imported.inbox() if each.stated.claim.kind == "identity")
        assert identity.text not in with_status(imported, "active")
        imported.accept(identity.id)
        for record in expected["active"]:
            memory = imported.named(record["scope"].get("project", "ledgerly"))
            (belief,) = (each for each in memory.beliefs() if each.text == record["statement"])
            assert (belief.status, belief.scope == "global") == (
                "active",
                record["scope"]["type"] == "global",
            )
        named = {each.text: each for each in imported.beliefs(all=True)}
        old = named[expected["superseded_with_pointer"][0]["statement"]]
        current = named[expected["question"]["current"]]
        assert (old.superseded_by, f"{old.at:%F} {old.ended:%F}") == (
            current.id,
            "2026-11-02 2026-11-09",
        )
        for record in expected["other_inactive"][1:]:
            assert named[record["statement"]].status == STATUSES.get(
                record["status"], record["status"]
            )
        assert Counter(b.kind == "question" for b in named.values()) == {
            True: expected["store"]["inquiries"],
            False: expected["store"]["records"] - 2,  # One is deleted, and one is trailmap's.
        }
        assert texts(imported.inbox()) == expected["pending_candidates"]
        oldest_rule = next(belief for belief in imported.beliefs() if belief.number)
        assert f"{oldest_rule.affirmed:%F}" == "2026-11-12"  # It was reinforced then.
        assert imported.why(current.id).episodes or "redacted" in self.source
        assert imported.dream().episodes == 0

    def test_the_purged_words_are_nowhere(self, machine, imported):
        assert b"Quintela" not in machine.bytes_on_disk()


class TestFolder(Records):
    source, format = "pi-memory", "pi-memory"

    def test_applicability_tasks_and_the_daily_log_carry_over(self, imported, expected):
        (limited,) = (each for each in imported.beliefs() if each.unless)
        assert list(limited.unless) == expected["negative_scope"][0]["does_not_apply_when"]
        pad = expected["store"]["scratchpad"]
        tasks = {(task.text, task.done) for task in imported.tasks(all=True)}
        assert tasks == {(pad["open"][0], False), (pad["done"][0], True)}
        notes = imported.session("daily-2026-11-02")
        assert [f"{each.at:%F %R}" for each in notes] == ["2026-11-02 00:00", "2026-11-02 09:08"]

    def test_a_candidate_accepted_and_a_task_done_in_pi_follow(
        self, bring, imported, sample, expected
    ):
        (rule,), root = expected["pending_candidates"], sample / "pi-memory"
        scope = {"type": "project", "project": "ledgerly"}
        with (root / "memory/projects/ledgerly.jsonl").open("a") as file:
            file.write(
                json.dumps({"id": "mem_corr_1794733320000_w59j", "statement": rule, "scope": scope})
            )
        (root / "scratchpad.md").write_text("- [X] Backfill VAT ids for old customers")
        bring("--apply")
        assert (texts(imported.beliefs()).count(rule), len(imported.inbox())) == (1, 1)
        assert imported.tasks() == []

    def test_a_patch_that_waits_is_proposed_or_named(self, machine, bring, sample, expected):
        def record(name, statement):
            scope = {"type": "project", "project": "ledgerly"}
            return {"id": name, "statement": statement, "scope": scope}

        (rule,), folder = expected["pending_candidates"], sample / "pi-memory/patches"
        added, better = "Always sign release tags.", "Always run the tests twice."
        purged, candidate = "mem_20261104090800_gjdd", "cap_corr_1794733320000_w59j"
        steps = [
            {"op": "add", "record": record("a", added)},
            {"op": "supersede", "target_id": "mem_manual_1", "to_record": record("b", better)},
            {"op": "decay", "target_id": "mem_manual_1"},
            {"op": "add", "candidate_id": candidate, "record": record("c", f"Again: {rule}")},
            {"op": "add", "record": record(purged, "Write to Marta Quintela.")},
            {"op": "supersede", "target_id": purged, "to_record": record("d", "Ring Quintela.")},
        ]
        (folder / "waits.json").write_text(json.dumps({"status": "proposed", "ops": steps}))
        (folder / "cut.json").write_text('{"status": "prop')
        cut, decay = bring("--apply")["unread"]
        assert ("cut.json" in cut, "waits.json: step 3, a decay" in decay) == (True, True)
        waiting = [each for each in Memory.open().inbox() if each.stated.claim.kind != "identity"]
        assert sorted(texts(waiting)) == sorted([rule, added, better])
        assert b"Quintela" not in machine.bytes_on_disk()
        assert bring("--apply")["id"] is None


class TestTrustedBundle(Records):
    source, format, options = "bundle.json", "pi-governance", ("--trust",)


class TestTrustedRedactedBundle(TestTrustedBundle):
    source = "bundle.redacted.json"


class TestStrangersBundle(Contract):
    samples, source, format = Records.samples, "bundle.json", "pi-governance"

    def test_its_question_gets_the_current_answer_alone(self, imported, expected):
        question = expected["question"]
        assert (imported.beliefs(all=True), imported.recall(question["ask"]).text) == ([], "")
        for proposal in imported.inbox():
            imported.accept(proposal.id)
        told = imported.recall(question["ask"]).text
        assert (question["current"] in told, "MySQL 8" in told) == (True, False)
        assert with_status(imported, "superseded") == set(question["outdated"])
        assert len(with_status(imported, "contested")) == 1
        assert imported.verify().ok

    def test_trusting_it_later_settles_what_waited(self, bring, imported, expected):
        bring("--apply", "--trust")
        assert (len(imported.inbox()), len(imported.beliefs(all=True))) == (2, 11)

    def test_an_agent_cannot_trust_it(self, machine, sample, monkeypatch):
        monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
        assert (
            "only a person" in machine.cli("import", sample / self.source, "--trust", code=1).stderr
        )


def test_the_rust_dialect(machine):
    def record(name, claim, **more):
        scope = {"level": "project", "key": "shop"}
        about = {
            "class": "project_state",
            "scope": scope,
            "created_at": "2026-03-01T10:00:00.123456789Z",
        }
        return {"schema_version": 1, "id": name, "claim": claim, **about, **more}

    proposed = record("d", "The till opens at nine.")
    bundle = {
        "schema_version": 1,
        "all_namespaces": False,
        "records": [
            record("a", "The queue is Redis.", status="superseded"),
            record("b", "The queue is NATS.", supersedes=["a"], memory_kind=None),
            record("c", "The door code is quince.", status="tombstoned"),
        ],
        "patches": [
            {
                "id": "p",
                "status": "deferred",
                "operation": "propose_record",
                "proposed_record": proposed,
            },
            {"id": "q", "status": "proposed", "operation": "contest_record", "target_id": "b"},
        ],
        "evidence": [{"id": "e", "record_id": "b", "source_excerpt": "we moved to NATS"}],
        "events": [{"id": "x", "message": "redacted event message"}],
    }
    (path := machine.root / "export.json").write_text(json.dumps(bundle))
    assert "patch q" in machine.json("import", path, "--trust", "--apply")["unread"][0]
    memory = Memory.open()
    old, new = memory.beliefs(all=True)
    assert (old.superseded_by, new.kind, new.evidence[0].quote) == (
        new.id,
        "fact",
        "we moved to NATS",
    )
    assert (texts(memory.inbox()), b"quince" in machine.bytes_on_disk()) == (
        [proposed["claim"]],
        False,
    )


# What PI's published schemas and its importers ask of a record.
RECORD = {
    "class": {"preference", "correction", "workflow", "requirement", "observation"},
    "status": {"active", "contested", "superseded", "tombstoned"},
    "layer": {"l1_identity", "l2_playbook"},
    "memory_kind": {"fact", "event", "instruction", "task"},
    "trust_class": {"direct_user_instruction", "agent_inference", "human_review", "unknown"},
    "durability": {"project", "long_term"},
}


@pytest.mark.parametrize("redacted", [False, True])
def test_an_export_is_a_bundle_that_pi_takes_and_redaction_says_what_went(machine, redacted):
    machine.prompt("From now on, always use tabs. It is what Accounts want.")
    machine.cli("import", Records.samples / "pi-memory", "--map", "ledgerly=.", "--apply")
    done = machine.cli("export", "--format", "pi-governance", *["--redacted"][:redacted])
    bundle = json.loads(done.stdout)
    assert (bundle["schema_version"], bundle["events"]) == (1, [])
    assert bundle["redacted"] is bundle["redaction"]["enabled"] is redacted
    for record in bundle["records"]:
        assert all(isinstance(record[key], str) for key in ("id", "namespace", "claim"))
        assert all(record[key] in allowed for key, allowed in RECORD.items())
    assert all({"id", "namespace", "operation", "status"} <= {*p} for p in bundle["patches"])
    private = [bool(bundle["evidence"]), bool(bundle["patches"]), str(machine.root) in done.stdout]
    assert (private, "Removed" in done.stderr) == ([not redacted] * 3, redacted)

    (path := machine.root / "bundle.json").write_text(done.stdout)
    machine.cli("import", path, "--trust", "--apply", "--home", machine.root / "new")
    ours, theirs = (held(Memory.open(home)) for home in (machine.home, machine.root / "new"))
    assert {name: each["beliefs"] for name, each in theirs.items()} == {
        name: each["beliefs"] for name, each in ours.items()
    }
