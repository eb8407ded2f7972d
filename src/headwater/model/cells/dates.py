"""Parsing dates and times as people write them."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import lru_cache

from headwater.model.cells.numbers import to_ascii
from headwater.model.json_values import CellError
from headwater.model.syncs.tables import DateOrder

DOTTED = re.compile(r"\s*\d\d?\. ?\d\d?\. ?\d")
"""A date like 03.04.2026, which has the day first wherever it is customary."""

# English, German, French, Spanish, Italian, Dutch and Portuguese.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"  # juin or juillet
}

_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)? ?(?:([-+])(\d\d?)(?::?([0-5]\d))?)?(?: utc| \([a-z ]+\))?$",
    re.ASCII,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|年) ?(\d\d?)(?:[-/.]|月) ?(\d\d?)[.日]?", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4}|(?<!-)\d\d)", re.ASCII)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_MONTH = r"(?P<month>[^\W\d]{3,})"
_GAP = r"(?: de | of |[-/., ]{0,2})"
_NAMED = (
    re.compile(rf"{_DAY}{_GAP}{_MONTH}{_GAP}(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_MONTH}{_GAP}{_DAY}[-/., ]{{1,2}}(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<year>\d{{4}}){_GAP}{_MONTH}{_GAP}{_DAY}"),
)
_COMPACT = re.compile(r"(?:19|20)\d{6}(?:t?\d{6}(?:z|[-+]\d{4})?)?", re.ASCII)
_COUNT = re.compile(r"(\d+)(?:\.\d+)?", re.ASCII)
_MICROSECONDS_BY_DIGITS = {9: 1_000_000, 10: 1_000_000, 13: 1000, 16: 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_LENGTH = 100


def time_readings(text: str) -> dict[DateOrder, datetime]:
    """The text's instant by date order, for each order that makes it a valid date. It keeps its written zone."""
    text = " ".join(to_ascii(text).lower().split())
    if len(text) > _MAX_LENGTH:
        return {}
    try:
        if _COMPACT.fullmatch(text):
            moment = datetime.fromisoformat(f"{text[:8]}T{text[8:].lstrip('t').upper() or '00'}")
            days = dict.fromkeys(DateOrder, moment.date())
            clock = moment.time().replace(tzinfo=moment.tzinfo or UTC)
        elif count := _COUNT.fullmatch(text):
            return dict.fromkeys(DateOrder, _from_count(count))
        elif found := _CLOCK.search(text):
            days, clock = _days(text[: found.start()]), _clock(found)
        else:
            days, clock = _days(text), time(tzinfo=UTC)
        readings = {order: datetime.combine(day, clock) for order, day in days.items()}
        for moment in readings.values():
            moment.astimezone(UTC)  # An offset can push year 1 or 9999 out of range.
    except (ValueError, OverflowError):
        return {}
    return readings


def _from_count(count: re.Match[str]) -> datetime:
    """The instant of a Unix timestamp, whose number of digits gives its unit."""
    if scale := _MICROSECONDS_BY_DIGITS.get(len(count[1])):
        return _EPOCH + timedelta(microseconds=int(Decimal(count[0]) * scale))
    if len(count[1]) == 5:
        raise CellError(
            "looks like a spreadsheet's day number, which counts from either 1900 or 1904. "
            "Format the column as dates and save the file again."
        )
    raise ValueError(count[0])


def _clock(found: re.Match[str]) -> time:
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = found.groups("")
    hour = int(hours)
    if half:
        if hour > 12:
            raise ValueError(hours)
        hour = hour % 12 + (12 if half == "p" else 0)
    offset = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    zone = timezone(-offset if sign == "-" else offset)
    return time(hour, int(minutes), int(seconds or 0), int(fraction[:6].ljust(6, "0")), zone)


@lru_cache(maxsize=8192)
def _days(text: str) -> dict[DateOrder, date]:
    text = _WEEKDAY.sub("", text)
    if found := _YEAR_FIRST.fullmatch(text):
        return dict.fromkeys(DateOrder, date(*map(int, found.groups())))
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), _year(found[4])
        orders = {DateOrder.DAY_FIRST: (second, first), DateOrder.MONTH_FIRST: (first, second)}
        return {order: date(year, month, day) for order, (month, day) in orders.items() if month <= 12}
    for pattern in _NAMED:
        if (found := pattern.fullmatch(text)) and (month := _MONTHS.get(found["month"])):
            return dict.fromkeys(DateOrder, date(_year(found["year"]), month, int(found["day"])))
    return {}


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 4:
        return year
    # Spreadsheets turn the century at 30 and POSIX at 69: between them, programs disagree.
    if 30 <= year < 69:
        raise CellError("has a two-digit year that could be in either century. Write all four digits.")
    return year + (2000 if year < 30 else 1900)
