"""Statements that an agent passes on in the user's name, by quoting a recorded prompt."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from munshi.beliefs import revisions
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.extractors import Extractors
from munshi.beliefs.grounding import named_by, sentences_around
from munshi.beliefs.handler import BeliefHandler, Outcome
from munshi.beliefs.model import LIVE_STATUSES, Belief, Claim, Relation, plain
from munshi.beliefs.queries import overturned
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.episodes.model import Episode
from munshi.episodes.projection import find_episode, list_sessions, read_episode, session_positions
from munshi.recall.actions import search

_SESSIONS, _LOOK_BACK = 5, 200  # How many recent sessions are read, and how many episodes of each.
_CHANGE = re.compile(
    r"\b(?:instead|from now on|going forward|no longer|any ?more|changed my mind)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:no|not|never|avoid|dont|\w+n['’]t)\b", re.IGNORECASE)


class Quoted(NamedTuple):
    """Whole sentences that the user typed."""

    episode: Episode
    words: str


def find_quote(caller: Caller, quote: str, *, whole: bool) -> Quoted | None:
    """Find where the user typed these words, or with `whole` typed just them as a sentence.

    Words whose belief has since been ended are not found, so no agent can bring that back.
    """
    for episode in chain(_latest_prompts(caller), _similar_prompts(caller, quote)):
        words = episode.standing == "user" and sentences_around(quote, episode.text)
        fits = words and not (whole and plain(words) != plain(quote))
        if words and fits and not overturned(caller, episode, words):
            return Quoted(episode, words)
    return None


def in_users_name(
    said: State, quoted: Quoted, beliefs: BeliefReader, extractors: Extractors
) -> State:
    """Give a statement the user's standing and time, and keep only the aims that it supports."""
    claim, episode = said.claim, quoted.episode
    aimed_at = filter(None, map(beliefs.get, said.relations))
    relations = {b.id: Relation.EXCLUSIVE for b in aimed_at if _bears_on(claim, b, extractors)}
    for twin in filter(None, map(beliefs.get, beliefs.citing_words(episode.id, quoted.words))):
        cited = any(quoted.words in evidence.quote for evidence in twin.evidence)
        if twin.status in LIVE_STATUSES and twin.author == "user" and cited:
            relations[twin.id] = Relation.SAME  # A belief has already been made of these words.
    return replace(
        said,
        at=episode.at,
        by=replace(said.by, standing="user"),
        imported=episode.imported,
        relations=relations,
    )


def merge_lesser_twins(stated: Outcome, said: State, handler: BeliefHandler) -> None:
    """Merge into a new belief those that were made of only a part of its words."""
    if not (stated.result == "added" and stated.belief):
        return
    new, (evidence,) = stated.belief, said.evidence
    cited = handler.beliefs.citing_words(evidence.episode, evidence.quote)
    for twin in filter(None, map(handler.beliefs.get, cited)):
        part = twin.id != new.id and named_by(twin.text) <= named_by(new.text)
        if part and twin.status == new.status == "active":
            handler.handle(Revise(revisions.supersede(twin, new, merged=True), said.by))


def _bears_on(new: Claim, old: Belief, extractors: Extractors) -> bool:
    """Say whether the user's words plainly change a belief. A prohibition takes more to end."""
    if extractors.relate(old.claim, new) in (Relation.EXCLUSIVE, Relation.UNCLEAR):
        return True
    ours = named_by(old.text)
    shared = len(ours & named_by(new.text)) / max(1, len(ours))
    alike = shared > 0.5 if _DENIAL.search(old.text) else shared >= 1 / 3
    return alike and bool(_CHANGE.search(new.text))


def _latest_prompts(caller: Caller) -> Iterator[Episode]:
    store, scopes = caller.engine.store, caller.project.scopes
    for session in list_sessions(store, scopes)[:_SESSIONS]:
        positions = session_positions(store, scopes, session.id)[-_LOOK_BACK:]
        episodes = (read_episode(store, position) for position in reversed(positions))
        yield from (episode for episode in episodes if episode.role == "user")


def _similar_prompts(caller: Caller, quote: str) -> Iterator[Episode]:
    for hit in search(caller, quote, mode="keyword", role="user"):
        if episode := find_episode(caller.engine.store, hit.id):
            yield episode
