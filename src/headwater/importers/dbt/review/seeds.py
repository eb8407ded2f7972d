"""Seeds and sources as definitions."""

import csv
import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from headwater.importers.dbt.files import project_file
from headwater.importers.dbt.namings import mapping
from headwater.importers.dbt.project import Node, Project
from headwater.importers.dbt.relations import is_read_elsewhere
from headwater.importers.dbt.review.settings import deciding_rows, follows_target, settings_of, stamp
from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.reports import SchemaField
from headwater.model.review.definitions import Definition

NO_FILE = (
    "The seed has changed, and its file was not found, so its columns are not known. Leave the manifest in its "
    "project's target folder."
)


@dataclass(frozen=True, slots=True)
class _Contents:
    columns: dict[str, str]
    """A digest of each column's values, in the order of the rows."""
    rows: int
    types: Mapping[str, object]


def has_checksum(node: Node) -> bool:
    """Whether dbt hashed a seed's file. It does not for one of more than 1 MB."""
    return mapping(node.entry.get("checksum")).get("name") != "path"


def _text(project: Project, node: Node) -> str | None:
    """Return a seed's file, if it is the one that the manifest was made from."""
    try:
        path = project_file(project.root, node.file, ".csv")
        text = path.read_bytes().decode() if path else ""
    except (OSError, UnicodeDecodeError):
        return None
    # Versions of dbt differ in whether they hash the line ends as they are.
    versions = (text.strip(), text.replace("\r\n", "\n").strip())
    fits = not has_checksum(node) or any(_digest(version) == node.checksum for version in versions)
    return text if text and fits else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _contents(text: str | None, node: Node, rows: int | None = None) -> _Contents | None:
    try:
        lines = io.StringIO((text or "").removeprefix("\ufeff"), newline="")
        reader = csv.reader(lines, delimiter=node.delimiter or ",")
        header, body = next(reader), list(islice(reader, rows))
    except (csv.Error, StopIteration, TypeError):
        return None
    types = mapping(settings_of(node.entry).get("column_types"))
    columns = zip_longest(header, list(zip_longest(*body))[: len(header)])
    return _Contents(
        {name: _digest(repr((values, types.get(name)))) for name, values in columns}, len(body), types
    )


def can_compare(base: Project, head: Project, key: str) -> bool:
    """Whether it can be told if a seed has changed."""
    sides = [(project, project.nodes[key]) for project in (base, head)]
    return any(has_checksum(node) for _, node in sides) or (
        base.root != head.root
        and all(project_file(project.root, node.file, ".csv") for project, node in sides)
    )


def plain(key: str, node: Node, namespace: str) -> Definition:
    return Definition(key, target=dataset_name(node.name, namespace), columns=node.columns, file=node.file)


def with_header(seed: Definition, *projects: Project) -> Definition:
    """Give a seed whose columns are unknown those of its file, in any of the projects that has the file."""
    for project in projects if seed.columns is None else ():
        node = project.nodes[seed.key]
        if header := _fields(_contents(_text(project, node), node, rows=0)):
            return replace(seed, columns=header)
    return seed


def seed_sides(key: str, base: Project, head: Project, namespace: str) -> tuple[Definition, Definition]:
    """Return the definitions of a seed that both sides have."""
    old, new = base.nodes[key], head.nodes[key]
    before, after = (
        replace(plain(key, node, namespace), columns=new.columns or old.columns, file=new.file)
        for node in (old, new)
    )
    settings = deciding_rows(old, new)
    if _quotes_columns(old, base) == _quotes_columns(new, head):
        settings = [name for name in settings if name != "quote_columns"]
    is_same = old.checksum == new.checksum or not (has_checksum(old) or has_checksum(new))
    if not settings and is_same and (has_checksum(new) or not can_compare(base, head, key)):
        return before, after
    texts = _text(base, old), _text(head, new)
    if not settings and texts[0] and texts[0] == texts[1]:
        return before, after
    was, now = _contents(texts[0], old), _contents(texts[1], new)
    if was and now:
        others = [name for name in settings if name not in ("column_types", "delimiter")]
        return _by_column(before, was, stamp(old, others)), _by_column(after, now, stamp(new, others))
    listed = tuple(SchemaField(column.name) for column in old.columns or ()) if old.in_catalog else None
    return (
        replace(before, columns=_fields(was) or listed, rows_stamp=f"{old.checksum} {stamp(old, settings)}"),
        replace(
            after,
            columns=_fields(now),
            rows_stamp=f"{new.checksum} {stamp(new, settings)}",
            doubt=None if now or is_same else NO_FILE,
        ),
    )


def _quotes_columns(node: Node, project: Project) -> object:
    setting = settings_of(node.entry).get("quote_columns")
    return project.adapter != "snowflake" if setting is None else setting


def _fields(contents: _Contents | None) -> tuple[SchemaField, ...] | None:
    if contents is None:
        return None
    return tuple(SchemaField(name, str(contents.types.get(name) or "") or None) for name in contents.columns)


def _by_column(seed: Definition, contents: _Contents, settings: str) -> Definition:
    """Describe a seed column by column, so that an edit to one column is not taken for a change of all rows."""
    rows = f"{contents.rows} rows {settings}"
    return replace(seed, columns=_fields(contents), column_stamps=contents.columns, rows_stamp=rows)


def source_sides(key: str, old: Node, new: Node, namespace: str) -> tuple[Definition, Definition]:
    """Return the definitions of a table that both sides have as a source."""
    before, after = plain(key, old, namespace), plain(key, new, namespace)
    before = replace(before, columns=old.columns or new.columns, file=new.file)
    after = replace(after, columns=new.columns or old.columns)
    jinja = follows_target(new.entry, "meta")
    if (is_read_elsewhere(old) or is_read_elsewhere(new)) and not (
        jinja and jinja == follows_target(old.entry, "meta")
    ):
        return replace(before, rows_stamp=old.relation_sql), replace(after, rows_stamp=new.relation_sql)
    return before, after
