"""`headwater import openmetadata`."""

from headwater.importers.context import ImportContext
from headwater.importers.interchange import Documents, Files, import_documents, read_documents
from headwater.importers.openmetadata.decoding import read_openmetadata
from headwater.importers.options import Encoding, Namespace
from headwater.importers.steps import import_step


async def openmetadata(
    context: ImportContext, paths: Files, namespace: Namespace = None, encoding: Encoding = None
) -> None:
    """Store the edges in OpenMetadata's entity lineage."""
    await import_openmetadata_documents(context, read_documents(paths, encoding), namespace)


@import_step
async def import_openmetadata_documents(
    context: ImportContext, documents: Documents, namespace: str | None
) -> None:
    await import_documents(context, read_openmetadata, documents, namespace)
