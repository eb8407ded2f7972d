"""Reads CREATE, ALTER, DROP, USE, COPY and the like from tokens: SQLGlot gives up at the first unknown option."""

import re

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.expressions import reads
from headwater.analysis.binding.joins import renamed
from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.other_objects import pass_over
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Place, PlaceKind, Relation, Value, reading
from headwater.analysis.binding.writes import Target
from headwater.analysis.parsing import parse
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.lineage.reports import Capture, DatasetType, Flow, SchemaField

_CONSTRAINTS = {"CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK", "FULLTEXT", "SPATIAL", "PARTITION"}
_AFTER_TYPE = (
    *("NOT", "NULL", "DEFAULT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "CONSTRAINT", "COLLATE", "AS"),
    *("GENERATED", "IDENTITY", "AUTO_INCREMENT", "AUTOINCREMENT", "COMMENT", "ENCODE", "OPTIONS", "CODEC"),
    *("DISTKEY", "SORTKEY", "MATERIALIZED", "ALIAS", "AFTER", "FIRST", "USING"),
)
_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "TABLE", "FROM", "(", "PIVOT", "UNPIVOT")
_OTHER_OBJECTS = ("INDEX", "ON", "AS", "FOR", "(", "TYPE", "SCHEMA", "POLICY", "PUBLICATION", "RULE")


def _field(item: Cursor) -> SchemaField | None:
    key = item.peek()
    indexes = key in ("KEY", "INDEX", "EXCLUDE", "PERIOD", "PROJECTION") and (
        item.peek(1) in ("(", "USING", "FOR") or (item.peek(2) == "(" and not item.peek(3).isdigit())
    )
    if key in _CONSTRAINTS or indexes or not (name := item.column()):
        return None
    return SchemaField(
        name, " ".join(item.part(item.index, item.find(*_AFTER_TYPE)).rest().split()).lower() or None
    )


def _place(cursor: Cursor, binder: Binder, role: Role) -> Bound:
    return binder.table(cursor.name(), role)


def _fields_of(bound: Bound, binder: Binder) -> list[SchemaField | None]:
    binder.depend_on(bound.place)
    return [None] if bound.columns is None else list(bound.columns)


def fill(place: Place, source: Relation, binder: Binder, view: bool = False) -> None:
    """Define a table or view as the result of a query."""
    seen: set[str | None] = set()
    columns = []
    for position, column in enumerate(source.columns):
        repeated = column.name is not None and column.name in seen
        columns.append(column.named(f"{column.name}_{position}") if repeated else column)
        seen.add(column.name)
    fields = None if source.has_gap else tuple(SchemaField(c.name or "", c.data_type) for c in columns)
    binder.effects.append(do.Define(place, fields, DatasetType.VIEW if view else DatasetType.TABLE))
    binder.effects.append(
        do.Write(place, tuple(columns), source.rows, Capture.VIEW if view else Capture.QUERY)
    )


def new_place(parts: do.Parts, temporary: bool, binder: Binder) -> Place:
    """Return the place of a table or view that is being created."""
    return binder.names.temporary_place(parts) if temporary and parts else binder.table(parts, Role.NEW).place


def create(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the CREATE of a table or view."""
    kind = cursor.find("TABLE", "VIEW", *_OTHER_OBJECTS)
    if kind is None or cursor.tokens[kind].key in _OTHER_OBJECTS:
        pass_over(cursor, binder)
        return
    words = {token.key for token in cursor.tokens[: kind + 1]}
    view = binder.late = "VIEW" in words or "DYNAMIC" in words
    binder.fixes_stars = view and binder.rules.fixes_stars_in_views and not binder.rebuilt
    cursor.index = kind + 1
    if_absent = cursor.take("IF", "NOT", "EXISTS")
    # A global temporary table's definition outlasts the script.
    temporary = bool(words & {"TEMP", "TEMPORARY", "VOLATILE", "CACHE"}) and not (
        "GLOBAL" in words and binder.rules.among("oracle")
    )
    place = new_place(cursor.name(), temporary, binder)
    if if_absent and binder.ask(binder.names.created, place):
        binder.moves_no_data = True
        return
    listed = cursor.group() if cursor.peek(1) not in ("SELECT", "WITH") else None
    fields: list[SchemaField | None] = []
    for item in listed.items() if listed else ():
        if item.take("LIKE"):
            fields += _fields_of(_place(item, binder, Role.INPUT), binder)
        elif field := _field(item):
            fields.append(field)
    query = _query_start(cursor)
    options = cursor.part(cursor.index, query)
    if (clone := options.find("CLONE", "COPY")) is not None and options.peek(clone + 1) != "GRANTS":
        original = _place(options.part(clone + 1), binder, Role.INPUT)
        binder.depend_on(original.place)
        fill(place, relation_of(original), binder)
    elif query is not None:
        body = cursor.part(query)
        text = re.sub(
            r"(?i)\bWITH\s+((NO\s+)?DATA|(\w+\s+)?CHECK\s+OPTION|READ\s+ONLY|NO\s+SCHEMA\s+BINDING)\b[^)']*$",
            "",
            body.rest(),
        )
        names = [field.name for field in fields if field]
        head = ""
        if "RECURSIVE" in words and listed:
            own = place.name.rpartition(".")[2]
            head = f'WITH RECURSIVE "{own}"({listed.part(0).rest()}) AS ('
            text = f'{head}{text}\n) SELECT * FROM "{own}"'
        source = binder.query(parse(text, shift + body.offset - len(head), binder), Scope(binder))
        if view or not binder.rules.among("mysql"):
            source = renamed(source, names)
        fill(place, source, binder, view)
        if (to := options.find("TO")) is not None and binder.rules.among("clickhouse"):
            target = Target(relation_of(_place(options.part(to + 1), binder, Role.TARGET)), (), binder)
            target.set_by_name(source.columns)
            target.finish(source.rows)
    elif view:
        raise Unreadable("This view has no query. Write it after AS.")
    else:
        _table(place, fields, options, binder)
        _generated(place, listed, shift, binder)


def _query_start(cursor: Cursor) -> int | None:
    for index in cursor.outermost():
        key, ahead = cursor.tokens[index].key, index - cursor.index
        if key == "AS" and cursor.peek(ahead + 1) in _QUERY_STARTS:
            return index + 1
        if key == "SELECT" or (key == "(" and cursor.peek(ahead + 1) in ("SELECT", "WITH")):
            return index
    return None


def _table(place: Place, fields: list[SchemaField | None], options: Cursor, binder: Binder) -> None:
    for index in list(options.outermost()):
        rest = options.part(index)
        if rest.take("LIKE") or rest.take("PARTITION", "OF"):
            fields += _fields_of(_place(rest, binder, Role.INPUT), binder)
        elif rest.take("INHERITS") and (parents := rest.group()):
            fields[:0] = [
                f for p in parents.items() for f in _fields_of(_place(p, binder, Role.INPUT), binder)
            ]
        elif rest.take("PARTITIONED", "BY") and (keys := rest.group()):
            fields += [f for key in keys.items() if key.peek(1) not in ("", "(") and (f := _field(key))]
    unique = {field.name: field for field in fields if field}
    columns = tuple(unique.values()) if fields and None not in fields else None
    binder.effects.append(do.Define(place, columns, DatasetType.TABLE))
    found = re.search(
        r"""(?i)\b(?:location|external_location|path|uris)['"]?\s*=?\s*[(\[]?\s*((?:['"][^'"]+['"]\s*,?\s*)+|@\S+)""",
        options.rest(),
    )
    if found:
        files = [location(address) for address in re.findall(r"""['"]([^'"]+)['"]""", found[1]) or [found[1]]]
        rows = frozenset(ref for file in files for ref in reading(file))
        binder.effects.append(do.Write(place, (), rows, Capture.EXTERNAL_TABLE))


def _generated(place: Place, listed: Cursor | None, shift: int, binder: Binder) -> None:
    """Record how the computed columns of a table are made from its others."""
    defined = binder.effects[-1]
    if not listed or not isinstance(defined, do.Define):
        return
    scope = Scope(binder)
    scope.columns = relation_of(Bound(place, defined.columns)).columns
    columns = []
    for item in listed.items():
        name, at = item.column(), item.find("AS")
        if at is not None and item.tokens[at + 1 : at + 2] and item.tokens[at + 1].key == "(":
            formula = item.part(at + 1).group() or item
            tree = parse(f"SELECT {formula.rest()}", shift + formula.offset - len("SELECT "), binder)
            columns.append(
                Value(name, reads(tree.expressions, Flow.TRANSFORMATION, scope), expression=formula.rest())
            )
    if columns:
        binder.effects.append(do.Write(place, tuple(columns)))


def _rename(old: Bound, name: do.Parts, binder: Binder) -> None:
    beside = tuple(old.place.name.split(".")[: -len(name)]) if not binder.rules.among("mysql") else ()
    new = new_place((*beside, *name), old.place.kind is PlaceKind.TEMPORARY, binder)
    binder.effects.append(do.Rename(old.place, new))


def alter(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the ALTER of a table or view: a new name, a swap, a new query, or changes to its columns."""
    kind = cursor.find("TABLE", "VIEW", *_OTHER_OBJECTS, "DEFAULT")
    if kind is None or cursor.tokens[kind].key not in ("TABLE", "VIEW"):
        pass_over(cursor, binder)
        return
    if cursor.tokens[kind].key == "VIEW" and _query_start(cursor) is not None:
        create(cursor, shift, binder)
        return
    cursor.index = kind + 1
    cursor.take("IF", "EXISTS")
    cursor.take("ONLY")
    table = _place(cursor, binder, Role.TARGET)
    if cursor.take("RENAME", "TO") or cursor.take("RENAME", "AS"):
        _rename(table, cursor.name(), binder)
    elif cursor.take("SET", "SCHEMA"):
        _rename(table, (*cursor.name(), table.place.name.rpartition(".")[2]), binder)
    elif cursor.take("SWAP", "WITH"):
        other, aside = _place(cursor, binder, Role.TARGET).place, Place(PlaceKind.DATASET, "\0swap")
        binder.effects += [
            do.Rename(table.place, aside),
            do.Rename(other, table.place),
            do.Rename(aside, other),
        ]
    else:
        _reshape(table, cursor, binder)


def _reshape(table: Bound, cursor: Cursor, binder: Binder) -> None:
    columns = {field.name: field for field in table.columns or ()}
    changes: list[tuple[str, str | None]] = []
    verb = ""
    for item in cursor.items():
        if item.peek() in ("ADD", "DROP", "RENAME", "CHANGE", "ALTER", "MODIFY", "SET"):
            verb = item.peek()
            item.index += 1
        _ = item.take("COLUMN") or item.take("COLUMNS")
        _ = item.take("IF", "NOT", "EXISTS") or item.take("IF", "EXISTS")
        if item.peek() in (*_CONSTRAINTS, "INDEX", "KEY", "DEFAULT", "ROW"):
            continue
        for part in (item.group() or item).items():
            if verb == "ADD" and (field := _field(part)):
                columns.setdefault(field.name, field)
            elif verb in ("DROP", "RENAME", "CHANGE"):
                old = part.column()
                part.take("TO")
                columns = _change_column(columns, old, None if verb == "DROP" else part.column(), changes)
    shape = None if table.columns is None else tuple(columns.values())
    if changes or shape != table.columns:
        binder.effects.append(do.Reshape(table.place, shape, tuple(changes)))


def _change_column(
    columns: dict[str, SchemaField], old: str, new: str | None, changes: list[tuple[str, str | None]]
) -> dict[str, SchemaField]:
    """The columns after one is renamed or, with no new name, dropped. The change is added to `changes`."""
    old = next((n for n in (old, *columns) if n in columns and n.casefold() == old.casefold()), old)
    changes.append((old, new))
    kept = (SchemaField(new or "", f.data_type) if n == old else f for n, f in columns.items())
    return {field.name: field for field in kept if field.name}


def sp_rename(cursor: Cursor, binder: Binder) -> None:
    """Read a call of SQL Server's `sp_rename`, from after its name. Arguments go by position or by name."""
    given = {}
    for parameter, item in zip(("@OBJNAME", "@NEWNAME", "@OBJTYPE"), cursor.items(), strict=False):
        named = item.peek() if item.peek(1) == "=" else ""
        item.index += 2 * bool(named)
        if item.peek().startswith("@") or not item.peek():
            raise Unreadable("What this renames is only known when the script runs. Write the names out.")
        given[named or parameter] = item.literal() if item.peek() == STRING else item.column()
    old = Cursor.over(given.get("@OBJNAME", ""), binder.rules).name()
    new, kind = given.get("@NEWNAME"), given.get("@OBJTYPE", "").upper()
    if not old or not new:
        return
    if kind == "COLUMN" and len(old) > 1:
        table = binder.table(old[:-1], Role.TARGET)
        changes: list[tuple[str, str | None]] = []
        columns = {field.name: field for field in table.columns or ()}
        columns = _change_column(columns, old[-1], binder.rules.fold(new, True), changes)
        shape = None if table.columns is None else tuple(columns.values())
        binder.effects.append(do.Reshape(table.place, shape, tuple(changes)))
    elif not kind:
        names = old, (*old[:-1], *binder.rules.fold_table([(new, True)]))
        binder.effects.append(do.Rename(*(binder.table(parts, Role.TARGET).place for parts in names)))


def rename(cursor: Cursor, shift: int, binder: Binder) -> None:
    cursor.index = 1 + (cursor.peek(1) == "TABLE")
    for item in cursor.items():
        old = _place(item, binder, Role.TARGET)
        if item.take("TO"):
            _rename(old, item.name(), binder)


def drop(cursor: Cursor, shift: int, binder: Binder) -> None:
    kind = cursor.find("TABLE", "VIEW", "FUNCTION", "PROCEDURE", "PROC")
    binder.moves_no_data = True
    if kind is None or kind > 2:
        return
    cursor.index = kind + 1
    lenient = cursor.take("IF", "EXISTS")
    for item in cursor.items():
        if cursor.tokens[kind].key in ("TABLE", "VIEW"):
            place = _place(item, binder, Role.TARGET).place
        else:
            place, _ = binder.ask(binder.names.routine, item.name() or ("",), Role.TARGET)
        if not lenient or place.kind is PlaceKind.TEMPORARY or binder.ask(binder.names.exists, place):
            binder.effects.append(do.Drop(place))


def truncate(cursor: Cursor, shift: int, binder: Binder) -> None:
    cursor.index = 1 + (cursor.peek(1) == "TABLE")
    binder.effects += [do.Empty(_place(item, binder, Role.TARGET).place) for item in cursor.items()]


def comment(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True
    if cursor.take("COMMENT", "ON", "TABLE") or cursor.take("COMMENT", "ON", "VIEW"):
        place = _place(cursor, binder, Role.TARGET).place
        if cursor.take("IS") and cursor.peek() == STRING:
            binder.effects.append(do.Describe(place, cursor.literal()))


def use(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True
    cursor.index = 1
    if cursor.peek() in ("ROLE", "WAREHOUSE", "SECONDARY") and cursor.peek(1):
        return
    schema, catalog = cursor.take("SCHEMA"), cursor.take("CATALOG")
    cursor.take("DATABASE")
    name = cursor.name()
    current = next(iter(binder.ask(binder.names.search_path)), ())
    if len(name) == 1 and (catalog or (binder.rules.default_schema and not schema)):
        name = (*name, binder.rules.default_schema or "default")
    elif len(name) == 1:
        name = (*current[:-1], *name)
    binder.effects.append(do.Use((name,)))


def set_option(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a SET of the search path or the current schema. Other options are ignored."""
    if (option := cursor.find("SEARCH_PATH", "SCHEMA", "CURRENT_SCHEMA")) is None:
        return
    binder.moves_no_data = True
    cursor.index = option + 1
    _ = cursor.take("TO") or cursor.take("=")
    listed = [
        tuple(n.strip().split(".")) for item in cursor.items() for n in ".".join(item.name()).split(",")
    ]
    binder.effects.append(
        do.Use(tuple(n for n in listed if n[0] not in ("", "$user", "pg_catalog", "pg_temp", "default")))
    )


def copy(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read COPY, LOAD DATA or BULK INSERT, which move rows between a table and files."""
    file = re.search(r"'([^']+)'|(?<=[\s(])(@[^\s)]+)", cursor.text)
    if not file or cursor.find("STDIN", "STDOUT", "PROGRAM"):
        return
    place = location(file[1] or file[2])
    cursor.index = (cursor.find("INTO", "INSERT") or 0) + 1
    cursor.take("TABLE")
    if cursor.offset == file.start():
        cursor.index = (cursor.find("FROM") or 0) + 1
    elif cursor.find("TO") is None:
        binder.effects.append(do.Write(_place(cursor, binder, Role.TARGET).place, (), reading(place)))
        return
    if query := cursor.group():
        after = re.search(r"(?i)^TO\s+'([^']+)'", cursor.rest())
        place = location(after[1]) if after else place
        source = binder.query(parse(query.rest(), shift + query.offset, binder), Scope(binder))
    else:
        source = relation_of(_place(cursor, binder, Role.INPUT))
    binder.effects.append(do.Write(place, source.columns, source.rows))


def unload(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read Redshift's `UNLOAD ('query') TO 'location'`, or Athena's, which leaves out the query's quotes."""
    cursor.index = 1
    query = cursor.group()
    if not query or not cursor.take("TO") or cursor.peek() != STRING:
        raise Unreadable("UNLOAD needs the form `UNLOAD (query) TO 'location'`.")
    quoted = query.peek() == STRING
    start = shift + query.offset + quoted
    source = binder.query(parse(query.literal() if quoted else query.rest(), start, binder), Scope(binder))
    binder.effects.append(do.Write(location(cursor.literal()), source.columns, source.rows))
