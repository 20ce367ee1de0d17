"""Authorising each HTTP request, and passing it to the app that answers it."""

import secrets
from collections.abc import Callable
from functools import cache, partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from munshi import BusyError, Daemon, InputError, MunshiError, NotFoundError, StoreError
from munshi_http.api import api
from munshi_http.passes import Passes
from munshi_http.token import tokens

_MAX_BYTES = 10_000_000


class _TooLargeError(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"the body is larger than {_MAX_BYTES // 10**6} MB.",
            hint="Send it in several requests, or use `munshi import`.",
        )


_STATUSES = {
    _TooLargeError: 413,
    BusyError: 503,
    StoreError: 500,
    NotFoundError: 404,
    MunshiError: 400,
}


class Gate:
    """The outermost ASGI app. It checks origin, token and size, and turns errors into JSON."""

    def __init__(self, daemon: Daemon, port: int) -> None:
        self._daemon, self._home = daemon, daemon.home
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._api, self._passes = api(daemon), Passes(daemon.home)
        self._routes: dict[str, Callable[[], ASGIApp]] = {
            route.name: cache(partial(route.build, daemon)) for route in daemon.routes()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            app: ASGIApp | None = await self._early_answer(Request(scope))
            if app is None:
                receive = await _capped(scope, receive)
                route = self._routes.get(_route_of(scope))
                app = await run_in_threadpool(route) if route else self._api
            await app(scope, receive, send)
        except ClientDisconnect:
            return  # The caller gave up halfway through its body, so nothing was done.
        except MunshiError as error:
            status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
            await _error(status, str(error), error.hint)(scope, receive, send)
        except Exception as error:
            self._daemon.report("an HTTP request failed", error)
            await _error(500, "the request failed.", "See `munshi status`.")(scope, receive, send)

    async def _early_answer(self, request: Request) -> Response | None:
        """Return the gate's own answer, or None for a request that may go on to its app."""
        if self._is_foreign(request):
            return _error(
                403, "this comes from another site.", "Use the address from `munshi http`."
            )
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        secret = given.strip() if scheme.lower() == "bearer" else ""
        if (request.method, request.scope["path"]) == ("POST", "/pass"):
            if granted := self._passes.redeem(secret):
                return JSONResponse({"pass": granted}, headers={"Cache-Control": "no-store"})
            return _unauthorised("the ticket is used or too old.", "Open the page afresh.")
        route, known = _route_of(request.scope), tokens(self._home)
        is_mcp_token = _matches(secret, known.mcp)
        request.scope["munshi.user"] = not is_mcp_token and _matches(secret, known.user)
        admitted = (
            request.scope["munshi.user"]
            or (is_mcp_token and route == "mcp" and route in self._routes)
            or (route in self._routes and self._passes.opens(secret, route))
        )
        if admitted or await self._is_public(request):
            return None
        if is_mcp_token:
            return _unauthorised("this token opens only /mcp.", "`munshi http` shows your own.")
        return _unauthorised("the token is missing or wrong.", "`munshi http` shows the header.")

    def _is_foreign(self, request: Request) -> bool:
        """Say whether a request comes from another site.

        A web page can reach this port too, and can point a host name of its own here.
        """
        headers, origins = request.headers, {None, *(f"http://{host}" for host in self._hosts)}
        return (
            headers.get("host", "").lower() not in self._hosts
            or headers.get("origin") not in origins
        )

    async def _is_public(self, request: Request) -> bool:
        """Say whether a request needs no token.

        A browser fetches a page and its scripts with no header, so an app may list those.
        """
        path, route = request.scope["path"], self._routes.get(_route_of(request.scope))
        if route and request.method == "GET":
            return path in getattr(await run_in_threadpool(route), "public_paths", ())
        return bool(path == "/health")


def _matches(given: str, token: str) -> bool:
    return bool(given) and secrets.compare_digest(given.encode(), token.encode())


def _route_of(scope: Scope) -> str:
    return str(scope["path"]).removeprefix("/").partition("/")[0]


async def _capped(scope: Scope, receive: Receive) -> Receive:
    """Read the body ahead of the app, so that every route refuses a large one in the same way."""
    request, body = Request(scope, receive), bytearray()
    if int(request.headers.get("content-length", 0)) > _MAX_BYTES:
        raise _TooLargeError
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BYTES:
            raise _TooLargeError
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again


def _error(status: int, message: str, hint: str) -> Response:
    return JSONResponse({"error": message, "hint": hint}, status)


def _unauthorised(message: str, hint: str) -> Response:
    refusal = _error(401, message, hint)
    refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal
