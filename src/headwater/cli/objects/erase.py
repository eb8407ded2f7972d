"""The command `erase`, which removes an object from the present and the past."""

from dataclasses import asdict
from typing import Annotated

import typer

from headwater.cli.reports import AsFormat, Format, show
from headwater.cli.running import ObjectKey, ObjectTypeName, run_anywhere
from headwater.model.history.erasures import Erasure
from headwater.model.wording import plural


def erase(
    type_name: ObjectTypeName,
    key: ObjectKey,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Give the same report, and change nothing.")
    ] = False,
    how: AsFormat = Format.TREE,
) -> None:
    """Remove for good an object's stored rows in every version, and its edits, links, points and history."""
    from headwater.writing.erasure.erasing import erase_object

    erasure = run_anywhere(lambda backend: erase_object(backend, type_name, key, dry_run=dry_run))
    report = {
        "number": erasure.number,
        "dryRun": erasure.dry_run,
        "erasedAt": erasure.erased_at and erasure.erased_at.isoformat(),
    } | {name: value for name, value in asdict(erasure).items() if name not in ("requested_by", "erased_at")}
    show(how, report, lambda: erasure_lines(erasure), lambda: _rows(erasure))


def erasure_lines(erasure: Erasure) -> list[str]:
    """The report for people. It leaves out the key, since output ends up in logs."""
    counts = {"row": erasure.rows, "edit": erasure.edits, "point": erasure.points, "link": erasure.links}
    listed = ", ".join(plural(count, noun) for noun, count in counts.items())
    lines = [f"{'Would erase' if erasure.dry_run else 'Erased'} from {erasure.type}: {listed}."]
    if not any(counts.values()) and not erasure.commits:
        lines = [f"Nothing of a {erasure.type} is stored under that key. Check its spelling."]
    lines += (
        f"  {erased.dataset}: {plural(erased.rows, 'row')}, in {plural(erased.versions, 'version')}"
        for erased in erasure.datasets or ()
    )
    lines.append("Not reached:")
    for entry in erasure.unreached or ():
        lines.append(f"  {entry.message}")
        if entry.keys:
            lines.append(
                f"    Keys: {', '.join(entry.keys)}{', ...' if len(entry.keys) != entry.count else ''}"
            )
    return [*lines, "Nothing was changed." if erasure.dry_run else f"Recorded as erasure {erasure.number}."]


def _rows(erasure: Erasure) -> list[list[str | int]]:
    rows: list[list[str | int]] = [["kind", "namespace", "name", "count", "message"]]
    for erased in erasure.datasets or ():
        rows.append(["ERASED_ROWS", erased.namespace, erased.dataset, erased.rows, ""])
    for entry in erasure.unreached or ():
        count = "" if entry.count is None else entry.count
        rows.append([entry.kind, entry.namespace or "", entry.name or "", count, entry.message])
    return rows
