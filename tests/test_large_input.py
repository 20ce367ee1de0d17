"""Input that is too large or too deep is refused with a true message, in little memory."""

import subprocess
import tracemalloc

import pytest

from munshi import Memory

DEEP = "[" * 20_000 + "]" * 20_000
SIZE = 300_000_000


def large(path, start=b""):
    """Make a sparse file, which takes no room."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(start)
        file.truncate(SIZE)
    return path


@pytest.fixture
def little_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < SIZE


@pytest.mark.parametrize(
    "words",
    [
        "log - --role user",
        "remember -",
        "purge --text -",
        "dream --result -",
        "tool search -",
        "config set provider.key",
    ],
)
def test_standard_input_is_read_only_so_far(machine, words):
    with large(machine.root / "input").open("rb") as stream:
        assert "10 MB" in machine.cli(*words.split(), stdin=stream, code=1).stderr
        assert stream.tell() < 11_000_000


def test_so_is_a_message_over_mcp(machine):
    with large(machine.root / "input").open("rb") as stream:
        server = machine.process("mcp", stdin=stream, stderr=subprocess.PIPE, text=True)
        assert "10 MB" in server.communicate()[1]
    assert server.returncode == 1


@pytest.mark.parametrize(
    ("file", "words", "limit"),
    [
        ("shop/AGENTS.md", "import AGENTS.md", "1 MB"),
        ("shop/turns.jsonl", "import turns.jsonl", "64,000,000"),
        ("user/.claude/settings.json", "install claude-code", "64 MB"),
    ],
)
def test_a_large_file_is_refused(machine, little_memory, file, words, limit):
    large(machine.root / file)
    assert limit in machine.cli(*words.split(), code=1).stderr


def test_a_hook_reads_only_the_start_of_an_instruction_file(machine, little_memory):
    for rule in ("Never deploy on Fridays.", "Always use tabs."):
        Memory.open().remember(rule)
    large(machine.project / "CLAUDE.md", b"Always use tabs.\n")
    briefing = machine.start()
    assert ("Fridays" in briefing, "tabs" in briefing) == (True, False)


@pytest.mark.parametrize(
    ("app", "file", "content"),
    [
        ("claude-code", ".claude/settings.json", lambda: f'{{"munshi": {DEEP}}}'),
        ("codex", ".codex/config.toml", lambda: f"munshi = {DEEP}"),
        ("codex", ".codex/config.toml", lambda: "munshi." * 2000 + "a = 1"),
        ("hermes", ".hermes/config.yaml", lambda: "munshi:\n" + "- " * 2000 + "a"),
    ],
)
def test_an_apps_deeply_nested_file_is_named_and_left(machine, app, file, content):
    (path := machine.user / file).parent.mkdir()
    path.write_text(content())
    for command in ("install", "uninstall"):
        refusal = machine.cli(command, app, code=1).stderr
        assert (str(path) in refusal, "nested too deeply" in refusal) == (True, True)
    assert path.read_text() == content()


@pytest.mark.parametrize("words", ["status", "config set recall.budget 900"])
def test_so_is_our_own(machine, words):
    (machine.folder("store") / "config.toml").write_text(f"a = {DEEP}")
    assert "nested too deeply" in machine.cli(*words.split(), code=1).stderr
