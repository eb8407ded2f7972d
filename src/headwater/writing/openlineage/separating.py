"""Undoing an alias, so that a name which was joined to a dataset by mistake gets its own lineage back."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.access.viewers import Right
from headwater.model.catalog.names import AssetKind, AssetName, check_asset_name
from headwater.model.errors import ForbiddenError, HeadwaterError, NotFoundError
from headwater.model.lineage.reports import Problem
from headwater.model.records import Asset
from headwater.model.workspace.definitions import SECTION_OF
from headwater.remote.calls import served
from headwater.settings import Settings
from headwater.store.access import markings
from headwater.store.catalog import aliases, asset_writes, curation, separations
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations
from headwater.store.openlineage import events, stored_state, validity
from headwater.store.syncs import versions
from headwater.store.webhooks.events import stay_quiet
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.reanalysis import analyze_again
from headwater.writing.openlineage.replay import BEGINNING, ReplayScope, replay_graph, replay_versions
from headwater.writing.openlineage.restating import restate
from headwater.writing.writer import Writer, retried

_REPORTERS_PER_STEP = 2000
_SEPARATED = Problem(
    "Two names of one dataset were separated, and it is not known which of them this meant. Import it again."
)


@served(writes=True)
@retried
async def separate_name(writer: Writer, name: AssetName) -> Asset:
    """Make one of a dataset's names a dataset of its own, and return that. No event joins them again."""
    viewer = writer.viewer
    viewer.require(Right.VIEW, check_asset_name(name))
    viewer.require(Right.WRITE, name)
    async with events.batch_transaction(writer.database) as tx:
        now = await locks.lock_graph(tx)
        await events.plan_freely(tx)
        dataset = (await asset_writes.find(tx, [name])).get(name)
        if dataset is None or not viewer.sees(dataset):
            raise NotFoundError(
                f"There is no dataset {name.name!r} in the namespace {name.namespace!r}. Check both."
            )
        others = [other for other in await separations.names_of(tx, dataset.id) if other != name]
        if not others:
            raise HeadwaterError(f"The dataset {name.name!r} has no other name to separate it from.")
        if not all(viewer.may(Right.WRITE, other) and viewer.sees(other) for other in others):
            raise ForbiddenError(
                "Separating a name needs the `view` and `write` grants on all of the dataset's names. "
                "Ask an administrator."
            )
        await separations.add(tx, [name], others)
        await split(tx, writer.settings, dataset, [others, [name]], now)
        return (await asset_writes.find(tx, [name]))[name]


async def split(
    tx: Transaction, settings: Settings, dataset: Asset, parts: Sequence[Sequence[AssetName]], now: datetime
) -> list[int]:
    """Make each part of a dataset's names a dataset, and return the ids of the new ones.

    The part with a name that has a definition, or else the first, keeps the id, the rows and the projections. The
    caller holds the events lock and the graph lock.
    """
    await stay_quiet(tx)
    section = SECTION_OF[AssetKind.DATASET]
    defined = [name for part in parts for name in part if await curation.is_defined(tx, section, name)]
    staying = next((part for part in parts if defined and defined[0] in part), parts[0])
    if not set(defined) <= set(staying):
        raise HeadwaterError(
            "Both names have a definition, as in a workspace file. Remove one of them, and try again."
        )
    if dataset.identity not in staying:
        await aliases.go_by(tx, dataset.id, dataset.identity, (defined or staying)[0], "")
    reporters = await stored_state.reporters_of(tx, dataset.id)
    rows = await separations.names_of(tx, dataset.id)
    freed, doubted = [], set()
    for part in (part for part in parts if part is not staying):
        freed.append(rows[part[0]])
        await separations.release(tx, dataset.id, [rows[name] for name in part])
        doubted |= await separations.share_imported(tx, dataset.id, freed[-1], part, _SEPARATED)

    scope, targets = ReplayScope(), set()
    for start in range(0, len(reporters), _REPORTERS_PER_STEP):
        some = reporters[start : start + _REPORTERS_PER_STEP]
        targets |= (await restate(tx, settings, some, scope, now)).targets
    # These hold ids that their names no longer stand for.
    stale = await stored_state.derivations_naming(tx, dataset.id, targets)
    both = [dataset.id, *freed]
    scope.reporters = await stored_state.last_senders(tx, stale.values())
    scope.reporters |= dict.fromkeys(freed, scope.reporters.get(dataset.id))
    unpinned = await validity.erase(tx, stale)
    scope.lineage |= dict.fromkeys((*both, *stale.values()), BEGINNING)
    scope.columns |= dict.fromkeys(both, BEGINNING)
    await scope.all_versions(tx, both)
    reshaped, opened = await replay_graph(tx, scope, now)
    await replay_versions(tx, scope)
    await versions.pin(tx, unpinned)
    await versions.learn_lineage(tx, opened, [])
    await analyze_again(tx, now, settings, {*both, *reshaped})
    await derivations.close(tx, await separations.ruled_out(tx, both, _SEPARATED), now)
    await refresh_markings(tx, await markings.downstream(tx, [*both, *doubted]))
    return freed
