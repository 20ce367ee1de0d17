"""The monitor over HTTP: the page's files, which hold no data, and the JSON behind them."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from munshi import Daemon, InputError, NotFoundError
from munshi_monitor import ROUTE, actions
from munshi_monitor.api import Arguments, Endpoints
from munshi_monitor.views import beliefs, dreams, health, inbox, sessions
from munshi_monitor.watch import Watch

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",  # Or purged text would live on in the browser's cache.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MEDIA = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


class _Sky(Arguments):
    since: str = ""


_API: Endpoints = {
    "GET ping": (Watch.ping, Arguments),
    "GET pulse": (Watch.pulse, Arguments),
    "GET sky": (Watch.sky, _Sky),
    **actions.ENDPOINTS,
    **beliefs.ENDPOINTS,
    **inbox.ENDPOINTS,
    **sessions.ENDPOINTS,
    **dreams.ENDPOINTS,
    **health.ENDPOINTS,
}


class Site:
    """The monitor's ASGI application."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._watch = daemon, Watch(daemon)
        self._files: dict[str, Response] = {f"/{ROUTE}": RedirectResponse(f"/{ROUTE}/")}
        for file in (files("munshi_monitor") / "page").iterdir():
            if media := _MEDIA.get(file.name.rpartition(".")[2]):
                path = f"/{ROUTE}/{file.name.removesuffix('index.html')}"
                self._files[path] = Response(file.read_bytes(), 200, _HEADERS, media)
        self.public_paths = frozenset(self._files)
        """The paths that a browser may fetch before it has a pass."""
        routes = [self._route(name, *how) for name, how in _API.items()]
        self._api = Router(routes, redirect_slashes=False, default=_unknown)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._files.get(scope["path"], self._api)(scope, receive, send)

    def _route(self, name: str, act: Callable[..., object], shape: type[Arguments]) -> Route:
        def answer(request: Request, body: bytes) -> bytes:
            given = request.path_params | _arguments(request, body, shape)
            if request.method == "POST":
                self._daemon.memory()  # Tells the daemon that something may be written.
            return msgspec.json.encode(act(self._watch, **given))

        async def endpoint(request: Request) -> Response:
            content = await run_in_threadpool(answer, request, await request.body())
            return Response(content, 200, _HEADERS, "application/json")

        method, path = name.split()
        return Route(f"/{ROUTE}/api/{path}", endpoint, methods=[method])


def _arguments(request: Request, body: bytes, shape: type[Arguments]) -> dict[str, Any]:
    try:
        sent = msgspec.json.decode(body) if body else dict(request.query_params)
        return msgspec.structs.asdict(msgspec.convert(sent, shape, strict=False))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"bad request: {error}", hint="Reload the page.") from None


async def _unknown(scope: Scope, receive: Receive, send: Send) -> None:
    raise NotFoundError("the monitor has no such page.", hint="Run `munshi monitor`.")
