"""`headwater import superset`."""

import asyncio
import re
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from headwater.importers.bi.connections import ConnectionTargets, WarehouseNamespace
from headwater.importers.context import ImportContext
from headwater.importers.options import Encoding
from headwater.importers.superset.api import read_server
from headwater.importers.superset.client import SupersetClient
from headwater.importers.superset.exports import read_exports
from headwater.importers.superset.importing import import_superset_content
from headwater.model.catalog.names import MAX_NAMESPACE_BYTES, check_name
from headwater.model.errors import HeadwaterError


async def superset(
    context: ImportContext,
    sources: Annotated[
        list[str], typer.Argument(help="Superset's address, or export ZIPs and unpacked folders.")
    ],
    username: Annotated[
        str | None, typer.Option(metavar="NAME", envvar="SUPERSET_USERNAME", help="Who signs in to the API.")
    ] = None,
    password: Annotated[
        str | None, typer.Option(metavar="SECRET", envvar="SUPERSET_PASSWORD", help="It is not stored.")
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET",
            envvar="SUPERSET_TOKEN",
            help="An access or refresh token, in place of a password.",
        ),
    ] = None,
    provider: Annotated[str, typer.Option(metavar="db|ldap", help="What checks the password.")] = "db",
    timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0.01, max=86_400, help="How long Superset may stay silent."),
    ] = 60,
    instance: Annotated[
        str,
        typer.Option(metavar="NAME", help="Tells several Supersets apart. It is their assets' namespace."),
    ] = "superset",
    drop_missing: Annotated[
        bool,
        typer.Option(
            "--drop-missing",
            help="Drop what earlier imports had and this one lacks. An administrator's import by the API always does.",
        ),
    ] = False,
    namespace: WarehouseNamespace = None,
    connection: ConnectionTargets = None,
    encoding: Encoding = None,
) -> None:
    """Store the datasets, metrics, charts and dashboards of Apache Superset, with the columns that each reads."""
    check_name(instance, "name for --instance", MAX_NAMESPACE_BYTES)
    if not any("://" in source for source in sources):
        content = await asyncio.to_thread(read_exports, [Path(source) for source in sources], encoding)
    elif len(sources) == 1 and re.match(r"(?i)\s*https?://", sources[0]):
        async with aclosing(
            SupersetClient(sources[0], username, password, token, provider, timeout)
        ) as client:
            with context.progress("Reading Superset") as show:
                content = await read_server(client, lambda done, total: show(done, total, ""))
    else:
        raise HeadwaterError(
            "Give one address that starts with https:// or http://, or else only export files."
        )
    await import_superset_content(context, content, instance, namespace, connection, drop_missing)
