"""Two dbt projects as the two sides of a review. This is all that other packages need of this one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from headwater.importers.dbt.project import Project
from headwater.importers.dbt.review.consumers import subject_of
from headwater.importers.dbt.review.defining import definitions
from headwater.importers.dbt.review.pairing import Pairing
from headwater.importers.dbt.review.placing import placed
from headwater.importers.dbt.review.selecting import rebuilt, refresh_notice, selector_of
from headwater.importers.dbt.review.settings import deciding_rows, stamp
from headwater.model.catalog.labels import Owner, distinct_owners
from headwater.model.catalog.names import AssetName
from headwater.model.review.results import Change, ChangeKind, Consequence, Review


class DbtSides:
    """Compare `base` with `head`, and give the result to `finish`. Both have the names of the base's target."""

    def __init__(self, base: Project, head: Project, namespace: str) -> None:
        self._pairing = Pairing(base, head, namespace)
        self.base, self.head = definitions(self._pairing)

    def finish(self, review: Review) -> Review:
        """Return the review with its places in the project's own files, its selector, and the notices about dbt."""
        pairing = self._pairing
        keys = rebuilt(review, pairing)
        notices = (*review.notices, *pairing.notices(), refresh_notice(review, keys, pairing))
        review = placed(review, self.head, pairing.head.project)
        return replace(
            review,
            changes=self._with_settings(review.changes),
            consequences=self._with_owners(review.consequences),
            notices=tuple(filter(None, notices)),
            selector=selector_of(keys, pairing),
        )

    def _with_settings(self, changes: Sequence[Change]) -> tuple[Change, ...]:
        """Show the settings that differ where they are all that changes a model's rows."""
        base, head = self._pairing.base, self._pairing.head
        pairs = {
            subject_of(key, head): (base.project.nodes[key], head.project.nodes[key])
            for key in self._pairing.edited
            if key in base.project.nodes and key in head.project.nodes
        }
        found = []
        for change in changes:
            pair = (
                pairs.get(change.subject)
                if change.kind is ChangeKind.ROWS and change.before == change.after
                else None
            )
            if pair and (names := deciding_rows(*pair)):
                found.append(replace(change, before=stamp(pair[0], names), after=stamp(pair[1], names)))
            else:
                found.append(change)
        return tuple(found)

    def _with_owners(self, consequences: Sequence[Consequence]) -> tuple[Consequence, ...]:
        """Add the owners that either side names, so that a change cannot hide itself from an owner."""
        owners: dict[AssetName, list[Owner]] = defaultdict(list)
        for side in (self._pairing.base, self._pairing.head):
            for key, node in side.project.nodes.items():
                owners[subject_of(key, side)] += node.owners
        return tuple(
            replace(found, owners=tuple(distinct_owners((*found.owners, *owners[found.subject]))))
            for found in consequences
        )

    def tags(self) -> dict[AssetName, set[str]]:
        """Return the dbt tags that each asset has on either side, so that a change cannot take its own tag away."""
        found: dict[AssetName, set[str]] = {}
        for side in (self._pairing.base, self._pairing.head):
            for key, node in side.project.nodes.items():
                if node.tags:
                    found.setdefault(subject_of(key, side), set()).update(node.tags)
        return found
