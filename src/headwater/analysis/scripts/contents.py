"""What temporary tables and variables hold, and which assignments to a variable can reach a statement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

from headwater.analysis import effects as do
from headwater.analysis.binding.values import Offsets, Ref, Refs, Value, either
from headwater.analysis.scripts.history import Entry
from headwater.model.lineage.reports import Problem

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

    def add(self, values: Iterable[Value]) -> None:
        for value in values:
            old = self.columns.get(value.name)
            self.columns[value.name] = either(old, value) if old else value

    @property
    def size(self) -> int:
        """A number that grows whenever anything is added."""
        refs = sum(len(value.refs) + 1 for value in self.columns.values())
        return refs + len(self.rows) + len(self.named) + len(self.unaccounted) + len(self.problems)


def combined(contents: Sequence[Content]) -> Content:
    """Return all that the contents hold together. There may be hundreds, so each set is built once."""
    by_name: dict[str | None, list[Value]] = {}
    for content in contents:
        for name, value in content.columns.items():
            by_name.setdefault(name, []).append(value)
    texts = dict.fromkeys(at for content in contents[:MAX_TEXTS] for at in content.texts)
    return Content(
        {name: _any_of(values) for name, values in by_name.items()},
        frozenset().union(*(content.rows for content in contents)),
        tuple(dict.fromkeys(problem for content in contents for problem in content.problems)),
        dict.fromkeys([*texts][:MAX_TEXTS]),
        set().union(*(content.named for content in contents)),
        {left: None for content in contents for left in content.unaccounted},
    )


def _any_of(values: Sequence[Value]) -> Value:
    first = reduce(either, values[:MAX_TEXTS])
    return replace(first, refs=first.refs.union(*(v.refs for v in values))) if values[MAX_TEXTS:] else first


class Assignment(NamedTuple):
    entry: Entry
    content: Content
    replaces: bool


def reaching(assignments: Iterable[Assignment], reader: Entry, initial: Content) -> list[Content]:
    """Return what a variable may hold when a statement reads it. The assignments are in the order of the text.

    They count back to the last one that is certain to have run. A later one counts if a loop leads back from it.
    """
    earlier, later = [initial], []
    loops = set(reader.block.loops)
    for entry, content, replaces in assignments:
        if entry.number >= reader.number:
            if loops.intersection(entry.block.loops):
                later.append(content)
        elif replaces and reader.block.path[: len(entry.block.path)] == entry.block.path:
            earlier = [content]
            loops.difference_update(entry.block.loops)
        else:
            earlier.append(content)
    return earlier + later
