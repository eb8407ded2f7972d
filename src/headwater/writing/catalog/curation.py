"""Describing, creating and deleting assets by hand, and retracting what an origin reported."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import chain
from urllib.parse import urlsplit

from headwater.isolation import in_thread_if
from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.labels import LabelSource, Owner
from headwater.model.catalog.names import AssetKind, AssetName, check_name
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import AssetFacts, Capture, Report
from headwater.model.records import Asset
from headwater.model.workspace.definitions import SECTION_OF
from headwater.store.catalog import asset_writes, assets, curation, owners
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations, scripts
from headwater.writing.access.markings import refresh_markings
from headwater.writing.catalog.labels import ownerships
from headwater.writing.lineage.blind_spots import replace_blind_spots
from headwater.writing.lineage.manual import find_asset
from headwater.writing.lineage.recording import authorize_retraction, drop_assets, record
from headwater.writing.lineage.references import replace_references
from headwater.writing.lineage.stored_scripts import may_replace_scripts
from headwater.writing.trust.checks import replace_checks
from headwater.writing.workspace.change import is_definition
from headwater.writing.writer import Writer, retried

_DELETABLE = (AssetKind.DASHBOARD, AssetKind.ML_MODEL, AssetKind.PIPELINE)
_MANY_TAGS = 10_000


@retried
async def create_asset(
    writer: Writer,
    name: AssetName,
    description: str | None,
    tags: Sequence[str] | None,
    url: str | None = None,
) -> Asset:
    """Create an asset. If it exists already, update what is given and keep the rest."""
    writer.viewer.require(Right.VIEW, name)
    facts = AssetFacts(
        name,
        description=description,
        tags=None if tags is None else await checked_tags(tags),
        url=None if url is None else _checked_url(url),
    )
    async with writer.database.transaction() as tx:
        recorded = await record(tx, [Report("", (facts,))], await locks.lock_graph(tx), writer.viewer)
        return await find_asset(tx, writer.viewer, recorded.assets[name].id)


@retried
async def describe_asset(
    writer: Writer,
    asset_id: int,
    description: str | None,
    add_tags: Sequence[str] = (),
    remove_tags: Collection[str] = (),
    add_owners: Sequence[Owner] = (),
    remove_owners: Collection[str] = (),
) -> Asset:
    """Change an asset's description, tags and owners. None leaves the description alone, and an empty one clears it."""
    async with writer.database.transaction() as tx:
        await locks.lock_graph(tx)
        asset = await find_asset(tx, writer.viewer, asset_id)
        writer.viewer.require(Right.WRITE, asset)
        tags = await checked_tags(add_tags, asset.tags, remove_tags)
        await asset_writes.describe(
            tx, [(asset.id, AssetFacts(asset.identity, None, None, description, tags))]
        )
        if description == "":
            await asset_writes.forget_description(tx, asset.id)
        if remove_owners:
            await owners.remove(tx, asset.id, remove_owners)
        await owners.change(tx, (), ownerships(asset.id, LabelSource.MUTATION, "", add_owners))
        return await find_asset(tx, writer.viewer, asset.id)


@retried
async def delete_asset(writer: Writer, asset_id: int) -> bool:
    """Delete a dashboard, ML model or pipeline, closing every edge that it is an end of or carries out.

    Returns False if it had been deleted before.
    """
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        asset = await find_asset(tx, writer.viewer, asset_id, dropped_too=True)
        writer.viewer.require(Right.WRITE, asset)
        what = f"{asset.kind.label} {asset.name!r}"
        if asset.kind not in _DELETABLE:
            raise HeadwaterError(
                f"The {what} is no dashboard, ML model or pipeline. Drop it in its SQL or its definition."
            )
        if await curation.is_defined(tx, SECTION_OF.get(asset.kind), asset.identity):
            raise HeadwaterError(f"The {what} has a definition, as in a workspace file. Remove that instead.")
        await _close(tx, writer.viewer, await curation.leaving(tx, asset.id), at)
        await drop_assets(tx, [asset.id], at)
    return asset.dropped_at is None


@retried
async def retract_origin(
    writer: Writer, origin: str, capture: Capture | None = None, target_id: int | None = None
) -> int:
    """Close the derivations that an origin reported, and return how many. Its assets stay, as does history."""
    viewer = writer.viewer
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        if is_definition(check_name(origin, "origin", limit=2**20)):
            raise HeadwaterError("That lineage comes from a definition. Change the definition instead.")
        target = None if target_id is None else await find_asset(tx, viewer, target_id, dropped_too=True)
        reported = await derivations.standing(tx, [origin])
        targets = await assets.by_ids(tx, [derivation.target_id for derivation in reported])
        # What the viewer cannot see is neither closed nor counted: either would confirm a guessed name.
        closing = [
            derivation
            for derivation, into in zip(reported, targets, strict=True)
            if into and viewer.sees(into) and capture in (None, derivation.capture) and target in (None, into)
        ]
        await _close(tx, viewer, closing, at)
        whole = len(closing) == len(reported) and bool(closing or (capture is None and target is None))
        if whole:
            await replace_references(tx, [Report(origin)], {}, at, viewer)
            await replace_checks(tx, [Report(origin)], {}, at, viewer)
            await refresh_markings(tx, await replace_blind_spots(tx, [Report(origin)], at, viewer))
        if whole and (closing or viewer.admin) and await may_replace_scripts(tx, viewer, [origin]):
            # A script left in place would be analysed again when a table that it reads changes.
            await scripts.delete(tx, [origin])
            await curation.forget_applied_script(tx, origin)
    return len(closing)


async def _close(
    tx: Transaction, viewer: Viewer, closing: Sequence[derivations.OpenDerivation], at: datetime
) -> None:
    await authorize_retraction(tx, viewer, Right.WRITE, closing)
    await derivations.close(tx, [derivation.id for derivation in closing], at)
    await refresh_markings(tx, {derivation.target_id for derivation in closing})


async def checked_tags(
    added: Sequence[str], before: Sequence[str] = (), removed: Collection[str] = ()
) -> tuple[str, ...]:
    """Return the tags `before` without `removed` and with `added`, each checked and listed once."""

    def check() -> tuple[str, ...]:
        unwanted = set(removed)
        kept = (tag for tag in before if tag not in unwanted)
        return tuple(dict.fromkeys(check_name(tag, "tag") for tag in chain(kept, added)))

    return await in_thread_if(len(added) + len(before) + len(removed) > _MANY_TAGS, check)


def _checked_url(url: str) -> str:
    """Return `url` if it is a web address without a password, since pages offer it as a link."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not parts.password:
            return url
    except ValueError:
        pass
    raise HeadwaterError("`url` is no web address, or holds a password. Write it as https://host/path.")
