"""The listening socket. The web server is loaded only at the first connection, which is rare."""

import selectors
import socket
import threading

from munshi import Daemon

_HOST, _TICK = "127.0.0.1", 0.2


def listen(daemon: Daemon, port: int) -> None:
    """Serve HTTP on a port, or on any free one if that is taken, until the daemon exits."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError:  # It is taken, as by another store's daemon. `munshi http` shows ours.
        listener = socket.create_server((_HOST, 0))
    with listener, selectors.DefaultSelector() as waiting:
        waiting.register(listener, selectors.EVENT_READ)
        daemon.state["url"] = f"http://{_HOST}:{listener.getsockname()[1]}"
        try:
            while not daemon.leaving.is_set():
                if waiting.select(_TICK):
                    _serve(daemon, listener)
        finally:
            del daemon.state["url"]  # Another program may take the port, and be sent the token.


def _serve(daemon: Daemon, listener: socket.socket) -> None:
    import uvicorn

    from munshi_http.gate import Gate

    app = Gate(daemon, listener.getsockname()[1])
    settings = uvicorn.Config(
        app,
        log_config=None,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(settings)

    def leave() -> None:
        daemon.leaving.wait()
        server.should_exit = True

    threading.Thread(target=leave, daemon=True).start()
    server.run([listener])
