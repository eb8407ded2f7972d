"""Applies the definitions of credentials, datasets, dashboards and ML models to the catalog."""

from collections.abc import Mapping

from headwater.model.catalog.labels import ColumnFacts, LabelSource
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.errors import HeadwaterError, suggest
from headwater.model.lineage.reports import Capture, ColumnFlow, DatasetType, Derivation, Flow, SchemaField
from headwater.model.records import Asset
from headwater.model.syncs.schedules import next_time
from headwater.model.workspace.definitions import ColumnSpec, ConsumerSpec, CredentialSpec, DatasetSpec
from headwater.model.workspace.issues import Place
from headwater.model.workspace.source_issues import pairing_issues
from headwater.plugins import SOURCES, load_plugin
from headwater.store.access import tag_markings
from headwater.store.access.markings import keep, release_own
from headwater.store.catalog import asset_writes, column_labels, column_writes, columns, former_names
from headwater.store.history import forgetting
from headwater.store.lineage import derivations
from headwater.store.objects import ontology
from headwater.store.syncs import schedules, sync_state, versions
from headwater.writing.access.markings import defined_markings, refresh_markings
from headwater.writing.catalog.labels import labels
from headwater.writing.lineage.binding import column_ids
from headwater.writing.lineage.recording import drop_assets
from headwater.writing.workspace.change import Change, origin_for


async def define_credential(
    change: Change, place: Place, spec: CredentialSpec, before: CredentialSpec | None
) -> None:
    asset = await change.describe(spec, before)
    details = {"service": spec.service, "credential_type": spec.type, "schedule": spec.schedule}
    await asset_writes.configure(change.tx, asset.id, details | {"timezone": spec.timezone})
    if spec.schedule is None:
        await schedules.delete(change.tx, spec.name)
    elif before is None or (before.schedule, before.timezone) != (spec.schedule, spec.timezone):
        next_at = next_time(spec.schedule, spec.timezone, change.at)
        await schedules.save(change.tx, spec.name, spec.schedule, spec.timezone, next_at)
    if before:
        for dataset in await schedules.datasets_of(change.tx, spec.name):
            for _, message in pairing_issues(dataset, spec):
                change.add_issue(place, message)


async def define_dataset(
    change: Change,
    place: Place,
    spec: DatasetSpec,
    before: DatasetSpec | None,
    credentials: Mapping[str, CredentialSpec],
) -> Asset:
    tx = change.tx
    asset = await change.describe(
        spec, before, spec.type or (DatasetType.TABLE if before and before.type else None)
    )
    if spec.source:
        try:
            load_plugin(SOURCES, spec.source)
        except HeadwaterError as error:
            change.add_issue((*place, "source"), str(error))
    if spec.credential is not None and spec.credential not in credentials:
        message = f"There is no credential {spec.credential!r}. {suggest(spec.credential, credentials)}"
        change.add_issue((*place, "credential"), message)
    else:
        for setting, message in pairing_issues(spec, credentials.get(spec.credential or "")):
            change.add_issue((*place, setting), message)
        if spec.credential or (before and before.credential):
            await _connect(change, asset, spec.credential)
    # A new file's columns are stored before its first sync, so that the first analysis of the SQL is exact.
    if (header := change.headers.get(spec.identity)) and await sync_state.load(tx, asset.id) is None:
        change.reshaped |= await column_writes.replace(
            tx, {asset.id: [SchemaField(name) for name in header]}, change.at
        )
    return asset


async def _connect(change: Change, dataset: Asset, credential: str | None) -> None:
    """Set the credential that fetches a dataset, with the lineage edge from it. None removes both."""
    origin = origin_for(dataset.identity)
    names = [AssetName(AssetKind.CREDENTIAL, DEFAULT_NAMESPACE, credential)] if credential else []
    found = await asset_writes.find(change.tx, names)
    await asset_writes.configure(change.tx, dataset.id, {}, found[names[0]].id if names else None)
    edges = [
        Derivation(Capture.SYNC, origin, dataset.identity, (name,), columns_known=True) for name in names
    ]
    await change.derive(origin, Capture.SYNC, edges)


async def define_columns(change: Change, place: Place, spec: DatasetSpec, dataset: Asset) -> None:
    """Check the columns that a dataset's definition names, and store their labels and markings.

    Call it after importing the workspace's SQL, which may be what makes the columns known.
    """
    named = [((*place, "key"), name) for name in spec.key]
    # A marking goes on applying to a name that its column has given up.
    former = {
        former_name.name for former_name in (await former_names.of_datasets(change.tx, [dataset.id]))[0]
    }
    current = [name for name, column in spec.columns.items() if not (column.markings and name in former)]
    named += [((*place, "columns", name), name) for name in current]
    await change.check_columns(dataset, named)
    await column_ids(change.tx, {(dataset.id, name): True for name in current}, change.at)
    await _label_columns(change, dataset.id, spec.identity, spec.columns)
    await _mark_columns(change, dataset.id)


async def _label_columns(
    change: Change, dataset_id: int, defined_as: AssetName, specs: Mapping[str, ColumnSpec]
) -> None:
    """Replace the descriptions and tags that a dataset's definition gives to its columns."""
    giver = dataset_id, LabelSource.DEFINITION, origin_for(defined_as)
    given = (ColumnFacts(name, spec.description, spec.tags) for name, spec in specs.items())
    if await column_labels.forget(change.tx, *giver):
        await tag_markings.release(change.tx, [dataset_id])
    await column_labels.change(change.tx, (), labels(*giver, given))


async def _mark_columns(change: Change, dataset_id: int) -> None:
    """Set the markings of a dataset's columns from all its definitions. One joined to an alias can have several."""
    own = await defined_markings(change.tx, [dataset_id])
    await column_writes.set_own_markings(
        change.tx, dataset_id, {key: sorted(markings) for key, markings in own.items()}
    )
    await refresh_markings(change.tx, [dataset_id])


async def set_markings(change: Change, asset_id: int, markings: dict[str, tuple[str, ...]]) -> None:
    """Set the markings of an object type's properties, which are given by property name."""
    ids = await column_ids(change.tx, {(asset_id, name): True for name in markings}, change.at)
    own = {ids[asset_id, name]: required for name, required in markings.items() if required}
    await release_own(change.tx, asset_id, own)
    await column_writes.set_own_markings(change.tx, asset_id, own)
    await refresh_markings(change.tx, [asset_id])


async def define_consumer(
    change: Change, place: Place, spec: ConsumerSpec, before: ConsumerSpec | None
) -> None:
    """Store a dashboard or an ML model, with the lineage from the datasets that it reads."""
    asset = await change.describe(spec, before)
    await asset_writes.configure(change.tx, asset.id, {"url": spec.url} if spec.url else {})
    flows, without_columns = [], []
    for index, read in enumerate(spec.reads):
        here = (*place, "reads", index)
        if dataset := await change.dataset((*here, "dataset"), read.dataset, read.namespace):
            await change.check_columns(dataset, [((*here, "columns"), name) for name in read.columns])
            flows += [
                ColumnFlow(dataset.identity, name, None, frozenset({Flow.IDENTITY})) for name in read.columns
            ]
            without_columns += [] if read.columns else [dataset.identity]
    capture = Capture.DASHBOARD if spec.kind is AssetKind.DASHBOARD else Capture.PIPELINE
    # Two derivations, so that an input without columns does not cast doubt on those with them.
    origin = origin_for(spec.identity)
    table_origin = f"{origin}, without columns"
    inputs = tuple(dict.fromkeys(flow.source for flow in flows))
    exact = [Derivation(capture, origin, spec.identity, inputs, tuple(flows), True)] if flows else []
    await change.derive(origin, capture, exact)
    await change.derive(
        table_origin,
        capture,
        [Derivation(capture, table_origin, spec.identity, tuple(without_columns))] if without_columns else [],
    )


async def drop_dataset(change: Change, dataset: Asset, defined_as: AssetName | None = None) -> None:
    """Delete a dataset's rows, and the dataset too unless lineage still says that something makes it."""
    tx = change.tx
    if readers := await ontology.reading(tx, dataset.id):
        name = readers[0].identity.name
        change.add_issue(
            (), f"This drops dataset {dataset.name!r}, which {name} reads. Keep it, or change {name}."
        )
        return
    if state := await sync_state.load(tx, dataset.id):
        change.dropping((), f"dataset {dataset.name!r}", "synced rows")
        # The keys of objects and links outlast the rows in history, and need the markings that they were read under.
        (stored,) = await columns.of_assets(tx, [dataset.id], None)
        await keep(tx, {column.id: column.markings for column in stored}, state.version.id)
        await forgetting.forget_points_without_rows(tx, dataset.id, all_rows=True)
        await versions.delete_all(tx, dataset.id)
    await _connect(change, dataset, None)
    await _label_columns(change, dataset.id, defined_as or dataset.identity, {})
    await _mark_columns(change, dataset.id)
    if not await derivations.standing(tx, (), [dataset.id]):
        change.reshaped |= await drop_assets(tx, [dataset.id], change.at)
