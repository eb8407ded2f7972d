"""Searching, filtering and sorting objects."""

from collections.abc import Sequence

from headwater.model.errors import NotFoundError, UnavailableError, suggest
from headwater.model.finding.criteria import Criteria, criteria_for, searched_properties
from headwater.model.finding.orders import Order, cursor_shape
from headwater.model.finding.questions import Question, check_count, searched_text
from headwater.model.json_values import excerpt
from headwater.model.objects.ontology import Object, ObjectType
from headwater.model.paging import Count, Page, Window
from headwater.reading.batching import batched
from headwater.reading.finding.placed import placed_listing
from headwater.reading.finding.scanning import Scanning
from headwater.reading.loader_group import Listing, listing_of
from headwater.store.finding import listing, searching
from headwater.store.finding.listing import Found
from headwater.store.finding.searching import Search
from headwater.store.objects import objects, ontology


class FoundObjects(Scanning):
    async def listed(
        self, type_id: int, question: Question, first: int, after: str | None
    ) -> Listing[Object]:
        """List those of a type's objects that a question asks for."""
        if question.is_plain:
            return await self.reader.objects.listed(type_id, first, after)
        question.check(self.reader.settings.max_page_size)
        window = self.window(first, after, *cursor_shape(len(question.order_by), 1))
        object_type = await self.reader.ontology.of(type_id)
        (criteria,), order = criteria_for(question, [object_type], self.viewer)
        within = order.unmarked(window)
        if not self.viewer.cleared(object_type.primary_key.markings):
            return listing_of([], window, lambda _: ())
        in_memory = self.viewer.shared or not criteria.is_indexed

        async def page() -> Page[Found]:
            if in_memory:
                return order.page(await self._scanned_or_refused(criteria, question), within)
            return await self._page(criteria, question, order, within)

        async def count() -> Count:
            if not (criteria.filters or criteria.searched):
                return Count(object_type.object_count)
            if in_memory:
                return Count(len(await self._scanned_or_refused(criteria, question)))
            return await self._count(criteria, question)

        return placed_listing(window, order.mark, page, count)

    async def search(
        self, text: str, type_names: Sequence[str] | None, first: int, after: str | None
    ) -> Listing[Object]:
        """List the objects whose key or title matches a text, best first. A blank text finds nothing."""
        window = self.window(first, after, int, str, int)
        folded = searched_text(text, "text").strip()
        check_count("types", type_names or (), self.reader.settings.max_page_size)
        seen = {found.identity.name: found for found in await self._seen_types(())}
        for name in type_names or ():
            if name not in seen:
                raise NotFoundError(f"There is no object type {excerpt(name)!r}. {suggest(name, seen)}")
        searched = tuple(
            searched_properties(object_type, self.viewer)
            for name, object_type in seen.items()
            if (type_names is None or name in type_names)
            and self.viewer.cleared(object_type.primary_key.markings)
        )
        if not (folded and searched):
            return listing_of([], window, lambda _: ())
        if not all(prop.indexed for properties in searched for prop in properties):
            raise UnavailableError(
                "The objects that an earlier release stored are not indexed yet. "
                "Try again later, or run `headwater reindex`."
            )
        search = Search(folded, searched)
        return placed_listing(
            window, (), lambda: self._search_page(search, window), lambda: self._search_count(search)
        )

    async def _scanned_or_refused(self, criteria: Criteria, question: Question) -> list[Found]:
        if (found := await self._scanned(criteria, question)) is None:
            raise self.too_many([criteria])
        return found

    # The question is an argument of these loaders so that a batch has each type once.

    @batched
    async def _scanned(self, wanted: list[Criteria], _question: Question) -> Sequence[list[Found] | None]:
        """Load all objects that meet the criteria, or None where too many would have to be compared."""
        if shared := self.viewer.shared:
            own = list(filter(None, await objects.by_ids(self.sql, [(shared.type_id, shared.object_id)])))
            candidates: list[list[Object] | None] = [own for _ in wanted]
        else:
            narrowed = [criteria.indexed_part() for criteria in wanted]
            pages = await listing.page(self.sql, narrowed, Order(), Window(self.most))
            candidates = [None if page.more else [subject for subject, _ in page] for page in pages]
        keys = await self.sort_keys(wanted, (subject for found in candidates for subject in found or ()))
        return [
            None if found is None else [(one, (*keys[one.id], one.id)) for one in found if one.id in keys]
            for found in candidates
        ]

    @batched
    async def _page(
        self, wanted: list[Criteria], _question: Question, order: Order, window: Window
    ) -> Sequence[Page[Found]]:
        return await listing.page(self.sql, wanted, order, window)

    @batched
    async def _count(self, wanted: list[Criteria], _question: Question) -> Sequence[Count]:
        return await listing.count(self.sql, wanted)

    @batched
    async def _seen_types(self, _once: list[tuple[()]]) -> Sequence[list[ObjectType]]:
        found = await ontology.all_types(self.sql)
        self.reader.ontology.remember(found)
        return [[object_type for object_type in found if self.viewer.sees(object_type.identity)]]

    @batched
    async def _search_page(self, searches: list[Search], window: Window) -> Sequence[Page[Found]]:
        return [await searching.page(self.sql, search, window) for search in searches]

    @batched
    async def _search_count(self, searches: list[Search]) -> Sequence[Count]:
        return [await searching.count(self.sql, search) for search in searches]
