"""Gives the relations of a project that was compiled for another target the names that they have in production."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from posixpath import dirname

from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.importers.dbt.relations import is_read_elsewhere
from headwater.importers.dbt.review.settings import as_written, follows_target, is_same, settings_of

_DATABASE, _SCHEMA = ("database", "target_database"), ("schema", "target_schema")

_Pair = tuple[Node, Node]


def in_production(base: Project, head: Project) -> dict[str, Node]:
    """Return the nodes of `head`, with each relation where it would be if `head` had the target of `base`."""
    pairs = [
        (old, new)
        for key, new in head.nodes.items()
        if (old := base.nodes.get(key)) and _is_placed(old) and _is_placed(new)
    ]
    by_folder = any(
        macro.name.endswith("generate_schema_name") and ("fqn" in macro.text or "path" in macro.text)
        for macro in head.macros.values()
        if not macro.is_built_in
    )
    places = _Places(pairs, by_folder)
    nodes = dict(head.nodes)
    for key, node in head.nodes.items():
        if _is_placed(node):
            nodes[key] = places.of_built(base.nodes.get(key), node)
    built = {node.name.casefold(): nodes[key] for key, node in head.nodes.items() if _is_placed(node)}
    for key, node in head.nodes.items():
        if node.kind is NodeKind.SOURCE:
            own = built.get(node.name.casefold())
            place = (own.database, own.schema, own.identifier) if own else None
            nodes[key] = _moved(node, *(place or places.of_source(base.nodes.get(key), node)))
        elif not _is_placed(node):
            nodes[key] = replace(node, database=places.database(node))
    return nodes


def _is_placed(node: Node) -> bool:
    """Whether dbt chooses a node's schema."""
    return node.is_built or node.kind in (NodeKind.SEED, NodeKind.EPHEMERAL)


def _configured(node: Node, names: Sequence[str]) -> str:
    return str(next(filter(None, map(settings_of(node.entry).get, names)), ""))


def _moved(node: Node, database: str, schema: str, identifier: str) -> Node:
    if (database, schema, identifier) == (node.database, node.schema, node.identifier):
        return node
    name = ".".join(part for part in (text.strip('"`[]') for text in (database, schema, identifier)) if part)
    return replace(
        node,
        name=node.name if node.kind is NodeKind.EPHEMERAL else name,
        database=database,
        schema=schema,
        identifier=identifier,
        relation_sql=node.relation_sql if node.is_relation and is_read_elsewhere(node) else "",
    )


class _Places:
    """What the nodes that both sides have tell about the two targets."""

    def __init__(self, pairs: Sequence[_Pair], by_folder: bool) -> None:
        self._by_folder = by_folder
        self._databases = {
            (new.database, _configured(new, _DATABASE)): old.database
            for old, new in pairs
            if old.database != new.database and is_same(old, new, *_DATABASE)
        }
        self._staying = [(old, new) for old, new in pairs if self._keeps_schema(old, new)]
        self._default = next(
            ((old.schema, new.schema) for old, new in self._staying if not new.has_own_schema), None
        )

    def _keeps_schema(self, old: Node, new: Node) -> bool:
        moved = self._by_folder and dirname(old.file or "") != dirname(new.file or "")
        return not moved and (
            is_same(old, new, *_SCHEMA) if old.has_own_schema or new.has_own_schema else True
        )

    def of_built(self, old: Node | None, new: Node) -> Node:
        database = old.database if old and is_same(old, new, *_DATABASE) else self.database(new)
        schema = old.schema if old and self._keeps_schema(old, new) else next(self._schemas(new))
        identifier = old.identifier if old and is_same(old, new, "alias") else new.identifier
        return _moved(new, database, schema, identifier)

    def database(self, node: Node) -> str:
        return self._databases.get((node.database, _configured(node, _DATABASE)), node.database)

    def _schemas(self, node: Node) -> Iterator[str]:
        """Yield what may be the schema in production of a node that is new there, the surest first."""
        custom = _configured(node, _SCHEMA)
        if all(old.schema == new.schema for old, new in self._staying):
            yield node.schema
        alike = [
            (old, new)
            for old, new in self._staying
            if new.schema == node.schema and _configured(new, _SCHEMA) == custom
        ]
        yield from (old.schema for old, new in alike if dirname(new.file or "") == dirname(node.file or ""))
        yield from (old.schema for old, _ in alike)
        if custom and not settings_of(node.entry).get("target_schema"):
            for old, _ in self._staying:
                if (other := _configured(old, ["schema"])) and old.schema.endswith(other):
                    yield old.schema.removesuffix(other) + custom
            # Projects that ignore custom schemas outside production use them there as they are.
            if self._default and node.schema == self._default[1]:
                yield custom
        yield self._following(node.schema)

    def _following(self, schema: str) -> str:
        """Return a schema's name with production's schema in place of that of the head's target."""
        if self._default and f"{schema}_".startswith(f"{self._default[1]}_"):
            return self._default[0] + schema.removeprefix(self._default[1])
        return schema

    def of_source(self, old: Node | None, new: Node) -> tuple[str, str, str]:
        """Return the database, schema and table of a source in production."""
        database, schema = new.database, new.schema
        written = as_written(new.entry, "database")
        if not written or "{" in str(written):
            database = self.database(new)
        # Manifests before dbt 1.9 do not say how a schema was written.
        if follows_target(new.entry, "schema") or "unrendered_schema" not in new.entry:
            schema = self._following(schema)
        if old is None:
            return database, schema, new.identifier

        def chosen(name: str, before: str, now: str, guess: str) -> str:
            jinja = follows_target(new.entry, name)
            return before if now == before or (jinja and jinja == follows_target(old.entry, name)) else guess

        return (
            chosen("database", old.database, new.database, database),
            chosen("schema", old.schema, new.schema, schema),
            new.identifier,
        )
