"""Puts into words what was edited in one dataset."""

from collections.abc import Iterator
from itertools import pairwise

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.computed.formulas import Formula
from headwater.analysis.binding.values import Value
from headwater.analysis.review.differences import Difference
from headwater.analysis.review.sides.lives import Life, Step
from headwater.analysis.review.sides.units import Unit
from headwater.analysis.review.sides.wording import spelled
from headwater.analysis.tokens import Cursor
from headwater.model.catalog.data_types import same_type
from headwater.model.catalog.names import AssetKind, last_word
from headwater.model.lineage.expressions import shortened
from headwater.model.lineage.reports import Span
from headwater.model.review.results import Change, ChangeKind

_ROW_CLAUSES = (exp.From, exp.Join, exp.Where, exp.Group, exp.Having, exp.Qualify, exp.Limit, exp.Distinct)


def is_edited(lives: tuple[Life, Life]) -> bool:
    """Whether the words of a dataset's statements differ, or anything else that its definitions say."""
    steps = [
        [(step.wording, step.settings, step.body and step.body.wording) for step in life.steps]
        for life in lives
    ]
    declared = [[(unit.definition, unit.is_shared) for unit in life.units] for life in lives]
    described = [
        [unit for unit, is_shared in side if not is_shared and not _is_only_sql(unit)] for side in declared
    ]
    return steps[0] != steps[1] or any(described)


def _is_only_sql(definition: object) -> bool:
    names = ("derivations", "rows_stamp", "column_stamps", "doubt", "key_columns")
    return bool(getattr(definition, "script", None)) and not any(getattr(definition, name) for name in names)


class Edits:
    """The changes of one dataset. `found` is the difference that its own edit makes."""

    def __init__(self, lives: tuple[Life, Life], found: Difference) -> None:
        self._base, self._head = self._lives = lives
        self.difference = found
        old = {step.wording for step in self._base.steps}
        self._steps = [step for step in self._head.steps if step.wording not in old]
        units = [*(step.unit for step in (*self._steps, *self._head.steps)), *self._head.units]
        self.unit: Unit | None = next(iter(units), self._base.creator or next(iter(self._base.units), None))

    def _change(
        self,
        column: str | None,
        kind: ChangeKind,
        before: str | None = None,
        after: str | None = None,
        span: Span | None = None,
    ) -> Change:
        before, after = (text and shortened(text) for text in (before, after))
        return Change(
            self._base.name, column, kind, before, after, self.unit.file if self.unit else None, span
        )

    def whole(self, kind: ChangeKind, new_name: str | None = None) -> Change:
        """Return the change by which the dataset is added, dropped or renamed."""
        return self._change(None, kind, new_name and self._base.name.name, new_name, self.span(None))

    def span(self, column: str | None) -> Span | None:
        """Return where an edited statement last names a column, or else where the first of them starts."""
        for step in self._steps[:1]:
            cursor, shift = step.cursor, step.piece.shift
            own = [token for token in cursor.tokens if token.start + shift >= step.piece.at[0]]
            named = [
                t for t in own if column and last_word(cursor.text[t.start : t.end]) == last_word(column)
            ]
            aliases = [t for before, t in pairwise(own) if before.key == "AS" and t in named]
            for token in (aliases or named or own)[:1]:
                return step.unit.positions.span((shift + token.start, shift + token.end))
        return None

    def main_span(self) -> Span | None:
        """Return where the edit is that matters most."""
        found = self.difference
        return (
            self._row_change().span
            if found.rows
            else self.span(next(iter(found.values or found.columns[::-1]), None))
        )

    def changes(self) -> Iterator[Change]:
        found = self.difference
        if self._base.name != self._head.name:
            yield self.whole(ChangeKind.RENAME, self._head.name.name)
        if self._head.name.kind is AssetKind.PIPELINE:
            yield from [self.whole(ChangeKind.EXPRESSION)] if found.outcome else []
            return
        types = [{column.name: column.data_type for column in life.columns or ()} for life in self._lives]
        types[1] |= {
            column.name: column.data_type for step in self._steps for _, column in step.outcome.typed
        }
        old, new = (_expressions(life) for life in self._lives)
        renamed = dict(found.renamed)
        for name in found.dropped if found.rows else ():
            # Where the rows differ so do the meanings, and only the text can show a rename.
            twins = (
                other
                for other in found.added
                if other not in renamed.values() and self._is_same(old.get(name), new.get(other))
            )
            renamed |= {name: twin} if (twin := next(twins, None)) else {}
        for name in (name for name in found.dropped if name not in renamed):
            yield self._change(
                name, ChangeKind.DROP, types[0].get(name) or old.get(name), span=self.span(name)
            )
        for name, new_name in renamed.items():
            yield self._change(name, ChangeKind.RENAME, name, new_name, self.span(new_name))
        for name in (name for name in found.added if name not in renamed.values()):
            yield self._change(
                name, ChangeKind.ADD, None, new.get(name) or types[1].get(name), self.span(name)
            )
        was = {after: before for before, after in renamed.items()}
        for name in found.values:
            first = was.get(name, name)
            before, after = types[0].get(first), types[1].get(name)
            is_cast = (
                after
                and not (before and same_type(before, after))
                and not self._is_same(old.get(first), new.get(name))
            )
            if name in found.retyped or is_cast:
                yield self._change(name, ChangeKind.RETYPE, before, after, self.span(name))
            elif not (found.rows and (self._is_same(old.get(first), new.get(name)) or name not in new)):
                yield self._change(
                    name, ChangeKind.EXPRESSION, old.get(first), new.get(name), self.span(name)
                )
        if found.is_reordered:
            before, after = (
                ", ".join(term.name or "*" for term in shape.terms) for shape in (found.before, found.after)
            )
            yield self._change(None, ChangeKind.REORDER, before, after, self.span(None))
        if found.rows:
            yield self._row_change()

    def _is_same(self, first: str | None, second: str | None) -> bool:
        if not (first and second and self.unit):
            return False
        return list(spelled(Cursor.over(first, self.unit.rules))) == list(
            spelled(Cursor.over(second, self.unit.rules))
        )

    def _row_change(self) -> Change:
        old, new = (_clauses(life) for life in self._lives)
        gone, come = [text for text in old if text not in new], [text for text in new if text not in old]
        span = next((found for text in come if (found := new[text])), None) or self.span(None)
        if not (gone or come):
            kept = {step.wording for step in self._head.steps}
            gone = [
                _text(step) for step in self._base.steps if step.wording not in kept and not step.defines_view
            ]
            come = [_text(step) for step in self._steps if not step.defines_view]
        return self._change(None, ChangeKind.ROWS, " ".join(gone) or None, " ".join(come) or None, span)


def _text(step: Step) -> str:
    return " ".join(step.unit.positions.text(step.piece.at).split())


def _expressions(life: Life) -> dict[str, str]:
    """Return how each column is computed, with the columns of CTEs written out."""

    def text(value: Value) -> str:
        formulas = value.formulas or (Formula(value.expression or value.name or ""),)
        return "; ".join(formula.text for formula in formulas)

    return {
        value.name: text(value)
        for step in life.steps
        for effect in step.outcome.effects
        if isinstance(effect, do.Write)
        and effect.place in step.writes
        and step.writes[effect.place].life is life
        for value in effect.columns
        if value.name
    }


def _clauses(life: Life) -> dict[str, Span | None]:
    """Return the clauses that decide the rows of a dataset's queries, each with its place."""
    found: dict[str, Span | None] = {}
    for step in life.steps:
        parsed = step.outcome.parsed
        for clause in parsed.tree.find_all(*_ROW_CLAUSES, bfs=False) if parsed and not step.is_past else ():
            if parsed and not (isinstance(clause, exp.From) and isinstance(clause.this, exp.Subquery)):
                starts = [at for node in clause.walk() if (at := node.meta_get("start")) is not None]
                at = parsed.shift + min(starts) if starts else None
                span = None if at is None else step.unit.positions.span((at, at + 1))
                found.setdefault(clause.sql(step.unit.rules.dialect, comments=False).strip(), span)
    return found
