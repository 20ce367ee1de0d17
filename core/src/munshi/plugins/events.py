"""Appending a plugin's own event."""

from munshi.base.errors import InputError
from munshi.caller import Caller
from munshi.plugins.redacting import redacted
from munshi.plugins.validation import flaw_in_event_type
from munshi.store.log.envelope import MAX_LABEL_CHARS, Event
from munshi.text.redaction import redact


def append(caller: Caller, event: Event, *, subject: str | None = None) -> str:
    kind = type(event)
    if flaw := flaw_in_event_type(kind):
        raise InputError(flaw, hint='Give it a tag such as "myplugin.noted.v1".')
    if caller.engine.store.codec.misreads(kind):
        raise InputError(
            f"{kind.__name__} would not be read back, since its tag is not declared for it.",
            hint="List it in `munshi_event_types`, under a tag that no other class has.",
        )
    if subject is not None and not 0 < len(subject) <= MAX_LABEL_CHARS:
        raise InputError(f"{subject!r} cannot be a subject.", hint="Give an id, or none.")
    event, subject = redacted(event), redact(subject or "")[:MAX_LABEL_CHARS] or None
    with caller.writing() as (writer, project):
        return writer.append(event, project.id, subject=subject).record.id
