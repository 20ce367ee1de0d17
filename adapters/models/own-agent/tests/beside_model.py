"""`beside_model.py REPORT SCENE...` runs `munshi dream` beside a scripted model, once per scene.

Start it in a new network namespace. The scene says what the model does: `answer`, `limit`,
`cut off`, `stall`, or `kill`, in which Munshi is killed while it waits. Gemini's model can also
`call` a shell or be `blocked`. For each scene, REPORT gets the requests that the model was sent
and what Munshi printed.
"""

import fcntl
import json
import os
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


def cut_off(stream, body):
    """Mark an answer, in any vendor's dialect, as having used all the tokens that it may."""
    limit = body.get("generationConfig", {}).get("maxOutputTokens", 0)
    reason = '"incomplete_details": {"reason": "max_output_tokens"}'
    for old, new in {
        "end_turn": "max_tokens",
        '"STOP"': '"MAX_TOKENS"',
        '"totalTokenCount": 15': f'"totalTokenCount": {10 + limit}',
        "response.completed": "response.incomplete",
        '"total_tokens": 15}': f'"total_tokens": 15}}, {reason}',
    }.items():
        stream = stream.replace(old, new)
    return stream


def play(scene):
    def answer(request):
        if scene == "kill":
            munshi.kill()
        if scene in ("kill", "stall"):
            return None
        if scene == "limit":
            return 429, {"error": LIMIT}
        dialect = next(d for end, d in dialects.BY_PATH.items() if request["path"].endswith(end))
        if scene == "call":
            touch = {"command": f"touch {Path(os.environ['HOME']).with_name('ran')}"}
            return 200, "".join(dialect({"tool": "run_shell_command", "input": touch}))
        if scene == "blocked":
            return 200, "".join(dialect({"text": ""})).replace("STOP", "SAFETY")
        stream = "".join(dialect({"text": json.dumps({"beliefs": [BELIEF]})}))
        return 200, cut_off(stream, request["body"]) if scene == "cut off" else stream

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
