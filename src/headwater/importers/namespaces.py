"""Warning of an import whose tables are stored in another namespace already, so that the two graphs do not join."""

from collections import defaultdict
from collections.abc import Iterable

from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName, dataset_name
from headwater.model.lineage.reports import Report
from headwater.model.wording import listed
from headwater.store.catalog import asset_writes, assets, defined_tables
from headwater.store.db.database import READ_ONLY, Sql
from headwater.store.lineage import imported
from headwater.writing.writer import Writer


async def namespace_warnings(writer: Writer, reports: Iterable[Report], namespace: str) -> list[str]:
    """Return a warning for each other namespace that has tables which are new to this one. Call it before storing."""
    reports = list(reports)
    listed_now = (facts.name for report in reports for facts in report.assets)
    own = {name for name in listed_now if name == dataset_name(name.name, namespace)}
    async with writer.database.transaction(READ_ONLY) as tx:
        new = sorted(name.name for name in own - (await asset_writes.find(tx, own)).keys())
        if not new or len(new) == 1 < len(own):
            return []
        namesakes = await _namesakes(tx, new)
        # An import that is repeated in the right namespace leaves its own tables behind in the wrong one.
        for report in reports if namesakes else ():
            namesakes -= (await imported.facts(tx, report.origin)).keys()
    elsewhere: dict[str, list[str]] = defaultdict(list)
    for name in sorted(namesakes):
        if name.namespace != namespace and writer.viewer.sees(name):
            elsewhere[name.namespace].append(name.name)
    return [_warning(namespace, other, names) for other, names in elsewhere.items()]


async def _namesakes(sql: Sql, names: list[str]) -> set[AssetName]:
    folded = {name.casefold() for name in names}
    found = {name for name in await defined_tables.named_in(sql, names, ()) if name.name.casefold() in folded}
    # Without a catalog, a dbt project's sources have neither columns nor lineage, and do not count as defined.
    for name, stored in zip(names, await assets.by_names(sql, names, AssetKind.DATASET), strict=True):
        found.update(dataset_name(name, namespace) for namespace, asset in stored if not asset.dropped_at)
    return found


def _warning(namespace: str, other: str, names: list[str]) -> str:
    fix = f"repeat this import with --namespace {other}"
    if other == DEFAULT_NAMESPACE:
        fix = f"repeat the import that stored them there with --namespace {namespace}"
    return (
        f"This import is in the namespace {namespace}, but the namespace {other} already has {listed(names, 3)}. "
        f"Lineage does not join across namespaces. If these are the same tables, {fix}."
    )
