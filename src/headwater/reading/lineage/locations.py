"""Finding the datasets that hold the same files as others: a table, and the folder that it lies in."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from headwater.model.openlineage.observations import location_digest
from headwater.model.openlineage.spellings import folder_spellings, folders_around
from headwater.store.db.database import Sql
from headwater.store.lineage import locations


async def sharing_files(sql: Sql, groups: Sequence[Sequence[int]], as_of: datetime) -> list[list[int]]:
    """Return, for each group of changed assets, the datasets that have the files of one of them without an edge."""
    paths = await locations.paths(sql, {asset_id for group in groups for asset_id in group}, as_of)
    folders = [
        (path.asset_id, location_digest(folder))
        for path in paths
        if not path.is_location
        for folder in folders_around(path.name)
    ]
    tables = [
        (path.asset_id, folder.namespace, folder.name)
        for path in paths
        if path.is_location
        for folder in folder_spellings(path.name)
    ]
    pairs = await locations.tables_in(sql, folders, as_of) if folders else []
    pairs += await locations.read_folders(sql, tables, as_of) if tables else []
    others = defaultdict(set)
    for asset_id, other_id in pairs:
        others[asset_id].add(other_id)
    return [sorted({other for own in group for other in others.get(own, ())}) for group in groups]
