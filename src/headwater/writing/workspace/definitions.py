"""Changing definitions one by one, without a workspace file."""

from pathlib import Path

from headwater.model.catalog.names import choose_namespace
from headwater.model.errors import NotFoundError, suggest
from headwater.model.syncs.tables import Json
from headwater.model.workspace.definitions import Section
from headwater.model.workspace.issues import DefinitionIssue, build_workspace, refuse
from headwater.store.workspace import definitions
from headwater.writing.workspace.define import Defined, define
from headwater.writing.writer import Writer

_DROP_FLAG = "`allowDrop: true`"


async def define_document(writer: Writer, document: Json, *, allow_drop: bool) -> Defined:
    """Add or replace the definitions in a document that has the form of a workspace. All others stay."""
    writer.viewer.require_admin("change definitions")
    workspace = build_workspace(document)
    refuse(
        DefinitionIssue(("datasets", index, "file"), "Give the file's full path on the server.")
        for index, dataset in enumerate(workspace.datasets)
        if dataset.file and not Path(dataset.file).is_absolute()
    )
    return await define(writer, workspace, allow_drop=allow_drop, drop_flag=_DROP_FLAG)


async def delete_definition(
    writer: Writer, section: Section, name: str, namespace: str | None, *, allow_drop: bool
) -> Defined:
    writer.viewer.require_admin("change definitions")
    async with writer.database.transaction() as tx:
        stored = await definitions.load(tx, [section])
    named = {definition.namespace: definition for definition in stored if definition.name == name}
    chosen = choose_namespace(name, named, namespace)
    if chosen is None:
        hint = "Correct `namespace`." if named else suggest(name, {definition.name for definition in stored})
        raise NotFoundError(
            f"There is no definition of {name!r} among the {section.replace('_', ' ')}. {hint}"
        )
    return await define(
        writer, build_workspace({}), drop=[named[chosen].key], allow_drop=allow_drop, drop_flag=_DROP_FLAG
    )
