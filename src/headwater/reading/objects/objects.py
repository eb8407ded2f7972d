"""Objects and their values."""

from collections.abc import Sequence
from dataclasses import replace

from headwater.model.objects.keys import object_key
from headwater.model.objects.ontology import Commit, CreatedBy, Object, ObjectType, Projection, ProjectionRole
from headwater.model.objects.values import Evidence, Explanation, explain
from headwater.model.paging import Count, Page, Window
from headwater.model.records import Asset
from headwater.model.syncs.tables import Json
from headwater.reading.batching import batched
from headwater.reading.loader_group import Listing, LoaderGroup, gathered, listing_of
from headwater.store.catalog import assets
from headwater.store.objects import objects

_NO_EVIDENCE = Evidence({}, {}, {})


def _by_id(subject: Object) -> tuple[int]:
    return (subject.id,)


class Objects(LoaderGroup):
    async def keyed(self, type_name: str, key: str, *, include_deleted: bool = False) -> Object | None:
        """Find an object by its type's name and its primary key. With `include_deleted`, also one that is gone."""
        object_type = await self.reader.ontology.named(type_name)
        stored_key = object_key(key, object_type.primary_key.data_type) if object_type else None
        if object_type is None or stored_key is None:
            return None
        found = self._seen(object_type, await self.stored((object_type.id, stored_key)), include_deleted)
        if found is None or found.present or self.viewer.admin:
            return found
        return found if await self.reader.states.key_was_visible(found) else None

    async def by_id(self, type_id: int, object_id: int) -> Object | None:
        object_type = await self.reader.ontology.by_id(type_id)
        return self._seen(object_type, await self._by_id((type_id, object_id))) if object_type else None

    async def listed(self, type_id: int, first: int, after: str | None) -> Listing[Object]:
        window = self.window(first, after, int)
        object_type = await self.reader.ontology.of(type_id)
        if shared := self.viewer.shared:
            return listing_of(await gathered([self.by_id(type_id, shared.object_id)]), window, _by_id)
        if not self.viewer.cleared(object_type.primary_key.markings):
            return listing_of([], window, _by_id)

        async def count() -> Count:
            return Count(object_type.object_count)

        return Listing(window, lambda: self._page(type_id, window), count, _by_id)

    async def explanation(self, subject: Object) -> Explanation:
        """Explain an object's values, without the properties that the viewer is not cleared for."""
        return (await self._decided(subject))[0]

    async def values(self, subject: Object) -> dict[str, Json]:
        explanation, object_type, _ = await self._decided(subject)
        return {
            name: decision.value if (decision := explanation.decisions.get(name)) else None
            for name, prop in object_type.properties.items()
            if self.viewer.cleared(prop.markings)
        }

    async def value(self, subject: Object, name: str) -> Json:
        explanation, object_type, _ = await self._decided(subject)
        decision = explanation.decisions.get(object_type.property_named(name).name)
        return decision.value if decision else None

    async def title(self, subject: Object) -> str | None:
        explanation, object_type, _ = await self._decided(subject)
        return explanation.title(object_type)

    async def source_versions(self, subject: Object) -> dict[int, int | None]:
        """For each projection that has a row for the object, the id of the version that wrote the row."""
        _, object_type, evidence = await self._decided(subject)
        points = {
            point.projection_id: point.version_id for point in evidence.points.values() if point.projection_id
        }
        stored_in = points | {projection_id: row.version_id for projection_id, row in evidence.rows.items()}
        return {
            projection.id: max(stored_in[projection.id] or 0, projection.base.version_id)
            for projection in object_type.projections
            if projection.id in stored_in
        }

    async def source_datasets(self, subject: Object) -> list[Asset]:
        _, object_type, _ = await self._decided(subject)
        used = await self.source_versions(subject)
        ids = dict.fromkeys(
            projection.dataset_id
            for projection in object_type.projections
            if projection.id in used and self.may_know_of_row(object_type, projection)
        )
        return await gathered(map(self.reader.assets.by_id, ids))

    def may_know_of_row(self, object_type: ObjectType, projection: Projection) -> bool:
        """Whether the viewer may learn that a projection has a row for an object.

        That fact is as secret as all that the row says.
        """
        marked = [object_type.properties[name].markings for name in projection.columns]
        return (
            projection.role is ProjectionRole.BACKING or not marked or any(map(self.viewer.cleared, marked))
        )

    async def created_by(self, commit_id: int | None, otherwise: CreatedBy) -> CreatedBy:
        commit = await self._commit(commit_id) if commit_id else None
        return commit.creator if commit else otherwise

    @batched
    async def commit(self, ids: list[int]) -> Sequence[Commit | None]:
        """Load a commit by id, without its action run where the viewer may not see that."""
        found = await objects.commits(self.sql, ids)
        if self.viewer.admin:
            return found
        types = await assets.by_ids(self.sql, list({commit.type_id for commit in found if commit}))
        seen = {asset.id for asset in types if asset and self.viewer.sees(asset)}
        return [
            self.without_hidden_action(commit) if commit and commit.type_id in seen else None
            for commit in found
        ]

    async def hides_action(self, commit_id: int) -> bool:
        commit = await self._commit(commit_id)
        return commit is not None and self.without_hidden_action(commit) is not commit

    def without_hidden_action(self, commit: Commit) -> Commit:
        hidden = commit.action and not self.viewer.sees_action(commit.action.action)
        return replace(commit, action=None) if hidden else commit

    def _seen(
        self, object_type: ObjectType, found: Object | None, include_deleted: bool = False
    ) -> Object | None:
        if found is None or not self.viewer.cleared(object_type.primary_key.markings):
            return None
        if not found.present and (self.viewer.shared or not include_deleted):
            return None
        return found if self.viewer.shared is None or self.viewer.shared.object_id == found.id else None

    @batched
    async def _decided(self, subjects: list[Object]) -> Sequence[tuple[Explanation, ObjectType, Evidence]]:
        types = await self.reader.ontology.whole(subject.type_id for subject in subjects)
        decided = []
        for subject, evidence in zip(subjects, await objects.evidence(self.sql, subjects), strict=True):
            object_type = types[subject.type_id]
            assert object_type is not None, "an object is read in the same snapshot as its type"
            held = evidence if subject.present else _NO_EVIDENCE
            explanation = explain(object_type, subject, held)
            if not self.viewer.admin:
                cleared = {
                    name: decision
                    for name, decision in explanation.decisions.items()
                    if self.viewer.cleared(object_type.properties[name].markings)
                }
                explanation = replace(explanation, decisions=cleared)
            decided.append((explanation, object_type, held))
        return decided

    @batched
    async def stored(self, keys: list[tuple[int, str]]) -> Sequence[Object | None]:
        """Load an object, present or not, by (type id, stored key). The viewer must be one who may see it."""
        return await objects.by_keys(self.sql, keys)

    @batched
    async def _by_id(self, keys: list[tuple[int, int]]) -> Sequence[Object | None]:
        return await objects.by_ids(self.sql, keys)

    @batched
    async def _page(self, type_ids: list[int], window: Window) -> Sequence[Page[Object]]:
        return await objects.page(self.sql, type_ids, window)

    @batched
    async def _commit(self, ids: list[int]) -> Sequence[Commit | None]:
        return await objects.commits(self.sql, ids)
