"""Reads ClickHouse's dictionaries, and the table engines that hold no rows of their own."""

import re
from collections.abc import Callable

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions.columns import field_of
from headwater.analysis.binding.definitions.phrases import after, before, option, skip_cluster
from headwater.analysis.binding.definitions.places import (
    copy_rows,
    expression,
    named_table,
    new_name,
    new_place,
    read_files,
    table_scope,
)
from headwater.analysis.binding.definitions.shared_rows import share_rows
from headwater.analysis.binding.joins import renamed
from headwater.analysis.binding.names import Bound
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Place, PlaceKind, Ref, reading, through
from headwater.analysis.parsing import parse
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.lineage.reports import Capture, DatasetType, Flow

# The scheme and usual port in OpenLineage's name for a server.
_SERVERS = {"POSTGRESQL": ("postgres", "5432"), "MYSQL": ("mysql", "3306")}
_FILE_ENGINES = ("S3", "S3QUEUE", "URL", "HDFS", "ICEBERG", "ICEBERGS3", "DELTALAKE", "HUDI")
_OWN_ROWS = re.compile(r"\w*MERGETREE|\w*LOG|MEMORY|JOIN|SET|FILE|EMBEDDEDROCKSDB|KEEPERMAP|GENERATERANDOM")
# A pattern with one repetition at most, and no group, cannot make a search run long.
_PLAIN_PATTERN = re.compile(r"[^*+{?()]*(?:[*+?]|\{\d+\})?[^*+{?()]*")


def _argument(item: Cursor) -> str:
    """Return an engine's argument, or "" for a call such as `currentDatabase()`."""
    return "" if item.peek(1) == "(" else ".".join(item.name())


def _local(table: Bound, database: str, name: str, binder: Binder) -> Bound:
    """Bind a table of the same server. Without a database, it is beside `table`."""
    binder.labels.update((database.casefold(), name.casefold()))
    return named_table((*([database] if database else table.place.name.split(".")[:-1]), name), binder)


def _remote(kind: str, address: str, parts: list[str]) -> Bound:
    scheme, port = _SERVERS[kind]
    server = address.lower() if ":" in address else f"{address.lower()}:{port}"
    return Bound(Place(PlaceKind.DATASET, ".".join(parts), f"{scheme}://{server}"))


def distributed_engine(table: Bound, arguments: list[str], binder: Binder) -> None:
    binder.labels.add(arguments[0].casefold())
    share_rows(table, _local(table, arguments[1], arguments[2], binder), do.Sharing.SYNONYM, binder)


def buffer_engine(table: Bound, arguments: list[str], binder: Binder) -> None:
    if arguments[1]:
        share_rows(table, _local(table, arguments[0], arguments[1], binder), do.Sharing.SYNONYM, binder)


def dictionary_engine(table: Bound, arguments: list[str], binder: Binder) -> None:
    database, _, name = arguments[0].rpartition(".")
    copy_rows(_local(table, database, name, binder), table, Capture.VIEW, binder)


def merge_engine(table: Bound, arguments: list[str], binder: Binder) -> None:
    """Read `Merge(database, pattern)`, which shows the rows of every table whose name matches.

    A pattern that is not plain is taken to match every table of the database.
    """
    database = arguments[0] or table.place.name.rpartition(".")[0]
    pattern = arguments[1].replace("\\\\", "\\")
    prefix = f"{database}." if database else ""
    names = binder.ask(binder.names.like, rf"{re.escape(prefix)}[^.]+", True)
    try:
        plain = _PLAIN_PATTERN.fullmatch(pattern) and re.compile(pattern)
    except re.error:
        plain = None
    found = [
        n
        for n in names
        if n != table.place.name and n[-1] != "*" and (not plain or plain.search(n.removeprefix(prefix)))
    ]
    for name in found:
        copy_rows(named_table(tuple(name.split(".")), binder), table, Capture.CHILD_ASSETS, binder)
    # Reading a wildcard is how a table that is imported later finds this statement.
    start = re.match(r"(?:\^(\w*)(?![*?{]|.*\|))?", pattern)
    wildcard = named_table(tuple(f"{prefix}{(start and start[1]) or ''}*".split(".")), binder).place
    binder.depend_on(wildcard)
    if not found:
        binder.effects.append(do.Write(table.place, (), reading(wildcard), Capture.CHILD_ASSETS))


def kafka_engine(table: Bound, arguments: list[str], options: Cursor, binder: Binder) -> None:
    """Record the topics that a table reads, named as in OpenLineage."""
    brokers = option(options, "KAFKA_BROKER_LIST") or arguments[:1]
    topics = option(options, "KAFKA_TOPIC_LIST") or arguments[1:2]
    if brokers and topics:
        server = f"kafka://{brokers[0].partition(',')[0].strip()}"
        places = (
            Place(PlaceKind.DATASET, name.strip(), server) for name in topics[0].split(",") if name.strip()
        )
        rows = frozenset(ref for place in places for ref in reading(place))
        binder.effects.append(do.Write(table.place, (), rows, Capture.EXTERNAL_TABLE))


_ENGINES: dict[str, tuple[int, Callable[[Bound, list[str], Binder], None]]] = {
    "DISTRIBUTED": (3, distributed_engine),
    "BUFFER": (2, buffer_engine),
    "DICTIONARY": (1, dictionary_engine),
    "MERGE": (2, merge_engine),
}


def table_engine(table: Bound, options: Cursor, binder: Binder) -> None:
    """Record where the rows of a table come from, if its engine takes them from elsewhere."""
    if not (rest := after(options, "ENGINE", "ENGINE =")):
        return
    kind = rest.peek()
    rest.index += 1
    listed = rest.group()
    items = listed.items() if listed else []
    arguments = [_argument(item) for item in items]
    if kind in _ENGINES:
        least, read = _ENGINES[kind]
        if len(arguments) < least:
            raise Unreadable(f"The {kind.title()} engine needs {least} arguments. Write them out.")
        read(table, arguments, binder)
    elif kind in _FILE_ENGINES and items and items[0].tokens[0].key == STRING:
        read_files(table.place, arguments[:1], Capture.EXTERNAL_TABLE, binder)
    elif kind == "KAFKA":
        kafka_engine(table, arguments, options, binder)
    elif kind in _SERVERS and len(arguments) > 2:
        schema = [(arguments[5:6] or ["public"])[0]] if kind == "POSTGRESQL" else []
        source = _remote(kind, arguments[0], [arguments[1], *schema, arguments[2]])
        copy_rows(source, table, Capture.CROSS_DATABASE, binder)
    elif arguments and binder.rules.among("clickhouse") and not _OWN_ROWS.fullmatch(kind):
        _unknown_engine(table, kind, arguments, binder)


def _unknown_engine(table: Bound, kind: str, arguments: list[str], binder: Binder) -> None:
    """Leave a blind spot, since rows may pass between the table and any that the arguments name."""
    message = f"Headwater does not know where the engine {kind} keeps its rows. Add its edges by hand."
    known = (
        bound
        for name in arguments
        if name
        for bound in binder.ask(binder.names.known, tuple(name.split(".")))
    )
    refs = frozenset(ref for bound in (table, *known) for ref in reading(bound.place))
    written = frozenset({table.place.name.lower()})
    binder.unaccounted.append(do.Unaccounted(message, binder.at, refs, written=written))


def create_dictionary(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a dictionary as a table that is filled from its SOURCE."""
    place = new_place(new_name(cursor), False, binder)
    skip_cluster(cursor)
    listed, clause = cursor.group(), after(cursor, "SOURCE")
    source = clause and clause.group()
    if not listed or not source:
        raise Unreadable("A dictionary needs its attributes in parentheses, and a SOURCE.")
    items = [(field, item) for item in listed.items() if (field := field_of(item))]
    table = Bound(place, tuple(field for field, _ in items))
    binder.effects.append(do.Define(place, table.columns, DatasetType.TABLE))
    kind = source.peek()
    source.index += 1
    settings = source.group() or source

    def setting(key: str) -> str:
        value = after(settings, key)
        return value.column() if value else ""

    binder.late = True
    if kind == "CLICKHOUSE" and setting("QUERY"):
        binder.strings_read.update(
            (shift + t.start, shift + t.end) for t in settings.tokens if t.key == STRING
        )
        result = binder.query(parse(setting("QUERY"), shift + settings.offset, binder), Scope(binder))
        result = renamed(result, [field.name for field, _ in items])
        binder.effects.append(do.Write(place, result.columns, result.rows, Capture.VIEW))
    elif kind == "CLICKHOUSE":
        stored = _local(table, setting("DB"), setting("TABLE"), binder)
        binder.depend_on(stored.place)
        scope, rows = table_scope(stored, binder), set[Ref](reading(stored.place))
        if setting("WHERE"):
            condition = Cursor.over(setting("WHERE"), binder.rules)
            rows |= through(Flow.FILTER, expression(condition, shift + settings.offset, scope).refs)
        values = [
            expression(before(formula, "HIERARCHICAL", "INJECTIVE"), shift, scope).named(field.name)
            if (formula := after(item, "EXPRESSION"))
            else scope.column_of(relation_of(stored), field.name, None, "").named(field.name)
            for field, item in items
        ]
        binder.effects.append(do.Write(place, tuple(values), frozenset(rows), Capture.VIEW))
    elif kind in _SERVERS and setting("HOST") and setting("TABLE"):
        schema = [setting("SCHEMA") or "public"] if kind == "POSTGRESQL" else []
        address = ":".join(filter(None, (setting("HOST"), setting("PORT"))))
        remote = _remote(kind, address, [setting("DB"), *schema, setting("TABLE")])
        copy_rows(remote, table, Capture.CROSS_DATABASE, binder)
    elif files := option(settings, "PATH", "URL"):
        read_files(place, files, Capture.EXTERNAL_TABLE, binder)
    elif kind != "NULL":
        binder.fault(
            "The SOURCE of this dictionary names no table that Headwater knows. Add its edge by hand."
        )
