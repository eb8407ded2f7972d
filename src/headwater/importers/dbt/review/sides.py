"""Two dbt projects as the two sides of a review. This is all that other packages need of this one."""

from dataclasses import replace

from headwater.importers.dbt.project import Project
from headwater.importers.dbt.review.consumers import subject_of
from headwater.importers.dbt.review.defining import definitions
from headwater.importers.dbt.review.pairing import Pairing
from headwater.importers.dbt.review.placing import placed
from headwater.importers.dbt.review.selecting import rebuilt, refresh_notice, selector_of
from headwater.model.catalog.names import AssetName
from headwater.model.review.results import Review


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
        return replace(
            placed(review, self.head, pairing.head.project),
            notices=tuple(filter(None, notices)),
            selector=selector_of(keys, pairing),
        )

    def tags(self) -> dict[AssetName, set[str]]:
        """Return the dbt tags that each asset has on either side, so that a change cannot take its own tag away."""
        found: dict[AssetName, set[str]] = {}
        for side in (self._pairing.base, self._pairing.head):
            for key, node in side.project.nodes.items():
                if node.tags:
                    found.setdefault(subject_of(key, side), set()).update(node.tags)
        return found
