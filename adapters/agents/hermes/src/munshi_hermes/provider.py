"""Munshi as a Hermes MemoryProvider. It runs inside Hermes, and imports no part of Munshi."""

import json
import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider
from agent.runtime_cwd import resolve_agent_cwd

# `munshi install` writes both commands into its copy of this file.
HOOK: list[str] = []
MUNSHI: list[str] = []

_PREFIX = "munshi_"  # Hermes has a `todo` of its own.
_NO = ("", "0", "false", "no", "off")
_log = logging.getLogger(__name__)


class MunshiProvider(MemoryProvider):  # type: ignore[misc]
    """The provider, which passes Hermes's events to the hook client and offers Munshi's tools."""

    name = "munshi"

    def __init__(self) -> None:
        self._session = ""
        # Prompts that `prefetch` has recorded. `sync_turn` runs on another thread, and can lag.
        self._prefetched: list[str] = []
        self._headless = False
        self._tools: list[dict[str, Any]] | None = None
        self._notify = _log.info

    def is_available(self) -> bool:
        disabled = os.environ.get("MUNSHI_DISABLED", "").lower() not in _NO
        return Path(HOOK[0]).exists() and not disabled

    def initialize(self, session_id: str, **about: Any) -> None:
        self._session = session_id
        platform = about.get("platform", "cli")
        # `hermes -z`, and a script that drives an agent, call themselves "cli" too.
        at_terminal = platform == "cli" and bool(os.environ.get("HERMES_INTERACTIVE"))
        at_terminal = at_terminal and not _is_single_query()
        at_keyboard = at_terminal or platform in ("tui", "acp", "desktop")
        self._headless = not at_keyboard or about.get("agent_context", "primary") != "primary"
        self._notify = about.get("status_callback") or _log.info
        self._hook("start", session_id)

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        self._prefetched.append(query)
        return self._hook("prompt", session_id, prompt=query)

    def sync_turn(
        self,
        user_content: str,
        assistant_content: str,
        *,
        session_id: str = "",
        messages: list[dict[str, Any]] | None = None,
    ) -> None:
        history = list(messages or [])
        began = max((n for n, m in enumerate(history) if m.get("role") == "user"), default=0)
        # A prompt with an image is not prefetched for, and so has not been recorded.
        prompt = user_content
        if prompt in self._prefetched:
            # Any earlier ones were interrupted.
            del self._prefetched[: self._prefetched.index(prompt) + 1]
            prompt = ""
        self._hook(
            "turn", session_id, prompt=prompt, reply=assistant_content, messages=history[began:]
        )

    def on_delegation(self, task: str, result: str, **_: Any) -> None:
        self._hook("delegation", "", reply=result)

    def on_pre_compress(self, messages: list[dict[str, Any]]) -> str:
        return self._hook("compress", "")

    def on_session_switch(self, new_session_id: str, **_: Any) -> None:
        self._session = new_session_id

    def on_session_end(self, messages: list[dict[str, Any]]) -> None:
        self._hook("end", "")

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        if self._tools is None:
            offered = _run_for_json([*MUNSHI, "tool", "--json"], None, 30) or []
            wanted = (tool for tool in offered if tool["name"] != "log_turn")
            self._tools = [tool | {"name": _PREFIX + tool["name"]} for tool in wanted]
        return self._tools

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: Any) -> str:
        command = [*MUNSHI, "tool", tool_name.removeprefix(_PREFIX), "-"]
        done = _run(command, args, 300)
        outcome = "error" if done.returncode else "result"
        return json.dumps({outcome: (done.stdout or done.stderr).strip()}, ensure_ascii=False)

    def _hook(self, event: str, session: str, **fields: Any) -> str:
        about = {"event": event, "session": session or self._session, "headless": self._headless}
        answer = _run_for_json(HOOK, about | fields, 3) or {}
        if notice := answer.get("systemMessage"):
            self._notify(notice)
        return str(answer.get("hookSpecificOutput", {}).get("additionalContext", ""))


def _is_single_query() -> bool:
    """Say whether this is `hermes chat -q`.

    That loads the terminal interface but never starts its loop, which would hand itself to the
    plugin manager before it read a prompt.
    """
    if not hasattr(sys.modules.get("cli") or sys.modules["__main__"], "HermesCLI"):
        return False
    from hermes_cli.plugins import get_plugin_manager  # type: ignore[import-not-found]

    return getattr(get_plugin_manager(), "_cli_ref", None) is None


def _run_for_json(command: list[str], payload: object, seconds: float) -> Any:
    done = _run(command, payload, seconds)
    if done.returncode:
        _log.warning("Munshi failed: %s", done.stderr)
    return json.loads(done.stdout) if done.stdout and not done.returncode else None


def _run(command: list[str], payload: object, seconds: float) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            input=json.dumps(payload, default=str),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=resolve_agent_cwd(),
            timeout=seconds,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", f"Munshi did not answer: {error}")


def register(context: Any) -> None:
    context.register_memory_provider(MunshiProvider())
