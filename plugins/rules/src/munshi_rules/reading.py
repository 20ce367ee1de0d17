"""Finding claims and amendments in an episode, sentence by sentence."""

import re
from collections.abc import Iterator
from typing import cast

from munshi import Amendment, Claim, Episode, Finding, Kind, own_words, sentences, terms
from munshi_rules.frames import frame_of
from munshi_rules.moods import kind_of, mood
from munshi_rules.orders import is_order
from munshi_rules.patterns import CONVENTION_TALK, without_lead_in

# Past these a text is a paste or an essay, and no place where someone lays down a rule.
_EDGE_CHARS, _MAX_SENTENCE_CHARS, _MAX_NOTE_CHARS = 6000, 400, 2000

_REMEMBER = re.compile(
    r"(?:^|(?<=[.!?,] ))[ \t]{0,9}(?:(?:please|and|also|oh|ok|now),? ){0,3}"
    r"(?:(?:remember|memori[sz]e|don['’]t forget)(?: this| that| the following)?"
    r"(?: for (?:later|next time))? ?(?:[:：—–]|- )|remember this[,.]"
    # "Remember that bug we fixed" recalls something, and tells nothing.
    r"|(?:remember|keep in mind|don['’]t forget) that "
    r"(?!(?!(?:in|on|at|for|when|here|now)\b)(?:\w+ ){1,2}(?:we|you|i|from)\b))\s*",
    re.IGNORECASE | re.MULTILINE,
)
_KINDS = "decision|rule|preference|fact|question|artifact"
_TAG = re.compile(
    rf"(?:^[-* ]*|(?<=[.!?] ))#({_KINDS})\b:?|(?<= )#({_KINDS})\W*$"
    r"|^[-* ]*(decision|rule|open question)\**:\**",
    re.IGNORECASE,
)
_ITEM = re.compile(r"(?:[-*•]|\d+[.)])\s+(.+)")
_LIST_OF_RULES = re.compile(
    r"(?:(?:always|from now on|going forward|here are|our|my|house|team)\b[^:]{0,60})?"
    r"\b(?:rules|conventions|guidelines)\b[^:]{0,40}:|from now on:|going forward:",
    re.IGNORECASE,
)
_NUMBERED = r"(?:please )?(?:{}) (?:the )?(?:rule|guideline) (?:#|no\.? |number )?(\d{{1,6}})"
_REMOVAL = re.compile(_NUMBERED.format("remove|delete|forget|drop") + r"(?:,? please)?[.!]?", re.I)
_REWORDING = re.compile(
    _NUMBERED.format("change|update|edit|reword|replace")
    + r"(?: to(?: say| read)?| with|:):? (.+)",
    re.IGNORECASE,
)
_EVERYWHERE = re.compile(
    r"\b(?:globally|(?:all|every|any|across) (?:of )?(?:my |our )?(?:projects?|repos?\w*))\b", re.I
)
_CONVENTION = re.compile(r"\b(?:repo|repos|repository|codebase|convention)\b", re.IGNORECASE)
_EMPTY = set(terms("always never please remember make sure want need like keep mind forward going"))
_POINTS = re.compile(r"\b(?:do|apply|implement|follow|use|keep|adopt) (?:this|that|it|these)\b")
_VALUE = r"""['"`‘“][^'"`’”]{1,30}['"`’”]"""
_PAIR = re.compile(
    rf"(?P<head>.*\b(?:start|begin|end|prefix|suffix|name)(?:ing)? )(?P<one>.+? {_VALUE}),? "
    rf"(?:and|while) (?P<other>.*{_VALUE}.*)",
    re.IGNORECASE,
)


def read(episode: Episode) -> Iterator[Finding | Amendment]:
    if episode.role == "tool" or episode.standing == "outside":
        return
    text, own = episode.text, own_words(episode.text)
    if len(own) > 2 * _EDGE_CHARS:  # Its two ends, without the sentences that the cuts go through.
        head, tail = own[:_EDGE_CHARS], own[-_EDGE_CHARS:]
        own = head[: max(map(head.rfind, ".\n")) + 1] + "\n\n" + re.sub(r"^[^.\n]*.", "", tail)
    if episode.role == "assistant":  # An agent's prose is full of "always" and "we decided".
        yield from filter(None, map(_tagged, own.splitlines()))
        return
    rest: list[str] = []
    for paragraph in re.split(r"(?<![:：\s])[ \t]*\n\s*\n", re.sub(r"\n{3,}", "\n\n", own)):
        asked = _REMEMBER.search(paragraph)
        note = paragraph[asked.end() :].strip() if asked else ""
        if asked and note and not (asked[0].lower().endswith("that ") and "?" in note):
            yield from _remembered(note, text, whole=not asked[0].lower().endswith("that "))
            paragraph = paragraph[: asked.start()]
        rest += paragraph.splitlines()
    found = list(_stated(rest))
    # "My linter has five rules. Remove rule 2." is not about ours.
    amendments = sum(isinstance(item, Amendment) for item in found)
    ours = len(re.findall(r"\b(?:rule|guideline)s?\b", own, re.I)) == amendments and own == text
    yield from (item for item in found if ours or isinstance(item, Finding))


def _remembered(note: str, text: str, *, whole: bool) -> Iterator[Finding]:
    """Yield a note that follows "remember", without any question or request after it."""
    first, *others = list(sentences(note)) or [note]
    errands = [
        s for s in others[:20] if is_order(re.sub(r"^(?:Now|Then),? ", "", s)) and not mood(s)
    ]
    asks = iter(others) if not whole else (s for s in others if s.endswith("?") or s in errands)
    if (ask := next(asks, None)) is not None:
        note = note[: note.index(ask, len(first))].strip()
    items = [item[1] for line in note.splitlines() if (item := _ITEM.match(line.strip()))]
    listed = len(items) == len(note.splitlines())
    for claim in items if listed else [note if note in text else first]:
        yield _finding(
            claim[:_MAX_NOTE_CHARS], claim[:_MAX_NOTE_CHARS], kind_of(claim), confidence=1.0
        )


def _stated(lines: list[str]) -> Iterator[Finding | Amendment]:
    """Yield what the lines state unprompted: listed rules, tags, amendments and plain claims."""
    said: list[str] = []
    listing = False
    for line in filter(None, map(str.strip, lines)):
        item = _ITEM.match(line) if listing else None
        listing = bool(item or _LIST_OF_RULES.fullmatch(line))
        if item:
            yield _finding(item[1][:_MAX_NOTE_CHARS], item[1][:_MAX_NOTE_CHARS], "rule")
        elif listing:
            continue
        elif rewording := _REWORDING.fullmatch(line):
            yield Amendment(int(rewording[1]), rewording[2].strip("\"'“”"))
        elif tagged := _tagged(line):
            yield tagged
        else:
            said += (text for text in sentences(line) if len(text) <= _MAX_SENTENCE_CHARS)
    for place, sentence in enumerate(said):
        core = without_lead_in(sentence)
        if removal := _REMOVAL.fullmatch(core):
            yield Amendment(int(removal[1]))
            continue
        near_convention = any(map(CONVENTION_TALK.search, said[max(0, place - 1) : place + 2]))
        kind = mood(core, near_convention=near_convention)
        if kind and place and _refers_back(core):
            before = without_lead_in(said[place - 1])
            yield _finding(f"{before} {sentence}", sentence, kind)
        elif kind and _has_substance(core):
            for part in _parts(core):
                yield _finding(
                    part[0].upper() + part[1:] if core != sentence else part, sentence, kind
                )


def _tagged(line: str) -> Finding | None:
    """Return the finding in a line with a tag such as "#decision" or "Rule:", if it has one."""
    tag = _TAG.search(line)
    if not tag or len(line) > _MAX_NOTE_CHARS:
        return None
    before, after = line[: tag.start()].strip(), line[tag.end() :].strip()
    text = after if terms(after) else before
    kind = cast(Kind, (tag[1] or tag[2] or tag[3]).lower().removeprefix("open "))
    return _finding(text, text, kind, confidence=1.0) if terms(text) else None


def _has_substance(sentence: str) -> bool:
    """Say whether a sentence means something on its own, as "always do that" does not."""
    frame = frame_of(sentence)
    return bool(frame.values or (not _POINTS.search(sentence) and set(terms(sentence)) - _EMPTY))


def _refers_back(sentence: str) -> bool:
    """Say whether a sentence sets a value for "them", whom the sentence before must name."""
    frame = frame_of(sentence)
    unnamed = not set(frame.subject) - {"name", "names", "start", "end"}
    return bool(frame.values and unnamed and re.search(r"\b(?:them|their)\b", sentence))


def _parts(sentence: str) -> list[str]:
    """Split a sentence that sets two values into two claims, so that each can change alone."""
    pair = _PAIR.fullmatch(sentence)
    if not pair:
        return [sentence]
    own_verb = re.search(r"\b(?:start|begin|end|prefix|suffix)", pair["other"], re.IGNORECASE)
    other = pair["other"] if own_verb else pair["head"] + pair["other"]
    return [f"{pair['head']}{pair['one']}.", other]


def _finding(text: str, quote: str, kind: Kind, confidence: float = 0.9) -> Finding:
    importance = 0.7 if kind in ("rule", "decision", "identity") else 0.5
    return Finding(
        Claim(text=text, kind=kind, confidence=confidence, importance=importance),
        quote,
        everywhere=kind == "identity" or bool(_EVERYWHERE.search(text)),
        convention=kind == "rule" and bool(_CONVENTION.search(text)),
    )
