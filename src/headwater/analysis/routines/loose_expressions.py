"""Binds expressions that stand outside any query: the arguments of a call, and those of RAISE, PRINT and the like."""

from contextlib import nullcontext, suppress

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.expressions import value_of
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.scopes import Scope, Table
from headwater.analysis.binding.values import Refs, Value, all_of, either
from headwater.analysis.parsing import parse
from headwater.analysis.routines.arguments import Argument
from headwater.analysis.routines.function_calls import bind_argument
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.lineage.reports import Flow

_LEVELS = ("DEBUG", "LOG", "INFO", "NOTICE", "WARNING", "EXCEPTION")


def statement_scope(watched: Bound | None, binder: Binder) -> Scope:
    """Return the scope that a statement starts with. `watched` is the table of a trigger's NEW and OLD."""
    scope = Scope(binder)
    if watched:
        row = relation_of(watched)
        scope.tables = [Table((name,), row) for name in ("new", "old")]
        scope.ctes = dict.fromkeys(("inserted", "deleted", *binder.ask(binder.names.transition_tables)), row)
    return scope


def loose_argument(item: Cursor, shift: int, binder: Binder) -> Argument:
    """Bind the expression at a cursor. `shift` is the position of the cursor's text in the script.

    A name that is not found is no fault here: it may be a constant of a package, or a word of the statement.
    """
    keys = [token.key for token in item.tokens[item.index :]]
    if not keys or keys == [STRING] or (binder.rules.among("tsql") and len(keys) == 1 and keys[0][0] != "@"):
        return Argument(Value(""))
    has_query = "SELECT" in keys
    with (
        nullcontext() if has_query else suppress(Unreadable),
        nullcontext() if has_query else binder.without_faults(),
    ):
        tree = parse(f"SELECT {item.rest()}", shift + item.offset - len("SELECT "), binder)
        if isinstance(tree, exp.Select) and len(tree.expressions) == 1:
            scopes = (statement_scope(table, binder) for table in binder.ask(binder.names.watched) or (None,))
            first, *others = (bind_argument(tree.expressions[0], scope, value_of) for scope in scopes)
            for other in others:
                first = first._replace(value=either(first.value, other.value))
            return first
    # What does not parse still takes the values of the variables that it names.
    variables = (Scope(binder).variable(key) for key in keys)
    return Argument(Value("", all_of(filter(None, variables), Flow.UNSPECIFIED)))


def use_up(refs: Refs, binder: Binder) -> None:
    """Record that values leave the statement, which makes them inputs of the routine that it is in."""
    if refs:
        binder.effects.append(do.Write(None, (Value("", refs),), via=do.Via.ARGUMENTS))


def read_message(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Bind the expressions of RAISE, RAISERROR, THROW, SIGNAL, PRINT or ASSERT."""
    verb = cursor.peek()
    cursor.index += 1
    cursor.index += verb == "RAISE" and cursor.peek() in _LEVELS
    if verb in ("RAISERROR", "RAISE_APPLICATION_ERROR"):
        cursor = cursor.group() or cursor
    options = cursor.find("USING", "SET", "AS")
    items = cursor.part(cursor.index, options).items()
    # Before its options, RAISE may name a condition in place of a text, and SIGNAL always does.
    items = [] if "SIGNAL" in verb else items[verb == "RAISE" :]
    for option in cursor.part(options + 1).items() if options is not None else ():
        binder.labels.update([option.peek().casefold()] if option.peek(1) in ("=", ":=") else ())
        items.append(option.part(2 if option.peek(1) in ("=", ":=") else 0))
    use_up(all_of((loose_argument(item, shift, binder).value for item in items), Flow.UNSPECIFIED), binder)
