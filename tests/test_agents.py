"""What holds for every agent adapter, and for one that a stranger writes."""

import json
import re
import time
import uuid

import pytest

import copilot
from kit import ROOT, context
from munshi import Memory
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.hook.handler import Handler
from munshi.hook.request import Request

RULE = "Never deploy on Fridays."
DECISION = "We decided to round invoice totals half-even, because the bank does."
AGENTS = ["claude-code", "codex", "copilot-cli", "cursor", "gemini-cli", "hermes", "opencode", "pi"]


def payloads(agent, folder, session, prompt, reply, headless=False):
    """A session's start, a prompt and a reply, as that host sends them."""
    common = {"session_id": session, "cwd": str(folder)}
    key, transcript = "hook_event_name", None if headless else str(folder / "rollout.jsonl")
    match agent:
        case "claude-code" | "codex":
            common |= {"transcript_path": transcript}
            events = {"SessionStart": {}, "UserPromptSubmit": {"prompt": prompt}}
            events["Stop"] = {"last_assistant_message": reply}
        case "gemini-cli":
            events = {"SessionStart": {}, "BeforeAgent": {"prompt": prompt}}
            events["AfterAgent"] = {"prompt_response": reply}
        case "cursor":
            common |= {"workspace_roots": [str(folder)]}
            events = {"sessionStart": {}, "beforeSubmitPrompt": {"prompt": prompt}}
            events["afterAgentResponse"] = {"text": reply}
        case "hermes":
            key, common = "event", {"session": session, "headless": headless}
            events = {"start": {}, "prompt": {"prompt": prompt}, "turn": {"reply": reply}}
        case "copilot-cli":
            return copilot.conversation(folder, session, prompt, reply)
        case "opencode":
            key = "type"
            common |= {"session": session, "mode": "run" if headless else "tui"}
            events = {"start": {}, "prompt": {"parts": [{"type": "text", "text": prompt}]}}
            events["reply"] = {"parts": [{"type": "text", "text": reply}]}
        case "pi":
            key = "type"
            common |= {"session": session, "mode": "print" if headless else "tui"}
            events = {"session_start": {}, "input": {"text": prompt}}
            events["agent_end"] = {"messages": [{"role": "assistant", "content": reply}]}
    return [common | {key: event} | fields for event, fields in events.items()]


def converse(machine, agent, prompt, reply="", **options):
    """One turn of a new session. Returns all that the agent was told."""
    sent = payloads(agent, machine.project, uuid.uuid4().hex, prompt, reply, **options)
    answers = [machine.hear(agent, each) for each in sent]
    return "\n".join(context(each) or each.get("additional_context", "") for each in answers)


def test_these_are_all_the_agents(machine):
    assert sorted(Engine(Home(machine.home), {}).plugins.agents) == AGENTS


@pytest.mark.parametrize("agent", AGENTS)
def test_twenty_turns_of_echoing_an_injection_add_no_belief_and_no_evidence(machine, agent):
    def believed():
        machine.cli("dream")
        return {each.id: each.evidence for each in Memory.open().beliefs()}

    machine.prompt(f"{RULE} {DECISION}")
    before, told = believed(), ""
    assert len(before) == 2
    for _ in range(20):
        # The user pastes the block back, and the model repeats it with and without its frame.
        unframed = re.sub(r"(?m)^===.*", "", told)
        question = f"How do we round invoice totals?\n{told}"
        told = converse(machine, agent, question, f"{told}\n{unframed}\n{DECISION}")
        assert RULE in told
    assert believed() == before
    assert machine.json("inbox") == machine.json("status")["problems"] == []


@pytest.mark.parametrize("agent", ["codex", "hermes", "opencode", "pi"])
@pytest.mark.parametrize(
    ("setting", "headless", "holds"),
    [("agent", True, False), ("agent", False, True), ("user", True, True)],
)
def test_a_setting_keeps_a_scripts_prompt_from_becoming_a_rule(
    machine, agent, setting, headless, holds
):
    machine.configure(review__headless=setting)
    converse(machine, agent, RULE, headless=headless)
    assert [each["text"] for each in machine.episodes()] == [RULE]
    assert [each["text"] for each in machine.json("beliefs")] == [RULE] * holds


def test_the_manuals_adapter_works_and_keeps_within_its_hosts_cap(machine):
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/agents.md").read_text(), re.DOTALL)
    exec(source, names := {})
    quill = names["Quill"]()
    quill.most_bytes, quill.briefs_with_prompt = 1000, True
    for number in range(20):
        machine.cli("remember", f"Never touch the folder vault{number} on a weekday.")
        machine.cli("remember", f"Invoice totals in ledger{number} are rounded to {number} places.")
    engine = Engine(Home(machine.home), {"MUNSHI_EMBEDDER": "off"})
    engine.plugins.agents["quill"] = quill
    payload = machine.payload("Prompt", prompt="How are invoice totals rounded in ledger3?")
    request = Request((0, 1, 0), "quill", "nonce", time.time(), str(machine.project), {}, payload)
    answer = Handler(engine, request, float("inf"), by_meaning=False).answer()
    told = context(json.loads(answer))
    assert told.count("=== Munshi memory") == 2
    assert len(told.encode()) <= 1000
