"""A dbt project, as far as lineage needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from headwater.model.catalog.labels import ColumnFacts, Owner
from headwater.model.lineage.reports import SchemaField

Pointer = tuple[str, tuple[str, ...]]
"""A table, as SQL or Jinja, and some of its columns."""


class NodeKind(StrEnum):
    SOURCE = "source"
    """A dbt source, or a model of another project."""
    SEED = "seed"
    MODEL = "model"
    SNAPSHOT = "snapshot"
    EPHEMERAL = "ephemeral"
    DASHBOARD = "dashboard"
    ML_MODEL = "ML model"
    PASSAGE = "passage"
    """A metric, semantic model or saved query. Lineage passes through it to what it reads."""
    FUNCTION = "function"
    ANALYSIS = "analysis"
    TEST = "test"
    """A data test or a unit test."""
    RUN_START = "on-run-start"
    RUN_END = "on-run-end"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Node:
    kind: NodeKind
    name: str
    """`database.schema.table` for a relation, else the name that the project uses."""
    parents: tuple[str, ...] = ()
    """The unique ids of the nodes that this one depends on."""
    file: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()
    url: str | None = None
    materialized: str | None = None
    language: str = "sql"
    sql: str | None = None
    """The compiled SQL."""
    checksum: str | None = None
    columns: tuple[SchemaField, ...] | None = None
    """All the node's columns, if a catalog, a contract or a seed's file lists them."""
    unique_key: tuple[str, ...] = ()
    watched: tuple[str, ...] | None = ()
    """The columns whose change gives a snapshot a new row. None stands for all."""
    added: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns that dbt adds to a snapshot, each with the expressions that it is made from."""
    delimiter: str | None = None
    package: str = ""
    database: str = ""
    schema: str = ""
    identifier: str = ""
    has_own_database: bool = False
    has_own_schema: bool = False
    """Whether its schema is configured, and so is not the target's."""
    ref_name: str = ""
    """The name by which `ref` or `source` finds it."""
    source_name: str = ""
    relation_sql: str = ""
    """What stands for it in compiled SQL."""
    raw_sql: str = ""
    pre_hooks: tuple[str, ...] = ()
    post_hooks: tuple[str, ...] = ()
    keeps_columns: bool = False
    """Whether its table keeps a column that its query no longer selects."""
    in_catalog: bool = False
    """Whether its `columns` are the catalog's."""
    event_time: str | None = None
    is_microbatch: bool = False
    namings: tuple[str, ...] = ()
    """Texts outside its SQL that name columns: its own if it is a relation, else those of its parents."""
    pointers: tuple[Pointer, ...] = ()
    """What its foreign keys point to, or the columns that a generic test is on."""
    owners: tuple[Owner, ...] = field(default=(), compare=False)
    column_facts: tuple[ColumnFacts, ...] = field(default=(), compare=False)
    entry: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The node as the manifest has it. Nothing in it has been checked."""

    @property
    def texts(self) -> tuple[str, ...]:
        """The texts of the node that may name a dataset."""
        tables = (table for table, _ in self.pointers)
        return self.name, self.sql or "", self.raw_sql, *self.pre_hooks, *self.post_hooks, *tables

    @property
    def is_incremental(self) -> bool:
        return self.materialized == "incremental"

    @property
    def is_operation(self) -> bool:
        return self.kind in (NodeKind.RUN_START, NodeKind.RUN_END)

    @property
    def is_relation(self) -> bool:
        """Whether the node is a table or view in the warehouse."""
        return self.kind in (NodeKind.SOURCE, NodeKind.SEED) or self.is_built

    @property
    def is_unrepeatable(self) -> bool:
        """Whether it keeps rows of earlier runs, or compiles to other SQL in each run."""
        of_the_run = any(
            name in self.raw_sql for name in ("run_started_at", "invocation_id", "modules.datetime")
        )
        return self.is_built and (self.is_incremental or self.kind is NodeKind.SNAPSHOT or of_the_run)

    @property
    def is_built(self) -> bool:
        """Whether dbt builds the node from code: a model or a snapshot."""
        return self.kind in (NodeKind.MODEL, NodeKind.SNAPSHOT)


@dataclass(frozen=True, slots=True)
class Macro:
    package: str
    name: str
    text: str
    is_built_in: bool = False
    """Whether it comes with dbt or its adapter."""


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    adapter: str | None
    nodes: Mapping[str, Node]
    """The project's nodes by unique id."""
    macros: Mapping[str, Macro] = field(default_factory=dict)
    catalog_at: datetime | None = None
    """When the catalog was generated, if there is one that says."""
    disabled: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The manifest's entries of the disabled nodes, by unique id."""
    root: Path | None = None
    """Where the project's files are, if the manifest lies in its project."""
