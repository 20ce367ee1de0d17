"""The stretches of time that a prompt names, in English or as ISO dates."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()) + "|sept"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = r"[0-3]?\d(?=(?:st|nd|rd|th)?\b)"

_ISO = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b")
_WORDED = re.compile(
    rf"\b(?P<lead>(?:in|on|of|during|since|last|early|late|mid)[ -])?"
    rf"(?:(?P<before>{_DAY})\w* (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?: ?(?P<after>{_DAY})\w*)?(?:,? ?(?P<year>\d{{4}})\b)?"
)
_YEAR = re.compile(r"\b(?:in|during) (20\d\d)\b")
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>yesterday|(?:on|last) (?:{'|'.join(_WEEKDAYS)}))|last (?P<last>week|month)"
    r"|(?P<count>\d{1,2}) (?P<unit>day|week|month)s? ago)\b"
)
_A_DAY, _A_MONTH = relativedelta(days=1), relativedelta(months=1)

Period = tuple[datetime, datetime]


def periods(text: str, now: datetime) -> list[Period]:
    """Return the start and end of each period named. A bare year counts only if nothing else is."""
    text, today = text.lower(), now.astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
    years = [today.replace(int(year), 1, 1) for year in _YEAR.findall(text)]
    found = [*_dated(text, today), *_relative(text, today)]
    return found or [(start, start + relativedelta(years=1)) for start in years]


def _dated(text: str, today: datetime) -> Iterator[Period]:
    dates = _ISO.findall(text)
    for match in _WORDED.finditer(text):
        day = match["before"] or match["after"]
        if day or match["year"] or match["lead"]:  # Alone, "may" and "march" are verbs.
            month = [name[:3] for name in _MONTHS.split()].index(match["month"][:3]) + 1
            dates.append((match["year"] or today.year - (month > today.month), month, day))
    for year, month, day in dates:
        with suppress(ValueError, OverflowError):  # It only looked like a date.
            start = today.replace(int(year), int(month), int(day or 1))
            yield start, start + (_A_DAY if day else _A_MONTH)


def _relative(text: str, today: datetime) -> Iterator[Period]:
    for match in _RELATIVE.finditer(text):
        if match["day"]:
            weekday = match["day"].rpartition(" ")[2]
            since = today.weekday() - _WEEKDAYS.index(weekday) if weekday in _WEEKDAYS else 1
            start = today - timedelta(days=since % 7 or 7)
            yield start, start + _A_DAY
        elif match["last"] == "week":
            end = today - timedelta(days=today.weekday())
            yield end - timedelta(weeks=1), end
        elif match["last"]:
            yield today.replace(day=1) - _A_MONTH, today.replace(day=1)
        else:
            unit = timedelta(days={"day": 1, "week": 7, "month": 30}[match["unit"]])
            middle = today - int(match["count"]) * unit
            yield middle - unit / 2, middle + unit / 2 + _A_DAY
