"""How the statements of one side see the datasets that they read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from headwater.analysis.review.differences import Difference
from headwater.analysis.review.logic.datasets import stored_shape
from headwater.analysis.review.meanings.shapes import Shape
from headwater.analysis.review.sides.lives import Life, Step
from headwater.analysis.review.sides.pairing import Pair
from headwater.model.catalog.names import AssetKind, AssetName


class View:
    """The `Inputs` of a side. With `is_unchanged`, inputs have the head's columns but the base's values."""

    def __init__(
        self,
        pair: Pair,
        differences: Mapping[AssetName, Difference],
        is_head: bool,
        is_unchanged: bool = False,
    ) -> None:
        self._pair, self._differences = pair, differences
        self._is_head, self._is_unchanged = is_head, is_unchanged
        self.side = pair.head if is_head else pair.base

    def shape(self, life: Life) -> Shape:
        """Columns whose names differ only in case have one meaning in a stored shape, and are told apart here."""
        shape = self._shape(life)
        if key := tuple((life.later_name(name, 0) or name).casefold() for name in life.primary_key):
            shape = shape._replace(terms=tuple(term._replace(primary_key=key) for term in shape.terms))
        names = Counter(term.name.casefold() for term in shape.terms if term.name)
        if len(names) == names.total():
            return shape
        return shape._replace(
            terms=tuple(
                t.under(t.name) if t.name and names[t.name.casefold()] > 1 else t for t in shape.terms
            )
        )

    def _shape(self, life: Life) -> Shape:
        found = self._differences.get(life.key)
        shape = found and (
            found.unchanged if self._is_unchanged else found.after if self._is_head else found.before
        )
        if found and shape and not found.is_inherited:
            return shape
        is_model = life.name in self.side.models
        columns = self.side.columns(life)
        if columns is None and is_model and not found:
            # One side may have listed them for a model that only it has.
            columns = (self._pair.base if self._is_head else self._pair.head).columns(
                Life(life.name, life.name)
            )
        stored = stored_shape(life.key, columns, life.is_view or is_model)
        return stored._replace(rows=shape.rows) if shape else stored

    def named(self, name: AssetName) -> Life:
        """A name without a namespace is in that of the SQL."""
        name = name if name.namespace else replace(name, namespace=self.side.ledger.namespace)
        self.side.list_columns([name])
        return self.side.ledger.life(name)

    def routines(self, word: str) -> list[Life]:
        bodies = self.side.ledger.bodies.get(word, ())
        return list(dict.fromkeys(body.routine for body in bodies if not body.routine.is_ended))

    def loss(self, life: Life, column: str | None) -> str | None:
        if not self._is_head or life.owner:
            return None
        name = life.name.name
        if column is None:
            if (new := self._pair.successor(life)) is None:
                return None
            fix = "Stop calling it" if life.name.kind is AssetKind.PIPELINE else "Stop reading it"
            return (
                f"{name} is now called {new}. Rename it here."
                if new
                else f"{name} is gone. {fix}, or keep it."
            )
        found = self._differences.get(life.key)
        if not found or found.is_one_sided or not found.before.find(column):
            return None
        # A column whose name differs only in case stands in for it, unless the table had both.
        had = {term.name for term in found.before.terms}
        if any(term.name == column or not {column, term.name} <= had for term in found.after.find(column)):
            return None
        if lost := found.lost.get(column):
            return f"It uses {column} of {name}. {lost.loss.replace(' here', ' there')}"
        new = next((new for old, new in found.renamed.items() if old.casefold() == column.casefold()), None)
        if new:
            return f"{name}.{column} is now called {new}. Rename it here."
        return f"{name}.{column} is gone. Remove it here, or keep it."

    def is_renamed(self, life: Life) -> bool:
        return self._is_head and not life.owner and bool(self._pair.successor(life))

    def is_retyped(self, life: Life, column: str) -> bool:
        found = self._differences.get(life.key) if self._is_head else None
        return found is not None and column.casefold() in map(str.casefold, found.retyped)

    @cached_property
    def _wordings_opposite(self) -> set[str]:
        other = self._pair.base if self._is_head else self._pair.head
        return {step.wording for unit, steps in other.steps.items() if not unit.is_shared for step in steps}

    def is_edited(self, step: Step) -> bool:
        """Whether no file of the other side has the statement. One that was only moved is not edited."""
        return not step.unit.is_shared and step.wording not in self._wordings_opposite
