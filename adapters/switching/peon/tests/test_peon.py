"""peon-mem's tools, from a real `munshi mcp` process."""

import json
import re
from pathlib import Path

from kit import texts
from mcp_host import Person, assert_schemas_match, launch
from munshi import Memory, Turn

SAMPLE = Path(__file__).parent / "samples" / "peon-mem.tools.json"
EVENT = "id sessionId type content createdAt"
BELIEF = "id type content normalized scope status score source entities createdAt updatedAt"
ROUNDING = "We decided to round invoice totals half-even."


def shaped(value, keys):
    assert set(value) == set(keys.split())
    return value


def test_every_tool_takes_and_gives_what_peon_mem_does(machine):
    memory, person = Memory.open(), Person()
    memory.at(machine.folder("blog")).remember("The blog prints no invoice.")
    with launch(machine, "peon", person=person) as host:
        assert_schemas_match(host, SAMPLE)
        here = {"projectPath": str(machine.project)}
        record_a_session(host, memory, person, here)
        consolidate(host, memory, here)
        ask(host, memory, here)
        go_global(host, memory, person, here)
        judge(host, here)
        assert host.called == set(host.tools)


def record_a_session(host, memory, person, here):
    empty = host.json("maybe_process_memory", **here, trigger="start")
    assert (empty["status"], empty["decision"]["reason"]) == ("skipped", "empty_memory")
    started = host.json("start_session", **here, client="codex")
    session = {"sessionId": started["sessionId"]}
    assert started == session | here

    message = host.json("record_message", **session, role="user", content="Look at the ledger")
    assert memory.episode(shaped(message, f"{EVENT} role")["id"]).standing == "agent"
    event = host.json("record_event", **session, type="decision", content=ROUNDING)
    assert shaped(event, EVENT)["type"] == "decision"
    assert texts(memory.beliefs()) == [ROUNDING]

    tabs = {"type": "preference", "content": "Never use tabs."}
    assert "munshi accept" in host.json("record_event", **session, **tabs)["note"]
    person.chooses("accept")
    shaped(host.json("record_event", **session, **tabs), EVENT)
    assert "Never use tabs." in texts(memory.beliefs())

    ended = host.json("end_session", **session)
    assert shaped(ended, "id projectPath client cwd startedAt endedAt")["client"] == "codex"
    assert "start_session" in host.refusal("end_session", sessionId="unknown")


def consolidate(host, memory, here):
    idle = host.json("maybe_process_memory", **here, trigger="idle")
    decision = shaped(idle, "status decision")["decision"]
    shaped(decision, "action reason trigger rawChars newChars flushMinChars estimatedTokens")
    assert decision["reason"] == "below_threshold"

    memory.log("The work is done", "assistant")
    due = host.json("maybe_process_memory", **here, trigger="idle")
    assert (due["status"], due["decision"]["reason"]) == ("processed", "threshold_reached")
    forced = host.json("maybe_process_memory", **here, trigger="manual", force=True)
    assert shaped(forced, "status decision result")["decision"]["reason"] == "forced"

    memory.import_turns([Turn(text="We decided to use Redis for the cache.", role="user")])
    done = host.json("process_memory", **here, aiResult={"decisions": ["Dropped, as in peon-mem"]})
    shaped(done, "status model estimatedTokens applied stats capped")
    shaped(done["stats"], "operationsEmitted superseded obsoleted recordsAdded merged")
    assert done["stats"]["recordsAdded"] == 1
    assert "Redis" in done["applied"]["decisions"][0]


def ask(host, memory, here):
    context = host.call("get_context", **here, query="invoice")
    sections = dict(re.findall(r"^## (.*)\n((?s:.*?))(?=\n## |\Z)", context, re.MULTILINE))
    headings = "Summary, Memory, Decisions, Preferences, Open questions, Artifacts, Timeline"
    assert ", ".join(sections) == headings
    assert ROUNDING in sections["Decisions"].splitlines()[1]
    assert "tabs" in sections["Preferences"]

    brain = host.call("inspect_brain", **here)
    assert re.search("(?s)Active: 3.*Graph nodes: .*preview.*tabs", brain)
    found = host.call("search_memory", **here, query="invoice")
    assert re.search(rf"- \[decision\] {ROUNDING}\nwhy: ", found)

    old = memory.remember("The bus is blue.").belief
    memory.archive(old.id)
    built = host.json("build_injection", **here, query="round invoice totals", includeInactive=True)
    shaped(built, "preview selected omitted totalChars maxChars")
    shaped(built["selected"][0], "id scope type status score whySelected source chars")
    omitted = shaped(built["omitted"][-1], "id scope type status score reason")
    assert (omitted["id"], omitted["reason"]) == (old.id, "suppressed_status")
    assert ROUNDING in built["preview"]
    tight = host.json("build_injection", **here, maxChars=300)
    assert tight["totalChars"] <= 300
    assert {each["reason"] for each in tight["omitted"]} == {"max_chars"}

    def projects(**arguments):
        found = host.call("query_projects", query="invoice", **arguments)
        return set(re.findall(r"- \[(\w+) · \w+\] ", found))

    assert projects() == {"blog", "shop"}
    assert projects(**here) == {"shop"}
    assert projects(excludeProjectPath=here["projectPath"]) == {"blog"}


def go_global(host, memory, person, here):
    laptop = {"type": "fact", "content": "The laptop runs Debian.", "importance": 0.9}
    person.chooses("later")
    waiting = host.json("remember_global", memory=laptop, source={"kind": "manual"})
    assert shaped(waiting, f"{BELIEF} note")["status"] == "pending"
    assert host.json("search_global_memory") == []

    person.chooses("accept")
    saved = shaped(host.json("remember_global", memory=laptop), BELIEF)
    assert (saved["status"], saved["score"]["importance"]) == ("active", 0.9)
    assert memory.why(saved["id"]).belief.scope == "global"
    assert host.json("remember_global", memory=laptop)["id"] == saved["id"]

    (found,) = host.json("search_global_memory", query="debian", type="fact", status="active")
    assert shaped(found, BELIEF)["normalized"] == "the laptop runs debian"
    assert host.json("search_global_memory", query="zebra") == []
    assert host.json("search_global_memory", type="decision") == []
    assert host.json("import_global_memory", **here) == [found]


def judge(host, here):
    report = host.json("quality_report", **here)
    shaped(report, "inputCount outputCount records duplicates conflicts staleIds promotedIds")
    assert (report["inputCount"], report["staleIds"], len(report["promotedIds"])) == (4, [], 1)
    assert len(host.json("quality_report", **here, staleAfterDays=-1e300)["staleIds"]) == 4

    missing = {"id": "kafka", "content": "Events go through Kafka"}
    score = host.json("evaluate_project", **here, expectedMemories=[ROUNDING, missing])
    shaped(
        score,
        "expectedCount observedItemCount matchedExpectedCount matchedObservedItemCount recall "
        "coverage missingExpectedItems unexpectedNoisyItems matches costSummary",
    )
    assert (score["recall"], score["coverage"]) == (0.5, 0.25)
    assert score["missingExpectedItems"] == [missing]


def test_a_session_outlives_the_server_and_obeys_the_capture_switch(machine, memory):
    blog = machine.folder("blog")
    started = memory.call(
        "start_session", {"projectPath": str(blog), "client": "c"}, toolset="peon"
    )
    turn = {"sessionId": json.loads(started.text)["sessionId"], "role": "user", "content": "Hello"}
    assert not Memory.open().call("record_message", turn, toolset="peon").failed
    assert texts(memory.at(blog).session(turn["sessionId"]))[-1] == "Hello"
    memory.at(blog).switch_capture(False)
    assert "capture is off" in memory.call("record_message", turn, toolset="peon").text
