"""Binds the conditions of filters and joins, so that each read knows the term that it takes part in."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from sqlglot import exp

from headwater.analysis.binding.binder import PARSED, TERM, Binder
from headwater.analysis.binding.computed.formulas import MORE, steps
from headwater.analysis.binding.computed.writing_out import has_formulas, written_out
from headwater.analysis.binding.expressions import reads
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Offsets, Ref, Refs, matching, tested_by
from headwater.model.catalog.names import words
from headwater.model.lineage.expressions import CUT, MAX_EXPRESSIONS, shortened
from headwater.model.lineage.reports import Flow

_CLAUSES = (exp.Where, exp.PreWhere, exp.Having, exp.Qualify, exp.Paren)
_BLANKS = re.compile(r"\s*")


def condition_reads(clauses: Iterable[exp.Expr | None], flow: Flow, scope: Scope) -> Refs:
    """As `reads`, for conditions. Each read gets the text of the top-level AND term that makes it.

    A subquery's own conditions count as parts of the term around it, which may negate them.
    """
    binder = scope.binder
    given = [clause for clause in clauses if clause]
    if binder.in_condition or not given:
        return reads(given, flow, scope)
    parsed = given[0].root().meta_get(PARSED)
    found: set[Ref] = set()
    # A wide column of a CTE in many terms would multiply its reads, for conditions that are past the bound anyway.
    uses: Counter[Ref] = Counter()
    binder.in_condition = True
    try:
        for term in _terms(given):
            noted = len(binder.spelled)
            every = reads([term], flow, scope)
            uses.update(every)
            refs = frozenset(ref for ref in every if uses[ref] <= MAX_EXPRESSIONS)
            extent = _extent(term, parsed)
            found |= _with_text(refs, term, extent, scope, noted) if extent else refs
    finally:
        binder.in_condition = False
    return tested_by(CUT, (ref for ref, count in uses.items() if count > MAX_EXPRESSIONS)) | found


def using(name: str, at: Offsets | None, refs: Refs, binder: Binder) -> Refs:
    """Give the reads of one key of USING, or of a NATURAL JOIN, their condition."""
    name = binder.text[at[0] - binder.shift : at[1] - binder.shift] if at else name
    return refs if binder.in_condition else tested_by(f"USING ({name})", refs)


def _terms(clauses: list[exp.Expr]) -> Iterator[exp.Expr]:
    """Yield the top-level AND terms, last first, which is the order in which `reads` binds them."""
    stack = list(clauses)
    while stack:
        node = stack.pop()
        if isinstance(node, _CLAUSES):
            stack.append(node.this)
        elif isinstance(node, exp.And):
            stack += node.this, node.expression
        elif node:
            yield node


def _extent(term: exp.Expr, parsed: str | None) -> Offsets | None:
    extent: Offsets | None = term.meta_get(TERM) or term.meta_get("text")
    if extent and parsed and (blanks := _BLANKS.match(parsed, extent[1])):
        # A stand-in may have blanked the term's end, as in `a = b (+)` and `c IS NOT EMPTY`.
        return extent[0], blanks.end()
    return extent


def _with_text(refs: Refs, term: exp.Expr, extent: Offsets, scope: Scope, noted: int) -> Refs:
    """Give a term's reads its text, with the columns of CTEs and subqueries written out where that is unambiguous."""
    binder = scope.binder
    text = binder.text[extent[0] : extent[1]].rstrip()
    written = shortened(text)
    if not refs or not has_formulas(binder, noted) or not _reads_one_table(term, scope):
        return tested_by(written, refs)
    variants = written_out(term, text, refs, binder, noted, extent)
    if MORE in variants or steps(variants):
        return tested_by(written, refs)
    # Each arm of a UNION gives a variant, and a column takes part only in its own.
    named = [(variant.text, words(variant.text)) for variant in variants]
    found: set[Ref] = set()
    for column, same in groupby(sorted(refs, key=_column), _column):
        own = [variant for variant, its_words in named if column in its_words]
        found |= tested_by(own[0] if len(own) == 1 else written, same)
    return frozenset(found)


def _column(ref: Ref) -> str:
    return (ref.column or "").casefold()


def _reads_one_table(term: exp.Expr, scope: Scope) -> bool:
    """Whether all names in a term are of one row. Writing out drops qualifiers: `a.key = b.key` could be `id = id`."""
    if term.find(exp.Query):
        return False
    names = {(column.table.casefold(), column.name) for column in term.find_all(exp.Column)}
    qualifiers = {qualifier for qualifier, _ in names}
    if len(names) == 1 or qualifiers != {""}:
        return len(qualifiers) == 1
    return len(scope.tables) == 1 and all(
        matching(name, (*scope.columns, *scope.outputs)) for _, name in names
    )
