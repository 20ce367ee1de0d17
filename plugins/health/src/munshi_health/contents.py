"""Checks of what the log holds. Reading all of it checks each event's checksum too."""

from collections.abc import Iterator

from munshi import Memory, Sign

_NAMED = 8


def secrets(memory: Memory) -> Iterator[Sign]:
    """Look for secrets that were stored before redaction knew their shape."""

    def mask() -> None:
        memory.mask_secrets(apply=True)
        memory.index()

    found = memory.mask_secrets()
    if not (found.scrubbed or found.backups):
        yield Sign("no stored text holds one of a known shape")
        return
    named = ", ".join(f"{each.kind} {each.id[:8]}" for each in found.scrubbed[:_NAMED])
    detail = f"stored texts that seem to hold a secret: {len(found.scrubbed):,}"
    detail += (named and f" ({named})") + f"; backups that do: {len(found.backups):,}"
    remedy = (
        "Change those secrets, and run `munshi doctor --fix` in a terminal of your own. "
        "It masks them for good, and keeps the turns and beliefs."
    )
    yield Sign(detail, remedy, mask)


def evidence(memory: Memory) -> Iterator[Sign]:
    """A belief that a person has confirmed stands without any."""
    episodes = {event.subject for event in memory.replay(types=["episode."])}
    beliefs = (b for each in memory.projects() for b in memory.named(each.id).beliefs())
    loose = {
        b.id[:8] for b in beliefs if not b.confirmed and {e.episode for e in b.evidence} - episodes
    }
    if loose:
        named = " ".join(sorted(loose)[:_NAMED])
        remedy = f"See `munshi why ID`, and then `confirm` or `forget` each: {named}."
        yield Sign(f"beliefs that cite an episode which the log lacks: {len(loose):,}", remedy)
    else:
        yield Sign("each belief's is in the log")
