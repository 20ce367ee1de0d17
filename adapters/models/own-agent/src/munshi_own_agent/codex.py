"""Codex as a provider."""

import json
import os
import subprocess
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomlkit

from munshi import ChatReply, ChatRequest, ProviderSettings
from munshi_own_agent.client import Client, Event, Launch, environment, lend

_CONNECTION = (
    "model_provider", "model_providers", "openai_base_url", "chatgpt_base_url",
    "forced_login_method", "forced_chatgpt_workspace_id",
)  # fmt: skip
_FEATURES = (
    "apps", "browser_use", "computer_use", "daemon_auto_start", "daemon_updates", "goals", "hooks",
    "image_generation", "memories", "multi_agent_v2", "plugins", "shell_snapshot",
    "shell_tool", "sleep_tool", "tool_suggest", "unbounded_connection_retries", "unified_exec",
    "view_image",
)  # fmt: skip
_SETTINGS = {
    "approval_policy": "never",
    "sandbox_mode": "read-only",
    "web_search": "disabled",
    "model_reasoning_effort": "low",
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "check_for_update_on_startup": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "agents": {"enabled": False},
    "analytics": {"enabled": False},
    "otel": {"metrics_exporter": "none"},
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {"experimental_request_user_input": {"enabled": False}},
    "features": dict.fromkeys(_FEATURES, False),
}
# Codex gives a model the tools that its catalogue lists, whatever the settings say.
_WITHOUT_TOOLS: dict[str, Any] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}


class Codex(Client):
    """Runs `codex` with a settings folder of its own, since no option leaves out AGENTS.md."""

    name, program, default_model = "codex", "codex", "gpt-6-luna"
    mentions = "@$"

    def prepare(self, folder: Path, request: ChatRequest, settings: ProviderSettings) -> Launch:
        theirs, ours = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex"), folder / "home"
        lend(["auth.json", "auth.lock"], theirs, ours)
        config = _connection(theirs / "config.toml")
        if settings.base_url:
            other = {"name": "other", "base_url": settings.base_url, "requires_openai_auth": True}
            config = {"model_provider": "other", "model_providers": {"other": other}}
        server = config.get("model_providers", {}).get(config.get("model_provider"), {})
        variables = {"CODEX_HOME": str(ours), server.get("env_key", "CODEX_API_KEY"): settings.key}
        (folder / "models.json").write_text(self._catalogue(folder, variables), "utf-8")
        # This replaces Codex's own long instructions. It is short because Codex sends it twice.
        (folder / "role.md").write_text("Follow the developer's instructions.", "utf-8")
        config |= _SETTINGS | {
            "model": settings.model,
            "model_catalog_json": str(folder / "models.json"),
            "model_instructions_file": str(folder / "role.md"),
            "developer_instructions": (folder / "system.md").read_text("utf-8"),
        }
        (ours / "config.toml").write_text(tomlkit.dumps(config), "utf-8")
        return Launch(["exec", "--json", "--ephemeral", "--skip-git-repo-check", "-"], variables)

    def read(self, events: Iterable[Event], request: ChatRequest) -> ChatReply | None:
        text = ""
        for event in events:
            match event:
                case {"type": "item.completed", "item": {"type": "agent_message", "text": said}}:
                    text = said
                case {"type": "turn.completed", "usage": usage}:
                    return ChatReply(text, usage["input_tokens"] + usage["output_tokens"])
                case {"type": "error", "message": why} if "reason: max_output_tokens" in why:
                    return ChatReply("", None, "cut off")
                case {"type": "error", "message": message}:
                    # Codex would try again and again. Only its change from WebSockets is let pass.
                    if (
                        error := self.failure(message)
                    ).status or "websocket" not in message.lower():
                        raise error
                case {"type": "turn.failed", "error": {"message": message}}:
                    raise self.failure(message)
        return None

    def _catalogue(self, folder: Path, variables: dict[str, str]) -> str:
        """Return the list of models that comes with Codex, with the tools taken out of each."""
        listed = subprocess.run(
            [self.locate(), "debug", "models", "--bundled"],
            cwd=folder / "empty",
            env=environment(folder, variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
        if listed.returncode:
            raise self.error("it could not list its models.", "Update Codex.", billable=False)
        models = json.loads(listed.stdout)["models"]
        return json.dumps({"models": [model | _WITHOUT_TOOLS for model in models]})


def _connection(path: Path) -> dict[str, Any]:
    """Return those of the user's settings that say which server and account to use."""
    config = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    return {key: config[key] for key in _CONNECTION if key in config}
