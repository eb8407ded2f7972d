"""Filtering and sorting the rows of a version."""

import asyncio
from collections.abc import Sequence
from typing import TypeAlias

from headwater.model.errors import HeadwaterError, LimitError, NotFoundError, suggest
from headwater.model.finding.criteria import needs_clearance
from headwater.model.finding.orders import Order, Place, cursor_shape
from headwater.model.finding.questions import Question
from headwater.model.finding.rows import Table, row_filter, spelled_columns
from headwater.model.json_values import excerpt
from headwater.model.paging import Count, Page
from headwater.model.records import Row, Version
from headwater.model.syncs.tables import ReadOptions
from headwater.reading.batching import batched
from headwater.reading.finding.placed import placed_listing
from headwater.reading.loader_group import Listing, LoaderGroup, gathered
from headwater.store.finding import rows
from headwater.store.syncs import synced_versions
from headwater.store.syncs.synced_versions import require_rows
from headwater.store.workspace import definitions

Found: TypeAlias = tuple[list[tuple[Row, Place]], Order]


class FoundRows(LoaderGroup):
    async def listed(
        self, version: Version, question: Question, first: int, after: str | None
    ) -> Listing[Row]:
        """List the rows that a question asks for, of a version that the viewer sees."""
        if question.is_plain:
            return self.reader.versions.rows(version, first, after)
        question.check(self.reader.settings.max_page_size)
        window = self.window(first, after, *cursor_shape(len(question.order_by), 2))
        await self._check_columns(version, question)
        found = await self._found(version, question)
        if isinstance(found, HeadwaterError):
            raise found
        placed, order = found
        cut = order.page(placed, order.unmarked(window))

        async def page() -> Page[tuple[Row, Place]]:
            whole = iter(await gathered(self.reader.versions.stored_row(place[-2:]) for _, place in cut))
            return cut.map(lambda entry: (next(whole), entry[1]))

        async def count() -> Count:
            return Count(len(placed))

        return placed_listing(window, order.mark, page, count)

    async def _check_columns(self, version: Version, question: Question) -> None:
        known = [field.name for field in version.schema]
        hidden = await self.reader.versions.hidden_cells(version)
        for name in question.fields:
            if name not in known:
                raise NotFoundError(f"That version has no column {excerpt(name)!r}. {suggest(name, known)}")
            if name in hidden:
                raise needs_clearance(name)

    @batched
    async def _found(self, versions: list[Version], question: Question) -> Sequence[Found | HeadwaterError]:
        """Load all of a version's rows that pass, with only the cells that the question names.

        An error is returned, so that it is not also that of the batch's other versions.
        """
        most, filters = self.reader.settings.max_scanned_rows, list(map(row_filter, question.where))
        synced = await synced_versions.by_ids(self.sql, [version.id for version in versions])
        specs = await definitions.of_datasets(self.sql, [version.dataset_id for version in versions])
        # A version that fits is read whole, since any of a column's cells can tell how the others are spelled.
        pages: dict[int, Page[Row]] = {}
        for fits in (True, False):
            if ids := [version.id for version in versions if ((version.row_count or 0) <= most) == fits]:
                narrowing = [] if fits else filters
                pages.update(
                    zip(ids, await rows.cells(self.sql, ids, question.fields, narrowing, most), strict=True)
                )
        # Of a larger one, samples of the rows that were left out tell the same.
        narrowed = [
            version.id
            for version in versions
            if (version.row_count or 0) > most and not pages[version.id].more
        ]
        samples: dict[int, dict[str, Page[Row]]] = {version.id: {} for version in versions}
        for column in spelled_columns(question, filters) if narrowed else ():
            for version_id, page in zip(
                narrowed, await rows.samples(self.sql, narrowed, column), strict=True
            ):
                samples[version_id][column] = page

        results: list[Found | HeadwaterError] = []
        for version, stored, defined in zip(versions, synced, specs, strict=True):
            try:
                record = require_rows(version, stored, "filtered or sorted")
                if pages[version.id].more:
                    raise _too_many(version, most)
                read = defined[0].read.options if defined else ReadOptions()
                table = Table(
                    pages[version.id],
                    record.spellings or {},
                    read.spelling,
                    bool(record.comma_locale),
                    samples[version.id],
                )
                results.append(await asyncio.to_thread(table.find, question, filters))
            except HeadwaterError as error:
                results.append(error)
        return results


def _too_many(version: Version, most: int) -> LimitError:
    return LimitError(
        f"More than {most:,} rows of version {version.number} would have to be compared. Add a condition that leaves "
        "fewer, such as eq, in or a range, or raise HEADWATER_MAX_SCANNED_ROWS."
    )
