"""`headwater import sqlflow`."""

from headwater.importers.context import ImportContext
from headwater.importers.interchange import Documents, Files, import_documents, read_documents
from headwater.importers.options import Encoding, Namespace
from headwater.importers.sqlflow.decoding import read_sqlflow
from headwater.importers.steps import import_step


async def sqlflow(
    context: ImportContext, paths: Files, namespace: Namespace = None, encoding: Encoding = None
) -> None:
    """Store the relationships in SQLFlow's JSON model."""
    await import_sqlflow_documents(context, read_documents(paths, encoding), namespace)


@import_step
async def import_sqlflow_documents(
    context: ImportContext, documents: Documents, namespace: str | None
) -> None:
    await import_documents(context, read_sqlflow, documents, namespace)
