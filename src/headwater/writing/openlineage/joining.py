"""Joining the names that events give one dataset: by symlinks and renames, or by the names' own form."""

import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime

from headwater.model.access.viewers import Requester, Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.errors import ForbiddenError, HeadwaterError
from headwater.model.openlineage.spellings import partitioned_folder, spellings_of
from headwater.model.records import Asset
from headwater.store.access import tokens
from headwater.store.catalog import aliases, asset_writes, separations
from headwater.store.db.database import Transaction
from headwater.store.openlineage import events as stored_events
from headwater.writing.catalog.aliases import Alias, join
from headwater.writing.openlineage.reporter_updates import ReporterUpdate

Assets = Mapping[AssetName, Asset]

# These rank below any symlink. Among spellings, the usual one ranks highest.
_KEEPS_NAME = "0"
_SPELLING = "0 {:02}"

_log = logging.getLogger("headwater")


async def join_reported(
    tx: Transaction, updates: Iterable[ReporterUpdate], assets: Assets, now: datetime
) -> tuple[set[int], Assets]:
    """Carry out the symlinks and renames that the events ask for, except between names that were separated.

    Returns the ids of the datasets that were joined, and `assets` as they are afterwards.
    """
    due = {
        alias: sender
        for update in updates
        for alias, sender in update.senders.items()
        if not (alias.name in assets and alias.other in assets)
        or assets[alias.name].id != assets[alias.other].id
        or assets[alias.name].identity != alias.name
        or alias.renames
    }
    if not due:
        return set(), assets
    await stored_events.plan_freely(tx)
    joined: set[int] = set()
    for alias in sorted(due):
        if await separations.keep_apart(tx, alias.name, alias.other):
            continue
        sender = due[alias]
        viewer = await tokens.present_rights(tx, sender) if isinstance(sender, Requester) else sender
        try:
            joined |= await join(tx, alias, now, viewer, Right.INGEST)
        except ForbiddenError as error:
            if sender is viewer:
                raise
            # Refusing the event that completes the run would punish a sender who did not ask for this.
            _log.warning("A rename that %r reported was not carried out: %s", sender.name, error)
    await stored_events.plan_for_lookups(tx)
    return joined, await asset_writes.find(tx, assets)


async def join_paths(
    tx: Transaction, senders: Mapping[AssetName, Viewer], written: Collection[AssetName], now: datetime
) -> set[int]:
    """Join each stored path with the folder that it is a partition of, and with its other stored spellings.

    `senders` has the sender of each name. Nobody asked for these aliases, so one that the sender may not make is
    left out without an error. Returns the ids of the datasets that were joined.
    """
    paths = {name: sender for name, sender in sorted(senders.items()) if name.kind is AssetKind.DATASET}
    folders = {name: folder for name in paths if (folder := partitioned_folder(name))}
    wholes = {folders.get(name, name): sender for name, sender in paths.items()}
    spellings = {name: spelled for name in wholes if name in (spelled := spellings_of(name))}
    names = {*folders, *folders.values(), *(name for spelled in spellings.values() for name in spelled)}
    stored = await asset_writes.find(tx, names) if names else {}
    ids = {name: asset.id for name, asset in stored.items()}

    due = [
        (name, Alias(folder, name, _KEEPS_NAME), paths[name])
        for name, folder in folders.items()
        if ids[name] != ids.get(folder)
    ]
    for name, spelled in spellings.items():
        for other in spelled:
            if other != name and (other in wholes or other in ids) and ids.get(other, other) != ids.get(name):
                usual, rare = sorted((name, other), key=spelled.index)
                due.append(
                    (name, Alias(usual, rare, _SPELLING.format(99 - spelled.index(usual))), wholes[name])
                )
    if not due:
        return set()
    await stored_events.plan_freely(tx)
    joined: set[int] = set()
    for name, alias, sender in due:
        if not await separations.keep_apart(tx, alias.name, alias.other):
            # Lacking a grant, or rows under both names, is found before anything is changed.
            with suppress(HeadwaterError):
                joined |= await _join_path(tx, name, alias, sender, name in written, now)
    await stored_events.plan_for_lookups(tx)
    return joined


async def _join_path(
    tx: Transaction, name: AssetName, alias: Alias, sender: Viewer, writes: bool, now: datetime
) -> set[int]:
    """Join the names of `alias`, of which the sender gave `name`. A mere reader may only add an unused name."""
    if sender.may(Right.INGEST, alias.name) and sender.may(Right.INGEST, alias.other):
        return await join(tx, alias, now, sender, Right.INGEST)
    known = alias.name if name == alias.other else alias.other
    own = (await asset_writes.find(tx, [name])).get(name)
    if writes or own is None or not sender.may(Right.VIEW, known):
        return set()
    if any((await aliases.contents_of(tx, [own.id]))[own.id]):
        return set()
    return await join(tx, Alias(known, name, _KEEPS_NAME), now, sender, Right.VIEW)
