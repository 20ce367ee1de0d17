"""Writing down what was said, and reading it back."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import Any

from munshi.base.errors import InputError, only
from munshi.base.vocabulary import ROLES, Role
from munshi.episodes import capture as intake
from munshi.episodes.model import Episode, Turn, whole
from munshi.episodes.projection import (
    POSITIONS,
    Session,
    list_sessions,
    read_episode,
    session_id,
    session_positions,
)
from munshi.memory.base import Base
from munshi.recall.briefing import NOTES
from munshi.recall.query import searchable
from munshi.store.log.envelope import new_id
from munshi.text.times import parse_time


class Recording(Base):
    def log(
        self,
        text: str,
        role: Role,
        *,
        session: str | None = None,
        at: str | datetime | None = None,
        **details: Any,
    ) -> Episode:
        """Record one turn as it is said. `details` are other fields of `Turn`."""
        if role not in ROLES:
            raise InputError(f"{role!r} is not a role.", hint=f"Choose from: {', '.join(ROLES)}.")
        if unknown := sorted(details.keys() - set(Turn.__struct_fields__)):
            fields = ", ".join(Turn.__struct_fields__)
            raise InputError(f"a turn has no field `{unknown[0]}`.", hint=f"Choose from: {fields}.")
        checkout = self._checkout
        turn = Turn(
            text=text,
            role=role,
            session=session or (NOTES if role == "note" else ""),
            at=parse_time(at) if at else None,
            **{"branch": checkout.branch, "folder": checkout.folder, **details},
        )
        turn = self._engine.cleaned(whole(turn), self._standing)
        if not turn.text:
            raise InputError(
                "there is nothing to record.", hint="Give some text that is not private."
            )
        engine = self._engine
        intake.drain(engine, engine.store)
        capture = intake.Capture(checkout, (turn,), new_id())
        return intake.record(engine, engine.store, capture).episodes[0]

    def would_record(self, text: str) -> bool:
        """Whether a hook would record this: capture is on, and not all of it is left out."""
        return self.project.capture and bool(searchable(text).strip())

    def unknown_ids(self, ids: Iterable[str], session: str = "") -> list[str]:
        """Those of a source's own ids that no turn in this project and session has yet."""
        store, scopes = self._engine.store, self.project.scopes

        def known(source_id: str) -> bool:
            turn = Turn(text="", role="note", session=session, id=source_id)
            return any(store.log.find(intake.turn_key(store, scope, turn)) for scope in scopes)

        return [each for each in ids if not known(each)]

    def sessions(self) -> list[Session]:
        """The latest first. Turns that name no session are under the id ""."""
        return list_sessions(self._engine.store, self.project.scopes)

    def session(self, reference: str) -> list[Episode]:
        """One session's episodes, by its id or any unique start of that."""
        store, scopes = self._engine.store, self.project.scopes
        positions = session_positions(store, scopes, session_id(store, scopes, reference))
        return sorted((read_episode(store, each) for each in positions), key=lambda e: e.at)

    def episode(self, reference: str) -> Episode:
        """From any project, by its id or any unique start of that."""
        with self.rows("episodes") as rows:
            found = list(islice(rows.scan(POSITIONS, starting=reference.strip().lower()), 2))
        return read_episode(self._engine.store, only(found, "episode", reference, "search"))
