"""Reading a session as work: its requests, what came of each, and what was left to do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from munshi.episodes.model import Episode
from munshi.text.gist import Span, best_span
from munshi.text.words import substance

_READ_CHARS = 400
_IDLE_QUESTION_CHARS, _IDLE_ANSWER_CHARS = 200, 600
_COMMANDS, _HEADINGS_TRIED = 5, 5

_THANKS = re.compile(r"\W*(?:\w+\W+){0,2}(?:thanks?|thx|cheers)\b", re.IGNORECASE)
_GIT_CHORE = re.compile(r"\b(?:commit|push|pull|merge|rebase|pr)\b", re.IGNORECASE)
_QUESTION = re.compile(
    r"\?|^\W*(?:what|how|why|which|when|where|who|explain|hi|hello|hey|good \w+ing)\b"
    r"|\b(?:tell|remind) me\b",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"\b(?:(?:can|could|would|will) (?:you|we)|please|how about|let['’]?s)\b"
    r"(?! (?:please )?(?:tell|remind|explain))",
    re.IGNORECASE,
)
_LEFT = (
    r"still (?:to do|open|missing|needed|failing)|to-? ?do|remaining(?: \w+)?|what(?:['’]s| is) "
    r"(?:left|next)|what remains|left to do|next steps?|not (?:yet )?done|outstanding(?: \w+)?"
    r"|open (?:items|issues|questions)|follow-ups?|known (?:issues|limitations)"
)
_LEFT_HEADING = re.compile(
    rf"(?:^[^\w\n]{{0,10}}|(?<=[.!] ))(?:{_LEFT})\b(?:[^\w\n]{{0,4}}:|[^\w\n]{{0,6}}$)", re.I | re.M
)
_LEFT_SENTENCE = re.compile(
    r"\b(?:still (?:needs?|ha(?:s|ve) to|fail\w*)|(?:have|has|did)(?: not|n['’]t) yet|not yet"
    r"|remains? to be)\b|^[ \t]{0,8}[-*] \[ \]",
    re.IGNORECASE | re.MULTILINE,
)
# A section ends at an empty line, unless its list or table goes on.
_SECTION_END = re.compile(r"\n[ \t\r]{0,8}\n(?![ \t]|[-*+] |\d{1,2}[.)] |\|)")
_SHELL_CALL = re.compile(r"\w*(?:bash|shell|exec|terminal|command)\w*: (.+)", re.IGNORECASE)
_LOOKING = re.compile(
    r"(?:cd \S+ && )?(?:ls|cat|cd|pwd|echo|head|tail|grep|rg|find|sed|awk|wc|which|sleep|tree)\b"
)
_NOT_TO_REPEAT = re.compile(
    r"(?<![\w./-])(?:git|gh|sudo|rm|mv|cp|mkdir|kill|delete|drop|destroy|deploy|publish)\b(?![./-])"
    r"|--force",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"\W*(?:(?:none|nothing|n/a)\b.{0,30})?\W*", re.IGNORECASE)


@dataclass
class Exchange:
    """A request, and what followed it up to the next one. "Go on" and "commit" are no requests."""

    request: Episode
    replies: list[Episode] = field(default_factory=list)
    afterwords: list[Episode] = field(default_factory=list)
    """The replies to chores that followed, such as that the work was pushed."""
    changed: bool = False
    """Whether a file was changed."""

    @property
    def outcomes(self) -> list[Episode]:
        """The replies that say something, with the one that best tells the outcome first."""
        replies = [*self.replies[::-1], *self.afterwords[::-1]]
        return [reply for reply in replies if best_span(reply.text[: 5 * _READ_CHARS], 1)]

    @property
    def words(self) -> set[str]:
        turns = (self.request, *self.replies)
        return substance(" ".join(turn.text[:_READ_CHARS] for turn in turns))


def exchanges(episodes: Sequence[Episode]) -> list[Exchange]:
    """Group a session's episodes by request, leaving out the idle questions at its end."""
    found: list[Exchange] = []
    replies: list[Episode] = []
    for episode in episodes:
        start = episode.text[:_READ_CHARS]
        if episode.role == "user":
            words, is_chore = substance(start), _GIT_CHORE.search(start) and not best_span(start, 1)
            if len(words) <= 1 and _THANKS.match(start):
                replies = []  # The answer to thanks is no outcome.
            elif is_chore:
                replies = found[-1].afterwords if found else []
            elif len(words) > 1 or (words and not found):
                found.append(Exchange(episode))
                replies = found[-1].replies
            elif found:
                replies = found[-1].replies
        elif episode.role == "assistant":
            replies.append(episode)
        elif found and episode.changed and not episode.failed:
            found[-1].changed = True
    work = [exchange for exchange in found if not _is_question(exchange)]
    subject = set[str]().union(*(exchange.words for exchange in work[-3:]))
    while found and _is_question(last := found[-1]):
        if len(subject & substance(last.request.text)) > 1:
            break
        found.pop()
    return found


def remaining(reply: str) -> Span | None:
    """Find where a reply says what is left to do: a section of its own, or else a sentence."""
    for heading in islice(_LEFT_HEADING.finditer(reply), _HEADINGS_TRIED):
        following = _SECTION_END.search(reply, heading.end() + 4)
        end = following.start() if following else len(reply)
        if not _NOTHING.fullmatch(reply[heading.end() : end][:200]):
            return Span(heading.start(), end)
    if cue := _LEFT_SENTENCE.search(reply, len(reply) // 2):
        ends = (reply.rfind(mark, 0, cue.start()) + len(mark) for mark in ("\n", ". ", "! "))
        start = max(ends)
        return Span(start, len(reply)) if start > 2 else None
    return None


def working_commands(episodes: Sequence[Episode]) -> list[str]:
    """List the latest shell commands that worked when last run, and are worth running again."""
    worked: dict[str, bool] = {}
    for episode in reversed(episodes):
        call = _SHELL_CALL.match(episode.text) if episode.role == "tool" else None
        if call and not (_LOOKING.match(call[1]) or _NOT_TO_REPEAT.search(call[1])):
            worked.setdefault(f"`{call[1]}`", not episode.failed)
    return [command for command, ok in worked.items() if ok][:_COMMANDS]


def _is_question(exchange: Exchange) -> bool:
    """Say whether an exchange is a quick question or a greeting, with nothing changed."""
    text = exchange.request.text
    answer = sum(len(reply.text) for reply in exchange.replies)
    quick = len(text) <= _IDLE_QUESTION_CHARS and answer <= _IDLE_ANSWER_CHARS
    asks = quick and _QUESTION.search(text) and not _REQUEST.search(text)
    return bool(asks) and not exchange.changed
