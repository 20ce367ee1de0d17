"""One local memory for every AI coding agent.

The names in `__all__` are the public API. Each is imported on first use, which keeps the command
line quick to start.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from munshi.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "Agent",
    "Amendment",
    "App",
    "Belief",
    "BusyError",
    "Candidate",
    "Channel",
    "ChatReply",
    "ChatRequest",
    "Check",
    "Checked",
    "Chore",
    "Chronicle",
    "Claim",
    "Connection",
    "Console",
    "Conversation",
    "Daemon",
    "Dream",
    "Embedder",
    "Entry",
    "Episode",
    "Erased",
    "Event",
    "Evidence",
    "Export",
    "Extractor",
    "Finding",
    "Format",
    "Hit",
    "HostSession",
    "InputError",
    "Item",
    "Kind",
    "Line",
    "Memory",
    "Mirror",
    "Moment",
    "MunshiError",
    "NotFoundError",
    "Outcome",
    "Part",
    "Passage",
    "Project",
    "Projection",
    "Proposal",
    "Provider",
    "ProviderError",
    "ProviderSettings",
    "Query",
    "Ranking",
    "Recall",
    "Relation",
    "RemoteError",
    "Reply",
    "Report",
    "Reported",
    "Route",
    "Rows",
    "Section",
    "Service",
    "Settings",
    "Setup",
    "Sign",
    "SourceBelief",
    "SourceDeletion",
    "SourceTask",
    "Stage",
    "Stamp",
    "StoreError",
    "Table",
    "Tool",
    "Toolbox",
    "Toolset",
    "Transcripts",
    "Transport",
    "Turn",
    "Upcaster",
    "block",
    "hookimpl",
    "http_client",
    "json_lines",
    "own_words",
    "parse_time",
    "redact",
    "sentences",
    "substance",
    "terms",
]

# These need numpy, click or the installer, which a hook does not.
_APART = {
    "Ranking": "recall.ranking",
    "Console": "cli.console",
    "Setup": "install.setup",
    "Connection": "install.connections",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'munshi' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"munshi.{_APART.get(name, 'api')}"), name)
