"""Changing one value in JSON that may hold comments, and leaving every other character alone."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_SOMETHING = re.compile(r"[^\s,:]")


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_plain(text).rstrip() or "{}")


def put(text: str, keys: Keys, value: Any) -> str:
    """Set the value at some keys, making objects on the way. An index past the end appends."""
    if not _plain(text).strip():
        text += "\n{}\n" if text.strip() and not text.endswith("\n") else "{}\n"
    plain = _plain(text)
    at = _next(plain, 0)
    for depth, key in enumerate(keys):
        members = list(_members(plain, at))
        if not (found := [member for member in members if member.key == key]):
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _insert(text, at, members, key, value)
        at, end = found[-1].value, found[-1].end
    if json.loads(plain[at:end]) == value:
        return text
    return text[:at] + _written(value, text, _margin(text, at)) + text[end:]


def remove(text: str, keys: Keys) -> str:
    """Remove the value at some keys, which must lead to one."""
    plain, bare = _plain(text), _blank(_COMMENT, text)
    at = _next(plain, 0)
    for key in keys:
        opening, members = at, list(_members(plain, at))
        member = [other for other in members if other.key == key][-1]
        at = member.value
    start, end = len(text[: member.start].rstrip()), member.end
    if "\n" in text[start : member.start] and not re.match(r",?[ \t]*\n", text[end:]):
        start = member.start  # The line break may be what ends a comment.
    if comma := _comma_after(bare, member):
        text = text[:start] + text[end:comma] + text[comma + 1 :]
    else:
        text = text[:start] + text[end:]
        if len(members) > 1:
            comma = _comma_after(bare, members[-2])
            text = text[:comma] + text[comma + 1 :]
    return text[:opening] + re.sub(r"\A(.)\s+(?=[}\]])", r"\1", text[opening:])


def comments(text: str) -> list[str]:
    return [match[0] for match in _COMMENT.finditer(text) if not match[1]]


def _insert(text: str, opening: int, members: list[_Member], key: str | int, value: Any) -> str:
    closing = _next(_plain(text), members[-1].end if members else opening + 1)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    last, outer = len(text[:closing].rstrip()), _margin(text, opening)
    if members and "\n" not in text[opening:closing]:
        new = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        lined_up = members and "\n" in text[opening : members[-1].start]
        margin = _margin(text, members[-1].start) if lined_up else outer + _step(text)
        new = f"\n{margin}{label}{_written(value, text, margin)}"
        new += "" if "\n" in text[last:closing] else f"\n{outer}"
    if not members:
        return text[:last] + new + text[last:]
    if _comma_after(_blank(_COMMENT, text), members[-1]):
        return f"{text[:last]}{new},{text[last:]}"
    return f"{text[: members[-1].end]},{text[members[-1].end : last]}{new}{text[last:]}"


def _members(plain: str, opening: int) -> Iterator[_Member]:
    decode, at, index = json.JSONDecoder().raw_decode, _next(plain, opening + 1), 0
    while plain[at] not in "}]":
        key, after = decode(plain, at) if plain[opening] == "{" else (index, at)
        value = _next(plain, after)
        end = decode(plain, value)[1]
        yield _Member(key, at, value, end)
        at, index = _next(plain, end), index + 1


def _plain(text: str) -> str:
    """Blank out comments and trailing commas, leaving strict JSON with every offset unchanged."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)


def _next(plain: str, at: int) -> int:
    return next(_SOMETHING.finditer(plain, at)).start()


def _comma_after(bare: str, member: _Member) -> int:
    found = re.compile(r"\s*,").match(bare, member.end)
    return found.end() - 1 if found else 0


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _step(text: str) -> str:
    return found[0] if (found := re.search(r'^[ \t]+(?=")', text, re.MULTILINE)) else "  "


def _written(value: Any, text: str, margin: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", f"\n{margin}")
