"""Decides which names cannot be written out without changing what a formula says, and explains them in steps."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import count

from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.computed.formulas import MORE, Formula, Formulas, branches, is_named_in, steps
from headwater.analysis.binding.computed.traits import Traits
from headwater.analysis.binding.values import NamedColumn
from headwater.model.lineage.expressions import shortened


def kept_names(names: Sequence[NamedColumn], traits: Traits, query: int) -> set[int]:
    """Return the places in `names` of those that must stay as written, in an expression of the query with this id."""
    sources: dict[int, set[Hashable]] = {}
    if len({name.value.row for name in names}) > 1:
        for name in names:
            sources.setdefault(name.value.row, set()).update(_sources(name))
    groups = [frozenset(formula.over for formula in name.formulas) - {0, query} for name in names]
    distinct = set(filter(None, groups))

    def is_kept(name: NamedColumn, group: frozenset[int]) -> bool:
        own = branches(name.formulas)
        # `sum(x)` adds up all arms, and `coalesce(x, 0)` sees the NULL of an outer join.
        if (len(own) > 1 and traits.may_span_rows) or any(formula.may_be_missing for formula in own):
            return True
        # Nothing in an aggregate's text says which rows it is over.
        if group and (traits.spans_rows or sources or any(map(group.isdisjoint, distinct))):
            return True
        # `y.kg / z.kg` is not `kg / kg`.
        return any(
            row != name.value.row and not other.isdisjoint(_sources(name)) for row, other in sources.items()
        )

    return {place for place, name in enumerate(names) if name.formulas and is_kept(name, groups[place])}


def _sources(name: NamedColumn) -> Iterator[Hashable]:
    """Yield the tables, column names and set operations behind a name. Two rows that share one can be confused."""
    for ref in name.value.refs:
        yield ref.place
        if ref.column:
            yield ref.column.casefold()
    yield from (union for formula in name.formulas for union, _ in formula.arms)


def as_kept(name: NamedColumn, written: str, binder: Binder) -> Formulas:
    """Return the formula that stands for a name that is kept, followed by the steps that explain it."""
    own = branches(name.formulas)
    if len(own) == 1 and own[0].is_name and own[0].text.casefold() == name.node.name.casefold():
        return (Formula(written, True),)
    meaning = tuple(formula.text for formula in name.formulas)
    # A condition shows no steps, so its names take up no labels.
    labels = {} if binder.in_condition else binder.step_labels
    stored = {ref.column.casefold() for ref in binder.named if ref.column}
    label = next(
        label
        for label in _spellings(name, written)
        if label.casefold() not in stored
        and not is_named_in(label, meaning)
        and labels.setdefault(label.casefold(), meaning) == meaning
    )
    explained = (
        Formula(
            MORE.text if formula == MORE else shortened(f"{label} = {formula.text}"),
            is_constant=formula.is_constant,
            label=label,
        )
        for formula in own
    )
    is_constant = all(formula.is_constant for formula in own)
    return (Formula(label, True, is_constant=is_constant), *explained, *steps(name.formulas))


def _spellings(name: NamedColumn, written: str) -> Iterator[str]:
    """Yield ever more distinct ways to write a name, since steps are only clear while a name has one meaning."""
    yield written
    if not name.node.table and name.value.item:
        yield f"{name.value.item}.{written}"
    yield from (f"{written}#{number}" for number in count(2))
