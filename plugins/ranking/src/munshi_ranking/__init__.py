"""The retrieval stages that Munshi comes with."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from munshi import Section, Settings, Stage, hookimpl
from munshi_ranking.settings import RankingSettings

if TYPE_CHECKING:  # Importing it would load numpy.
    from munshi import Ranking

# In the order that they run: the phase, the module, and the name of both stage and function.
_STAGES = (
    ("gather", "novelty", "novelty"),
    ("gather", "gather", "keywords"),
    ("gather", "gather", "vectors"),
    ("gather", "gather", "context"),
    ("gather", "gather", "endings"),
    ("score", "matching", "fusion"),
    ("score", "matching", "length"),
    ("score", "matching", "neighbours"),
    ("score", "matching", "session"),
    ("score", "mentions", "dates"),
    ("score", "mentions", "people"),
    ("score", "mentions", "identifiers"),
    ("score", "priors", "authority"),
    ("score", "priors", "recency"),
    ("score", "priors", "importance"),
    ("score", "priors", "reinforcement"),
    ("select", "relevance", "floor"),
    ("select", "remedies", "remedies"),
    ("select", "threads", "conclusions"),
    ("select", "threads", "amendments"),
    ("select", "odds", "odds"),
    ("select", "priors", "beliefs"),
    ("select", "repeats", "overshadow"),
    ("select", "repeats", "mmr"),
    ("select", "repeats", "variety"),
    ("select", "quoting", "quotes"),
    ("render", "quoting", "sources"),
    ("render", "branches", "branches"),
)
# These measure no better, or worse. The figures are in eval/results.json.
_OFF_BY_DEFAULT = {"identifiers", "authority", "recency", "importance", "reinforcement", "mmr"}

munshi_api = 1


def order_of(name: str) -> int:
    """Return a bundled stage's `Stage.order`. All come before the default of 50."""
    return 10 + [row[2] for row in _STAGES].index(name)


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [RankingSettings]


@hookimpl
def munshi_retrieval_stages(settings: Settings) -> Sequence[Stage]:
    chosen = settings.get(RankingSettings)

    def stage(phase: str, module: str, name: str) -> Stage:
        def run(ranking: "Ranking") -> None:
            # Imported late, so that listing the stages does not load numpy.
            getattr(import_module(f"{__name__}.{module}"), name)(ranking, chosen)

        return Stage(name, phase, run, order_of(name), name not in _OFF_BY_DEFAULT)  # type: ignore[arg-type]

    return [stage(*row) for row in _STAGES]
