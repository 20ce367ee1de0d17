"""From an episode to commands: what the extractors find in it goes to the handler."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from munshi.base.errors import MunshiError
from munshi.base.vocabulary import GLOBAL, Standing
from munshi.beliefs import events as e
from munshi.beliefs import revisions
from munshi.beliefs.claims import ClaimPreparer
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.extractor import Amendment, Finding
from munshi.beliefs.handler import BeliefHandler, Outcome
from munshi.beliefs.model import Evidence
from munshi.beliefs.policy import Requester
from munshi.beliefs.reach import widened
from munshi.episodes.model import Episode
from munshi.store.log.envelope import new_id
from munshi.text.speech import own_words


def extract(episode: Episode, claims: ClaimPreparer) -> list[Finding | Amendment]:
    """Run the extractors and prepare their claims. Call this before taking the write lock."""
    return [
        replace(found, claim=claims.prepare(found.claim, episode.at))
        if isinstance(found, Finding)
        else found
        for found in claims.extractors.findings(episode)
    ]


def act_on(
    extracted: Iterable[Finding | Amendment],
    episode: Episode,
    handler: BeliefHandler,
    claims: ClaimPreparer,
) -> Iterator[str]:
    """Apply an episode's findings and amendments, and yield a notice for the user of each."""
    for found in extracted:
        if isinstance(found, Finding):
            yield from _notice(add_finding(found, episode, handler))
        elif episode.standing == "user":
            yield _amend(found, episode, handler, claims)


def add_finding(finding: Finding, episode: Episode, handler: BeliefHandler) -> Outcome:
    """State a finding, unless an earlier commit has already made something of its words."""
    if handler.beliefs.citing_words(episode.id, finding.quote):
        return Outcome("dropped")
    said = widened(statement_of(finding, episode, handler.scope), finding.quote)
    return handler.state(said, everywhere=finding.everywhere)


def statement_of(finding: Finding, episode: Episode, scope: str) -> State:
    """Build the command that states a finding, with its quote as the evidence."""
    return State(
        id=new_id(),
        claim=finding.claim,
        scope=scope,
        at=episode.at,
        by=Requester(standing_of(episode, finding.quote), "turn"),
        evidence=(Evidence(episode.id, finding.quote),),
        imported=episode.imported,
        only_as_change=finding.only_as_change,
    )


def standing_of(episode: Episode, quote: str) -> Standing:
    """Return the standing of some words of an episode. Pasted text is an outsider's."""
    pasted = episode.role != "assistant" and quote not in own_words(episode.text)
    return "outside" if pasted else episode.standing


def _amend(
    amendment: Amendment, episode: Episode, handler: BeliefHandler, claims: ClaimPreparer
) -> str:
    """Reword or forget a numbered rule, and return a notice for the user."""
    rule = handler.beliefs.by_number(amendment.number)
    if rule is None:
        return f"there is no rule #{amendment.number}"
    if rule.ended:
        return f"there is no rule #{amendment.number} any more, as it is {rule.status}"
    evidence = (Evidence(episode.id, episode.text),)
    event: e.BeliefEvent = e.BeliefForgotten(evidence=evidence)
    if amendment.text:
        try:
            claim = claims.edited(rule, text=amendment.text)
        except MunshiError as error:
            return str(error)
        event = e.BeliefEdited(claim=claim, seen=rule.version, evidence=evidence)
    command = Revise(revisions.change(rule, event), Requester(episode.standing, "turn"))
    if handler.handle(command).proposal:
        return f"the change to rule #{amendment.number} waits in `munshi inbox`"
    verb = "changed" if amendment.text else "removed"
    return f"{verb} rule #{amendment.number}: {amendment.text or rule.text}"


def _notice(outcome: Outcome) -> Iterator[str]:
    belief = outcome.belief
    if outcome.result == "added" and belief:
        doubt = ", in conflict (see `munshi inbox`)" if outcome.proposal else ""
        instead = ", replacing an older one" if outcome.replaced else ""
        reach = " for all your projects" if belief.scope == GLOBAL else ""
        yield f"saved {belief.kind}{reach}{instead}{doubt}: {belief.text}"
    elif outcome.result == "proposed" and outcome.proposal and outcome.proposal.claim:
        yield f"waiting in `munshi inbox`: {outcome.proposal.claim.text}"
