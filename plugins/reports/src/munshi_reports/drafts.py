"""Skills and pages that a report offers. They are printed, and saving one is up to a person."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from munshi import Belief, NotFoundError, Reported
from munshi_reports.wording import brief

T = TypeVar("T")

_NAME_CHARS, _TEXT_CHARS = 48, 2000


def by_name(things: Iterable[T], title: Callable[[T], str]) -> dict[str, T]:
    """Give each thing a unique name that suits a file, a skill and a command line."""
    found, uses = dict[str, T](), dict[str, int]()
    for thing in things:
        words = dict.fromkeys(re.findall(r"[^\W_]+", title(thing).lower()))
        name = stem = "-".join(words)[:_NAME_CHARS].strip("-") or "draft"
        while name in found:
            uses[stem] = uses.get(stem, 1) + 1
            name = f"{stem}-{uses[stem]}"
        found[name] = thing
    return found


def pick(offered: Mapping[str, T], name: str, report: str) -> T:
    if name not in offered:
        raise NotFoundError(
            f"there is no draft named {name!r}.", hint=f"See `munshi report {report}`."
        )
    return offered[name]


def document(name: str, lines: Sequence[str]) -> Reported:
    return Reported({"name": name, "markdown": "\n".join(lines) + "\n"}, lines)


def escaped(text: str) -> str:
    """Return one line in which Markdown finds no markup, and an agent no command or import."""
    inline = re.sub(r"[\\`*_\[\]<>&#!|~$@{}]", r"\\\g<0>", brief(text, _TEXT_CHARS))
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", inline)


def bullet(belief: Belief) -> str:
    whose = "" if belief.trust == "user" else ", not confirmed"
    limits = [f"; only for {topic}" for topic in belief.when]
    limits += [f"; not for {topic}" for topic in belief.unless]
    return f"- {escaped(belief.text)} ({belief.id[:8]}{whose}{escaped(''.join(limits))})"
