"""The commands `find`, which searches, filters and sorts objects, and `reindex`, which rebuilds their index."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import Annotated

import typer

from headwater.calls.finding import FoundObjects, find_objects, property_types
from headwater.cli.reports import AsFormat, Format, show
from headwater.cli.running import As, err, out, run_anywhere
from headwater.formats.spreadsheet import Cell
from headwater.model.cells.conversion import text_of
from headwater.model.errors import HeadwaterError
from headwater.model.finding.questions import Operator
from headwater.model.syncs.tables import Json, PropertyType
from headwater.model.wording import cut, listed, plural
from headwater.writing.writer import Backend

_SHOWN_TO_PEOPLE = 20
# A spreadsheet rounds a number to 15 digits.
_LONG_INTEGER = 10**15
_OPERATORS = {
    ">=": Operator.GTE,
    "<=": Operator.LTE,
    "!=": Operator.NE,
    "<>": Operator.NE,
    "^=": Operator.STARTS_WITH,
    "==": Operator.EQ,
    "=": Operator.EQ,
    ">": Operator.GT,
    "<": Operator.LT,
    "~": Operator.CONTAINS,
}
# Read as a shorter comparison and a value, these would find nothing and not say why.
_MISTAKEN = ("=>", "=<", "=~", "~=", "!~", "===", "!==")
_CONDITION = re.compile(rf"(.+?)({'|'.join(map(re.escape, (*_MISTAKEN, *_OPERATORS)))})(.*)", re.DOTALL)


def find(
    text: Annotated[str | None, typer.Argument(help="Words that the key or the title must contain.")] = None,
    *,
    type_name: Annotated[
        str | None,
        typer.Option("--type", metavar="TYPE", help="Only objects of this type. The options below need it."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION",
            help="Such as 'amount>=100', with one of = != < <= > >= ~ (contains) and ^= (starts with). "
            "'city=' finds those without a city, and 'city!=' those with one. Repeat it for more.",
        ),
    ] = None,
    keys: Annotated[
        list[str] | None,
        typer.Option("--key", metavar="KEY", help="Only the object with this key. Repeat it for more."),
    ] = None,
    order_by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PROPERTY", help="Sort by this, descending after a minus. Repeat it to break ties."
        ),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="List the first N. The default is 20, and all in JSON and CSV."
        ),
    ] = None,
    how: AsFormat = Format.TREE,
    acting_as: As = None,
) -> None:
    """Find objects by their key or title, or filter and sort those of one type by their values."""
    if type_name is None and (text is None or where or keys or order_by):
        raise HeadwaterError(
            "Give a text to search for, or --type to list, filter and sort the objects of one type."
        )
    conditions = [_condition(written) for written in where or ()]
    first = _SHOWN_TO_PEOPLE if limit is None and how is Format.TREE else limit

    async def look(backend: Backend) -> tuple[FoundObjects, dict[str, str] | None]:
        found = await find_objects(backend, type_name, text, keys or None, conditions, order_by or (), first)
        return found, None if type_name is None else await property_types(backend, type_name)

    found, types = run_anywhere(look, acting_as)
    names = None if types is None else list(types)
    report = {"totalCount": found.total_count, "objects": list(map(asdict, found.objects))}
    show(how, report, lambda: _lines(found, names), lambda: _csv_rows(found, types))
    if how is Format.CSV and (note := _left_out(found)):
        err.print(note[0], style="yellow")


def reindex(
    type_name: Annotated[
        str | None, typer.Argument(metavar="[TYPE]", help="One object type. The default is all.")
    ] = None,
) -> None:
    """Rebuild the index of objects' values from their rows, edits and telemetry. Every write keeps it up to date."""
    from headwater.writing.finding import rebuilding

    results = run_anywhere(lambda backend: rebuilding.reindex(backend, type_name))
    for done in results:
        state = f"Entries corrected: {done.corrected:,}." if done.corrected else "The index was right."
        out.print(f"{done.type}: {plural(done.objects, 'object')}, by {listed(done.properties)}. {state}")
    if not results:
        out.print("There are no object types.")


def _condition(written: str) -> dict[str, Json]:
    parts = _CONDITION.fullmatch(written)
    if parts is None:
        raise HeadwaterError(
            f"{written!r} is not a condition. Write a property, a comparison and a value: 'bags>=2'."
        )
    if parts[2] in _MISTAKEN:
        raise HeadwaterError(
            f"{parts[2]!r} is not a comparison. Use one of = != < <= > >= ~ and ^=. "
            f"If the value starts with {parts[2][-1]!r}, put a space before it."
        )
    name, operator, value = parts[1].strip(), _OPERATORS[parts[2]], parts[3].strip()
    if not value and operator in (Operator.EQ, Operator.NE):
        return {"field": name, Operator.IS_NULL.value: operator is Operator.EQ}
    return {"field": name, operator.value: value}


def _cell(value: Json) -> str:
    return "" if value is None else text_of(value)


def _csv_rows(found: FoundObjects, types: dict[str, str] | None) -> Sequence[Sequence[Cell]]:
    if types is None:
        return _table(found, None)
    rows = ([_csv_cell(one.properties.get(name), types[name]) for name in types] for one in found.objects)
    return [list(types), *rows]


def _csv_cell(value: Json, data_type: str) -> Cell:
    """Numbers and dates stay what they are, since text that looks like one is written with an apostrophe."""
    if isinstance(value, float) or (type(value) is int and abs(value) < _LONG_INTEGER):
        return value
    return date.fromisoformat(value) if value and data_type == PropertyType.DATE else _cell(value)


def _table(found: FoundObjects, names: list[str] | None) -> list[list[str]]:
    """A heading and a row for each object: the values with these names, or without any, what names the object."""
    if names is None:
        return [["type", "key", "title"], *([one.type, one.key, _cell(one.title)] for one in found.objects)]
    return [names, *([_cell(one.properties.get(name)) for name in names] for one in found.objects)]


def _lines(found: FoundObjects, names: list[str] | None) -> list[str]:
    if not found.objects:
        hint = " Only keys and titles are searched: for other values, see --where." if names is None else ""
        return [f"{plural(found.total_count, 'object')} found.{'' if found.total_count else hint}"]
    table = [list(map(cut, row)) for row in _table(found, names)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [*("  ".join(map(str.ljust, row, widths)).rstrip() for row in table), *_left_out(found)]


def _left_out(found: FoundObjects) -> list[str]:
    more = found.total_count - len(found.objects)
    return [f"... and {more:,} more. See --limit."] if more > 0 else []
