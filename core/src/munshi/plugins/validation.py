"""Refusing what a third-party plugin offers, if it would break the parts around it."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from munshi.agents.agent import App
from munshi.plugins import builtin
from munshi.recall.stage import PHASES, Stage
from munshi.settings import Section
from munshi.store.log.codec import Upcaster, family
from munshi.store.log.envelope import MAX_LABEL_CHARS, Event, is_ours, tag_of
from munshi.store.projections.contract import Projection


def validate(hook: str, offered: Any, earlier: Sequence[Any]) -> None:
    """Raise `TypeError` for a bad offer. `earlier` is what other plugins gave through the hook."""
    if hook == "munshi_settings":
        _section(offered, earlier)
    elif hook == "munshi_event_types":
        _event_type(_kind(offered), [*map(_kind, earlier)])
    else:
        name = getattr(offered, "name", None)
        _require(name and isinstance(name, str), f"{offered!r} has no name")
        _require(isinstance(getattr(offered, "order", 0), int), f"{name}'s order is no integer")
        if isinstance(offered, App):
            _require(hasattr(offered, "title"), f"{name} has no title")
        elif isinstance(offered, Stage):
            _require(offered.phase in PHASES, f"{offered.phase!r} is none of {', '.join(PHASES)}")
        elif isinstance(offered, Projection):
            _projection(offered, earlier)


def flaw_in_event_type(kind: Any) -> str | None:
    """Say why a class's events must stay out of the log, which could never be rid of them."""
    if not _is_event(kind) or len(tag := tag_of(kind)) > MAX_LABEL_CHARS:
        return f"{kind!r} is not an Event with a tag."
    if kind.__struct_config__.array_like or kind.__struct_config__.tag_field != "type":
        return f"{kind.__name__} sets array_like or tag_field, which the log does not allow."
    if is_ours(tag) and kind not in builtin.munshi_event_types():
        return f"the tag {tag!r} begins with a word that is kept for Munshi's own."
    return None


def _section(section: type, earlier: Sequence[type[Section]]) -> None:
    if not (issubclass(section, Section) and isinstance(getattr(section, "table", None), str)):
        raise TypeError(f"{section!r} is not a Section with a table.")
    taken = section not in earlier and section.table in {other.table for other in earlier}
    _require(not taken, f"the settings table {section.table!r} is taken")
    for field in msgspec.structs.fields(section):
        _require(not field.required, f"the setting {section.table}.{field.name} has no default")


def _event_type(kind: Any, earlier: Sequence[type[Event]]) -> None:
    if flaw := flaw_in_event_type(kind):
        raise TypeError(flaw)
    name = family(tag_of(kind))
    taken = kind not in earlier and name in {family(tag_of(other)) for other in earlier}
    _require(not taken, f"the event tag {name!r} is taken")
    msgspec.msgpack.Decoder(kind)  # Its annotations are first read here.


def _projection(projection: Projection, earlier: Sequence[Projection]) -> None:
    name, follows = projection.name, projection.follows
    _require(re.fullmatch(r"\w[\w.-]*", name), f"{name!r} cannot name a projection's folder")
    others = {other.name for other in earlier if type(other) is not type(projection)}
    _require(name not in {*others, "vectors"}, f"the projection name {name!r} is taken")
    _require(isinstance(projection.version, int), f"{name}'s version is no integer")
    sound = isinstance(follows, Sequence) and all(map(_is_event, follows))
    _require(sound, f"{name}'s `follows` is not a tuple of event types with tags")


def _kind(offered: type[Event] | Upcaster) -> type[Event]:
    return offered.old if isinstance(offered, Upcaster) else offered


def _is_event(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Event) and bool(kind.__struct_config__.tag)


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise TypeError(f"{otherwise}.")
