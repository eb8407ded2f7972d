"""Relationships as SQLFlow's response: summary, `dbobjs`, relationships and graph."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import md5
from itertools import count

from headwater.formats.documents import without_nulls
from headwater.importers.sqlflow import names
from headwater.importers.sqlflow.relationships import PROCEDURE, End, Model, Process, Relationship, Table
from headwater.model.drawing.layout import CARD_WIDTH, lay_out
from headwater.model.lineage.reports import Span
from headwater.model.syncs.tables import Json

_LISTS = {"table": "tables", "view": "views", PROCEDURE: "procedures"}
_HEADING_HEIGHT = 22.0
_COLUMN_HEIGHT = 16.0
_FONT = {"fontFamily": "sans-serif", "fontSize": "12"}


def to_sqlflow(model: Model, vendor: names.Vendor, relation_limit: int | None = None) -> dict[str, Json]:
    """Write a model as SQLFlow's response.

    Past `relation_limit` it is in summary mode: tables and counts, but no columns, relationships or graph.
    """
    document = _Document(model, vendor)
    detailed = relation_limit is None or len(model.relationships) <= relation_limit
    data = {
        "mode": "global" if detailed else "summary",
        "summary": document.summary(),
        "sqlflow": {
            "dbobjs": {"createdBy": names.CREATOR, "servers": document.servers(detailed)},
            "relationships": document.relationships() if detailed else [],
        },
        "graph": document.graph() if detailed else None,
    }
    return {"code": 200, "data": without_nulls(data)}


def coordinates(spans: Iterable[Span | None]) -> list[Json] | None:
    """Return spans as SQLFlow's points: `x` is the line, `y` the column, and an end is after the last character."""
    points = [p for s in spans if s for p in ((s.line, s.column), (s.end_line, s.end_column + 1))]
    return [{"hashCode": "0", "x": x, "y": y} for x, y in points] or None


def _column_name(column: str | None) -> str:
    return names.ROWS if column is None else names.quote(column)


def _label(text: str, height: float) -> Json:
    return {"content": text, **_FONT, "x": 0.0, "y": 0.0, "width": CARD_WIDTH, "height": height}


class _Document:
    def __init__(self, model: Model, vendor: names.Vendor) -> None:
        self._model, self._vendor = model, vendor
        self._ids = map(str, count(1))
        self._tables: dict[Table, str] = {}
        self._columns: dict[Table, dict[str | None, str]] = {}
        self._processes: dict[Process, str] = {}
        for table, fields in model.tables.items():
            self._enter(table, [field.name for field in fields])
        for relationship in model.relationships:
            for end in (*relationship.sources, relationship.target):
                self._enter(end.table, [] if relationship.type == "call" else [end.column])
            if relationship.process not in self._processes:
                self._processes[relationship.process] = next(self._ids)
                if relationship.process.procedure:
                    self._enter(relationship.process.procedure, [])
        self._numbered = list(zip(model.relationships, self._ids, strict=False))

    def _enter(self, table: Table, columns: Sequence[str | None]) -> None:
        if table not in self._tables:
            self._tables[table], self._columns[table] = next(self._ids), {}
        for column in columns:
            if column not in self._columns[table]:
                self._columns[table][column] = next(self._ids)

    def _path(self, table: Table) -> tuple[tuple[tuple[str, str], ...], str]:
        """Return the containers that a table lies in, as (list, name) pairs, and the table's own name."""
        lists = ["databases"] * self._vendor.catalogs + ["schemas"] * self._vendor.schemas
        *containers, own = names.split(table.name, len(lists))
        return (("servers", names.server_name(table.namespace)), *zip(lists, containers, strict=True)), own

    def summary(self) -> Json:
        paths = {self._path(table)[0] for table in self._tables}
        containers = {path[:end] for path in paths for end in range(1, len(path) + 1)}
        named = Counter(path[-1][0] for path in containers if path[-1][1] != names.DEFAULT)
        types = Counter(table.type for table in self._tables)
        busiest = Counter(
            table
            for relationship in self._model.relationships
            for table in dict.fromkeys(end.table for end in (relationship.target, *relationship.sources))
            if table.type in ("table", "view")
        )
        return {
            "database": named["databases"],
            "schema": named["schemas"],
            "table": types["table"],
            "view": types["view"],
            "column": sum(len(columns) - (None in columns) for columns in self._columns.values()),
            "relationship": len(self._model.relationships),
            "process": len(self._processes),
            "mostRelationTables": [{"table": table.name} for table, _ in busiest.most_common(3)],
        }

    def servers(self, detailed: bool) -> Json:
        vendor = self._vendor
        about = {
            "dbVendor": vendor.name,
            "supportsCatalogs": vendor.catalogs,
            "supportsSchemas": vendor.schemas,
        }
        top: dict[str, Json] = {"servers": []}
        made: dict[object, dict[str, Json]] = {}

        def add(table: Table, list_name: str, entry: Json) -> None:
            container, path = top, self._path(table)[0]
            for depth, (inner, name) in enumerate(path, 1):
                if path[:depth] not in made:
                    made[path[:depth]] = {"name": name, **(about if depth == 1 else {})}
                    container.setdefault(inner, []).append(made[path[:depth]])
                container = made[path[:depth]]
            container.setdefault(list_name, []).append(entry)

        for table in self._tables:
            add(table, _LISTS.get(table.type, "others"), self._table(table, detailed))
        for number, process in enumerate(self._processes if detailed else (), 1):
            add(process.home, "processes", self._process(process, number))
        return top["servers"]

    def _table(self, table: Table, detailed: bool) -> Json:
        types = {field.name: field.data_type for field in self._model.tables.get(table, ())}
        columns = [
            {"id": number, "name": names.ROWS, "source": "system", "uiVisible": False}
            if column is None
            else without_nulls({"id": number, "name": names.quote(column), "dataType": types.get(column)})
            for column, number in self._columns[table].items()
        ]
        entry = {"id": self._tables[table], "name": self._path(table)[1], "displayName": table.name}
        return {**entry, "type": table.type, **({"columns": columns} if detailed else {})}

    def _process(self, process: Process, number: int) -> Json:
        procedure = process.procedure
        return without_nulls(
            {
                "id": self._processes[process],
                "name": f"Query {process.effect.replace('_', ' ').title()}-{number}",
                "procedureName": procedure.name if procedure else names.BATCH,
                "procedureId": procedure and self._tables[procedure],
                "queryHashId": process.sql and md5(process.sql.encode(), usedforsecurity=False).hexdigest(),
                "coordinates": coordinates([process.span]),
                "headwater": without_nulls(
                    {"capture": process.capture, "columnsKnown": process.columns_known, "sql": process.sql}
                ),
            }
        )

    def relationships(self) -> list[Json]:
        return [self._relationship(relationship, number) for relationship, number in self._numbered]

    def _relationship(self, relationship: Relationship, number: str) -> Json:
        if relationship.type == "call":
            caller, *callees = (
                without_nulls(
                    {"id": self._tables[e.table], "name": e.table.name, "type": e.table.type}
                    | {"coordinates": coordinates(e.spans)}
                )
                for e in (relationship.target, *relationship.sources)
            )
            ends = {"caller": caller, "callees": callees}
        else:
            ends = {
                "target": self._element(relationship.target),
                "sources": list(map(self._element, relationship.sources)),
            }
        about = {
            "id": number,
            "type": relationship.type,
            "effectType": relationship.process.effect,
            "function": relationship.function,
        }
        return without_nulls({**about, **ends, "processId": self._processes[relationship.process]})

    def _element(self, end: End) -> Json:
        return without_nulls(
            {
                "id": self._columns[end.table][end.column],
                "column": _column_name(end.column),
                "parentId": self._tables[end.table],
                "parentName": end.table.name,
                "clauseType": next((name for flow, name in names.CLAUSES.items() if flow in end.flows), None),
                "transforms": [{"type": "expression", "code": end.expression}] if end.expression else None,
                "coordinates": coordinates(end.spans),
                "flows": sorted(end.flows) or None,
            }
        )

    def graph(self) -> Json:
        heights = {t: _HEADING_HEIGHT + _COLUMN_HEIGHT * len(columns) for t, columns in self._columns.items()}
        flowing = [
            (source.table, relationship.target.table)
            for relationship in self._model.relationships
            for source in relationship.sources
            if relationship.type != "join"
        ]
        positions = lay_out(list(self._tables), flowing, heights=heights)
        keys: dict[str, str] = {}
        tables = []
        for index, (table, number) in enumerate(self._tables.items()):
            keys[number], (x, y) = f"n{index}", positions[table]
            columns = []
            for row, (column, column_id) in enumerate(self._columns[table].items()):
                keys[column_id] = f"n{index}::n{row}"
                label = _label(names.ROWS if column is None else column, _COLUMN_HEIGHT)
                box = {"x": x, "y": y + _HEADING_HEIGHT + row * _COLUMN_HEIGHT, "height": _COLUMN_HEIGHT}
                columns.append({"id": keys[column_id], "label": label, "width": CARD_WIDTH, **box})
            box = {"x": x, "y": y, "width": CARD_WIDTH, "height": heights[table]}
            label = _label(table.name, _HEADING_HEIGHT)
            tables.append({"id": keys[number], "label": label, **box, "columns": columns})

        edges: list[Json] = []
        relationship_ids = {}
        for relationship, number in self._numbered:
            target, *sources = (
                keys[
                    self._tables[e.table] if relationship.type == "call" else self._columns[e.table][e.column]
                ]
                for e in (relationship.target, *relationship.sources)
            )
            for source in sources:
                relationship_ids[f"e{len(edges)}"] = [number, relationship.type]
                edges.append({"id": f"e{len(edges)}", "sourceId": source, "targetId": target})
        return {
            "elements": {"tables": tables, "edges": edges},
            "tooltip": {},
            # SQLFlow's documentation uses both names.
            "relationshipIdMap": relationship_ids,
            "relationIdMap": relationship_ids,
            "listIdMap": {key: [number] for number, key in keys.items()},
        }
