"""Applies the definitions of object types: their properties, projections and links."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from headwater.model.errors import DataError, HeadwaterError, suggest
from headwater.model.lineage.reports import Capture, ColumnFlow, Derivation, Flow, SchemaField
from headwater.model.objects.ontology import ObjectType, Projection, ProjectionRole
from headwater.model.objects.values import entered_value
from headwater.model.records import Asset
from headwater.model.syncs.tables import PropertyType
from headwater.model.workspace.definitions import ObjectTypeSpec, ProjectionSpec
from headwater.model.workspace.issues import Place, refuse
from headwater.store.catalog import asset_writes, column_writes
from headwater.store.finding import index as value_index
from headwater.store.objects import links, objects, ontology, ontology_writes, projections
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.recording import drop_assets
from headwater.writing.objects.moments import end_redefinition
from headwater.writing.objects.projecting import project_stored_rows
from headwater.writing.workspace.assets import set_markings
from headwater.writing.workspace.change import Change, origin_for


@dataclass(frozen=True, slots=True)
class ChangedType:
    """A new or changed object type, with its place in the workspace and the spec that it replaces, if any."""

    place: Place
    spec: ObjectTypeSpec
    before: ObjectTypeSpec | None


async def define_object_types(change: Change, changed: Sequence[ChangedType], gone: Sequence[str]) -> None:
    """Store the changed object types, drop those named in `gone`, and rerun the projections that this affects."""
    if not changed and not gone:
        return
    tx = change.tx
    stored = {old.identity.name: old for old in await ontology.all_types(tx)}
    key_types = {name: old.primary_key.data_type for name, old in stored.items() if name not in gone}
    key_types |= {new.spec.name: new.spec.properties[new.spec.primary_key].type for new in changed}
    datasets = [await _check_references(change, new, key_types) for new in changed]
    _check_links_into(change, stored, gone, {new.spec.name for new in changed})
    for new in changed:
        if old := stored.get(new.spec.name):
            await _drop_parts(change, new, old)
            await _check_edited_links(change, new, old)
    for name in gone:
        await _drop_contents(change, stored[name])
    refuse(change.issues)

    ids = {name: old.id for name, old in stored.items()}
    for new in changed:
        ids[new.spec.name] = await _save_type(change, new)
    for new, read in zip(changed, datasets, strict=True):
        await _save_projections(change, new.spec, ids, read)
    # A projection's conflict rule moves markings without changing its lineage.
    await refresh_markings(tx, [ids[new.spec.name] for new in changed])
    for name in gone:
        await ontology_writes.delete_type(tx, ids[name])
    await drop_assets(tx, [ids[name] for name in gone], change.at)
    await _project_changes(change, list(stored.values()), changed)
    if not change.issues:
        await end_redefinition(tx)


def _columns_read(
    spec: ObjectTypeSpec, place: Place, projection: ProjectionSpec
) -> Iterator[tuple[Place, str]]:
    yield from (((*place, "key_column"), name) for name in projection.key_column)
    yield from (((*place, "columns", name), column) for name, column in projection.columns.items())
    if projection.time_column:
        yield (*place, "time_column"), projection.time_column
    for index, link in enumerate(spec.links):
        if link.projection_name == projection.name:
            yield from ((("links", index, "column"), name) for name in link.column)


def columns_read(spec: ObjectTypeSpec, dataset: str) -> list[str]:
    """The columns that an object type reads from the datasets of this name."""
    return [
        column
        for place, projection in spec.all_projections()
        if projection.dataset == dataset
        for _, column in _columns_read(spec, place, projection)
    ]


async def _check_references(
    change: Change, new: ChangedType, key_types: Mapping[str, PropertyType]
) -> dict[str, Asset]:
    """Check the datasets, columns and link targets that a type names. Returns the datasets by projection name."""
    datasets = {}
    for place, projection in new.spec.all_projections():
        here = (*new.place, *place, "dataset")
        if dataset := await change.dataset(here, projection.dataset, projection.namespace):
            datasets[projection.name] = dataset
            named = [((*new.place, *at), name) for at, name in _columns_read(new.spec, place, projection)]
            await change.check_columns(dataset, named)
    for index, link in enumerate(new.spec.links):
        here = (*new.place, "links", index, "target")
        if link.target not in key_types:
            change.add_issue(
                here, f"There is no object type {link.target!r}. {suggest(link.target, key_types)}"
            )
        elif len(link.column) > 1 and key_types[link.target] is not PropertyType.TEXT:
            change.add_issue(here, f"The key of {link.target} is an integer, so `column` names one column.")
    return datasets


def _check_links_into(
    change: Change, stored: Mapping[str, ObjectType], gone: Sequence[str], redefined: set[str]
) -> None:
    """Add an issue for each link that leads to a dropped type from a type that stays as it is."""
    for name in gone:
        for link in stored[name].link_types:
            if (source := link.ends[0].name) not in gone and source not in redefined:
                message = f"This drops {name}, which the link {link.name!r} of {source} leads to."
                change.add_issue((), f"{message} Keep it, or remove the link.")


def _has_another_key(spec: ObjectTypeSpec, old: ObjectType) -> bool:
    """Whether the primary key changes so that stored keys would name other objects. A mere rename does not count."""
    was, now = old.primary_key, spec.primary_key
    moved = now != was.name and (now in old.properties or was.name in spec.properties)
    return moved or spec.properties[now].type is not was.data_type


async def _check_edited_links(change: Change, new: ChangedType, old: ObjectType) -> None:
    """Add an issue where edits gave an object more links than a link type's new cardinality allows."""
    stored = {link.name: link for link in old.link_types if link.source_id == old.id}
    for index, link in enumerate(new.spec.links):
        if (before := stored.get(link.name)) is None or before.cardinality is link.cardinality:
            continue
        sides = (link.cardinality.one_target, link.cardinality.one_source)
        for incoming, single, end in zip((False, True), sides, before.ends, strict=True):
            if single and (key := await links.crowded_slot(change.tx, before.id, incoming=incoming)):
                change.add_issue(
                    (*new.place, "links", index, "cardinality"),
                    f"Edits gave {end.name} {key!r} several {link.name!r} links, and "
                    f"{link.cardinality.lower()} allows one. Reset the others with `editLink` first.",
                )


async def _drop_parts(change: Change, new: ChangedType, old: ObjectType) -> None:
    """Remove what the new definition no longer has, and convert the values of retyped properties."""
    tx, spec, name = change.tx, new.spec, new.spec.name
    held = await ontology_writes.holding_data(tx, old.id)
    projected = {
        mapped
        for projection in old.projections
        if ("projection", projection.id) in held
        for mapped in projection.columns
    }
    if _has_another_key(spec, old) and not await projections.has_no_objects(tx, old.id):
        change.dropping((*new.place, "properties", spec.primary_key), f"the old key of {name}", "objects")
        await ontology_writes.delete_objects(tx, old.id)

    for prop in old.properties.values():
        here, now = (*new.place, "properties", prop.name), spec.properties.get(prop.name)
        entered = ("property", prop.id) in held
        if now is None or now.telemetry != prop.telemetry or (entered and prop.name == spec.primary_key):
            if entered or (now is None and prop.name in projected):
                change.dropping(here, f"the property {prop.name!r} of {name}", "values")
            await ontology_writes.delete_properties(tx, [prop.id])
        elif now.type is not prop.data_type:
            try:
                pairs = [
                    {"old": value, "new": entered_value(replace(prop, data_type=now.type), value)}
                    for value in await ontology_writes.entered_values(tx, prop.id)
                ]
                await ontology_writes.replace_values(tx, prop.id, pairs)
            except HeadwaterError as error:
                change.add_issue(
                    here, f"An entered value does not fit the new type: {error} Change it first."
                )

    targets = {link.name: link.target for link in spec.links}
    for link in old.link_types:
        if link.source_id == old.id and targets.get(link.name) != link.ends[1].name:
            if held & {("link", link.id), ("edited link", link.id)}:
                change.dropping((*new.place, "links"), f"the link {link.name!r} of {name}", "links")
            await ontology_writes.delete_link_types(tx, [link.id])
    kept = {projection.name for _, projection in spec.all_projections()}
    for projection in old.projections:
        if projection.name not in kept:
            if ("projection", projection.id) in held and projection.role is not ProjectionRole.LINK:
                change.dropping(
                    (*new.place, "projections"), f"the projection {projection.name!r} of {name}", "rows"
                )
            await ontology_writes.delete_projections(tx, [projection.id])


async def _drop_contents(change: Change, old: ObjectType) -> None:
    """Delete the projections, objects and link types of an object type that is being dropped."""
    tx = change.tx
    if old.object_count or await ontology_writes.holding_data(tx, old.id):
        change.dropping((), f"object type {old.identity.name}", "objects")
    await ontology_writes.delete_projections(tx, [projection.id for projection in old.projections])
    await ontology_writes.delete_objects(tx, old.id)
    await ontology_writes.delete_link_types(tx, [link.id for link in old.link_types])


async def _save_type(change: Change, new: ChangedType) -> int:
    tx, spec = change.tx, new.spec
    asset = await change.describe(spec, new.before)
    await asset_writes.configure(tx, asset.id, {"color": spec.color, "icon": spec.icon})
    fields = [SchemaField(name, prop.type) for name, prop in spec.properties.items()]
    await column_writes.replace(tx, {asset.id: fields}, change.at)
    await ontology_writes.save_type(tx, asset.id, spec)
    asked = (name for name, prop in spec.properties.items() if prop.indexed)
    await value_index.choose(tx, asset.id, {spec.primary_key, spec.title or spec.primary_key, *asked})
    await set_markings(change, asset.id, {name: prop.markings for name, prop in spec.properties.items()})
    return asset.id


async def _save_projections(
    change: Change, spec: ObjectTypeSpec, type_ids: Mapping[str, int], datasets: Mapping[str, Asset]
) -> None:
    tx, type_id = change.tx, type_ids[spec.name]
    ids: dict[str | None, int] = {}
    flows: list[ColumnFlow] = []
    for position, (_, projection) in enumerate(spec.all_projections()):
        dataset = datasets[projection.name]
        ids[projection.name] = await ontology_writes.save_projection(
            tx, type_id, position, projection, dataset.id
        )
        flows += (
            ColumnFlow(dataset.identity, column, target, frozenset({flow}))
            for column, target, flow in _flows(spec, projection)
        )
    for link in spec.links:
        await ontology_writes.save_link_type(
            tx, type_id, link, type_ids[link.target], ids.get(link.projection_name)
        )
    origin = origin_for(spec.identity)
    inputs = tuple(dict.fromkeys(flow.source for flow in flows))
    derivation = Derivation(
        Capture.PROJECTION, origin, spec.identity, inputs, tuple(dict.fromkeys(flows)), True
    )
    await change.derive(origin, Capture.PROJECTION, [derivation] if flows else [])


def _flows(spec: ObjectTypeSpec, projection: ProjectionSpec) -> Iterator[tuple[str, str | None, Flow]]:
    """Yield a projection's column lineage: a column, its property (None for the whole type), and the flow."""
    for column in projection.key_column:
        if projection.role is ProjectionRole.BACKING:
            yield column, spec.primary_key, Flow.IDENTITY
        yield column, None, Flow.JOIN
    for name, column in projection.columns.items():
        if name != spec.primary_key:
            yield column, name, Flow.IDENTITY
    if projection.time_column:
        yield projection.time_column, None, Flow.SORT
    for link in spec.links:
        if link.projection_name == projection.name:
            yield from ((column, None, Flow.JOIN) for column in link.column)


def _signature(object_type: ObjectType, projection: Projection) -> object:
    """Everything that decides what a projection makes of its rows. If it changes, the projection runs again."""
    return (
        *(projection.role, projection.dataset_id, projection.key_columns, projection.time_column),
        *(object_type.primary_key.name, object_type.primary_key.data_type),
        {
            name: (column, object_type.properties[name].data_type)
            for name, column in projection.columns.items()
        },
        [
            (link.id, link.columns, link.target_key_type, link.cardinality)
            for link in object_type.link_types
            if link.projection_id == projection.id
        ],
    )


async def _project_changes(
    change: Change, before: Sequence[ObjectType], changed: Sequence[ChangedType]
) -> None:
    """Run the new and changed projections over their datasets' stored rows."""
    tx = change.tx
    signatures = {
        projection.id: _signature(old, projection) for old in before for projection in old.projections
    }
    link_sources = {link.id: link.projection_id for old in before for link in old.link_types}
    places = {
        (new.spec.name, projection.name): (*new.place, *place)
        for new in changed
        for place, projection in new.spec.all_projections()
    }
    to_project: dict[int, dict[int, Place]] = defaultdict(dict)
    redefined = {new.spec.name for new in changed}
    for object_type in await ontology.all_types(tx):
        name = object_type.identity.name
        for link in object_type.link_types:
            if link_sources.get(link.id, link.projection_id) != link.projection_id:
                await projections.clear_links(tx, link.id)
        for projection in object_type.projections:
            if signatures.get(projection.id) != _signature(object_type, projection):
                to_project[projection.dataset_id][projection.id] = places.get((name, projection.name), ())
                await ontology_writes.clear_projections(tx, [projection.id])
        if name in redefined and any(old.id == object_type.id for old in before):
            await objects.settle_presence(tx, object_type.id)
    for dataset_id, placed in to_project.items():
        try:
            await project_stored_rows(tx, dataset_id, placed, change.writer.viewer.principal)
        except DataError as error:
            change.add_issue(
                next(iter(placed.values())),
                f"The dataset's stored rows do not fit. {error} Sync corrected rows before this change. "
                "If those do not fit the old type, apply them with the property as `text` first.",
            )
