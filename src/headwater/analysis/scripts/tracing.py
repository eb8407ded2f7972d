"""Sees through temporary tables and variables to the stored columns that they hold."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from headwater.analysis import effects as do
from headwater.analysis.binding.computed.counts import is_count
from headwater.analysis.binding.values import (
    ALL,
    ANY,
    Offsets,
    PlaceKind,
    Ref,
    Refs,
    Value,
    either,
    matching,
    through,
)
from headwater.analysis.scripts.history import TARGET, Entry, History, TableLifetime
from headwater.model.lineage.reports import (
    Flow,
    Problem,
)

MAX_TEXTS = 20
MAX_PROBLEMS = 100


@dataclass
class Content:
    """What a temporary table or a variable holds, in terms of stored columns."""

    columns: dict[str | None, Value] = field(default_factory=dict)
    rows: Refs = frozenset()
    problems: tuple[Problem, ...] = ()
    texts: dict[Offsets, None] = field(default_factory=dict)
    named: set[Ref] = field(default_factory=set)
    """What the statements that filled it name. They fail without it, and so does whatever reads their result."""
    unaccounted: dict[do.Unaccounted, None] = field(default_factory=dict)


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

    def __init__(self, history: History, problem: Callable[[str, Offsets], Problem]) -> None:
        self.history, self._problem = history, problem
        self.contents: dict[TableLifetime, Content] = {}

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
                found.add(Ref(self.history.name(life), column, ref.flow, ref.at or entry.star))
                continue
            if not life.created and life.place.kind is PlaceKind.TEMPORARY and life not in self.contents:
                message = (
                    f"The temporary table {ref.place.name} is made outside this SQL. Import them as one file."
                )
                used.problems += (self._problem(message, entry.at),)
            content = self.contents.get(life) or Content()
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
                    values = list(content.columns.values())
            for value in values if ref.column else ():
                found |= (
                    value.refs
                    if ref.flow is Flow.IDENTITY and ref.column != ALL
                    else through(ref.flow, value.refs)
                )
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
                columns.append(replace(value, name=name, refs=self.stored(value.refs, entry, used)))
        rows = self.stored(write.rows, entry, used)
        used.texts[entry.at] = None
        unused = self.stored(entry.unused, entry, Content())
        used.named |= unused
        used.unaccounted |= own.unaccounted
        passing = life is not None and (life.ended or self.history.is_passing(life, None))
        if life and passing:
            content = self.contents.setdefault(life, Content())
            for value in columns:
                old = content.columns.get(value.name)
                content.columns[value.name] = either(old, value) if old else value
            content.rows |= rows
            content.named |= own.named | used.named
            content.unaccounted |= used.unaccounted
            content.problems = tuple(dict.fromkeys((*content.problems, *used.problems)))
            content.texts = dict.fromkeys([*(content.texts | used.texts)][:MAX_TEXTS])
        return Traced(columns, rows, unused, used, passing)

    def empty(self, entry: Entry) -> None:
        self.contents.pop(entry.lives[TARGET][0], None)
