"""What one request has fetched about how datasets were made, for one viewer and one time."""

import hashlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from headwater.analysis.dialects import check_dialect
from headwater.model.access.markings import FormerName, cell_markings
from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Capture, SchemaField
from headwater.model.provenance.graphs import GraphTable
from headwater.model.provenance.replays import StoredRows
from headwater.model.records import Asset, Column, Version
from headwater.model.syncs.tables import Spelling
from headwater.store.catalog import columns, former_names
from headwater.store.db.database import Sql
from headwater.store.provenance import datasets, writers
from headwater.store.provenance.datasets import DatasetFacts, VersionFacts
from headwater.store.provenance.writers import StoredWriter

TODAY, TODAY_ON_LATEST = 0, -1
"""In the place of a citing version: today's lineage alone, or with the latest version of each input that has rows."""

# Where several tools say how a dataset is made, its own definition counts before what a run reported.
_PREFERRED = (Capture.VIEW, Capture.DBT, Capture.QUERY)


class Node(NamedTuple):
    dataset_id: int
    version_id: int | None
    """None for a dataset that had no version when it was read."""
    cited_by: int
    """The version whose citations say how it was made."""


class Lineage:
    def __init__(self, sql: Sql, viewer: Viewer, as_of: datetime, address: str) -> None:
        self._sql, self.viewer, self._as_of = sql, viewer, as_of
        self._address = hashlib.sha256(address.encode()).hexdigest()
        self._versions: dict[int, VersionFacts] = {}
        self._inputs: dict[int, dict[int, int]] = {TODAY: {}, TODAY_ON_LATEST: {}}
        self._cited: dict[int, list[StoredWriter]] = {}
        self._standing: dict[int, list[StoredWriter]] = {}
        self._datasets: dict[int, DatasetFacts] = {}
        self._columns: dict[int, list[Column]] = {}
        self._former: dict[int, list[FormerName]] = {}

    async def fetch(self, nodes: Collection[Node]) -> None:
        """Fetch the writers of these nodes, and all about their inputs except their own writers."""
        patterns = self.viewer.like_patterns
        if cited := sorted({node.cited_by for node in nodes} - self._inputs.keys()):
            self._cited.update(
                zip(cited, await writers.cited(self._sql, cited, self._as_of, patterns), strict=True)
            )
            for version_id, found in zip(
                cited, await datasets.with_inputs(self._sql, cited, self._as_of), strict=True
            ):
                self._versions.update((facts.version.id, facts) for facts in found)
                self._inputs[version_id] = {facts.version.dataset_id: facts.version.id for facts in found[1:]}
        if today := sorted(
            {node.dataset_id for node in nodes if node.cited_by <= TODAY} - self._standing.keys()
        ):
            self._standing.update(zip(today, await writers.standing(self._sql, today, patterns), strict=True))
        if read := self._input_ids(node for node in nodes if node.cited_by == TODAY_ON_LATEST):
            for facts in await datasets.latest_with_rows(self._sql, sorted(read)):
                self._versions[facts.version.id] = facts
                self._inputs[TODAY_ON_LATEST].setdefault(facts.version.dataset_id, facts.version.id)
        if ids := sorted(
            {*self._input_ids(nodes), *(node.dataset_id for node in nodes)} - self._datasets.keys()
        ):
            self._datasets |= await datasets.by_ids(self._sql, ids)
            # Without a time, dropped columns come too: their cells may be stored, and marked.
            self._columns.update(zip(ids, await columns.of_assets(self._sql, ids, None), strict=True))
            if not self.viewer.admin:
                self._former.update(zip(ids, await former_names.of_datasets(self._sql, ids), strict=True))

    def _input_ids(self, nodes: Iterable[Node]) -> set[int]:
        return {found for node in nodes for writer in self.writers(node) or () for found in writer.input_ids}

    def dataset(self, node: Node) -> Asset:
        return self._datasets[node.dataset_id].asset

    def version(self, node: Node) -> Version | None:
        return self._versions[node.version_id].version if node.version_id else None

    def has_rows(self, node: Node) -> bool:
        return node.version_id is not None and self._versions[node.version_id].has_rows

    def lacks_some_rows(self, node: Node) -> bool:
        return node.version_id is not None and self._versions[node.version_id].lacks_some_rows

    def writers(self, node: Node) -> list[StoredWriter] | None:
        """The derivations that made a dataset. None if they have not been fetched."""
        found = (
            self._standing.get(node.dataset_id) if node.cited_by <= TODAY else self._cited.get(node.cited_by)
        )
        return found if found is None else [writer for writer in found if writer.target_id == node.dataset_id]

    def is_source(self, node: Node) -> bool:
        """Whether nothing writes a dataset from others, as far as anyone has said, then or since."""
        return not self._datasets[node.dataset_id].may_be_derived and not self._is_derived(node)

    def is_plainly_source(self, node: Node) -> bool:
        """Whether a snapshot is known to be a source without fetching its writers."""
        facts = self._versions[node.version_id or 0]
        return facts.version.base_id == node.version_id and not facts.cites_lineage and self.is_source(node)

    def _is_derived(self, node: Node) -> bool:
        return any(writer.input_ids != (node.dataset_id,) for writer in self.writers(node) or ())

    def with_sql(self, node: Node) -> list[StoredWriter]:
        """A dataset's writers that have SQL, each text once, the most trusted first."""

        def rank(writer: StoredWriter) -> tuple[bool, int]:
            preference = _PREFERRED.index(writer.capture) if writer.capture in _PREFERRED else len(_PREFERRED)
            return writer.input_ids == (node.dataset_id,), preference

        by_text: dict[str, StoredWriter] = {}
        for writer in sorted(self.writers(node) or (), key=rank) if self._is_derived(node) else ():
            if writer.sql:
                by_text.setdefault(writer.sql, writer)
        return list(by_text.values())

    def inputs(self, node: Node, writer: StoredWriter) -> list[Node]:
        versions = self._inputs[node.cited_by]
        read = (found for found in writer.input_ids if self._datasets[found].asset.kind is AssetKind.DATASET)
        inputs = (Node(found, versions.get(found), versions.get(found, node.cited_by)) for found in read)
        # Only stored rows can stand for what a table held before it was written.
        return [
            node if found.dataset_id == node.dataset_id and not self.has_rows(found) else found
            for found in inputs
        ]

    def dialect(self, node: Node, writer: StoredWriter) -> str | None:
        engine = "spark" if writer.capture is Capture.SPARK else None
        for guess in filter(None, (writer.dialect, engine, self.dataset(node).namespace.partition(":")[0])):
            with suppress(HeadwaterError):
                return check_dialect(guess)
        return None

    def table(self, node: Node) -> GraphTable:
        """Describe a dataset, without its writers."""
        facts, known = self._datasets[node.dataset_id], self._columns[node.dataset_id]
        stored = self._versions[node.version_id] if node.version_id else None
        fields = tuple(
            SchemaField(column.name, column.data_type) for column in known if column.dropped_at is None
        )
        if stored and stored.has_rows and not stored.version.schema:
            # A sync without rows names no columns.
            fields = tuple(SchemaField(column.name, column.data_type) for column in known)
        elif stored and stored.has_rows:
            types = {column.name: column.data_type for column in known}
            fields = tuple(
                SchemaField(own.name, own.data_type or types.get(own.name)) for own in stored.version.schema
            )
        marked: set[str] = set()
        if not self.viewer.admin:
            base_id = (stored.version.base_id or 0) if stored else 0
            markings = cell_markings(known, self._former[node.dataset_id], base_id)
            cleared = {name for name, own in markings.items() if self.viewer.cleared(own)}
            marked = {own.name for own in fields} - cleared
        columns_known = facts.columns_known or self.has_rows(node)
        key = (stored and stored.key) or facts.key
        return GraphTable(
            (facts.asset.name, *facts.aliases), fields, columns_known, (), key, frozenset(marked)
        )

    def spellings(self, node: Node, names: Iterable[str]) -> dict[str, Spelling]:
        options = self._datasets[node.dataset_id].options
        settled = self._versions[node.version_id].spellings if node.version_id else {}
        return {name: replace(settled.get(name, options.spelling), missing=options.missing) for name in names}

    def stored_rows(self, node: Node, table: GraphTable) -> StoredRows | None:
        """A version's rows without their marked cells, if it has rows and the viewer may see them."""
        if not (node.version_id and self.has_rows(node) and self.viewer.sees(self.dataset(node))):
            return None
        facts = self._versions[node.version_id]
        seen = tuple(column for column in table.columns if column.name not in table.marked)
        spellings = tuple(self.spellings(node, (column.name for column in seen)).values())
        version = f"{node.version_id} {facts.version.created_at.isoformat()}"
        return StoredRows(self._address, facts.erasures, version, seen, spellings)
