"""What every retrieval stage must do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pytest

from munshi.memory import Memory
from munshi.recall.stage import Stage
from munshi.testing.scripted import Clock, ScriptedEmbedder
from munshi.testing.temporary import assert_untroubled, offering, temporary_memory

if TYPE_CHECKING:
    from munshi.recall.ranking import Ranking

_QUERIES: Sequence[str] = (
    "How do we round invoice totals?",
    "What did Asha say about round_total in billing.py last week?",
    "invoice Đóng gói 📦 (.*[ %s \\",
    "invoice totals\n" * 300,
    "zebra",
    "?",
)


def _fill(memory: Memory) -> None:
    memory.log("We decided to round invoice totals half-even.", "user", session="a", speaker="Asha")
    memory.log("round_total now rounds invoice totals.", "assistant", session="a")
    memory.log("pytest: invoice totals differ", "tool", failed=True, files=("billing.py",))
    memory.log("An invoice is Đóng gói 📦. " * 80, "note", at="2020-01-01")
    memory.remember("Never change invoice totals by hand.", everywhere=True)
    memory.named("other", new=True).log("Round invoice totals up, unseen.", "user")
    memory.remember("Invoice totals are rounded down, unseen.")
    memory.forget(next(belief.id for belief in memory.beliefs() if "unseen" in belief.text))


class StageContract:
    """The tests for a retrieval stage, which runs among the installed ones.

    Subclass it as `TestSomething`, and set `stage`.
    """

    stage: Stage

    @pytest.mark.parametrize("by_meaning", [False, True], ids=["keywords", "hybrid"])
    def test_it_answers_any_query_the_same_twice_and_shows_nothing_out_of_sight(
        self, by_meaning: bool
    ) -> None:
        purposes = set[str]()

        def watched(ranking: "Ranking") -> None:
            purposes.add(ranking.query.purpose)
            self.stage.run(ranking)

        stage, clock = replace(self.stage, run=watched, default=True), Clock()
        plugins = [offering("munshi_retrieval_stages", stage), *[ScriptedEmbedder()] * by_meaning]
        with temporary_memory(*plugins, clock=clock) as memory:
            _fill(memory)
            head, now = memory.head(), clock.now
            for query in _QUERIES:
                answers = []
                for _ in range(2):
                    clock.now = now
                    answers.append((memory.recall(query), memory.search(query)))
                assert_untroubled(memory)
                assert answers[0] == answers[1]
                recall, hits = answers[0]
                assert "unseen" not in recall.text + "".join(hit.text for hit in hits)
            assert (purposes, memory.head()) == ({"prompt", "search"}, head)
