"""Recomputing the history of columns' types from observations, in order of event time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from headwater.model.catalog.data_types import replayed_types
from headwater.model.lineage.reports import SchemaField
from headwater.model.openlineage.validity import Observation
from headwater.store.catalog import column_types
from headwater.store.db.database import Transaction
from headwater.writing.lineage.binding import ColumnIndex


async def replay_types(
    tx: Transaction,
    since: Mapping[int, datetime],
    seen: Sequence[Sequence[Observation]],
    listed: Mapping[str, Sequence[SchemaField]],
) -> None:
    """Replace what events said of these datasets' types from their times in `since` on. The columns are stored already.

    `seen` has each dataset's observations from then on, and `listed` the columns of each, by its digest.
    """
    changed = {}
    stored = await column_types.of_assets(tx, since)
    for start, histories, observations in zip(since.values(), stored, seen, strict=True):
        index = ColumnIndex(history.column for history in histories)
        observed: dict[int, dict[datetime, str]] = defaultdict(dict)
        for observation in observations:
            for field in listed[observation.digest] if observation.digest else ():
                if field.data_type and (column := index.find(field.name)):
                    observed[column.id][observation.at] = field.data_type
        for column, reported, declared_at in histories:
            replayed = replayed_types(reported, start, observed[column.id], declared_at)
            if replayed != reported or (replayed and replayed[-1].data_type != column.data_type):
                changed[column.id] = replayed
    if changed:
        await column_types.rewrite(tx, changed)
