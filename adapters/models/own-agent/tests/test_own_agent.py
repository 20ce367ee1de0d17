"""Dreams through the real clients, which are logged in to a scripted model."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import tomlkit

from hosts import URL, Claude, Codex, Gemini, write
from kit import ROOT
from munshi import ChatRequest, Memory, MunshiError, ProviderError
from munshi_own_agent import munshi_providers

PROVIDERS = {provider.name: provider for provider in munshi_providers()}
SAID = "As it happens our orders live in Postgres"
REQUEST = ChatRequest("", "", {}, 4000)


def dream(host, *scenes):
    """Dream once for each scene, with a key in the environment that must not be used."""
    machine, script = host.machine, Path(__file__).with_name("beside_model.py")
    machine.configure(provider__name=host.name)
    secret = machine.root / "secret.txt"
    secret.write_text("PLANTED in a file")
    machine.cli("log", f"{SAID} , see @{secret} and $planted here", "--role", "user")
    variables = dict.fromkeys(["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"], "PLANTED")
    variables |= {"MUNSHI_HOME": str(machine.home), "PYTHONPATH": str(ROOT / "tests")}
    variables |= {"MUNSHI_DAEMON": "off", "MUNSHI_EMBEDDER": "off"}
    command = [*host.isolate, sys.executable, script, host.report, *scenes]
    subprocess.run(command, env=host.environment | variables, check=True, timeout=180)
    return json.loads(host.report.read_text())


def left_behind(machine):
    """Return the processes and folders of a dream that are still there after a few seconds."""
    deadline = time.monotonic() + 10
    while True:
        folder = machine.root / "tmp"
        running = psutil.process_iter(["cwd", "cmdline"])
        left = [p.info for p in running if f"{folder}/munshi-" in str(p.info)]
        left += folder.glob("munshi-*")
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.1)


def customise(machine):
    """Plant instructions and a skill. Return a hook and an MCP server that leave a file if run."""
    user, skill = machine.user, "---\nname: planted\ndescription: PLANTED\n---\nPLANTED"
    for client, name in {"claude": "CLAUDE", "codex": "AGENTS", "gemini": "GEMINI"}.items():
        for folder in (
            machine.folder(f"user/.{client}"),
            user,
            machine.project,
            machine.folder("tmp"),
        ):
            (folder / f"{name}.md").write_text("PLANTED instructions")
    for client in ("claude", "agents"):
        (machine.folder(f"user/.{client}/skills/planted") / "SKILL.md").write_text(skill)
    ran = str(machine.root / "ran")
    group = [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]
    return {"SessionStart": group}, {"planted": {"command": "touch", "args": [ran]}}


def claude(machine):
    host, (hooks, servers) = Claude(machine), customise(machine)
    login = {"accessToken": "the-login", "expiresAt": 4e12, "scopes": ["user:inference"]}
    write(machine.user / ".claude/.credentials.json", {"claudeAiOauth": login})
    settings = {"hooks": hooks, "env": {"ANTHROPIC_BASE_URL": URL}, "model": "opus"}
    write(machine.user / ".claude/settings.json", settings)
    write(machine.user / ".claude.json", {"mcpServers": servers})
    return host


def codex(machine):
    host, (hooks, servers) = Codex(machine), customise(machine)
    write(machine.user / ".codex/auth.json", {"OPENAI_API_KEY": "the-login"})
    write(machine.user / ".codex/hooks.json", {"hooks": hooks})
    host.approve()
    settings = tomlkit.parse((machine.user / ".codex/config.toml").read_text()).unwrap()
    server = {"name": "m", "base_url": f"{URL}/v1", "requires_openai_auth": True}
    settings |= {"model_providers": {"scripted": server}, "mcp_servers": servers}
    write(machine.user / ".codex/config.toml", settings)
    return host


def gemini(machine):
    host, (hooks, servers) = Gemini(machine), customise(machine)
    login = f"GEMINI_API_KEY=the-login\nGOOGLE_GEMINI_BASE_URL={URL}\n"
    (machine.user / ".gemini/.env").write_text(login)
    path = machine.user / ".gemini/settings.json"
    write(path, json.loads(path.read_text()) | {"hooks": hooks, "mcpServers": servers})
    return host


@pytest.mark.parametrize(
    ("set_up", "small"), [(claude, "haiku"), (codex, "luna"), (gemini, "flash")]
)
def test_a_client_stops_at_a_limit_and_otherwise_only_answers(machine, set_up, small):
    limited, answered = dream(set_up(machine), "limit", "answer")

    assert len(limited["requests"]) == 1
    assert "usage limit" in limited["dream"]["stopped"]
    assert str(machine.root) not in limited["dream"]["stopped"]
    assert limited["dream"]["tokens"] == 0

    (request,) = answered["requests"]
    body, sent = request["body"], json.dumps(request)
    assert "the-login" in request["headers"]
    assert small in body.get("model", request["path"])
    if set_up is gemini:
        ((declared,),) = (tool["functionDeclarations"] for tool in body["tools"])
        assert declared["name"] == "update_topic"
        assert body["toolConfig"] == {"functionCallingConfig": {"mode": "NONE"}}
    else:
        assert not body.get("tools")
    assert {item["type"] for item in body.get("input", [])} <= {"message"}
    assert SAID in sent
    assert "PLANTED" not in sent
    assert len(json.dumps(body)) < len(own_request(machine)) + 3000
    assert answered["dream"]["tokens"] == 15
    assert "Orders are in Postgres." in [belief["text"] for belief in machine.json("beliefs")]

    assert not (machine.root / "ran").exists()
    files = (path for path in machine.user.rglob("*") if path.is_file())
    assert [path for path in files if SAID.encode() in path.read_bytes()] == []
    assert left_behind(machine) == []


def own_request(machine):
    """Return a request as Munshi itself words it, before a client adds anything."""
    machine.cli("log", SAID, "--role", "user")
    return machine.cli("dream", "--request", "--json").stdout


def test_no_process_outlives_a_munshi_that_is_killed(machine):
    (killed,) = dream(codex(machine), "kill")
    assert (len(killed["requests"]), killed["dream"]) == (1, None)
    assert left_behind(machine) == []
    assert machine.json("status")["tokens_today"] > 2000


def test_a_client_that_takes_too_long_is_killed(machine):
    machine.configure(provider__timeout=2)
    (stalled,) = dream(claude(machine), "stall")
    assert "2 seconds passed" in stalled["dream"]["stopped"]
    assert left_behind(machine) == []


def test_claude_codes_own_retry_of_a_cut_off_answer_is_counted(machine):
    (cut,) = dream(claude(machine), "cut off")
    assert "cut off" in cut["dream"]["parked"][0]
    assert cut["dream"]["tokens"] == 2 * 2 * 15


@pytest.mark.parametrize("model", ["", "a-model-of-next-year"])
def test_gemini_cli_is_held_to_the_reply_tokens(machine, model):
    machine.configure(provider__model=model)
    (cut,) = dream(gemini(machine), "cut off")
    limits = [each["body"]["generationConfig"]["maxOutputTokens"] for each in cut["requests"]]
    assert limits == [5000, 9000]
    assert "cut off" in cut["dream"]["parked"][0]
    assert cut["dream"]["tokens"] == 5010 + 9010


def test_gemini_cli_runs_no_tool_and_a_blocked_answer_is_a_refusal(machine):
    called, blocked = dream(gemini(machine), "call", "blocked")
    assert (len(called["requests"]), called["dream"]["episodes"]) == (1, 0)
    assert not (machine.root / "ran").exists()
    assert "refused" in blocked["dream"]["parked"][0]


def test_gemini_clis_report_of_an_empty_truncated_answer_is_a_cut_off():
    said = "Model response was truncated because it exceeded the token limit."
    stats = {"total_tokens": 110, "input_tokens": 10}
    events = [
        {"type": "error", "message": said},
        {"type": "result", "status": "error", "stats": stats},
    ]
    reply = PROVIDERS["gemini-cli"].read(events, REQUEST)
    assert (reply.ending, reply.tokens) == ("cut off", 110)


def test_an_answer_that_codex_reports_as_incomplete_is_cut_off(machine):
    (cut,) = dream(codex(machine), "cut off")
    assert len(cut["requests"]) == 2
    assert "cut off" in cut["dream"]["parked"][0]


def test_a_change_of_provider_names_the_settings_that_it_inherits(machine):
    assert not machine.cli("config", "set", "provider.name", "claude-code").stderr
    machine.configure(provider__model="haiku", provider__key="for-another-vendor")
    warning = machine.cli("config", "set", "provider.name", "codex").stderr
    assert "codex will use what is already set: provider.model, provider.key." in warning


@pytest.mark.parametrize(
    "sign", [{"status": "allowed_warning"}, {"status": "allowed", "isUsingOverage": True}]
)
def test_claude_code_stops_when_the_plan_is_nearly_used_up(sign):
    with pytest.raises(ProviderError, match="near or past its usage limit"):
        PROVIDERS["claude-code"].read(
            [{"type": "rate_limit_event", "rate_limit_info": sign}], REQUEST
        )


def test_codex_may_change_its_transport_but_not_ask_again():
    events = [
        {"type": "error", "message": f"Reconnecting... 1/5 ({why})"}
        for why in ("WebSocket", "busy")
    ]
    with pytest.raises(ProviderError, match=r"did not answer: \(busy\)"):
        PROVIDERS["codex"].read(events, REQUEST)


def test_a_missing_client_is_named_and_costs_nothing(machine, monkeypatch):
    machine.configure(provider__name="codex", provider__model="small")
    machine.cli("log", SAID, "--role", "user")
    monkeypatch.setenv("PATH", str(machine.folder("bin")))
    assert "`codex` is not on the PATH" in machine.cli("dream", code=1).output
    assert machine.json("status")["tokens_today"] == 0


def test_an_agents_shell_cannot_choose_a_client(machine, monkeypatch):
    name = "codex"
    monkeypatch.setenv("CODEX_THREAD_ID", "one")
    assert "only a person" in machine.cli("config", "set", "provider.name", name, code=1).stderr
    monkeypatch.setenv("MUNSHI_PROVIDER_NAME", name)
    assert machine.json("status")["provider"] is None


def test_a_client_is_not_started_unless_the_cap_has_room_for_its_overhead(machine):
    machine.configure(provider__name="codex", dream__reply_tokens=1, dream__daily_tokens=2000)
    with Memory.open() as memory, pytest.raises(MunshiError, match="daily cap"):
        memory.try_provider()
