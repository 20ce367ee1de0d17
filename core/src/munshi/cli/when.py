"""Times as people type them."""

import re
from datetime import datetime, timedelta

import click

from munshi.base.errors import InputError
from munshi.cli.options import Decorator

_AGO = re.compile(r"(\d{1,4}) ?(min(?:ute)?s?|h|hours?|d|days?|w|weeks?)(?: ago)?")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def absolute(text: str, now: datetime) -> str:
    """Turn a relative time, such as "3d" or "tuesday", into an ISO one. Leave any other as typed.

    A named day becomes a bare date, so that it means all of that day.
    """
    words = " ".join(text.lower().split())
    if ago := _AGO.fullmatch(words):
        return (now - timedelta(**{_UNITS[ago[2][0]]: int(ago[1])})).isoformat()
    days = {"today": 0, "yesterday": 1}
    for number, name in enumerate(_WEEKDAYS):
        days[name] = days[f"last {name}"] = (now.weekday() - number - 1) % 7 + 1
    return (now.date() - timedelta(days[words])).isoformat() if words in days else text


def _time(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    from munshi.text.times import parse_time

    if value:
        try:
            parse_time(value := absolute(value, datetime.now().astimezone()))
        except InputError as error:
            hint = "Write it as 2026-03-31, 2026-03-31T14:05, yesterday, tuesday, 3d or 2h."
            raise InputError(str(error), hint=hint) from None
    return value


def time_option(name: str, help: str) -> Decorator:
    return click.option(name, metavar="TIME", callback=_time, help=help)


since = time_option("--since", "Start at a time, such as 2026-03-31, tuesday, 3d or 2h.")
until = time_option("--until", "End at a time.")
as_of = time_option("--as-of", "Use the memory as it was at a time, such as 2026-03-31 or 3d.")
