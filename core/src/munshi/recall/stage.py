"""A step of the recall pipeline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from munshi.recall.ranking import Ranking

Phase = Literal["gather", "filter", "score", "select", "render"]
"""The parts of a recall, in order."""
PHASES: tuple[Phase, ...] = get_args(Phase)


@dataclass(frozen=True)
class Stage:
    """A step of the recall pipeline. Stages run by phase, then `order`, then name.

    Those that gather `offer` passages, those that filter or select `drop` them, those that score
    `add` to their scores, and those that render `label` them. The bundled `floor` selects by
    relevance and ignores scores, so a stage that knows better must `lift` its passages in the
    select phase. With the default `order` it runs after the floor.
    """

    name: str
    phase: Phase
    run: Callable[["Ranking"], None]
    order: int = 50
    default: bool = True
    """Whether it runs when neither `recall.stages_on` nor `recall.stages_off` names it."""

    def rank(self) -> tuple[int, int, str]:
        """Return the key that sorts stages into their running order."""
        return PHASES.index(self.phase), self.order, self.name
