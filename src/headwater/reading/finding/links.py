"""Searching, filtering and sorting an object's links by the objects at their other ends."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from headwater.model.finding.criteria import criteria_for
from headwater.model.finding.orders import Order, Place, cursor_shape
from headwater.model.finding.questions import Question
from headwater.model.objects.ontology import Link, LinkType, Object
from headwater.model.paging import Count, Page, Window
from headwater.reading.batching import batched
from headwater.reading.finding.placed import placed_listing
from headwater.reading.finding.scanning import Scanning
from headwater.reading.loader_group import Listing, gathered, listing_of
from headwater.store.finding import linked
from headwater.store.finding.linked import LinkCriteria

FoundLink: TypeAlias = tuple[Link, Place]


class FoundLinks(Scanning):
    async def listed(
        self,
        subject: Object,
        link_types: tuple[LinkType, ...],
        incoming: bool,
        question: Question,
        first: int,
        after: str | None,
    ) -> Listing[Link]:
        """List the links of these types that a question asks for. The viewer must see both ends' types."""
        window = self.window(first, after, *cursor_shape(len(question.order_by), 2))
        wanted, order = await self._criteria(link_types, incoming, question)
        within = order.unmarked(window)
        if not (subject.present and wanted.link_types):
            return listing_of([], window, lambda _: ())
        is_indexed = all(criteria.is_indexed for criteria in wanted.ends)

        async def scanned() -> list[FoundLink]:
            if (found := await self._scanned(subject, wanted)) is None:
                raise self.too_many(wanted.ends)
            return found

        async def page() -> Page[FoundLink]:
            return (
                await self._page(subject, wanted, order, within)
                if is_indexed
                else order.page(await scanned(), within)
            )

        async def count() -> Count:
            if is_indexed or not any(criteria.filters or criteria.searched for criteria in wanted.ends):
                return await self._count(subject, wanted)
            return Count(len(await scanned()))

        return placed_listing(window, order.mark, page, count)

    @cached_property
    def _checked(self) -> dict[object, tuple[LinkCriteria, Order]]:
        return {}

    async def _criteria(
        self, link_types: tuple[LinkType, ...], incoming: bool, question: Question
    ) -> tuple[LinkCriteria, Order]:
        """Check a question once for all the objects of a type."""
        far_ids = dict.fromkeys(link_type.far_id(incoming) for link_type in link_types)
        far_types = await gathered(map(self.reader.ontology.by_id, far_ids))
        key = tuple(link_type.id for link_type in link_types), incoming, question
        if key not in self._checked:
            question.check(self.reader.settings.max_page_size)
            ends, order = criteria_for(question, far_types, self.viewer) if far_types else ([], Order())
            possible = {criteria.type_id for criteria in ends}
            asked = tuple(
                link_type
                for link_type in link_types
                if link_type.far_id(incoming) in possible and self.viewer.cleared(link_type.markings)
            )
            reached = {link_type.far_id(incoming) for link_type in asked}
            used = tuple(criteria for criteria in ends if criteria.type_id in reached)
            self._checked[key] = LinkCriteria(incoming, asked, used), order
        return self._checked[key]

    @batched
    async def _scanned(
        self, subjects: list[Object], wanted: LinkCriteria
    ) -> Sequence[list[FoundLink] | None]:
        """Load all of an object's links that are wanted, or None where too many would have to be compared."""
        narrowed = wanted._replace(ends=tuple(criteria.indexed_part() for criteria in wanted.ends))
        pages = await linked.page(self.sql, subjects, narrowed, Order(), Window(self.most))
        ends = (
            link.source if wanted.incoming else link.target
            for page in pages
            if not page.more
            for link, _ in page
        )
        keys = await self.sort_keys(wanted.ends, ends)
        return [
            None
            if page.more
            else [(link, (*keys[place[-1]], *place)) for link, place in page if place[-1] in keys]
            for page in pages
        ]

    @batched
    async def _page(
        self, subjects: list[Object], wanted: LinkCriteria, order: Order, window: Window
    ) -> Sequence[Page[FoundLink]]:
        return await linked.page(self.sql, subjects, wanted, order, window)

    @batched
    async def _count(self, subjects: list[Object], wanted: LinkCriteria) -> Sequence[Count]:
        return await linked.count(self.sql, subjects, wanted)
