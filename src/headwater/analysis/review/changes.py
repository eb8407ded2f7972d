"""Puts into words what was edited in one dataset."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from headwater.analysis.review import excerpts
from headwater.analysis.review.differences import Difference
from headwater.analysis.review.excerpts import Expression
from headwater.analysis.review.sides.lives import Life
from headwater.analysis.review.sides.units import Unit
from headwater.model.catalog.data_types import same_type
from headwater.model.catalog.names import AssetKind, last_word, words
from headwater.model.lineage.reports import Span
from headwater.model.review.results import Change, ChangeKind

_NONE = Expression("", "")


def is_edited(lives: tuple[Life, Life]) -> bool:
    """Whether the words of a dataset's statements differ, or anything else that its definitions say."""
    before, after = (
        (
            [(step.wording, step.settings, step.body and step.body.wording) for step in life.steps],
            [replace(unit.definition, key="", script=None, file=None) for unit in life.units],
        )
        for life in lives
    )
    return before != after


class Edits:
    """The changes of one dataset. `difference` is the one that its own edit makes."""

    def __init__(self, lives: tuple[Life, Life], difference: Difference) -> None:
        self._base, self._head = self._lives = lives
        self.difference = difference
        old = {step.wording for step in self._base.steps}
        self._steps = [step for step in self._head.steps if step.wording not in old]
        units = [*(step.unit for step in self._steps), *self._head.all_units, *self._base.all_units]
        self.unit: Unit | None = next(iter(units), None)

    def _change(self, kind: ChangeKind, column: str | None, before: str | None, after: str | None) -> Change:
        file = self.unit.file if self.unit else None
        span = self._span(after if kind is ChangeKind.RENAME and column else column)
        return Change(self._base.name, column, kind, before or None, after or None, file, span)

    def _span(self, column: str | None) -> Span | None:
        naming = [step for step in self._steps if column and last_word(column) in words(step.piece.text)]
        return excerpts.span_of((naming or self._steps)[0], column) if self._steps else None

    def whole(self, kind: ChangeKind, new_name: str | None = None) -> Change:
        """Return a change of the whole dataset, such as that it is added, dropped or renamed."""
        return self._change(kind, None, new_name and self._base.name.name, new_name)

    def main_span(self) -> Span | None:
        """Return where the edit is that matters most."""
        found = self.difference
        return (
            self._rows().span
            if found.rows
            else self._span(next(iter(found.values or found.columns[::-1]), None))
        )

    def changes(self) -> Iterator[Change]:
        found = self.difference
        if self._base.name != self._head.name:
            yield self.whole(ChangeKind.RENAME, self._head.name.name)
        if self._head.name.kind is AssetKind.PIPELINE:
            yield from [self.whole(ChangeKind.EXPRESSION)] if found.outcome else []
            return
        old_types, old, renamed = self._types[0], self._expressions[0], self._renamed()
        for name in (name for name in found.dropped if name not in renamed):
            yield self._change(
                ChangeKind.DROP, name, old_types.get(name) or old.get(name, _NONE).as_written, None
            )
        yield from (
            self._change(ChangeKind.RENAME, name, name, new_name) for name, new_name in renamed.items()
        )
        for name in (name for name in found.added if name not in renamed.values()):
            yield self._change(ChangeKind.ADD, name, None, self._added(name))
        was = {after: before for before, after in renamed.items()}
        yield from filter(None, (self._values(was.get(name, name), name) for name in found.values))
        if found.is_reordered:
            before, after = (
                ", ".join(t.name or "*" for t in shape.terms) for shape in (found.before, found.after)
            )
            yield self._change(ChangeKind.REORDER, None, before, after)
        if found.rows:
            yield self._rows()

    @cached_property
    def _types(self) -> list[dict[str, str | None]]:
        types = [{column.name: column.data_type for column in life.columns or ()} for life in self._lives]
        types[1] |= {
            column.name: column.data_type for step in self._steps for _, column in step.outcome.typed
        }
        return types

    @cached_property
    def _expressions(self) -> list[dict[str, Expression]]:
        return [excerpts.expressions(life) for life in self._lives]

    def _reads_alike(self, old_name: str, new_name: str) -> bool:
        old, new = self._expressions[0].get(old_name), self._expressions[1].get(new_name)
        return bool(old and new and _squeezed(old.written_out) == _squeezed(new.written_out))

    def _added(self, name: str) -> str | None:
        """Return the type of a column that DDL adds, and the expression of one that a query does."""
        data_type, expression = self._types[1].get(name), self._expressions[1].get(name, _NONE).as_written
        is_queried = any(step.defines_view or step.unit.created for step in self._steps)
        return (expression or data_type) if is_queried else (data_type or expression)

    def _renamed(self) -> dict[str, str]:
        """Where the rows differ so may all the meanings, and only the text can show a rename."""
        found, renamed = self.difference, dict(self.difference.renamed)
        for name in found.dropped if found.rows else ():
            free = (other for other in found.added if other not in renamed.values())
            if twin := next((other for other in free if self._reads_alike(name, other)), None):
                renamed[name] = twin
        return renamed

    def _values(self, old_name: str, name: str) -> Change | None:
        """Return the change of a column whose meaning differs, unless only that of the rows makes it so."""
        old, new = self._expressions[0].get(old_name, _NONE), self._expressions[1].get(name, _NONE)
        before, after = self._types[0].get(old_name), self._types[1].get(name)
        is_alike = self._reads_alike(old_name, name)
        if before and after:
            is_cast = not same_type(before, after)
        else:
            # Without its old type, a column is retyped if what it was is now cast.
            inside = re.escape(_squeezed(old.written_out))
            is_cast = bool(
                after and re.match(rf"cast\({inside}as|\(?{inside}\)?::", _squeezed(new.written_out))
            )
        if name in self.difference.retyped or (is_cast and not is_alike):
            return self._change(ChangeKind.RETYPE, name, before, after)
        if self.difference.rows and (
            not new.written_out or (is_alike and _squeezed(old.as_written) == _squeezed(new.as_written))
        ):
            return None
        shown = (old.as_written, new.as_written) if is_alike else (old.written_out, new.written_out)
        return self._change(ChangeKind.EXPRESSION, name, *shown)

    def _rows(self) -> Change:
        old, new = (excerpts.row_clauses(life) for life in self._lives)
        gone, come = [text for text in old if text not in new], [text for text in new if text not in old]
        span = next(filter(None, map(new.get, come)), None) or self._span(None)
        if not (gone or come):
            kept = {step.wording for step in self._head.steps}
            gone = [excerpts.statement_text(step) for step in self._base.steps if step.wording not in kept]
            come = [excerpts.statement_text(step) for step in self._steps]
        return replace(self._change(ChangeKind.ROWS, None, " ".join(gone), " ".join(come)), span=span)


def _squeezed(sql: str) -> str:
    return "".join(sql.casefold().split())
