"""Gathers how each column of one target is computed, over all the statements that write it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from headwater.analysis.binding.computed.counts import counted_places
from headwater.analysis.binding.computed.formulas import Formula, Formulas, merged, texts
from headwater.analysis.binding.values import Place, Value, formulas_of
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import CountedRows, Derivation


def _formulas(value: Value) -> Formulas:
    return formulas_of(value) or ((Formula(value.expression),) if value.expression else ())


def expressions_of(value: Value) -> tuple[str, ...]:
    return texts(_formulas(value))


class Computations:
    """The formulas of a target's columns, and the tables whose rows they count."""

    def __init__(self) -> None:
        self._formulas: dict[str, Formulas] = {}
        self._counted: set[tuple[str, Place]] = set()

    def add(self, columns: Iterable[Value]) -> None:
        """Add the named columns of one write."""
        for column in columns:
            name = column.name or ""
            earlier, formulas = self._formulas.get(name), _formulas(column)
            self._formulas[name] = merged((*earlier, *formulas)) if earlier else formulas
            self._counted.update((name, place) for place in counted_places(column.refs))

    def explain(self, derivation: Derivation, asset: Callable[[Place], AssetName]) -> Derivation:
        """Add the counted rows, and give each flow its target's expressions where they say more than its own."""
        by_column = {name: texts(formulas) for name, formulas in self._formulas.items()}
        flows = (
            replace(flow, expressions=found)
            if (found := by_column.get(flow.target_column or "")) and found != (flow.expression,)
            else flow
            for flow in derivation.columns
        )
        counted = (CountedRows(asset(place), name, by_column[name]) for name, place in sorted(self._counted))
        return replace(derivation, columns=tuple(flows), counted_rows=tuple(counted))
