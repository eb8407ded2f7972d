"""Sees through temporary tables and variables to the stored columns that they hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from headwater.analysis import effects as do
from headwater.analysis.binding.computed.counts import is_count
from headwater.analysis.binding.values import (
    ALL,
    ANY,
    Offsets,
    Place,
    PlaceKind,
    Ref,
    Refs,
    Value,
    matching,
    tested_by,
    through,
)
from headwater.analysis.scripts.computations import constants_of
from headwater.analysis.scripts.contents import MAX_PROBLEMS, Assignment, Content, combined, reaching
from headwater.analysis.scripts.history import TARGET, Entry, History, TableLifetime
from headwater.model.lineage.expressions import bounded
from headwater.model.lineage.reports import (
    Flow,
    Problem,
)

# Telling assignments apart takes time for each one at each read. Past this many, a variable holds them all.
_MAX_ASSIGNMENTS = 40


@dataclass
class Traced:
    """One write, in terms of stored columns."""

    columns: list[Value]
    rows: Refs
    unused: Refs
    """What its statement names although nothing flows from there."""
    used: Content
    """The problems, statements and names that were met on the way."""
    passing: bool
    """Whether it goes into a temporary table or a variable."""


class Tracer:
    """Keeps what the temporary tables and variables of one script or routine's body hold, entry by entry."""

    def __init__(
        self,
        history: History,
        problem: Callable[[str, Offsets], Problem],
        from_outside: Callable[[Place], Content] = lambda place: Content(),
    ) -> None:
        self.history, self._problem, self._from_outside = history, problem, from_outside
        self._tables: dict[TableLifetime, Content] = {}
        self._variables: dict[TableLifetime, dict[int, Assignment]] = {}

    def entries(self) -> Iterator[Entry]:
        """Yield the history's entries. Before those of a loop, work out what its earlier turns leave behind."""
        for loop, entries in groupby(self.history.in_order(), lambda entry: entry.block.loops[:1]):
            listed = list(entries)
            if loop:
                self._go_round(listed)
            yield from listed

    def _go_round(self, entries: Sequence[Entry]) -> None:
        """Run the writes of a loop until nothing new reaches its start. Reads only add up, so that comes to an end."""
        targets = [(entry, entry.lives[TARGET][0]) for entry in entries if TARGET in entry.lives]
        passing = [(entry, life) for entry, life in targets if self._is_passing(life)]
        lives, sizes = {life for _, life in passing}, -1
        while sizes != (sizes := sum(self.content(life).size for life in lives)):
            at_start = dict(self._tables)
            for entry, _ in passing:
                if isinstance(entry.write, do.Write):
                    self.write(entry, entry.write, self.names(entry))
                elif isinstance(entry.write, do.Empty):
                    self.empty(entry)
            for life in lives & at_start.keys():
                self._tables[life] = combined([at_start[life], self.content(life)])

    def _is_passing(self, life: TableLifetime) -> bool:
        return life.ended or self.history.is_passing(life, None)

    def content(self, life: TableLifetime, reader: Entry | None = None) -> Content:
        """Return what a temporary table or variable holds for a reader, or else all that it has held."""
        if life in self._tables:
            return self._tables[life]
        initial = Content() if life.created else self._from_outside(life.place)
        assignments = self._variables.get(life, {}).values()
        held = (
            reaching(assignments, reader, initial) if reader else [initial, *(a.content for a in assignments)]
        )
        return held[0] if len(held) == 1 else combined(held)

    def stored(self, refs: Refs, entry: Entry, used: Content) -> Refs:
        """Restate `refs` as reads of stored tables under their final names, seeing through temporary ones.

        The problems and statements that were met on the way are added to `used`.
        """
        reader = entry.lives[TARGET][0] if TARGET in entry.lives else None
        found: set[Ref] = set()
        for ref in refs:
            life, since = entry.lives[ref.place]
            if not self.history.is_passing(life, reader):
                column = ref.column and (life.column(ref.column, since) or ref.column)
                found.add(Ref(self.history.name(life), column, ref.flow, ref.at or entry.star, ref.condition))
                continue
            made_here = life.created or life.is_parameter or life in self._tables
            if life.place.kind is PlaceKind.TEMPORARY and not made_here:
                message = (
                    f"The temporary table {ref.place.name} is made outside this SQL. Import them as one file."
                )
                used.problems += (self._problem(message, entry.at),)
            content = self.content(life, entry)
            used.problems = tuple(dict.fromkeys((*used.problems, *content.problems)))[:MAX_PROBLEMS]
            used.texts |= content.texts
            used.named |= content.named
            used.unaccounted |= content.unaccounted
            values = list(content.columns.values())
            if ref.column is None or life.place.kind is PlaceKind.VARIABLE:
                found |= content.rows
            if is_count(ref):
                found.update(read._replace(flow=ref.flow) for read in content.rows if read.column is None)
            if ref.column not in (None, ANY, ALL):
                name = life.column(ref.column or "", since) or ""
                values = matching(name, values) or [gap.pick(name) for gap in values if gap.name is None]
                if not values and life.place.kind is PlaceKind.VARIABLE:
                    # It is a member of a value that was assigned whole, and not another field of a record.
                    others = {column.name.casefold() for column in life.columns or ()}
                    others = others if name.casefold() in others else set()
                    values = [v for v in content.columns.values() if (v.name or "").casefold() not in others]
            for value in values if ref.column else ():
                is_copy = ref.flow is Flow.IDENTITY and ref.column != ALL
                held = value.refs if is_copy else through(ref.flow, value.refs)
                found |= tested_by(ref.condition, held) if ref.condition else held
        return frozenset(found)

    def names(self, entry: Entry) -> Content:
        """Return what a statement names and leaves unaccounted for, in terms of stored tables."""
        own = Content()
        own.named |= self.stored(entry.named, entry, own)
        for left in entry.unaccounted:
            own.unaccounted[left._replace(refs=self.stored(left.refs, entry, own))] = None
        return own

    def write(self, entry: Entry, write: do.Write, own: Content) -> Traced:
        """Trace a write, and add it to its target if that is temporary. `own` is the entry's `names`."""
        life, since = entry.lives.get(TARGET, (None, 0))
        used = Content(problems=entry.problems)
        columns = []
        for value in write.columns:
            name = life.column(value.name, since) if life and value.name else value.name
            if name or not value.name:
                refs, copied = self.stored(value.refs, entry, used), self._copied_constants(value, entry)
                columns.append(replace(value, name=name, refs=refs, copied_constants=copied))
        rows = self.stored(write.rows, entry, used)
        used.texts[entry.at] = None
        unused = self.stored(entry.unused, entry, Content())
        used.named |= unused
        used.unaccounted |= own.unaccounted
        passing = life is not None and self._is_passing(life)
        if life and passing and not (write.via is do.Via.GUESS and self.content(life, entry).columns):
            content = replace(used, columns={}, rows=rows, named=own.named | used.named)
            content.add(columns)
            if (
                life.place.kind is PlaceKind.VARIABLE
                and len(self._variables.get(life, ())) < _MAX_ASSIGNMENTS
            ):
                assignment = Assignment(entry, combined([content]), write.replaces)
                self._variables.setdefault(life, {})[entry.number] = assignment
            else:
                self._tables[life] = combined([self.content(life), content])
        return Traced(columns, rows, unused, used, passing)

    def _copied_constants(self, value: Value, entry: Entry) -> tuple[str, ...]:
        """Return the constants of the temporary tables' columns that a value copies."""
        found: list[str] = []
        copied = {(ref.place, ref.column) for ref in value.refs if ref.column and ref.flow is Flow.IDENTITY}
        for place, column in sorted(copied):
            life, since = entry.lives[place]
            if place.kind is not PlaceKind.VARIABLE and life in self._tables:
                held = matching(life.column(column, since) or "", self._tables[life].columns.values())
                found += (text for source in held for text in constants_of(source))
        return bounded(found)

    def empty(self, entry: Entry) -> None:
        self._tables.pop(entry.lives[TARGET][0], None)
