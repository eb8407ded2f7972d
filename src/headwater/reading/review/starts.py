"""Finding the stored assets that a project's changed ones are."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetKind, AssetName, is_storable
from headwater.model.records import Asset
from headwater.model.review.definitions import Definition
from headwater.model.review.results import ChangeKind, Review
from headwater.model.wording import plural
from headwater.reading.review.surroundings import Start
from headwater.store.catalog import asset_writes
from headwater.store.db.database import Sql
from headwater.store.review import assets


def project_texts(project: Iterable[Definition]) -> list[str]:
    """Return a project's SQL, and the names that its definitions hold beside that."""
    texts: list[str] = []
    for own in project:
        texts += (own.script.sql, own.script.origin) if own.script else ()
        texts += [own.target.name] if own.target else ()
        texts += (name.name for derivation in own.derivations for name in derivation.inputs)
    return list(dict.fromkeys(texts))


class Starts:
    """Collects where a change meets the store, and what the viewer should know about that."""

    def __init__(self, sql: Sql, viewer: Viewer, start: Start) -> None:
        self._sql, self._viewer, self.start = sql, viewer, start
        self._tried = set(start.names.values())
        self._unseen: set[AssetName] = set()
        self._elsewhere: set[str] = set()
        self._misplaced: list[AssetName] = []

    async def add(self, changed: Collection[AssetName], within: Review) -> bool:
        """Look changed assets up by their names in the project, and return whether that found any new one."""
        wanted = sorted(name for name in set(changed) - self._tried if is_storable(name.name))
        self._tried.update(wanted)
        if not wanted:
            return False
        stored, viewer = await asset_writes.find(self._sql, wanted), self._viewer
        names, maybe = dict(self.start.names), list(self.start.maybe)
        is_new = {own.subject for own in within.changes if own.kind is ChangeKind.ADD and own.column is None}
        for name, alike in zip(
            wanted, await assets.alike(self._sql, wanted, viewer.like_patterns), strict=True
        ):
            asset = stored.get(name)
            if not (viewer.sees(name) and viewer.sees(asset or name)):
                # Grants are patterns, so this does not tell whether such a dataset is stored.
                self._unseen.update([name] if name.kind is AssetKind.DATASET else [])
                continue
            near = [(other, asset_id) for other, asset_id in alike if other.namespace == name.namespace]
            same = [asset_id for other, asset_id in near if other.name.casefold() == name.name.casefold()]
            if asset or len(same) == 1:
                asset_id = asset.id if asset else same[0]
                if names.setdefault(asset_id, name) != name:
                    maybe.append((name, asset_id))
            elif name not in is_new:
                maybe += ((name, asset_id) for _, asset_id in near)
            elsewhere = {other.namespace for other, _ in alike} - {name.namespace}
            self._elsewhere |= elsewhere
            self._misplaced += [name] if elsewhere and name not in is_new else []
        before, self.start = self.start, replace(self.start, names=names, maybe=maybe)
        return (len(names), len(maybe)) != (len(before.names), len(before.maybe))

    def include(self, stored: Mapping[AssetName, Asset]) -> bool:
        """Add stored assets that a change was seen to reach, hidden or not, and return whether any is new."""
        new = {asset.id: name for name, asset in stored.items() if asset.id not in self.start.names}
        self._tried.update(stored)
        self.start = replace(self.start, names={**self.start.names, **new})
        return bool(new)

    def noted(self, review: Review) -> Review:
        """Return a review with notices about the changed datasets that the store could not be asked about.

        If it has none of them here but some in another namespace, that is probably the one meant, and nothing is safe.
        """
        notices = list(review.notices)
        if self._unseen:
            notices.append(
                f"You may not view {plural(len(self._unseen), 'affected dataset')} of this SQL. "
                "What reads those was not looked at."
            )
        elif not self.start.names:
            others = ", ".join(map(repr, sorted(self._elsewhere)[:3]))
            fix = (
                f"Some are in {others}: name that namespace."
                if others
                else "Import the project, or check the namespace."
            )
            notices.append(
                f"The store has none of the changed datasets in the namespace {self.start.namespace!r}, "
                f"so it adds nothing that reads them. {fix}"
            )
            if self._misplaced:
                reason = "The store has a dataset of this name in another namespace, whose readers were not looked at."
                review = review.with_unknown(self._misplaced[0], reason)
        return replace(review, notices=tuple(notices), restricted=review.restricted + len(self._unseen))
