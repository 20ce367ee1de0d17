"""Putting Munshi's entries into the text of an app's settings, and taking them out.

Each function raises `ValueError` for a text that it cannot read. `earlier` holds the texts that the
file had before, which show what was there without Munshi.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from munshi.agents.install import jsonc, launch
from munshi.text.bounded import parse_toml

NAME = "munshi"


def with_hooks(
    text: str,
    events: list[str],
    handler: Mapping[str, Any],
    flat: bool,
    matchers: Mapping[str, str],
    earlier: Sequence[str],
) -> str:
    """Put Munshi's handler on these events, and take it off all others.

    An existing handler is updated where it stands, because Codex approves a handler by its place.
    """
    missing = list(events)
    for event, groups in _table(jsonc.loads(text), "hooks").items():
        if event in events or NAME in str(groups):
            places = _ours(event, groups, flat)
            if event in events and places:
                missing.remove(event)
                text = jsonc.put(text, (*places.pop(0), "command"), handler["command"])
            for place in reversed(places):
                text = _pruned(text, place, earlier)
    for event in missing:
        place = ("hooks", event, len(_table(jsonc.loads(text), "hooks").get(event, [])))
        confined = {"matcher": matchers[event]} if event in matchers else {}
        text = jsonc.put(text, place, confined | ({**handler} if flat else {"hooks": [handler]}))
    return text


def our_commands(settings: Any) -> dict[str, str]:
    """Return the command of Munshi's handler, by event."""
    found = {}
    for event, listed in _table(settings, "hooks").items():
        if NAME in str(listed):
            for place in (*_ours(event, listed, True), *_ours(event, listed, False)):
                found[event] = str(_at(settings, place)["command"])
    return found


def json_with_server(
    text: str, table: str, entry: Mapping[str, Any] | None, earlier: Sequence[str]
) -> str:
    """Add or update Munshi's MCP server in JSON settings, or remove it if `entry` is None."""
    known = _table(jsonc.loads(text), table).get(NAME)
    if entry is None:
        return text if known is None else _pruned(text, (table, NAME), earlier)
    if not isinstance(known, dict):
        return jsonc.put(text, (table, NAME), entry)
    for key, value in entry.items():
        text = jsonc.put(text, (table, NAME, key), value)
    return text


def with_member(
    text: str, keys: jsonc.Keys, value: str, wanted: bool, earlier: Sequence[str]
) -> str:
    """Add a value to a list in JSON settings, or remove it if it is not `wanted`."""
    members = _at(jsonc.loads(text), keys) or []
    if not isinstance(members, list):
        raise ValueError(f'"{keys[-1]}" does not hold a list')
    if value in members:
        return text if wanted else _pruned(text, (*keys, members.index(value)), earlier)
    return jsonc.put(text, (*keys, len(members)), value) if wanted else text


def toml_with_server(text: str, table: str, entry: Mapping[str, Any] | None) -> str:
    """Add or update Munshi's MCP server in TOML settings, or remove it if `entry` is None."""
    import tomlkit

    known = _table(parse_toml(text), table).get(NAME)
    document: Any = tomlkit.parse(text)
    if entry is None:
        if known is None:
            return text
        return _toml_without_server(text, document, table)
    if isinstance(known, dict):
        for key, value in entry.items():
            if known.get(key) != value:
                document[table][NAME][key] = value
    elif known is not None or isinstance(document.get(table), tomlkit.items.InlineTable):
        document[table][NAME] = entry
    else:  # At the end, where it comes between no comment and the table that it describes.
        return (text and text.removesuffix("\n") + "\n\n") + tomlkit.dumps({table: {NAME: entry}})
    return tomlkit.dumps(document)


def _toml_without_server(text: str, document: Any, table: str) -> str:
    """Remove Munshi's table, but not the comments above the next, which tomlkit counts as ours."""
    import tomlkit

    del document[table][NAME]
    without = tomlkit.dumps(document)
    header = rf"""[ \t]*\[{table}\.["']?{NAME}["']?[.\]].*\n?"""
    settings = r"(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n?)*"
    cut = re.sub(rf"(?m)(?:^\n)?^{header}{settings}", "", text)
    try:
        return cut if tomllib.loads(cut) == tomllib.loads(without) else without
    except tomllib.TOMLDecodeError:  # A value that runs over several lines looked like a table.
        return without


def _table(settings: Any, name: str) -> dict[str, Any]:
    if not isinstance(settings, dict):
        raise ValueError("it does not hold an object")
    if not isinstance(table := settings.get(name, {}), dict):
        raise ValueError(f'"{name}" does not hold named entries')
    return table


def _ours(event: str, listed: Any, flat: bool) -> list[jsonc.Keys]:
    """Return the keys that lead to each of Munshi's handlers for an event."""
    try:
        groups = msgspec.convert(listed, list[dict[str, Any]])
        if flat:
            return [("hooks", event, n) for n, group in enumerate(groups) if launch.is_ours(group)]
        return [
            ("hooks", event, index, "hooks", inner)
            for index, group in enumerate(groups)
            for inner, handler in enumerate(msgspec.convert(group.get("hooks", []), list))
            if launch.is_ours(handler)
        ]
    except msgspec.ValidationError as error:
        raise ValueError(f'in the hooks for "{event}": {error}') from None


def _pruned(text: str, keys: jsonc.Keys, earlier: Sequence[str]) -> str:
    """Remove a value, and the containers that it leaves empty.

    A container that was empty before the install stays, because some apps need theirs.
    """
    text, before = jsonc.remove(text, keys), [jsonc.loads(copy) for copy in earlier]
    while (keys := keys[:-1]) and _is_empty(_at(jsonc.loads(text), keys)):
        shorter = jsonc.remove(text, keys)
        theirs = any(_at(settings, keys) in ({}, []) for settings in before)
        if theirs or jsonc.comments(shorter) != jsonc.comments(text):
            break
        text = shorter
    return text


def _is_empty(container: Any) -> bool:
    """Say whether a container holds nothing. A group's matcher is nothing without its hooks."""
    return not container or (isinstance(container, dict) and container.keys() == {"matcher"})


def _at(value: Any, keys: jsonc.Keys) -> Any:
    for key in keys:
        members = dict(enumerate(value)) if isinstance(value, list) else value
        value = members.get(key) if isinstance(members, dict) else None
    return value
