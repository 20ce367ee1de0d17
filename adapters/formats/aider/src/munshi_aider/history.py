"""aider's `.aider.chat.history.md`, in which each run of aider is a session."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from munshi import InputError, Retelling, Turn, parse_time
from munshi_aider.entries import entries

_FILE = ".aider.chat.history.md"
_HEADING = "# aider chat started at "
_START = re.compile(rf"^{_HEADING}(.*?)[ \t]*$", re.MULTILINE)
_CHAT_COMMAND = re.compile(r"/(?:ask|code|architect|context)\s+")
# Its other commands, and the messages and answers that aider writes as if they were typed.
_NOT_SAID = re.compile(
    r"/[a-z-]+(?:\s|$)|!|<blank>$|# Fix any errors below|# Question: |I ran this command:"
    r"|I've written your instructions in comments|Find the \"AI\" comments|[^\n]* \(Y\)es/\(N\)o"
)
_SCRIPTED = re.compile(r"^\S.*aider\S* (?:.* )?(?:--message(?:-file)?|--msg|-m|-f)[ =]", re.M)
_APPLIED = re.compile(r"^Applied edit to (.+?)\s*$", re.MULTILINE)
_THINKING = re.compile(r"<(think(?:ing-content-\w+)?)>.*?(?:</\1>|\Z)", re.DOTALL)
_EDIT = re.compile(
    r"^(?:\S+\n)?`{3,}.*\n(?:\S+\n)?<{5,9} (?:SEARCH|HEAD|ORIGINAL)$"
    r"(?s:.*?)(?:^>{5,9} \w+\n`{3,}$|\Z)",
    re.MULTILINE,
)


class History(Retelling):
    """The importer for aider's chat history."""

    name, title = "aider", "aider"

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(200).lstrip().startswith(_HEADING) or path.name == _FILE

    def places(self, project: Path) -> list[Path]:
        return [project / (os.environ.get("AIDER_CHAT_HISTORY_FILE") or _FILE)]

    def read(self, path: Path) -> Iterator[Turn]:
        file = path / _FILE if path.is_dir() else path
        before, *chats = _START.split(self.text(file))
        if before.strip():
            self._skip(f'{file} has text that no "{_HEADING.strip()}" line comes before.')
        standing = self.standing_in(file)
        for started, chat in zip(chats[::2], chats[1::2], strict=True):
            try:
                at = parse_time(started)
            except InputError as error:
                self._skip(f"{file} has a chat that cannot be dated: {error}")
                continue
            session = f"aider-{re.sub(r'[^0-9]', '', started)}"
            about = {"session": session, "at": at, "agent": self.name, "origin": str(file.parent)}
            yield from (replace(turn, standing=standing, **about) for turn in _Chat().turns(chat))

    def _skip(self, problem: str) -> None:
        self.skip(InputError(problem, hint="Mend it in a copy, and import that."))


@dataclass
class _Chat:
    """One run of aider."""

    scripted: bool = False
    """Whether its prompt came from the command line."""
    echo: str = ""
    """What aider may write next as input: a command's message, or an architect's reply."""
    unanswered: bool = False
    """Whether nothing has followed the last prompt, not even an error."""

    def turns(self, chat: str) -> Iterator[Turn]:
        for number, (voice, text) in enumerate(entries(chat)):
            if voice == "input":
                yield from self._prompt(text)
                continue
            self.unanswered = False
            if voice == "reply":
                self.echo = _THINKING.sub("", text)
                if words := _EDIT.sub("", self.echo).strip():
                    yield Turn(text=words, role="assistant")
            else:
                self.scripted |= not number and bool(_SCRIPTED.search(text))
                for name in _APPLIED.findall(text):
                    yield Turn(text=f"Edit {name}", role="tool", files=(name,), changed=True)

    def _prompt(self, text: str) -> Iterator[Turn]:
        if text.split() == self.echo.split():
            self.echo = ""
            return
        if command := _CHAT_COMMAND.match(text):
            self.echo = text = text[command.end() :]
        if _NOT_SAID.match(text):
            return
        # A reply that opens with a heading can look just like input.
        heading, self.unanswered = self.unanswered and not command, True
        yield Turn(text=text, role="assistant" if heading else "user", headless=self.scripted)
