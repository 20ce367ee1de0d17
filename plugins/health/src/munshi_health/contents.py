"""Checks of what the log holds. Reading all of it checks each event's checksum too."""

from collections.abc import Iterator

from munshi import Memory, Sign

_MAX_NAMED = 8


def secrets(memory: Memory) -> Iterator[Sign]:
    """Look for secrets that were stored before redaction knew their shape."""

    def mask() -> None:
        memory.mask_secrets(apply=True)
        memory.index()

    found = memory.mask_secrets()
    if not (found.scrubbed or found.backups):
        copies = " ".join(item.id[:8] for item in found.left[:_MAX_NAMED])
        left = (
            f"; texts that still hold a masked secret which could be an ordinary word: "
            f"{len(found.left):,} (`munshi purge {copies}` shows them, and asks)"
        )
        yield Sign("no stored text holds a secret of a known shape" + (copies and left))
        return
    named = ", ".join(f"{item.kind} {item.id[:8]}" for item in found.scrubbed[:_MAX_NAMED])
    detail = f"stored texts that seem to hold a secret: {len(found.scrubbed):,}"
    detail += (named and f" ({named})") + f"; backups that do: {len(found.backups):,}"
    remedy = (
        "Change those secrets, and run `munshi doctor --fix` in a terminal of your own. "
        "It masks them for good, and keeps the turns and beliefs."
    )
    yield Sign(detail, remedy, mask)


def evidence(memory: Memory) -> Iterator[Sign]:
    """Look for beliefs that cite a missing episode. A confirmed belief needs no evidence."""
    episodes = {event.subject for event in memory.replay(types=["episode."])}
    beliefs = (b for project in memory.projects() for b in memory.named(project.id).beliefs())
    orphans = {
        b.id[:8] for b in beliefs if not b.confirmed and {e.episode for e in b.evidence} - episodes
    }
    if orphans:
        named = " ".join(sorted(orphans)[:_MAX_NAMED])
        remedy = f"See `munshi why ID`, and then `confirm` or `forget` each: {named}."
        yield Sign(
            f"beliefs that quote a turn which is missing from the store: {len(orphans):,}", remedy
        )
    else:
        yield Sign("every turn that a belief quotes is in the store")


def instructions(memory: Memory) -> Iterator[Sign]:
    """Name the beliefs that contradict an instruction file. Munshi still works, so it passes."""
    found = [
        f"belief {each.belief.id[:8]} contradicts {each.file}:{each.line}"
        for project in memory.projects()
        for each in memory.named(project.id).contradictions()
    ]
    if found:
        yield Sign("; ".join(found[:_MAX_NAMED]) + " (`munshi inbox` in that project shows both)")
    else:
        yield Sign("no belief was found to contradict an agent's instruction files")
