"""The command `explain`, which prints an object's lineage as a tree, as it is or as it was."""

import shlex
from datetime import datetime
from typing import Annotated

import typer
from rich.segment import Segments
from rich.tree import Tree

from headwater.cli.input_rows import FRAGMENT, OneStep, RowLimit, RowOptions, WithSql, show_rows
from headwater.cli.objects.explanation_tree import FRAGMENTS, explanation_tree
from headwater.cli.objects.sources import describe_cause
from headwater.cli.objects.times import parse_past_time, show_time
from headwater.cli.reports import Format, printable
from headwater.cli.running import As, ObjectKey, ObjectTypeName, out, run
from headwater.cli.values import as_json
from headwater.model.errors import NotFoundError, suggest
from headwater.model.syncs.tables import Json
from headwater.public.asking import ask_about_object, no_such_object
from headwater.public.history import load_history
from headwater.writing.writer import Writer

_NOW = """
query Explain($type: String!, $key: String!, $present: Boolean! = true) {
  object(type: $type, key: $key) {
    key
    title
    lineage { ...Lineage }
    links { totalCount nodes { linkType { name } target { key title } lineage { targetKey { ...Decision } } } }
  }
}
"""
_THEN = """
query ExplainAt($type: String!, $key: String!, $at: DateTime!, $present: Boolean! = false) {
  objectAt(type: $type, key: $key, at: $at) { lineage { ...Lineage } }
}
"""
_ROWS_NOW = """query Rows($type: String!, $key: String!, $name: String!, $roots: Boolean!, $first: Int!) {
  object(type: $type, key: $key) { lineage { ...Rows } }
}"""
_ROWS_THEN = """
query RowsAt($type: String!, $key: String!, $at: DateTime!, $name: String!, $roots: Boolean!, $first: Int!) {
  objectAt(type: $type, key: $key, at: $at) { lineage { ...Rows } }
}"""
_BEHIND = """fragment Rows on ObjectLineage {
  properties { name } property(name: $name) { inputRows(roots: $roots) { ...Behind } }
}"""
_KEY_NAME = """query($type: String!, $key: String!) {
  object(type: $type, key: $key, includeDeleted: true) { objectType { primaryKey { name } } }
}"""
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
        report = run(lambda writer: _load_rows(writer, type_name, key, time, rows, asked), acting_as)
        show_rows(f"{type_name} {key}, {rows}", report, asked)
        return
    if one_step or with_sql or limit is not None or how is not Format.TREE:
        raise typer.BadParameter("--one-step, --sql, --limit and --format go with --rows PROPERTY. Add that.")
    tree = run(lambda writer: load_tree(writer, type_name, key, time), acting_as)
    options = out.options if out.is_terminal else out.options.update_width(_UNWRAPPED)
    out.print(Segments(out.render(tree, options)))


async def load_tree(writer: Writer, type_name: str, key: str, at: datetime | None = None) -> Tree:
    """The tree that `explain` prints. Raises NotFoundError, with what is known of why, if there is no such object."""
    document = (_THEN if at else _NOW) + FRAGMENTS
    found = await ask_about_object(writer, document, type_name, key, at=at and at.isoformat())
    if found is None:
        raise await _absence(writer, type_name, key, at)
    if at:
        heading = f"{type_name} {key} at {show_time(at)}, without its links"
        return explanation_tree(heading, found["lineage"])
    title = f" {as_json(found['title'])}" if found["title"] not in (None, found["key"]) else ""
    return explanation_tree(f"{type_name} {found['key']}{title}", found["lineage"], found["links"])


async def _load_rows(
    writer: Writer, type_name: str, key: str, at: datetime | None, name: str, options: RowOptions
) -> Json:
    document = (_ROWS_THEN if at else _ROWS_NOW) + _BEHIND + FRAGMENT
    variables = options.variables() | {"at": at and at.isoformat(), "name": name}
    found = await ask_about_object(writer, document, type_name, key, **variables)
    if found is None:
        raise await _absence(writer, type_name, key, at)
    if found["lineage"]["property"] is None:
        known = [explained["name"] for explained in found["lineage"]["properties"]]
        raise NotFoundError(
            f"{type_name} {key} has no value of {name!r} that you may see. {suggest(name, known)}"
        )
    return found["lineage"]["property"]["inputRows"]


async def _absence(writer: Writer, type_name: str, key: str, at: datetime | None) -> NotFoundError:
    """The error for an object that does not exist, or did not then. It says when it went, or came."""
    known = await ask_about_object(writer, _KEY_NAME, type_name, key)
    if known is None:
        return await no_such_object(writer, type_name, key)
    # A key never changes, so its history is that of the object's existence.
    report = await load_history(writer, type_name, key, known["objectType"]["primaryKey"]["name"])
    subject = type_name, report["key"]
    hidden = "" if writer.viewer.admin or report["complete"] else ", or is hidden for that time"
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
