"""Gemini CLI as a provider."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from munshi import ChatReply, ChatRequest, ProviderSettings
from munshi_own_agent.client import Client, Event, Launch, lend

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
    "modelConfigs": {"customOverrides": [_BRIEF_THOUGHT]},
    "privacy": {"usageStatisticsEnabled": False},
    "skills": {"enabled": False},
    "telemetry": {"enabled": False},
    "tools": {"core": []},
}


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
        config = _SETTINGS | {"security": {"auth": {"selectedType": method}}}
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

    def read(self, events: Iterable[Event]) -> ChatReply | None:
        text = ""
        for event in events:
            match event:
                case {"type": "message", "role": "assistant", "content": piece}:
                    text += piece
                case {"type": "result", "status": "success", "stats": stats}:
                    return ChatReply(text, stats["total_tokens"])
                case {"type": "result", "error": {"message": message}}:
                    raise self.failure(message)
        return None


def _login_method(path: Path) -> str:
    """Return how the user logs in. The file may have comments, so it is not read as JSON."""
    text = path.read_text("utf-8") if path.exists() else ""
    found = re.search(r'^(?!\s*//).*"selectedType"\s*:\s*"([\w-]+)"', text, re.MULTILINE)
    return found[1] if found else "gemini-api-key"
