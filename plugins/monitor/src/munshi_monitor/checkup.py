"""The slow checks of `munshi doctor`. They read the whole log, so a child process runs them."""

import atexit
import os
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired

import msgspec

from munshi import Checked, Memory

# Testing a hook counts as activity, and so puts off a dream. This leaves dreams plenty of time.
_EVERY = timedelta(minutes=30)
_MOST_SECONDS = 600


class _Answer(msgspec.Struct):
    checks: list[Checked]


class Checkup:
    """The latest results of the slow checks, and the thread that waits for the next ones."""

    def __init__(self, home: Path) -> None:
        self.checks: list[Checked] = []
        self.at: datetime | None = None
        """When they were run, or None until the first run ends."""
        self._home, self._lock = home, threading.Lock()
        self._thread: threading.Thread | None = None
        self._stamp: object = None
        self._wants_everything = False

    def ask_for_everything(self) -> None:
        """Make the next run a whole `munshi doctor`, which also tests the models."""
        self._wants_everything = True

    def keep_up(self, memory: Memory, stamp: object) -> bool:
        """Start a run if one is due or `stamp` has changed, and say whether one is under way."""
        with self._lock:
            if self._thread and self._thread.is_alive():
                return True
            is_fresh = self.at and abs(datetime.now(UTC) - self.at) < _EVERY
            if is_fresh and stamp == self._stamp and not self._wants_everything:
                return False
            options, variables = [], dict(os.environ)
            if not self._wants_everything:
                options = ["--only", "rest"]
                if memory.vitals().embedder != "onnx":  # Another may charge for a trial recall.
                    variables["MUNSHI_EMBEDDER"] = "off"
            self._stamp, self._wants_everything = stamp, False
            self._thread = threading.Thread(
                target=self._run, args=(options, variables), daemon=True
            )
            self._thread.start()
            return True

    def _run(self, options: list[str], variables: dict[str, str]) -> None:
        try:
            self.checks = self._doctor(options, variables)
        except (OSError, TimeoutExpired) as error:
            detail, remedy = f"it could not be run: {error}", "Run `munshi doctor` in a terminal."
            self.checks = [Checked(name="doctor", ok=False, detail=detail, remedy=remedy)]
        self.at = datetime.now(UTC)

    def _doctor(self, options: list[str], variables: dict[str, str]) -> list[Checked]:
        command = [sys.executable, "-EPXutf8", "-m", "munshi", "doctor", "--json", *options]
        command += ["--home", str(self._home)]
        with Popen(command, stdout=PIPE, stderr=PIPE, env=variables) as child:
            atexit.register(child.terminate)
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, child.pid, 19)
            try:
                printed, errors = child.communicate(timeout=_MOST_SECONDS)
            finally:
                child.kill()
                atexit.unregister(child.terminate)
        try:
            return msgspec.json.decode(printed, type=_Answer).checks
        except msgspec.DecodeError:
            said = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise ChildProcessError(said or f"it ended with status {child.returncode}") from None
