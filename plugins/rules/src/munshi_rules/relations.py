"""Whether two claims agree, conflict, or are about different things.

Two claims conflict if one denies the other, or if they differ in one value and in nothing else.
A wrong "unrelated" leaves two beliefs standing, where the other mistakes lose one. So anything
short of a clear match is unrelated, or is put to a person.
"""

from munshi import Claim, Relation, terms
from munshi_rules.frames import NOT_ASSERTIONS, Firmness, Frame, Word, frame_of
from munshi_rules.patterns import FOR_ALL


def relate(old: Claim, new: Claim) -> Relation | None:
    if old.kind in NOT_ASSERTIONS or new.kind in NOT_ASSERTIONS:
        return None
    one, other = (frame_of(FOR_ALL.sub("", claim.text)) for claim in (old, new))
    if not (one.words and other.words and _mostly_latin(old.text + new.text)):
        return None
    if _names_as_replaced(one, other) or _names_as_replaced(other, one):
        return Relation.EXCLUSIVE
    if one.stems.keys() == other.stems.keys():
        reordered = list(one.stems) != list(other.stems)
        if reordered and {"before", "after"} & {word.text for word in one.words}:
            return Relation.UNCLEAR
        if reordered and not any(word.firmness for word in one.words):
            return None  # The same words in another order may say something else.
        return Relation.SAME if one.negated == other.negated else Relation.EXCLUSIVE
    if one.negated != other.negated:
        return _reversal(*((one, other) if other.negated else (other, one)))
    if one.negated or one.adds or other.adds:
        return None  # Any number of things can be ruled out, or added, at once.
    return _rivals(one, other, decided="decision" in (old.kind, new.kind))


def _rivals(one: Frame, other: Frame, *, decided: bool) -> Relation | None:
    """Relate two affirmative claims by the words in which they differ.

    The less firm a value is, the more plainly a change must be announced for it to be replaced.
    """
    ours, theirs = one.without(other), other.without(one)
    firmness = _one_value([w for w in ours if w.kind], [w for w in theirs if w.kind])
    shared, narrower = len(one.stems) - len(ours), sum(map(bool, map(_subject, (ours, theirs))))
    if firmness is None or (not shared and firmness < Firmness.FIRM and ours[0].kind == "way"):
        return None
    if narrower:  # It may be an exception to the broader claim, or a change in more words.
        firm = firmness is Firmness.FIRM and all(word.kind != "name" for word in ours)
        return Relation.UNCLEAR if firm and narrower == 1 and shared > 1 else None
    announced = 2 if one.changes or other.changes else decided or one.afresh or other.afresh
    return (None, Relation.UNCLEAR, Relation.EXCLUSIVE)[min(2, firmness + announced)]


def _one_value(ours: list[Word], theirs: list[Word]) -> Firmness | None:
    """Return how firm the value is, if each list of words gives one and they can be rivals."""
    kinds = [{word.kind for word in words} for words in (ours, theirs)]
    if any(len(each) != 1 for each in kinds):
        return None
    firmness = min(max(word.firmness for word in words) for words in (ours, theirs))
    (one,), (other,) = kinds
    if one == other:
        return firmness
    if "version" in (one, other) and one.endswith("version") and other.endswith("version"):
        # A bare "moved to 3.13" is about whatever the subject had a version 3 of.
        return firmness if ours[0].text.split(".")[0] == theirs[0].text.split(".")[0] else None
    # An unknown product or a plain phrase may stand in for any value that is no number.
    numeric = any(kind.endswith(("number", "version")) for kind in (one, other))
    return Firmness.LOOSE if "way" in (one, other) and not numeric else None


def _subject(words: list[Word]) -> set[str]:
    return {word.stem for word in words if not word.kind}


def _names_as_replaced(earlier: Frame, later: Frame) -> bool:
    """Say whether the later claim displaces the earlier, as "use B instead of A" does "use A"."""
    if not later.displaces or earlier.negated or later.negated:
        return False
    held, ours = ({*terms(" ".join(word.text for word in f.words))} for f in (earlier, later))
    if not later.displaces <= held or ours <= held:
        return False
    lost = {word.stem for word in earlier.without(later)} - later.displaces
    narrower = any(word.firmness for word in earlier.words) and _subject(later.without(earlier))
    return not lost and len(ours - held) <= 2 and not narrower


def _reversal(stated: Frame, denied: Frame) -> Relation | None:
    """Relate a claim and a denial. Giving a thing up ends its narrower uses.

    A narrower denial may be only an exception.
    """
    ours, theirs = stated.without(denied), denied.without(stated)
    if (ours and theirs) or any(word.firmness for word in ours + theirs):
        return None
    size = len(denied.stems) - len(theirs)
    valued = any(word.firmness for word in denied.words)
    if ours and (denied.changes or denied.afresh) and (size >= 2 or valued):
        return Relation.EXCLUSIVE
    return Relation.UNCLEAR if len(ours + theirs) == 1 and size >= 2 else None


def _mostly_latin(text: str) -> bool:
    return len(text.encode("ascii", "ignore")) > 0.9 * len(text)
