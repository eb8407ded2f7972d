"""Assets by id, by name and in lists."""

from collections.abc import Sequence

from headwater.model.catalog.names import AssetKind, choose_namespace, is_storable
from headwater.model.errors import HeadwaterError
from headwater.model.paging import Count, Page, Window
from headwater.model.passwords import name_without_password
from headwater.model.records import Asset
from headwater.model.wording import listed
from headwater.reading.batching import batched
from headwater.reading.catalog.search import words_of
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.store.catalog import assets
from headwater.store.catalog.assets import AssetFilter


class Assets(LoaderGroup):
    def sees(self, asset: Asset) -> bool:
        """Whether the viewer sees an asset, by a grant or as the type of the object that its shared link opens."""
        shared = self.viewer.shared
        return self.viewer.sees(asset) or (shared is not None and shared.type_id == asset.id)

    @batched
    async def by_id(self, ids: list[int]) -> Sequence[Asset | None]:
        return [asset if asset and self.sees(asset) else None for asset in await assets.by_ids(self.sql, ids)]

    async def named(self, kind: AssetKind, name: str, namespace: str | None) -> Asset | None:
        found = dict(await self._named(name, kind)) if is_storable(name) else {}
        chosen = choose_namespace(name, found, namespace)
        return None if chosen is None else found[chosen]

    async def dataset_meant(self, name: str, namespace: str | None) -> Asset | None:
        """Load the dataset with this name, or else the only one whose dotted name ends in it."""
        if exact := await self.named(AssetKind.DATASET, name, namespace):
            return exact
        found = await self.datasets_ending_in(name, namespace)
        if len(found) > 1:
            is_spread = len({asset.namespace for asset in found}) > 1
            choices = [f"{own.name} in {own.namespace}" if is_spread else own.name for own in found]
            fix = "Name the one that you mean" + ", and its namespace" * is_spread
            raise HeadwaterError(f"{name!r} may mean {len(found):,} datasets: {listed(choices, 10)}. {fix}.")
        return next(iter(found), None)

    async def datasets_ending_in(self, name: str, namespace: str | None) -> list[Asset]:
        wanted = namespace and name_without_password(namespace)
        found = await self._ending_in(name) if is_storable(name) else ()
        return list({asset.id: asset for place, asset in found if wanted in (None, place)}.values())

    @batched
    async def names_near(self, names: list[str], kind: AssetKind) -> Sequence[list[str]]:
        """Load the names of visible assets that may have been meant by a name."""
        storable = [name if is_storable(name) else "" for name in names]
        return await assets.names_near(self.sql, kind, storable, self.patterns)

    def listed(
        self,
        first: int,
        after: str | None,
        kinds: Sequence[AssetKind] | None = None,
        namespace: str | None = None,
        tag: str | None = None,
        owner: str | None = None,
        schema: str | None = None,
        search: str | None = None,
    ) -> Listing[Asset]:
        window = self.window(first, after, str, int)
        among = AssetFilter(
            None if kinds is None else tuple(kinds),
            namespace and name_without_password(namespace),
            tag,
            owner,
            schema,
            words_of(search),
        )
        return Listing(
            window,
            lambda: self._page(among, window),
            lambda: self._count(among),
            lambda asset: (asset.name, asset.id),
        )

    @batched
    async def object_types_reading(self, dataset_ids: list[int]) -> Sequence[list[Asset]]:
        found = await assets.object_types_reading(self.sql, dataset_ids)
        return [list(filter(self.viewer.sees, object_types)) for object_types in found]

    @batched
    async def _named(self, names: list[str], kind: AssetKind) -> Sequence[list[tuple[str, Asset]]]:
        return await assets.by_names(self.sql, names, kind, self.patterns)

    @batched
    async def _ending_in(self, names: list[str]) -> Sequence[list[tuple[str, Asset]]]:
        return await assets.datasets_ending_in(self.sql, names, self.patterns)

    @batched
    async def _page(self, filters: list[AssetFilter], window: Window) -> Sequence[Page[Asset]]:
        return [await assets.page(self.sql, among, self.patterns, window) for among in filters]

    @batched
    async def _count(self, filters: list[AssetFilter]) -> Sequence[Count]:
        return [await assets.count(self.sql, among, self.patterns) for among in filters]
