"""`beside_model.py REPORT SCENE...` runs `munshi dream` beside a scripted model, once per scene.

Start it in a new network namespace. The scene says what the model does: `answer`, `limit`,
`cut off`, `stall`, or `kill`, in which Munshi is killed while it waits. For each scene, REPORT
gets the requests that the model was sent and what Munshi printed.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
from pathlib import Path

import dialects
from munshi.testing import ScriptedServer
from offline import PORT, SET_INTERFACE_FLAGS, UP

BELIEF = {"text": "Orders are in Postgres.", "quotes": ["orders live in Postgres"]}
LIMIT = {"code": 429, "type": "rate_limit_error", "status": "RESOURCE_EXHAUSTED", "message": "No."}


def play(scene):
    def answer(request):
        if scene == "kill":
            munshi.kill()
        if scene in ("kill", "stall"):
            return None
        if scene == "limit":
            return 429, {"error": LIMIT}
        dialect = next(d for end, d in dialects.BY_PATH.items() if request["path"].endswith(end))
        stream = "".join(dialect({"text": json.dumps({"beliefs": [BELIEF]})}))
        return 200, stream.replace("end_turn", "max_tokens") if scene == "cut off" else stream

    with ScriptedServer(PORT) as server:
        server.answer = answer
        command = [sys.executable, "-m", "munshi", "dream", "--json"]
        munshi = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        printed = munshi.communicate()[0]
    return {"requests": server.requests, "dream": json.loads(printed or "null")}


if __name__ == "__main__":
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", UP))
    Path(sys.argv[1]).write_text(json.dumps([play(scene) for scene in sys.argv[2:]]))
