"""Objects as they were at a time."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from headwater.model.errors import UnknownPastError
from headwater.model.history.changes import visible_properties
from headwater.model.history.links import PastLink, links_at
from headwater.model.history.moments import BEGINNING, FOREVER, UPGRADE, Span
from headwater.model.history.timelines import State, states
from headwater.model.objects.keys import object_key
from headwater.model.objects.ontology import LinkType, Object
from headwater.model.objects.values import Explanation
from headwater.model.syncs.tables import Json
from headwater.reading.batching import batched
from headwater.reading.history.clearances import clearance_for
from headwater.reading.history.link_timelines import link_pasts
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.history import moments, timelines
from headwater.store.syncs import rows

_PRUNED = "rows behind it were pruned or erased. Ask for a later time, or see what its `history` still knows"
_NOT_KEPT = (
    "the release of that time kept no history, and overwrote earlier edits. Ask for a time after the upgrade"
)
_EMPTIED = (
    "its type has since been dropped or given another primary key, and lost its objects. Ask for a later time"
)
_LINKS_LOST = (
    "the link has since been defined anew, or its other ends were dropped or erased. Ask for a later time"
)


@dataclass(frozen=True, slots=True)
class ObjectState:
    at: datetime
    properties: dict[str, Json]
    lineage: Explanation
    title: str | None = None
    subject: Object | None = None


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

    async def links(
        self, state: ObjectState, incoming: bool, first: int, after: str | None
    ) -> Listing[PastLink]:
        """List the links that an object had, in the order of today's. Raises UnknownPastError if any are lost."""
        window, subject = self.window(first, after, int, int), state.subject
        assert subject is not None, "`at` gives every state its object"
        object_type = await self.reader.ontology.of(subject.type_id)
        asked = [
            link_type
            for link_type in object_type.link_types
            if link_type.far_id(not incoming) == subject.type_id and self.viewer.cleared(link_type.markings)
        ]
        loaded = await asyncio.gather(*(self._links((subject, link, state.at), incoming) for link in asked))
        held: list[PastLink] = []
        for link_type, found in zip(asked, loaded, strict=True):
            if found is None:
                raise UnknownPastError(
                    f"Which {link_type.name!r} links {object_type.identity.name} {subject.key!r} had at that time "
                    f"is unknown: {_LINKS_LOST}."
                )
            held += found
        return listing_of(sorted(held, key=_place), window, _place)

    @batched
    async def _links(
        self, keys: list[tuple[Object, LinkType, datetime]], incoming: bool
    ) -> Sequence[list[PastLink] | None]:
        asked = [(subject, link_type, None) for subject, link_type, _ in keys]
        found, pasts, known, clearance = await link_pasts(self.sql, self.viewer, asked, incoming)
        times = list({(end, at) for _, link, at in keys for end in (link.source_id, link.target_id)})
        last_ids: dict[datetime, dict[int, int]] = {}
        for (end, at), last in zip(times, await moments.last_ids(self.sql, times), strict=True):
            last_ids.setdefault(at, {})[end] = last
        return [
            links_at(timeline, pasts, known, clearance, at, last_ids[at])
            for timeline, (_, _, at) in zip(found, keys, strict=True)
        ]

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
    values = {name: state.value(name) for name in names}
    return ObjectState(at, values, lineage, lineage.title(state.object_type), state.subject)


def _place(link: PastLink) -> tuple[int, int]:
    return link.link_type.id, link.object_id
