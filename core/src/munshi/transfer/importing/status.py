"""How a source's belief is to stand here: whether it waits, and with what status."""

from munshi.base.vocabulary import Standing
from munshi.beliefs import events as e
from munshi.beliefs.policy import Requester, Review, Source, why_adding_waits
from munshi.text.redaction import redact
from munshi.transfer.importing.lineage import is_live
from munshi.transfer.importing.run import ImportRun
from munshi.transfer.items import SourceBelief


def requester_of(item: SourceBelief, run: ImportRun, standing: Standing | None = None) -> Requester:
    """Tell the policy how a source's belief arrives. One that has ended is only history."""
    hold = None
    if item.status == "waiting":
        hold = redact(item.note or f"it was waiting in {run.result.format}", 300)
    source: Source = "import" if run.trusted else "untrusted import"
    vouched = item.confirmed or not is_live(item)
    return Requester(standing or run.standing, source, hold, vouched=vouched)


def waits(item: SourceBelief, run: ImportRun) -> bool:
    """Say whether a source's belief would wait in the inbox, before anything is written."""
    by, review = requester_of(item, run), run.engine.settings.get(Review)
    return is_live(item) and why_adding_waits(item.claim, "", by, review) is not None


def status_event(item: SourceBelief, successor: str | None) -> e.BeliefEvent | None:
    """Return the event that gives an active belief the source's status, if it needs one."""
    note = item.note and redact(item.note, 1000)
    if item.status == "forgotten":
        return e.BeliefForgotten()
    if successor:
        return e.BeliefSuperseded(by=successor, merged=item.merged)
    match item.status:
        case "contested":
            return e.BeliefContested(note=note)
        case "stale":
            return e.BeliefMarked(status="stale", note=note)
        case "archived" | "superseded":
            return e.BeliefMarked(status="archived", note=note)
    return None
