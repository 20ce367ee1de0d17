"""Finding beliefs that contradict what a host loads by itself, such as CLAUDE.md or AGENTS.md."""

import math
import re
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path

import msgspec

from munshi.beliefs.model import Belief, Claim, Relation
from munshi.beliefs.reader import BeliefReader
from munshi.engine import Engine
from munshi.projects.model import Project
from munshi.recall.loaded import HostInstructions
from munshi.store.store import Store
from munshi.text.redaction import redact
from munshi.text.speech import sentences
from munshi.text.words import terms

_MAX_CHARS, _MAX_LINE_CHARS = 100_000, 1000
_COMPARED = 8  # How many beliefs each sentence is compared with.
_MARKUP = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s+|\*\*")


class Contradiction(msgspec.Struct, frozen=True, kw_only=True):
    """A belief, and a sentence of an instruction file that says otherwise."""

    belief: Belief
    file: str
    line: int
    text: str


def contradictions(
    engine: Engine, store: Store, project: Project, seconds: float = math.inf
) -> list[Contradiction]:
    """List the contradictions that can be found in `seconds`, one at most for each belief."""
    deadline = time.monotonic() + seconds
    if not (files := _instruction_files(engine, project)):
        return []
    loaded, found = HostInstructions(lambda: files), dict[str, Contradiction]()
    with store.read("beliefs") as rows:
        reader = BeliefReader(rows, project.sees)
        with_term = cache(reader.with_term)
        for file, line, text in ((f, *each) for f in files for each in _statements(f)):
            if time.monotonic() > deadline:
                break
            shared = Counter(chain.from_iterable(map(with_term, dict.fromkeys(terms(text)))))
            near = (reader.get(belief_id) for belief_id, _ in shared.most_common())
            for belief in islice((b for b in near if b and not b.ended), _COMPARED):
                relation = engine.extractors.relate(Claim(text=text, kind="rule"), belief)
                # A belief that a file states too is a matter between the files.
                if relation is Relation.EXCLUSIVE and belief.text not in loaded:
                    (numbered,), shown = reader.listed([belief]), redact(text, _MAX_LINE_CHARS)
                    clash = Contradiction(belief=numbered, file=str(file), line=line, text=shown)
                    found.setdefault(belief.id, clash)
    return list(found.values())


def _instruction_files(engine: Engine, project: Project) -> list[Path]:
    """List the files that any host would load here, the project's own first."""
    root, agents = Path(project.root), engine.plugins.agents.values() if project.root else ()
    files = {file.resolve() for agent in agents for file in agent.instructions(root)}
    return sorted(filter(Path.is_file, files), key=lambda f: (not f.is_relative_to(root), f))


def _statements(file: Path) -> Iterator[tuple[int, str]]:
    """Yield each sentence with its line's number, leaving out headings, tables and code."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            lines = stream.read(_MAX_CHARS).split("\n")
    except PermissionError:
        return  # The host cannot have loaded it either.
    fenced = False
    for number, line in enumerate(map(str.strip, lines), 1):
        fenced ^= line.startswith(("```", "~~~"))
        if not (fenced or line.startswith(("#", "|", "```", "~~~")) or len(line) > _MAX_LINE_CHARS):
            yield from ((number, sentence) for sentence in sentences(_MARKUP.sub("", line)))
