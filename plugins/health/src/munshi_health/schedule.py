"""Scheduling the daily audit. It reads the whole log, so it runs outside the daemon's process."""

import subprocess
import sys
import time
from pathlib import Path

from munshi import Daemon
from munshi_health.audits import audits_file

_DAY, _FIRST_WAIT, _POLL_EVERY = 86_400, 3, 600  # Seconds.


def keep_auditing(daemon: Daemon) -> None:
    """Run an audit whenever one is due, including one that was missed while no daemon ran."""
    pause = _FIRST_WAIT
    while not daemon.leaving.wait(pause):
        pause = _POLL_EVERY
        if is_due(daemon.home):
            _audit(daemon)


def is_due(home: Path) -> bool:
    """Say whether a day has passed since the last audit or, in a new store, since its creation."""
    marks = [path for path in (audits_file(home), home / "write.lock") if path.exists()]
    return bool(marks) and abs(time.time() - marks[0].stat().st_mtime) > _DAY


def _audit(daemon: Daemon) -> None:
    command = [sys.executable, "-EPXutf8", "-m", "munshi", "audit", "--unwatched", "--home"]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen([*command, str(daemon.home)], stdout=nowhere, stderr=nowhere) as child:
        while child.poll() is None:
            if daemon.leaving.wait(0.2):
                child.terminate()
                return
    if is_due(daemon.home):
        daemon.report("the daily audit was not saved", "`munshi audit` shows why")
