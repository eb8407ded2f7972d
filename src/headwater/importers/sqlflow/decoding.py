"""Reading SQLFlow's JSON. Result sets and functions are seen through, so edges join what is stored."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from headwater.formats.documents import parse
from headwater.importers.sqlflow import shapes
from headwater.importers.sqlflow.objects import ObjectIndex
from headwater.importers.sqlflow.routes import Routes
from headwater.importers.sqlflow.shapes import Element, Relationship
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.interchange import ImportedLineage
from headwater.model.lineage.reports import (
    BlindSpot,
    Capture,
    ColumnFlow,
    Derivation,
    Flow,
    Mention,
    Problem,
    Reference,
)
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

_EXPECTED = "SQLFlow's JSON model"
# Into values, into rows or their number (twice), and into a CASE's condition.
_FLOW_TYPES = ("fdd", "fdr", "frd", "fddi")
# These statements take every column along, and SQLFlow joins only the two tables' rows for them.
_WHOLE_TABLE_EFFECTS = ("rename_table", "swap_table", "like_table", "clone_table")
_ORPHAN_ERROR = re.compile(r"orphan column(?:\(\d+\))?(?: near:)? *\[?([^\s(\]]+)", re.IGNORECASE)

_NO_FILTERS = (
    "The file says nothing of filters and joins, so any column of an input may affect the target. "
    "Export it from SQLFlow with showRelationType=fdd,fdr."
)
_ORPHAN = (
    "SQLFlow could not tell which table a column is in. Give it the tables' definitions, and export again."
)
_NO_LINEAGE = (
    "No relationship in the file leads from one table or view into another, so it gives no lineage. "
    "Export statements that write, such as INSERT or CREATE VIEW."
)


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
    return _Reader(parse(shapes.Payload, document, origin, _EXPECTED), origin, namespace).read()


class _Reader:
    def __init__(self, payload: shapes.Payload, origin: str, namespace: str) -> None:
        self._payload, self._origin = payload, origin
        self._objects = ObjectIndex(payload, namespace)
        self._by_role: dict[str, list[Relationship]] = defaultdict(list)
        for relationship in payload.relationships:
            self._by_role[self._role(relationship)].append(relationship)
        self._routes = Routes(self._by_role["flow"], self._objects)
        self._guessed = {
            self._last_part(found)
            for error in payload.errors
            for found in _ORPHAN_ERROR.findall(error.error_message)
        }
        """The columns that SQLFlow has put into some table without knowing that they are there."""

    @staticmethod
    def _last_part(name: str) -> str:
        return name.rpartition(".")[2].strip('"`[]').casefold()

    def _role(self, relationship: Relationship) -> str:
        """What a relationship is to us: a call, a flow, a join, a key, or unread."""
        if relationship.caller:
            return "call"
        if not (relationship.target and self._objects.is_known(relationship.target)):
            return "unread"
        if "sources" not in relationship.model_fields_set:
            return "unread"
        if relationship.type == "er" or relationship.effect_type == "foreign_key":
            return "key"
        return (
            "flow"
            if relationship.type in _FLOW_TYPES
            else "join"
            if relationship.type == "join"
            else "unread"
        )

    def read(self) -> ImportedLineage:
        objects = self._objects
        flowing = list(self._flows())
        if not self._tells_of_rows():
            flowing = [self._unsure(derivation, _NO_FILTERS) for derivation in flowing]
        derivations = [*self._calls(), *flowing, *self._unread_writes()]
        references = list(dict.fromkeys(self._keys()))
        messages = [f"SQLFlow reports: {error.error_message}" for error in self._payload.errors]
        unread = Counter(relationship.type for relationship in self._by_role["unread"])
        messages += (
            f"{plural(count, 'relationship')} left out. {_unread(kind)}" for kind, count in unread.items()
        )
        messages += (problem.message for derivation in flowing for problem in derivation.problems)
        if not (derivations or references or unread) and (objects.foreign or self._payload.relationships):
            messages.append(_NO_LINEAGE)
        problems = [Problem(message, file=self._origin) for message in dict.fromkeys(messages)]
        return ImportedLineage(
            self._origin,
            objects.facts,
            derivations,
            problems,
            objects.foreign,
            references,
            self._blind_spots(),
        )

    def _tells_of_rows(self) -> bool:
        """Whether the file was exported with the relationships of filters and joins, which by default it is not."""
        objects = self._objects
        return not objects.foreign or any(
            relationship.type in ("fdr", "frd")
            or (
                relationship.target
                and relationship.target.column
                and objects.is_rows(relationship.target)
                and any(map(objects.column, relationship.sources))
            )
            for relationship in self._by_role["flow"]
        )

    def _calls(self) -> Iterator[Derivation]:
        for call in self._by_role["call"]:
            caller, *callees = (
                element and self._objects.find(element.id, element.name, AssetKind.PIPELINE)
                for element in (call.caller, *call.callees)
            )
            if caller:
                yield from (self._derivation(call, caller, callee) for callee in callees if callee)

    def _flows(self) -> Iterator[Derivation]:
        objects = self._objects
        written: dict[str, dict[AssetName, list[Relationship]]] = defaultdict(lambda: defaultdict(list))
        for relationship in self._by_role["flow"]:
            if relationship.target and (target := objects.owner(relationship.target)):
                written[relationship.process_id][target].append(relationship)
                yield from self._flows_into(relationship, relationship.target, target)
        for targets in written.values():
            for target, writing in targets.items():
                if objects.foreign and (mentions := tuple(dict.fromkeys(self._routes.mentions(writing)))):
                    yield replace(self._derivation(writing[0], target, None), references=mentions)
        # A join relates two columns that are read. It decides the rows of whatever its process writes.
        for join in self._by_role["join"]:
            for element in (join.target, *join.sources) if join.target and join.process_id else ():
                if (
                    (joined := objects.owner(element))
                    and (read := objects.column(element))
                    and not element.flows
                ):
                    flow = ColumnFlow(joined, read, None, frozenset({Flow.JOIN}))
                    for target, writing in written[join.process_id].items():
                        yield self._derivation(writing[0], target, joined, flow)

    def _flows_into(
        self, relationship: Relationship, end: Element, target: AssetName
    ) -> Iterator[Derivation]:
        objects = self._objects
        column = objects.column(end)
        for element, route in self._routes.sources(relationship, to_rows=column is None):
            source, read = objects.owner(element), objects.column(element)
            if source is None:
                cause = _ORPHAN if objects.is_orphan(element) else _unread(relationship.type)
                yield self._unsure(self._derivation(relationship, target, None), cause)
                continue
            into = None if route.to_rows else column
            flow = (
                ColumnFlow(source, read, into, route.flows, route.function, route.expression)
                if read
                else None
            )
            vague = {"*", ""} & {
                element.column,
                end.column,
            } or relationship.effect_type in _WHOLE_TABLE_EFFECTS
            derivation = self._derivation(relationship, target, source, flow, known=not vague)
            yield (
                self._unsure(derivation, _ORPHAN) if read and read.casefold() in self._guessed else derivation
            )

    def _keys(self) -> Iterator[Reference]:
        """A foreign key leads from the column that it points to, into the table that holds it."""
        for key in self._by_role["key"]:
            if holder := key.target and self._objects.owner(key.target):
                yield from (Reference(holder, named) for named in self._mentions(key.sources))

    def _mentions(self, elements: Sequence[Element]) -> list[Mention]:
        objects = self._objects
        return [
            Mention(owner, objects.column(element))
            for element in elements
            if (owner := objects.owner(element))
        ]

    def _unread_writes(self) -> Iterator[Derivation]:
        for relationship in self._by_role["unread"]:
            if target := relationship.target and self._objects.owner(relationship.target):
                yield self._unsure(self._derivation(relationship, target, None), _unread(relationship.type))

    def _blind_spots(self) -> list[BlindSpot]:
        read: dict[str, list[Relationship]] = defaultdict(list)
        for relationship in self._by_role["unread"]:
            read[relationship.type].append(relationship)
        return [
            BlindSpot(_unread(kind), mentions)
            for kind, relationships in read.items()
            if (mentions := tuple(dict.fromkeys(self._routes.mentions(relationships))))
        ]

    def _unsure(self, derivation: Derivation, cause: str) -> Derivation:
        problems = (*derivation.problems, Problem(cause, file=self._origin))
        return replace(derivation, columns_known=False, problems=problems)

    def _derivation(
        self,
        relationship: Relationship,
        target: AssetName,
        source: AssetName | None,
        flow: ColumnFlow | None = None,
        known: bool = True,
    ) -> Derivation:
        process = self._objects.processes.get(relationship.process_id) or shapes.Process()
        pipeline = self._objects.find(process.procedure_id, process.procedure_name, AssetKind.PIPELINE)
        if exact := process.headwater:
            capture, known = exact.capture, exact.columns_known
        elif pipeline or relationship.caller:
            capture = Capture.PIPELINE
        else:
            capture = Capture.VIEW if relationship.effect_type == "create_view" else Capture.QUERY
        inputs, flows = (source,) if source else (), (flow,) if flow else ()
        return Derivation(
            capture, self._origin, target, inputs, flows, known, pipeline, exact.sql if exact else None
        )


def _unread(kind: str) -> str:
    if kind in (*_FLOW_TYPES, "join", "er"):
        return f"An end of a relationship of the type {kind!r} is missing, or names no table. Export the file again."
    return f"Relationships of the type {kind[:40]!r} are not understood. Export the types fdd, fdr and join."
