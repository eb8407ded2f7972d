"""A dbt project, as far as lineage needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from headwater.model.lineage.reports import SchemaField


class NodeKind(StrEnum):
    SOURCE = "source"
    """Also a model of another project."""
    SEED = "seed"
    MODEL = "model"
    SNAPSHOT = "snapshot"
    EPHEMERAL = "ephemeral"
    DASHBOARD = "dashboard"
    ML_MODEL = "ML model"
    PASSAGE = "passage"
    """A metric, semantic model, saved query or function: who uses it reads what it reads."""


@dataclass(frozen=True, slots=True)
class Node:
    kind: NodeKind
    name: str
    """`database.schema.table` for a relation, else the name that the project uses."""
    parents: tuple[str, ...] = ()
    """The unique ids that it depends on."""
    file: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()
    url: str | None = None
    materialized: str | None = None
    language: str = "sql"
    sql: str | None = None
    """Compiled."""
    checksum: str | None = None
    columns: tuple[SchemaField, ...] | None = None
    """All of them, where a catalog, a contract or a seed's file says."""
    unique_key: tuple[str, ...] = ()
    watched: tuple[str, ...] | None = ()
    """The columns whose change gives a snapshot a new row. None stands for all."""
    added: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns that dbt adds to a snapshot, each with the expressions that it is made from."""
    delimiter: str | None = None

    @property
    def is_relation(self) -> bool:
        return self.kind in (NodeKind.SOURCE, NodeKind.SEED) or self.is_built

    @property
    def is_built(self) -> bool:
        return self.kind in (NodeKind.MODEL, NodeKind.SNAPSHOT)


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    adapter: str | None
    nodes: Mapping[str, Node]
    """By unique id."""
