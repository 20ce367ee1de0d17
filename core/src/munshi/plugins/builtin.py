"""The engine's own parts, offered through the same hooks as anyone's."""

from collections.abc import Sequence

from munshi.agents.settings import HookSettings
from munshi.beliefs.aging import Decay
from munshi.beliefs.events import BeliefCarried
from munshi.beliefs.policy import Review
from munshi.beliefs.projection import Beliefs
from munshi.dream.journal import DreamSettings, Journal
from munshi.dream.provider import ProviderSettings
from munshi.episodes.declined import Declined
from munshi.episodes.projection import Episodes
from munshi.indexes.text import TextIndex
from munshi.plugins.hookspecs import hookimpl
from munshi.projects.projection import Projects
from munshi.purge.tombstones import Purges
from munshi.recall.mentions import Mentions
from munshi.recall.query import RecallSettings
from munshi.recall.usage import Usage
from munshi.settings import BackupSettings, General, Section, SyncSettings
from munshi.store.log.envelope import Erased, Event
from munshi.store.projections.contract import Projection
from munshi.tasks.projection import Tasks

_PROJECTIONS = (
    Projects(),
    Episodes(),
    Beliefs(),
    Tasks(),
    TextIndex(),
    Usage(),
    Mentions(),
    Journal(),
    Purges(),
    Declined(),
)


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [
        General,
        RecallSettings,
        HookSettings,
        Review,
        Decay,
        DreamSettings,
        ProviderSettings,
        BackupSettings,
        SyncSettings,
    ]


@hookimpl
def munshi_event_types() -> Sequence[type[Event]]:
    followed = (kind for view in _PROJECTIONS for kind in view.follows if kind is not Erased)
    return [*dict.fromkeys(followed), BeliefCarried]


@hookimpl
def munshi_projections() -> Sequence[Projection]:
    return _PROJECTIONS
