"""Loading the runs, rows, columns and origins behind the sources that an explanation cites."""

import asyncio
from collections.abc import Sequence

from headwater.model.objects.links import LinkingRow, explain_link
from headwater.model.objects.ontology import Link, Object, Projection
from headwater.model.objects.values import (
    CandidateValue,
    Existence,
    Explanation,
    Source,
    SourceKind,
)
from headwater.model.records import Column, Row, Run, Version
from headwater.reading.batching import batched
from headwater.reading.lineage.origins import NO_ORIGINS, ColumnSet
from headwater.reading.loader_group import LoaderGroup, gathered
from headwater.store.objects import links


class Explanations(LoaderGroup):
    async def of_object(self, subject: Object) -> Explanation | None:
        return (
            None
            if self.viewer.shared or not subject.present
            else await self.reader.objects.explanation(subject)
        )

    async def of_link(self, link: Link) -> Explanation:
        rows = self._linking_rows(link)
        projection = await self.reader.ontology.projection(link.source.type_id, link.link_type.projection_id)
        return explain_link(link, projection, await rows)

    async def projection(self, source: Source) -> Projection | None:
        """A source's projection as it is defined today, since its id stands for that. A dropped one is as it was."""
        then = source.projection
        return then and (await self.reader.ontology.projection(then.type_id, then.id) or then)

    @batched
    async def _linking_rows(self, found: list[Link]) -> Sequence[list[LinkingRow]]:
        return await links.rows_in_slots(self.sql, found)

    async def columns(self, existence: Existence) -> list[Column]:
        return await gathered(
            self.reader.columns.read_by(existence.source, name) for name in existence.columns
        )

    async def column(self, candidate: CandidateValue) -> Column | None:
        if candidate.column is None:
            return None
        return await self.reader.columns.read_by(candidate.source, candidate.column)

    async def origins(self, candidate: CandidateValue) -> ColumnSet:
        source = candidate.source
        if source.projection is None or candidate.column is None:
            return NO_ORIGINS
        column_id = await self.reader.columns.id_read_by(source, candidate.column)
        return (
            await self.reader.origins.of_column((column_id, source.version_id or 0), source.as_of)
            if column_id
            else NO_ORIGINS
        )

    async def row_origins(self, source: Source) -> ColumnSet:
        if source.projection is None or source.kind is not SourceKind.PROJECTION:
            return NO_ORIGINS
        return await self.reader.origins.of_rows(
            (source.projection.dataset_id, source.version_id or 0), source.as_of
        )

    async def run(self, source: Source) -> Run | None:
        return await self.reader.runs.by_id(source.run_id) if source.run_id else None

    async def version(self, source: Source) -> Version | None:
        return await self.reader.versions.by_id(source.version_id) if source.version_id else None

    async def row(self, source: Source) -> Row | None:
        if source.version_id is None or source.row_index is None:
            return None
        return await self.reader.versions.row(source.version_id, source.row_index, source.stored_in)

    async def restricted(self, explanation: Explanation) -> int:
        """Count the distinct datasets, runs and action runs that are hidden in any part of an explanation."""
        if self.viewer.admin:
            return 0
        hidden = await asyncio.gather(
            *map(self._hidden_behind, explanation.sources),
            *(self._hidden_origins(decision.winner) for decision in explanation.decisions.values()),
        )
        return len(set().union(*hidden))

    async def _hidden_behind(self, source: Source) -> set[tuple[str, int]]:
        hidden: set[tuple[str, int]] = set()
        if source.commit_id and await self.reader.objects.hides_action(source.commit_id):
            hidden.add(("action", source.commit_id))
        if source.projection and not await self.reader.assets.by_id(source.projection.dataset_id):
            hidden.add(("dataset", source.projection.dataset_id))
        if source.run_id and not await self.run(source):
            hidden.add(("run", source.run_id))
        return hidden | _hidden_datasets(await self.row_origins(source))

    async def _hidden_origins(self, candidate: CandidateValue) -> set[tuple[str, int]]:
        return _hidden_datasets(await self.origins(candidate))


def _hidden_datasets(origins: ColumnSet) -> set[tuple[str, int]]:
    return {("dataset", dataset_id) for dataset_id in origins.hidden_dataset_ids}
