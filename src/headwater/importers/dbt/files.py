"""Reading a dbt project from its manifest, its catalog and its seed files."""

from dataclasses import replace
from pathlib import Path

from headwater.formats.text import read_text
from headwater.importers.dbt.manifest import parse_catalog, parse_manifest
from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import SchemaField
from headwater.model.syncs.tables import ReadOptions
from headwater.sources.files import peek_columns


def read_project(manifest: Path, catalog: Path | None = None, encoding: str | None = None) -> Project:
    """Read a dbt project. `manifest` is its manifest.json, the project's folder, or its target folder."""
    if manifest.is_dir():
        manifest = (manifest / "target" if (manifest / "target").is_dir() else manifest) / "manifest.json"
    columns = parse_catalog(read_text(catalog, encoding), str(catalog)) if catalog else None
    project = parse_manifest(read_text(manifest, encoding), str(manifest), columns)
    root = manifest.resolve().parent.parent
    return replace(
        project, nodes={key: _with_header(node, root, encoding) for key, node in project.nodes.items()}
    )


def _with_header(node: Node, root: Path, encoding: str | None) -> Node:
    """Give a seed whose columns are unknown, as without a catalog, those in the header of its file.

    The file is found only if the manifest lies in its project.
    """
    if node.kind is not NodeKind.SEED or node.columns is not None or node.file is None:
        return node
    try:
        path = (root / node.file).resolve()
        if not (path.is_relative_to(root) and path.suffix.lower() == ".csv" and path.is_file()):
            return node
        header = peek_columns(
            path, ReadOptions(delimiter=node.delimiter or ",", encoding=encoding, header_line=1), ()
        )
    except (HeadwaterError, OSError):
        return node
    return replace(node, columns=tuple(map(SchemaField, header)) or None)
