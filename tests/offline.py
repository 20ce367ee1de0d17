"""`offline.py REPORT STEPS COMMAND...` runs a client beside a model that follows those steps.

Start it in a new network namespace, where the port is sure to be free. The client gets this
process's standard streams, and REPORT the requests in which it offered the model tools.
"""

import fcntl
import json
import runpy
import socket
import struct
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import dialects

# Its package would import pytest and all of Munshi, at each start of a client.
SERVER = Path(find_spec("munshi").origin).parent / "testing/server.py"
PORT = 8900
SET_INTERFACE_FLAGS, UP = 0x8914, 1


def main(report, script, *command):
    steps, heard = json.loads(script), []

    def answer(request):
        for ending, dialect in dialects.BY_PATH.items():
            if request["path"].endswith(ending):
                # A request for a title or a summary offers no tools, and takes no step.
                if in_turn := request["body"].get("tools"):
                    heard.append(json.dumps(request["body"], ensure_ascii=False))
                step = steps.pop(0) if in_turn and steps else {"text": "Noted."}
                return 200, "".join(dialect(step))
        return 200, {"input_tokens": 10, "totalTokens": 10}

    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", UP))
    with runpy.run_path(str(SERVER))["ScriptedServer"](PORT) as server:
        server.answer = answer
        code = subprocess.run(command, timeout=180).returncode
    Path(report).write_text(json.dumps(heard))
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
