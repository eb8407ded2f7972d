"""Objects as they were at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from headwater.model.errors import UnknownPastError
from headwater.model.history.changes import visible_properties
from headwater.model.history.moments import BEGINNING, FOREVER, UPGRADE, Span
from headwater.model.history.timelines import State, states
from headwater.model.objects.keys import object_key
from headwater.model.objects.ontology import Object
from headwater.model.objects.values import Explanation
from headwater.model.syncs.tables import Json
from headwater.reading.batching import batched
from headwater.reading.history.clearances import clearance_for
from headwater.reading.loader_group import LoaderGroup
from headwater.store.history import moments, timelines
from headwater.store.syncs import rows

_PRUNED = "rows behind it were pruned or erased. Ask for a later time, or see what its `history` still knows"
_NOT_KEPT = (
    "the release of that time kept no history, and overwrote earlier edits. Ask for a time after the upgrade"
)
_EMPTIED = (
    "its type has since been dropped or given another primary key, and lost its objects. Ask for a later time"
)


@dataclass(frozen=True, slots=True)
class ObjectState:
    at: datetime
    properties: dict[str, Json]
    lineage: Explanation


class States(LoaderGroup):
    async def at(self, type_name: str, key: str, at: datetime) -> ObjectState | None:
        """An object at a time, or None if it did not exist. Raises UnknownPastError where that cannot be told."""
        object_type = await self.reader.ontology.named(type_name)
        if (
            object_type is None
            or self.viewer.shared
            or not self.viewer.cleared(object_type.primary_key.markings)
        ):
            return None
        stored_key = object_key(key, object_type.primary_key.data_type)
        found = None if stored_key is None else await self._state((object_type.id, stored_key, at))
        if isinstance(found, str):
            raise UnknownPastError(f"What {type_name} {stored_key!r} was at that time is unknown: {found}.")
        return found

    @batched
    async def key_was_visible(self, gone: list[Object]) -> Sequence[bool]:
        """Load whether the viewer is cleared for the markings that each object's key had when it last existed."""
        pasts = await moments.type_pasts(
            self.sql, {Span(found.type_id, BEGINNING, FOREVER) for found in gone}
        )
        clearance = await clearance_for(self.sql, self.viewer, pasts)
        last_ids = await timelines.last_present(self.sql, gone)
        types = (pasts[found.type_id].at(last) for found, last in zip(gone, last_ids, strict=True))
        return [then is None or clearance.sees_objects(then) for then in types]

    @batched
    async def _state(self, keys: list[tuple[int, str, datetime]]) -> Sequence[ObjectState | str | None]:
        """Load the state for each (type id, key, time), or the reason why it is unknown."""
        last_ids = await moments.last_ids(self.sql, [(type_id, at) for type_id, _, at in keys])
        asked = [
            (Span(type_id, max(last, UPGRADE), max(last, UPGRADE)), key)
            for (type_id, key, _), last in zip(keys, last_ids, strict=True)
        ]
        pasts = await moments.type_pasts(self.sql, [span for span, _ in asked])
        found = await timelines.of_objects(self.sql, asked, pasts)
        clearance = await clearance_for(self.sql, self.viewer, pasts)
        then = [
            next(states(timeline, pasts[type_id], dict.fromkeys([timeline.span.start], at).__getitem__))[1]
            for timeline, (type_id, _, at) in zip(found, keys, strict=True)
        ]
        carried = list({place for state in then for place in _carried_rows(state)})
        indexes = await rows.carried_indexes(self.sql, carried)
        lost = {place for place, index in zip(carried, indexes, strict=True) if index is None}

        answers: list[ObjectState | str | None] = []
        for (type_id, _, at), last, timeline, state in zip(keys, last_ids, found, then, strict=True):
            if (emptied := pasts[type_id].emptied) and at < emptied.at:
                answers.append(_EMPTIED)
            elif state and not clearance.sees_objects(state.object_type):
                answers.append(None)
            elif last == BEGINNING and timeline.presence:
                answers.append(_NOT_KEPT)
            elif state is None:
                answers.append(None)
            elif state.pruned or not lost.isdisjoint(_carried_rows(state)):
                answers.append(_PRUNED)
            else:
                answers.append(_seen(state, visible_properties(state, state.object_type, clearance), at))
        return answers


def _carried_rows(state: State | None) -> list[tuple[int, int, int]]:
    """The rows that an explanation cites at the place that a later snapshot gave them."""
    return [
        (source.version_id, source.stored_in, source.row_index)
        for source in (state.explanation.sources if state else ())
        if source.version_id and source.stored_in and source.row_index is not None
    ]


def _seen(state: State, names: Sequence[str], at: datetime) -> ObjectState:
    decisions = state.explanation.decisions
    lineage = replace(
        state.explanation, decisions={name: decisions[name] for name in names if name in decisions}
    )
    return ObjectState(at, {name: state.value(name) for name in names}, lineage)
