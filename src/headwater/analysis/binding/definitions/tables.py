"""Reads the CREATE of a table or view."""

import re

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions import table_options
from headwater.analysis.binding.definitions.columns import (
    field_of,
    formula_in,
    generated_column,
    is_constraint,
)
from headwater.analysis.binding.definitions.constraints import constraints
from headwater.analysis.binding.definitions.engines import table_engine
from headwater.analysis.binding.definitions.phrases import (
    after,
    before,
    option,
    phrase_at,
    skip_cluster,
    take,
)
from headwater.analysis.binding.definitions.places import (
    column_refs,
    fill,
    named_table,
    new_place,
    own_columns,
    query,
    refer,
)
from headwater.analysis.binding.definitions.policies import attached_policies, column_mask
from headwater.analysis.binding.definitions.semantic_views import metric_view
from headwater.analysis.binding.definitions.shared_rows import share_rows
from headwater.analysis.binding.joins import renamed
from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.targets import Target
from headwater.analysis.binding.values import Place, PlaceKind, Refs, Relation, Value, all_of, matching
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.lineage.reports import DatasetType, Flow, SchemaField

_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "TABLE", "FROM", "(", "PIVOT", "UNPIVOT")
_AFTER_QUERY = (
    *(
        "WITH DATA",
        "WITH NO DATA",
        "WITH CHECK OPTION",
        "WITH LOCAL CHECK OPTION",
        "WITH CASCADED CHECK OPTION",
    ),
    *("WITH READ ONLY", "WITH NO SCHEMA BINDING", "DISTRIBUTED BY", "DISTRIBUTED RANDOMLY"),
)
_COPIES = ("CLONE", "CLONE OF", "CLONE AS", "COPY", "REPLICA OF")


def create_table(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the CREATE of a table or view, from its name on."""
    words = {token.key for token in cursor.tokens[: cursor.index]}
    view = "VIEW" in words or "DYNAMIC" in words
    # The tables of a declarative pipeline stand in any order too.
    declared = bool(words & {"LIVE", "STREAMING", "REFRESH"})
    binder.late = view or declared
    binder.fixes_stars = view and binder.rules.fixes_stars_in_views and not binder.rebuilt
    if_absent = cursor.take("IF", "NOT", "EXISTS")
    place = _place(cursor.name(), words, binder)
    if if_absent and binder.ask(binder.names.created, place):
        binder.moves_no_data = True
        return
    skip_cluster(cursor)
    start = query_start(cursor)
    listed, options = list_and_options(cursor.part(cursor.index, start))
    table_options.note_labels(cursor.part(cursor.index, start), binder)
    items = listed.items() if listed else []
    fields = _fields(items, binder)
    if (original := after(options, *_COPIES)) and original.peek() not in ("GRANTS", "TAGS", "CURRENT"):
        bound = binder.table(original.name(), Role.INPUT)
        binder.depend_on(bound.place)
        fill(place, relation_of(bound), binder, view)
    elif start is not None:
        recursion = listed if "RECURSIVE" in words else None
        source = _listed(
            _query(cursor.part(start), place, recursion, shift, binder), fields, declared, view, binder
        )
        fill(place, Relation(source.columns, source.rows | expectations(items, source)), binder, view)
        for file in option(options, "EXTERNAL_LOCATION", *(["LOCATION"] if "EXTERNAL" in words else []))[:1]:
            binder.effects.append(do.Write(location(file), source.columns, source.rows))
        if binder.rules.among("clickhouse") and view and (to := after(options, "TO")):
            target = Target(relation_of(binder.table(to.name(), Role.TARGET)), (), binder)
            target.set_by_name(source.columns)
            target.finish(source.rows)
    elif view and after(options, "WITH METRICS"):
        metric_view(place, options, shift, binder)
        return
    elif view and not declared and options.find("USING") is None:
        raise Unreadable("This view has no query. Write it after AS.")
    else:
        _without_query(place, fields, options, shift, binder)
    defined = next(e for e in binder.effects if isinstance(e, do.Define) and e.place == place)
    table = Bound(place, defined.columns)
    binder.effects.append(do.Step())
    for item in items:
        element(table, item.part(0), shift, binder)
    for like in (options, *items):
        copied_formulas(table, like.part(0), binder)
    table_options.table_keys(table, options, binder)
    attached_policies(table, options, binder)


def _place(parts: do.Parts, words: set[str], binder: Binder) -> Place:
    temporary = bool(words & {"TEMP", "TEMPORARY", "VOLATILE", "CACHE"})
    if temporary and "GLOBAL" in words and binder.rules.among("spark"):
        parts = ("global_temp", *parts)
    # A global temporary table's definition outlasts the script, and a pipeline's other files read its tables.
    lasts = ("GLOBAL" in words and binder.rules.among("oracle", "teradata")) or words & {"LIVE", "STREAMING"}
    return new_place(parts, temporary and not lasts, binder)


def query_start(cursor: Cursor) -> int | None:
    """Return the index at which the query of a table or view starts, if it has one."""
    for index in cursor.outermost():
        key, ahead = cursor.tokens[index].key, index - cursor.index
        if key == "AS" and cursor.peek(ahead + 1) in _QUERY_STARTS and cursor.peek(ahead - 1) != "STORE":
            return index + 1
        if key == "SELECT" or (key == "(" and cursor.peek(ahead + 1) in ("SELECT", "WITH")):
            return None if cursor.peek(ahead - 1) == "TEMPLATE" else index
        if key == "WITH" and phrase_at(cursor, ("AS (",), ahead + 2):
            # Unlike `WITH SCHEMABINDING AS (query)`, a CTE has more after it.
            rest = cursor.part(index + 3)
            if rest.group() and rest.peek() in ("SELECT", ","):
                return index
    return None


def list_and_options(head: Cursor) -> tuple[Cursor | None, Cursor]:
    """Return the list of columns and constraints, and the options around it."""
    for index in head.outermost():
        previous = head.tokens[index - 1].key
        follows_option = head.rules.among("teradata") or (
            head.rules.among("snowflake") and previous in (")", STRING, "GRANTS")
        )
        if head.tokens[index].key == "(" and (not index or follows_option):
            rest = head.part(index)
            listed = rest.group()
            return listed, Cursor(head.text, head.tokens[:index] + rest.tokens[rest.index :], head.rules)
    return None, head


def _columns_of(cursor: Cursor, binder: Binder) -> list[SchemaField | None]:
    """Pass a table's name, and return its columns. None stands for those that are not known."""
    bound = named_table(cursor.name(), binder)
    binder.depend_on(bound.place)
    return [None] if bound.columns is None else list(bound.columns)


def _fields(items: list[Cursor], binder: Binder) -> list[SchemaField | None]:
    fields: list[SchemaField | None] = []
    for item in items:
        if item.take("LIKE"):
            fields += _columns_of(item, binder)
        elif not is_constraint(item) and (field := field_of(item)):
            fields.append(field)
            note_type(field, binder)
    return fields


def note_type(field: SchemaField, binder: Binder) -> None:
    """Note that the words of a column's type name no table."""
    binder.labels.update(re.findall(r"\w+", field.data_type or ""))


def element(table: Bound, item: Cursor, shift: int, binder: Binder, column: bool = False) -> None:
    """Read what one column or constraint of a table says about other columns."""
    if not column and is_constraint(item):
        binder.labels.update(name.casefold() for name in own_columns(item, table))
        constraints(table, None, item, binder)
    elif item.peek() != "LIKE" and (name := item.column()):
        if formula := formula_in(item, table):
            generated_column(table, name, formula, shift, binder)
        constraints(table, name, item, binder)
        column_mask(table, name, item, binder)
        if comment := _comment_in(item):
            binder.effects.append(do.Describe(table.place, comment, name))
        if item.find("DISTKEY", "SORTKEY") is not None:
            refer(table.place, column_refs(table, [name]), "distribution key", binder)


def _comment_in(definition: Cursor) -> str | None:
    """Return the COMMENT in a column's definition, or the description among BigQuery's OPTIONS."""
    if (rest := after(definition, "COMMENT")) and rest.peek() == STRING:
        return rest.literal()
    options = after(definition, "OPTIONS")
    return next(iter(option(options, "DESCRIPTION")), None) if options else None


def copied_formulas(table: Bound, item: Cursor, binder: Binder) -> None:
    """Give a table the generated columns of the one that it is made LIKE, where the database copies them."""
    if not take(item, "LIKE", *(["AS"] if binder.rules.among("clickhouse") else [])) or "(" in (
        item.peek(1),
        item.peek() or "(",
    ):
        return
    if binder.rules.among("mysql", "clickhouse") or after(item, "INCLUDING ALL", "INCLUDING GENERATED"):
        for column in binder.ask(binder.names.formulas, named_table(item.name(), binder).place):
            formula = Cursor.over(column.data_type or "", binder.rules)
            generated_column(table, column.name, formula, binder.at[0], binder)


def _query(body: Cursor, place: Place, recursion: Cursor | None, shift: int, binder: Binder) -> Relation:
    body = before(body, *_AFTER_QUERY)
    if binder.rules.among("clickhouse") and [token.key for token in body.tokens[-2:]] == ["COMMENT", STRING]:
        body = body.part(0, -2)
    if not recursion:
        return query(body, shift, Scope(binder))
    own = place.name.rpartition(".")[2]
    head = f'WITH RECURSIVE "{own}"({recursion.part(0).rest()}) AS ('
    return query(body, shift, Scope(binder), head, f'\n) SELECT * FROM "{own}"')


def _listed(
    source: Relation, fields: list[SchemaField | None], declared: bool, view: bool, binder: Binder
) -> Relation:
    """Return a query's result under the columns that its table lists."""
    listed = [field for field in fields if field]
    typed = any(field.data_type for field in listed)
    if not (typed and (declared or binder.rules.among("clickhouse"))) and (
        view or not binder.rules.among("mysql")
    ):
        return renamed(source, [field.name for field in listed])
    # These match by name, and keep the columns that the query does not give.
    gaps = [column for column in source.columns if column.name is None]
    absent = [field for field in listed if not matching(field.name, source.columns)]
    added = [gaps[0].pick(f.name) if gaps else Value(f.name, data_type=f.data_type) for f in absent]
    others = [column for column in source.columns if column.name or binder.rules.among("mysql")]
    return Relation((*added, *others), source.rows)


def expectations(items: list[Cursor], source: Relation) -> Refs:
    """Return the reads by which the expectations of a pipeline's table drop rows."""
    columns = Bound(
        Place(PlaceKind.TEMPORARY, ""), tuple(SchemaField(c.name) for c in source.columns if c.name)
    )
    tests = (after(item.part(0), "EXPECT") for item in items if after(item.part(0), "VIOLATION DROP"))
    names = {name for test in tests if test for name in own_columns(test.group() or test, columns)}
    return all_of((column for column in source.columns if column.name in names), Flow.FILTER)


def _without_query(
    place: Place, fields: list[SchemaField | None], options: Cursor, shift: int, binder: Binder
) -> None:
    binder.labels.add(place.name.rpartition(".")[2].casefold())
    if like := after(options, "LIKE", "FOR EXCHANGE WITH TABLE"):
        fields += _columns_of(like, binder)
    if binder.rules.among("clickhouse", "teradata") and (like := after(options, "AS")):
        if like.peek(1) == "(" or after(like, "WITH DATA"):
            fill(place, query(before(like, "WITH"), shift, Scope(binder), "SELECT * FROM "), binder)
            return
        fields += _columns_of(like, binder)
    parents = _parents(options, binder)
    for parent, _ in reversed(parents):
        fields[:0] = [None] if parent.columns is None else parent.columns
    if (rest := after(options, "PARTITIONED BY", "WITH PARTITION COLUMNS")) and (keys := rest.group()):
        fields += [f for key in keys.items() if key.peek(1) not in ("", "(") and (f := field_of(key))]
    if options.take("OF"):
        # The columns are those of a type.
        binder.labels.update(word.casefold() for word in options.name())
        fields.append(None)
    unique = {field.name: field for field in fields if field}
    if (
        binder.rules.among("snowflake")
        and fields
        and after(options, "LOCATION")
        and not option(options, "CATALOG")
    ):
        unique.setdefault("VALUE", SchemaField("VALUE", "variant"))
    table = Bound(place, tuple(unique.values()) if fields and None not in fields else None)
    binder.effects += [do.Define(place, table.columns, DatasetType.TABLE), do.Step()]
    for parent, how in parents:
        share_rows(table, parent, how, binder)
    table_options.external_files(table, before(options, "USING TEMPLATE"), binder)
    table_options.remote_table(table, options, binder)
    table_options.history_table(table, options, binder)
    if binder.rules.among("clickhouse"):
        table_engine(table, options, binder)


def _parents(options: Cursor, binder: Binder) -> list[tuple[Bound, do.Sharing]]:
    if take(options, "PARTITION OF"):
        return [(named_table(options.name(), binder), do.Sharing.PARTITION)]
    listed = (rest := after(options, "INHERITS")) and rest.group()
    return [
        (named_table(item.name(), binder), do.Sharing.INHERITANCE)
        for item in (listed.items() if listed else ())
    ]
