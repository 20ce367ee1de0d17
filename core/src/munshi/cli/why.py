"""The output of `munshi why`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from munshi.cli.output import belief_line, brief, count, minute

if TYPE_CHECKING:
    from munshi.beliefs.queries import Explanation

_DETAILS = ("entity", "attribute", "value", "category", "rationale", "note", "superseded_by")
_LISTS = ("entities", "files", "tags", "when", "unless", "rivals")


def explanation_lines(explanation: "Explanation") -> Iterator[str]:
    belief, episodes = explanation.belief, {episode.id: episode for episode in explanation.episodes}
    yield belief.text
    yield f"  {belief.id}  {belief.kind}, {belief.status}{', pinned' if belief.pinned else ''}"
    author = f"your teammate {belief.teammate}" if belief.teammate else belief.author
    yield f"  said by: {author}, {minute(belief.at)}"
    yield f"  confidence {belief.confidence:.2f}, importance {belief.importance:.2f}"
    for name in (*_DETAILS, *_LISTS):
        if value := getattr(belief, name):
            yield f"  {name.replace('_', ' ')}: {', '.join(value) if name in _LISTS else value}"
    times = count(len(explanation.served), "time")
    sections = {
        "Evidence": [
            f"{minute(e.at)}  {e.role}"
            + "".join(
                f", {key} {value}"
                for key in ("agent", "session", "branch")
                if (value := getattr(e, key))
            )
            + f': "{brief(evidence.quote or e.text)}"'
            for evidence in belief.evidence
            if (e := episodes.get(evidence.episode))
        ],
        "Replaced": [belief_line(old) for old in explanation.replaced],
        "History (`munshi undo ID` reverses a step)": [
            f"{step.batch[:8]}  {minute(step.at)}  {brief(step.what)}{' (undone)' * step.undone}"
            for step in explanation.history
        ],
        f"Told to agents {times} (`munshi recall --past ID` shows one)": [
            f"{recall.id[:8]}  {minute(recall.at)}  to {recall.agent}, session {recall.audience}"
            for recall in explanation.served[-10:]
        ],
    }
    for title, lines in sections.items():
        yield from [title, *(f"  {line}" for line in lines)] if lines else []
