"""Judges an answer by running the user's own SQL in PostgreSQL. It knows nothing of how Headwater finds rows.

| Check | What must hold |
|---|---|
| replay | The replay is VERIFIED. |
| listing | Counts match the pages, no row is listed twice, and `roots` lists only roots. |
| enough | The SQL gives the same row, or cell, from the reported rows alone. |
| sum | Changing a contributing cell changes the sum. Changing all the others does not. |
| select | Each input's SELECT returns the reported rows. |
| unheld | So do the SELECTs that Headwater writes where it holds no rows. |
"""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

import asyncpg

from tests.provenance.warehouse import Change


@dataclass(frozen=True)
class Sum:
    """An output column that adds up input cells."""

    cells: tuple
    """Each is `table.column`, in a root or in a derived table on the way."""
    step: int = -1
    """What is added to a cell. A fall elsewhere cannot push the row out of a top ten."""
    context_decides: bool = False
    """Whether a condition reads these cells in the context's rows, so that those must stay as they are."""


@dataclass(frozen=True)
class Subject:
    """A derived table, with what is known of its SQL."""

    dataset: str
    key: tuple = ()
    sums: dict = field(default_factory=dict)
    reproducible: bool = True
    """False where even the right rows need not give the row again: see `Fidelity` in relations.py."""


class Oracle:
    """The checks of one answer. Each yields a sentence for each fault."""

    def __init__(self, warehouse, subject, question, answer, cells=8):
        self.warehouse, self.subject, self.question, self.answer = warehouse, subject, question, answer
        self.table = warehouse.tables[warehouse.translate(subject.dataset)]
        self.cells = cells
        self.cells_changed = 0

    async def verdicts(self, unheld=None):
        """The faults that each check finds, for the checks that apply."""
        if self.answer.replay != "VERIFIED":
            return {"replay": [f"{self.answer.replay}: {self.answer.detail}"]}
        if faults := list(self._listing()):
            return {"replay": [], "listing": faults}
        checks = {"select": self._selects()}
        if self.subject.reproducible:
            checks["enough"] = self._enough()
        if self.question.column in self.subject.sums:
            checks["sum"] = self._sum(self.subject.sums[self.question.column])
        if unheld:
            checks["unheld"] = self._unheld(unheld)
        found = {name: [fault async for fault in check] for name, check in checks.items()}
        return {"replay": [], "listing": [], **found}

    def _listing(self):
        seen = Counter()
        for listed in self.answer.inputs:
            table = self.warehouse.tables.get(self._name(listed))
            # A derived table that is only absent has no rows to follow further.
            if table is None or (self.question.roots and table.sql and (listed.indexes or not listed.absent)):
                yield f"{listed.dataset} is not a {'root' if self.question.roots else 'stored table'}"
            if listed.total != len(listed.indexes):
                yield f"{listed.dataset} counts {listed.total} rows and lists {len(listed.indexes)}"
            seen.update((listed.dataset, index) for index in listed.indexes)
        if twice := [row for row, times in seen.items() if times > 1]:
            yield f"listed twice: {twice[:5]}"

    async def _enough(self):
        # What counts in a dataset that is only absent is the rows that it lacks, so it is kept whole.
        absent = {self._name(listed) for listed in self.answer.inputs if listed.absent}
        if self.question.roots:
            absent = {root for name in absent for root in await self.warehouse.roots_of(name)}
        kept = dict.fromkeys(absent)
        kept |= {name: indexes for name in self.warehouse.tables if (indexes := self._reported(name))}
        columns = (*self.subject.key, self.question.column) if self.question.column else self.table.types
        if not await self._copies(columns, kept=kept):
            yield f"the reported rows do not give {await self._row()}"

    async def _sum(self, summed):
        columns = (*self.subject.key, self.question.column) if self.subject.key else self.table.types
        cells = [cell.rsplit(".", 1) for cell in summed.cells]
        contributing = [
            Change(table, column, summed.step, frozenset([index]))
            for table, column in cells
            for index in sorted(self._reported(table, "CONTRIBUTES"))
        ]
        before = self._count(
            columns, await self._row(), (await self.warehouse.rows(self.table.name)).values()
        )
        for change in Random(self.question.index).sample(contributing, min(self.cells, len(contributing))):
            self.cells_changed += 1
            if await self._copies(columns, changes=[change]) >= before:
                yield f"{change.table}.{change.column} of row {min(change.indexes)} is not in the sum"
        spared = None if summed.context_decides else "CONTRIBUTES"
        others = [
            Change(table, column, summed.step, self._reported(table, spared), others=True)
            for table, column in cells
        ]
        if not await self._copies(columns, changes=others):
            yield "a cell that is not said to contribute is in the sum"

    async def _selects(self):
        for listed in self.answer.inputs:
            if listed.sql:
                if fault := await self._compare(
                    self._name(listed), listed.role, [listed.sql], listed.indexes
                ):
                    yield fault
            elif listed.indexes or not listed.absent:
                yield f"{listed.dataset} has no SELECT"

    async def _unheld(self, unheld):
        if unheld.replay != "UNAVAILABLE" or not unheld.detail:
            yield f"{unheld.replay} without any rows, for the reason {unheld.detail}"
        # A row without a key is named by all its cells, so the inputs of its other cells are context too.
        wider = self.question.column and not self.subject.key
        for name, role in sorted({(self._name(it), it.role) for it in (*unheld.inputs, *self.answer.inputs)}):
            selects = [it.sql for it in unheld.inputs if (self._name(it), it.role) == (name, role) and it.sql]
            indexes, may_add = self._reported(name, role), wider and role == "CONTEXT"
            if fault := await self._compare(name, role, selects, indexes, may_add=may_add):
                yield fault

    async def _compare(self, name, role, selects, indexes, *, may_add=False):
        """Say how the rows that the SELECTs return differ from those at `indexes`, if they do."""
        returned = Counter()
        for sql in selects:
            try:
                returned.update(await self.warehouse.select(self.warehouse.translate(sql)))
            except asyncpg.PostgresError as error:
                return f"{role} {name}: {error}, in {_one_line(sql)}"
        reported = Counter((await self.warehouse.rows(name, indexes)).values())
        missing, extra = list(reported - returned), [] if may_add else list(returned - reported)
        # A SELECT cannot tell twins apart. It returns them all, and as contributing if one of them does.
        if missing and role == "CONTEXT":
            contributing = await self.warehouse.rows(name, self._reported(name, "CONTRIBUTES"))
            missing = await self._without_twins(name, missing, contributing.values())
        if extra:
            repeated = returned - Counter((await self.warehouse.rows(name)).values())
            extra = [*repeated, *await self._without_twins(name, extra, reported)]
        if missing or extra:
            return f"{role} {name}: misses {missing[:3]} and adds {extra[:3]}, in {_one_line(*selects)}"
        return None

    async def _without_twins(self, name, rows, others):
        """The rows that differ from each of the others in some column that the SQL reads."""
        columns, read = self.warehouse.tables[name].types, await self.warehouse.read_columns(name)
        twins = {_cells(columns, read, row) for row in others}
        return [row for row in rows if _cells(columns, read, row) not in twins]

    async def _copies(self, columns, **experiment):
        """How many rows of an experiment's result equal the row in question in these columns."""
        result = await self.warehouse.run(self.table.name, roots=self.question.roots, **experiment)
        return self._count(columns, await self._row(), result)

    def _count(self, columns, row, rows):
        wanted = _cells(self.table.types, columns, row)
        return sum(_cells(self.table.types, columns, other) == wanted for other in rows)

    async def _row(self):
        return (await self.warehouse.rows(self.table.name, [self.question.index]))[self.question.index]

    def _reported(self, name, role=None):
        return frozenset(
            index
            for listed in self.answer.inputs
            if self._name(listed) == name and role in (None, listed.role)
            for index in listed.indexes
        )

    def _name(self, listed):
        return self.warehouse.translate(listed.dataset)


def _cells(columns, chosen, row):
    return tuple(cell for column, cell in zip(columns, row, strict=True) if column in chosen)


def _one_line(*selects):
    return " ".join("; ".join(selects).split()) or "no SELECT"
