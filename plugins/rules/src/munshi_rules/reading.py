"""Finding claims and amendments in an episode, sentence by sentence."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from munshi import Amendment, Claim, Episode, Finding, Kind, own_words, sentences, terms
from munshi_rules.asked import HENCEFORTH_ABROAD, REMEMBER, REMINDER, RULE_REQUEST
from munshi_rules.moods import changes_something, is_for_now, kind_of, mood
from munshi_rules.orders import is_order
from munshi_rules.patterns import FOR_ALL, any_pattern, spelt_out, without_lead_in

# People seldom type more than this. A longer prompt is a plan, a template or a paste.
_TYPED_CHARS = 1200
_MAX_SENTENCE_CHARS, _MAX_NOTE_CHARS, _EDGE_CHARS = 400, 2000, 6000
# Headings, or the marks of a saved prompt: front matter, arguments, a role, a form for the answer.
_DOCUMENT = re.compile(
    r"^(?:#{1,4} +[A-Z]|\*\*[^*\n]+\*\*)|\A---\n[\w-]+:|\$ARGUMENTS\b|\{\{args\}\}"
    r"|\A(?:You are|Act as) an? [^\n]*\n|^(?:Output|Re(?:port|spon\w+|ply))\b[^\n]{0,30}\bformat:$",
    re.MULTILINE,
)
_UNMISTAKABLE = re.compile(r"(?:\w+,? ){0,2}(?:from now on|going forward)\b", re.IGNORECASE)
_COMMAND = re.compile(r"\s*/[\w:-]+(?:\s|$)")
_KINDS = "decision|rule|preference|fact|question|artifact"
_HASH_TAG = any_pattern(rf"(?:^[-* ]*|(?<=[.!?] ))#({_KINDS})\b:?|(?<= )#({_KINDS})\W*$")
_TAG = re.compile(rf"{_HASH_TAG.pattern}|^[-* ]*(decision|rule|open question)\**:\**", re.I)
_ITEM = re.compile(r"(?:[-*•]|\d+[.)])\s+(.+)")
_LIST_OF_RULES = any_pattern(
    r"(?:(?:always|from now on|going forward|here are|our|my|house|team)\b[^:]{0,60})?"
    r"\b(?:rules|conventions|guidelines)\b[^:]{0,40}:|from now on:|going forward:",
)
_NUMBERED = r"(?:please )?(?:{}) (?:the )?(?:rule|guideline) (?:#|no\.? |number )?(\d{{1,6}})"
_REMOVAL = re.compile(_NUMBERED.format("remove|delete|forget|drop") + r"(?:,? please)?[.!]?", re.I)
_REWORDING = any_pattern(
    _NUMBERED.format("change|update|edit|reword|replace")
    + r"(?: to(?: say| read)?| with|:):? (.+)",
)
_MANY = r"(?:all|every|any|across) (?:of )?(?:my |our )?(?:projects?|repos?\w*)"
_EVERYWHERE = any_pattern(rf"\b(?:globally|{_MANY})\b")
_CONVENTION = re.compile(r"\b(?:repo|repos|repository|codebase|convention)\b", re.IGNORECASE)
_EMPTY = set(terms("always never please remember make sure want need like keep mind forward going"))
_POINTS = re.compile(r"\b(?:do|apply|implement|follow|use|keep|adopt) (?:this|that|it|these)\b")
_PLURAL_PRONOUN = re.compile(r"\b(?:them|their)\b")
_JOINED_RULE = re.compile(r",? and (?=(?:always|never) (?:\S+ ){3})", re.IGNORECASE)
_LONE_WORD = re.compile(r"[.!] (?=(?:ever|always)[.!]*$)", re.IGNORECASE)  # As in "No. Ever."


def read(episode: Episode) -> Iterator[Finding | Amendment]:
    if episode.role == "tool" or episode.standing == "outside" or _COMMAND.match(episode.text):
        return
    text, own = episode.text, own_words(episode.text)
    if len(own) > 2 * _EDGE_CHARS:  # Its two ends, without the sentences that the cuts go through.
        head, tail = own[:_EDGE_CHARS], own[-_EDGE_CHARS:]
        own = head[: max(map(head.rfind, ".\n")) + 1] + "\n\n" + re.sub(r"^[^.\n]*.", "", tail)
    if episode.role == "assistant":  # An agent's prose is full of "always" and "we decided".
        yield from filter(None, (_tagged(line, _TAG) for line in own.splitlines()))
        return
    own = re.sub(r"\n{3,}", "\n\n", own).strip()
    typed = len(own) <= _TYPED_CHARS and not _DOCUMENT.search(own)
    rest: list[str] = []
    for place, paragraph in enumerate(re.split(r"(?<![:：\s])[ \t]*\n\s*\n", own)):
        asked = REMEMBER.search(paragraph)
        note = paragraph[asked.end() :].strip() if asked else ""
        meant = asked and (typed or not place or asked["this"])
        if asked and meant and note and not (asked["clause"] and "?" in note):
            yield from _remembered(note, text, whole=not asked["clause"])
            paragraph = paragraph[: asked.start()]
        rest += paragraph.splitlines()
    if not typed:  # Only the line that introduces a document is surely the person's own.
        yield from filter(None, (_tagged(line, _HASH_TAG) for line in rest[1:]))
        later = (s for line in rest[1:] for s in sentences(line) if _UNMISTAKABLE.match(s))
        opening = [line for line in rest[:1] if len(line) <= _TYPED_CHARS]
        rest = opening if _DOCUMENT.search(own) else [*opening, *later]
    found = list(_stated(rest))
    # "My linter has five rules. Remove rule 2." is not about ours.
    amendments = sum(isinstance(item, Amendment) for item in found)
    ours = len(re.findall(r"\b(?:rule|guideline)s?\b", own, re.I)) == amendments
    whole = own_words(text) == text
    yield from (item for item in found if (ours and whole) or isinstance(item, Finding))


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
        yield _finding(claim[:_MAX_NOTE_CHARS], kind_of(claim), confidence=1.0)


def _stated(lines: list[str]) -> Iterator[Finding | Amendment]:
    """Yield what the lines state unprompted: listed rules, tags, amendments and plain claims."""
    listing = False
    for line in filter(None, map(str.strip, lines)):
        item = _ITEM.match(line) if listing else None
        listing = bool(item or _LIST_OF_RULES.fullmatch(line))
        if item:
            yield _finding(item[1], "rule")
        elif rewording := _REWORDING.fullmatch(line):
            yield Amendment(int(rewording[1]), rewording[2].strip("\"'“”"))
        elif tagged := _tagged(line, _TAG):
            yield tagged
        elif not listing:
            whole = [line] if _LONE_WORD.search(line[:60]) else sentences(line)
            said = (part for sentence in whole for part in _orders_in(sentence))
            yield from filter(None, (_sentence(s) for s in said if len(s) <= _MAX_SENTENCE_CHARS))


def _orders_in(sentence: str) -> list[str]:
    """Split "always A and never B" into two rules, so that each can change alone."""
    parts = _JOINED_RULE.split(sentence)
    return parts if all(mood(without_lead_in(part)) == "rule" for part in parts) else [sentence]


def _sentence(sentence: str) -> Finding | Amendment | None:
    """Return what one sentence states, if that is plainly meant to last."""
    core, kind = without_lead_in(sentence), cast(Kind | None, None)
    if removal := _REMOVAL.fullmatch(core):
        return Amendment(int(removal[1]))
    if request := RULE_REQUEST.search(core):
        core, kind = core[request.end() :].rstrip("?"), "rule"
    elif (reminder := REMINDER.search(sentence)) and not sentence.endswith("?"):
        core = sentence[reminder.end() :]
        kind = None if is_for_now(core) else kind_of(core, otherwise="rule")
    elif HENCEFORTH_ABROAD.fullmatch(core):
        kind = "rule"
    else:
        kind = (FOR_ALL.match(core) and mood(FOR_ALL.sub("In this repo, ", core))) or mood(core)
    if not _stands_alone(core):
        return None
    text = core if core == sentence else core[0].upper() + core[1:]
    if kind:
        return replace(_finding(text, kind), quote=sentence)
    if changes_something(spelt_out(core)):
        return replace(_finding(text, "decision"), quote=sentence, only_as_change=True)
    return None


def _stands_alone(sentence: str) -> bool:
    """Say whether a sentence means something on its own, as "always do that" does not."""
    words, pronoun = set(terms(sentence)) - _EMPTY, _PLURAL_PRONOUN.search(sentence)
    if pronoun and not re.search(r"\w\w[^\Wysiu]s\b| and ", sentence[: pronoun.start()]):
        return False  # No plural comes before it, so it refers to another sentence.
    return len(words) > (5 if _POINTS.search(sentence) else 0)


def _tagged(line: str, tags: re.Pattern[str]) -> Finding | None:
    """Return the finding in a line with a tag such as "#decision" or "Rule:", if it has one."""
    tag = tags.search(line)
    if not tag or len(line) > _MAX_NOTE_CHARS:
        return None
    before, after = line[: tag.start()].strip(), line[tag.end() :].strip()
    text = after if terms(after) else before
    kind = cast(Kind, next(filter(None, tag.groups())).lower().removeprefix("open "))
    return _finding(text, kind, confidence=1.0) if terms(text) else None


def _finding(text: str, kind: Kind, confidence: float = 0.9) -> Finding:
    importance = 0.7 if kind in ("rule", "decision", "identity") else 0.5
    return Finding(
        Claim(text=text, kind=kind, confidence=confidence, importance=importance),
        text,
        everywhere=kind == "identity" or bool(_EVERYWHERE.search(text)),
        convention=kind == "rule" and bool(_CONVENTION.search(text)),
    )
