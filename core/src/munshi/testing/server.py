"""A stand-in for a vendor's API, so that its real SDK can be tested."""

import contextlib
import json
import threading
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


class ScriptedServer:
    """An HTTP server on the loopback, at `url`, for the length of a `with` block.

    Each POST joins `requests`, as its `path`, `headers` and JSON `body`. Set `answer` to a function
    from that to a status and a body, or to None to leave the caller waiting. A body that is a text
    goes as an event stream, and any other as JSON. With a status of 3xx, it is where to go instead.
    Used as a proxy, the server notes each CONNECT in `requests` too, and refuses it.
    """

    def __init__(self, port: int = 0) -> None:
        self.requests: list[dict[str, Any]] = []
        self.answer: Callable[[dict[str, Any]], tuple[int, object] | None] = lambda _: (404, {})
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, script: ScriptedServer, *connection: Any) -> None:
        self._script = script
        super().__init__(*connection)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_CONNECT(self) -> None:
        self._script.requests.append({"path": self.path, "headers": str(self.headers), "body": {}})
        self.send_error(403)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        request = {"path": self.path.partition("?")[0], "headers": str(self.headers), "body": body}
        self._script.requests.append(request)
        if (answer := self._script.answer(request)) is None:
            self._script._closing.wait()
            return
        status, content = answer
        stream = isinstance(content, str)
        raw = (content if isinstance(content, str) else json.dumps(content)).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            if 300 <= status < 400:
                self.send_header("Location", str(content))
            self.send_header("Content-Type", "text/event-stream" if stream else "application/json")
            self.send_header("Content-Length", str(len(raw)))
            self.end_headers()
            self.wfile.write(raw)
