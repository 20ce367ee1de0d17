"""Breaking each part in turn makes `doctor` name that part."""

import json
import os
import re
import shlex
import subprocess
import sys
import time

import msgspec
import pytest

from kit import need, texts
from munshi import Check, Memory, ProviderError, Sign, Stage, Turn, hookimpl
from munshi.beliefs.events import BeliefStated
from munshi.beliefs.model import Claim, Evidence
from munshi.episodes import spool
from munshi.episodes.capture import Capture
from munshi.episodes.model import EpisodeRecorded
from munshi.recall.usage import RecallServed


def doctor(machine, *options, code=1):
    result = json.loads(machine.cli("doctor", "--json", *options, code=code).stdout)
    assert result["ok"] == (code == 0)
    return {each["name"]: each for each in result["checks"]}


def failing(checks):
    """Of the command's JSON, or of what `Memory.check` returns."""
    rows = checks.values() if isinstance(checks, dict) else msgspec.to_builtins(checks)
    assert all(each["remedy"] for each in rows if not each["ok"])
    return [each["name"] for each in rows if not each["ok"]]


def follow(machine, check):
    """Run the command that a remedy names."""
    command = re.search(r"`munshi ((?:install|purge|verify)[^`]*)`", check["remedy"])[1]
    machine.cli(*shlex.split(command), "--yes")


@pytest.fixture
def settings(machine):
    machine.cli("install", "claude-code")
    return machine.user / ".claude/settings.json"


@pytest.mark.parametrize(
    "agent", ["claude-code", "gemini-cli", "pi", "hermes", "cursor", "opencode", "copilot-cli"]
)
def test_a_connected_agents_hook_is_run_and_leaves_no_memory(machine, agent):
    machine.cli("install", agent)
    assert (
        doctor(machine, code=0)[f"agent {agent}"]["detail"]
        == "its hook answers; not yet heard from"
    )
    assert Memory.open().head() == 0
    machine.cli("uninstall", agent)
    assert "none is connected" in doctor(machine, code=0)["agent"]["detail"]


def test_all_is_well_with_the_real_model_and_the_daemon(machine, embedder, daemon, settings):
    machine.cli("daemon", "start")
    machine.fire(
        machine.payload("UserPromptSubmit", prompt="password=hunter2hunter2, token: x9$kQ2mZ")
    )
    checks = doctor(machine, code=0)
    assert "last heard from at" in checks["agent claude-code"]["detail"]
    assert "answers" in checks["embedder"]["detail"]
    assert machine.cli("doctor").stdout.endswith("Everything works.\n")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"UserPromptSubmit"', '"Other"', "missing or changed: UserPromptSubmit"),
        (None, "{}", "missing or changed: SessionStart"),
        ("/python", "/no-python", "gives no answer"),
        ("/store ", "/elsewhere ", "another store"),
    ],
)
def test_a_hook_that_is_removed_or_broken_is_named_and_mended(machine, settings, old, new, cause):
    settings.write_text(settings.read_text().replace(old, new) if old else new)
    checks = doctor(machine)
    assert (failing(checks), cause in checks["agent claude-code"]["detail"]) == (
        ["agent claude-code"],
        True,
    )
    assert doctor(machine, "--fix", code=0)["agent claude-code"]["fixed"]


def test_a_repositorys_hook_is_checked_and_its_remedy_works_from_anywhere(machine, monkeypatch):
    machine.cli("install", "pi", "--repo")
    (machine.project / ".pi/extensions/munshi.ts").unlink()
    monkeypatch.chdir(machine.user)
    follow(machine, doctor(machine)[f"agent pi in {machine.project}"])
    doctor(machine, code=0)


def test_an_unapproved_hook_is_named_and_never_approved(machine):
    machine.cli("install", "codex")
    before = (machine.user / ".codex/config.toml").read_text()
    assert "not approved" in doctor(machine, "--fix")["agent codex"]["detail"]
    assert (machine.user / ".codex/config.toml").read_text() == before


def test_hooks_that_are_switched_off_at_either_end_are_named(machine, settings):
    machine.configure(disabled=True)
    assert "`disabled`" in doctor(machine)["agent claude-code"]["detail"]
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
    assert "disableAllHooks" in doctor(machine)["agent claude-code"]["remedy"]


def test_disabled_and_hooks_that_keep_failing_are_named_with_no_agent_connected(machine):
    machine.configure(disabled=True)
    assert failing(doctor(machine)) == ["settings"]
    machine.cli("config", "set", "disabled", "false")
    machine.hear("claude-code", b"not JSON")
    doctor(machine, code=0)
    machine.hear("claude-code", b"not JSON")
    assert "not a JSON object" in doctor(machine)["hooks"]["detail"]
    machine.prompt("Is it mended?")
    doctor(machine, code=0)
    for _ in range(2):
        late = {"occasion": "prompt", "milliseconds": 1900, "late": True}
        Memory.open().append(RecallServed(audience="one", agent="pi", **late))
    assert "too late" in doctor(machine)["hooks"]["detail"]


def test_a_cap_with_no_room_for_the_next_dream_is_named_though_nothing_is_spent(machine, model):
    machine.configure(dream__daily_tokens=4500)
    memory = Memory.open(plugins=[model])
    assert failing(memory.check(only="glances")) == []
    memory.log("We talked about how the invoice totals should be rounded.", "user")
    assert "daily cap" in memory.dream().stopped
    assert failing(memory.check()) == failing(memory.check(only="glances")) == ["spend"]


def test_a_glance_goes_by_the_last_request_and_sends_none(machine, model):
    def provider(**how):
        checks = {each.name: each for each in memory.check(**how)}
        return checks["provider"].detail, checks["provider"].remedy

    memory = Memory.open(plugins=[model])
    memory.log("We talked about how the invoice totals should be rounded.", "user")
    model.script = [ProviderError("scripted", 401, "bad key")] * 2
    memory.dream()
    head, glanced = memory.head(), provider(only="glances")
    assert ("provider.key" in glanced[1], memory.head()) == (True, head)
    assert glanced == provider()
    assert provider() == provider(only="glances") == ("scripted/one answers", "")
    parts = [each.name for only in ("glances", "rest") for each in memory.check(only=only)]
    assert sorted(parts) == sorted(each.name for each in memory.check())


def test_an_agent_that_is_used_but_never_heard_is_named(machine, settings):
    (transcript := machine.folder("user/.claude/projects/x") / "s.jsonl").touch()
    doctor(machine, code=0)
    os.utime(transcript, (time.time() + 3 * 86_400,) * 2)
    assert "it was used on" in doctor(machine)["agent claude-code"]["detail"]


def test_a_failing_provider_is_named_and_is_sent_nothing_of_the_users(machine, server):
    machine.configure(
        provider__name="openai",
        provider__model="m",
        provider__key="k",
        provider__base_url=server.url,
    )
    machine.cli("log", "quince", "--role", "user")
    server.answer = lambda _: (401, {"error": {"message": "bad key"}})
    checks = doctor(machine)
    assert (failing(checks), "provider.key" in checks["provider"]["remedy"]) == (["provider"], True)
    assert (len(server.requests), "quince" in str(server.requests)) == (1, False)


def test_parked_batches_and_a_spent_cap_are_named(machine, model, clock):
    memory = Memory.open(clock=clock, plugins=[model])
    memory.log("some words", "user")
    model.script = ["no JSON", "none again"]
    memory.dream()
    assert failing(memory.check()) == ["parked"]
    machine.configure(dream__daily_tokens=memory.status().tokens_today)
    model.otherwise = ProviderError("scripted", 500, "it must not be asked")
    assert failing(Memory.open(clock=clock, plugins=[model]).check()) == ["parked", "spend"]


@pytest.mark.parametrize("file", ["projections/text/*/data.mdb", "vectors/*/*/rows.f32"])
@pytest.mark.parametrize("harm", [lambda data: data[::-1], lambda data: bytes(len(data))])
def test_a_corrupt_index_is_named_and_mended(machine, embedder, file, harm):
    machine.process("remember", "The car would not start.").wait()
    machine.process("rebuild").wait()
    (path,) = machine.home.glob(f"generations/*/{file}")
    path.write_bytes(harm(path.read_bytes()))
    damaged = machine.root / "copy"
    subprocess.run(["cp", "-a", machine.home, damaged], check=True)
    assert failing(doctor(machine)) == ["index"]
    assert doctor(machine, "--fix", "--home", damaged, code=0)["index"]["fixed"]
    assert texts(Memory.open(damaged).search("broken vehicle")) == ["The car would not start."]


def test_a_damaged_log_is_named_once_and_told_once_at_a_sessions_start(machine):
    machine.process("remember", "something").wait()
    next(machine.home.glob("generations/*/log/data.mdb")).write_bytes(b"")
    assert ["doctor" in machine.hook("SessionStart").get("systemMessage", "") for _ in "ab"] == [
        True,
        False,
    ]
    shown = machine.cli("doctor", code=1).stdout
    assert (shown.startswith("FAILED  store"), shown.count("--salvage")) == (True, 1)


class Faulty:
    @hookimpl
    def munshi_extractors(self):
        raise KeyError("oops")

    @hookimpl
    def munshi_retrieval_stages(self):
        return [Stage("halves", "score", lambda ranking: 1 / 0)]

    @hookimpl
    def munshi_checks(self):
        return [
            Check("kettle", lambda _: [Sign("it is cold", "Boil it.")]),
            Check("oven", lambda _: 1 / 0),
        ]


def test_a_plugin_that_raises_is_named_and_plugins_add_checks():
    memory = Memory.open(plugins=[Faulty()])
    memory.log("We made a decision.", "assistant")
    assert failing(memory.check()) == ["kettle", "oven", "plugins Faulty", "plugins"]


def test_a_read_only_disk_is_named(machine):
    possible = subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode == 0
    need(possible, "this needs `unshare`, and the right to mount in a namespace")
    machine.process("remember", "something").wait()
    script = (
        'mount --bind "$1" "$1" && mount -o remount,ro,bind "$1" && "$0" -m munshi doctor --json'
    )
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, sys.executable, machine.home], capture_output=True
    )
    store = json.loads(done.stdout)["checks"][0]
    assert (done.returncode, store["name"], "Read-only" in store["detail"]) == (1, "store", True)


def test_the_spool_and_the_permissions_are_mended(machine, memory):
    waiting = Capture(memory._caller.checkout, (Turn(text="late", role="user"),), "nonce")
    spool.add(memory._caller.engine, waiting)
    machine.home.chmod(0o755)
    assert failing(doctor(machine)) == ["permissions", "spool"]
    assert [name for name, each in doctor(machine, "--fix", code=0).items() if each["fixed"]] == [
        "permissions",
        "spool",
    ]
    assert texts(memory.search("late")) == ["late"]


def test_a_stored_secret_and_loose_evidence_are_named_and_left_to_a_person(machine, memory):
    leaked = EpisodeRecorded(text="key ghp_" + "a1B2" * 9, role="user", standing="user")
    with memory._caller.engine.store.writing() as writer:  # As a release that missed it would have.
        writer.append(leaked, memory.project.id, subject="a" * 16)
    stated = BeliefStated(
        claim=Claim(text="It holds."), author="user", evidence=(Evidence("c" * 16, "q"),)
    )
    memory.append(stated, subject="b" * 16)
    checks = doctor(machine)
    assert (failing(checks), "ghp_" in str(checks)) == (["evidence", "secrets"], False)
    assert failing(doctor(machine, "--fix")) == ["evidence"]
    machine.cli("confirm", "bbbbbbbb")
    doctor(machine, code=0)


def test_bad_settings_are_a_failed_check(machine):
    machine.configure(daemon="off")
    (machine.home / "config.toml").write_text("[broken")
    assert failing(doctor(machine)) == ["settings"]


def test_a_lasting_failure_is_told_once_and_afresh_if_it_comes_back(machine, settings):
    def told():
        machine.cli("audit", "--unwatched", code=int(not settings.exists()))
        return machine.hook("SessionStart").get("systemMessage", "")

    for _ in range(2):
        settings.unlink()
        first, second = told(), told()
        assert ("agent claude-code is failing" in first, "\n" in first, second) == (True, False, "")
        machine.cli("doctor", "--fix")
        assert told() == ""
