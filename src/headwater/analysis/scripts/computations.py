"""Gathers how each column of one target is computed, over all the statements that write it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from headwater.analysis.binding.computed.counts import counted_places
from headwater.analysis.binding.computed.formulas import Formula, Formulas, constants, merged, texts
from headwater.analysis.binding.values import Place, Value, formulas_of
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.expressions import bounded
from headwater.model.lineage.reports import ConstantColumn, CountedRows, Derivation


def _formulas(value: Value) -> Formulas:
    return formulas_of(value) or ((Formula(value.expression),) if value.expression else ())


def expressions_of(value: Value) -> tuple[str, ...]:
    return texts(_formulas(value))


def constants_of(value: Value) -> tuple[str, ...]:
    """Return what sets a column without reading any. A count of rows has all its expressions with those rows."""
    found = bounded((*constants(value.formulas), *value.copied_constants))
    return () if found and counted_places(value.refs) else found


class Computations:
    """The formulas and constants of a target's columns, and the tables whose rows they count."""

    def __init__(self) -> None:
        self._formulas: dict[str, Formulas] = {}
        self._counted: set[tuple[str, Place]] = set()
        self._constants: dict[str, tuple[str, ...]] = {}

    def add(self, columns: Iterable[Value]) -> None:
        """Add the named columns of one write."""
        for column in columns:
            name = column.name or ""
            earlier, formulas = self._formulas.get(name), _formulas(column)
            self._formulas[name] = merged((*earlier, *formulas)) if earlier else formulas
            self._counted.update((name, place) for place in counted_places(column.refs))
            if found := constants_of(column):
                self._constants[name] = bounded((*self._constants.get(name, ()), *found))

    def explain(self, derivation: Derivation, asset: Callable[[Place], AssetName]) -> Derivation:
        """Add counted rows and constants, and give each flow its target's expressions where they say more."""
        by_column = {name: texts(formulas) for name, formulas in self._formulas.items()}
        flows = (
            replace(flow, expressions=found)
            if (found := by_column.get(flow.target_column or "")) and found != (flow.expression,)
            else flow
            for flow in derivation.columns
        )
        counted = (CountedRows(asset(place), name, by_column[name]) for name, place in sorted(self._counted))
        counts = {name for name, _ in self._counted}
        fixed = (ConstantColumn(*pair) for pair in sorted(self._constants.items()) if pair[0] not in counts)
        return replace(
            derivation, columns=tuple(flows), counted_rows=tuple(counted), constant_columns=tuple(fixed)
        )
