"""Puts a warehouse's rows into Headwater, asks about them, and counts what the oracle finds."""

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from headwater.writing.syncs.running import sync_file
from tests.provenance.answers import Question, Refused, ask, ask_by_key, row_cursors
from tests.provenance.oracle import Oracle

UNHELD = "unheld"
"""The namespace that has the same SQL and no rows."""

_IMPORT = """mutation ($sql: String!, $origin: String!, $namespace: String!) {
  importSql(sql: $sql, origin: $origin, namespace: $namespace) { problems { message } } }"""
_SYNC = """mutation ($dataset: String!, $rows: [JSON!]!) {
  syncRows(dataset: $dataset, namespace: "default", rows: $rows) { error } }"""


@dataclass
class Tally:
    """How often each check ran and failed."""

    checks: Counter = field(default_factory=Counter)
    failures: Counter = field(default_factory=Counter)
    datasets: set = field(default_factory=set)
    faulty: set = field(default_factory=set)
    faults: list = field(default_factory=list)
    cells_changed: int = 0

    def add(self, question, verdicts):
        self.datasets.add(question.dataset)
        for check, faults in verdicts.items():
            self.checks[check] += 1
            if faults:
                self.failures[check] += 1
                self.faulty.add(question.dataset)
                self.faults.append(f"{check}: {question}: {faults[0]}")

    def __str__(self):
        passed = ", ".join(f"{check} {n - self.failures[check]} of {n}" for check, n in self.checks.items())
        return (
            f"{len(self.datasets - self.faulty)} of {len(self.datasets)} tables without a fault. "
            f"Answers that pass: {passed}. {self.cells_changed} contributing cells changed."
        )

    def require_no_faults(self):
        print(f"\n{self}")
        assert not self.faults, "\n".join(self.faults)


def rows_to_ask(default):
    """How many rows of each table a test asks about."""
    return int(os.environ.get("HEADWATER_TEST_PROVENANCE_ROWS", default))


async def import_script(hw, sql, origin):
    """Import it twice: where the rows will be synced, and where they will not."""
    await hw.query(_IMPORT, sql=sql, origin=origin, namespace="default")
    await import_script_without_rows(hw, sql, origin)


async def import_script_without_rows(hw, sql, origin):
    await hw.query(_IMPORT, sql=sql, origin=f"{origin} without rows", namespace=UNHELD)


async def declare_keys(hw, subjects, workspace):
    datasets = [{"name": subject.dataset, "key": subject.key} for subject in subjects if subject.key]
    await hw.apply(json.dumps({"name": workspace, "datasets": datasets}))


async def sync_as_json(hw, warehouse, dataset):
    rows = await warehouse.json_rows(warehouse.translate(dataset))
    assert (await hw.one(_SYNC, dataset=dataset, rows=rows))["error"] is None


async def sync_as_csv(hw, warehouse, dataset):
    path = hw.folder / f"{dataset}.csv"
    await warehouse.write_csv(warehouse.translate(dataset), path)
    assert (await sync_file(hw.writer, dataset, "default", path)).run.error is None


async def examine(hw, warehouse, subject, tally, *, rows, roots=(True,), columns=None, cells=8):
    """Ask about a sample of `rows` rows: each whole, and in `columns`, which default to the sums."""
    cursors = await row_cursors(hw, subject.dataset)
    stored = await warehouse.json_rows(warehouse.translate(subject.dataset))
    assert len(cursors) == len(stored) > 0, subject.dataset
    for index in Random(subject.dataset).sample(range(len(stored)), min(rows, len(stored))):
        key = {column: stored[index][column] for column in subject.key or stored[index]}
        for column in (None, *(subject.sums if columns is None else columns)):
            for to_roots in roots:
                question = Question(subject.dataset, index, column, to_roots)
                try:
                    answer = await ask(hw, question, cursors[index])
                    unheld = await ask_by_key(hw, UNHELD, question, key) if to_roots else None
                except Refused as error:
                    tally.add(question, {"replay": [str(error)]})
                    continue
                oracle = Oracle(warehouse, subject, question, answer, cells)
                tally.add(question, await oracle.verdicts(unheld))
                tally.cells_changed += oracle.cells_changed
