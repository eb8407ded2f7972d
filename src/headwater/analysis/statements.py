"""Analyses one piece of a script."""

import re
import traceback
from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding import definitions
from headwater.analysis.binding.binder import Binder, BuiltAtRunTime, Unreadable, relation_of
from headwater.analysis.binding.definitions.verbs import explained_start, read_statement
from headwater.analysis.binding.joins import table_name
from headwater.analysis.binding.names import Bound, Names, Role
from headwater.analysis.binding.queries import bind
from headwater.analysis.binding.run_time_names import forget_run_time_columns
from headwater.analysis.binding.values import Place, PlaceKind, matching, reading
from headwater.analysis.budget import Budget, OverBudget
from headwater.analysis.completeness.accounting import account_for_names
from headwater.analysis.completeness.unread import (
    account_for_failure,
    account_for_skipped,
    may_run_text,
    note_changed_tables,
    quoted_names,
)
from headwater.analysis.dialects import Rules
from headwater.analysis.parsing import parse
from headwater.analysis.routines.applying import for_rows
from headwater.analysis.routines.assignments import assign, bare_query, declare, fetched, set_outputs
from headwater.analysis.routines.call_statements import assign_from_call, insert_from_call, read_call
from headwater.analysis.routines.headers import read_header
from headwater.analysis.routines.loose_expressions import read_message, statement_scope
from headwater.analysis.routines.types import define_type
from headwater.analysis.scripts.mentions import mentioned_inputs, mentioned_target
from headwater.analysis.scripts.notebooks import account_for_cell
from headwater.analysis.scripts.splitting import Kind, Piece
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Capture, DatasetType

# These write nothing, but their expressions may read something. So their names are still accounted for.
_WRITE_NOTHING = frozenset(
    [
        "NULL",
        "EXIT",
        "LEAVE",
        "ITERATE",
        "BREAK",
        "CONTINUE",
        "GOTO",
        "GET",
        "OPEN",
        "CLOSE",
        "FETCH",
        "MOVE",
    ]
)
_MESSAGES = frozenset(
    {"PRINT", "RAISE", "RAISERROR", "THROW", "SIGNAL", "RESIGNAL", "ASSERT", "RAISE_APPLICATION_ERROR"}
)
_QUERIES = {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "VALUES", "FROM", "TABLE", ""}
_STATUS = frozenset({"found", "inserting", "updating", "deleting"})


def analyze_piece(piece: Piece, rules: Rules, names: Names, seconds: float) -> do.Outcome:
    """Find the effects of one piece of a script, without changing `names`.

    A piece that cannot be analysed gives a fault, and lineage between the tables that it plainly names.
    """
    binder = Binder(rules, names, Budget(seconds), piece.at, bind)
    binder.rebuilt, binder.using, binder.block = piece.rebuilt, piece.using, piece.block
    binder.statement, binder.earlier, binder.into = piece.text, piece.earlier, piece.into
    binder.kept_trees = piece.kept_trees
    crash = at = None
    try:
        _analyze(piece, binder)
        set_outputs(piece.certain, binder)
        forget_run_time_columns(binder)
        return _checked(piece, binder)
    except Unreadable as error:
        message, at = str(error), error.at
        binder.dynamic = isinstance(error, BuiltAtRunTime)
    except OverBudget as error:
        message = str(error)
    except RecursionError:
        message = "This statement nests too deeply to analyse. Split it."
    except Exception as error:
        # SQLGlot builds trees of more shapes than can be listed, and one must not sink a whole import.
        message = f"Headwater cannot analyse this form of SQL ({type(error).__name__}). Simplify it."
        crash = traceback.format_exc()
    binder.fault(message, at)
    for found in (binder.effects, binder.named, binder.changed, binder.unaccounted):
        found.clear()
    cursor = Cursor.over(piece.text, rules)
    with suppress(Unreadable):
        _keep_tables(piece, cursor.part(0), binder)
    account_for_failure(cursor, piece.shift, message, binder)
    return replace(
        binder.outcome(),
        failed=True,
        crash=crash,
        quoted=quoted_names(cursor, binder) if piece.into else None,
    )


def _checked(piece: Piece, binder: Binder) -> do.Outcome:
    """Return the outcome of a piece that was analysed, once all its names are accounted for."""
    if piece.kind in (Kind.END, Kind.OPAQUE, Kind.CELL) or not piece.text:
        return binder.outcome()
    cursor = Cursor.over(piece.text, binder.rules)
    if binder.moves_no_data:
        account_for_skipped(cursor, piece.shift, binder)
        return binder.outcome()
    account_for_names(cursor, piece.shift, binder)
    note_changed_tables(binder)
    places = [effect.place for effect in binder.effects if isinstance(effect, do.Write) and effect.place]
    may_build_sql = (
        piece.kind is Kind.SKIPPED
        or binder.dynamic
        or any(place.kind is PlaceKind.VARIABLE for place in places)
    )
    quoted = quoted_names(cursor, binder) if may_build_sql else None
    return replace(binder.outcome(), quoted=quoted)


def _keep_tables(piece: Piece, cursor: Cursor, binder: Binder) -> None:
    """Record the tables that a statement plainly names, when it cannot be analysed."""
    names = [name for name in mentioned_inputs(cursor) if name[-1].strip()]
    if cursor.peek() in ("EXECUTE", "EXEC"):
        # What follows its USING is no table.
        names = []
    rows = frozenset(ref for name in names for ref in reading(binder.table(name, Role.INPUT).place))
    words = {token.key for token in cursor.tokens[:6]}
    place = None
    if (target := mentioned_target(cursor)) and target[-1].strip() and not piece.into:
        place = binder.table(target, Role.TARGET).place
        if cursor.peek() == "CREATE":
            place = definitions.new_place(target, bool(words & {"TEMP", "TEMPORARY"}), binder)
            binder.effects.append(
                do.Define(place, None, DatasetType.VIEW if "VIEW" in words else DatasetType.TABLE)
            )
    # The problem then reaches whatever the variables are written to.
    for name in piece.into if piece.kind is Kind.ASSIGNMENT else ():
        variable = Place(PlaceKind.VARIABLE, name.partition(".")[0].casefold())
        binder.effects += [] if binder.ask(binder.names.variable, variable.name) else [do.Define(variable)]
        binder.effects.append(do.Write(variable, (), rows))
    if rows or (place and (binder.effects or binder.ask(binder.names.exists, place))):
        binder.effects.append(do.Write(place, (), rows, Capture.VIEW if "VIEW" in words else Capture.QUERY))


def _analyze(piece: Piece, binder: Binder) -> None:
    first = found[0].upper() if (found := re.match(r"\w*", piece.text)) else ""
    if piece.kind is Kind.END:
        binder.effects.append(do.Leave())
    elif piece.kind is Kind.SKIPPED:
        binder.dynamic = may_run_text(piece.text)
    elif piece.kind is Kind.CELL:
        account_for_cell(piece.text, binder)
    elif piece.text.startswith("${"):
        raise BuiltAtRunTime
    elif piece.kind is Kind.TOO_DEEP:
        raise Unreadable("This script calls its local subprograms too often to follow them. Split it.")
    elif piece.kind is Kind.OPAQUE:
        binder.dynamic = True
        binder.fault(f"The body of this routine is in {piece.text}, not SQL. Add its edges by hand.")
    elif piece.kind is Kind.HEADER:
        read_header(Cursor.over(piece.text, binder.rules), piece.into, binder)
        if piece.fixes_stars:
            binder.effects = [
                replace(e, fixes_stars=True) if isinstance(e, do.Enter) else e for e in binder.effects
            ]
    elif not piece.text:
        declare(piece, binder)
    elif first in ("CREATE", "TYPE") and define_type(Cursor.over(piece.text, binder.rules), binder):
        binder.moves_no_data = True
    elif first in _MESSAGES:
        read_message(Cursor.over(piece.text, binder.rules), piece.shift, binder)
    elif first == "EXPLAIN" and (start := explained_start(piece.text, binder)):
        _analyze(replace(piece, text=piece.text[start:], shift=piece.shift + start), binder)
    elif (
        read_statement(piece.text, piece.shift, binder)
        or first in _WRITE_NOTHING
        or (first == "INSERT" and insert_from_call(piece, binder))
        or assign_from_call(piece, binder)
    ):
        return
    elif first in _QUERIES or not read_call(piece, binder):
        binder.fixes_stars = bool((body := binder.ask(binder.names.body)) and body.fixes_stars)
        tree = parse(piece.text, piece.shift, binder)
        for watched in binder.ask(binder.names.watched) or (None,):
            _run(tree, piece, watched, binder)


def _run(tree: exp.Expr, piece: Piece, watched: Bound | None, binder: Binder) -> None:
    """Bind a parsed statement, and record where its result goes. `watched` is the table of NEW and OLD."""
    scope = statement_scope(watched, binder)
    if piece.kind is Kind.CONDITION:
        scope.constants = _STATUS
    if watched:
        row = relation_of(watched)
        # T-SQL's UPDATE(column) reads no value, but needs the column.
        for name in re.findall(r"(?i)\bUPDATE\s*\(\W*([^()]*?)\W*\)", piece.text):
            binder.note_named(matching(name, row.columns), None)
    tree = bare_query(tree) if piece.returns or piece.into else tree
    first_effect = len(binder.effects)
    result = binder.query(tree, scope)
    binder.effects[first_effect:] = (
        for_rows(effect, result.rows) for effect in binder.effects[first_effect:]
    )
    result = fetched(result, binder) if piece.returns else result
    first = tree
    while isinstance(first, exp.SetOperation | exp.Subquery):
        first = first.this
    variables = piece.into
    if binder.rules.among("tsql") and isinstance(first, exp.Select):
        set_here = (e.this for e in first.expressions if isinstance(e, exp.EQ))
        variables = variables or tuple(f"@{e.name}" for e in set_here if isinstance(e, exp.Parameter))
    if variables:
        assign(variables, fetched(result, binder, len(variables)), watched, piece.certain, binder)
    elif (into := first.args.get("into")) and isinstance(into, exp.Into):
        place = definitions.new_place(
            table_name(into.this, binder)[0], bool(into.args.get("temporary")), binder
        )
        definitions.fill(place, result, binder)
    elif isinstance(tree, exp.DML | exp.MultitableInserts):
        if result.columns:
            binder.effects.append(do.Write(None, result.columns, result.rows, via=do.Via.RESULT))
    elif piece.kind is Kind.STATEMENT or result.rows or any(column.refs for column in result.columns):
        binder.effects.append(do.Write(None, result.columns, result.rows))
