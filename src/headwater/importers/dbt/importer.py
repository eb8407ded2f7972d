"""`headwater import dbt`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from headwater.importers.context import ImportContext
from headwater.importers.dbt.checks import summarize_results
from headwater.importers.dbt.files import read_project, read_results
from headwater.importers.dbt.importing import import_dbt
from headwater.importers.dbt.project import Project
from headwater.importers.dbt.results import NodeResult
from headwater.importers.options import Encoding, Namespace
from headwater.importers.steps import import_step
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.wording import plural


async def dbt(
    context: ImportContext,
    manifest: Annotated[Path, typer.Argument(help="manifest.json, or the project's folder.")],
    catalog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="catalog.json: types, and the columns of sources.")
    ] = None,
    namespace: Namespace = None,
    origin: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="In place of the project's name: a later import replaces it."),
    ] = None,
    encoding: Encoding = None,
    run_results: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="run_results.json: how tests and models came out. Can be repeated. "
            "The default is the one beside the manifest.",
        ),
    ] = None,
    sources: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="sources.json: how fresh the sources were. As for --run-results."),
    ] = None,
) -> None:
    """Store the models, column lineage, exposures, owners and tests of a dbt project."""
    project = read_project(manifest, catalog, encoding)
    results = read_results(project, manifest, run_results or (), sources or (), encoding)
    await import_dbt_project(context, _as_needed(project), namespace or DEFAULT_NAMESPACE, origin, results)
    if summary := summarize_results(project, results):
        context.say(summary)


def _as_needed(project: Project) -> Project:
    """The project without what only a review reads, which is much of a manifest and need not be sent."""
    nodes = {key: replace(node, entry={}) if node.is_built else node for key, node in project.nodes.items()}
    return replace(project, nodes=nodes, disabled={}, root=None)


@import_step
async def import_dbt_project(
    context: ImportContext,
    project: Project,
    namespace: str,
    origin: str | None,
    results: Sequence[NodeResult],
) -> None:
    with context.progress("Analysing") as show:
        recorded, problems = await import_dbt(
            await context.writer(),
            project,
            namespace,
            origin,
            lambda done, total: show(done, total, plural(done, "node")),
            results,
        )
    relations = plural(sum(node.is_relation for node in project.nodes.values()), "relation")
    context.show_recorded(f"{relations} of {project.name}", recorded, problems)
