"""Filtering and sorting objects in memory, by properties that have no index."""

from collections.abc import Iterable, Sequence

from headwater.model.errors import LimitError
from headwater.model.finding.criteria import Criteria
from headwater.model.objects.ontology import Object
from headwater.reading.loader_group import LoaderGroup
from headwater.store.finding import decided


class Scanning(LoaderGroup):
    """The helpers of loaders that have found the objects which the index lets pass."""

    @property
    def most(self) -> int:
        """How many objects of one list may be compared."""
        return self.reader.settings.max_scanned_objects

    def too_many(self, wanted: Iterable[Criteria]) -> LimitError:
        unindexed = dict.fromkeys(
            prop.name for criteria in wanted for prop in criteria.properties if not prop.indexed
        )
        return LimitError(
            f"There is no index of {', '.join(map(repr, unindexed))}, and without one at most {self.most:,} objects "
            "are compared. Set `indexed: true` on the property, add a condition on an indexed one that leaves fewer, "
            "or raise HEADWATER_MAX_SCANNED_OBJECTS."
        )

    async def sort_keys(
        self, wanted: Sequence[Criteria], subjects: Iterable[Object]
    ) -> dict[int, tuple[str, ...]]:
        """By id, the sort keys of those objects that meet the criteria for their type."""
        types = await self.reader.ontology.whole(criteria.type_id for criteria in wanted)
        distinct, found = {subject.id: subject for subject in subjects}.values(), {}
        for criteria in wanted:
            object_type, properties = types[criteria.type_id], criteria.properties
            assert object_type is not None, "criteria are made in the same snapshot as their type is read"
            own = [subject for subject in distinct if subject.type_id == criteria.type_id]
            columns, ids = (
                await decided.entries(self.sql, object_type, properties, own),
                [p.id for p in properties],
            )
            for subject, *row in zip(own, *columns, strict=True):
                if criteria.are_met_by(entries := dict(zip(ids, row, strict=True))):
                    found[subject.id] = criteria.sort_keys(entries)
        return found
