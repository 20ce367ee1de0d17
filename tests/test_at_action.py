"""What an agent is told as it edits a file or runs a command."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from kit import context, git, repository
from munshi import Memory

PUSH = "Never git push on a Friday."
COMMANDS = {
    PUSH: (
        [
            "git push",
            "cd api && GIT_TRACE=1 /usr/bin/git -C . push origin | tail -1",
            "if true; then\n  sudo -u ci timeout 5 git \\\n push\nfi",
            "bash -lc 'git fetch; git push'",
            "x=$(git push 2>&1)",
        ],
        [
            "git status",
            "git commit -m 'then git push'",
            "echo git push",
            "ls # ; git push",
            "cat <<EOF\ngit push\nEOF",
            "git stash push",
        ],
    ),
    "Use uv, never pip.": (
        ["pip3 install x", "python3 -m pip list", ".venv/bin/pip freeze", "uv run pytest"],
        ["pipx list", "grep pip notes"],
    ),
    "npm install rewrites the lock file.": (["npm i -D x", "npm install"], ["npm test"]),
    "Build with `npm run build`.": (["npm run build"], ["npm run lint"]),
    "Run the tests with `uv run pytest -q`.": (["pytest", "uv run --with x pytest"], ["uv run x"]),
    "Always use uv run pytest here.": (["python -m pytest"], ["uv run ruff"]),
    "Never run docker compose down.": (["docker-compose -f a.yml down"], ["docker compose up"]),
    "Never use sudo.": (["sudo ls"], ["ls"]),
    "Run make lint before a commit.": (["make lint"], ["make", "make docs"]),
    "Use `fd`, not `find`.": (["find . -name x", "fd x"], ["ls"]),
    "Always run seedctl first.": (["seedctl load"], ["first"]),
    "Make sure to go and find a test, and make clean commits in git.": (
        [],
        ["make", "make sure", "make clean", "go test", "find .", "test -f x", "git log"],
    ),
    "The `test` branch is written in Python.": ([], ["test -d x", "python x.py"]),
    "scripts/deploy.sh needs the VPN.": (
        ["./scripts/deploy.sh", "cd scripts && bash deploy.sh"],
        ["cat scripts/deploy.sh"],
    ),
    "Never edit anything in vendor/.": (
        ["sed -i s/a/b/ vendor/x.c", "echo x >> vendor/x.c", "rm -r vendor"],
        ["sed s/a/b/ vendor/x.c", "cp vendor/x.c .", "vendor/build.sh", "wc < vendor/x.c"],
    ),
}
FILES = {
    "src/app.py is generated.": (["src/app.py", "lib/../src/app.py"], ["app.py", "x/src/app.py"]),
    "Keep **ledger_rules.py** sorted.": (["a/b/ledger_rules.py"], ["old_ledger_rules.py"]),
    "index.ts only exports.": (["index.ts"], ["src/cart/index.ts"]),
    "billing/models.py is frozen.": (["src/billing/models.py"], ["src/cart/models.py"]),
    "Never touch the migrations folder.": (["db/migrations/1.sql"], ["migrations.py"]),
    "We squash migrations.": ([], ["migrations/1.sql"]),
    "Never edit `*.lock` or src/**/*.gen.ts.": (
        ["a/uv.lock", "src/a.gen.ts", "src/a/b/c.gen.ts"],
        ["lock", "lib/a.gen.ts", "src/a.ts"],
    ),
    "The Dockerfile, .env and CHANGELOG are by hand.": (
        ["api/Dockerfile", ".env", "CHANGELOG.md"],
        [".env.example", "../other/.env"],
    ),
    "app/[id]/page.tsx is cached.": (["app/[id]/page.tsx"], ["app/i/page.tsx"]),
    "Leave ~/.zshrc and /etc/hosts alone.": (["~/.zshrc", "/etc/hosts"], [".zshrc", "hosts"]),
    "See https://example.org/docs/guide.md for Node.js.": ([], ["docs/guide.md", "node.js"]),
}


def run(machine, command, session="one", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return machine.hook("PreToolUse", session, **call, **fields)


def edit(machine, file, **fields):
    call = {"tool_name": "Edit", "tool_input": {"file_path": str(file)}}
    return context(machine.hook("PreToolUse", **call, **fields))


@pytest.mark.parametrize("text", [*COMMANDS, *FILES])
def test_a_belief_is_told_for_what_it_names_and_for_nothing_else(machine, memory, text):
    def is_told(case):
        action = {"command": case} if text in COMMANDS else {"files": [case]}
        return text in memory.conversation().action(**action)

    machine.folder("shop/src")
    memory.remember(text, kind="fact")
    named, others = (COMMANDS | FILES)[text]
    assert [case for case in (*named, *others) if is_told(case)] == named


def test_it_informs_once_decides_nothing_and_writes_nothing_when_silent(machine, memory):
    memory.remember(PUSH)
    memory.log("Last time git push took an hour.", "assistant", session="earlier")
    answer = run(machine, "git push")
    assert answer["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
    assert answer.keys() == {"hookSpecificOutput", "systemMessage"}
    assert (PUSH in context(answer), "an hour" in context(answer)) == (True, False)
    head = memory.head()
    assert run(machine, "git push") == run(machine, "ls") == {}
    assert memory.head() == head
    assert PUSH in context(run(machine, "git push", agent_id="helper"))


def test_calls_that_run_side_by_side_are_told_once_between_them(memory):
    memory.remember(PUSH)
    talk = memory.conversation()
    with ThreadPoolExecutor(4) as pool:
        told = pool.map(lambda _: talk.action(command="git push"), range(4))
    assert "".join(told).count(PUSH) == 1


def test_what_a_briefing_a_prompt_or_an_instruction_file_told_is_not_repeated(machine, memory):
    memory.remember(PUSH)
    assert PUSH in machine.start("one")
    assert PUSH in machine.prompt("May I git push on a Friday?", "two")
    assert run(machine, "git push", "one") == run(machine, "git push", "two") == {}
    machine.configure(recall__briefing_budget=0)
    machine.start("one", "compact")
    assert PUSH in context(run(machine, "git push", "one"))
    (machine.project / "CLAUDE.md").write_text(f"- {PUSH}\n")
    assert run(machine, "git push", "three") == {}


def test_only_the_live_wording_of_what_this_project_sees_is_told(machine, memory):
    memory.forget(memory.remember("Ask before git push.").belief.id)
    memory.edit(memory.remember("git push is slow.").belief.id, text="git fetch is slow.")
    memory.at(machine.folder("other")).remember("git push deploys the site.")
    memory.as_agent().remember("Always git push with force.")
    assert run(machine, "git push") == {}
    memory.at(machine.folder("other")).remember(PUSH, everywhere=True, unless=("hotfixes",))
    assert f"not for hotfixes] {PUSH}" in context(run(machine, "git push"))
    assert "git fetch is slow." in context(run(machine, "git fetch"))


def test_rules_come_first_and_what_does_not_fit_waits_for_the_next_call(machine, memory):
    memory.remember(PUSH)
    memory.remember(fact := "The mirror in Oslo is updated by each git push.", kind="fact")
    machine.configure(hooks__action_budget=0)
    assert run(machine, "git push") == {}
    machine.configure(hooks__action_budget=230)
    told = [context(run(machine, "git push")) for _ in range(2)]
    assert [(PUSH in each, fact in each) for each in told] == [(True, False), (False, True)]


def test_a_path_is_taken_from_the_top_of_the_worktree_that_the_agent_is_in(machine, monkeypatch):
    git(repository(machine.project), "worktree", "add", tree := machine.root / "tree")
    Memory.open().remember("./api/app.py is generated.")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(machine.project))
    assert not edit(machine, "app.py", folder=tree)
    assert "is generated" in edit(machine, "app.py", folder=machine.folder("tree/api"))


@pytest.mark.parametrize(
    "odd", ["", "a\0b", "\ud800", "'", "~nobody/x", "x/" * 5000, "sudo " * 5000], ids=len
)
def test_an_odd_call_is_passed_over_quietly(machine, memory, odd):
    memory.remember("Never edit x/y.py, or use pip.")
    assert (run(machine, odd), edit(machine, odd)) == ({}, "")
    assert memory.status().problems == []


def test_cursor_is_told_after_the_call(machine, memory):
    memory.remember(PUSH)
    call = {"tool_name": "Shell", "tool_input": {"command": "git push"}}
    payload = machine.payload("postToolUse", workspace_roots=[str(machine.project)], **call)
    assert PUSH in machine.hear("cursor", payload)["additional_context"]


def test_doctor_notices_an_installation_without_the_hook_and_install_adds_it(machine):
    machine.cli("install", "claude-code")
    settings = json.loads((file := machine.user / ".claude/settings.json").read_text())
    (group,) = settings["hooks"].pop("PreToolUse")
    assert group["matcher"] == "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"
    file.write_text(json.dumps(settings))
    said = machine.cli("doctor", code=1).stdout
    assert "missing or changed: PreToolUse" in said
    assert "Run `munshi install claude-code`." in said
    machine.cli("install", "claude-code")
    assert json.loads(file.read_text())["hooks"]["PreToolUse"] == [group]
