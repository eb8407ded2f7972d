"""The command `review`, which reports what a change to SQL or to a dbt project breaks or alters."""

import gc
import os
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.review.store_choice import review_as_asked
from headwater.cli.running import CHECK_FAILED, As, err, print_bytes, progress
from headwater.formats.review.annotations import annotations
from headwater.formats.review.graphql_json import as_json
from headwater.formats.review.markdown import markdown
from headwater.formats.review.selector import selector
from headwater.formats.review.tree import tree
from headwater.formats.review.wording import log_line
from headwater.importers.options import Encoding, Namespace
from headwater.model.errors import HeadwaterError
from headwater.model.review.gates import Gates
from headwater.public.review.paths import read_sides
from headwater.public.review.sides import GitRef, checked_inputs
from headwater.settings import load_settings
from headwater.sources.sql_files import path_text, work_tree_of


class Format(StrEnum):
    """The formats in which a review can be printed."""

    TEXT = "text"
    MARKDOWN = "markdown"
    GITHUB = "github"
    JSON = "json"
    SELECTOR = "selector"


def review(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BASE HEAD | PATH]",
            help="Before and after: two SQL folders or files, or two dbt manifests or projects. "
            "With --base, one SQL folder or file, by default the current folder.",
        ),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--base",
            metavar="GIT_REF",
            help="Compare PATH with this commit. `main...` is the merge base with main.",
        ),
    ] = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="D", help="Such as postgres, snowflake or tsql.")
    ] = None,
    how: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="For people, pull requests, or programs.")
    ] = Format.TEXT,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="breaks|changes|TAG",
            help="Exit with 3 if something breaks, if the verdict is not SAFE, or if an asset with this tag is "
            "affected. What could not be told fails each of them. Can be repeated.",
        ),
    ] = None,
    allow_unknown: Annotated[
        bool,
        typer.Option(
            "--allow-unknown", help="With --fail-on, let what could not be told pass. It is still shown."
        ),
    ] = False,
    store: Annotated[
        bool | None,
        typer.Option(
            "--store/--no-store", help="Go on through the store, or not. By default it does if there is one."
        ),
    ] = None,
    base_catalog: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="dbt's catalog.json for BASE: types, and sources' columns."),
    ] = None,
    head_catalog: Annotated[str | None, typer.Option(metavar="FILE", help="The same for HEAD.")] = None,
    namespace: Namespace = None,
    encoding: Encoding = None,
    acting_as: As = None,
) -> None:
    """Show what a change to SQL or to a dbt project breaks or alters. It runs no SQL, and stores nothing."""
    before, after = _base_and_head(paths or [], base)
    inputs = checked_inputs(before, after, dialect, namespace, encoding, base_catalog, head_catalog)
    gates = Gates.named(fail_on or (), allow_unknown)
    # A review keeps nearly all that it reads and parses, and each collection would walk that again.
    gc.set_threshold(200_000, 20, 100)
    with progress("Reviewing") as show:
        sides = read_sides(inputs)
        if how is Format.SELECTOR and not sides.is_dbt:
            raise HeadwaterError(
                "A selector names dbt nodes, and this is plain SQL. Choose another --format."
            )
        show(0, None, f"{len(sides.head):,} definitions")
        found = review_as_asked(sides, load_settings(), store, acting_as, gates.tags)

    writers = {Format.TEXT: tree, Format.MARKDOWN: markdown, Format.JSON: as_json, Format.SELECTOR: selector}
    write = writers.get(how) or partial(annotations, locate=partial(_in_repository, inputs.head))
    print_bytes(write(found))
    if how is Format.SELECTOR:
        for notice in found.notices:
            err.print(log_line(f"Note: {notice}"), style="yellow")
    if faults := gates.faults(found, sides.tags):
        for fault in faults:
            err.print(log_line(f"Failed: {fault}."), style="red")
        raise typer.Exit(CHECK_FAILED)


def _base_and_head(paths: list[str], ref: str | None) -> tuple[str | GitRef, str]:
    if ref is None and len(paths) == 2:
        return paths[0], paths[1]
    if ref is not None and len(paths) < 2:
        return GitRef(ref), paths[0] if paths else "."
    raise typer.BadParameter("Give two paths, BASE and HEAD, or --base GIT_REF and at most one.")


def _in_repository(head: Path, file: str) -> str | None:
    """Return a file's path from the top of the head's repository, or None if it is no file there."""
    path, top = Path(os.path.realpath(file)), work_tree_of(Path(os.path.realpath(head)))
    # What the store found has an origin for its file, which need not be a path.
    if not os.access(path, os.F_OK) or work_tree_of(path) != top:
        return None
    return path_text(path.relative_to(top)) if top else file
