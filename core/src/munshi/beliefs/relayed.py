"""Statements that an agent passes on in the user's name, by quoting a recorded prompt."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from munshi.beliefs import revisions
from munshi.beliefs.commands import Revise, State
from munshi.beliefs.extractors import Extractors
from munshi.beliefs.grounding import denies, is_faithful, named_by, sentences_around
from munshi.beliefs.handler import BeliefHandler, Outcome
from munshi.beliefs.model import LIVE_STATUSES, Belief, Claim, Relation, plain
from munshi.beliefs.queries import overturned
from munshi.beliefs.reader import BeliefReader
from munshi.caller import Caller
from munshi.episodes.model import Episode
from munshi.episodes.projection import find_episode, list_sessions, read_episode, session_positions
from munshi.recall.actions import search
from munshi.text.speech import own_words
from munshi.text.words import substance

_SESSIONS, _LOOK_BACK = 5, 200  # How many recent sessions are read, and how many episodes of each.
_ASSENT = re.compile(
    r"^\W*(?:yes|yeah|yep|ok|okay|agreed|ja|oui|s[ií]|sim)\b|\b(?:option|go with|sounds good)\b",
    re.IGNORECASE,
)


class Quoted(NamedTuple):
    """Whole sentences that the user typed."""

    episode: Episode
    words: str
    answering: str = ""
    """The agent's reply that came just before."""


def find_quote(caller: Caller, quote: str, *, whole: bool) -> Quoted | None:
    """Find where the user typed these words, or with `whole` typed just them as a sentence.

    Words whose belief has since been ended are not found, so no agent can bring that back.
    """
    for episode, answering in chain(_latest_prompts(caller), _similar_prompts(caller, quote)):
        words = episode.standing == "user" and sentences_around(quote, episode.text)
        fits = words and not (whole and plain(words) != plain(quote))
        if words and fits and not overturned(caller, episode, words):
            return Quoted(episode, words, answering)
    return None


def users_wording(text: str, is_guideline: bool, quoted: Quoted) -> str | None:
    """Choose the wording that may have the user's standing, or None if the claim is the agent's.

    A rule may borrow words only from the prompt. A decision may also borrow them from the reply
    that the user agreed to, as with "yes, option 2".
    """
    prompt = own_words(quoted.episode.text)
    agreed = not is_guideline and _ASSENT.search(quoted.words)
    context = f"{prompt}\n{quoted.answering}" if agreed else prompt
    if is_faithful(text, quoted.words, context):
        return text
    stands_alone = len(substance(quoted.words)) > 2 and not quoted.words.endswith(("?", "？"))
    return quoted.words if is_guideline and stands_alone else None


def in_users_name(
    said: State, quoted: Quoted, beliefs: BeliefReader, extractors: Extractors
) -> State:
    """Give a statement the user's standing and time, and keep only the aims that it supports."""
    claim, episode = said.claim, quoted.episode
    aimed_at = filter(None, map(beliefs.get, said.relations))
    relations = {b.id: Relation.EXCLUSIVE for b in aimed_at if _bears_on(claim, b, extractors)}
    for twin in filter(None, map(beliefs.get, beliefs.citing_words(episode.id, quoted.words))):
        if twin.status in LIVE_STATUSES and named_by(claim.text) <= named_by(twin.text):
            relations[twin.id] = Relation.SAME  # The extractor has already saved these words.
    return replace(
        said,
        at=episode.at,
        by=replace(said.by, standing="user"),
        imported=episode.imported,
        relations=relations,
    )


def merge_lesser_twins(stated: Outcome, said: State, handler: BeliefHandler) -> None:
    """Merge into a new belief those that were made of the same words and say only a part of it."""
    if not (stated.result == "added" and stated.belief):
        return
    new, (evidence,) = stated.belief, said.evidence
    cited = handler.beliefs.citing_words(evidence.episode, evidence.quote)
    for twin in filter(None, map(handler.beliefs.get, cited)):
        if twin.status == new.status == "active" and named_by(twin.text) < named_by(new.text):
            handler.handle(Revise(revisions.supersede(twin, new, merged=True), said.by))


def _bears_on(new: Claim, old: Belief, extractors: Extractors) -> bool:
    """Say whether a claim is plainly about a belief. Ending a prohibition takes more in common."""
    if extractors.relate(old.claim, new) in (Relation.EXCLUSIVE, Relation.UNCLEAR):
        return True
    ours = named_by(old.text)
    shared = len(ours & named_by(new.text)) / max(1, len(ours))
    return shared > 0.5 if denies(old.text) else shared >= 1 / 3


def _latest_prompts(caller: Caller) -> Iterator[tuple[Episode, str]]:
    """Yield recent prompts, latest first, each with the reply that it followed."""
    store, scopes = caller.engine.store, caller.project.scopes
    for session in list_sessions(store, scopes)[:_SESSIONS]:
        prompts, reply = list[tuple[Episode, str]](), ""
        for position in session_positions(store, scopes, session.id)[-_LOOK_BACK:]:
            episode = read_episode(store, position)
            if episode.role == "assistant":
                reply = episode.text
            elif episode.role == "user":
                prompts.append((episode, reply))
        yield from reversed(prompts)


def _similar_prompts(caller: Caller, quote: str) -> Iterator[tuple[Episode, str]]:
    for hit in search(caller, quote, mode="keyword", role="user"):
        if episode := find_episode(caller.engine.store, hit.id):
            yield episode, ""
