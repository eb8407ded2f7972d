"""Digests that change whenever the values of an object or a link, or their sources, change."""

import hashlib

from headwater.model.objects.ontology import Link, Object
from headwater.model.objects.values import Explanation, Source
from headwater.reading.loader_group import LoaderGroup


class Revisions(LoaderGroup):
    """A revision covers only what the viewer may see, so that it tells nothing about the rest."""

    async def of_object(self, subject: Object) -> str:
        objects = self.reader.objects
        explanation = await self.reader.explanations.of_object(subject)
        explained = await self._visible_facts(explanation) if explanation else None
        return _digest(await objects.values(subject), await objects.title(subject), explained)

    async def of_link(self, link: Link) -> str:
        return _digest(await self._visible_facts(await self.reader.explanations.of_link(link)))

    async def _visible_facts(self, explanation: Explanation) -> list[object]:
        cited = [
            (explanation.existence.source, None, explanation.existence.columns),
            *(
                (candidate.source, candidate.value, (candidate.column,))
                for candidate in explanation.candidates
            ),
        ]
        read = {source.projection.dataset_id for source, _, _ in cited if source.projection}
        # All loads start before the first is awaited, so they share a batch.
        loads = {dataset_id: self.reader.assets.by_id(dataset_id) for dataset_id in read}
        seen = {dataset_id for dataset_id, load in loads.items() if await load}

        def place(source: Source, columns: object) -> object:
            if source.projection is None or source.projection.dataset_id not in seen:
                return None
            return source.version_id, source.run_id, source.row_index, columns

        return [
            [(source.key, source.at, value, place(source, columns)) for source, value, columns in cited],
            [(decision.name, decision.resolution) for decision in explanation.decisions.values()],
        ]


def _digest(*facts: object) -> str:
    return hashlib.blake2b(ascii(facts).encode(), digest_size=12).hexdigest()
