"""Loading plugins, and calling their hooks so that one failure stops no other."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec
import pluggy

from munshi.agents.agent import Agent, App
from munshi.agents.tool import Toolset
from munshi.base.errors import InputError, NotFoundError, did_you_mean
from munshi.beliefs.extractor import Extractor
from munshi.diagnostics import Diagnostics, describe
from munshi.dream.provider import Provider
from munshi.health.check import Check
from munshi.health.report import Report
from munshi.indexes.embedder import Embedder
from munshi.plugins import hookspecs
from munshi.plugins.chore import Chore
from munshi.plugins.discovery import discover
from munshi.plugins.guard import STALLED_SECONDS, PluginGuard
from munshi.plugins.service import Route, Service
from munshi.plugins.validation import validate
from munshi.recall.stage import Stage
from munshi.settings import General, Section, Settings
from munshi.store.log.codec import Upcaster
from munshi.store.log.envelope import Event
from munshi.store.projections.contract import Projection
from munshi.sync.transport import Transport
from munshi.transfer.export import Mirror
from munshi.transfer.format import Format

if TYPE_CHECKING:
    import click

T = TypeVar("T")

API = 2
"""The plugin API's version. It goes up with each addition, and nothing is ever taken away."""

_OURS = ("munshi", "bundled")
_FAILED = "the {} plugin was skipped"


Pace = Literal["easy", "daemon", "hook"]
"""How long plugins may take. A command can wait, the daemon only while it loads, a hook never."""


class PluginInfo(msgspec.Struct, kw_only=True):
    """A plugin, and how loading it went."""

    name: str
    source: str
    hooks: list[str] = []
    skipped: bool = False
    error: str | None = None


def _by_name(hook: str, kind: Callable[..., T]) -> "cached_property[dict[str, T]]":
    """Make the property through which `Plugins` gives what one hook offers, by name."""
    return cached_property(lambda plugins: plugins._named(hook, kind))


class Plugins:
    """The loaded plugins. Each hook is called once, when what it offers is first needed."""

    projections = _by_name("munshi_projections", Projection)
    agents = _by_name("munshi_agents", Agent)
    embedders = _by_name("munshi_embedders", Embedder)
    providers = _by_name("munshi_providers", Provider)
    extractors = _by_name("munshi_extractors", Extractor)
    stages = _by_name("munshi_retrieval_stages", Stage)
    formats = _by_name("munshi_formats", Format)
    mirrors = _by_name("munshi_mirrors", Mirror)
    checks = _by_name("munshi_checks", Check)
    transports = _by_name("munshi_transports", Transport)
    chores = _by_name("munshi_chores", Chore)
    reports = _by_name("munshi_reports", Report)
    services = _by_name("munshi_services", Service)
    routes = _by_name("munshi_routes", Route)

    def __init__(
        self,
        settings: Settings,
        diagnostics: Diagnostics,
        extra: Iterable[object] = (),
        pace: Pace = "easy",
    ) -> None:
        self._settings, self._diagnostics = settings, diagnostics
        self._info: dict[str, PluginInfo] = {}
        self._manager = pluggy.PluginManager("munshi")
        self._manager.add_hookspecs(hookspecs)
        self._loaded: dict[str, object] = {}
        self._pace, self._seconds = pace, settings.get(General).plugin_seconds
        self._guards: dict[str, PluginGuard] = {}
        self._loaders: dict[str, PluginGuard] = {}
        self._offered: dict[tuple[str, str], list[Any]] = {}  # By hook and third-party plugin.
        self._skipped: list[Callable[[], object]] = []
        skipped = settings.get(General).skip_plugins
        for name, source, load in discover(extra):
            info = self._info[name] = PluginInfo(name=name, source=source)
            info.skipped = name in skipped and name != "core"
            if not info.skipped:
                self._register(info, load)
            elif source in _OURS:
                self._skipped.append(load)

    def skipped_agents(self) -> list[Agent]:
        """Return the agents of Munshi's own skipped plugins. Others are never imported."""
        agents = list[Agent]()
        for load in self._skipped:
            with self._diagnostics.guard("a skipped plugin's agents are not known"):
                agents += getattr(load(), "munshi_agents", tuple)()
        return agents

    def survey(self, *, thorough: bool = True) -> list[PluginInfo]:
        """List the plugins after calling every hook, so that a failure shows before it matters.

        Unless `thorough`, skip the hooks whose failure a command would show at once.
        """
        passed_over = (
            ()
            if thorough
            else ("apps", "checks", "commands", "formats", "reports", "toolsets", "transports")
        )
        for name, member in vars(Plugins).items():
            if isinstance(member, cached_property) and name not in passed_over:
                getattr(self, name)
        return list(map(self._with_recent_failure, self._info.values()))

    def blame(self, command: str, error: Exception) -> None:
        """Record a command's failure against the plugin that offers it."""
        failed = self.commands.get(command)
        for name, info in self._info.items():
            if failed in self._offered.get(("munshi_commands", name), ()):
                self._failed(info, RuntimeError(f"its {command} command raised {error!r}"))

    @cached_property
    def sections(self) -> dict[str, type[Section]]:
        return {section.table: section for section in self._call("munshi_settings", type)}

    @cached_property
    def event_types(self) -> list[type[Event] | Upcaster]:
        return self._call("munshi_event_types", (type, Upcaster))

    @cached_property
    def apps(self) -> dict[str, App]:
        return {**self.agents, **self._named("munshi_apps", App)}

    @cached_property
    def toolsets(self) -> dict[str, Toolset]:
        joined: dict[str, Toolset] = {}
        for toolset in self._call("munshi_toolsets", Toolset):
            first = joined.setdefault(toolset.name, toolset)
            tools = {tool.name: tool for tool in (*first.tools, *toolset.tools)}
            instructions = first.instructions or toolset.instructions
            joined[toolset.name] = replace(
                first, tools=list(tools.values()), instructions=instructions
            )
        return joined

    @cached_property
    def commands(self) -> "dict[str, click.Command]":
        import click

        return self._named("munshi_commands", click.Command)

    def _register(self, info: PluginInfo, load: Callable[[], object]) -> None:
        manager = self._manager
        if namesake := self._loaded.pop(info.name, None):
            manager.unregister(namesake)
        try:
            plugin = self._loading(info, "loading it", load)
            if (needed := getattr(plugin, "munshi_api", 1)) not in range(1, API + 1):
                raise ImportError(f"it needs API {needed!r}, and this Munshi has {API}. Upgrade.")
            hash(plugin)  # pluggy would fail over this only later, and for every plugin.
            manager.register(plugin, info.name)
            manager.check_pending()  # pluggy would accept a misspelt hook in silence.
        except (Exception, SystemExit) as error:
            for half_registered in manager.get_plugins() - {*self._loaded.values()}:
                manager.unregister(half_registered)
            self._failed(info, error)
            return
        info.hooks = sorted(caller.name for caller in manager.get_hookcallers(plugin) or [])
        self._loaded[info.name] = plugin

    def _named(self, hook: str, kind: type) -> dict[str, Any]:
        return dict(sorted({item.name: item for item in self._call(hook, kind)}.items()))

    def _call(self, hook: str, kind: type | tuple[type, ...]) -> list[Any]:
        """Call a hook of every plugin, and collect the offers. A plugin that fails is skipped."""
        results: list[Any] = []
        for name, plugin in self._loaded.items():
            if hook not in self._info[name].hooks:
                continue
            try:
                # One at a time, since pluggy abandons a call at the first plugin that raises.
                others = [other for other in self._loaded.values() if other is not plugin]
                caller = self._manager.subset_hook_caller(hook, others)
                offered = self._loading(self._info[name], hook, partial(self._offers, caller))
                if wrong := [item for item in offered if not isinstance(item, kind)]:
                    raise TypeError(f"{hook} returned {wrong[0]!r}")
                if self._foreign(name):
                    for item in offered:
                        validate(hook, item, results)
                    offered = list(map(self._guard(name).guarded, offered))
                    self._offered[hook, name] = offered
                results += offered
            except Exception as error:
                if isinstance(error, InputError) and not self._foreign(name):
                    raise  # A bad setting is the user's to mend, and no fault of the plugin.
                self._failed(self._info[name], error)
        return results

    def _offers(self, caller: pluggy.HookCaller) -> list[Any]:
        return [item for items in caller(settings=self._settings) for item in items]

    def _loading(self, info: PluginInfo, what: str, function: Callable[[], T]) -> T:
        if info.source in _OURS:
            return function()
        seconds = self._seconds if self._pace == "hook" else STALLED_SECONDS
        silent = PluginGuard(seconds, lambda _: None)  # The caller reports it.
        return self._loaders.setdefault(info.name, silent).call(what, function)

    def _foreign(self, name: str) -> bool:
        return self._info[name].source not in _OURS

    def _guard(self, name: str) -> PluginGuard:
        seconds = None if self._pace == "easy" else self._seconds
        report = partial(self._diagnostics.report, _FAILED.format(name))
        return self._guards.setdefault(name, PluginGuard(seconds, report))

    def _with_recent_failure(self, info: PluginInfo) -> PluginInfo:
        """Add a failure in a hook or the daemon, from the last day and since the plugin changed."""
        if info.error or info.name not in self._loaded or not self._foreign(info.name):
            return info
        file = getattr(self._loaded[info.name], "__file__", None)
        changed = max(time.time() - 86_400, Path(file).stat().st_mtime if file else 0)
        problems = self._diagnostics.since(datetime.fromtimestamp(changed, UTC))
        event = _FAILED.format(info.name)
        causes = [f"{p.cause} {p.hint}".strip() for p in problems if p.event == event]
        return msgspec.structs.replace(info, error=causes[-1]) if causes else info

    def _failed(self, info: PluginInfo, error: BaseException) -> None:
        info.error = describe(error)
        self._diagnostics.report(_FAILED.format(info.name), error)


def choose(offered: Mapping[str, T], name: str, noun: str) -> T:
    """Pick an offer by its name or alias, or raise an error that lists the choices."""
    for item in offered.values():
        name = item.name if isinstance(item, App | Format) and name in item.aliases else name
    if name not in offered:
        hint = f"{did_you_mean(name, offered)}Choose from: {', '.join(offered)}."
        raise NotFoundError(f"there is no {noun} named {name!r}.", hint=hint)
    return offered[name]
