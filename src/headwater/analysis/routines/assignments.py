"""Declares variables, and puts the result of a query or an expression into them."""

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.joins import renamed
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.targets import Target
from headwater.analysis.binding.values import ALL, Place, PlaceKind, Relation, Value
from headwater.analysis.procedural.pieces import Piece
from headwater.analysis.routines.applying import one_of
from headwater.analysis.routines.types import columns_of_type
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow, SchemaField


def declare(piece: Piece, binder: Binder) -> None:
    """Record the declaration of variables that have no value yet."""
    written = Cursor.over(piece.data_type, binder.rules)
    if written.take("ALIAS", "FOR"):
        scope, name = Scope(binder), written.rest()
        value = scope.parameter(int(name[1:])) if name[1:].isdigit() else scope.variable(name)
        assign(piece.into, fetched(Relation((value or Value(""),)), binder), None, True, binder)
        return
    written.take("AS")
    columns = columns_of_type(written, binder) or None
    for name in piece.into:
        if binder.row_type:
            binder.effects.append(do.RowOf(name, binder.row_type))
        if not piece.certain and binder.ask(binder.names.variable, name):
            continue
        # T-SQL's variable of a table type is a table.
        kind = PlaceKind.TEMPORARY if columns and binder.rules.among("tsql") else PlaceKind.VARIABLE
        binder.effects.append(do.Define(Place(kind, name.casefold(), piece.package.casefold()), columns))


def fetched(result: Relation, binder: Binder, variables: int = 1) -> Relation:
    """Expand a result that is one cursor, record or row into its columns."""
    if len(result.columns) != 1:
        return result
    [column] = result.columns
    if column.fields and (variables > 1 or not binder.rules.has_structs):
        return Relation(column.fields, result.rows)
    # A subscript only chooses among the elements of a collection.
    choosing = frozenset(ref for ref in column.refs if ref.flow is Flow.CONDITIONAL)
    whole = [ref for ref in column.refs - choosing if ref.place.kind is PlaceKind.VARIABLE]
    if len(whole) != 1 or (whole[0].column, whole[0].flow) != (ALL, Flow.IDENTITY):
        return result
    bound = binder.ask(binder.names.variable, whole[0].place.name)
    if not bound or not bound.columns or not (bound.place.namespace or column.refs - choosing == {whole[0]}):
        return result
    fields = ((field.name, Scope(binder).variable(bound.place.name, field.name)) for field in bound.columns)
    return Relation(tuple(Value(name, value.refs | choosing) for name, value in fields if value), result.rows)


def assign(
    names: tuple[str, ...],
    result: Relation,
    watched: Bound | None,
    certain: bool,
    binder: Binder,
    via: do.Via | None = None,
) -> None:
    """Record that a result is assigned to variables. `certain` says that the statement is outside every branch."""
    whole = len(names) == 1 or len(result.columns) == 1
    values: tuple[Value, ...] = result.columns if whole else renamed(result, names).columns
    if not whole:
        # Variables are filled by position, so each of these columns has to stay where it is.
        binder.note_named(result.columns[: len(names)], None)
    # Here a query that finds no row leaves its variables as they were.
    replaces = not (result.rows and binder.rules.among("tsql", "mysql") and not via)
    for index, name in enumerate(names):
        own = values if whole else values[index : index + 1]
        holder, part, field = name.partition(".")
        if watched and field and holder.casefold() == "new":
            target = Target(relation_of(watched), (), binder)
            target.set_in_order([field], own)
            target.finish(result.rows)
            continue
        if part and (bound := binder.ask(binder.names.variable, name)):
            # The name is that of a package and its variable.
            part = field = ""
        else:
            bound = binder.ask(binder.names.variable, holder)
        place = bound.place if bound else Place(PlaceKind.VARIABLE, holder.casefold())
        # Only a declared type gives its columns types. A plain record takes those of what is assigned.
        declared = (
            bound.columns if bound and bound.columns and bound.columns[0].data_type is not None else None
        )
        if binder.rules.among("mysql") and holder.startswith("@"):
            # It lasts for the session, so callers and earlier turns of a loop share it.
            binder.effects.append(do.Receive(place, None))
        elif not place.namespace and ((certain and not part) or not bound):
            binder.effects.append(do.Define(place, declared))
        if field:
            binder.note_field(holder, field)
            own = tuple(value.named(field) for value in own)
        elif declared and len(own) == len(declared) and all(value.name is not None for value in own):
            own = renamed(Relation(own), [column.name for column in declared]).columns
        elif len(own) > 1 and all(value.name for value in own) and not (declared or place.namespace):
            binder.effects.append(do.Reshape(place, tuple(SchemaField(value.name or "") for value in own)))
        binder.effects.append(do.Write(place, own, result.rows, via=via, replaces=replaces and not part))


def set_outputs(certain: bool, binder: Binder) -> None:
    """Assign to the variables that the statement's calls passed as OUT parameters."""
    outputs: dict[str, list[Relation]] = {}
    for variable, written in binder.outputs:
        outputs.setdefault(variable, []).append(written)
    for variable, relations in outputs.items():
        watched = binder.ask(binder.names.watched) if "." in variable else ()
        for table in watched or (None,):
            assign((variable,), one_of(relations), table, certain, binder, do.Via.RESULT)
    binder.outputs.clear()


def bare_query(tree: exp.Expr) -> exp.Expr:
    """Return the query within `SELECT (query)`, so that all its columns are assigned or returned."""
    if isinstance(tree, exp.Select) and not tree.args.get("from_") and len(tree.expressions) == 1:
        inner = tree.expressions[0].unnest()
        if isinstance(inner, exp.Query) and (len(inner.selects) > 1 or inner.is_star):
            return inner
    return tree
