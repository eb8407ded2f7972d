"""Keeps a catalog from undoing what Headwater has learned since the catalog was generated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from headwater.importers.dbt.project import Project
from headwater.model.lineage.reports import Problem, SchemaField
from headwater.store.catalog.catalog_times import NewerColumn

_MAX_LISTED = 5


def with_newer_columns(
    project: Project, newer: Mapping[str, Sequence[NewerColumn]]
) -> tuple[Project, list[Problem]]:
    """Return the project with the catalog's columns brought up to date, and a problem if any were not.

    `newer` has the stored columns of the datasets that have changed since, by their case-folded names.
    """
    nodes = dict(project.nodes)
    differing: list[str] = []
    for key, node in project.nodes.items():
        if node.in_catalog and node.columns and (stored := newer.get(node.name.casefold())):
            columns = _corrected(node.columns, stored)
            nodes[key] = replace(node, columns=columns)
            changed = {column.name for column in node.columns} ^ {column.name for column in columns}
            differing += (f"{node.name}.{name}" for name in sorted(changed))
    if not differing:
        return replace(project, nodes=nodes), []
    more = f" and {len(differing) - _MAX_LISTED} more" if len(differing) > _MAX_LISTED else ""
    message = (
        f"The catalog is older than what is known of {', '.join(differing[:_MAX_LISTED])}{more}, so it is not "
        "followed there. Run `dbt docs generate`, then import again."
    )
    return replace(project, nodes=nodes), [Problem(message, file="catalog.json")]


def _corrected(listed: Sequence[SchemaField], stored: Sequence[NewerColumn]) -> tuple[SchemaField, ...]:
    """Leave out the columns that are dropped, add those that are new, and take the stored types."""
    exact = {column.name: column for column in stored}
    alike = {
        column.name.casefold(): column for column in sorted(stored, key=lambda column: not column.is_dropped)
    }
    columns = []
    for field in listed:
        known = exact.get(field.name) or alike.get(field.name.casefold())
        if not (known and known.is_dropped):
            columns.append(replace(field, data_type=(known and known.data_type) or field.data_type))
    names = {field.name.casefold() for field in listed}
    added = (column for column in stored if column.is_new and column.name.casefold() not in names)
    return (*columns, *(SchemaField(column.name, column.data_type) for column in added))
