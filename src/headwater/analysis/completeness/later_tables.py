"""Counts the names in strings whose tables only a later script of the same import defines."""

from dataclasses import replace

from headwater.analysis.binding.names import NameIndex
from headwater.analysis.binding.values import PlaceKind
from headwater.analysis.effects import Outcome
from headwater.model.catalog.names import last_word


def with_later_tables(outcome: Outcome, final: NameIndex) -> Outcome:
    """Return the outcome with a blind spot for each unmatched name that a dataset has when all scripts have run."""

    def exists(name: str) -> bool:
        datasets = final.get((PlaceKind.DATASET, last_word(name)), {})
        return any(f".{dataset}".lower().endswith(f".{name}") for dataset in datasets)

    found = [left for left in outcome.unmatched if any(map(exists, left.names))]
    return replace(outcome, unaccounted=(*outcome.unaccounted, *found)) if found else outcome
