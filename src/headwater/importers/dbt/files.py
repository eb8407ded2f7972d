"""Reading a dbt project from its manifest, its catalog, its results and its seed files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from headwater.formats.text import read_text
from headwater.importers.dbt.manifest import parse_catalog, parse_manifest
from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.importers.dbt.results import NodeResult, parse_freshness, parse_run_results, unused_results
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import SchemaField
from headwater.model.syncs.tables import ReadOptions
from headwater.notices import notify
from headwater.sources.files import peek_columns


def read_project(manifest: Path, catalog: Path | None = None, encoding: str | None = None) -> Project:
    """Read a dbt project. `manifest` is its manifest.json, the project's folder, or its target folder."""
    project = read_artifacts(manifest, catalog, encoding)
    nodes = {key: _with_header(node, project.root, encoding) for key, node in project.nodes.items()}
    return replace(project, nodes=nodes)


def read_artifacts(manifest: Path, catalog: Path | None = None, encoding: str | None = None) -> Project:
    """Read a dbt project as `read_project` does, without opening the files of its seeds."""
    manifest = _manifest_file(manifest)
    columns = parse_catalog(read_text(catalog, encoding), str(catalog)) if catalog else None
    project = parse_manifest(read_text(manifest, encoding), str(manifest), columns)
    return replace(project, root=manifest.resolve().parent.parent)


def read_results(
    project: Project,
    manifest: Path,
    run_results: Sequence[Path] = (),
    sources: Sequence[Path] = (),
    encoding: str | None = None,
) -> list[NodeResult]:
    """Read the named run_results.json and sources.json files. Where none of a kind is, read that beside the manifest.

    One that was only found there and cannot be used gives a notice, not an error.
    """
    found: list[NodeResult] = []
    parse_runs = partial(parse_run_results, nodes=project.nodes)
    kinds: list[tuple[Sequence[Path], str, Callable[[str, str], list[NodeResult]]]]
    kinds = [(run_results, "run_results.json", parse_runs), (sources, "sources.json", parse_freshness)]
    for named, usual_name, parse in kinds:
        beside = _manifest_file(manifest).with_name(usual_name)
        for path in named or filter(Path.is_file, [beside]):
            try:
                results = parse(read_text(path, encoding), str(path))
                if results and not any(result.unique_id in project.nodes for result in results):
                    raise HeadwaterError(
                        f"{path} has no node of the manifest. Pass the results of the same project."
                    )
                found += results
                for notice in unused_results(results, project.nodes):
                    notify(f"{path}: {notice}")
            except HeadwaterError as error:
                if named:
                    raise
                notify(f"No results were read from beside the manifest: {error}")
    return found


def _manifest_file(given: Path) -> Path:
    if not given.is_dir():
        return given
    return (given / "target" if (given / "target").is_dir() else given) / "manifest.json"


def project_file(root: Path | None, file: str | None, *suffixes: str) -> Path | None:
    """Return the path of a file that a manifest names, if it lies within the project and has one of the suffixes."""
    if root is None or file is None:
        return None
    try:
        path = (root / file).resolve()
        return (
            path if path.is_relative_to(root) and path.suffix.lower() in suffixes and path.is_file() else None
        )
    except OSError:
        return None


def _with_header(node: Node, root: Path | None, encoding: str | None) -> Node:
    """Give a seed whose columns are unknown, as without a catalog, those in the header of its file.

    The file is found only if the manifest lies in its project.
    """
    if node.kind is not NodeKind.SEED or node.columns is not None:
        return node
    if not (path := project_file(root, node.file, ".csv")):
        return node
    try:
        header = peek_columns(
            path, ReadOptions(delimiter=node.delimiter or ",", encoding=encoding, header_line=1), ()
        )
    except (HeadwaterError, OSError):
        return node
    return replace(node, columns=tuple(map(SchemaField, header)) or None)
