"""Links between objects."""

from collections.abc import Sequence

from headwater.model.errors import NotFoundError, suggest
from headwater.model.finding.questions import PLAIN, Question
from headwater.model.objects.keys import object_key
from headwater.model.objects.ontology import Link, LinkType, Object, ObjectType
from headwater.model.paging import Count, Page, Window
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.objects import links


def _named(
    object_type: ObjectType, name: str | None, incoming: bool, far_type: str | None
) -> tuple[LinkType, ...]:
    owner, side = object_type.identity.name, "incoming link" if incoming else "link"
    found = [
        link_type for link_type in object_type.link_types if link_type.far_id(not incoming) == object_type.id
    ]
    has_reverse = any(
        link_type.far_id(incoming) == object_type.id
        and name in (None, link_type.name)
        and far_type in (None, link_type.ends[incoming].name)
        for link_type in object_type.link_types
    )
    turn = (
        f"There is one the other way: pass `incoming: {str(not incoming).lower()}`." if has_reverse else None
    )
    if name is not None and name not in (known := {link_type.name for link_type in found}):
        raise NotFoundError(f"{owner} has no {side} {name!r}. {turn or suggest(name, known)}")
    ends = [
        (link_type, link_type.ends[not incoming].name)
        for link_type in found
        if name in (None, link_type.name)
    ]
    if far_type is not None and far_type not in (known := {end for _, end in ends}):
        way = "from" if incoming else "to"
        raise NotFoundError(
            f"{owner} has no such {side} {way} {far_type!r}. {turn or suggest(far_type, known)}"
        )
    return tuple(link_type for link_type, end in ends if far_type in (None, end))


class Links(LoaderGroup):
    async def listed(
        self,
        subject: Object,
        name: str | None,
        incoming: bool,
        first: int,
        after: str | None,
        far_type: str | None = None,
        question: Question = PLAIN,
    ) -> Listing[Link]:
        """List an object's links: all, or those with a name, or those with a type of object at their other end."""
        named = _named(await self.reader.ontology.of(subject.type_id), name, incoming, far_type)
        if not question.is_plain:
            return await self.reader.found_links.listed(subject, named, incoming, question, first, after)
        window = self.window(first, after, int, int)
        asked = tuple(
            link_type for link_type in named if subject.present and self.viewer.cleared(link_type.markings)
        )
        return Listing(
            window,
            lambda: self._page((subject, None), asked, incoming, window),
            lambda: self._count(subject, asked, incoming),
            lambda link: (link.link_type.id, (link.source if incoming else link.target).id),
        )

    async def keyed(self, type_name: str, key: str, name: str, target_key: str) -> Link | None:
        """Find a link by its source's type and key, its link type's name, and its target's key."""
        source = await self.reader.objects.keyed(type_name, key)
        if source is None:
            return None
        link_type = (await self.reader.ontology.of(source.type_id)).link_named(name)
        return await self._between(link_type, source, object_key(target_key, link_type.target_key_type))

    async def by_id(self, type_id: int, link_type_id: int, source_id: int, target_id: int) -> Link | None:
        link_type = await self.link_type(type_id, link_type_id)
        source = await self.reader.objects.by_id(type_id, source_id)
        if link_type is None or source is None:
            return None
        target = await self.reader.objects.by_id(link_type.target_id, target_id)
        return await self._between(link_type, source, target.key if target else None)

    async def link_type(self, type_id: int, link_type_id: int) -> LinkType | None:
        object_type = await self.reader.ontology.by_id(type_id)
        for link_type in object_type.link_types if object_type else ():
            if (link_type.source_id, link_type.id) == (type_id, link_type_id):
                return link_type
        return None

    async def _between(self, link_type: LinkType, source: Object, target_key: str | None) -> Link | None:
        if target_key is None or not self.viewer.cleared(link_type.markings):
            return None
        return next(iter(await self._page((source, target_key), (link_type,), False, Window(1))), None)

    @batched
    async def _page(
        self,
        ends: list[tuple[Object, str | None]],
        link_types: tuple[LinkType, ...],
        incoming: bool,
        window: Window,
    ) -> Sequence[Page[Link]]:
        return await links.page(self.sql, ends, link_types, incoming, window)

    @batched
    async def _count(
        self, subjects: list[Object], link_types: tuple[LinkType, ...], incoming: bool
    ) -> Sequence[Count]:
        return await links.count(self.sql, subjects, link_types, incoming)
