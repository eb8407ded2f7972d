"""Giving assets the labels that were observed last."""

from collections.abc import Collection, Mapping

from headwater.model.openlineage.observations import ObservationTopic
from headwater.store.db.database import Transaction
from headwater.store.openlineage import labels, observations
from headwater.writing.access.markings import refresh_markings


async def relabel(tx: Transaction, changed: Mapping[ObservationTopic, Collection[int]]) -> None:
    """Renew each label topic for the assets listed under it. The caller holds the graph lock."""
    for topic, asset_ids in changed.items():
        await (labels.replace if topic in labels.TOPICS else observations.describe)(tx, asset_ids, topic)
    await refresh_markings(tx, changed.get(ObservationTopic.COLUMN_TAGS, ()))
