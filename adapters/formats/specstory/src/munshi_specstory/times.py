"""The times in SpecStory's headers, titles and file names."""

import re
from datetime import datetime

from dateutil import parser

from munshi import InputError, parse_time

_STAMP = re.compile(
    r"(\d{4}-\d\d-\d\d)[ _T](\d\d)[:-](\d\d)(?:[:-](\d\d))?(Z|[+-]\d\d:?\d\d(?!\d))?"
)
_LOCAL_TITLE = re.compile(r"^#+ .*\(([^()]*\d:\d\d[^()]*)\)[ \t]*$", re.MULTILINE)


def stamp_in(text: str) -> datetime | None:
    """Return the last time in a text. One with no zone is local."""
    for day, hour, minute, second, zone in _STAMP.findall(text)[-1:]:
        try:
            return parse_time(f"{day}T{hour}:{minute}:{second or '00'}{zone}")
        except InputError:
            return None
    return None


def date_in_title(preamble: str) -> datetime | None:
    """Return the time in a title of the first layout, which is written as the user's locale does.

    Only the form of the United States, with AM or PM in capitals, puts the month before the day.
    """
    if not (title := _LOCAL_TITLE.search(preamble)):
        return None
    month_first = re.search(r"^\d{4}|[AP]M$", title[1])
    try:
        return parser.parse(title[1], dayfirst=not month_first).astimezone()
    except (ValueError, OverflowError):
        return None
