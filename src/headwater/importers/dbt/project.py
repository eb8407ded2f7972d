"""A dbt project, as far as lineage needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from headwater.model.lineage.reports import SchemaField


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
    """A metric, semantic model, saved query or function. Lineage passes through it to what it reads."""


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

    @property
    def is_relation(self) -> bool:
        """Whether the node is a table or view in the warehouse."""
        return self.kind in (NodeKind.SOURCE, NodeKind.SEED) or self.is_built

    @property
    def is_built(self) -> bool:
        """Whether dbt builds the node from code: a model or a snapshot."""
        return self.kind in (NodeKind.MODEL, NodeKind.SNAPSHOT)


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    adapter: str | None
    nodes: Mapping[str, Node]
    """The project's nodes by unique id."""
