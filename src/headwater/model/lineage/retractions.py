"""Noticing an import that takes back most of what its origin said, which is more often a mistake than not."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from headwater.model.catalog.names import AssetName
from headwater.model.lineage.changes import shown_name
from headwater.model.lineage.reports import Capture
from headwater.model.wording import plural

_EXAMPLES = 5
# Editing one small view may well take away most of its few column edges.
_FEW_COLUMN_EDGES = 2

_DBT_CAUSE = "the manifest was compiled for another dbt target, or from a part of the project"
_SQL_CAUSE = "the file, folder or dialect is wrong, or a script no longer parses"
_COMMON_CAUSES = (
    "the namespace is not that of the last import",
    "an origin was renamed, or two sources now share its name (give each its own)",
)


class DerivationSize(NamedTuple):
    """How much lineage one derivation holds."""

    origin: str
    capture: Capture
    target_id: int
    source_ids: Sequence[int]
    column_edges: int


@dataclass(frozen=True, slots=True)
class Loss:
    """What some origins said before an import, and how much of that is gone after it."""

    origins: Sequence[str]
    before: Sequence[DerivationSize]
    edges: Collection[tuple[int, int]]
    """The (source, target) pairs before the import."""
    lost_edges: Collection[tuple[int, int]]
    lost_targets: Collection[int]
    """The targets that are left without an input."""
    lost_column_edges: Mapping[int, int]
    """By how many each target's column edges fell."""

    @property
    def targets(self) -> int:
        return len({target for _, target in self.edges})

    @property
    def column_edges(self) -> int:
        return sum(derivation.column_edges for derivation in self.before)

    @property
    def is_most(self) -> bool:
        """Whether more than half goes."""
        return (
            2 * len(self.lost_targets) > self.targets
            or 2 * len(self.lost_edges) > len(self.edges)
            or self.is_most_columns
        )

    @property
    def is_most_columns(self) -> bool:
        lost = sum(self.lost_column_edges.values())
        return 2 * lost > self.column_edges and lost > _FEW_COLUMN_EDGES


def mass_retraction(
    before: Iterable[DerivationSize], after: Iterable[DerivationSize], folders: Collection[str]
) -> Loss | None:
    """The joint loss of those origins that lose most of their lineage, if any do.

    The scripts in one of `folders` count as one origin. What has moved to another of the import's origins is not lost.
    """
    left: dict[int, list[DerivationSize]] = defaultdict(list)
    for derivation in after:
        left[derivation.target_id].append(derivation)
    groups: dict[str, list[DerivationSize]] = defaultdict(list)
    for derivation in before:
        within = (folder for folder in folders if derivation.origin.startswith(f"{folder}/"))
        groups[min(within, default=derivation.origin)].append(derivation)
    ends = {end for derivations in left.values() for edge in _edges(derivations) for end in edge}

    def counts(loss: Loss) -> bool:
        # An origin's only edge may well get another source, or another target.
        edited = len(loss.edges) == 1 and not ends.isdisjoint(*loss.edges)
        return loss.is_most_columns if edited else loss.is_most

    losing = sorted(origin for origin, group in groups.items() if counts(_loss([origin], group, left)))
    said = [derivation for origin in losing for derivation in groups[origin]]
    return _loss(losing, said, left) if losing else None


def _loss(
    origins: Sequence[str], before: Sequence[DerivationSize], left: Mapping[int, Sequence[DerivationSize]]
) -> Loss:
    fallen: dict[int, int] = defaultdict(int)
    for derivation in before:
        fallen[derivation.target_id] += derivation.column_edges
    after = [derivation for target in fallen for derivation in left.get(target, ())]
    for derivation in after:
        fallen[derivation.target_id] -= derivation.column_edges
    edges, kept = _edges(before), _edges(after)
    lost_targets = {target for _, target in edges} - {target for _, target in kept}
    lost_column_edges = {target: count for target, count in fallen.items() if count > 0}
    return Loss(origins, before, edges, edges - kept, lost_targets, lost_column_edges)


def _edges(derivations: Iterable[DerivationSize]) -> set[tuple[int, int]]:
    return {(source, derivation.target_id) for derivation in derivations for source in derivation.source_ids}


def describe_loss(loss: Loss, name_of: Callable[[int], AssetName | None]) -> str:
    """The numbers, examples and likely causes of a loss, to follow "This import retracts".

    `name_of` gives None for an asset that must not be named.
    """
    more = f" and {plural(len(loss.origins) - 1, 'other origin')}" if len(loss.origins) > 1 else ""
    counts = (
        (len(loss.lost_edges), len(loss.edges), "edge"),
        (sum(loss.lost_column_edges.values()), loss.column_edges, "column edge"),
    )
    numbers = " and ".join(f"{lost:,} of {plural(total, noun)}" for lost, total, noun in counts if lost)
    lines = [f"most of the lineage of {loss.origins[0]!r}{more}: {numbers}."]
    examples = sorted(
        f"{shown_name(source)} -> {shown_name(target)}"
        for source_id, target_id in loss.lost_edges
        if (source := name_of(source_id)) and (target := name_of(target_id))
    ) or sorted(
        f"column edges into {shown_name(target)}" for target in map(name_of, loss.lost_column_edges) if target
    )
    if examples:
        lines += "For example:", *(f"  {example}" for example in examples[:_EXAMPLES])
    from_dbt = any(derivation.capture is Capture.DBT for derivation in loss.before)
    causes = (_DBT_CAUSE if from_dbt else _SQL_CAUSE, *_COMMON_CAUSES)
    return "\n".join([*lines, "Likely causes:", *(f"  {cause}" for cause in causes)])
