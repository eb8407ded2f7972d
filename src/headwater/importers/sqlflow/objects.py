"""Finding the assets and columns that SQLFlow's relationships name, among the objects of `dbobjs`."""

import re

from headwater.importers.sqlflow import names, shapes
from headwater.importers.sqlflow.shapes import Element
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import AssetFacts

_GENERATED_NAME = re.compile(r"(RS|RESULT_OF_.*|[A-Z]+-[A-Z]+|FUNCTION)-\d+|SQL_CONSTANTS(-\d+)?")
# Some files list their result sets among the tables.
_RESULT_SET = re.compile(r"(RS|RESULT_OF_.*|(INSERT|UPDATE|MERGE)-[A-Z]+|SQL_CONSTANTS)-\d+")
_ORPHANS = "pseudo_table_include_orphan_column"


class ObjectIndex:
    """The objects of one file. Those that store nothing, such as result sets, are no assets."""

    def __init__(self, payload: shapes.Payload, namespace: str) -> None:
        self._namespace = namespace
        self.foreign = payload.dbobjs.created_by != names.CREATOR
        """Whether SQLFlow wrote the file, and not Headwater."""
        self.facts: list[AssetFacts] = []
        self.processes = {process.id: process for process in payload.processes if process.id}
        self._by_id: dict[str, AssetName | None] = {}
        self._by_name: dict[tuple[bool, str], AssetName | None] = {}
        self._spellings: dict[tuple[AssetName | None, str], str] = {}
        self._orphanages: set[str] = set()
        for server in payload.dbobjs.servers:
            default = names.unquote(server.name).upper() in ("", names.DEFAULT_SERVER)
            quoted = server.name != names.unquote(server.name) and not self.foreign
            self._index(server, namespace if default and not quoted else names.unquote(server.name), ())

    def _index(self, container: shapes.Container, namespace: str, path: tuple[str, ...]) -> None:
        lists = (
            (container.tables, AssetKind.DATASET, "table"),
            (container.views, AssetKind.DATASET, "view"),
            (container.others, None, ""),
            ([*container.procedures, *container.functions, *container.triggers], AssetKind.PIPELINE, ""),
        )
        for entries, listed_kind, listed_type in lists:
            for entry in entries:
                dataset_type = names.DATASET_TYPES.get(listed_type) or names.DATASET_TYPES.get(entry.type)
                kind = listed_kind or (
                    AssetKind.DATASET if dataset_type else names.OTHER_KINDS.get(entry.type)
                )
                own = self._plain(entry.name)
                name = names.join(path, names.quote(own))
                asset = AssetName(kind, namespace, name) if kind and self._is_stored(entry, kind) else None
                if asset:
                    self.facts.append(AssetFacts(asset, dataset_type))
                for column in (names.unquote(listed.name) for listed in entry.columns):
                    self._spellings.setdefault((asset, column.casefold()), column)
                if entry.id:
                    self._by_id[entry.id] = asset
                if entry.id and entry.type == "pseudoTable":
                    self._orphanages.add(entry.id)
                self._by_name[kind is AssetKind.PIPELINE, name.casefold()] = asset
                self._by_name.setdefault((kind is AssetKind.PIPELINE, own.casefold()), asset)
        self.processes |= {process.id: process for process in container.processes if process.id}
        for inner in (*container.databases, *container.schemas, *container.packages):
            self._index(inner, namespace, (*path, inner.name))

    def _plain(self, name: str) -> str:
        return names.unquote_parts(name) if self.foreign else names.unquote(name)

    def _is_stored(self, entry: shapes.Entry, kind: AssetKind) -> bool:
        if entry.type in ("constantTable", "pseudoTable"):
            return False
        if kind is AssetKind.PIPELINE:
            return not (self.foreign and entry.name == names.BATCH)
        return not (self.foreign and _RESULT_SET.fullmatch(self._plain(entry.name)))

    def find(self, number: str, name: str, kind: AssetKind) -> AssetName | None:
        """The asset with this id, or None for what is not stored. What `dbobjs` does not list goes by its name."""
        if number in self._by_id:
            return self._by_id[number]
        name = self._plain(name)
        if number in self.processes or name in ("", names.BATCH, _ORPHANS) or _GENERATED_NAME.fullmatch(name):
            return None
        key = (kind is AssetKind.PIPELINE, name.casefold())
        return self._by_name.setdefault(key, AssetName(kind, self._namespace, name))

    def owner(self, element: Element) -> AssetName | None:
        return self.find(element.parent_id, element.parent_name, AssetKind.DATASET)

    def is_known(self, element: Element) -> bool:
        """Whether the file says what the element belongs to."""
        return (
            bool(element.parent_name)
            or element.parent_id in self._by_id
            or element.parent_id in self.processes
        )

    def is_orphan(self, element: Element) -> bool:
        """Whether SQLFlow could not tell which table the column is in."""
        return element.parent_id in self._orphanages or element.parent_name == _ORPHANS

    def is_rows(self, element: Element) -> bool:
        """Whether the element stands for which rows its table has. Headwater quotes a real column of such a name."""
        if not self.foreign:
            return element.column in ("", names.ROWS)
        return names.unquote(element.column).casefold() in (
            "",
            names.ROWS.casefold(),
            names.OLD_ROWS.casefold(),
        )

    def column(self, element: Element) -> str | None:
        """Return an element's column as `dbobjs` spells it, or None for the rows or `*`.

        Relationships repeat whichever letter case each statement used.
        """
        if element.column == "*" or self.is_rows(element):
            return None
        name = names.unquote(element.column)
        if not self.foreign:
            return name
        return self._spellings.setdefault((self.owner(element), name.casefold()), name)
