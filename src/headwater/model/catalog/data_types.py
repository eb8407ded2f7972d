"""The types of a column over time, and telling a change of type from another spelling."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

# Each line spells one type. A name can be on two: `int8` has eight bytes in PostgreSQL, and one in Arrow.
_SPELLINGS = (
    "tinyint, byte",
    "smallint, int2, int16, short, smallserial, serial2",
    "integer, int, int4, int32, serial, serial4",
    "bigint, int8, bigserial, serial8",
    "bigint, int64, long",
    "numeric, decimal, dec, number, decimal128",
    "real, float4, float32",
    "double precision, double, float8, float64",
    "boolean, bool",
    "character varying, char varying, varchar, varchar2",
    "character, char, bpchar",
    "text, string",
    "varchar, string",
    "bit varying, varbit",
    "time without time zone, time",
    "time with time zone, timetz",
    "timestamp without time zone, timestamp, timestamp_ntz",
    "timestamp with time zone, timestamptz, timestamp_tz",
)
_SYNONYMS = [frozenset(line.split(", ")) for line in _SPELLINGS]
_TOKEN = re.compile(r"""'[^']*'|\w+|[^\s"`]""")
_PARTS = re.compile(
    r"(?P<name>[\w ]+?)(?: \( (?P<size>[\w ,]+) \))?(?P<zone> with\w* time zone)?(?P<array>(?: \[ ])*)"
)


class ReportedType(NamedTuple):
    """The type that a column was found to have at some time."""

    since: datetime
    data_type: str
    from_event: bool


class TypePeriod(NamedTuple):
    """A stretch of time in which a column had one type."""

    data_type: str
    since: datetime
    until: datetime | None


def same_type(first: str, second: str) -> bool:
    """Whether two texts plainly spell one type, as `INT` and `integer` do. Length and precision count."""
    (name, *rest), (other_name, *other_rest) = _parts(first), _parts(second)
    return rest == other_rest and (
        name == other_name or any({name, other_name} <= names for names in _SYNONYMS)
    )


def _parts(data_type: str) -> tuple[str, str, int]:
    """A type's name, its length or precision, and its number of array dimensions."""
    tokens = (token if token[0] == "'" else token.casefold() for token in _TOKEN.findall(data_type))
    text = " ".join(tokens).removeprefix("pg_catalog . ")
    if not (found := _PARTS.fullmatch(text)):
        return text, "", 0
    name, dimensions = found["name"] + (found["zone"] or ""), found["array"].count("[")
    # PostgreSQL's catalog calls `int4[]` `_int4`.
    return (
        name.removeprefix("_"),
        (found["size"] or "").removesuffix(" , 0"),
        dimensions + name.startswith("_"),
    )


def type_periods(reported: Iterable[tuple[datetime, str]]) -> list[TypePeriod]:
    """The periods that a column's (time, type) reports add up to, oldest first. Each has its latest spelling."""
    periods: list[TypePeriod] = []
    for since, data_type in reported:
        if periods and same_type(periods[-1].data_type, data_type):
            periods[-1] = periods[-1]._replace(data_type=data_type)
            continue
        if periods:
            periods[-1] = periods[-1]._replace(until=since)
        periods.append(TypePeriod(data_type, since, None))
    return periods


def replayed_types(
    stored: Sequence[ReportedType],
    since: datetime,
    observed: Mapping[datetime, str],
    declared_at: datetime | None,
) -> list[ReportedType]:
    """A column's reports, with those of events from `since` on replaced by the types `observed` at each time.

    Imports and syncs leave no report when they repeat themselves, but the last one was at `declared_at`, and an
    event from before then does not overrule it.
    """
    by_time = {at: ReportedType(at, data_type, True) for at, data_type in observed.items()}
    by_time |= {report.since: report for report in stored if not report.from_event or report.since < since}
    standing = max((report for report in stored if declared_at and report.since <= declared_at), default=None)
    if declared_at and standing and not standing.from_event:
        between = (report for at, report in by_time.items() if standing.since < at <= declared_at)
        if any(report.data_type != standing.data_type for report in between):
            by_time[declared_at] = standing._replace(since=declared_at)
    reports: list[ReportedType] = []
    for report in sorted(by_time.values()):
        if not (report.from_event and reports and reports[-1].data_type == report.data_type):
            reports.append(report)
    return reports


class Family(StrEnum):
    """Types whose values can stand in for each other in an expression. Its value is how a sentence names it."""

    NUMBER = "a number"
    TEXT = "text"
    BOOLEAN = "a boolean"
    TIME = "a date or time"
    OTHER = "another type"


_FAMILIES = {
    Family.NUMBER: r"u?(tiny|small|medium|big|huge)?(int(eger)?|serial)\d*|(big)?(numeric|decimal)\d*|dec|number"
    r"|real|float\d*|double( precision)?|long|short",
    Family.TEXT: r"n?(var)?char(acter)?2?( varying)?|bpchar|(tiny|medium|long|n|ci)?text|string",
    Family.BOOLEAN: r"bool(ean)?",
    Family.TIME: r"date|(small)?datetime\w*|timestamp[\w ]*",
}


@lru_cache(maxsize=1024)
def family_of(data_type: str | None) -> Family | None:
    """Return the family of a type, or None if it is not known. That of an array or a user's type is OTHER."""
    if not data_type:
        return None
    name, _, dimensions = _parts(data_type)
    found = (family for family, names in _FAMILIES.items() if re.fullmatch(names, name))
    return Family.OTHER if dimensions else next(found, Family.OTHER)
