"""The command `rows`, and the report on the rows behind a value that it shares with `explain --rows`."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import typer
from rich.cells import cell_len, set_cell_size

from headwater.calls.rows import load_rows_of_cell
from headwater.cli.reports import AsFormat, Format, show
from headwater.cli.running import As, run_anywhere
from headwater.cli.values import as_json
from headwater.importers.options import Namespace
from headwater.model.cells.conversion import text_of
from headwater.model.errors import HeadwaterError
from headwater.model.syncs.tables import Cells, Json
from headwater.model.wording import plural, printable

_SHOWN_TO_PEOPLE, _MOST = 20, 10**9
_WIDEST_CELL = 40

OneStep = Annotated[
    bool, typer.Option("--one-step", help="Stop one stored dataset up, and not at the roots.")
]
WithSql = Annotated[
    bool,
    typer.Option(
        "--sql", help="Add the SELECT that finds the rows at their source, also where they are stored."
    ),
]
RowLimit = Annotated[
    int | None,
    typer.Option(
        "--limit",
        metavar="N",
        min=0,
        max=_MOST,
        help="List N rows of each input. The default is 20, and all in JSON and CSV.",
    ),
]


class RowOptions(NamedTuple):
    one_step: bool
    with_sql: bool
    limit: int | None
    how: Format

    @property
    def first(self) -> int:
        """How many rows of each input to list."""
        usual = _SHOWN_TO_PEOPLE if self.how is Format.TREE else _MOST
        return usual if self.limit is None else self.limit


def rows(
    dataset: Annotated[str, typer.Argument(help="The dataset's name.")],
    column: Annotated[str, typer.Argument(help="The column, or '*' for the whole row.")],
    key: Annotated[
        list[str] | None,
        typer.Argument(metavar="[COLUMN=VALUE]...", help="The cells that tell the row from the others."),
    ] = None,
    *,
    namespace: Namespace = None,
    one_step: OneStep = False,
    with_sql: WithSql = False,
    limit: RowLimit = None,
    how: AsFormat = Format.TREE,
    acting_as: As = None,
) -> None:
    """Show the rows behind one cell of a dataset, or the SELECTs that find them where Headwater holds no rows."""
    options, cells = RowOptions(one_step, with_sql, limit, how), _key_cells(key or ())
    asked = dataset, namespace, cells, None if column == "*" else column, not one_step, options.first
    subject = f"{dataset}.{column}{' where ' if key else ''}{', '.join(key or ())}"
    show_rows(subject, run_anywhere(lambda backend: load_rows_of_cell(backend, *asked), acting_as), options)


def _key_cells(pairs: Sequence[str]) -> Cells:
    if lacking := next((pair for pair in pairs if "=" not in pair), None):
        raise HeadwaterError(
            f"{lacking!r} does not name its column. Write the key as COLUMN=VALUE, such as id={lacking}."
        )
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def show_rows(subject: str, report: Json, options: RowOptions) -> None:
    for inputs in report["inputs"]:
        inputs["sql"] = inputs["sql"] if options.with_sql or not inputs["held"] else None
    show(options.how, report, lambda: list(_lines(subject, report)), lambda: _csv_rows(report))


def _lines(subject: str, report: Json) -> Iterator[str]:
    yield subject if report["stored"] is None else f"{subject} = {_cell(report['stored'])}"
    if report["replay"] == "VERIFIED":
        replayed = ", ".join(map(_version, report["steps"]))
        yield f"VERIFIED: the SQL gives it again from the stored rows ({replayed}). {report['reason'] or ''}".rstrip()
    else:
        yield f"{report['replay']}: {report['reason']}"
    if report["restricted"]:
        yield f"Hidden from you on the way: {plural(report['restricted'], 'dataset')}."
    for inputs in report["inputs"]:
        yield ""
        yield from _input_lines(inputs)


def _version(named: Json) -> str:
    number = f" version {named['version']['number']}" if named["version"] else ""
    return f"{named['dataset']['name']}{number}"


def _input_lines(inputs: Json) -> Iterator[str]:
    total, shown = inputs["rows"]["totalCount"], inputs["rows"]["nodes"]
    count = f"{plural(total, 'row')} of " if inputs["held"] and total else ""
    absence = ""
    if inputs["absent"]:
        absence = ", and that no other matches" if total or inputs["sql"] else ", in which no row matches"
    yield f"{'Contributing' if inputs['role'] == 'CONTRIBUTES' else 'Context'}: {count}{_version(inputs)}{absence}"
    yield from _table(shown)
    if total > len(shown):
        yield f"  ... and {total - len(shown):,} more. See --limit."
    if inputs["sql"]:
        yield from f"{inputs['sql']};".split("\n")


def _cell(value: Json) -> str:
    return "" if value is None else printable(text_of(value))


def _table(shown: Sequence[Json]) -> Iterator[str]:
    names = list(dict.fromkeys(name for row in shown for name in row["data"]))
    table = [["line", *map(printable, names)]]
    table += ([str(row["line"]), *(_cell(row["data"].get(name)) for name in names)] for row in shown)
    widths = [min(max(map(cell_len, column)), _WIDEST_CELL) for column in zip(*table, strict=True)]
    for cells in table if shown else ():
        fitted = (
            set_cell_size(cell, width) if cell_len(cell) <= width else f"{set_cell_size(cell, width - 1)}…"
            for cell, width in zip(cells, widths, strict=True)
        )
        yield f"  {'  '.join(fitted)}".rstrip()


def _csv_rows(report: Json) -> list[list[str | int]]:
    """One line for each row, and one for each input that has none. Each repeats the verdict."""
    table: list[list[str | int]] = [["replay", "role", "dataset", "version", "line", "cells", "sql"]]
    for inputs in report["inputs"]:
        start = [
            report["replay"],
            inputs["role"],
            inputs["dataset"]["name"],
            (inputs["version"] or {}).get("number", ""),
        ]
        table += ([*start, row["line"], as_json(row["data"]), ""] for row in inputs["rows"]["nodes"])
        if inputs["sql"] or not inputs["rows"]["nodes"]:
            table.append([*start, "", "", inputs["sql"] or ""])
    return table if report["inputs"] else [*table, [report["replay"], *[""] * 6]]
