"""`apply` and `sync`."""

from collections.abc import Awaitable, Callable, Iterable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headwater.cli.running import Namespace, err, out, plural, progress, run
from headwater.model.lineage.reports import Problem
from headwater.model.records import RunStatus, SyncType
from headwater.writing.writer import Writer

if TYPE_CHECKING:
    from headwater.writing.syncs.running import Synced
    from headwater.writing.workspace.define import Defined


class _Type(StrEnum):
    snapshot = "snapshot"
    append = "append"
    update = "update"


def apply(
    file: Annotated[Path, typer.Argument(help="The workspace file.")],
    allow_drop: Annotated[
        bool,
        typer.Option("--allow-drop", help="Drop definitions that the file no longer has, with their data."),
    ] = False,
) -> None:
    """Store a workspace's definitions, then sync the sources that changed."""
    if not run(lambda writer: apply_workspace(writer, file, allow_drop=allow_drop)):
        raise typer.Exit(1)


async def apply_workspace(writer: Writer, file: Path, *, allow_drop: bool = False) -> bool:
    """Whether every sync committed."""
    from headwater.writing.syncs.running import sync_source
    from headwater.writing.workspace.applying import apply_definitions

    applied = await apply_definitions(writer, file, allow_drop=allow_drop)
    defined = applied.defined
    print_problems(defined.problems)
    print_defined(defined)
    if not (defined.added or defined.changed or defined.dropped or applied.due):
        out.print("Nothing to do: the definitions and sources are unchanged.")
    outcomes = []
    for due in applied.due:
        spec = due.spec
        start = partial(sync_source, writer, spec.name, spec.namespace, None, source_digest=due.source_digest)
        outcomes.append(await watch_sync(spec.name, Path(spec.file) if spec.file else None, start))
    return all(outcomes)


def print_defined(defined: "Defined") -> None:
    for verb, keys in (("Added", defined.added), ("Changed", defined.changed), ("Dropped", defined.dropped)):
        if keys:
            out.print(f"{verb} {plural(len(keys), 'definition')}{_named(keys)}")


def _named(keys: list[tuple[str, str, str]]) -> str:
    return f": {', '.join(name for _, _, name in keys)}" if len(keys) <= 5 else "."


def sync(
    dataset: Annotated[str, typer.Argument(help="The dataset's name. With a file, a new one is created.")],
    file: Annotated[Path | None, typer.Argument(help="Its rows. The default is its own source.")] = None,
    how: Annotated[
        _Type | None,
        typer.Option(
            "--type", case_sensitive=False, help="The default is the dataset's `sync`, else snapshot."
        ),
    ] = None,
    namespace: Namespace = None,
) -> None:
    """Load a dataset's rows, and update the objects that are made from them."""
    from headwater.writing.syncs.running import sync_file, sync_source

    sync_type = SyncType(how.upper()) if how else None

    def start(writer: Writer) -> Awaitable[bool]:
        if file is None:
            return watch_sync(dataset, None, partial(sync_source, writer, dataset, namespace, sync_type))
        return watch_sync(dataset, file, partial(sync_file, writer, dataset, namespace, file, sync_type))

    if not run(start):
        raise typer.Exit(1)


async def watch_sync(
    name: str, file: Path | None, start: Callable[[Callable[[int, int], None]], Awaitable["Synced"]]
) -> bool:
    size = file.stat().st_size if file and file.is_file() else None
    with progress(name) as show:

        def on_rows(rows: int, read: int) -> None:
            done = size is not None and read >= size
            show(read, None if done else size, f"{rows:,} rows{', projecting' if done else ''}")

        synced = await start(on_rows)
    return print_sync(synced, file)


def print_sync(synced: "Synced", file: Path | None = None) -> bool:
    """Whether it committed."""
    name, result = synced.dataset.name, synced.run
    if result.status is RunStatus.ABORTED:
        found = f" Found: {synced.cell!r}." if synced.cell is not None else ""
        source = f" from {file.name}" if file else ""
        err.print(
            f"The sync of {name}{source} was aborted, and changed nothing. {result.error}{found}", style="red"
        )
        return False
    skipped = (
        f", skipping {plural(result.skipped_rows, 'row')} with a blank key" if result.skipped_rows else ""
    )
    rows = plural(result.row_count or 0, "row")
    out.print(f"{name} is unchanged." if result.unchanged else f"Synced {name}: {rows}{skipped}.")
    return True


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        place = ":".join(str(part) for part in (problem.file, problem.span and problem.span.line) if part)
        err.print(f"{place}: {problem.message}" if place else problem.message, style="yellow")
