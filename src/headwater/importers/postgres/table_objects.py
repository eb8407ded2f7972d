"""Object types from a database's primary keys, and links from its foreign keys."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count

from headwater.importers.postgres.schema import Relation, SourceDatabase
from headwater.model.lineage.reports import Problem
from headwater.model.objects.ontology import Cardinality
from headwater.model.records import CredentialType
from headwater.model.syncs.tables import PropertyType
from headwater.model.workspace.definitions import (
    CredentialSpec,
    DatasetSpec,
    LinkSpec,
    ObjectTypeSpec,
    ProjectionSpec,
    PropertySpec,
    Workspace,
)

_TYPES = {
    **dict.fromkeys(("int2", "int4", "int8"), PropertyType.INTEGER),
    **dict.fromkeys(("float4", "float8", "numeric"), PropertyType.NUMBER),
    **dict.fromkeys(("timestamp", "timestamptz"), PropertyType.TIMESTAMP),
    **dict.fromkeys(("json", "jsonb", "array"), PropertyType.JSON),
    "bool": PropertyType.BOOLEAN,
    "date": PropertyType.DATE,
}
_TITLES = ("name", "title", "label", "display_name", "full_name")
_PROJECTION = "rows"


def keyed_tables(database: SourceDatabase) -> tuple[list[Relation], list[Problem]]:
    """The tables that can back an object type, and why the others cannot."""
    tables, problems = [], []
    for table in database.relations:
        if table.query or table.wrapper or table.is_partition:
            continue
        if not table.primary_key:
            problems.append(Problem("It has no primary key, so it gets no object type.", file=table.name))
        elif not table.readable:
            problems.append(Problem("It gets no object type. Grant the user SELECT on it.", file=table.name))
        else:
            tables.append(table)
    return tables, problems


def workspace_for(
    database: SourceDatabase,
    tables: Collection[Relation],
    taken: Collection[str],
    unfit: Collection[tuple[str, str]],
) -> tuple[Workspace, list[Problem]]:
    """Build a workspace with a credential and, for each table, a dataset and an object type.

    `taken` are the names of others' object types. The (table, column) pairs in `unfit` become text.
    """
    address = database.origin.removeprefix("postgres://")
    credential = CredentialSpec(
        name=address,
        service="postgres",
        type=CredentialType.DATABASE,
        secret_env=f"POSTGRES_URL_{re.sub('[^A-Z0-9]+', '_', address.upper())}",
    )
    names: dict[str, str] = {}
    used = set(taken)
    for table in tables:
        short = table.table if table.schema == "public" else f"{table.schema}.{table.table}"
        names[table.name] = _reserve_name(used, short, table.name)
    by_name = {table.name: table for table in tables}
    problems: list[Problem] = []
    datasets, object_types = [], []
    for table in tables:
        where = {"name": table.name, "namespace": database.namespace}
        source = {"credential": credential.name, "table": table.quoted, "key": table.primary_key}
        datasets.append(DatasetSpec.model_validate(where | source))
        links = tuple(_links(table, by_name, names, problems))
        object_types.append(_object_type(table, names[table.name], database.namespace, links, unfit))
    credentials = (credential,) if tables else ()
    return Workspace(
        credentials=credentials, datasets=tuple(datasets), object_types=tuple(object_types)
    ), problems


def _reserve_name(used: set[str], *preferred: str) -> str:
    """Add to `used`, and return, the first preferred name that is free, or else the last with a number."""
    choices: Iterable[str] = chain(preferred, (f"{preferred[-1]}_{number}" for number in count(2)))
    name = next(choice for choice in choices if choice.strip() and choice not in used)
    used.add(name)
    return name


def _object_type(
    table: Relation,
    name: str,
    namespace: str,
    links: tuple[LinkSpec, ...],
    unfit: Collection[tuple[str, str]],
) -> ObjectTypeSpec:
    types = {
        column.name: PropertyType.TEXT
        if (table.name, column.name) in unfit
        else _TYPES.get(column.base_type, PropertyType.TEXT)
        for column in table.columns
        if column.name.strip()
    }
    key = table.primary_key[0] if len(table.primary_key) == 1 else _reserve_name(set(types), "key")
    columns = {column: column for column in types if column != key}
    if types.get(key) is not PropertyType.INTEGER:
        types[key] = PropertyType.TEXT
    titles = {column.casefold(): column for column, kind in types.items() if kind is PropertyType.TEXT}
    projection = ProjectionSpec(
        name=_PROJECTION,
        dataset=table.name,
        namespace=namespace,
        key_column=tuple(table.primary_key),
        columns=columns,
    )
    return ObjectTypeSpec(
        name=name,
        description=table.comment,
        primary_key=key,
        title=next((titles[title] for title in _TITLES if title in titles), None),
        properties={column: PropertySpec(type=kind) for column, kind in types.items()},
        projections=(projection,),
        links=links,
    )


def _links(
    table: Relation, tables: Mapping[str, Relation], names: Mapping[str, str], problems: list[Problem]
) -> Iterator[LinkSpec]:
    used: set[str] = set()
    for key in table.foreign_keys:
        target = tables.get(key.target)
        if target is None or set(key.target_columns) != set(target.primary_key):
            message = f"The foreign key {key.name} gives no link: it leads to no object type's primary key."
            problems.append(Problem(message, file=table.name))
            continue
        own = dict(zip(key.target_columns, key.columns, strict=True))
        stem = re.sub(r"(?i:[_ ]id)$|(?<=[a-z])I[dD]$", "", key.columns[0])
        named_by_column = len(own) == 1 and stem.casefold() != "id"
        unique = any(set(columns) <= set(key.columns) for columns in table.unique_keys)
        yield LinkSpec(
            name=_reserve_name(used, stem if named_by_column else target.table, key.name),
            target=names[key.target],
            cardinality=Cardinality.ONE_TO_ONE if unique else Cardinality.MANY_TO_ONE,
            projection=_PROJECTION,
            column=tuple(own[column] for column in target.primary_key),
        )
