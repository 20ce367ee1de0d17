"""The format of `munshi export`: a `SourceBelief` a line, with its claim's fields flattened in."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from munshi import Claim, Evidence, Export, Format, Item, SourceBelief, Stamp, Turn, json_lines


class _Line(SourceBelief, frozen=True, kw_only=True):
    at: Stamp | None = None
    updated: Stamp | None = None


class Beliefs(Format):
    """The importer and exporter of beliefs as JSON Lines."""

    name, title, aliases, order = "beliefs", "`munshi export`", ("jsonl",), 20

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(1 << 20).lstrip(b"\xef\xbb\xbf \r\n")
        first = re.split(rb"[\r\n]", start, maxsplit=1)[0]
        return all(re.search(rb'"%b": ?' % key, first) for key in (b"text", b"kind", b"status"))

    def read(self, path: Path) -> Iterator[Item]:
        for number, row in json_lines(path, self.skip):
            for belief in self.shaped([row | {"claim": row}], _Line, f"{path}, line {number}"):
                yield from _with_its_quotes(belief)

    def write(self, export: Export) -> None:
        with export.file() as file:
            for part in export.parts:
                for belief in part.beliefs:
                    row = msgspec.structs.asdict(part.described(belief))
                    claim: Claim = row.pop("claim")
                    line: dict[str, Any] = {"id": belief.id, **msgspec.structs.asdict(claim), **row}
                    file.write(msgspec.json.encode(line) + b"\n")
                    export.items += 1


def _with_its_quotes(belief: SourceBelief) -> Iterator[Item]:
    """Yield a belief after a note for each of its quotes, since conversations are not exported."""
    evidence = []
    for cited in (cited for cited in belief.evidence if cited.quote):
        evidence.append(Evidence(f"{belief.id}-{cited.episode}", cited.quote))
        yield Turn(
            text=cited.quote,
            role="note",
            standing=belief.author,
            session="evidence",
            id=evidence[-1].episode,
            at=belief.at,
            origin=belief.origin,
            dreamt=True,
            copy_of=cited.episode,
        )
    yield msgspec.structs.replace(belief, evidence=tuple(evidence))
