"""The objects that a sync or an edit changed, in what the viewer may see of them."""

from collections.abc import Sequence

from headwater.model.history.clearance import Clearance
from headwater.model.history.moments import Aspect, Span, TypePast
from headwater.model.objects.ontology import Object
from headwater.model.paging import Count, Page, Window
from headwater.reading.batching import batched
from headwater.reading.history.clearances import clearance_for
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.history import changed_objects, moments
from headwater.store.history.changed_objects import Changes, Part

# What an object's own history lists.
_OWN = (Aspect.EXISTENCE, Aspect.VALUE, Aspect.LINK)


class Affected(LoaderGroup):
    async def of_sync(self, sync_id: int, first: int, after: str | None) -> Listing[Object]:
        window = self.window(first, after, int, int)
        moment_id, parts = await self._of_sync(sync_id)
        asked = moment_id, tuple(part for part in parts if part.aspect in _OWN)
        return Listing(
            window,
            lambda: self._page(asked, window),
            lambda: self._count(asked),
            lambda found: (found.type_id, found.id),
        )

    async def aspects(self, moment_id: int, type_id: int, object_id: int | None) -> set[Aspect]:
        """In what a moment changed one object, or without its id, any of the type."""
        parts = await changed_objects.parts(self.sql, moment_id, type_id, object_id)
        return {part.aspect for part in (await self._seen([(moment_id, parts)]))[0]}

    @batched
    async def _of_sync(self, sync_ids: list[int]) -> Sequence[tuple[int, list[Part]]]:
        found = await changed_objects.parts_of_syncs(self.sql, sync_ids)
        return [
            (moment_id, seen) for (moment_id, _), seen in zip(found, await self._seen(found), strict=True)
        ]

    async def _seen(self, found: Sequence[tuple[int, list[Part]]]) -> list[list[Part]]:
        if self.viewer.admin:
            return [parts for _, parts in found]
        spans = {Span(part.type_id, moment_id - 1, moment_id) for moment_id, parts in found for part in parts}
        pasts = await moments.type_pasts(self.sql, spans)
        clearance = await clearance_for(self.sql, self.viewer, pasts)
        await self.reader.ontology.whole(pasts)
        return [
            [
                part
                for part in parts
                if self._sees_now(part)
                and all(
                    _saw(clearance, pasts[part.type_id], part, side) for side in (moment_id - 1, moment_id)
                )
            ]
            for moment_id, parts in found
        ]

    def _sees_now(self, part: Part) -> bool:
        object_type = self.reader.ontology.loaded(part.type_id)
        if object_type is None or not self.viewer.cleared(object_type.primary_key.markings):
            return False
        return part.aspect not in (Aspect.LINK, Aspect.INCOMING_LINK) or any(
            found.id == part.part_id and self.viewer.cleared(found.markings)
            for found in object_type.link_types
        )

    @batched
    async def _page(self, keys: list[Changes], window: Window) -> Sequence[Page[Object]]:
        return await changed_objects.page(self.sql, keys, window)

    @batched
    async def _count(self, keys: list[Changes]) -> Sequence[Count]:
        return await changed_objects.count(self.sql, keys)


def _saw(clearance: Clearance, past: TypePast, part: Part, moment_id: int) -> bool:
    """Whether the viewer is cleared for a part, as a moment left it."""
    if (object_type := past.at(moment_id)) is None:
        return True
    if not clearance.sees_objects(object_type):
        return False
    if part.aspect is Aspect.LINK:
        return all(
            clearance.sees_links(object_type, found)
            for found in object_type.link_types
            if found.id == part.part_id
        )
    return part.aspect not in (Aspect.VALUE, Aspect.POINTS) or all(
        clearance.sees_property(object_type, prop)
        for prop in object_type.properties.values()
        if prop.id == part.part_id
    )
