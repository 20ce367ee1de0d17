"""A real client's terminal interface, typed into through a pty."""

import json
import os
import re
import select
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|.)")


class Terminal:
    def __init__(self, keyboard, runner):
        self.keyboard, self.runner, self.shown = keyboard, psutil.Process(runner), b""

    def signal(self, number):
        for process in self.runner.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def end(self, runner):
        """Kill the client. A launcher may start one more process meanwhile, and leave it behind."""
        for _ in range(100):
            self.signal(signal.SIGKILL)
            for process in psutil.process_iter():
                with suppress(ProcessLookupError, psutil.NoSuchProcess):
                    if process.pid != runner.pid == os.getsid(process.pid):
                        process.kill()
            self.read(0.1)  # The runner would wait for ever to write to a full terminal.
            if runner.poll() is not None:
                return
        runner.kill()

    def repaint(self):
        """A client writes only the cells that change, but all of them after a resize."""
        import termios

        rows, columns = termios.tcgetwinsize(self.keyboard)
        termios.tcsetwinsize(self.keyboard, (rows, columns ^ 1))
        self.signal(signal.SIGWINCH)

    @property
    def text(self):
        return _ESCAPES.sub(" ", self.shown.decode(errors="replace"))

    def read(self, seconds):
        until = time.monotonic() + seconds
        waiting = select.poll()  # `select.select` refuses the high descriptors of a long run.
        waiting.register(self.keyboard, select.POLLIN)
        while (left := until - time.monotonic()) > 0:
            if waiting.poll(1000 * left):
                self.shown += os.read(self.keyboard, 1 << 16)

    def wait_for(self, words):
        """Spaces are ignored, since a client may move the cursor in their place."""
        for attempt in range(1, 600):
            if "".join(words.split()) in "".join(self.text.split()):
                return
            if attempt % 20 == 0:
                self.repaint()
            self.read(0.1)
        raise AssertionError(f"{words!r} never showed in: {self.text[-3000:]}")

    def enter(self, line, answer=""):
        self.shown = b""
        os.write(self.keyboard, line.encode())
        self.wait_for(line.split()[-1])
        self.read(0.3)  # A client takes a return that comes with other keys for a pasted one.
        os.write(self.keyboard, b"\r")
        self.wait_for(answer)


@contextmanager
def terminal(host, words, *steps):
    """Run a client beside the scripted model. Afterwards `requests` holds what that was sent."""
    import pty
    import termios

    keyboard, screen = pty.openpty()
    termios.tcsetwinsize(screen, (50, 200))
    options = {"cwd": host.machine.project, "env": host.environment | {"TERM": "xterm-256color"}}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen)
    command = host.offline(words, steps)
    with subprocess.Popen(command, start_new_session=True, **options, **streams) as child:
        session = Terminal(keyboard, child.pid)
        try:
            yield session
        finally:
            session.end(child)
    os.close(keyboard)
    os.close(screen)
    session.requests = json.loads(host.report.read_text())
