"""Where each MCP client keeps its servers, on each system."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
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
    other_folders: Sequence[Path] = ()
    """Where its other editions keep the same file. Each of the folders that exists is wired."""

    def __post_init__(self) -> None:
        self.per_repository = bool(self.in_repository)

    def present(self) -> bool:
        return bool(self._found())

    def wire(self, setup: "Setup") -> None:
        root = setup.repository
        files = [folder / self.file for folder in self._found() or [self.folder]]
        for path in [root / self.in_repository] if root else files:
            setup.serve(path, self.table, **self.entry)
        if not setup.removing:
            setup.tell(
                "Restart it. With no hooks, it remembers only what its agent chooses to save."
            )

    def _found(self) -> list[Path]:
        return [folder for folder in (self.folder, *self.other_folders) if folder.is_dir()]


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


def _packaged_claude() -> list[Path]:
    """List the folders of Claude Desktop's Windows packages, which do not read %APPDATA%."""
    if sys.platform != "win32":
        return []
    local = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    patterns = ("Packages/Claude_*/LocalCache/Roaming/Claude", "Claude-Data/claude_*")
    return [folder for pattern in patterns for folder in sorted(local.glob(pattern))]


def clients() -> list[App]:
    home, apps = Path.home(), configuration_folder()
    zed = {"win32": apps / "Zed", "darwin": home / ".config/zed"}.get(sys.platform, apps / "zed")
    # Cline kept its settings inside VS Code's, before it had a folder of its own.
    cline, older = home / ".cline/data", apps / "Code/User/globalStorage/saoudrizwan.claude-dev"
    cline = older if older.is_dir() and not cline.is_dir() else cline
    devin = (home / ".config" if sys.platform == "darwin" else apps) / "devin"
    stdio = {"type": "stdio"}
    return [
        Client(
            "claude-desktop",
            "Claude Desktop",
            apps / "Claude",
            "claude_desktop_config.json",
            other_folders=_packaged_claude(),
        ),
        # Windsurf is now called Devin Desktop, whose folder is another.
        Client(
            "windsurf",
            "Windsurf",
            home / ".codeium/windsurf",
            "mcp_config.json",
            other_folders=[devin],
        ),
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
