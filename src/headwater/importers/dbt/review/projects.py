"""Brings two projects into one form: production's names throughout, and each ephemeral model as a dataset."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from headwater.importers.dbt.namings import mappings
from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.importers.dbt.relations import CTE, Relations
from headwater.importers.dbt.review.naming import in_production
from headwater.importers.dbt.review.respelling import moved_names, with_moved_names
from headwater.importers.dbt.review.settings import follows_target
from headwater.model.lineage.sql import Catalog

EPHEMERAL = "ephemeral"
"""The schema that a review shows ephemeral models in."""

_LAST_PART = r'(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[\w$]+)'
_ENDING = re.compile(rf"{_LAST_PART}$")
_EMPTIED = re.compile(r"\(select \* from (\S+) where false limit 0\)(?: _dbt_limit_subq_\w+)?")
_BATCHED = re.compile(
    r"\(select \* from (\S+) where [^\n']+ (?:>=|<) '[^']*'(?: and [^\n']+ < '[^']*')?\)(?: _dbt_et_filter_subq_\w+)?"
)


def relations_of(project: Project, namespace: str = "") -> Relations:
    return Relations(project, Catalog(namespace), 0)


def comparable(base: Project, head: Project) -> tuple[Project, Project]:
    """Return the projects in a form in which a node that was not touched has the same name and SQL on both sides."""
    before, after = dict(base.nodes), in_production(base, head)
    for key, node in after.items():
        # Both sides then spell a relation alike.
        if (old := before.get(key)) and old.name == node.name and not node.relation_sql and node.is_relation:
            after[key] = replace(node, relation_sql=old.relation_sql)
    before, after = (_with_datasets(nodes, base.name) for nodes in (before, after))
    old_names, new_names = _spellings(base, before), _spellings(head, after)
    before, after = _respelled(base, before, old_names), _respelled(head, after, new_names, base)
    moved = moved_names(head.nodes, after)
    for key, node in after.items():
        if node.sql and node.language == "sql":
            sql = with_moved_names(node.sql, (key in before and before[key].sql) or "", moved)
            after[key] = node if sql == node.sql else replace(node, sql=sql)
    return replace(base, nodes=_all_enabled(base, before, after)), replace(
        head, nodes=_all_enabled(head, after, before)
    )


def _with_datasets(nodes: Mapping[str, Node], project: str) -> dict[str, Node]:
    """Give each ephemeral model a dataset's name, so that a change to it is told of it and not of its readers."""
    found = dict(nodes)
    for key, node in nodes.items():
        if node.kind is NodeKind.EPHEMERAL:
            name = key.removeprefix("model.").removeprefix(f"{project}.").replace(".", "_")
            name = ".".join(filter(None, (node.database, EPHEMERAL, name)))
            found[key] = replace(node, kind=NodeKind.MODEL, name=name, relation_sql="")
    return found


def _spellings(project: Project, renamed: Mapping[str, Node]) -> dict[str, str]:
    """Return the SQL of each relation's new name, by the SQL that stands for it in the manifest."""
    old, new = relations_of(project), relations_of(replace(project, nodes=renamed))
    drops_database = any(macro.name == "ref" for macro in project.macros.values())
    found = {}
    for key, node in project.nodes.items():
        if node.is_relation or node.kind is NodeKind.EPHEMERAL:
            written, wanted = old.relation(key).sql, new.relation(key).sql
            found[written] = wanted
            if drops_database and node.is_relation and node.database:
                found[written.partition(".")[2]] = wanted
    return {written: wanted for written, wanted in found.items() if written and written != wanted}


def _replacer(spellings: Mapping[str, str]) -> Callable[[str], str]:
    if not spellings:
        return str
    starts = {CTE if written.startswith(CTE) else _ENDING.sub("", written) for written in spellings}
    ordered = sorted(starts - {""}, key=len, reverse=True)
    # Looking behind only after the start has matched lets the search skip ahead, which is several times as fast.
    choices = "|".join(rf"{re.escape(start)}(?<![\w.$].{{{len(start)}}})" for start in ordered)
    pattern = re.compile(rf"(?:{choices}){_LAST_PART}")
    return lambda sql: pattern.sub(lambda found: spellings.get(found[0], found[0]), sql)


def _respelled(
    project: Project,
    renamed: Mapping[str, Node],
    spellings: Mapping[str, str],
    deferred: Project | None = None,
) -> dict[str, Node]:
    """Return the nodes with the new names in their SQL. `deferred` is the project that `--defer` may have named."""
    relations, found = relations_of(project), dict(renamed)
    everything = _replacer(spellings)
    tables = _replacer({old: new for old, new in spellings.items() if not old.startswith(CTE)})
    spelled = relations_of(replace(project, nodes=renamed))
    moved = {
        key: (old.relation_sql, spelled.relation(key).sql)
        for key, old in (deferred.nodes if deferred else {}).items()
        if old.is_built and old.relation_sql and key in renamed and renamed[key].name != old.name
    }
    for key, node in project.nodes.items():
        if node.pre_hooks or node.post_hooks:
            hooks = [tuple(map(tables, texts)) for texts in (node.pre_hooks, node.post_hooks)]
            found[key] = replace(found[key], pre_hooks=hooks[0], post_hooks=hooks[1])
        if not node.sql or node.language != "sql":
            continue
        sql = relations.script(_unfiltered(_without_ephemerals(node.sql, node), node), node).sql
        sql = (tables if CTE in sql and re.search(rf"{CTE}\w+ as \(", sql) else everything)(sql)
        for parent in moved.keys() & node.parents:
            written, wanted = moved[parent]
            sql = sql if wanted in sql else _replacer({written: wanted})(sql)
        if sql != node.sql:
            found[key] = replace(found[key], sql=sql)
    return found


def _without_ephemerals(sql: str, node: Node) -> str:
    """Take out the CTEs that dbt put in for ephemeral models. SQL in which they are not found stays as it is."""
    ctes = ", ".join(str(cte.get("sql")) for cte in mappings(node.entry.get("extra_ctes")))
    before, found, after = sql.partition(ctes) if ctes else (sql, "", "")
    if found and after.startswith(","):
        return before + after[1:].removeprefix(" ")
    if found and before.endswith("with"):
        return before.removesuffix("with") + after.removeprefix(" ")
    return sql


def _unfiltered(sql: str, node: Node) -> str:
    """Take out the filters that `--empty` and a microbatch run put around each input."""
    if "where false limit 0" in sql and "where false limit 0" not in node.raw_sql:
        sql = _EMPTIED.sub(r"\1", sql)
    return _BATCHED.sub(r"\1", sql) if node.is_microbatch and "(select * from" not in node.raw_sql else sql


def _all_enabled(project: Project, own: Mapping[str, Node], other: Mapping[str, Node]) -> dict[str, Node]:
    """Add to one side's nodes those of the other that only its target disables."""
    nodes = dict(own)
    for key in sorted(project.disabled.keys() & other.keys() - own.keys()):
        entry = project.disabled[key]
        jinja = follows_target(entry, "enabled")
        if jinja and jinja == follows_target(other[key].entry, "enabled"):
            code = str(entry.get("raw_code") or "").encode(errors="replace").decode()
            nodes[key] = replace(other[key], sql=None, raw_sql=code, entry=entry)
    return nodes
