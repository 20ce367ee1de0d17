"""Setting `memory.provider` in config.yaml, and leaving every other line alone."""

import re
from typing import TYPE_CHECKING, Any

import yaml

if TYPE_CHECKING:
    from munshi import Setup

_ADDED = "memory:\n  provider: munshi\n"


def choose_provider(text: str, setup: "Setup") -> str:
    """Return config.yaml with Munshi set or unset as provider. Another provider is left alone."""
    try:
        before = _provider(text)
        if setup.removing != (before == "munshi"):
            return text
        if before and not setup.removing:
            setup.tell(
                f"It takes one memory provider, and {before} stays. "
                "To switch, run `hermes config set memory.provider munshi`."
            )
            return text
        changed = _without_munshi(text) if setup.removing else _with_munshi(text)
        if _provider(changed) != (None if setup.removing else "munshi"):
            raise ValueError("its memory section is not a plain mapping")
        return changed
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None


def _provider(text: str) -> Any:
    settings = yaml.safe_load(text) or {}
    if not isinstance(settings, dict):
        raise ValueError("it does not hold a mapping")
    if not isinstance(memory := settings.get("memory") or {}, dict):
        raise ValueError("its memory section is not a mapping")
    return memory.get("provider") or None


def _with_munshi(text: str) -> str:
    top = yaml.compose(text)
    if (memory := _child(top, "memory")) is None:
        if isinstance(top, yaml.MappingNode) and top.flow_style:
            at = top.start_mark.index + 1
            return f"{text[:at]}memory: {{provider: munshi}}, {text[at:]}"
        end = top.end_mark.index if top else len(text)  # Before any "..." that ends the document.
        return (text[:end] and text[:end].removesuffix("\n") + "\n") + _ADDED + text[end:]
    if provider := _child(memory, "provider"):
        return _replaced(text, provider, "munshi")
    if not memory.value:
        return _replaced(text, memory, "{provider: munshi}")
    first = memory.value[0][0].start_mark
    gap = ", " if memory.flow_style else "\n" + " " * first.column
    return f"{text[: first.index]}provider: munshi{gap}{text[first.index :]}"


def _without_munshi(text: str) -> str:
    text, removed = re.subn(rf"(?m)^{_ADDED}(?!(?:\s*#.*)*\n* )", "", text)
    if removed:
        return text
    memory = _child(yaml.compose(text), "memory")
    key, value = memory.value[0]
    if key.value == "provider" and len(memory.value) > 1:  # Where `_with_munshi` puts it.
        following = memory.value[1][0].start_mark.index
        if "#" not in text[value.end_mark.index : following]:
            return text[: key.start_mark.index] + text[following:]
    return _replaced(text, _child(memory, "provider"), "''")


def _child(node: Any, name: str) -> Any:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs}.get(name)


def _replaced(text: str, node: Any, value: str) -> str:
    start, end = node.start_mark.index, node.end_mark.index
    return f"{text[:start]}{' ' * (start == end)}{value}{text[end:]}"
