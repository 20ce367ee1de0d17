import json
import math
import os
import time
from datetime import UTC, datetime, timedelta

from kit import eventually
from munshi import Checked, Memory
from munshi_health import audits

BROKEN = [Checked(name="spool", ok=False, detail="it waits", remedy="Mend it.")]


def a_day(memory, clock, *, work=True, checks=()):
    clock.advance(hours=12)
    if work:
        memory.log("From now on, always use tabs.", "user", session=str(clock.now), agent="pi")
        memory.recall(agent="pi", session=str(clock.now))
    clock.advance(hours=12)
    audits.save(memory.home, today := audits.run(memory, list(checks)))
    return today


def test_it_counts_what_hooks_did_and_is_saved(machine):
    assert machine.json("audit")["verdict"] == "idle"
    machine.prompt("From now on, always store money as cents.")
    machine.reply("Noted.")
    machine.start("two")
    machine.cli("import", machine.write_turns({"text": "old news", "role": "user"}), "--apply")
    audit = machine.json("audit")
    day = audit["activity"]
    assert (audit["verdict"], day["by_agent"], day["sessions"]) == (
        "healthy",
        {"claude-code": 2},
        1,
    )
    assert (day["prompts"], day["injections"], day["beliefs"], day["tokens"]) == (1, 1, 1, 0)
    assert day["p95_ms"] >= day["median_ms"] > 0
    machine.hear("claude-code", b"not JSON")
    assert "Degraded: 1 problem was" in machine.cli("audit").stdout
    assert [each["verdict"] for each in machine.json("audit", "--list")] == [
        "idle",
        "healthy",
        "degraded",
    ]
    assert b"cents" not in audits.audits_file(machine.home).read_bytes()


def test_the_trend_is_of_the_days_before(memory, clock):
    days = [a_day(memory, clock, work=work) for work in (True, True, False, False)]
    assert (days[0].trend, days[2].trend["recorded"], days[3].trend["recorded"]) == ({}, 1, 0.7)


def test_a_soak_is_in_progress_then_passes_and_a_failure_counts_until_it_is_old(memory, clock):
    def soak(**how):
        return audits.soak(memory, 3, a_day(memory, clock, **how))

    assert [soak().verdict for _ in range(4)] == ["IN PROGRESS"] * 3 + ["PASSED"]
    assert "spool failed" in soak(checks=BROKEN).reasons[0]
    assert [soak().verdict for _ in range(3)] == ["FAILED", "FAILED", "PASSED"]
    assert [soak(work=False) for _ in range(3)][-1].reasons == ["nothing was recorded in 3 days"]


def test_the_exit_code_follows_the_soak_and_half_a_record_spoils_no_other(machine):
    assert machine.cli("audit", "--days", 7).stdout.startswith("IN PROGRESS")
    with audits.audits_file(machine.home).open("ab") as file:
        file.write(b'\n{"at": "20')
    assert "saving an audit failed" in machine.cli("audit", "--days", 7, code=1).stdout
    assert len(machine.json("audit", "--list")) == 3


def test_the_daemon_makes_up_a_missed_one_as_it_starts(machine, daemon):
    machine.cli("audit")
    os.utime(file := audits.audits_file(machine.home), (time.time() - 3 * 86_400,) * 2)
    machine.cli("daemon", "start")
    eventually(lambda: file.read_text().count("verdict") == 2)
    assert json.loads(file.read_text().rpartition("\n")[2])["verdict"] == "idle"


def test_one_of_a_thing_is_singular(machine):
    machine.prompt("Why is the bus late?")
    assert "1 turn in 1 session " in machine.cli("audit").stdout


def test_the_bill_gives_added_tokens_beside_dreams_by_day_and_project(machine, model, clock):
    clock.now = datetime.now(UTC) - timedelta(days=2)
    shop = Memory.open(clock=clock, plugins=[model])
    shop.remember("Never use pip.", everywhere=True)
    shop.log("We talked about how the invoice totals should be rounded.", "user")
    briefing, dream = shop.recall(agent="pi").text, shop.dream()
    clock.advance(days=1)
    (till := shop.at(machine.folder("till"))).log("Good morning.", "user")
    warning = till.conversation().action(command="pip list")
    machine.configure(provider__name="")
    added = [math.ceil(len(text) / 4) for text in (warning, briefing)]
    assert min(*added, dream.tokens) > 0

    bill = machine.json("audit")["bill"]
    figures = [(c["project"], c["added_tokens"], c["dream_tokens"]) for c in bill["by_project"]]
    assert figures == [("shop", added[1], dream.tokens), ("till", added[0], 0)]
    assert [cost["added_tokens"] for cost in bill["by_day"]] == added
    assert (len(bill["by_day_and_project"]), bill["total"]["added_tokens"]) == (2, sum(added))
    assert "estimated at 4 characters" in machine.cli("audit").stdout
    assert machine.json("audit", "--days", 1)["bill"]["by_day"] == []
    assert b"till" not in audits.audits_file(machine.home).read_bytes()
