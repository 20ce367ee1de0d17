"""Telling a second product that was cloned from one starter from a second clone of one product."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from munshi.projects.checkout import Checkout, inspect, kinds


def remotes(fingerprints: Iterable[str]) -> list[str]:
    return [fingerprint for fingerprint in fingerprints if fingerprint.startswith("remote:")]


def living(fingerprints: Sequence[str], roots: Iterable[str]) -> list[Checkout]:
    """List a project's folders that are still on this machine, the first to be seen first."""
    there = (inspect(Path(root)) for root in roots if Path(root).is_absolute())
    ours = (c for c in there if not c.gone and c.fingerprints[-1] in fingerprints)
    return sorted(ours, key=lambda checkout: fingerprints.index(checkout.fingerprints[-1]))


def is_another_product(checkout: Checkout, known: Sequence[str], roots: Iterable[str]) -> bool:
    """Say whether a checkout has gone another way than the first folder of a project it matches.

    `known` and `roots` are the project's fingerprints and folders. If no earlier folder is left,
    this may be the same one under a new name, and so the answer is no.
    """
    prints, mine = checkout.fingerprints, remotes(checkout.fingerprints)
    if checkout.gone or checkout.unread or kinds(prints) - {"remote"} != {"root", "path"}:
        return False
    is_member = prints[-1] in known
    if is_member and {*mine} <= {*known}:
        return False
    commits = {fingerprint for fingerprint in prints if fingerprint.startswith("root:")}
    first = next((c for c in living(known, roots) if commits & {*c.fingerprints}), None)
    if first is None or first.fingerprints[-1] == prints[-1]:
        return False
    theirs = remotes(first.fingerprints)
    if not mine:
        return bool(theirs) or checkout.cut_loose
    if mine == theirs:
        return False
    if is_member:  # It has been given a remote of its own.
        return True
    # It is a fresh clone of what the project began as, or of what a project with no remote left.
    return remotes(known)[:1] in (mine, []) and (bool(theirs) or first.cut_loose)
