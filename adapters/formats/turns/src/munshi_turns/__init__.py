"""The simplest import: JSON Lines of `text` and `role`, with `session`, `at`, `speaker`, `id`."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from munshi import Format, InputError, Turn, hookimpl, json_lines, parse_time

_SHAPE = (
    'Each line is like {"text": "...", "role": "user"}. Roles are user, assistant, tool and note.'
)

munshi_api = 1


class _Line(msgspec.Struct):
    text: str
    role: str
    session: str | int | None = None
    at: str | float | None = None
    speaker: str | None = None
    id: str | int | None = None


class Turns(Format):
    """The importer for JSON Lines of one turn each."""

    name = "turns"
    order = 90

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            first = next(filter(str.strip, iter(lambda: lines.readline(1 << 20), "")), "")
        ours = path.suffix == ".jsonl" or ('"text"' in first and '"role"' in first)
        return ours and '"sessionId"' not in first

    def read(self, path: Path) -> Iterator[Turn]:
        for number, row in json_lines(path, cut=self.skip):
            try:
                yield _turn(row)
            except (msgspec.ValidationError, InputError) as error:
                hint = error.hint if isinstance(error, InputError) else _SHAPE
                raise InputError(f"{path}, line {number}: {error}", hint=hint) from None


def _turn(row: dict[str, Any]) -> Turn:
    line = msgspec.convert(row, _Line)
    fields = {
        "text": line.text,
        "role": line.role.strip().lower(),
        "session": "" if line.session is None else str(line.session),
        "at": _time(line.at),
        "speaker": line.speaker,
        "id": None if line.id is None else str(line.id),
    }
    return msgspec.convert(fields, Turn)


def _time(value: str | float | None) -> datetime | None:
    return None if value in (None, "") else parse_time(str(value))


@hookimpl
def munshi_formats() -> Sequence[Format]:
    return [Turns()]
