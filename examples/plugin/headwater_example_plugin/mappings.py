"""An importer of mapping sheets: CSV files in which each row says that one column is made from another."""

import csv
from collections import defaultdict
from io import StringIO
from pathlib import Path

import headwater
from headwater import Capture, ColumnFlow, Derivation, Flow, Report, dataset_name

HEADINGS = ("source_table", "source_column", "target_table", "target_column")


def import_mappings(sheet: Path, namespace: str = "default", encoding: str | None = None) -> Report:
    """Store the column lineage in a mapping sheet."""
    flows = defaultdict(list)
    rows = csv.DictReader(StringIO(headwater.read_text(sheet, encoding)))
    for row in rows:
        if missing := [heading for heading in HEADINGS if not row.get(heading)]:
            raise headwater.DataError(f"Line {rows.line_num} of {sheet} has no {missing[0]}. Fill it in.")
        source, target = (
            dataset_name(row["source_table"], namespace),
            dataset_name(row["target_table"], namespace),
        )
        flows[target].append(
            ColumnFlow(source, row["source_column"], row["target_column"], frozenset({Flow.UNSPECIFIED}))
        )
    origin = f"mapping sheet {sheet.name}"
    derivations = []
    for target, columns in flows.items():
        inputs = tuple(dict.fromkeys(column.source for column in columns))
        # A sheet says nothing of filters and joins, so it must not claim that `columns` is all that is read.
        derivations.append(
            Derivation(Capture.PIPELINE, origin, target, inputs, tuple(columns), columns_known=False)
        )
    return Report(origin, derivations=tuple(derivations))
