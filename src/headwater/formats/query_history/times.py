"""Reading the times in a query history, as each database and export writes them."""

import re
from datetime import UTC, datetime

from headwater.model.errors import DataError
from headwater.model.syncs.tables import Json

_ZONE = re.compile(r" ?(UTC|GMT|Z)$| (?=[-+]\d\d(:?\d\d)?$)")
_NUMBER = re.compile(r"\d{9,}(\.\d*)?|\d\.\d+[eE]\+?\d+")
# In seconds since 1970 this is the year 5138, and in milliseconds it is 1973.
_MAX_SECONDS = 1e11


def read_time(value: Json, place: str) -> datetime | None:
    """Read an ISO 8601 time, or seconds, milliseconds or microseconds since 1970. Without a zone it is in UTC."""
    if not (text := str(value or "").strip()) or text.upper() in ("NULL", "\\N"):
        return None
    try:
        if _NUMBER.fullmatch(text):
            seconds = float(text)
            while _MAX_SECONDS < seconds < float("inf"):
                seconds /= 1000
            return datetime.fromtimestamp(seconds, UTC)
        at = datetime.fromisoformat(_ZONE.sub("", text))
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise DataError(
            f"{place} has the time {text[:40]!r}. Export times as 2026-04-03 09:30:00 +0200, and do not save the "
            "file from a spreadsheet."
        ) from None
