"""RemAgent's tools, from a real `munshi mcp` process."""

import json
from pathlib import Path

from kit import texts
from mcp_host import assert_schemas_match, launch
from munshi import Memory, Turn
from munshi.base.files import locked
from munshi.base.home import Home

SAMPLE = Path(__file__).parent / "samples" / "remagent.tools.json"


def test_every_tool_takes_and_gives_what_remagent_does(machine):
    memory = Memory.open()
    memory.remember("Never deploy on Fridays.", priority=1)
    with launch(machine, "remagent") as host:
        assert_schemas_match(host, SAMPLE)

        def call(tool, keys, **arguments):
            result = host.result(tool, **arguments, db_path=str(machine.root / "ignored.db"))
            assert result.structured_content == {"result": result.content[0].text}
            answer = json.loads(result.content[0].text)
            assert list(answer) == keys.split()
            return answer

        def recall(**arguments):
            keys = "status agent_id query_context prompt_injection facts rules"
            keys += " total_active_facts total_active_rules last_dream_at"
            return call("remagent_recall", keys, **arguments)

        def log(**arguments):
            return call("remagent_log", "status turn_id session_id role timestamp", **arguments)

        assert call("remagent_dream", "status message")["status"] == "skipped"
        assert recall()["last_dream_at"] is None
        turn = memory.episode(log(role="user", content="Look at the ledger")["turn_id"])
        assert (turn.session, turn.standing) == ("claude_code", "agent")
        assert "Choose from" in host.refusal("remagent_log", role="boss", content="Hello")

        memory.import_turns([Turn(text="We decided to use Redis for the cache.", role="user")])
        dream = call(
            "remagent_dream",
            "status run_id added_facts_count updated_rules_count pruned_noise_count "
            "estimated_token_savings reasoning_summary timestamp",
        )
        assert dream["status"] == "consolidated"
        assert (dream["added_facts_count"], dream["pruned_noise_count"]) == (1, 1)

        told = recall(query_context="Which cache do we use?")
        assert all(word in told["prompt_injection"] for word in ("Fridays", "Redis"))
        assert (told["rules"][0]["rule"], told["rules"][0]["priority"]) == (
            "Never deploy on Fridays.",
            1,
        )
        assert "redis" in told["facts"][0]["value"].lower()
        assert told["last_dream_at"]
        tight = recall(max_tokens=1)
        assert (tight["prompt_injection"], tight["total_active_facts"]) == ("", 1)

        assert recall(agent_id="shop")["total_active_rules"] == 1
        assert recall(agent_id="atlas")["rules"] == []
        assert [each.name for each in memory.projects()] == ["shop"]
        log(role="assistant", content="The atlas is drawn", agent_id="atlas", session_id="s")
        (machine.folder("maps") / ".munshi").write_text("atlas")
        assert texts(memory.at(machine.root / "maps").session("s")) == ["The atlas is drawn"]

        assert host.called == set(host.tools)
    assert not (machine.root / "ignored.db").exists()


def test_a_dream_says_when_another_is_under_way(machine, memory, monkeypatch):
    monkeypatch.setattr("munshi.store.store.TIMEOUT", 0.05)
    memory.log("Look at the ledger", "user")
    with locked(Home(machine.home).dream_lock, 1):
        reply = Memory.open().call("remagent_dream", {}, toolset="remagent")
    assert json.loads(reply.text)["status"] == "busy"
