"""The events that keep projects apart, and that put them in groups."""

from munshi.projects.checkout import hashes
from munshi.store.log.envelope import Event


class ProjectParted(Event, frozen=True, kw_only=True, tag="project.parted.v1"):
    """The event's scope is a different project from some others, whatever history they share."""

    others: tuple[str, ...]
    takes: tuple[str, ...] = ()
    """The fingerprints that no longer identify those others."""

    def without_words(self) -> Event:
        return ProjectParted(others=self.others, takes=hashes(self.takes))


class ProjectGrouped(Event, frozen=True, kw_only=True, tag="project.grouped.v1"):
    """The project joined a group and left any other. With no group, it only left."""

    group: str = ""
    """The group's id."""
    name: str = ""

    def without_words(self) -> Event:
        return ProjectGrouped(group=self.group)
