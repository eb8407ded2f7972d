"""Reading SQLFlow's JSON. Result sets and functions are seen through, so edges join what is stored."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from headwater.formats.documents import parse
from headwater.importers.sqlflow import names, shapes
from headwater.importers.sqlflow.shapes import Element, Relationship
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.interchange import ImportedLineage
from headwater.model.lineage.reports import ROW_FLOWS, AssetFacts, Capture, ColumnFlow, Derivation, Flow
from headwater.model.syncs.tables import Json

_CLAUSE_FLOWS = {name.replace("_", ""): flow for flow, name in names.CLAUSES.items()} | {"join": Flow.JOIN}
_GENERATED_NAME = re.compile(r"(RS|RESULT_OF_.*|[A-Z]+-[A-Z]+)-\d+|SQL_CONSTANTS")
_EXPECTED = "SQLFlow's JSON model"


def read_sqlflow(document: Json, origin: str, namespace: str) -> ImportedLineage:
    """Read lineage from SQLFlow's JSON: a whole response, its `data`, or only `sqlflow`.

    `namespace` is that of the default server.
    """
    for wrapper in ("data", "sqlflow"):
        match document:
            case {"mode": "summary"}:
                raise HeadwaterError(
                    f"{origin} is in summary mode, which holds no lineage. Export it with a higher relation limit."
                )
            case dict() if wrapper in document:
                document = document[wrapper]
    payload = parse(shapes.Payload, document, origin, _EXPECTED)
    reader = _Reader(payload, origin, namespace)
    derivations = list(reader.derivations())
    return ImportedLineage(origin, reader.facts, derivations, sql_names=reader.foreign)


class _Route(NamedTuple):
    """How a column reaches the one that a walk started from."""

    flows: frozenset[Flow]
    function: str | None
    expression: str | None
    to_rows: bool


class _Reader:
    def __init__(self, payload: shapes.Payload, origin: str, namespace: str) -> None:
        self._relationships, self._origin, self._namespace = payload.relationships, origin, namespace
        self.foreign = payload.dbobjs.created_by != names.CREATOR
        self.facts: list[AssetFacts] = []
        self._by_id: dict[str, AssetName | None] = {}
        self._by_name: dict[tuple[bool, str], AssetName | None] = {}
        self._spellings: dict[tuple[AssetName | None, str], str] = {}
        self._processes: dict[str, shapes.Process] = {}
        for server in payload.dbobjs.servers:
            default = server.name.upper() in ("", names.DEFAULT_SERVER)
            self._index(server, namespace if default else names.unquote(server.name), ())
        self._into: dict[tuple[str, str], list[Relationship]] = defaultdict(list)
        for relationship in self._relationships:
            if (
                relationship.target
                and relationship.type in ("fdd", "fdr")
                and self._owner(relationship.target) is None
            ):
                self._into[_key(relationship.target)].append(relationship)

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
                name = names.join(path, entry.name)
                batch = self.foreign and kind is AssetKind.PIPELINE and entry.name == names.BATCH
                stored = entry.type not in ("constantTable", "pseudoTable") and not batch
                asset = AssetName(kind, namespace, name) if kind and stored else None
                if asset:
                    self.facts.append(AssetFacts(asset, dataset_type))
                for column in (names.unquote(listed.name) for listed in entry.columns):
                    self._spellings.setdefault((asset, column.casefold()), column)
                if entry.id:
                    self._by_id[entry.id] = asset
                self._by_name[kind is AssetKind.PIPELINE, name.casefold()] = asset
                self._by_name.setdefault((kind is AssetKind.PIPELINE, entry.name.casefold()), asset)
        self._processes |= {process.id: process for process in container.processes if process.id}
        for inner in (*container.databases, *container.schemas, *container.packages):
            self._index(inner, namespace, (*path, inner.name))

    def _find(self, number: str, name: str, kind: AssetKind) -> AssetName | None:
        """Return the asset with this id, or None for what is not stored, such as a result set.

        What `dbobjs` does not list goes by its name.
        """
        if number in self._by_id:
            return self._by_id[number]
        if not name or name == names.BATCH or _GENERATED_NAME.fullmatch(name):
            return None
        key = (kind is AssetKind.PIPELINE, name.casefold())
        return self._by_name.setdefault(key, AssetName(kind, self._namespace, names.unquote(name)))

    def _owner(self, element: Element) -> AssetName | None:
        return self._find(element.parent_id, element.parent_name, AssetKind.DATASET)

    def _column(self, element: Element) -> str | None:
        """Return an element's column as `dbobjs` spells it, or None for the rows or `*`.

        Relationships repeat whichever letter case each statement used.
        """
        if element.column in ("", names.ROWS, "*"):
            return None
        name = names.unquote(element.column)
        if not self.foreign:
            return name
        return self._spellings.setdefault((self._owner(element), name.casefold()), name)

    def derivations(self) -> Iterator[Derivation]:
        written: dict[str, dict[AssetName, Relationship]] = defaultdict(dict)
        for relationship in self._relationships:
            if relationship.caller and (
                caller := self._find(relationship.caller.id, relationship.caller.name, AssetKind.PIPELINE)
            ):
                for element in relationship.callees:
                    if callee := self._find(element.id, element.name, AssetKind.PIPELINE):
                        yield self._derivation(relationship, caller, callee, None, known=True)
            elif (
                relationship.type in ("fdd", "fdr")
                and relationship.target
                and (target := self._owner(relationship.target))
            ):
                written[relationship.process_id].setdefault(target, relationship)
                column = self._column(relationship.target)
                for source, element, route in self._stored_sources(relationship, to_rows=column is None):
                    read = self._column(element)
                    into = None if route.to_rows else column
                    flow = (
                        ColumnFlow(source, read, into, route.flows, route.function, route.expression)
                        if read
                        else None
                    )
                    vague = "*" in (element.column, relationship.target.column)
                    yield self._derivation(relationship, target, source, flow, known=not vague)
        # A join relates two columns that are read. It decides the rows of whatever its process writes.
        for relationship in self._relationships:
            if relationship.type == "join" and relationship.target and relationship.process_id:
                for element in (relationship.target, *relationship.sources):
                    if (
                        (joined := self._owner(element))
                        and (read := self._column(element))
                        and not element.flows
                    ):
                        flow = ColumnFlow(joined, read, None, frozenset({Flow.JOIN}))
                        for target, writing in written[relationship.process_id].items():
                            yield self._derivation(writing, target, joined, flow, known=True)

    def _stored_sources(
        self, start: Relationship, to_rows: bool
    ) -> Iterator[tuple[AssetName, Element, _Route]]:
        """Walk back from a relationship through result sets, and yield each stored source with its route."""
        waiting = [(start, _Route(frozenset(), None, None, to_rows))]
        seen: set[tuple[object, ...]] = set()
        while waiting:
            relationship, outer = waiting.pop()
            for element in relationship.sources:
                route = _extend(outer, relationship, element)
                if source := self._owner(element):
                    yield source, element, route
                    continue
                # What decides a result set's rows also decides those of whatever reads it.
                rows = (_key(element)[0], names.ROWS), _Route(frozenset(), None, None, True)
                for key, onward in ((_key(element), route), rows):
                    if (visit := (key, onward.flows, onward.to_rows)) not in seen:
                        seen.add(visit)
                        waiting += [(producer, onward) for producer in self._into.get(key, ())]

    def _derivation(
        self,
        relationship: Relationship,
        target: AssetName,
        source: AssetName,
        flow: ColumnFlow | None,
        known: bool,
    ) -> Derivation:
        process = self._processes.get(relationship.process_id) or shapes.Process()
        pipeline = self._find(process.procedure_id, process.procedure_name, AssetKind.PIPELINE)
        if exact := process.headwater:
            capture, known = exact.capture, exact.columns_known
        elif pipeline or relationship.caller:
            capture = Capture.PIPELINE
        else:
            capture = Capture.VIEW if relationship.effect_type == "create_view" else Capture.QUERY
        flows = (flow,) if flow else ()
        return Derivation(
            capture, self._origin, target, (source,), flows, known, pipeline, exact.sql if exact else None
        )


def _key(element: Element) -> tuple[str, str]:
    """Return the key of an element's column. It uses the id if there is one: a result set may repeat a name."""
    own = names.ROWS if element.column == names.ROWS else element.id or element.column.casefold()
    return element.parent_id or element.parent_name, own


def _extend(outer: _Route, relationship: Relationship, element: Element) -> _Route:
    """Extend a route one step back, to a source of the relationship."""
    expression = outer.expression or next(
        (transform.code for transform in element.transforms if transform.code), None
    )
    if element.flows:
        return _Route(frozenset(element.flows), relationship.function, expression, outer.to_rows)
    function = outer.function or relationship.function
    if not function and relationship.effect_type == "function" and relationship.target:
        function = relationship.target.column.upper()
    clause = _CLAUSE_FLOWS.get(element.clause_type.replace("_", "").lower())
    if outer.to_rows or (relationship.type == "fdr" and clause):
        flows = outer.flows & ROW_FLOWS if clause is None else frozenset({clause})
        return _Route(flows or frozenset({Flow.FILTER}), None, None, True)
    if relationship.type == "fdr" or Flow.CONDITIONAL in outer.flows:
        return _Route(frozenset({Flow.CONDITIONAL}), function, expression, False)
    # Without a function it may still be arithmetic, which SQLFlow does not tell from a copy.
    return _Route(
        frozenset({Flow.TRANSFORMATION if function else Flow.UNSPECIFIED}), function, expression, False
    )
