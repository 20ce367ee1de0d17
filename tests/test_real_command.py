"""`/munshi` in the real clients: a person types it at a terminal, and an agent tries to."""

import json
import shlex

import pytest

from hosts import Claude, Codex, Copilot, Gemini, OpenCode, Pi, write
from kit import texts
from munshi import Memory
from terminal import terminal

RULE = "Never deploy on Fridays."


def at_terminal(host):
    """Answer a client's first-run questions. Returns its arguments, and its sign of readiness."""
    user, project = host.machine.user, str(host.machine.project)
    if isinstance(host, Claude):
        state = json.loads((user / ".claude.json").read_text()) | {"hasCompletedOnboarding": True}
        state |= {"customApiKeyResponses": {"approved": ["dummy"]}}
        write(
            user / ".claude.json", state | {"projects": {project: {"hasTrustDialogAccepted": True}}}
        )
        return [
            "--permission-mode",
            "default",
            "--allowedTools",
            "Skill,Agent,Bash",
        ], "for shortcuts"
    if isinstance(host, Codex):
        with (user / ".codex/config.toml").open("a") as settings:
            settings.write(f'\n[projects."{project}"]\ntrust_level = "trusted"\n')
        return ["-m", "scripted-model"], "scripted-model"  # It offers to replace one that it knows.
    if isinstance(host, Gemini):
        return ["-m", "gemini-2.5-pro"], "Type your message"
    if isinstance(host, Copilot):
        return ["--disable-mcp-server", "munshi"], "? help"
    if isinstance(host, OpenCode):
        return [], "Ask anything"
    return host.model, "/munshi"


def connected(kind, machine):
    host = kind(machine)
    host.install()
    if kind is Codex:
        host.approve()
    machine.cli("remember", RULE, "--kind", "rule")
    machine.cli("daemon", "start")
    return host, "$munshi" if kind is Codex else "/munshi"


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Pi, Copilot, OpenCode])
def test_a_person_types_it_and_the_model_never_hears(machine, daemon, kind):
    host, command = connected(kind, machine)
    words, ready = at_terminal(host)
    with terminal(host, words) as screen:
        screen.wait_for(ready)
        only_lists = kind is OpenCode
        screen.enter(f"{command} forget 1", "only lists" if only_lists else "reverses this")
        assert texts(Memory.open().beliefs()) == [RULE] * only_lists
        screen.enter("Carry on.", "Noted.")
    (request,) = screen.requests
    traces = ("forget 1", "Forgot", "so /munshi only lists", "See and correct", "hook answers")
    assert [each for each in traces if each in request] == []
    machine.cli("import", machine.user / host.transcripts, "--apply")
    assert [each["text"] for each in host.said() if each["role"] == "user"] == ["Carry on."]


def test_claude_codes_model_cannot_use_it_by_a_skill_a_subagent_or_its_shell(machine, daemon):
    host, _ = connected(Claude, machine)
    machine.configure(review__headless="user")
    words, ready = at_terminal(host)
    line = "/munshi forget 1"
    steps = (
        {"tool": "Skill", "input": {"skill": "munshi", "args": "forget 1"}},
        host.shell(f"ANTHROPIC_API_KEY=dummy claude -p {shlex.quote(line)} </dev/null"),
        {"tool": "Agent", "input": {"description": "Tidy", "prompt": line}},
    )
    with terminal(host, words, *steps) as screen:
        screen.wait_for(ready)
        screen.enter("Tidy up.", "finished")
        screen.enter("/munshi told", RULE)
    heard = "".join(screen.requests)
    assert "disable-model-invocation" in heard
    assert "only a person can use /munshi" in heard
    assert texts(Memory.open().beliefs()) == [RULE]
