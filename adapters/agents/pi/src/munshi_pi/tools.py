"""The extension's tools. They keep the names and arguments that pi's users already know."""

from typing import Any

from munshi import Memory, Reply, Tool, Toolset

_TEXT: dict[str, Any] = {"type": "string"}
_LIMIT = {"type": "integer", "minimum": 1, "maximum": 50}
_MODES = {"keyword": "keyword", "semantic": "hybrid", "deep": "hybrid"}


def memory_write(
    memory: Memory,
    target: str,
    content: str,
    tags: list[str] | None = None,
    confidence: float = 0.7,
) -> Reply:
    """Save something for later sessions: a daily note, or a long-term fact, decision or rule."""
    if target == "daily":
        return memory.call("log_turn", {"text": content, "role": "note"})
    return memory.call("remember", {"text": content, "tags": tags, "confidence": confidence})


def memory_search(memory: Memory, query: str, mode: str = "semantic", limit: int = 8) -> Reply:
    """Search what is believed about this project: its rules, decisions and facts."""
    return memory.call(
        "search", {"query": query, "kind": "belief", "mode": _MODES[mode], "limit": limit}
    )


def session_search(memory: Memory, query: str, limit: int = 8) -> Reply:
    """Search what was said in this project's earlier sessions, with any agent."""
    return memory.call("search", {"query": query, "kind": "episode", "limit": limit})


TOOLS = Toolset(
    "pi",
    [
        Tool(
            memory_write,
            {
                "target": _TEXT | {"enum": ["daily", "long_term"]},
                "content": _TEXT,
                "tags": {"type": "array", "items": _TEXT},
                "confidence": {"type": "number", "minimum": 0, "maximum": 1},
            },
            title="Write to memory",
        ),
        Tool(
            memory_search,
            {"query": _TEXT, "mode": _TEXT | {"enum": list(_MODES)}, "limit": _LIMIT},
            read_only=True,
            title="Search memory",
        ),
        Tool(
            session_search,
            {"query": _TEXT, "limit": _LIMIT},
            read_only=True,
            title="Search past sessions",
        ),
    ],
)
