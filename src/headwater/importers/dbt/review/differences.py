"""Finds, without reading any SQL, the nodes that differ between two projects and those that they may reach."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from headwater.importers.dbt.namings import mapping
from headwater.importers.dbt.project import Macro, Node, NodeKind, Project
from headwater.importers.dbt.review.influences import Jinja, without_layout
from headwater.importers.dbt.review.settings import contract_of, differing
from headwater.model.catalog.names import last_word, words
from headwater.model.lineage.graphs import components

_STRATEGY = re.compile(r"ref|source|get_incremental_\w+_sql|snapshot_\w+_strategy")


def edited_macros(base: Project, head: Project) -> set[Macro]:
    """Return both versions of each macro that was edited, added or removed. dbt's own are left out."""
    edited = set()
    for key in base.macros.keys() | head.macros.keys():
        versions = [side.macros[key] for side in (base, head) if key in side.macros]
        if not versions[0].is_built_in and (
            len(versions) == 1
            or (versions[0] != versions[1] and len({without_layout(macro.text) for macro in versions}) > 1)
        ):
            edited.update(versions)
    return edited


def templates_of(node: Node) -> tuple[str, ...]:
    return node.raw_sql, *node.pre_hooks, *node.post_hooks


def called_macros(jinja: Jinja, node: Node) -> set[Macro]:
    """Return the macros that a node's file and hooks name, and those that dbt saw it call."""
    recorded = mapping(node.entry.get("depends_on")).get("macros")
    seen = [jinja.project.macros.get(str(key)) for key in (recorded if isinstance(recorded, list) else ())]
    own = {macro for macro in seen if macro and not macro.is_built_in}
    texts = (*templates_of(node), *(macro.text for macro in own))
    return own.union(*map(jinja.macros, texts))


def edited_overrides(base: Jinja, head: Jinja, edited: set[Macro]) -> list[str]:
    """Return the names of the edited macros that dbt calls by itself, such as `generate_schema_name`."""
    names = set()
    for side in (base, head) if edited else ():
        macros, project = side.project.macros.values(), side.project.name
        built_in = {macro.name.rpartition("__")[2] for macro in macros if macro.is_built_in}
        used = tuple({f"materialization_{node.materialized}_" for node in side.project.nodes.values()})
        for macro in macros:
            name = macro.name.rpartition("__")[2]
            overrides = macro.package == project and (name in built_in or _STRATEGY.fullmatch(name))
            is_called = (overrides and not name.startswith("test_")) or name.startswith(used)
            if is_called and not macro.is_built_in and edited & {macro, *side.macros(macro.text)}:
                names.add(macro.name)
    return sorted(names)


def is_edited(key: str, base: Jinja, head: Jinja, macros: set[Macro]) -> bool:
    """Whether a node is new or gone, or its file, settings, macros or inputs are not what they were."""
    old, new = base.project.nodes.get(key), head.project.nodes.get(key)
    if old is None or new is None:
        return True
    if (old.name, templates_of(old)) != (new.name, templates_of(new)):
        return True
    if not new.is_relation and (old.namings, old.pointers) != (new.namings, new.pointers):
        return True
    if old.kind is NodeKind.SEED and old.checksum != new.checksum:
        return True
    if not (old.raw_sql or new.raw_sql) and old.sql and new.sql and old.sql != new.sql:
        return True
    if new.is_built and not (new.raw_sql or new.sql) and (not new.checksum or old.checksum != new.checksum):
        # The manifest says nothing of its code, so nothing shows that it stayed the same.
        return True
    return bool(
        differing(old, new)
        or contract_of(old) != contract_of(new)
        or _inputs(old, base.project) != _inputs(new, head.project)
        or (macros and macros & (called_macros(base, old) | called_macros(head, new)))
    )


def _inputs(node: Node, project: Project) -> set[str]:
    return {project.nodes[key].name if key in project.nodes else key for key in node.parents}


def readers(*projects: Project) -> dict[str, set[str]]:
    """Return the nodes that may read each node: by `ref` or `source`, or by writing out its name."""
    found: dict[str, set[str]] = defaultdict(set)
    by_word: dict[str, set[str]] = defaultdict(set)
    by_name: dict[str, set[str]] = defaultdict(set)
    for project in projects:
        for key, node in project.nodes.items():
            if node.is_relation:
                by_word[last_word(node.name)].add(key)
                by_name[node.name.casefold()].add(key)
    nodes = {key: node for project in projects for key, node in project.nodes.items()}
    for key, node in nodes.items():
        inputs = {
            parent for project in projects if key in project.nodes for parent in project.nodes[key].parents
        }
        if node.kind is NodeKind.SOURCE:
            inputs |= by_name[node.name.casefold()]
        elif node.is_relation or "test_metadata" not in node.entry:
            for word in words(" ".join(templates_of(node))) & by_word.keys():
                inputs |= by_word[word]
        for parent in inputs - {key}:
            found[parent].add(key)
    return found


def reached(starts: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    """Return the starts and all that they lead to."""
    lists = {key: list(others) for key, others in edges.items()}
    return {key for component in components(starts, lists) for key in component}
