"""Finding the plugins, without yet importing any."""

from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import entry_points

from munshi.plugins import builtin

GIVEN = "given to Memory.open"


def discover(extra: Iterable[object]) -> Iterator[tuple[str, str, Callable[[], object]]]:
    """Yield each plugin's name, source and loader: core, bundled, installed, and then `extra`.

    The bundled and the installed are each sorted by name.
    """
    yield "core", "munshi", lambda: builtin
    every = entry_points()
    installed = {_plugin_name(point.name): point for point in every.select(group="munshi")}
    bundled = {p.name: p for p in every.select(group="munshi.bundled") if p.name not in installed}
    for points in (bundled, installed):
        for name, point in sorted(points.items(), key=lambda pair: pair[0]):
            yield name, "bundled" if points is bundled else point.value, point.load
    names = {point.value: name for name, point in (bundled | installed).items()}
    for plugin in extra:
        own = getattr(plugin, "__name__", type(plugin).__name__)
        # A module that is also installed replaces the installed one.
        yield names.get(own, _plugin_name(own)), GIVEN, lambda plugin=plugin: plugin  # type: ignore[misc]


def _plugin_name(name: str) -> str:
    """Rename a plugin called "core", since a plugin replaces any other that has its name."""
    return "core-plugin" if name == "core" else name
