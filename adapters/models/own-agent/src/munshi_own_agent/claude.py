"""Claude Code as a provider."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from munshi import ChatReply, ChatRequest, ProviderSettings
from munshi_own_agent.client import ROOM_TO_THINK, Client, Event, Launch

_SWITCHES = (
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK",
)
_COUNTS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)
_ENDINGS: dict[str, Literal["cut off", "refused"]] = {"max_tokens": "cut off", "refusal": "refused"}


class ClaudeCode(Client):
    """Runs `claude` in its safe mode, which keeps the login and drops every customisation."""

    name, program, default_model = "claude-code", "claude", "haiku"

    def prepare(self, folder: Path, request: ChatRequest, settings: ProviderSettings) -> Launch:
        arguments = [
            "--print",
            "--safe-mode",
            "--tools=",
            "--setting-sources=user",
            "--strict-mcp-config",
            "--disable-slash-commands",
            "--no-session-persistence",
            '--settings={"disableAllHooks":true}',
            f"--system-prompt-file={folder / 'system.md'}",
            f"--model={settings.model}",
            "--effort=low",
            "--max-turns=1",
            "--output-format=stream-json",
            "--include-partial-messages",
            "--verbose",
        ]
        variables = dict.fromkeys(_SWITCHES, "1") | {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens + ROOM_TO_THINK),
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "MAX_THINKING_TOKENS": "0",
            "ANTHROPIC_API_KEY": settings.key,
            "ANTHROPIC_BASE_URL": settings.base_url,
        }
        return Launch(arguments, variables)

    def read(self, events: Iterable[Event], request: ChatRequest) -> ChatReply | None:
        used: dict[str, int] = {}
        for event in events:
            match event:
                case {"type": "stream_event", "event": {"message": {"usage": usage}}}:
                    used = usage
                case {"type": "rate_limit_event", "rate_limit_info": info}:
                    if info.get("status") != "allowed" or info.get("isUsingOverage"):
                        error = self.failure("your plan is near or past its usage limit.")
                        # A mere warning comes with an answer that is already under way.
                        error.billable = info.get("status") != "rejected"
                        raise error
                case {"event": {"delta": {"stop_reason": why}, "usage": usage}} if why in _ENDINGS:
                    # Claude Code asks again by itself, and may do so once before it is stopped.
                    return ChatReply("", 2 * max(_total(used), _total(used | usage)), _ENDINGS[why])
                case {"type": "result", "is_error": False, "result": text, "usage": usage}:
                    return ChatReply(text, _total(usage))
                case {"type": "result"}:
                    raise self.failure(str(event.get("result") or event.get("errors")))
        return None


def _total(usage: dict[str, int]) -> int:
    return sum(usage.get(count) or 0 for count in _COUNTS)
