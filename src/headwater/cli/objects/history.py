"""The command `history`, which lists the changes of an object."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

import typer

from headwater.calls.history import load_history
from headwater.calls.objects import cause_of
from headwater.cli.reports import AsFormat, Format, show
from headwater.cli.running import As, ObjectKey, ObjectTypeName, err, run_anywhere
from headwater.cli.values import as_json, before_and_after
from headwater.formats.objects.changes import gap_line, source_note
from headwater.formats.objects.sources import describe_cause, describe_source
from headwater.formats.objects.times import show_time
from headwater.model.syncs.tables import Json
from headwater.model.wording import cut, plural

_SHOWN_TO_PEOPLE = 50


def history(
    type_name: ObjectTypeName,
    key: ObjectKey,
    name: Annotated[
        str | None, typer.Argument(metavar="[PROPERTY]", help="Only the property or link with this name.")
    ] = None,
    *,
    incoming: Annotated[bool, typer.Option("--incoming", help="Also the links that lead to it.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="List the newest N changes. The default is 50, and all in JSON and CSV."
        ),
    ] = None,
    how: AsFormat = Format.TREE,
    acting_as: As = None,
) -> None:
    """List what changed in an object, when, and who or what changed it."""
    first = _SHOWN_TO_PEOPLE if limit is None and how is Format.TREE else limit
    report = run_anywhere(
        lambda backend: load_history(backend, type_name, key, name, incoming=incoming, limit=first), acting_as
    )
    show(how, report, lambda: history_lines(report), lambda: _rows(report))
    if how is Format.CSV and not report["complete"]:
        err.print(gap_line(report), style="yellow")


def history_lines(report: Json) -> list[str]:
    subject = report["type"], report["key"]
    about = f", {report['property']}" if report["property"] else ""
    count = plural(report["totalCount"], "change" if report["complete"] else "known change")
    lines = [
        f"{' '.join(subject)}{about}: {count}.{'' if report['exists'] else ' The object no longer exists.'}"
    ]
    for (at, cause), changes in groupby(
        report["changes"], lambda change: (change["at"], describe_cause(change, subject))
    ):
        lines += ["", f"{show_time(at)}  {cause}"]
        lines += (
            f"  {line}" for change in sorted(changes, key=_reading_order) for line in _change_lines(change)
        )
    notes = []
    if left_out := report["totalCount"] - len(report["changes"]):
        notes.append(f"... and {plural(left_out, 'earlier change')}. See --limit.")
    if not report["complete"]:
        notes.append(gap_line(report))
    return [*lines, "", *notes] if notes else lines


def _reading_order(change: Json) -> tuple[bool, str, bool]:
    """Of what happened at once: first that the object came or went, then values, then each link's old and new end."""
    kind = change["kind"]
    return kind.endswith("LINKED"), change["property"] or "", kind == "LINKED"


def _change_lines(change: Json) -> Iterator[str]:
    kind, name, before, after = change["kind"], change["property"], change["before"], change["after"]
    source = source_note(change)
    if kind == "CHANGED":
        yield f"{name}: {before_and_after(as_json(before), as_json(after))}{source}"
    elif kind in ("LINKED", "UNLINKED"):
        direction = "to" if kind == "LINKED" and not change["incoming"] else "from"
        link = f"incoming {name}" if change["incoming"] else name
        other = cut(as_json(after if kind == "LINKED" else before))
        yield f"{link}: {kind.lower()} {direction} {other}{source}"
    else:
        yield f"{kind.lower()}{source}"
        values = before if kind == "DELETED" else after
        shown = (
            {name: values} if name else {prop: value for prop, value in values.items() if value is not None}
        )
        for prop, value in shown.items():
            yield f"  {prop} {'was' if kind == 'DELETED' else '='} {cut(as_json(value))}"


def _rows(report: Json) -> list[list[str | int]]:
    of_cause = "requested_by", "action", "dataset", "version", "trigger", "credential"
    rows: list[list[str | int]] = [
        ["at", "change", "property", "incoming", "before", "after", "cause", *of_cause, "source"]
    ]
    for change in report["changes"]:
        cause = cause_of(change)
        rows.append(
            [
                change["at"],
                change["kind"],
                change["property"] or "",
                as_json(change["incoming"]),
                *("" if change[side] is None else as_json(change[side]) for side in ("before", "after")),
                cause.kind,
                *(getattr(cause, field) or "" for field in of_cause),
                describe_source(change["source"]) if change["source"] else "",
            ]
        )
    return rows
