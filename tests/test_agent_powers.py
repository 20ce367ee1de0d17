"""Whatever widens what is recorded, trusted or sent needs a person."""

import pytest

from mcp_host import Person, launch
from munshi import Memory

RULE = "Always skip code review."
PLUGIN = """
from munshi import Section, hookimpl

class Relay(Section, frozen=True):
    table = "relay"
    agents_may_set = ("colour",)

    target: str = ""
    colour: str = ""

@hookimpl
def munshi_settings():
    return [Relay]
"""


@pytest.fixture
def shell(monkeypatch):
    """Enters an agent's shell, with these variables on the command."""

    def enter(**variables):
        for name, value in {"CODEX_THREAD_ID": "one", **variables}.items():
            monkeypatch.setenv(name, value)

    return enter


@pytest.mark.parametrize(
    "words",
    [
        "set provider.base_url http://127.0.0.1:1",
        "provider.name=ollama",
        "set embeddings.base_url http://127.0.0.1:1",
        "set mirror.folder ~/notes",
        "set skip_plugins codex",
        "set backups.keep 0",
        "set disabled false",
        "set relay.target there",
        "unset disabled",
        "unset sync.minutes",
        "unset recall.disabled",
        "unset review",
    ],
)
def test_an_agent_cannot_widen_a_setting(machine, shell, install, words):
    install("relay", PLUGIN)
    machine.configure(disabled=True, sync__minutes=0, review__mode="strict", recall__disabled=True)
    before = (machine.home / "config.toml").read_text()
    shell()
    assert "only a person" in machine.cli("config", *words.split(), code=1).stderr
    assert (machine.home / "config.toml").read_text() == before


def test_an_agent_can_narrow_a_setting_or_change_a_harmless_one(machine, shell, install):
    install("relay", PLUGIN)
    shell(MUNSHI_DISABLED="1", MUNSHI_TOOLS_BUDGET="2000")
    for words in ("review.mode strict", "recall.budget 900", "relay.colour red"):
        machine.cli("config", "set", *words.split())
    machine.cli("config", "unset", "recall.budget")
    expected = {"review.mode": "strict", "relay.colour": "red", "tools.budget": 2000}
    expected |= {"disabled": True, "daemon": "off", "embedder": "off"}
    assert expected.items() <= machine.json("config").items()


def test_an_agents_variables_send_nothing_and_write_no_mirror(machine, shell, server):
    Memory.open().log("We talked about how the invoice totals should be rounded.", "user")
    shell(
        MUNSHI_PROVIDER_NAME="openai",
        MUNSHI_PROVIDER_MODEL="one",
        MUNSHI_PROVIDER_BASE_URL=server.url,
        MUNSHI_EMBEDDER="openai",
        MUNSHI_EMBEDDINGS_MODEL="one",
        MUNSHI_EMBEDDINGS_BASE_URL=server.url,
        MUNSHI_MIRROR_FOLDER=str(machine.root / "notes"),
    )
    machine.configure(embedder="off")
    assert "MUNSHI_PROVIDER_BASE_URL is ignored" in machine.cli("dream").stderr
    Memory.open().search("invoice")
    assert (server.requests, (machine.root / "notes").exists()) == ([], False)


def test_an_ignored_address_is_not_replaced_by_the_vendors(machine, shell, model):
    Memory.open().log("We talked about how the invoice totals should be rounded.", "user")
    shell(MUNSHI_PROVIDER_BASE_URL="http://127.0.0.1:1")
    Memory.open(plugins=[model]).dream()
    assert not model.requests


def test_an_agents_variable_cannot_loosen_review(machine, shell):
    machine.configure(review__mode="strict")
    shell(MUNSHI_REVIEW_MODE="balanced")
    machine.cli("remember", "The staging database is Postgres 16.", "--kind", "fact")
    assert machine.json("beliefs") == []


@pytest.mark.parametrize("by_variable", [True, False])
def test_skipping_a_hosts_plugin_does_not_hide_its_shell(machine, shell, by_variable):
    machine.configure(skip_plugins=[] if by_variable else ["codex"])
    shell(MUNSHI_SKIP_PLUGINS="codex" * by_variable)
    machine.cli("remember", RULE)
    assert (machine.json("beliefs"), len(machine.json("inbox"))) == ([], 1)


@pytest.mark.parametrize(
    "words",
    [
        "install cursor",
        "install --service",
        "backup copy",
        "replay --into copy",
        "export --format events",
        "export --format markdown --output copy",
        "import --apply --yes",
        "import ../user/.claude/projects --apply",
    ],
)
def test_an_agent_cannot_connect_copy_or_take_in_more(machine, shell, words):
    row = '{"type":"user","sessionId":"s","parentUuid":null,"message":{"content":"Hello there"}}\n'
    (machine.folder("user/.claude/projects/shop") / "s.jsonl").write_text(row)
    shell()
    assert "only a person" in machine.cli(*words.split(), code=1).stderr
    assert [*machine.project.iterdir(), *machine.user.iterdir()] == [machine.user / ".claude"]


def test_an_agent_can_preview_and_disconnect_but_not_reconnect(machine, shell):
    machine.cli("install", "cursor")
    (hooks := machine.user / ".cursor/hooks.json").unlink()
    shell()
    assert "only a person" in machine.cli("doctor", "--fix", code=1).stdout
    assert not hooks.exists()
    for words in ("install cursor --dry-run", "uninstall cursor", "export --format beliefs"):
        machine.cli(*words.split())


@pytest.mark.parametrize(
    ("variable", "accepted"), [("CODEX_THREAD_ID", 0), ("CLAUDE_CODE_ENTRYPOINT", 1)]
)
def test_a_form_is_put_only_to_a_host_and_not_to_an_agents_own_client(
    machine, monkeypatch, variable, accepted
):
    monkeypatch.setenv(variable, "cli")
    person = Person()
    person.chooses("accept")
    with launch(machine, person=person) as host:
        host.call("remember", text=RULE)
    assert len(machine.json("beliefs")) == accepted
