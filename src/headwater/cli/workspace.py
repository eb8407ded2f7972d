"""The commands `apply`, which stores a workspace's definitions, and `sync`, which loads a dataset's rows."""

from collections.abc import Awaitable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.output import print_defined, print_import, print_problems, watch_sync
from headwater.cli.running import AllowRemoval, out, run_anywhere
from headwater.importers.options import Encoding, Namespace
from headwater.model.records import SyncType
from headwater.writing.writer import Backend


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
    encoding: Encoding = None,
) -> None:
    """Store a workspace's definitions, then run its imports and syncs whose sources changed."""
    if not run_anywhere(
        lambda backend: apply_workspace(backend, file, allow_drop=allow_drop, encoding=encoding)
    ):
        raise typer.Exit(1)


async def apply_workspace(
    writer: Backend, file: Path, *, allow_drop: bool = False, encoding: str | None = None
) -> bool:
    """Apply a workspace file, printing each step. Returns whether every import and sync succeeded."""
    from headwater.calls.imports import run_pending_imports
    from headwater.writing.workspace.applying import apply_definitions

    run_imports = partial(run_pending_imports, writer, on_import=print_import)
    applied = await apply_definitions(
        writer, file, allow_drop=allow_drop, encoding=encoding, run_imports=run_imports
    )
    defined = applied.defined
    print_problems(defined.problems)
    print_defined(defined)
    if not (defined.added or defined.changed or defined.dropped or applied.due or applied.imports):
        out.print("Nothing to do: the definitions and sources are unchanged.")
    outcomes = [not outcome.error for outcome in applied.imports]
    for pending in applied.due:
        spec = pending.spec
        start = partial(pending.sync, writer)
        outcomes.append(await watch_sync(spec.name, Path(spec.file) if spec.file else None, start))
    return all(outcomes)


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
    encoding: Encoding = None,
    *,
    allow_removal: AllowRemoval = False,
) -> None:
    """Load a dataset's rows, and update the objects that are made from them."""
    from headwater.calls.datasets import sync_dataset

    asked = dataset, namespace, SyncType(how.upper()) if how else None, [file] if file else []

    def start(backend: Backend) -> Awaitable[bool]:
        work = partial(sync_dataset, backend, *asked, allow_removal=allow_removal, encoding=encoding)
        return watch_sync(dataset, file, work)

    if not run_anywhere(start):
        raise typer.Exit(1)
