"""Times as people type and read them."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from headwater.model.errors import HeadwaterError
from headwater.notices import notify

_NAMED_ZONE = re.compile(r"(.*\d)\s*(UTC|GMT|[a-z_]+/[a-z0-9_/+-]+)", re.IGNORECASE | re.ASCII)
_TO_THE_SECOND = re.compile(r".*\d\d:\d\d:\d\d")
# Python would read the offset of "2026-04-03+02:00" as the time of day.
_DATE_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\d[+-].*")
# The database's clock gives the times, and may be ahead of this one.
_CLOCK_DIFFERENCE = timedelta(minutes=1)


def show_time(time: str | datetime) -> str:
    """A time, or the API's text for one, to the second and in UTC."""
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{moment.astimezone(UTC).replace(tzinfo=None).isoformat(' ', 'seconds')} UTC"


def parse_past_time(text: str) -> datetime:
    """Read a date or a time. Without a zone it is UTC, with a notice that says so. A date means its start.

    A time to the second without an offset means that second's end. `show_time` cuts off fractions, and a time that is
    copied from there must include the change that it stood beside.
    """
    named = _NAMED_ZONE.fullmatch(text.strip())
    written, zone_name = named.groups() if named else (text.strip(), "UTC")
    try:
        zone = UTC if zone_name.upper() in ("UTC", "GMT") else ZoneInfo(zone_name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HeadwaterError(
            f"There is no time zone {zone_name!r}. Write one such as Europe/Berlin, or an offset such as +02:00."
        ) from None
    try:
        typed = datetime.fromisoformat(written.upper())
        if (typed.tzinfo and named) or _DATE_WITH_OFFSET.fullmatch(written):
            raise ValueError(text)
        moment = (typed if typed.tzinfo else typed.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise HeadwaterError(
            f"{text!r} is not a time. Write it as 2026-04-03, '2026-04-03 09:30', "
            "'2026-04-03 09:30 Europe/Berlin' or 2026-04-03T09:30:00+02:00."
        ) from None
    now = datetime.now(UTC)
    if moment > now + _CLOCK_DIFFERENCE:
        raise HeadwaterError(
            f"{show_time(moment)} is in the future: it is now {show_time(now)}. "
            "Add your zone to the time, or leave it out for the present."
        )
    if not (typed.tzinfo or named):
        notify(f"{text!r} has no zone, so it was read as {show_time(moment)}.")
    whole_second = not typed.tzinfo and _TO_THE_SECOND.fullmatch(written)
    return moment.replace(microsecond=999_999) if whole_second else moment
