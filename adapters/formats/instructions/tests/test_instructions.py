import json

import pytest

from kit import context, texts
from munshi import Memory

RULES = """\
# House rules

Always run `make check` before you push, since the
release job does not.

## Style
1. Use tabs for indentation.
2. Never print in library code:
   - log instead

Start the server with:

```sh
make serve
```

<!-- a note for people -->
@docs/more.md
"""
SAID = [
    "Always run `make check` before you push, since the\nrelease job does not.",
    "Style › Use tabs for indentation.",
    "Style › Never print in library code:\n   - log instead",
    "Style › Start the server with:\n\n```sh\nmake serve\n```",
]


def told(machine, agent, session):
    payload = machine.payload("SessionStart", session, source="startup")
    return context(machine.hear(agent, payload))


@pytest.mark.parametrize("saved", [RULES, "\ufeff" + RULES.replace("\n", "\r\n")], ids=len)
@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md"])
def test_each_thing_said_is_a_proposal(machine, name, saved):
    machine.folder("shop/.claude")
    (machine.project / name).write_bytes(saved.encode())
    result = machine.json("import", name, "--apply")
    assert (result["format"], "line 18" in result["unread"][0]) == ("instructions", True)
    memory = Memory.open()
    assert (texts(memory.inbox()), memory.beliefs()) == (SAID, [])
    memory.reject(memory.inbox()[0].id)
    (machine.project / name).write_text(f"- Sign every tag.\n\n{RULES}")
    assert machine.json("import", name, "--apply")["proposals"] == 1


def test_a_host_is_not_told_what_it_loads_for_as_long_as_it_does(machine):
    (file := machine.project / "CLAUDE.md").write_text(RULES)
    machine.cli("import", file, "--apply")
    machine.cli("accept", *(each["id"] for each in machine.json("inbox")))
    machine.cli("remember", "print in library code", "--kind", "rule")
    assert told(machine, "claude-code", "a").count("- [") == 1
    assert machine.prompt("Should I use tabs for indentation?", "b") == ""
    assert told(machine, "codex", "c").count(", from ") == 5
    file.write_text(RULES.replace("1. Use tabs for indentation.\n2.", "1."))
    assert "] Style › Use tabs for indentation." in told(machine, "claude-code", "d")
    assert "library code: -" not in told(machine, "claude-code", "e")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("", []),
        ("# Do not\n- Edit generated files", ["Do not › Edit generated files"]),
        (
            "# Shop\n## API\n### Avoid\n- Threads\n## Web\n- The port is 3000.",
            ["API › Avoid › Threads", "Web › The port is 3000."],
        ),
        (
            "- Indent with 2 spaces.\n- Indent with 4 spaces.",
            ["Indent with 2 spaces.", "Indent with 4 spaces."],
        ),
    ],
)
def test_once_accepted_each_item_stands_and_means_what_it_did(machine, memory, written, meant):
    (file := machine.project / "CLAUDE.md").write_text(written)
    memory.import_from(file, apply=True)
    for proposal in memory.inbox():
        memory.accept(proposal.id)
    assert sorted(texts(memory.beliefs())) == meant


def test_a_file_for_every_project_is_global(machine):
    (machine.folder("user/.codex") / "AGENTS.md").write_text("- Answer briefly.")
    machine.cli("import", machine.user / ".codex/AGENTS.md", "--apply")
    assert machine.json("inbox")[0]["effects"] == ["add global rule: Answer briefly."]


def test_auto_memory_goes_to_its_project_a_note_at_a_time(machine):
    notes, blog = machine.folder("user/.claude/projects/-x-blog/memory"), machine.folder("blog")
    (notes.parent / "s.jsonl").write_text(json.dumps({"cwd": str(blog)}))
    (notes / "MEMORY.md").write_text("- [Tests](tests.md) — how\n- The feed is Atom.\n")
    body = "Use the real database.\n\n**Why:** mocks hid a bug."
    (notes / "tests.md").write_text(f"---\nname: tests\nmetadata:\n  type: feedback\n---\n{body}\n")
    assert {"format": "instructions", "path": str(notes)} in machine.json("import")
    machine.cli("import", notes, "--apply")
    claims = {(each.stated.claim.kind, each.text) for each in Memory.open(project=blog).inbox()}
    assert claims == {("fact", "The feed is Atom."), ("preference", body)}


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        ("- Language: Go 1.25", "fact"),
        ("- **Build tool**: Bazel", "fact"),
        ("- `api/` - the HTTP handlers", "fact"),
        ("This service is a ledger for gift cards.", "fact"),
        ("## Tech stack\n- Postgres 17", "fact"),
        ("## Tech stack\n- Use Postgres 17", "rule"),
        ("## Code style\n- Indentation: 4 spaces", "rule"),
        ("- Tests: run them with `make test`", "rule"),
        ("- Generated files are never edited.", "rule"),
        ("- Squash when the branch is long.", "rule"),
    ],
)
def test_a_description_is_a_fact_and_not_a_rule(machine, memory, written, kind):
    (file := machine.project / "AGENTS.md").write_text(written)
    memory.import_from(file, apply=True)
    assert [each.stated.claim.kind for each in memory.inbox()] == [kind]


@pytest.mark.parametrize(
    "written", ["Never:\n\n- Force-push\n- Skip hooks", "- Never:\n  - Force-push\n  - Skip hooks"]
)
def test_a_list_after_a_colon_is_several_items_that_keep_their_lead_in(machine, written):
    (file := machine.project / "CLAUDE.md").write_text(written)
    machine.cli("import", file, "--apply")
    machine.cli("accept", *(each["id"] for each in machine.json("inbox")))
    assert sorted(texts(Memory.open().beliefs())) == ["Never: › Force-push", "Never: › Skip hooks"]
    assert "Force-push" not in told(machine, "claude-code", "a")
