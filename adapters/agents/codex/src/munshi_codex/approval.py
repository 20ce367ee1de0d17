"""Reading whether the user has approved Munshi's hooks. Only Codex ever writes that."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from munshi import Sign

_APPROVE = "Start `codex`, and approve Munshi's hooks when it asks."


def obstacles(hooks_file: Path, hooks: Any, config: Path, settings: Any) -> Iterator[Sign]:
    if settings.get("features", {}).get("hooks") is False:
        yield Sign("Codex has hooks switched off", f"Remove `features.hooks` from {config}.")
    states, unapproved = settings.get("hooks", {}).get("state", {}), []
    for event, groups in hooks.get("hooks", {}).items():
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        for outer, group in enumerate(groups):
            for inner, handler in enumerate(group.get("hooks", [])):
                state = states.get(f"{hooks_file}:{name}:{outer}:{inner}", {})
                if "munshi" in str(handler.get("command")) and not _approves(
                    state, name, group, handler
                ):
                    unapproved.append(event)
    if unapproved:
        yield Sign(f"these hooks are not approved: {', '.join(unapproved)}", _APPROVE)


def _approves(state: dict[str, Any], event: str, group: Any, handler: Any) -> bool:
    """Say whether a handler is approved. Codex approves its hash, so any edit voids that."""
    if state.get("enabled") is False:
        return False
    if group.keys() - {"matcher"} != {"hooks"} or handler.keys() != {"type", "command", "timeout"}:
        return "trusted_hash" in state  # How Codex hashes the user's additions is not known here.
    identity = {**group, "event_name": event, "hooks": [{"async": False, **handler}]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return state.get("trusted_hash") == f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
