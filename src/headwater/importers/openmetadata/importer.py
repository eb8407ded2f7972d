"""`headwater import openmetadata`."""

from headwater.importers.context import ImportContext
from headwater.importers.interchange import Files, import_files
from headwater.importers.openmetadata.decoding import read_openmetadata
from headwater.importers.options import Encoding, Namespace


async def openmetadata(
    context: ImportContext, paths: Files, namespace: Namespace = None, encoding: Encoding = None
) -> None:
    """Store the edges in OpenMetadata's entity lineage."""
    await import_files(context, read_openmetadata, paths, namespace, encoding)
