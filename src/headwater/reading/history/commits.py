"""The log of commits."""

from collections.abc import Sequence
from datetime import datetime

from headwater.model.catalog.names import is_storable
from headwater.model.errors import HeadwaterError, NotFoundError, suggest
from headwater.model.history.changes import ValueChange, place_of
from headwater.model.history.clearance import Clearance
from headwater.model.history.moments import FOREVER, DroppedPast, Moment, Span, TypePast
from headwater.model.objects.keys import object_key
from headwater.model.objects.ontology import Commit, LinkType, Object, ObjectType, Property
from headwater.model.objects.values import CandidateValue, edit_source
from headwater.model.paging import Count, Page, Window
from headwater.model.syncs.tables import Json
from headwater.reading.batching import batched
from headwater.reading.history.changes import History
from headwater.reading.history.clearances import clearance_for
from headwater.reading.loader_group import Listing, LoaderGroup, listing_of
from headwater.store.history import commits, moments
from headwater.store.history.commits import CommitFilter
from headwater.store.objects import ontology


def _by_id(commit: Commit) -> tuple[int]:
    return (commit.id,)


def _names(commit: Commit, drop: DroppedPast) -> bool:
    return drop.property_id in commit.property_ids or (
        drop.link_type_id is not None and drop.link_type_id == commit.link_type_id
    )


class Commits(LoaderGroup):
    async def listed(
        self,
        type_name: str | None,
        key: str | None,
        by: str | None,
        since: datetime | None,
        first: int,
        after: str | None,
    ) -> Listing[Commit]:
        """List commits, newest first, without those that name only what the viewer is not cleared for."""
        window = self.window(first, after, int)
        if key is not None and type_name is None:
            raise HeadwaterError("A `key` means nothing without its object type. Give `type` too.")
        seen = await self._types(())
        if type_name is not None:
            if type_name not in seen:
                raise NotFoundError(f"There is no object type {type_name!r}. {suggest(type_name, seen)}")
            seen = {type_name: seen[type_name]}
            if key is not None and (key := object_key(key, seen[type_name].primary_key.data_type)) is None:
                return listing_of([], window, _by_id)
            if key is not None and not (
                self.viewer.admin or await self.reader.objects.keyed(type_name, key, include_deleted=True)
            ):
                return listing_of([], window, _by_id)
        if self.viewer.shared or (by is not None and not is_storable(by)):
            return listing_of([], window, _by_id)
        types = [found for found in seen.values() if self.viewer.cleared(found.primary_key.markings)]
        asked = CommitFilter(tuple(found.id for found in types), key, by, since, None, None)
        if not self.viewer.admin:
            cleared = self.viewer.cleared
            asked = asked._replace(
                property_ids=tuple(
                    p.id for found in types for p in found.properties.values() if cleared(p.markings)
                ),
                link_type_ids=tuple(
                    link.id for found in types for link in found.link_types if cleared(link.markings)
                ),
            )
        elif type_name is None:
            asked = asked._replace(type_ids=None)
        return Listing(window, lambda: self._page(asked, window), lambda: self._count(asked), _by_id)

    async def subject(self, commit: Commit) -> Object | None:
        """The object that a commit was made on, even if it is gone."""
        object_type = await self.reader.ontology.by_id(commit.type_id)
        if object_type is None or commit.key is None or not self._sees_what_it_names(commit, object_type):
            return None
        return await self.reader.objects.keyed(object_type.identity.name, commit.key, include_deleted=True)

    async def names(self, commit: Commit) -> list[str]:
        """The properties and the link that a commit names."""
        object_type = await self.reader.ontology.by_id(commit.type_id)
        if object_type is None or self.viewer.shared:
            return []
        return self._cleared_names(commit, object_type)

    async def values(self, commit: Commit) -> dict[str, Json]:
        """The values that a commit gave, without those that the viewer is not cleared for."""
        load = self._entered(commit)
        subject, object_type = await self.subject(commit), await self.reader.ontology.by_id(commit.type_id)
        if subject is None or object_type is None or self.viewer.shared:
            return {}
        entered, clearance = await load
        source = edit_source(commit.id)
        return {
            name: entered[prop.id]
            for name, prop in object_type.properties.items()
            if prop.id in entered
            and clearance.sees_today(prop.id)
            and clearance.sees_entered(prop, [CandidateValue(source, entered[prop.id])])
        }

    async def changes(self, commit: Commit, first: int, after: str | None) -> History:
        load, past = self._moment(commit.id), self._past(commit.type_id)
        subject, moment, dropped = await self.subject(commit), await load, (await past).dropped
        known: Listing[ValueChange] = listing_of([], self.window(first, None), place_of)
        if subject and moment:
            known = history = await self.reader.changes.listed(subject, None, False, first, after, moment)
            seen = await self.names(commit)
            if not any(
                drop.moment > moment and _names(commit, drop) and (self.viewer.admin or drop.name in seen)
                for drop in dropped
            ):
                return history

        async def known_since() -> datetime:
            return commit.committed_at

        async def complete() -> bool:
            return False

        return History(known.window, known.page, known.count, place_of, known_since, complete)

    def _sees_what_it_names(self, commit: Commit, object_type: ObjectType) -> bool:
        names_nothing = not (commit.link_type_id or commit.property_ids)
        return self.viewer.admin or names_nothing or bool(self._cleared_names(commit, object_type))

    def _cleared_names(self, commit: Commit, object_type: ObjectType) -> list[str]:
        named: list[Property | LinkType] = [
            *(prop for prop in object_type.properties.values() if prop.id in commit.property_ids),
            *(link for link in object_type.link_types if link.id == commit.link_type_id),
        ]
        return [part.name for part in named if self.viewer.cleared(part.markings)]

    @batched
    async def _types(self, keys: list[tuple[()]]) -> Sequence[dict[str, ObjectType]]:
        """Load the object types that the viewer sees, by name."""
        found = await ontology.all_types(self.sql)
        return [
            {t.identity.name: t.as_seen_by(self.viewer) for t in found if self.viewer.sees(t.identity)}
        ] * len(keys)

    @batched
    async def _entered(self, found: list[Commit]) -> Sequence[tuple[dict[int, Json], Clearance]]:
        pasts = await moments.type_pasts(
            self.sql, {Span(commit.type_id, FOREVER, FOREVER) for commit in found}
        )
        clearance = await clearance_for(self.sql, self.viewer, pasts)
        return [(entered, clearance) for entered in await commits.entered(self.sql, found)]

    @batched
    async def _moment(self, commit_ids: list[int]) -> Sequence[Moment | None]:
        return await moments.of_commits(self.sql, commit_ids)

    @batched
    async def _past(self, type_ids: list[int]) -> Sequence[TypePast]:
        pasts = await moments.type_pasts(self.sql, [Span(type_id, FOREVER, FOREVER) for type_id in type_ids])
        return [pasts[type_id] for type_id in type_ids]

    @batched
    async def _page(self, filters: list[CommitFilter], window: Window) -> Sequence[Page[Commit]]:
        shown = self.reader.objects.without_hidden_action
        return [(await commits.page(self.sql, asked, window)).map(shown) for asked in filters]

    @batched
    async def _count(self, filters: list[CommitFilter]) -> Sequence[Count]:
        return [await commits.count(self.sql, asked) for asked in filters]
