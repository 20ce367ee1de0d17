"""The real agent clients, each with an empty environment and no network but its own loopback."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from kit import need
from offline import PORT

URL = f"http://127.0.0.1:{PORT}"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomlkit.dumps(content) if path.suffix == ".toml" else json.dumps(content))


class Host:
    """A client that is set to use the scripted model, with its telemetry off."""

    name = program = ""

    def __init__(self, machine):
        self.machine, client = machine, shutil.which(self.program)
        need(client, f"{self.program} is not on the PATH")
        self.isolate = [shutil.which("unshare"), "-n" if os.getuid() == 0 else "-rn"]
        works = self.isolate[0] and subprocess.run([*self.isolate, "true"]).returncode == 0
        need(works, "this machine cannot make a network namespace")
        folders = [str(Path(each).parent) for each in (shutil.which("node") or client, client)]
        self.environment = {
            "PATH": os.pathsep.join([*folders, "/usr/bin", "/bin"]),
            "HOME": str(machine.user),
            "TMPDIR": str(machine.folder("tmp")),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            **self.prepare(machine.user),
        }
        self.report = machine.root / "requests.json"

    def install(self, *options):
        return self.machine.cli("install", self.name, *options).stdout

    def offline(self, words, steps=()):
        script = Path(__file__).with_name("offline.py")
        inside = [script, self.report, json.dumps(steps), self.program, *words]
        return [*self.isolate, sys.executable, *inside]

    def ask(self, prompt, *steps, flags=(), folder=None, variables=None):
        """One headless session. Returns the requests that the model was sent."""
        done = subprocess.run(
            self.offline(self.arguments(prompt, flags), steps),
            cwd=folder or self.machine.project,
            env=self.environment | (variables or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.output = done.stdout
        assert done.returncode == 0, self.output
        return json.loads(self.report.read_text())

    @contextmanager
    def serving(self, *words):
        """For a client that speaks JSON Lines: a function that sends, and what it answers."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(self.offline(words), env=self.environment, **pipes) as child:

            def send(**message):
                print(json.dumps(message), file=child.stdin, flush=True)

            yield send, map(json.loads, child.stdout)
            child.communicate()

    def said(self):
        return [each for each in self.machine.episodes() if each.get("agent") == self.name]


class Claude(Host):
    name, program, transcripts = "claude-code", "claude", ".claude/projects"
    search = "mcp__munshi__search"

    def prepare(self, user):
        quiet = ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")
        return {f"DISABLE_{each}": "1" for each in quiet} | {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
        }

    def arguments(self, prompt, flags):
        allowed = f"Bash,Write,Agent,{self.search}"
        return ["-p", prompt, "--permission-mode", "default", "--allowedTools", allowed, *flags]

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}

    def create(self, path):
        return {"tool": "Write", "input": {"file_path": str(path), "content": "new"}}


class Codex(Host):
    name, program, transcripts = "codex", "codex", ".codex/sessions"
    search, sandbox = "mcp__munshi.search", "danger-full-access"

    def prepare(self, user):
        provider = {"name": "m", "base_url": f"{URL}/v1", "env_key": "KEY", "wire_api": "responses"}
        features = ("plugins", "apps", "daemon_auto_start", "daemon_updates")
        settings = {
            "model": "gpt-5.5",
            "model_provider": "scripted",
            "approval_policy": "never",
            "web_search": "disabled",
            "check_for_update_on_startup": False,
            "disable_paste_burst": True,  # Or a busy machine's return is taken for a pasted one.
            "mcp_optional_startup_grace_ms": 30_000,  # Or a busy machine's turn has no MCP tools.
            "model_providers": {"scripted": provider},
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "otel": {"metrics_exporter": "none"},
            "features": dict.fromkeys(features, False),
        }
        write(user / ".codex/config.toml", settings)
        return {"KEY": "dummy"}

    def arguments(self, prompt, flags):
        return ["exec", "--skip-git-repo-check", "-s", self.sandbox, *flags, prompt]

    def shell(self, command):
        return {"tool": "exec_command", "input": {"cmd": command}}

    def create(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path.name}\n+new\n*** End Patch\n"
        return {"tool": "apply_patch", "input": patch}

    def hooks(self):
        """Each hook's key, hash and approval, by Codex's own account."""
        with self.serving("app-server") as (send, answers):
            send(id=1, method="initialize", params={"clientInfo": {"name": "t", "version": "0"}})
            send(method="initialized")
            send(id=2, method="hooks/list", params={"cwds": [str(self.machine.project)]})
            listed = next(each for each in answers if each.get("id") == 2)
        return listed["result"]["data"][0]["hooks"]

    def approve(self):
        """What Codex records when the user says yes."""
        state = {each["key"]: {"trusted_hash": each["currentHash"]} for each in self.hooks()}
        with (self.machine.user / ".codex/config.toml").open("a") as settings:
            settings.write("\n" + tomlkit.dumps({"hooks": {"state": state}}))


class Gemini(Host):
    name, program, transcripts = "gemini-cli", "gemini", ".gemini/tmp"
    search, approval = "mcp_munshi_search", "yolo"

    def prepare(self, user):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        write(user / ".gemini/settings.json", settings)
        write(user / ".gemini/trustedFolders.json", {str(self.machine.project): "TRUST_FOLDER"})
        once = {"GEMINI_CLI_NO_RELAUNCH": "true"}  # It would start again, with a larger heap.
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL} | once

    def arguments(self, prompt, flags):
        return ["-m", "gemini-2.5-pro", "--approval-mode", self.approval, *flags, "-p", prompt]

    def shell(self, command):
        return {"tool": "run_shell_command", "input": {"command": command}}

    def create(self, path):
        return {"tool": "write_file", "input": {"file_path": path.name, "content": "new"}}


class Pi(Host):
    name, program, transcripts = "pi", "pi", ".pi/agent/sessions"
    search = "session_search"
    model = ("--provider", "scripted", "--model", "m")

    def prepare(self, user):
        provider = {"baseUrl": URL, "api": "anthropic-messages", "apiKey": "dummy"}
        provider["models"] = [{"id": "m"}]
        write(user / ".pi/agent/models.json", {"providers": {"scripted": provider}})
        write(user / ".pi/agent/settings.json", {"enableInstallTelemetry": False})
        return {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}

    def arguments(self, prompt, flags):
        return [*self.model, *flags, "-p", prompt]

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command}}

    def create(self, path):
        return {"tool": "write", "input": {"path": path.name, "content": "new"}}


class OpenCode(Host):
    name, program, transcripts = "opencode", "opencode", ".local/share/opencode"
    search = "munshi_search"

    def prepare(self, user):
        provider = {"npm": "@ai-sdk/anthropic", "models": {"m": {}}}
        provider["options"] = {"baseURL": f"{URL}/v1", "apiKey": "dummy"}
        settings = {"provider": {"scripted": provider}, "model": "scripted/m", "snapshot": False}
        write(user / ".config/opencode/opencode.json", settings | {"share": "disabled"})
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        # Before it loads a plugin it asks npm for a package of types, and would wait for that.
        return {f"OPENCODE_DISABLE_{each}": "1" for each in quiet} | {"npm_config_offline": "true"}

    def arguments(self, prompt, flags):
        return ["run", *flags, prompt]

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}

    def create(self, path):
        return {"tool": "write", "input": {"filePath": str(path), "content": "new"}}

    def delegate(self, prompt):
        task = {"subagent_type": "general", "description": "Help", "prompt": prompt}
        return {"tool": "task", "input": task}


class Copilot(Host):
    name, program, transcripts = "copilot-cli", "copilot", ".copilot/session-state"
    search = "munshi-search"

    def prepare(self, user):
        provider = {"BASE_URL": URL, "TYPE": "anthropic", "API_KEY": "dummy"}
        return {f"COPILOT_PROVIDER_{key}": value for key, value in provider.items()} | {
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_OFFLINE": "true",  # It also turns telemetry and updates off.
            "COPILOT_ALLOW_ALL": "true",  # It also trusts the folder.
        }

    def arguments(self, prompt, flags):
        return ["--allow-all-paths", *flags, "-p", prompt]

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}

    def create(self, path):
        return {"tool": "create", "input": {"path": str(path), "file_text": "new"}}

    def delegate(self, prompt):
        task = {"agent_type": "general-purpose", "name": "help", "description": "Help"}
        return {"tool": "task", "input": task | {"prompt": prompt}}
