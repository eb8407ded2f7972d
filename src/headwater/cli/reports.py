"""Querying and output for the commands that print a report as text, JSON or CSV."""

import json
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Annotated

import typer

from headwater.cli.running import CHECK_FAILED as CHECK_FAILED
from headwater.cli.running import print_bytes
from headwater.formats.spreadsheet import Cell, write_csv
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind
from headwater.model.syncs.tables import Json
from headwater.model.wording import printable as printable


class Format(StrEnum):
    """The formats in which a report can be printed."""

    TREE = "tree"
    JSON = "json"
    CSV = "csv"


AsFormat = Annotated[Format, typer.Option("--format", case_sensitive=False, help="For people, or programs.")]


def label(asset: Json, namespace: str = DEFAULT_NAMESPACE) -> str:
    """Return an asset's name for display.

    Its kind is added unless it is a dataset, and its namespace unless that is `namespace` or the default one.
    """
    kind = "" if asset["kind"] == AssetKind.DATASET else f"{AssetKind(asset['kind']).label} "
    usual = asset["namespace"] in (namespace, DEFAULT_NAMESPACE)
    return f"{kind}{asset['name']}{'' if usual else ' in ' + asset['namespace']}"


def show(
    how: Format, data: Json, lines: Callable[[], list[str]], rows: Callable[[], Sequence[Sequence[Cell]]]
) -> None:
    """Print a report in the chosen format: `data` as JSON, `rows` as CSV, or `lines` as text."""
    if how is Format.JSON:
        print_bytes(json.dumps(data, indent=2, ensure_ascii=False) + "\n")
    elif how is Format.CSV:
        print_bytes(write_csv(rows()))
    else:
        print_bytes("".join(f"{printable(line)}\n" for line in lines()))
