"""Deciding whether a version lags behind its inputs, and why."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.graphs import reach_from_any


class OutOfDateKind(StrEnum):
    """The ways in which a version can lag."""

    INPUT_CHANGED = "INPUT_CHANGED"
    INPUT_FIRST_VERSION = "INPUT_FIRST_VERSION"
    LINEAGE_CHANGED = "LINEAGE_CHANGED"
    INPUT_OUT_OF_DATE = "INPUT_OUT_OF_DATE"


class Reason(NamedTuple):
    """One reason why a version is out of date. It has neither a dataset nor a time where that dataset is hidden."""

    kind: OutOfDateKind
    dataset_id: int | None
    changed_at: datetime | None = None


class Comparison(NamedTuple):
    """What a version was made from, compared with the present."""

    changes: Sequence[Reason]
    unchanged_inputs: Mapping[int, int]
    """By dataset id, the latest version of each input that still has the rows that were read."""


def out_of_date_reasons(comparisons: Mapping[int, Comparison]) -> dict[int, list[Reason]]:
    """Give each version's reasons, by version id. `comparisons` must cover all unchanged inputs too."""
    readers: dict[int, list[int]] = defaultdict(list)
    for version_id, comparison in comparisons.items():
        for input_id in comparison.unchanged_inputs.values():
            readers[input_id].append(version_id)
    changed = (version_id for version_id, comparison in comparisons.items() if comparison.changes)
    lagging = reach_from_any(changed, readers)
    return {
        version_id: [
            *comparison.changes,
            *(
                Reason(OutOfDateKind.INPUT_OUT_OF_DATE, dataset_id)
                for dataset_id, input_id in comparison.unchanged_inputs.items()
                if input_id in lagging
            ),
        ]
        for version_id, comparison in comparisons.items()
    }
