"""Helpers that drive Munshi the way that people and agents do."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import tomlkit
from click.testing import CliRunner

from munshi import Memory
from munshi.agents.install.launch import hook_command
from munshi.base.home import Home
from munshi.cli import main
from munshi.diagnostics import Diagnostics
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request
from munshi.plugins.registry import Plugins
from munshi.settings import Settings
from munshi.testing import Clock as Clock

ROOT = Path(__file__).parent.parent


def need(present, reason):
    """Skip for want of something real, except in CI, which installs it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def finding(text, *quotes, **fields):
    """A claim, as a chat model would write it."""
    return {"text": text, "quotes": list(quotes or [text]), **fields}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
    return result


def git(folder, *arguments, when=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    dates = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when} if when else {}
    command = ["git", *identity, *map(str, arguments)]
    output = subprocess.check_output(
        command, cwd=folder, env=os.environ | dates, stderr=subprocess.PIPE
    )
    return output.decode().strip()


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder}", when="2020-01-01T00:00:00Z")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def everything_at(remote):
    """All that a remote now holds, as text."""
    if not remote.startswith("postgres"):
        return git(remote, "grep", "-h", "", "munshi")
    import psycopg

    with psycopg.connect(remote) as connection:
        return str(connection.execute("SELECT * FROM munshi_lines").fetchall())


def texts(items):
    return [item.text for item in items]


def bundled():
    """What the bundled plugins offer, at their default settings."""
    nowhere = Path(os.devnull, "none")
    return Plugins(Settings(nowhere, {}), Diagnostics(nowhere))


class Machine:
    def __init__(self, root):
        self.root, self.user, self.home = root, root / "user", root / "store"
        self.project = self.folder("shop")
        self.user.mkdir()

    def folder(self, name):
        (self.root / name).mkdir(parents=True, exist_ok=True)
        return self.root / name

    def configure(self, **settings):
        """`review__mode="strict"` sets review.mode."""
        self.home.mkdir(mode=0o700, exist_ok=True)
        path = self.home / "config.toml"
        document = tomlkit.parse(path.read_text() if path.exists() else "").unwrap()
        for name, value in settings.items():
            table, _, key = name.rpartition("__")
            (document.setdefault(table, {}) if table else document)[key] = value
        path.touch(0o600)
        path.write_text(tomlkit.dumps(document))

    def cli(self, *arguments, stdin=None, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json").stdout)

    def process(self, *arguments, **options):
        return subprocess.Popen([sys.executable, "-m", "munshi", *map(str, arguments)], **options)

    def write_turns(self, *turns, name="turns.jsonl"):
        (self.root / name).write_text("".join(json.dumps(turn) + "\n" for turn in turns))
        return self.root / name

    def client(self, agent="claude-code"):
        """The hook command that `install` writes, less the `|| true` that would hide its status."""
        return hook_command(bundled().agents[agent], Home(self.home))

    def payload(self, event, session="one", folder=None, **fields):
        about = {
            "hook_event_name": event,
            "session_id": session,
            "cwd": str(folder or self.project),
        }
        return json.dumps(about | fields).encode()

    def fire(self, payload, **options):
        """Run the real client, and check what every host relies on."""
        done = subprocess.run(
            self.client(), input=payload, capture_output=True, timeout=30, **options
        )
        assert done.returncode == 0
        answer = json.loads(done.stdout or "{}")
        assert set(answer) <= {"hookSpecificOutput", "systemMessage"}
        return answer

    def hook(self, event, session="one", folder=None, **fields):
        return self.hear("claude-code", self.payload(event, session, folder, **fields))

    def hear(self, agent, payload):
        """The same handler in this process, which is quicker and has no deadline to miss."""
        payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        message = client.message(agent, ["CLAUDE_PROJECT_DIR"], payload, time.time())
        engine = Engine(Home(self.home), os.environ, tolerant=True)
        handler = Handler(engine, Request.parse(message), float("inf"), by_meaning=True)
        return json.loads(handler.answer() or "{}")

    def prompt(self, text, session="one", folder=None):
        return context(self.hook("UserPromptSubmit", session, folder, prompt=text))

    def start(self, session="one", source="startup", folder=None):
        return context(self.hook("SessionStart", session, folder, source=source))

    def reply(self, text, session="one", folder=None):
        self.hook("Stop", session, folder, last_assistant_message=text)

    def episodes(self):
        return [event.body for event in Memory.open().replay(types=["episode"])]

    def bytes_on_disk(self):
        return b"".join(path.read_bytes() for path in self.home.rglob("*") if path.is_file())

    def processes(self, word=None):
        """Those that this test started, known by the store on their command line."""
        found = []
        for process in psutil.process_iter(["cmdline", "status"]):
            words = process.info["cmdline"] or []
            if any(each.endswith("munshi/hook/client.py") for each in words):
                words = [*words, "munshi", "hook"]  # A client, or its copy that is still at work.
            ours = "munshi" in words and any(str(self.root) + os.sep in each for each in words)
            if ours and process.info["status"] != psutil.STATUS_ZOMBIE and word in (None, *words):
                found.append(process)
        return found

    def stop_everything(self):
        while processes := self.processes():
            for process in processes:
                try:
                    process.kill()
                except psutil.NoSuchProcess:
                    continue
            time.sleep(0.05)


def context(answer):
    return answer.get("hookSpecificOutput", answer).get("additionalContext", "")
