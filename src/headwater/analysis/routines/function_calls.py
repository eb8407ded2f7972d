"""Binds the calls of stored functions within expressions and FROM clauses."""

import math
from collections.abc import Callable, Iterable, Sequence

from sqlglot import exp

from headwater.analysis.binding.binder import relation_of
from headwater.analysis.binding.names import Callee, Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Refs, Relation, Value, all_of, matching, reading
from headwater.analysis.effects import Parts
from headwater.analysis.routines import gaps
from headwater.analysis.routines.applying import Results, apply_call, find_callee
from headwater.analysis.routines.arguments import Argument, choose_overloads
from headwater.model.lineage.reports import Flow
from headwater.model.lineage.routines import Returns

ValueOf = Callable[[exp.Expr, Scope], Value]
"""The function that binds an expression, which in turn calls those of this module."""


def function_value(node: exp.Expr, scope: Scope, value_of: ValueOf) -> Value | None:
    """Return the value of a call of a known function or of a type's constructor; None for any other node."""
    if not (found := _called(node, scope)):
        return None
    name, call = found
    callee = _callee(name, scope)
    if callee.overloads == ():
        return _constructed(name, call, scope, value_of)
    results = _results(callee, call, scope, value_of)
    return _scalar(results.returned) if results else None


def function_rows(
    node: exp.Expr, alias: str, names: Sequence[str], scope: Scope, value_of: ValueOf
) -> Relation | None:
    """Return the rows of a known function in FROM; None for any other. `names` are those that its alias lists."""
    keys = list(node.iter_expressions())[1:] if isinstance(node, exp.Window) else []
    node = node.this if isinstance(node, exp.Window) else node
    if isinstance(node, exp.Anonymous) and node.name.upper() == "TABLE" and len(node.expressions) == 1:
        node = node.expressions[0]
    found = _called(node, scope) or _without_brackets(node, scope)
    callee = found and _callee(found[0], scope)
    if not found or not callee or callee.overloads == ():
        return None
    if not (results := _results(callee, found[1], scope, value_of)):
        return None
    columns, rules = results.returned.columns, scope.binder.rules
    if results.returns is Returns.VALUE:
        own = "COLUMN_VALUE" if rules.among("oracle") else alias or found[0][-1]
        columns = (Value(own, all_of(columns, Flow.IDENTITY)),)
    elif results.returns is Returns.UNKNOWN and not names and not results.returned.has_gap:
        # The type may call the columns something else than the routine's query does.
        unsure = all_of(columns, Flow.UNSPECIFIED) | gaps.coming_out(callee.place.name)
        columns = (*(columns if len(columns) > 1 else ()), Value(None, unsure))
    windows = all_of((value_of(key, scope) for key in keys), Flow.GROUP_BY)
    return Relation(columns or (Value(None),), results.returned.rows | windows)


def bare_member(names: Parts, scope: Scope) -> Value | None:
    """Return the value of PL/SQL's function without brackets, or of a package's constant or variable.

    Returns None where the name is a column's, or is more likely a mistake for one.
    """
    binder = scope.binder
    if not binder.rules.among("oracle") or scope.can_name(names):
        return None
    callee = _callee(names, scope)
    if choose_overloads(callee.overloads or (), ()):
        return _scalar(apply_call(callee, (), scope, binder.at).returned).named(names[-1])
    if len(names) == 1 and not scope.has_stored_columns:
        # With no table to be a column of, it is a function or a variable that is defined elsewhere.
        return Value(names[0])
    if len(names) == 1 or matching(names[-1], scope.columns):
        return None
    if any(binder.ask(binder.names.known, names[:length]) for length in range(1, len(names))):
        return None
    return scope.variable(".".join(names[-2:])) or Value(names[-1])


def _arguments(nodes: Iterable[exp.Expr], scope: Scope, value_of: ValueOf) -> list[Argument]:
    return [bind_argument(node, scope, value_of) for node in nodes]


def bind_argument(node: exp.Expr, scope: Scope, value_of: ValueOf) -> Argument:
    """Bind one argument of a call, which may have a name, and may be a table."""
    binder, name = scope.binder, ""
    if isinstance(node, exp.Kwarg | exp.PropertyEQ):
        name, node = node.this.name.casefold(), node.expression
    node = node.this if isinstance(node, exp.Variadic) else node
    if isinstance(node, exp.TableArgument) and isinstance(node.this, exp.Table):
        return _table(binder.query(node.this, scope), name)
    if isinstance(node, exp.Parameter) and binder.rules.among("tsql"):
        variable = f"@{node.name}".casefold()
        if binder.ask(binder.names.known, (variable,)):
            return _table(relation_of(binder.table((variable,), Role.INPUT)), name)
    if isinstance(node, exp.Query) and len(node.selects) > 1:
        return _table(binder.query(node, scope), name)
    value = binder.budget.descend(lambda: value_of(node, scope))
    if isinstance(node, exp.Literal) and not node.is_string:
        value = Value("", data_type="numeric")
    return Argument(value, name, _variable(node, scope))


def _variable(node: exp.Expr, scope: Scope) -> str:
    """Return the name under which an argument can be assigned to, or "" if it is no variable."""
    if isinstance(node, exp.Parameter | exp.Placeholder):
        return f"@{node.name}" if isinstance(node, exp.Parameter) else node.name
    if isinstance(node, exp.Column):
        parts = [part.name for part in node.parts]
        return ".".join(parts) if parts[0].casefold() == "new" or scope.variable(parts[0]) else ""
    head = node.this if isinstance(node, exp.Dot) else node
    if isinstance(head, exp.Anonymous) and scope.binder.rules.among("oracle") and scope.variable(head.name):
        # An element of a collection, or a field of one.
        return f"{head.name}.{'' if head is node else node.name}"
    return ""


def _table(relation: Relation, name: str) -> Argument:
    value = Value("", all_of(relation.columns, Flow.TRANSFORMATION), fields=relation.columns)
    return Argument(value, name, rows=relation.rows)


def _called(node: exp.Expr, scope: Scope) -> tuple[Parts, exp.Expr] | None:
    """Return the name of the function that a node calls, and the node that holds the arguments."""
    qualifiers: list[exp.Expr] = []
    call = node
    if isinstance(node, exp.Dot):
        *qualifiers, call = node.flatten(unnest=False)
    elif isinstance(table := node.parent, exp.Table) and node.arg_key == "this":
        qualifiers = [part for part in (table.args.get("catalog"), table.args.get("db")) if part]
    if not isinstance(call, exp.Func) or not all(isinstance(part, exp.Identifier) for part in qualifiers):
        return None
    written = [(part.name, bool(part.args.get("quoted"))) for part in qualifiers]
    if isinstance(call, exp.Anonymous):
        written.append((call.name, isinstance(call.this, exp.Identifier) and call.this.quoted))
    elif function := call.meta_get("function"):
        written.append((function, False))
    else:
        return None
    return scope.binder.rules.fold_table(written), call


def _without_brackets(node: exp.Expr, scope: Scope) -> tuple[Parts, exp.Expr] | None:
    """Return what `_called` does for Oracle's `TABLE(package.function)`."""
    binder = scope.binder
    if not binder.rules.among("oracle") or not isinstance(node, exp.Column):
        return None
    name = tuple(map(binder.name, node.parts))
    return None if scope.can_name(name) else (name, exp.Anonymous(this=name[-1]))


def _callee(name: Parts, scope: Scope) -> Callee:
    return find_callee(name, scope.binder.late, scope.binder)


def _results(callee: Callee, call: exp.Expr, scope: Scope, value_of: ValueOf) -> Results | None:
    """Apply a call. Return None if it is of a built-in function, which a routine's name only resembles."""
    binder = scope.binder
    if isinstance(call, exp.Anonymous):
        nodes = call.expressions
    elif callee.overloads and _may_replace_built_in(callee, call, scope):
        nodes = sorted(call.iter_expressions(), key=_start)
    else:
        return None
    arguments = _arguments(nodes, scope, value_of)
    if not isinstance(call, exp.Anonymous) and not choose_overloads(callee.overloads or (), arguments):
        return None
    return apply_call(callee, arguments, scope, binder.where(call) or binder.at)


def _start(node: exp.Expr) -> float:
    """Return where a node starts in the text. What SQLGlot has added stands nowhere, and comes last."""
    return min((part.meta["start"] for part in node.walk() if part.meta_get("start")), default=math.inf)


def _may_replace_built_in(callee: Callee, call: exp.Expr, scope: Scope) -> bool:
    """Whether a call that SQLGlot takes for a built-in, of any dialect, can mean the routine."""
    if isinstance(call.parent, exp.Dot) or (isinstance(call.parent, exp.Table) and call.parent.db):
        return True
    qualifier = callee.place.name.split(".")[-2:-1]
    paths = scope.binder.ask(scope.binder.names.search_path)
    on_path = qualifier in ([], ["public"], ["PUBLIC"], *(list(path[-1:]) for path in paths))
    return on_path and not scope.binder.rules.among("tsql", "mysql", "bigquery")


def _constructed(name: Parts, call: exp.Expr, scope: Scope, value_of: ValueOf) -> Value | None:
    """Return the value that the constructor of an object type makes, with the type's attributes as fields."""
    binder = scope.binder
    if not isinstance(call, exp.Anonymous) or not binder.rules.among("oracle"):
        return None
    attributes = [column.name for column in binder.ask(binder.names.row_type, name) or ()]
    if len(attributes) < 2 or len(attributes) != len(call.expressions):
        return None
    arguments = _arguments(call.expressions, scope, value_of)
    if any(argument.value.fields for argument in arguments):
        return None
    given = {(a.name or own.casefold()): a.value for a, own in zip(arguments, attributes, strict=True)}
    fields = tuple(given.get(own.casefold(), Value("")).named(own) for own in attributes)
    return Value("", all_of(fields, Flow.TRANSFORMATION), fields=fields)


def _scalar(result: Relation) -> Value:
    """Return a result as one value. As with a subquery, what decides its rows travels with it."""
    columns = result.columns
    if len(columns) < 2 and not result.has_gap:
        return Value("", all_of(columns, Flow.IDENTITY) | result.rows)
    fields = tuple(Value(column.name, column.refs | result.rows) for column in columns)
    return Value("", all_of(fields, Flow.TRANSFORMATION), fields=fields)


def named_routine(node: exp.Expr, scope: Scope) -> Refs:
    """Return a read of the called function if only its name is known, because something else calls it too."""
    found = _called(node, scope)
    callee = _callee(found[0], scope) if found and isinstance(found[1], exp.Anonymous) else None
    return reading(callee.place) if callee and callee.exists else frozenset()


def placeholder(node: exp.Placeholder, scope: Scope) -> Value:
    """Return the value after USING that `?`, `:1` or `:name` stands for."""
    binder = scope.binder
    if node.name.isdigit() and not binder.rules.among("oracle"):
        return (scope.parameter(int(node.name)) or Value("")).named("")
    # They go by position. A syntax tree keeps no order of the text, so the parser has noted it.
    starts = sorted(other.meta_get("start") or 0 for other in node.root().find_all(exp.Placeholder))
    return (scope.parameter(starts.index(node.meta_get("start") or 0) + 1) or Value("")).named("")
