"""Comparing beliefs before and after a change, and putting the differences into words.

It looks at the beliefs and not at the events, so it says what a change really comes to.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from munshi.base.vocabulary import GLOBAL
from munshi.beliefs.description import Description, with_stop
from munshi.beliefs.description import DescriptionRow as Row
from munshi.beliefs.model import Belief, Claim

Lookup = Callable[[str], Belief | None]
"""Gives a belief by its id, as it stands on one side of a change."""

AS_HISTORY = ("keep {it} only as history",)
"""The actions for a new belief that is superseded as it arrives."""

_PAST = {"forget": "forgot", "keep": "kept", "make": "made", "bring": "brought"}
_PAST |= {"pin": "pinned", "unpin": "unpinned"}
_TO_STATUS = {
    "forgotten": "forget {it}",
    "archived": "archive {it}",
    "stale": "mark {it} as stale",
    "contested": "mark {it} as contested",
}
_LABELS = {"when": "Only about", "unless": "Never about"}
_ASPECTS = {"priority": "priority", "when": "topics", "unless": "topics"}
_DERIVED = ("entity", "attribute", "value", "entities", "files")  # New words bring new ones.
_DEFAULTS = Claim(text="")


class Difference(NamedTuple):
    """What happens to one belief, or to several that one other belief replaces."""

    actions: tuple[str, ...]
    """Phrases that start with a verb, and have `{it}` or `{its}` in place of the beliefs."""
    beliefs: tuple[Belief, ...]
    rows: tuple[Row, ...]


def differences(subjects: Iterable[str], before: Lookup, after: Lookup) -> list[Difference]:
    """List how some beliefs differ between two states."""
    changed = list(filter(None, map(after, dict.fromkeys(subjects))))
    replaced, others = defaultdict[str, list[Belief]](list), list[Belief]()
    for new in changed:
        old = before(new.id)
        if old and new.superseded_by and not old.superseded_by and after(new.superseded_by):
            replaced[new.superseded_by].append(old)
        else:
            others.append(new)
    found = [
        _replacement(replaced[successor.id], successor, before, after)
        for successor in filter(None, map(after, replaced))
    ]
    for new in others:
        if old := before(new.id):
            found.append(_revision(old, new, after, is_successor=new.id in replaced))
        elif new.id not in replaced or new.superseded_by:
            found.append(_addition(new, after))
    return [difference for difference in found if difference.actions]


def in_words(found: Sequence[Difference], *, past: bool = False, lead: str = "") -> Description:
    """Put differences under one headline. `lead` goes before its first verb, as "Did not" does."""
    alike = defaultdict[tuple[str, ...], list[Difference]](list)
    for difference in found:
        alike[difference.actions].append(difference)
    phrases, rows = list[str](), list[Row]()
    for actions, group in alike.items():
        named = _noun([belief for difference in group for belief in difference.beliefs])
        for place, action in enumerate(actions):
            verb, _, rest = action.partition(" ")
            it, its = ("it", "its") if place else (named, f"{named}'s")
            phrases.append(f"{_past(verb) if past else verb} {rest.format(it=it, its=its)}")
        label = actions[0].partition(" ")[0].capitalize() if len(alike) > 1 else ""
        rows += (replace(row, label=row.label or label) for each in group for row in each.rows)
    headline = f"{lead} {_listed(phrases)}".strip()
    return Description(headline[:1].upper() + headline[1:], tuple(rows))


def no_difference(belief: Belief | None) -> Difference:
    """Stand in for a change that later events have left with nothing to do."""
    beliefs = (belief,) if belief else ()
    return Difference(("make no change",), beliefs, tuple(_words("", each) for each in beliefs))


def since(then: Belief, now: Belief | None, lookup: Lookup) -> str:
    """Say in a sentence what has happened to a belief, or return "" if it is as it was."""
    if now is None:
        return "It has since been removed by an undo."
    happened = []
    if now.text != then.text:
        happened.append(f'reworded to "{now.text}"')
    elif now.claim != then.claim or now.scope != then.scope:
        happened.append("edited")
    if now.status == "superseded" and now.superseded_by != then.superseded_by:
        successor = lookup(now.superseded_by or "")
        verb = "merged into" if now.merged else "replaced by"
        happened.append(f'{verb} "{successor.text}"' if successor else "replaced")
    elif now.status != then.status:
        revived = "brought back" if then.ended else "made active again"
        doubted = f"marked as {now.status}"
        happened.append(now.status if now.ended else revived if now.status == "active" else doubted)
    if now.pinned and not then.pinned:
        happened.append("pinned")
    return with_stop(f"It has since been {_listed(happened)}") if happened else ""


def _addition(new: Belief, after: Lookup) -> Difference:
    if successor := after(new.superseded_by or ""):
        both = (_words("", new, ends=True), _words("Replaced by", successor))
        return Difference(AS_HISTORY, (new,), both)
    marked = [_TO_STATUS[new.status]] if new.status in _TO_STATUS else []
    actions = ("add {it}", *marked, *(["pin {it}"] if new.pinned else []))
    rows = (_words("", new, ends=bool(new.ended)), *_conditions(new), *_doubts(new, after))
    return Difference(actions, (new,), rows)


def _replacement(olds: list[Belief], new: Belief, before: Lookup, after: Lookup) -> Difference:
    held = before(new.id)
    if held and held.status == "contested" and any(old.id in held.rivals for old in olds):
        ending = (_words("Ends", old, ends=True) for old in olds)
        rivals = (_words("Stays", new), *ending)
        return Difference(("settle a conflict between {it}",), (new, *olds), rivals)
    rows = [_words("Before", old, ends=True) for old in olds]
    if all(ended.merged for ended in filter(None, (after(old.id) for old in olds))):
        rows += [_words("Before", held)] if held else []
        action, beliefs = "merge {it} into one", [*olds, *filter(None, [held])]
    else:
        alike = all(_noun([old]) == _noun([new]) for old in olds)
        other = "one that is already held" if held else _noun([new])
        action, beliefs = "replace {it}" + (f" with {other}" if held or not alike else ""), olds
    rows.append(_words("After", new))
    if not held:
        rows += _conditions(new)
        rows += [Row("Pinned", "yes")] if new.pinned else []
    if held and new.ended:
        rows.append(Row("Warning", f"that belief is itself {new.status}, so neither holds"))
    return Difference((action,), tuple(beliefs), tuple(rows))


def _revision(old: Belief, new: Belief, after: Lookup, *, is_successor: bool) -> Difference:
    actions, rows = list[str](), [_words("", new, ends=bool(new.ended and not old.ended))]
    if new.text != old.text:
        actions.append("reword {it}")
        rows = [_words("Before", old, ends=True), _words("After", new)]
    for action, row in _changed_details(old, new):
        actions.append(action)
        rows.append(row)
    if new.status != old.status and new.status in _TO_STATUS:
        actions.append(_TO_STATUS[new.status])
        rows += _doubts(new, after) if new.status != "forgotten" else ()
    elif old.ended and not new.ended:
        actions.append("bring {it} back")
    if new.pinned != old.pinned and not new.ended:
        actions.append("pin {it}" if new.pinned else "unpin {it}")
    if not actions and not is_successor and not new.ended:  # Other changes imply these two.
        if (new.status, new.confirmed) != (old.status, old.confirmed):
            actions.append("confirm {it}")
        elif new != old:
            actions.append("reinforce {it}")
    return Difference(tuple(dict.fromkeys(actions)), (old,), tuple(rows))


def _changed_details(old: Belief, new: Belief) -> Iterator[tuple[str, Row]]:
    """Yield an action and a row for each detail that differs, other than the text."""
    if new.scope != old.scope:
        was, wide = "every project" if old.scope == GLOBAL else "one project", new.scope == GLOBAL
        action = "make {it} global" if wide else "move {it} to this project"
        yield action, Row("Scope", f"from {was} to {'every project' if wide else 'this project'}")
    for field in Claim.__struct_fields__:
        first, second = getattr(old, field), getattr(new, field)
        if first == second or field == "text" or (field in _DERIVED and new.text != old.text):
            continue
        action = f"change {{its}} {_ASPECTS.get(field, 'details')}"
        if field == "kind":
            action = f"turn {{it}} into {_with_article(new.kind)}"
        yield action, _detail(field, f"from {_value(field, first)} to {_value(field, second)}")


def _conditions(new: Belief) -> Iterator[Row]:
    """Yield the details of a new belief that decide when an agent is told it."""
    for field in _ASPECTS:
        if (value := getattr(new, field)) != getattr(_DEFAULTS, field):
            yield _detail(field, _value(field, value))


def _doubts(belief: Belief, lookup: Lookup) -> Iterator[Row]:
    if belief.status == "contested":
        yield from (_words("Conflicts with", x) for x in filter(None, map(lookup, belief.rivals)))
    if belief.note:
        yield Row("Note", belief.note)


def _words(label: str, belief: Belief, *, ends: bool = False) -> Row:
    return Row(label, belief.text, belief.id, ends)


def _detail(field: str, text: str) -> Row:
    scale = " (1 comes first)" if field == "priority" else ""
    return Row(_LABELS.get(field, field.capitalize()), text + scale)


def _value(field: str, value: object) -> str:
    if value is None or value == ():
        return "any topic" if field == "when" else "none"
    if isinstance(value, tuple):
        return ", ".join(f'"{each}"' for each in value)
    return f'"{value}"' if isinstance(value, str) and field != "kind" else str(value)


def _noun(beliefs: Sequence[Belief]) -> str:
    """Name some beliefs by their number and kind, as in "a global rule" or "3 facts"."""
    kinds = {belief.kind for belief in beliefs}
    reach = "global " if all(belief.scope == GLOBAL for belief in beliefs) else ""
    noun = reach + (kinds.pop() if len(kinds) == 1 else "belief")
    if len(beliefs) == 1:
        return _with_article(noun)
    return f"{len(beliefs):,} {noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _past(verb: str) -> str:
    return _PAST.get(verb) or f"{verb.removesuffix('e')}ed"


def _listed(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
