"""The one list of beliefs that an upgrade has set aside, and the user's answer to it."""

from collections.abc import Iterable
from contextlib import suppress

from munshi.base.errors import InputError, StoreError
from munshi.beliefs import events as e
from munshi.beliefs.commands import Revise
from munshi.beliefs.model import Belief
from munshi.beliefs.placing import UNPLACED, reclaim
from munshi.beliefs.policy import Requester
from munshi.beliefs.reader import BeliefReader, Reference
from munshi.beliefs.recheck import recheck
from munshi.caller import Caller

# The belief is archived already, so this changes nothing but its history.
_LEFT = e.BeliefMarked(status="archived", note="left aside in review")


def unanswered(reader: BeliefReader) -> list[Belief]:
    """List the beliefs that were set aside and that the user has yet to answer for."""

    def answered(belief: Belief) -> bool:
        return any(step.event == _LEFT and not step.undone for step in reader.history(belief.id))

    beliefs = reader.set_aside() if reader.any_ended else []
    return [belief for belief in beliefs if not answered(belief)]


def bring_up_to_date(caller: Caller) -> None:
    engine, checkout = caller.engine, caller.checkout
    recheck(engine, checkout)
    with engine.diagnostics.guard(UNPLACED), suppress(StoreError):  # The next read names that.
        reclaim(engine, engine.store, checkout)


def list_set_aside(caller: Caller) -> list[Belief]:
    bring_up_to_date(caller)
    with caller.rows("beliefs") as rows:
        return unanswered(BeliefReader(rows, caller.project.sees))


def settle(caller: Caller, keep: Iterable[Reference]) -> list[Belief]:
    caller.require_person("answer for the beliefs that were set aside")
    with caller.handling() as handler:
        listed = {belief.id: belief for belief in unanswered(handler.beliefs)}
        kept = [*dict.fromkeys(handler.beliefs.require(reference).id for reference in keep)]
        if strays := [belief_id for belief_id in kept if belief_id not in listed]:
            raise InputError(
                f"belief {strays[0][:8]} is not among those that were set aside.",
                hint="See `munshi set-aside`.",
            )
        for belief in listed.values():
            event = e.BeliefConfirmed() if belief.id in kept else _LEFT
            change = e.Change(belief.id, belief.scope, event)
            handler.handle(Revise([change], Requester("user", "command")))
        return list(filter(None, map(handler.beliefs.get, kept)))
