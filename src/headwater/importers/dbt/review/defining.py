"""The definitions of each node on both sides."""

from collections.abc import Callable
from dataclasses import replace

from headwater.importers.dbt.project import Node, NodeKind
from headwater.importers.dbt.review import seeds
from headwater.importers.dbt.review.consumers import consumer, subject_of
from headwater.importers.dbt.review.differences import edited_overrides
from headwater.importers.dbt.review.hooks import SideHooks, hook_sides
from headwater.importers.dbt.review.influences import Jinja
from headwater.importers.dbt.review.models import (
    functions_stamp,
    settings_check,
    with_queries,
    with_query,
    with_rules,
    without_query,
)
from headwater.importers.dbt.review.pairing import Pairing
from headwater.importers.dbt.review.queries import NOT_COMPILED
from headwater.importers.dbt.review.settings import deciding_rows, stamp
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.review.definitions import Definition

_OVERRIDE = "dbt calls this macro by itself, so the edit may change where or how any model is built. Check it by hand."
_ASKS = (
    "Its SQL is made from what the warehouse answers about an input that changes. Review the manifest of a "
    "`dbt build` that had both, or check it by hand."
)

_Both = tuple[list[Definition], list[Definition]]


def definitions(pairing: Pairing) -> _Both:
    """Return the definitions of the base and of the head."""
    builder = _Builder(pairing)
    base: list[Definition] = []
    head: list[Definition] = []
    for key in dict.fromkeys((*pairing.head.project.nodes, *pairing.base.project.nodes)):
        before, after = builder.of_node(key)
        base += before
        head += after
    for name in edited_overrides(pairing.base, pairing.head, pairing.macros):
        target = AssetName(AssetKind.PIPELINE, pairing.head.relations.namespace, name)
        base.append(Definition(f"macro {name}", target=target))
        head.append(Definition(f"macro {name}", target=target, doubt=_OVERRIDE))
    return base, head


class _Builder:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._base, self._head = pairing, pairing.base, pairing.head
        self._namespace = pairing.head.relations.namespace
        self._hooks = SideHooks(self._base), SideHooks(self._head)
        self._owners = [self._owners_of(side) for side in (self._base, self._head)]

    @staticmethod
    def _owners_of(side: Jinja) -> dict[str, str]:
        """Return the node that stands for each table. A source may be a table that another node stands for."""
        nodes = [(key, node) for key, node in sorted(side.project.nodes.items()) if node.is_relation]
        nodes.sort(key=lambda pair: pair[1].kind is not NodeKind.SOURCE)
        return {node.name.casefold(): key for key, node in nodes}

    def of_node(self, key: str) -> _Both:
        old, new = self._base.project.nodes.get(key), self._head.project.nodes.get(key)
        node, is_reached = new or self._base.project.nodes[key], key in self._pairing.reached
        if node.kind is NodeKind.SOURCE:
            return self._source(key, old, new)
        if node.kind is NodeKind.SEED:
            before, after = self._seed(key, old, new)
        elif node.is_built:
            before, after = self._built(key, old, new)
        elif node.is_operation:
            before, after = [], []
        else:
            return self._consumer(key, old, new) if is_reached and new else ([], [])
        if not (is_reached or node.is_operation):
            return before, after
        hooks_before, hooks_after, doubt = hook_sides(key, *self._hooks, self._pairing.variables)
        if doubt and node.is_operation:
            target = subject_of(key, self._head if new else self._base)
            before, after = [Definition(key, target=target)], [Definition(key, target=target, file=node.file)]
        if doubt and after:
            after[0] = replace(after[0], doubt=after[0].doubt or doubt)
        checks = (
            self._each(old, new, lambda side: settings_check(key, side))
            if new and node.is_relation
            else ([], [])
        )
        return before + hooks_before + checks[0], after + hooks_after + checks[1]

    def _source(self, key: str, old: Node | None, new: Node | None) -> _Both:
        """dbt neither makes nor drops a source's table, so both sides have each table that either names."""
        before, after = [], []
        for name in dict.fromkeys(node.name.casefold() for node in (old, new) if node and node.is_relation):
            keys = [owners.get(name) for owners in self._owners]
            nodes = [
                side.project.nodes[own]
                for side, own in zip((self._base, self._head), keys, strict=True)
                if own
            ]
            first, second = seeds.source_sides(f"source {name}", nodes[0], nodes[-1], self._namespace)
            before += [first] if key == (keys[0] or keys[1]) else []
            after += [second] if key == (keys[1] or keys[0]) else []
        return before, after

    def _seed(self, key: str, old: Node | None, new: Node | None) -> _Both:
        projects = [side.project for side in (self._head, self._base) if key in side.project.nodes]
        if not (old and new):
            seed = seeds.with_header(seeds.plain(key, projects[0].nodes[key], self._namespace), *projects)
            return self._each(old, new, lambda side: [seed])
        before, after = seeds.seed_sides(key, self._base.project, self._head.project, self._namespace)
        if before.rows_stamp == after.rows_stamp == "" and key in self._pairing.upstream:
            before, after = (seeds.with_header(seed, *projects) for seed in (before, after))
        return [before], [after]

    def _each(self, old: Node | None, new: Node | None, define: Callable[[Jinja], list[Definition]]) -> _Both:
        return define(self._base) if old else [], define(self._head) if new else []

    def _consumer(self, key: str, old: Node | None, new: Node) -> _Both:
        if new.language == "sql" and new.kind in (NodeKind.TEST, NodeKind.ANALYSIS):
            was = old and (old.sql or (None if key in self._pairing.edited else new.sql))
            now = new.sql or (None if key in self._pairing.edited else was)
            if now:
                before = [with_query(key, self._base, was, new.file)] if was else []
                return before, [with_query(key, self._head, now, new.file)]
        return self._each(old, new, lambda side: [consumer(key, side)])

    def _built(self, key: str, old: Node | None, new: Node | None) -> _Both:
        node = new or self._base.project.nodes[key]
        is_edited = key in self._pairing.edited
        if node.language != "sql" or (old and old.language != "sql"):
            before, after = self._each(old, new, lambda side: self._foreign(key, side, node.file))
        elif new is None or not (is_edited or self._pairing.needs_alignment(key)):
            sql = (old and old.sql) or node.sql
            return self._each(old, new, lambda side: [self._as_compiled(key, side, sql, node.file)])
        else:
            before, after = self._aligned(key, old, new)
        keeps_table = bool(old and new and old.is_incremental and new.is_incremental and old.name == new.name)
        for found, own in ((before, old), (after, new)):
            if own and found[0].script:
                found[0] = with_rules(found[0], own, keeps_table)
        if old and new:
            settings = deciding_rows(old, new)
            for found, side, own in ((before, self._base, old), (after, self._head, new)):
                rows = found[0].rows_stamp + stamp(own, settings) + functions_stamp(key, side)
                found[0] = replace(found[0], rows_stamp=rows)
        return before, after

    def _as_compiled(self, key: str, side: Jinja, sql: str | None, file: str | None) -> Definition:
        return with_query(key, side, sql, file) if sql else without_query(key, side, NOT_COMPILED, file)

    def _foreign(self, key: str, side: Jinja, file: str | None) -> list[Definition]:
        """Return the definition of a model that on one side at least is not in SQL."""
        node = side.project.nodes[key]
        if node.language == "sql":
            return [self._as_compiled(key, side, node.sql, file)]
        doubt = (
            f"It is written in {node.language.capitalize()}, which a review does not read. Check it by hand."
        )
        return [replace(without_query(key, side, doubt, file), rows_stamp=node.raw_sql)]

    def _aligned(self, key: str, old: Node | None, new: Node) -> _Both:
        aligned = self._pairing.aligned(key)
        both = (aligned.base, aligned.head)
        has_later = any(queries.later not in (None, queries.first) for queries in both)
        is_stale = old is not None and self._pairing.has_stale_answers(key)
        doubt = _ASKS if is_stale else aligned.doubt
        found: list[list[Definition]] = []
        for side, hooks, queries, node in zip(
            (self._base, self._head), self._hooks, both, (old, new), strict=True
        ):
            if node is None:
                found.append([])
            elif is_stale or not (sql := queries.first or queries.later):
                found.append([without_query(key, side, doubt or NOT_COMPILED, new.file)])
            else:
                prelude = hooks.prelude(key, sql)
                first, later = (text and prelude + text for text in (queries.first, queries.later))
                found.append(
                    with_queries(key, side, replace(queries, first=first, later=later), new.file, has_later)
                )
        before, after = found
        after[0] = replace(after[0], doubt=doubt)
        if key in self._pairing.differing and before and before[0] == after[0] and doubt:
            before[0] = replace(before[0], doubt=None)
        return before, after
