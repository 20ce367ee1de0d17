"""`keeper.py FOLDER COMMAND...` runs a client, and leaves nothing of it behind.

It waits for its standard input to close, which happens when Munshi has finished, has given up or
has been killed. It then kills the client with all that the client started, and removes the folder.
It is run as a script, and imports only the standard library.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path


def main(folder: Path, command: list[str]) -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(ending, lambda *_: sys.exit(1))
    with contextlib.ExitStack() as afterwards:
        afterwards.callback(shutil.rmtree, folder, ignore_errors=True)
        with (folder / "prompt").open("rb") as prompt:
            client = subprocess.Popen(command, stdin=prompt, cwd=folder / "empty", process_group=0)
        afterwards.callback(_kill, client)
        # The output must end when the client does, so this process lets go of it.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.stdin.buffer.read()


def _kill(client: "subprocess.Popen[bytes]") -> None:
    """Give the client a second to release its locks, and then kill whatever is left."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        # macOS refuses to signal a group whose processes have all ended.
        with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(client.pid, ending)
            client.wait(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
