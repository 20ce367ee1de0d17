"""The kinds of row that Codex writes: those that are read, and the idle ones."""

IDLE_ROWS = ("turn_context", "compacted", "world_state", "token_usage_record")
EVENTS = frozenset(
    [
        "user_message",
        "agent_message",
        "token_count",
        "task_started",
        "thread_rolled_back",
        "exec_command_end",
        "patch_apply_end",
    ]
)
IDLE_EVENTS = frozenset(
    [
        "agent_reasoning",
        "agent_reasoning_raw_content",
        "task_complete",
        "turn_aborted",
        "context_compacted",
        "entered_review_mode",
        "exited_review_mode",
        "undo_completed",
        "thread_name_updated",
        "error",
        "thread_settings_applied",
        "mcp_tool_call_end",
        "web_search_end",
        "view_image_tool_call",
    ]
)
ITEMS = ("UserMessage", "AgentMessage", "Plan", "CommandExecution", "FileChange", "McpToolCall")
IDLE_ITEMS = ("Reasoning", "ContextCompaction", "WebSearch", "ImageView", "HookPrompt")
CALLS = frozenset(
    [
        "function_call",
        "function_call_output",
        "custom_tool_call",
        "custom_tool_call_output",
        "local_shell_call",
    ]
)
IDLE_RESPONSES = frozenset(
    [
        "reasoning",
        "web_search_call",
        "ghost_snapshot",
        "compaction",
        "tool_search_call",
        "tool_search_output",
    ]
)
