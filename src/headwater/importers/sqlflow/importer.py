"""`headwater import sqlflow`."""

from headwater.importers.context import ImportContext
from headwater.importers.interchange import Files, import_files
from headwater.importers.options import Encoding, Namespace
from headwater.importers.sqlflow.decoding import read_sqlflow


async def sqlflow(
    context: ImportContext, paths: Files, namespace: Namespace = None, encoding: Encoding = None
) -> None:
    """Store the relationships in SQLFlow's JSON model."""
    await import_files(context, read_sqlflow, paths, namespace, encoding)
