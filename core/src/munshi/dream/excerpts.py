"""What a model is shown of each episode.

Most of a history is replies, pasted plans and logs, while most of what lasts is in the few
sentences that the user typed. So those are shown whole, and the rest only where it teaches.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from munshi.episodes.model import Episode
from munshi.text.redaction import redact
from munshi.text.speech import own_words, sentences
from munshi.text.words import substance

GAP = " […] "

_SHORT_PROMPT, _TYPED_PROMPT, _NOTE = 300, 1400, 3000
_PROMPT_START, _PROMPT_MIDDLE, _PROMPT_END = 600, 300, 150
_SHORT_REPLY, _LESSON_CHARS, _OUTCOME_CHARS, _OFFER_CHARS = 100, 300, 120, 240
_TOOL_CHARS = 300
_JSON_CHARS = 28  # What surrounds each text in the request.

_LASTING = re.compile(
    r"\b(?:always|never|from now on|going forward|remember|prefer|decided|on purpose)\b", re.I
)
_WRONG = r"(?:n['’]t|\b(?:not|never|fail\w*|broke\w*|crash\w*|errors?|wrong|incorrect\w*))\b"
_LESSON = re.compile(
    r"root cause|caused by|\b(?:issue|problem|bug|cause|reason) (?:is|was)\b|turn(?:s|ed) out"
    rf"|{_WRONG}[^\n]{{0,100}} (?:because|due to)\b|\b(?:this|that|which) (?:caused|was causing)\b"
    r"|(?:n['’]t|not) work\b|\b(?:I|we) (?:first |also )?(?:tried|attempted)\b"
    r"|\b(?:previous|earlier) (?:approach|attempt|implementation)"
    r"|^[#* ]+(?:the )?(?:problem|bug|issue|cause)(?:\W*$|\**:)"
    r"|\b(?:revert(?:ed|ing)|rolled back|abandoned|gave up|ruled out|workaround|dead end)\b"
    r"|#(?:decision|rule|preference|fact|question|artifact)\b",
    re.IGNORECASE | re.MULTILINE,
)
# A heading, a label or an announcement takes room, and the lesson is in what follows it.
_SIGNPOST = re.compile(r"#+ [^.]{0,40}$|.{0,30}:\W*$|(?:now,? )?let me\b", re.IGNORECASE)
_CHOICE = re.compile(r"\b(?:option|approach|alternative) (\d|[a-d])\b", re.IGNORECASE)
_AGREEMENT = re.compile(r"\W*(?:yes|yeah|yep|agreed|sounds good)\b", re.IGNORECASE)
_SYMBOL = re.compile(r"[\d_/\\|(){}\[\]<>=:;─-╿]")


def excerpts(episodes: Sequence[Episode]) -> list[tuple[Episode, str]]:
    """Pair the episodes that are worth showing with what is shown. A repeat is shown once."""
    following: dict[str, Episode] = {}
    shown: dict[tuple[str, str], Episode] = {}
    for episode in reversed(episodes):
        text = _excerpt(episode)
        after = following.get(episode.session)
        if episode.role == "assistant" and text != episode.text and (after or not text):
            context = _context(episode.text, after)
            text = GAP.join(filter(None, [text, "" if context in text else context]))
        if episode.role != "tool":
            following[episode.session] = episode
        if text:
            shown.setdefault((episode.role, text), episode)
    return list(_with_endings_once((ep, text) for (_, text), ep in reversed(shown.items())))


def size(episode: Episode, before: Episode | None) -> int:
    """Estimate how many characters an episode adds to a request."""
    text = _excerpt(episode)
    opens = before is not None and before.session != episode.session
    answers = episode.role == "user" and (_CHOICE.search(text) or _AGREEMENT.match(text))
    around = (_OUTCOME_CHARS if opens else 0) + (_OFFER_CHARS if answers else 0)
    return around + (len(text) + _JSON_CHARS if text else 0)


def _with_endings_once(shown: Iterable[tuple[Episode, str]]) -> Iterator[tuple[Episode, str]]:
    """Redact each excerpt, and cut an ending that an earlier one had, as a template's does."""
    seen: set[tuple[str, str]] = set()
    for episode, text in shown:
        start, _, end = text.rpartition(GAP)
        repeated = start and (episode.role, end) in seen
        seen.add((episode.role, end))
        yield episode, redact(start + GAP.rstrip() if repeated else text)


def _excerpt(episode: Episode) -> str:
    text = episode.text
    if episode.role == "tool":
        routine = episode.agent not in (None, "git") and not episode.failed
        return "" if routine else _ends(text, _TOOL_CHARS // 2, _TOOL_CHARS // 2)
    if episode.role == "assistant":
        return text if len(text) <= _SHORT_REPLY else _passages(text, _LESSON, _LESSON_CHARS)
    if episode.role == "note":
        return _ends(text, _NOTE // 2, _NOTE // 2)
    if len(text) <= _SHORT_PROMPT:
        return text if substance(text) else ""
    typed = "\n".join(_typed_lines(text))
    if len(typed) <= _TYPED_PROMPT:
        return typed
    middle = _passages(typed[_PROMPT_START:-_PROMPT_END], _LASTING, _PROMPT_MIDDLE)
    return GAP.join(filter(None, [typed[:_PROMPT_START], middle, typed[-_PROMPT_END:]]))


def _typed_lines(prompt: str) -> Iterator[str]:
    """Yield a prompt's lines, with each run of code, logs or pasted text cut to its start."""
    own, start, skipping = own_words(prompt), 0, False
    for line in prompt.split("\n"):
        typed, start = own[start : start + len(line)].strip(), start + len(line) + 1
        if typed and (len(_SYMBOL.findall(line)) < len(line) / 10 or _LASTING.search(typed)):
            skipping = False
            yield line.strip()
        elif line.strip(" `\t\r") and not skipping:
            skipping = True
            yield line.strip()[:120] + GAP.rstrip()


def _context(reply: str, following: Episode | None) -> str:
    """Return the part of a reply that the user took up, or its start if it ends the session."""
    if following is None:
        return " ".join(_prose(reply))[:_OUTCOME_CHARS]
    if following.role != "user":
        return ""
    if choice := _CHOICE.search(following.text[:_SHORT_PROMPT]):
        named = re.compile(rf"{choice[0]}\b|^\W*{choice[1]}[.)]", re.IGNORECASE | re.MULTILINE)
        if offer := named.search(reply):
            return reply[offer.start() :][:_OFFER_CHARS]
    agrees = _AGREEMENT.match(following.text) and substance(following.text)
    return reply[-_OFFER_CHARS:] if agrees else ""


def _passages(text: str, cue: re.Pattern[str], limit: int) -> str:
    """Join the sentences that hold a cue, each with the next, which often gives the reason."""
    if not cue.search(text):
        return ""
    prose = [said for said in _prose(text) if not _SIGNPOST.match(said) or cue.search(said)]
    cued = {at + step for at, said in enumerate(prose) if cue.search(said) for step in (0, 1)}
    parts = ((" " if at - 1 in cued else GAP) + said for at, said in enumerate(prose) if at in cued)
    return "".join(parts).removeprefix(GAP)[:limit]


def _prose(text: str) -> Iterable[str]:
    unfenced = re.sub(r"```.*?(?:```|\Z)", "\n", text, flags=re.DOTALL)
    return (said for said in sentences(unfenced) if any(map(str.isalpha, said)))


def _ends(text: str, start: int, end: int) -> str:
    return text if len(text) <= start + end else text[:start] + GAP + text[-end:]
