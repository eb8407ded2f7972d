"""The command `explain`, which prints an object's lineage as a tree, as it is or as it was."""

import shlex
from datetime import datetime
from typing import Annotated

import typer
from rich.segment import Segments
from rich.tree import Tree

from headwater.calls.explaining import load_existence, load_explanation
from headwater.calls.rows import load_rows_of_value
from headwater.cli.input_rows import OneStep, RowLimit, RowOptions, WithSql, show_rows
from headwater.cli.objects.explanation_tree import explanation_tree
from headwater.cli.reports import Format, printable
from headwater.cli.running import As, ObjectKey, ObjectTypeName, out, run_anywhere
from headwater.cli.values import as_json
from headwater.formats.objects.sources import describe_cause
from headwater.formats.objects.times import parse_past_time, show_time
from headwater.model.errors import NotFoundError
from headwater.model.syncs.tables import Json
from headwater.writing.writer import Backend

_UNWRAPPED = 10_000


def explain(
    type_name: ObjectTypeName,
    key: ObjectKey,
    acting_as: As = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="As it was then: 2026-04-03 (its start), '2026-04-03 09:30', or either with a zone such as "
            "Europe/Berlin, or RFC 3339. Without a zone it is UTC.",
        ),
    ] = None,
    rows: Annotated[
        str | None,
        typer.Option(metavar="PROPERTY", help="Show the rows that this property was computed from."),
    ] = None,
    one_step: OneStep = False,
    with_sql: WithSql = False,
    limit: RowLimit = None,
    how: Annotated[Format, typer.Option("--format", case_sensitive=False, help="Of --rows.")] = Format.TREE,
) -> None:
    """Show where an object and each of its values come from."""
    time = None if at is None else parse_past_time(at)
    asked = RowOptions(one_step, with_sql, limit, how)
    if rows is not None:
        report = run_anywhere(
            lambda backend: _load_rows(backend, type_name, key, time, rows, asked), acting_as
        )
        show_rows(f"{type_name} {key}, {rows}", report, asked)
        return
    if one_step or with_sql or limit is not None or how is not Format.TREE:
        raise typer.BadParameter("--one-step, --sql, --limit and --format go with --rows PROPERTY. Add that.")
    tree = run_anywhere(lambda backend: load_tree(backend, type_name, key, time), acting_as)
    options = out.options if out.is_terminal else out.options.update_width(_UNWRAPPED)
    out.print(Segments(out.render(tree, options)))


async def load_tree(backend: Backend, type_name: str, key: str, at: datetime | None = None) -> Tree:
    """The tree that `explain` prints. Raises NotFoundError, with what is known of why, if there is no such object."""
    found = await load_explanation(backend, type_name, key, at)
    if found is None:
        raise await _absence(backend, type_name, key, at)
    if at:
        heading = f"{type_name} {key} at {show_time(at)}, without its links"
        return explanation_tree(heading, found["lineage"])
    title = f" {as_json(found['title'])}" if found["title"] not in (None, found["key"]) else ""
    return explanation_tree(f"{type_name} {found['key']}{title}", found["lineage"], found["links"])


async def _load_rows(
    backend: Backend, type_name: str, key: str, at: datetime | None, name: str, options: RowOptions
) -> Json:
    report = await load_rows_of_value(backend, type_name, key, at, name, not options.one_step, options.first)
    if report is None:
        raise await _absence(backend, type_name, key, at)
    return report


async def _absence(backend: Backend, type_name: str, key: str, at: datetime | None) -> NotFoundError:
    """The error for an object that does not exist, or did not then. It says when it went, or came."""
    report = await load_existence(backend, type_name, key)
    subject = type_name, report["key"]
    hidden = ", or is hidden for that time" if report["mayBeHidden"] else ""
    state = f"did not exist at {show_time(at)}{hidden}" if at else "no longer exists"
    sentences = [f"{' '.join(subject)} {state}."]
    sentences += (
        f"It was {change['kind'].lower()} at {show_time(change['at'])}: {describe_cause(change, subject)}."
        for change in _around(report, at)
    )
    sentences.append(f"For its past, run: {shlex.join(['headwater', 'history', *subject])}")
    return NotFoundError("\n".join(map(printable, sentences)))


def _around(report: Json, at: datetime | None) -> list[Json]:
    """The changes that began and ended an object's absence at a time, or now, as far as they are known."""

    def is_later(time: str) -> bool:
        return at is not None and datetime.fromisoformat(time) > at

    def is_after_gap(time: str) -> bool:
        gap = report["knownSince"]
        return gap is None or datetime.fromisoformat(time) >= datetime.fromisoformat(gap)

    earlier = [change for change in report["changes"] if not is_later(change["at"])][:1]
    later = [change for change in report["changes"] if is_later(change["at"])][-1:]
    return [
        *(change for change in earlier if change["kind"] == "DELETED" and is_after_gap(change["at"])),
        *(change for change in later if change["kind"] != "DELETED"),
    ]
