"""Listing and running the imports that workspaces declare. Through a server, they run at the server."""

from collections.abc import Callable, Sequence

from headwater.calls.asking import ask
from headwater.importers.declared.executing import executing
from headwater.model.imports.ordering import in_order
from headwater.model.imports.outcomes import ImportOutcome
from headwater.model.syncs.tables import Json
from headwater.model.workspace.import_specs import IMPORTS_NAMESPACE, ImportSpec
from headwater.remote.calls import served
from headwater.writing.imports.pending import pending_imports
from headwater.writing.imports.running import declared_imports, run_imports
from headwater.writing.writer import Writer

_STATE = """query ($name: String!, $namespace: String!) {
  asset(kind: PIPELINE, name: $name, namespace: $namespace) { ... on Pipeline {
    nextImportAt runs(first: 1) { nodes { status startedAt error problemCount problems { message file } } } } } }"""


@served()
async def list_declared_imports(writer: Writer) -> Json:
    """Each import in order, with its last run and its next time."""
    states = []
    for spec in in_order(own.spec for own in (await declared_imports(writer)).values()):
        state = (await ask(writer, _STATE, name=spec.name, namespace=IMPORTS_NAMESPACE))["asset"]
        states.append({"name": spec.name, "importer": spec.importer, **state})
    return states


@served(writes=True)
async def run_declared_imports(
    writer: Writer,
    names: Sequence[str],
    allow_mass_retraction: bool = False,
    on_import: Callable[[ImportOutcome], None] | None = None,
) -> list[ImportOutcome]:
    """Run the named imports and those that follow them, or without names all."""
    chosen, outcomes = names or list(await declared_imports(writer)), []
    with executing(writer, allow_mass_retraction=allow_mass_retraction) as execute:
        async for outcome in run_imports(writer, chosen, execute):
            outcomes.append(outcome)
            if on_import:
                on_import(outcome)
    return outcomes


@served(writes=True)
async def run_pending_imports(
    writer: Writer,
    specs: Sequence[ImportSpec],
    changed: Sequence[str],
    on_import: Callable[[ImportOutcome], None] | None = None,
) -> list[ImportOutcome]:
    """Run those of a workspace's imports that `apply` has to."""
    writer.viewer.require_admin("run imports")
    names = await pending_imports(writer, specs, changed)
    return await run_declared_imports(writer, names, on_import=on_import) if names else []
