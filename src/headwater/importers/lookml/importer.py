"""`headwater import lookml`."""

import asyncio
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from headwater.analysis.dialects import check_dialect
from headwater.importers.bi.connections import ConnectionTargets, WarehouseNamespace
from headwater.importers.bi.storing import store_tool
from headwater.importers.bi.warehouses import open_warehouses
from headwater.importers.context import ImportContext
from headwater.importers.lookml.connections import connection_texts
from headwater.importers.lookml.lineage import project_lineage
from headwater.importers.lookml.project import Texts, parse_project, read_texts
from headwater.importers.lookml.scopes import Scope
from headwater.importers.options import Encoding
from headwater.importers.steps import import_step
from headwater.model.errors import HeadwaterError, needs_extra


async def lookml(
    context: ImportContext,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of a LookML project.")],
    namespace: WarehouseNamespace = None,
    connection: ConnectionTargets = None,
    dialect: Annotated[
        str | None,
        typer.Option(
            metavar="D", help="The SQL dialect, such as snowflake. By default the namespace tells it."
        ),
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The project's name, in place of the manifest's or the folder's."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Store the views, explores and dashboards of a LookML project, with the columns that they read."""
    check_dialect(dialect)
    texts = await asyncio.to_thread(read_texts, folder, encoding)
    await import_lookml_texts(context, texts, namespace, connection, dialect, project)


@import_step
async def import_lookml_texts(
    context: ImportContext,
    texts: Texts,
    namespace: str | None,
    connection: list[str] | None,
    dialect: str | None,
    project: str | None,
) -> None:
    if find_spec("lkml") is None:
        raise HeadwaterError(needs_extra("Reading LookML", "lookml"))
    writer = await context.writer()
    writer.viewer.require_admin("import a BI tool")
    files = await asyncio.to_thread(parse_project, texts, project)
    scopes = [Scope(files, model) for model in files.models]
    connections = connection_texts(files, scopes, dialect)
    opened = await open_warehouses(writer, dict(connections.values()), namespace, connection)
    warehouses = {name: opened[own] for name, (own, _) in connections.items()}
    with context.progress("Analysing"):
        found = await asyncio.to_thread(project_lineage, files, scopes, warehouses)
    await store_tool(context, found.report, found.summary, warehouses.values(), found.problems)
    has_problems = any(derivation.problems for derivation in found.report.derivations)
    if has_problems and not all(warehouse.rules.name for warehouse in warehouses.values() if warehouse.read):
        context.say(
            "LookML does not tell its SQL dialect. Naming it with --dialect may solve some of the problems."
        )
