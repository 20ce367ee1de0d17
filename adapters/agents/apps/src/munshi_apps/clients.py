"""Where each MCP client keeps its servers, on each system."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from munshi import App

if TYPE_CHECKING:
    from munshi import Setup


@dataclass(eq=False)
class Client(App):
    """An app that lists its MCP servers in a settings file."""

    name: str
    title: str
    folder: Path
    """The app's settings folder. The app counts as installed if this exists."""
    file: str
    table: str = "mcpServers"
    in_repository: str = ""
    """The settings file for one repository, if the app has one."""
    entry: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.per_repository = bool(self.in_repository)

    def present(self) -> bool:
        return self.folder.is_dir()

    def wire(self, setup: "Setup") -> None:
        root = setup.repository
        path = root / self.in_repository if root else self.folder / self.file
        setup.serve(path, self.table, **self.entry)
        if not setup.removing:
            setup.tell(
                "Restart it. With no hooks, it remembers only what its agent chooses to save."
            )


@dataclass(eq=False)
class ByHand(App):
    """An app with no settings file that can be edited, so the user is told what to do."""

    name: str
    title: str
    steps: str

    def present(self) -> bool:
        return sys.platform == "darwin" and Path(f"/Applications/{self.title}.app").exists()

    def wire(self, setup: "Setup") -> None:
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        if setup.removing:
            setup.tell("Remove the server named munshi in its settings.")
        else:
            setup.tell(f"{self.steps} Name it munshi, and give this command: {join(setup.server)}")


def configuration_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def clients() -> list[App]:
    home, apps = Path.home(), configuration_folder()
    zed = {"win32": apps / "Zed", "darwin": home / ".config/zed"}.get(sys.platform, apps / "zed")
    # Cline kept its settings inside VS Code's, before it had a folder of its own.
    cline, older = home / ".cline/data", apps / "Code/User/globalStorage/saoudrizwan.claude-dev"
    cline = older if older.is_dir() and not cline.is_dir() else cline
    stdio = {"type": "stdio"}
    return [
        Client("claude-desktop", "Claude Desktop", apps / "Claude", "claude_desktop_config.json"),
        Client("windsurf", "Windsurf", home / ".codeium/windsurf", "mcp_config.json"),
        Client("cline", "Cline", cline, "settings/cline_mcp_settings.json"),
        Client(
            "vscode",
            "VS Code",
            apps / "Code",
            "User/mcp.json",
            "servers",
            ".vscode/mcp.json",
            stdio,
        ),
        Client("zed", "Zed", zed, "settings.json", "context_servers", ".zed/settings.json"),
        Client("lmstudio", "LM Studio", home / ".lmstudio", "mcp.json"),
        ByHand(
            "chatgpt",
            "ChatGPT",
            "Its connectors need a public address, which Munshi has not. If your desktop app has "
            "Settings, then MCP servers, add one of the type STDIO there.",
        ),
        ByHand(
            "perplexity",
            "Perplexity",
            "In the Mac app's Settings, open Connectors, install its helper, and add a connector.",
        ),
    ]
