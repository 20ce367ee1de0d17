"""Comparing a checkout with the known projects, by their fingerprints."""

from munshi.projects.checkout import Checkout, agreement, kinds
from munshi.projects.model import Project
from munshi.projects.starters import remotes


def likely_projects(checkout: Checkout, known: list[Project]) -> list[Project]:
    """List the projects that a checkout may belong to, the likeliest first."""
    ranked = [(rank, p) for p in known if (rank := rank_of_match(checkout, p)) is not None]
    matches = [p for _, p in sorted(ranked, key=lambda pair: (pair[0], pair[1].id))]
    if "marker" in kinds(checkout.fingerprints):
        return matches
    # Of projects that have been told apart, a folder belongs to the one that knows its path.
    paths = {fp for fp in checkout.fingerprints if fp.startswith("path:")}
    if own := next((p for p in matches if p.apart and paths & {*p.fingerprints}), None):
        rest = (p for p in matches if p is not own)
        return [own, *(p for p in rest if not are_apart(own, p) or rejoins(checkout, own, p))]
    return matches


def rank_of_match(checkout: Checkout, project: Project) -> int | None:
    """Rank how well a checkout matches a project, the best lowest, or return None for no match."""
    rank = agreement(checkout.fingerprints, project.fingerprints)
    plain = rank is not None and kinds(checkout.fingerprints) == {"path"}
    if plain and "root" in kinds(project.fingerprints) and not (checkout.gone or checkout.unread):
        return None  # Something new stands where a repository used to.
    return rank


def rejoins(checkout: Checkout, own: Project, other: Project) -> bool:
    """Say whether a folder has moved to the remote of one that was parted for moving there first.

    Then they are two clones of a repository that was renamed.
    """
    now, before = remotes(checkout.fingerprints), remotes(own.fingerprints)
    moved = bool(now and before) and now[0] not in before
    return are_apart(own, other) and moved and remotes(other.fingerprints) == now


def are_at_odds(one: Project, other: Project) -> bool:
    """Say whether two projects disagree on a kind of fingerprint other than the path."""
    if are_apart(one, other):
        return True
    shared = kinds(set(one.fingerprints) & set(other.fingerprints))
    return bool((kinds(one.fingerprints) & kinds(other.fingerprints)) - shared - {"path"})


def are_apart(one: Project, other: Project) -> bool:
    return not {*one.apart}.isdisjoint(other.scopes)
