"""The routes. Each is a method of `Memory`, with its arguments from the query and the JSON body."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import asdict
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route, Router
from starlette.types import Receive, Scope, Send

from munshi import Daemon, InputError, Kind, Memory, NotFoundError

_Role = Literal["user", "assistant", "tool", "note"]
_Count = Annotated[int, msgspec.Meta(ge=1, le=10**6)]


class _Arguments(msgspec.Struct, forbid_unknown_fields=True, rename="camel", kw_only=True):
    """A route's arguments, other than `projectPath`. This base is for routes that take none."""


class _Context(_Arguments, kw_only=True):
    query: str = ""
    max_chars: _Count | None = None
    session: str | None = None


class _Search(_Arguments, kw_only=True):
    query: str
    limit: _Count = 10
    all_projects: bool = False
    mode: Literal["hybrid", "keyword", "semantic"] = "hybrid"
    kind: Literal["episode", "belief"] | Kind | None = None
    role: _Role | None = None
    session: str | None = None
    since: str | None = None
    until: str | None = None


class _Turn(_Arguments, kw_only=True):
    text: str
    role: _Role
    session: str | None = None
    at: str | None = None
    speaker: str | None = None
    agent: str | None = None


class _Listing(_Arguments, kw_only=True):
    all: bool = False
    as_of: str | None = None


class _Changes(_Arguments, kw_only=True):
    text: str | None = None
    kind: Kind | None = None
    priority: int | None = None
    tags: list[str] | None = None


class _Statement(_Changes, kw_only=True):
    text: str
    everywhere: bool = False


def _given(arguments: msgspec.Struct) -> dict[str, Any]:
    """Return the arguments that are not None, as keywords for a method of `Memory`."""
    return {name: value for name, value in asdict(arguments).items() if value is not None}


def _context(memory: Memory, asked: _Context) -> object:
    query, session = asked.query.strip() or None, asked.session
    recall = memory.recall(query, budget=asked.max_chars, agent="http", session=session)
    return {"text": recall.text, "served": recall.served}


def _log(memory: Memory, turn: _Turn) -> object:
    if not memory.project.capture:
        raise InputError("capture is off in this project.", hint="See `munshi project`.")
    return memory.log(**_given(turn))


_ROUTES: dict[str, tuple[type[_Arguments], Callable[..., object]]] = {
    "GET /context": (_Context, _context),
    "GET /search": (_Search, lambda m, given: m.search(**_given(given))),
    "POST /log": (_Turn, _log),
    "GET /status": (_Arguments, lambda m, _: m.status()),
    "GET /beliefs": (_Listing, lambda m, given: m.beliefs(**_given(given))),
    "POST /beliefs": (_Statement, lambda m, given: m.remember(**_given(given))),
    "GET /beliefs/{id}": (_Arguments, lambda m, _, id: m.why(id)),
    "PATCH /beliefs/{id}": (_Changes, lambda m, given, id: m.edit(id, **_given(given))),
    "DELETE /beliefs/{id}": (_Arguments, lambda m, _, id: m.forget(id)[0]),
    "PUT /beliefs/{id}/pin": (_Arguments, lambda m, _, id: m.pin(id)),
    "DELETE /beliefs/{id}/pin": (_Arguments, lambda m, _, id: m.pin(id, False)),
    "POST /beliefs/{id}/confirm": (_Arguments, lambda m, _, id: m.confirm(id)),
    "GET /inbox": (_Arguments, lambda m, _: m.inbox()),
    "POST /inbox/{id}/accept": (_Arguments, lambda m, _, id: m.accept(id)),
    "POST /inbox/{id}/reject": (_Arguments, lambda m, _, id: m.reject(id)),
}


def api(daemon: Daemon) -> Router:
    """Build the router of the JSON API."""

    def route(name: str, shape: type[_Arguments], act: Callable[..., object]) -> Route:
        def answer(request: Request, body: bytes) -> object:
            try:
                sent = msgspec.json.decode(body.decode("utf-8-sig").strip() or "{}", type=dict)
                given = dict(request.query_params) | sent
                folder = msgspec.convert(given.pop("projectPath", ""), str)
                arguments = msgspec.convert(given, shape, strict=False)
            except RecursionError:
                raise InputError(
                    "the body is nested too deeply.", hint="Send one flat object."
                ) from None
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                takes = ", ".join(["projectPath", *shape.__struct_encode_fields__])
                raise InputError(
                    f"bad request: {error}", hint=f"Send UTF-8 JSON with: {takes}."
                ) from None
            if not folder:
                raise InputError("projectPath is needed.", hint="Give the project's absolute path.")
            return act(daemon.memory().at(folder), arguments, **request.path_params)

        async def endpoint(request: Request) -> Response:
            return _json(await run_in_threadpool(answer, request, await request.body()))

        method, path = name.split()
        return Route(path, endpoint, methods=[method])

    health = Route("/health", lambda _: _json({"ok": True, "service": "munshi"}))
    routes = [route(name, *how) for name, how in _ROUTES.items()]
    return Router([health, *routes, Mount("", _unknown)], default=_unknown)


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _unknown(scope: Scope, receive: Receive, send: Send) -> None:
    raise NotFoundError("there is no such route.", hint=f"Choose from: {', '.join(_ROUTES)}.")
