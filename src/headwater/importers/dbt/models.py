"""The derivation and the columns of one model or snapshot."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from headwater.analysis.binding.values import COMPOSED
from headwater.analysis.effects import Columns
from headwater.importers.dbt.findings import Findings, Reach
from headwater.importers.dbt.jinja.rendering import Renderer
from headwater.importers.dbt.model_jinja import with_other_branches
from headwater.importers.dbt.project import Node, Project
from headwater.importers.dbt.relations import CTE, Relations
from headwater.model.catalog.names import AssetName, words
from headwater.model.lineage.reports import (
    BlindSpot,
    Capture,
    ColumnFlow,
    Derivation,
    Flow,
    Problem,
    SchemaField,
)
from headwater.model.lineage.sql import CompiledSql

_COMPILE = "Run `dbt compile` or `dbt docs generate`, then import again."


class Models:
    """`remembered` is the `compiled` of the last import."""

    def __init__(
        self,
        project: Project,
        relations: Relations,
        renderer: Renderer,
        findings: Findings,
        remembered: Mapping[AssetName, CompiledSql],
    ) -> None:
        self._project, self._relations, self._renderer = project, relations, renderer
        self._findings, self._remembered = findings, remembered
        self.compiled: dict[AssetName, CompiledSql] = {}

    def analyze(self, key: str, reach: Reach, prelude: Sequence[str]) -> tuple[Derivation, Columns]:
        """Return a model's derivation and columns. `prelude` makes the temporary tables that it may read."""
        node, name = self._project.nodes[key], self._relations.names[key]

        def problem(message: str) -> Problem:
            return Problem(f"{node.name} {message}", file=node.file)

        def without_columns(message: str) -> tuple[Derivation, Columns]:
            return Derivation(Capture.DBT, "", name, (), problems=(problem(message),)), node.columns

        if node.language != "sql":
            return without_columns(f"is in {node.language}, not SQL. Add its column edges by hand.")
        checksums = [node.checksum, *(ephemeral.checksum for ephemeral in reach.ephemerals.values())]
        fingerprint = hashlib.sha256(
            repr([checksums, sorted(r.name for r in reach.relations)]).encode()
        ).hexdigest()
        sql = _with_ephemerals(node.sql, reach.ephemerals.values())
        compiled = CompiledSql(sql, fingerprint) if sql else self._remembered.get(name)
        if compiled is None:
            return without_columns(f"has no compiled SQL, so only its input tables are known. {_COMPILE}")
        self.compiled[name] = compiled
        derivation, columns = self._query(key, compiled.sql, reach, "".join(f"{sql}\n;\n" for sql in prelude))
        if compiled.fingerprint != fingerprint:
            doubt = problem(
                f"has changed and has no compiled SQL: its column lineage is unverified. {_COMPILE}"
            )
            self._relations.set_columns(name, node.columns)
            inputs = (name, *reach.relations)
            derivation = replace(
                derivation,
                inputs=(),
                columns=tuple(flow for flow in derivation.columns if flow.source in inputs),
                references=tuple(mention for mention in derivation.references if mention.dataset in inputs),
                counted_rows=tuple(rows for rows in derivation.counted_rows if rows.source in inputs),
                constant_columns=(),
            )
            return replace(derivation, columns_known=False, problems=(doubt,)), node.columns
        if not sql:
            self._findings.problems[
                problem("has no compiled SQL. It has not changed, so its lineage stays.")
            ] = None
        return derivation, columns

    def _query(self, key: str, sql: str, reach: Reach, prelude: str) -> tuple[Derivation, Columns]:
        relations = self._relations
        node, name = self._project.nodes[key], relations.names[key]
        # An incremental model reads itself, and its columns are only known after a first pass.
        for _ in range(2):
            derivation, selected = relations.define(name, prelude + sql, node)
            columns = _all_columns(node, selected, relations.stored.get(name.name))
            relations.set_columns(name, columns)
            if name not in derivation.inputs:
                break

        def define(other: str) -> Derivation | None:
            whole = _with_ephemerals(other, reach.ephemerals.values())
            found, others = relations.define(name, prelude + whole, node) if whole else (None, None)
            return found if _names(others) == _names(selected) else None

        if node.is_incremental and node.raw_sql:
            derivation = with_other_branches(
                derivation, key, node, sql, reach, relations, self._renderer, define
            )
        derivation = replace(derivation, columns=_with_bookkeeping(node, derivation.columns))
        self._note_unfilled(node, name, selected, columns)
        return derivation, columns

    def _note_unfilled(self, node: Node, table: AssetName, selected: Columns, columns: Columns) -> None:
        """Tell of the columns that a table keeps although its query no longer selects them.

        Their old rows keep values whose origin is no longer known. One that a post-hook names is left to the hook.
        """
        unfilled = _names(columns) - _names(selected) - {name.casefold() for name in node.added}
        unfilled -= words(" ".join(node.post_hooks))
        if selected is not None and unfilled:
            message = (
                f"{node.name} no longer selects {', '.join(sorted(unfilled))}. Its table keeps that, with no value "
                "in new rows. Select it again, or drop it from the table."
            )
            self._findings.problems[Problem(message, file=node.file)] = None
            spot = BlindSpot(message, (), writes=(table,), written_columns=tuple(sorted(unfilled)))
            self._findings.blind_spots[spot] = None


def _names(columns: Columns) -> set[str]:
    return {column.name.casefold() for column in columns or ()}


def _with_ephemerals(sql: str | None, ephemerals: Iterable[Node]) -> str | None:
    """Return a model's SQL with its ephemeral models as CTEs, or None if the SQL of one is missing.

    dbt puts them in itself, but a manifest can be written before it has.
    """
    if sql is None or CTE not in sql or re.search(rf"(?i){CTE}[^\s(]+\s+as\s*\(", sql):
        return sql
    ctes = []
    for node in ephemerals:
        if node.sql is None:
            return None
        ctes.append(f"{CTE}{node.name} as (\n{node.sql}\n)")
    return f"with {', '.join(ctes)}\nselect * from (\n{sql}\n) as model" if ctes else None


def _all_columns(node: Node, selected: Columns, stored: Columns) -> Columns:
    """Return the columns of a model's table.

    The SQL says which columns there are, since a catalog can be older. The catalog adds spelling and types.
    """
    if selected is None:
        return node.columns
    own = {column.name: column for column in (*selected, *map(SchemaField, node.added))}
    listed = {column.name: column for column in node.columns or ()}
    respelled = {name.casefold(): column for name, column in listed.items() if name not in own}
    columns = [listed.get(name) or respelled.pop(name.casefold(), column) for name, column in own.items()]
    if node.keeps_columns:
        present = {name.casefold() for name in own}
        columns += (
            column for column in node.columns or stored or () if column.name.casefold() not in present
        )
    return tuple(columns)


def _with_bookkeeping(node: Node, flows: Collection[ColumnFlow]) -> tuple[ColumnFlow, ...]:
    """Add what dbt's own statements read: the key that they merge on, and a snapshot's times and checks."""
    uses: list[tuple[Iterable[str] | None, str | None, Flow]] = [
        (node.unique_key, None, Flow.JOIN),
        (node.watched, None, Flow.FILTER),
        *((made, name, Flow.TRANSFORMATION) for name, made in node.added.items()),
    ]
    merged = {(flow.source, flow.source_column, flow.target_column): flow for flow in flows}
    for expressions, into, outer in uses:
        texts = None if expressions is None else [text.casefold().strip('"`') for text in expressions]
        named = None if texts is None else words(" ".join(texts)).union(texts)
        for flow in flows:
            if flow.target_column and (named is None or flow.target_column.casefold() in named):
                key = (flow.source, flow.source_column, into)
                old = merged.get(key, ColumnFlow(*key, frozenset()))
                merged[key] = replace(old, flows=old.flows | {COMPOSED[outer][inner] for inner in flow.flows})
    return tuple(merged.values())
