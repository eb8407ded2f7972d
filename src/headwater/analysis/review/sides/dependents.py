"""Finds the views and foreign keys because of which a database refuses to drop, retype or replace something."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from headwater.analysis import effects as do
from headwater.analysis.binding.values import Ref
from headwater.analysis.review.meanings.shapes import Flaw
from headwater.analysis.review.sides.lives import Life, Step
from headwater.model.catalog.data_types import same_type


class _Dependent(NamedTuple):
    holder: Life
    step: Step
    ref: Ref
    is_view: bool
    label: str | None = None


class Dependents:
    """What stands at one point in the run of a side's scripts, by the table that it needs."""

    def __init__(self) -> None:
        self._by_table: dict[Life, list[_Dependent]] = defaultdict(list)
        self._dropped: dict[tuple[Life, str | None], int] = {}

    def note(self, effect: do.Effect, holder: Life, step: Step) -> None:
        if isinstance(effect, do.Refer):
            self._add(holder, step, effect.refs, False, effect.label)
        elif isinstance(effect, do.Unrefer):
            self._dropped[holder, effect.label] = step.number
        elif isinstance(effect, do.Define) and holder.is_view and not step.piece.rebuilt:
            self._add(holder, step, step.refs() if step.unit.rules.among("postgres") else (), True)

    def _add(
        self, holder: Life, step: Step, refs: Iterable[Ref], is_view: bool, label: str | None = None
    ) -> None:
        for ref in sorted(set(refs), key=lambda ref: (ref.at is None, ref.at or (0, 0), ref.column or "")):
            if (use := step.reads.get(ref.place)) and use.life is not holder:
                self._by_table[use.life].append(_Dependent(holder, step, ref, is_view, label))

    def forget(self, table: Life) -> None:
        self._by_table.pop(table, None)

    def check(self, table: Life, dropped: Sequence[str] | None, retyped: Sequence[str], by: Step) -> None:
        """Give a flaw to what needs a table whose columns are dropped or retyped. With None, the table is dropped."""
        cascades = "CASCADE" in by.keys
        along = {use.life for use in by.writes.values()} | {
            dependent.holder
            for dependent in self._by_table.get(table, ())
            if any(
                isinstance(e, do.Drop) and e.place.name == dependent.holder.name.name
                for e in by.outcome.effects
            )
        }
        for holder, step, ref, is_view, label in self._by_table.get(table, ()):
            column = ref.column and table.later_name(ref.column, step.reads[ref.place].since)
            is_hit = dropped is None or column in dropped or (is_view and column in retyped)
            is_standing = not holder.is_ended and self._dropped.get((holder, label), 0) < step.number
            if not is_hit or not is_standing or holder in along or (cascades and not is_view):
                continue
            what = table.name.name if dropped is None else f"{table.name.name}.{column}"
            verb = "retypes" if column in retyped else "drops"
            where = f"{by.unit.definition.key} {verb} {what}"
            if cascades and verb == "drops":
                message = f"{where} with CASCADE, and so this view too. Create it again."
            else:
                kind = "view" if is_view else "table's constraint or policy"
                message = f"{where}, which the database refuses while this {kind} uses it. Drop that first."
            # A view that went with CASCADE is whole again once it is created anew.
            flaw = Flaw(message, ref.at, not cascades, table.name.name if dropped is None else column)
            holder.flaws.append((step, flaw))


def refused_replacement(view: Life, new: do.Define, step: Step) -> list[Flaw]:
    """PostgreSQL's CREATE OR REPLACE VIEW may only add columns at the end."""
    replaces = view.is_view and step.unit.is_migration and "REPLACE" in step.keys[:3]
    if not (replaces and step.unit.rules.among("postgres") and view.columns and new.columns):
        return []
    for old, column in zip_longest(view.columns, new.columns[: len(view.columns)]):
        is_retyped = (
            column and old.data_type and not same_type(old.data_type, column.data_type or old.data_type)
        )
        if not column or column.name != old.name or is_retyped:
            what = "retypes" if column and column.name == old.name else "drops, renames or moves"
            message = (
                f"CREATE OR REPLACE VIEW in {step.unit.definition.key} {what} the column {old.name}, "
                "which PostgreSQL refuses. Drop the view first."
            )
            return [Flaw(message, step.piece.at, name=old.name)]
    return []
