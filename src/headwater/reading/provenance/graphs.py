"""Gathering, for many questions at once, the SQL and the inputs that made each dataset."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from headwater.analysis.dialects import check_dialect
from headwater.model.access.markings import FormerName, cell_markings
from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Capture, SchemaField
from headwater.model.provenance.graphs import GraphTable, TableGraph, WriterSql
from headwater.model.provenance.replays import StoredRows
from headwater.model.records import Asset, Column
from headwater.model.syncs.tables import Spelling
from headwater.store.catalog import columns, former_names
from headwater.store.db.database import Sql
from headwater.store.provenance import datasets, writers
from headwater.store.provenance.datasets import DatasetFacts, VersionFacts
from headwater.store.provenance.writers import StoredWriter

MOST_DATASETS = 300
"""How many datasets one graph looks through."""
# Where several tools say how a dataset is made, its own definition counts before what a run reported.
_PREFERRED = (Capture.VIEW, Capture.DBT, Capture.QUERY)


class Node(NamedTuple):
    dataset_id: int
    version_id: int | None
    """None for a dataset that had no version when it was read."""
    cited_by: int | None
    """The version whose citations say how it was made. None for today's lineage."""


@dataclass
class Graph:
    """A `TableGraph`, with what the store knows of each of its places."""

    nodes: list[Node]
    tables: TableGraph = ()
    is_readable: bool = True
    """Whether the viewer may see all of its datasets and SQL, so that a message may quote them."""
    hidden: set[int] = field(default_factory=set)


LooksThrough = Callable[["Lineage", Node], bool]


class Lineage:
    """What has been fetched so far, for one viewer and one time."""

    def __init__(self, sql: Sql, viewer: Viewer, as_of: datetime, address: str) -> None:
        self._sql, self.viewer, self._as_of = sql, viewer, as_of
        self._address = hashlib.sha256(address.encode()).hexdigest()
        self.versions: dict[int, VersionFacts] = {}
        self._inputs: dict[int, dict[int, int]] = {}
        self._cited: dict[int, list[StoredWriter]] = {}
        self._standing: dict[int, list[StoredWriter]] = {}
        self._datasets: dict[int, DatasetFacts] = {}
        self._columns: dict[int, list[Column]] = {}
        self._former: dict[int, list[FormerName]] = {}

    async def graphs(
        self, starts: Collection[tuple[Node, LooksThrough]]
    ) -> dict[tuple[Node, LooksThrough], Graph]:
        """Build the graph of each start. The statements that this takes follow the depth of the graphs."""
        graphs = {start: Graph([start[0]]) for start in starts}
        through: dict[tuple[Node, LooksThrough], set[Node]] = {start: set() for start in starts}
        frontier = {start: [start[0]] for start in starts}
        while frontier:
            await self._fetch_writers(node for nodes in frontier.values() for node in nodes)
            for start, nodes in frontier.items():
                through[start].update(nodes)
            await self._fetch_datasets()
            reached = {}
            for start, nodes in frontier.items():
                known = graphs[start].nodes
                read = (
                    found
                    for node in nodes
                    for writer in self._with_sql(node)
                    for found in self._read(node, writer)
                )
                new = [node for node in dict.fromkeys(read) if node not in known]
                known += new
                deeper = [node for node in new if start[1](self, node)]
                if deeper and len(through[start]) + len(deeper) <= MOST_DATASETS:
                    reached[start] = deeper
            frontier = reached
        for start, graph in graphs.items():
            self._describe(graph, through[start])
        return graphs

    def dataset(self, node: Node) -> Asset:
        return self._datasets[node.dataset_id].asset

    def has_rows(self, node: Node) -> bool:
        return node.version_id is not None and self.versions[node.version_id].has_rows

    def writers(self, node: Node) -> list[StoredWriter] | None:
        """The derivations that made a dataset. None if they have not been fetched."""
        found = (
            self._standing.get(node.dataset_id) if node.cited_by is None else self._cited.get(node.cited_by)
        )
        return found if found is None else [writer for writer in found if writer.target_id == node.dataset_id]

    def is_source(self, node: Node) -> bool:
        """Whether nothing is known to write a dataset from others."""
        found = self.writers(node)
        return found is not None and all(writer.input_ids == (node.dataset_id,) for writer in found)

    def spellings(self, node: Node, names: Iterable[str]) -> dict[str, Spelling]:
        options = self._datasets[node.dataset_id].options
        usual = Spelling(options.decimal, options.dates, options.missing)
        settled = self.versions[node.version_id].spellings if node.version_id else {}
        return {name: replace(settled.get(name, usual), missing=options.missing) for name in names}

    def stored_rows(self, graph: Graph) -> dict[int, StoredRows]:
        """The inputs of a graph that have rows which the viewer may see, without their marked cells."""
        stored = {}
        for place, (node, table) in enumerate(zip(graph.nodes, graph.tables, strict=True)):
            if place and node.version_id and self.has_rows(node) and node.dataset_id not in graph.hidden:
                version, *_, erasures = self.versions[node.version_id]
                seen = tuple(column for column in table.columns if column.name not in table.marked)
                spellings = tuple(self.spellings(node, (column.name for column in seen)).values())
                name = f"{version.id} {version.created_at.isoformat()}"
                stored[place] = StoredRows(f"{self._address} {erasures}", name, seen, spellings)
        return stored

    async def _fetch_writers(self, nodes: Iterable[Node]) -> None:
        nodes, patterns = list(nodes), self.viewer.like_patterns
        if cited := sorted(
            {node.cited_by for node in nodes if node.cited_by is not None} - self._cited.keys()
        ):
            self._cited.update(
                zip(cited, await writers.cited(self._sql, cited, self._as_of, patterns), strict=True)
            )
            for version_id, found in zip(
                cited, await datasets.with_inputs(self._sql, cited, self._as_of), strict=True
            ):
                self.versions.update((facts.version.id, facts) for facts in found)
                self._inputs[version_id] = {facts.version.dataset_id: facts.version.id for facts in found[1:]}
        if today := sorted(
            {node.dataset_id for node in nodes if node.cited_by is None} - self._standing.keys()
        ):
            self._standing.update(zip(today, await writers.standing(self._sql, today, patterns), strict=True))

    async def _fetch_datasets(self) -> None:
        found = (
            writer for known in (self._cited, self._standing) for group in known.values() for writer in group
        )
        named = {dataset_id for writer in found for dataset_id in writer.input_ids}
        named.update(self._standing, (facts.version.dataset_id for facts in self.versions.values()))
        if ids := sorted(named - self._datasets.keys()):
            self._datasets |= await datasets.by_ids(self._sql, ids)
            # Without a time, dropped columns come too: their cells may be stored, and marked.
            self._columns.update(zip(ids, await columns.of_assets(self._sql, ids, None), strict=True))
            if not self.viewer.admin:
                self._former.update(zip(ids, await former_names.of_datasets(self._sql, ids), strict=True))

    def _with_sql(self, node: Node) -> list[StoredWriter]:
        def rank(writer: StoredWriter) -> tuple[bool, int]:
            preference = _PREFERRED.index(writer.capture) if writer.capture in _PREFERRED else len(_PREFERRED)
            return writer.input_ids == (node.dataset_id,), preference

        found = [] if self.is_source(node) else sorted(self.writers(node) or (), key=rank)
        return list({writer.sql: writer for writer in reversed(found) if writer.sql}.values())[::-1]

    def _read(self, node: Node, writer: StoredWriter) -> list[Node]:
        versions = self._inputs[node.cited_by] if node.cited_by else {}
        read = (found for found in writer.input_ids if self._datasets[found].asset.kind is AssetKind.DATASET)
        inputs = (Node(found, versions.get(found), versions.get(found, node.cited_by)) for found in read)
        # Only stored rows can stand for what a table held before it was written.
        return [
            node if found.dataset_id == node.dataset_id and not self.has_rows(found) else found
            for found in inputs
        ]

    def _describe(self, graph: Graph, through: Collection[Node]) -> None:
        places, tables = {node: place for place, node in enumerate(graph.nodes)}, []
        for node in graph.nodes:
            used = self._with_sql(node) if node in through else []
            if not self.viewer.sees(self.dataset(node)):
                graph.hidden.add(node.dataset_id)
            graph.is_readable &= not graph.hidden and all(writer.is_readable for writer in used)
            sql = (
                WriterSql(
                    writer.sql or "",
                    self._dialect(node, writer),
                    tuple(map(places.__getitem__, self._read(node, writer))),
                )
                for writer in used
            )
            tables.append(replace(self._table(node), writers=tuple(sql)))
        graph.tables = tuple(tables)

    def _dialect(self, node: Node, writer: StoredWriter) -> str | None:
        engine = "spark" if writer.capture is Capture.SPARK else None
        for guess in filter(None, (writer.dialect, engine, self.dataset(node).namespace.partition(":")[0])):
            with suppress(HeadwaterError):
                return check_dialect(guess)
        return None

    def _table(self, node: Node) -> GraphTable:
        facts, known = self._datasets[node.dataset_id], self._columns[node.dataset_id]
        stored = self.versions[node.version_id] if node.version_id else None
        fields = tuple(
            SchemaField(column.name, column.data_type) for column in known if column.dropped_at is None
        )
        if stored and stored.has_rows:
            types = {column.name: column.data_type for column in known}
            fields = tuple(
                SchemaField(own.name, own.data_type or types.get(own.name)) for own in stored.version.schema
            )
        marked: set[str] = set()
        if not self.viewer.admin:
            base_id = (stored.version.base_id or 0) if stored else 0
            markings = cell_markings(known, self._former[node.dataset_id], base_id)
            marked = {
                own.name
                for own in fields
                if own.name not in markings or not self.viewer.cleared(markings[own.name])
            }
        columns_known = facts.columns_known or bool(stored and stored.has_rows)
        key = (stored and stored.key) or facts.key
        return GraphTable(
            (facts.asset.name, *facts.aliases), fields, columns_known, (), key, frozenset(marked)
        )
