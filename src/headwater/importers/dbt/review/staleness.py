"""Finds the nodes whose compiled SQL cannot be what their file gives, as in a manifest that was edited or patched."""

from headwater.importers.dbt.jinja.syntax import Unrenderable, parse_template
from headwater.importers.dbt.project import Node
from headwater.importers.dbt.review.influences import Jinja
from headwater.importers.dbt.review.templates import Template


def has_old_sql(key: str, base: Jinja, head: Jinja) -> bool:
    """Whether a node's file was edited, and the head still has the SQL that the file gave before."""
    old, new = base.project.nodes[key], head.project.nodes[key]
    if not (new.sql and new.raw_sql and old.sql == new.sql and old.raw_sql != new.raw_sql):
        return False
    return new.language == "sql" and Template(key, head).is_misfit and not Template(key, base).is_misfit


def has_old_file(old: Node, new: Node) -> bool:
    """Whether a node's SQL differs in text that no Jinja of its unedited file has a say in."""
    if old.raw_sql != new.raw_sql:
        return False
    try:
        parts = parse_template(new.raw_sql)
    except (Unrenderable, RecursionError):
        return False
    texts = ["".join(part.split()) for part in parts if isinstance(part, str)]
    return _holds(old.sql or "", texts) and not _holds(new.sql or "", texts)


def _holds(sql: str, texts: list[str]) -> bool:
    """Whether SQL has these texts in this order, apart from white space."""
    rest = "".join(sql.split())
    for text in filter(None, texts):
        _, found, rest = rest.partition(text)
        if not found:
            return False
    return True
