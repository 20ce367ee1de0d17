"""Times as people and other programs write them."""

import re
from datetime import MINYEAR, UTC, datetime, time

from munshi.base.errors import InputError

_DATE_CHARS = len("2026-03-31")
_EPOCH = re.compile(r"(\d{9,10})(\.\d*)?|(\d{12,13})(?:\.\d*)?")  # From 1973 to 2286.


class Stamp(datetime):
    """A time in a row that `Format.rows` reads, written in any way that `parse_time` accepts.

    A program wrote it, so a time of day with no zone is taken as UTC.
    """

    @classmethod
    def of(cls, value: object) -> "Stamp":
        moment = _parse(str(value))
        if moment.tzinfo is None and len(str(value).strip()) > _DATE_CHARS:
            moment = moment.replace(tzinfo=UTC)
        moment = moment.astimezone(UTC)
        return cls.combine(moment.date(), moment.timetz())


def parse_time(value: str | datetime, *, end_of_day: bool = False) -> datetime:
    """Convert an ISO 8601 date or time, or Unix seconds or milliseconds, to UTC.

    A time with no zone is local. A bare date means its first moment, or with `end_of_day` its last.
    """
    try:
        moment = _parse(value) if isinstance(value, str) else value
        bare = isinstance(value, str) and len(value.strip()) <= _DATE_CHARS and not moment.tzinfo
        clock = time.max if end_of_day and bare else moment.timetz()
        return datetime.combine(moment.date(), clock).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{value!r} is not a time.", hint="Write it as 2026-03-31 or 2026-03-31T14:05:00Z."
        ) from None


def _parse(text: str) -> datetime:
    if epoch := _EPOCH.fullmatch(text.strip()):
        return datetime.fromtimestamp(float(epoch[0]) / (1000 if epoch[3] else 1), UTC)
    moment = datetime.fromisoformat(text.strip().upper())
    if moment.year == MINYEAR:  # Some programs' word for no date. West of UTC it cannot be shown.
        raise ValueError(f"{text!r} stands for no date")
    return moment


def day(moment: datetime) -> str:
    """Return a moment's local date, as in 2026-03-31."""
    return moment.astimezone().date().isoformat()
