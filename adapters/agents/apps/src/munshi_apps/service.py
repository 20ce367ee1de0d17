"""A systemd user unit or a launchd agent that keeps the daemon running, for its nightly work."""

import json
import plistlib
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from munshi import App, InputError
from munshi_apps.clients import configuration_folder

if TYPE_CHECKING:
    from munshi import Setup

_LABEL = "munshi.daemon"
# The daemon is always restarted, because it exits whenever an upgrade replaces its code.
_UNIT = """\
[Unit]
Description=Munshi, the memory for coding agents

[Service]
ExecStart={}
Environment=OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=2
Restart=always
RestartSec=60

[Install]
WantedBy=default.target
"""


class Service(App):
    """The system's service manager, which `munshi install --service` sets up."""

    name = "service"
    title = "the service"

    def present(self) -> bool:
        return False  # It is installed only when asked for by name.

    def wire(self, setup: "Setup") -> None:
        command = [*setup.munshi, "daemon", "run", "--stay"]
        if sys.platform == "darwin":
            path = Path.home() / f"Library/LaunchAgents/{_LABEL}.plist"
            job = {"Label": _LABEL, "ProgramArguments": command, "KeepAlive": True}
            job |= {"ThrottleInterval": 60, "EnvironmentVariables": {"OPENBLAS_NUM_THREADS": "1"}}
            setup.own(path, plistlib.dumps(job).decode(), "<!-- {} -->")
            start = f"launchctl bootstrap gui/$(id -u) {shlex.quote(str(path))}"
            stop = f"launchctl bootout gui/$(id -u)/{_LABEL}"
        elif sys.platform != "win32":
            # systemd reads C escapes inside quotes, and expands % and $ even there.
            line = " ".join(json.dumps(word, ensure_ascii=False) for word in command)
            unit = _UNIT.format(line.replace("%", "%%").replace("$", "$$"))
            setup.own(configuration_folder() / "systemd/user/munshi.service", unit)
            start = "systemctl --user daemon-reload && systemctl --user enable --now munshi"
            stop = "systemctl --user stop munshi; systemctl --user disable munshi"
        elif setup.removing:
            return
        else:
            raise InputError(
                "there is no service for Windows.",
                hint="Hooks start the daemon. For nightly work, schedule `munshi dream`.",
            )
        setup.tell(f"To stop it now: {stop}" if setup.removing else f"To start it: {start}")
