"""Who is calling, and from which project. Every `Memory` method hands this to its feature."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from munshi.base.errors import InputError
from munshi.base.vocabulary import Standing
from munshi.beliefs.handler import BeliefHandler
from munshi.engine import Engine
from munshi.episodes import spool
from munshi.projects.checkout import Checkout, inspect
from munshi.projects.model import Project
from munshi.projects.projection import list_projects
from munshi.store.log.log import Writer
from munshi.store.projections.contract import Rows


@dataclass(frozen=True)
class Caller:
    """An open store, as one caller in one project sees it."""

    engine: Engine
    place: Path | Checkout | None
    """A folder, which is inspected at each use; a project with no folder; or no project yet."""
    standing: Standing
    """The most that anything this caller writes is trusted."""
    make_memory: Callable[["Caller"], Any]
    """The `Memory` class. Plugins are handed one, and no feature may import it."""
    hold: str | None = None
    """The reason why each of its changes to a belief waits in the inbox, if they must."""

    @property
    def checkout(self) -> Checkout:
        if self.place is None:
            raise InputError("no project was named.", hint="Give the project's absolute path.")
        return inspect(self.place) if isinstance(self.place, Path) else self.place

    @property
    def project(self) -> Project:
        return self.engine.recognise(self.engine.store, self.checkout)

    def projects(self) -> list[Project]:
        """List every project in the store, by name."""
        with self.rows("projects") as rows:
            return sorted(list_projects(rows), key=lambda project: project.name)

    def as_agent(self) -> Self:
        return replace(self, standing="agent") if self.standing == "user" else self

    def memory(self) -> Any:
        """Return this caller's view as a `Memory`, to hand to a plugin."""
        return self.make_memory(self)

    def rows(self, projection: str) -> AbstractContextManager[Rows]:
        return self.engine.store.read(projection)

    @contextmanager
    def writing(self, *needs: str, batch: str | None = None) -> Iterator[tuple[Writer, Project]]:
        """Open one commit in this project. What waits in the spool is recorded first."""
        store, checkout = self.engine.store, self.checkout
        spool.drain(self.engine, store)
        with store.writing("projects", *needs, batch=batch) as writer:
            yield writer, self.engine.link(store, writer, checkout)

    @contextmanager
    def handling(self, batch: str | None = None) -> Iterator[BeliefHandler]:
        """Open one commit for commands on this project's beliefs."""
        with (
            self.writing("beliefs", batch=batch) as (writer, project),
            self.engine.handler(self.engine.store, writer, project.sees) as handler,
        ):
            yield handler

    def host_command(self) -> str | None:
        """Return what a person types to make changes inside the agent that runs this, if any."""
        from munshi.agents.command.offer import offered_around

        engine = self.engine
        with engine.diagnostics.guard("it is not known whether the agent has Munshi's command"):
            if isinstance(self.place, Path):
                agents = engine.plugins.agents.values()
                return offered_around(engine.home, agents, engine.environment, self.place)
        return None

    def require_person(self, action: str, *, verb: str = "") -> None:
        """Refuse an agent. `action` completes "only a person can", and `/munshi` has the `verb`."""
        if self.standing != "user":
            hint = "Run the command in a terminal of your own."
            if verb and (command := self.host_command()):
                hint = (
                    f"Type `{command} {verb}` at the agent's prompt, or use a terminal of your own."
                )
            raise InputError(
                f"only a person can {action}, and this comes from an agent.",
                hint=hint,
            )
