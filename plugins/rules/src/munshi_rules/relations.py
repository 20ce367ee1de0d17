"""Whether two claims agree, conflict, or are about different things.

A wrong "unrelated" leaves two beliefs standing, where the other mistakes lose one. So anything
short of a clear match is unrelated, or is put to a person.
"""

from munshi import Claim, Relation, terms
from munshi_rules.frames import Frame, frame_of
from munshi_rules.lexicon import COMPATIBLE

_NOT_ASSERTIONS = ("question", "summary")


def relate(old: Claim, new: Claim) -> Relation | None:
    if old.kind in _NOT_ASSERTIONS or new.kind in _NOT_ASSERTIONS:
        return None
    if not _mostly_latin(old.text + new.text):
        return None
    one, other = frame_of(old.text), frame_of(new.text)
    if not (one.subject or one.values) or not (other.subject or other.values):
        return None
    if _names_as_replaced(one, other) or _names_as_replaced(other, one):
        return Relation.EXCLUSIVE
    same_subject = set(one.stems) == set(other.stems)
    if same_subject and one.values == other.values:
        if one.stems != other.stems and {"before", "after"} & set(one.subject):
            return Relation.UNCLEAR
        if one.stems != other.stems and not one.values:
            return None  # The same words in another order may say something else.
        return Relation.SAME if one.negated == other.negated else Relation.EXCLUSIVE
    if one.negated != other.negated and one.values == other.values:
        return _reversal(*((one, other) if other.negated else (other, one)))
    if one.negated or other.negated or one.adds or other.adds:
        return None  # Any number of things can be ruled out, or added, at once.
    return _rival_values(one, other, same_subject, decided="decision" in (old.kind, new.kind))


def _rival_values(
    one: Frame, other: Frame, same_subject: bool, *, decided: bool
) -> Relation | None:
    """Relate two affirmative claims by the values in which they differ."""
    differing = {
        k for k in one.values.keys() & other.values.keys() if one.values[k] != other.values[k]
    }
    changes = one.changes or other.changes
    if not differing:
        return _rival_versions(one, other) if same_subject else None
    if differing == {"means"}:
        return Relation.UNCLEAR if same_subject and (changes or decided) else None
    if differing == {"choice"} or differing <= COMPATIBLE:  # The two may well work together.
        if not same_subject or not (one.subject or differing <= COMPATIBLE):
            return None
        return Relation.EXCLUSIVE if changes or decided else Relation.UNCLEAR
    if same_subject:
        return Relation.EXCLUSIVE
    broad, narrow = sorted((one, other), key=lambda frame: len(frame.stems))
    if not set(broad.stems) < set(narrow.stems) or differing & {"prefix", "suffix"}:
        return None
    # The narrower may be an exception to the broader, unless the broader announces a change.
    if broad.changes and (broad.subject or not differing & {"number", "name", "version"}):
        return Relation.UNCLEAR
    return Relation.UNCLEAR if len(broad.stems) > 1 else None


def _rival_versions(one: Frame, other: Frame) -> Relation | None:
    """Compare a bare "moved to 3.13" with whatever the subject had a version 3 of."""
    for bare, named in ((one, other), (other, one)):
        version = bare.values.get("version")
        for kind, value in named.values.items():
            if (
                version
                and kind.endswith(" version")
                and version.split(".")[0] == value.split(".")[0]
            ):
                return Relation.SAME if version == value else Relation.EXCLUSIVE
    return None


def _names_as_replaced(earlier: Frame, later: Frame) -> bool:
    """Say whether the later claim displaces the earlier, as "use B instead of A" does "use A"."""
    if not later.displaces or earlier.negated or later.negated:
        return False
    held = set(terms(" ".join([*earlier.subject, *earlier.values.values()])))
    ours = set(terms(" ".join([*later.subject, *later.values.values()])))
    if not later.displaces <= held or ours <= held:
        return False
    return (
        set(earlier.stems) - later.displaces <= set(later.stems)
        and len(ours - held) <= 2
        and (not earlier.values or set(earlier.stems) == set(later.stems))
    )


def _reversal(stated: Frame, denied: Frame) -> Relation | None:
    """Relate a claim and a denial. Giving a thing up ends its narrower uses.

    A narrower denial may be only an exception.
    """
    ours, theirs = set(stated.stems), set(denied.stems)
    size = len(ours & theirs) + len(denied.values)
    if theirs < ours and denied.changes and (size >= 2 or denied.values):
        return Relation.EXCLUSIVE
    nested = ours <= theirs or theirs <= ours
    return Relation.UNCLEAR if nested and len(ours ^ theirs) == 1 and size >= 2 else None


def _mostly_latin(text: str) -> bool:
    return sum(not character.isascii() for character in text) < len(text) / 10
