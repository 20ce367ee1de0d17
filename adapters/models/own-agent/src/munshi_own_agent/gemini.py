"""Gemini CLI as a provider."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from munshi import ChatReply, ChatRequest, ProviderSettings
from munshi_own_agent.client import ROOM_TO_THINK, Client, Event, Launch, lend

_LOGIN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
_BRIEF_THOUGHT = {
    "match": {"model": "chat-base-3"},
    "modelConfig": {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}},
}
_SETTINGS = {
    "billing": {"overageStrategy": "never"},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "experimental": {"enableAgents": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "hooksConfig": {"enabled": False},
    "model": {"maxSessionTurns": 1},
    "privacy": {"usageStatisticsEnabled": False},
    "skills": {"enabled": False},
    "telemetry": {"enabled": False},
    # With no tool at all, Gemini CLI sends an empty entry, which Google's servers have refused.
    # This tool only sets a title in the client's memory, and the request forbids calling it.
    # The client registers it by the first of these names, and allows it by the second.
    "tools": {"core": ["UpdateTopicTool", "update_topic"]},
}
_NO_CALLS = {"functionCallingConfig": {"mode": "NONE"}}


class GeminiCli(Client):
    """Runs `gemini` with a settings folder of its own, since it always saves a transcript."""

    name, program, default_model = "gemini-cli", "gemini", "flash"

    def prepare(self, folder: Path, request: ChatRequest, settings: ProviderSettings) -> Launch:
        theirs = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
        ours = folder / ".gemini"
        lend(_LOGIN, theirs, ours)
        if not (ours / ".env").exists():
            (ours / ".env").touch()  # Or Gemini CLI would look for one in the folders above.
        method = "gemini-api-key" if settings.key else _login_method(theirs / "settings.json")
        limits = {"maxOutputTokens": request.max_tokens + ROOM_TO_THINK, "toolConfig": _NO_CALLS}
        every_model = {
            "match": {"overrideScope": "core"},
            "modelConfig": {"generateContentConfig": limits},
        }
        config = _SETTINGS | {
            "modelConfigs": {"customOverrides": [_BRIEF_THOUGHT, every_model]},
            "security": {"auth": {"selectedType": method}},
        }
        (ours / "settings.json").write_text(json.dumps(config), "utf-8")
        variables = {
            "GEMINI_CLI_HOME": str(folder),
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_SYSTEM_MD": str(folder / "system.md"),
            "NO_BROWSER": "true",
            "GEMINI_API_KEY": settings.key,
            "GOOGLE_GEMINI_BASE_URL": settings.base_url,
        }
        return Launch([f"--model={settings.model}", "--output-format=stream-json"], variables)

    def read(self, events: Iterable[Event], request: ChatRequest) -> ChatReply | None:
        text = problem = ""
        for event in events:
            match event:
                case {"type": "message", "role": "assistant", "content": piece}:
                    text += piece
                case {"type": "error", "message": message}:
                    problem = message
                case {"type": "result", "stats": stats} if "token limit" in problem or _used_up(
                    stats, request
                ):
                    return ChatReply(text, stats["total_tokens"], "cut off")
                case {"type": "result", "status": "success", "stats": stats}:
                    return ChatReply(text, stats["total_tokens"])
                case {"type": "result", "error": {"message": message}}:
                    raise self.failure(message)
                case {"type": "result", "stats": stats} if "blocked" in problem:
                    return ChatReply("", stats["total_tokens"], "refused")
                case {"type": "result"}:
                    raise self.failure(problem)
        return None


def _used_up(stats: dict[str, int], request: ChatRequest) -> bool:
    """Say whether thought and answer reached their limit. Gemini CLI has no mark for that."""
    written = stats["total_tokens"] - stats["input_tokens"]
    return written >= 0.99 * (request.max_tokens + ROOM_TO_THINK)


def _login_method(path: Path) -> str:
    """Return how the user logs in. The file may have comments, so it is not read as JSON."""
    text = path.read_text("utf-8") if path.exists() else ""
    found = re.search(r'^(?!\s*//).*"selectedType"\s*:\s*"([\w-]+)"', text, re.MULTILINE)
    return found[1] if found else "gemini-api-key"
