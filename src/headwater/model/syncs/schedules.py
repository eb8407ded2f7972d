"""Checks cron expressions and time zones, and finds the next time of a schedule."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def next_time(schedule: str, timezone: str | None, after: datetime) -> datetime:
    """The schedule's first time after `after`, in UTC. The schedule is read in `timezone`, or else in UTC."""
    expression = _SHORTHANDS.get(schedule.strip().lower(), schedule)
    start = after.astimezone(ZoneInfo(timezone) if timezone else UTC)
    # In the hour that repeats when clocks go back, CronSim may give a time in the first pass, which is past.
    return next(at for local in CronSim(expression, start) if (at := local.astimezone(UTC)) > after)


def check_schedule(schedule: str) -> str:
    try:
        next_time(schedule, None, datetime.now(UTC))
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"{schedule!r} is not a cron expression ({str(error).lower() or 'that day never comes'}). "
            'Write minute, hour, day, month and weekday, as in "0 6 * * MON-FRI", or @hourly or @daily.'
        ) from None
    return schedule


def check_timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone. Name one such as Europe/Lisbon.") from None
    return name
