"""The parts of a dataset's SQL that a change is shown by, and where they stand."""

from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.review.sides.lives import Life, Step
from headwater.model.catalog.names import last_word
from headwater.model.lineage.reports import Span

_ROW_CLAUSES = (exp.From, exp.Join, exp.Where, exp.Group, exp.Having, exp.Qualify, exp.Limit, exp.Distinct)


class Expression(NamedTuple):
    """How a column is computed."""

    written_out: str
    """With the columns of CTEs and subqueries replaced by their own expressions."""
    as_written: str


def expressions(life: Life) -> dict[str, Expression]:
    found = {}
    for step in life.steps:
        own = [place for place, use in step.writes.items() if use.life is life]
        writes = (
            effect for effect in step.outcome.effects if isinstance(effect, do.Write) and effect.place in own
        )
        for value in (value for write in writes for value in write.columns):
            written_out = (
                "; ".join(formula.text for formula in value.formulas) or value.expression or value.name
            )
            if value.name and written_out:
                found[value.name] = Expression(written_out, value.expression or written_out)
    return found


def row_clauses(life: Life) -> dict[str, Span | None]:
    """Return the clauses that decide the rows of a dataset's queries, each with its place."""
    found: dict[str, Span | None] = {}
    for step in life.steps:
        if not (parsed := step.outcome.parsed) or step.is_past:
            continue
        for clause in parsed.tree.find_all(*_ROW_CLAUSES, bfs=False):
            if isinstance(clause, exp.From | exp.Join) and isinstance(clause.this, exp.Subquery):
                # The subquery's own clauses follow.
                clause = clause.copy()
                clause.this.set("this", exp.var("..."))
            starts = [
                parsed.shift + at for node in clause.walk() if (at := node.meta_get("start")) is not None
            ]
            span = step.unit.positions.span((min(starts), min(starts) + 1)) if starts else None
            found.setdefault(clause.sql(step.unit.rules.dialect, comments=False).strip(), span)
    return found


def statement_text(step: Step) -> str:
    """Return a statement on one line, without its comments."""
    text, tokens = (
        step.cursor.text,
        [t for t in step.cursor.tokens if t.start + step.piece.shift >= step.piece.at[0]],
    )
    ends = [token.start for token in tokens[:1]] + [token.end for token in tokens]
    return "".join(
        " " * (token.start > end) + text[token.start : token.end]
        for token, end in zip(tokens, ends, strict=False)
    )


def span_of(step: Step, column: str | None) -> Span | None:
    """Return where a statement defines or names a column, or else where it starts."""
    text, shift = step.cursor.text, step.piece.shift
    own = [token for token in step.cursor.tokens if token.start + shift >= step.piece.at[0]]
    named = [
        token for token in own if column and last_word(text[token.start : token.end]) == last_word(column)
    ]
    aliases = [token for before, token in pairwise(own) if before.key == "AS" and token in named]
    for token in (aliases or named or own)[:1]:
        return step.unit.positions.span((shift + token.start, shift + token.end))
    return None
