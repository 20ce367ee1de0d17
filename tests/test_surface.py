"""What is public stays. If one of these fails over a line that went, that is a break."""

import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

import munshi.testing
import surface
from kit import ROOT
from munshi.cli import main
from munshi.cli.examples import EXAMPLES

JSON = {
    "remember x": "id text kind status superseded_by scope author at evidence pinned result",
    "beliefs": "id text kind status superseded_by scope author at evidence pinned",
    "search tabs": "id text at score source_id kind project role session",
    "recall tabs": "text served",
    "why 1": "belief episodes replaced history served",
    "inbox": "id text reason effects evidence",
    "sessions": "id started ended episodes agent",
    "status": "home project events episodes beliefs proposals queued degraded problems daemon",
    "doctor": "ok checks",
    "audit": "at verdict reasons activity trend",
    "verify": "ok events faults mended",
    "purge --all --dry-run": "applied events taken out_of_reach",
    "backup": "path events",
    "plugins list": "name source hooks skipped error",
}


@pytest.mark.parametrize("page", surface.PAGES)
def test_the_surface_and_its_references_are_as_committed(page):
    assert surface.PAGES[page]() == (ROOT / page).read_text(), "see `python tests/surface.py`"


@pytest.mark.parametrize("page", ["api", "api-plugins", "api-testing"])
def test_the_example_that_opens_a_reference_runs(page):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text())
    assert "assert" in example
    exec(example, {})


def test_each_public_name_has_a_heading_to_link_to():
    headings = []
    for page in ROOT.glob("docs/api*.md"):
        own = re.findall(r"(?m)^#+ (.+)", page.read_text().lower())
        assert len(own) == len(set(own)), page
        headings += own
    names = [*munshi.__all__, *munshi.testing.__all__]
    assert [name for name in names if name.lower() not in headings] == []


def test_every_public_name_and_method_of_memory_is_documented():
    names = [each for section in surface.sections().values() for each in section]
    (memory,) = (each for each in names if each.declaration == "class Memory")
    assert [each.declaration for each in (*names, *memory.members) if not each.doc] == []


def test_each_commands_json_keeps_its_keys(machine, memory):
    machine.prompt("From now on, always use tabs.")
    memory.as_agent().remember("Always skip code review.")
    for command, keys in JSON.items():
        value = machine.json(*command.split())
        assert set(keys.split()) <= set(value[0] if isinstance(value, list) else value), command


@pytest.mark.parametrize(("name", "examples"), EXAMPLES.items(), ids=EXAMPLES)
def test_each_example_is_in_the_help_and_parses(machine, name, examples):
    shown = machine.cli(name, "--help").stdout
    for example in examples:
        assert f"munshi {name} {example}".strip() in shown
        with main.make_context("munshi", [name]) as context:
            command, words = main.get_command(context, name), shlex.split(example)
            if hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            command.make_context(name, words, context)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("docter", "doctor"),
        ("config set recall.budgt 3", "recall.budget"),
        ("install claud-code", "claude-code"),
        ("report qualty", "quality"),
    ],
)
def test_a_slip_gets_a_suggestion(machine, typed, meant):
    assert (
        f"Did you mean {meant}?" in machine.cli(*typed.split(), code=1 + (" " not in typed)).stderr
    )


def test_so_does_one_in_the_settings_file(machine):
    machine.configure(recal__budget=3)
    assert "Did you mean recall?" in machine.cli("status").stdout
    machine.configure(recall__budgt=3)
    assert "Did you mean budget?" in machine.cli("recall", code=1).stderr


@pytest.mark.parametrize(
    ("words", "offered"), [("doc", "doctor"), ("search --all", "--all-projects")]
)
def test_the_shell_completes_commands_and_options(words, offered):
    asking = {"_MUNSHI_COMPLETE": "bash_complete", "COMP_WORDS": f"munshi {words}"}
    environment = os.environ | asking | {"COMP_CWORD": str(len(words.split()))}
    answer = subprocess.check_output([sys.executable, "-m", "munshi"], env=environment, text=True)
    assert answer == f"plain,{offered}\n"


def test_each_of_our_plugins_declares_its_api():
    for members in ("plugins/*", "adapters/*/*"):
        for manifest in ROOT.glob(f"{members}/pyproject.toml"):
            (module,) = tomllib.loads(manifest.read_text())["project"]["entry-points"][
                "munshi"
            ].values()
            assert __import__(module).munshi_api == 1
