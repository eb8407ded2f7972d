"""Listing what differs between two states of the graph, as a dry run shows it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from headwater.model.catalog.data_types import same_type
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetName
from headwater.model.lineage.reports import Capture, Problem


class DerivationState(NamedTuple):
    id: int
    problems: tuple[Problem, ...]


@dataclass(frozen=True, slots=True)
class AssetState:
    """An asset with its present columns and the open derivations that make it."""

    name: AssetName
    dropped: bool
    merged_into: int | None
    """The id of the dataset that this name is an alias of."""
    columns: Mapping[int, tuple[str, str | None]]
    """Each column's name and type, by its id."""
    derivations: Mapping[tuple[Capture, str, int | None], DerivationState]
    """By capture, origin and the pipeline's id."""
    references: Mapping[tuple[int, int | None], str]
    """The names of what its keys, policies and the like refer to, by the ids of the dataset and the column."""


class Action(StrEnum):
    """What happens to a part of the graph. A listing has them in this order, with losses last."""

    ADD = "add"
    REPLACE = "replace"
    RENAME = "rename"
    JOIN = "join"
    RETYPE = "retype"
    RETRACT = "retract"
    DROP = "drop"


class GraphChange(NamedTuple):
    action: Action
    subject: str
    """What changes, in words."""
    problems: tuple[Problem, ...] = ()
    """The problems of a new derivation."""


def shown_name(name: AssetName) -> str:
    """An asset's name for a message, with its namespace unless that is the default."""
    return name.name if name.namespace == DEFAULT_NAMESPACE else f"{name.name} in {name.namespace}"


def changes_between(before: Mapping[int, AssetState], after: Mapping[int, AssetState]) -> list[GraphChange]:
    """The changes from one state of some assets to a later one, which has all of them. Both are keyed by id."""
    # A derivation moves to another asset, and is otherwise the same, when two datasets are joined.
    kept = _derivation_ids(before) & _derivation_ids(after)
    changes: list[GraphChange] = []
    for asset_id, new in after.items():
        old = before.get(asset_id)
        changes += _of_derivations(old, new, kept)
        if new.merged_into is None:
            changes += *_of_asset(old, new), *_of_references(old, new)
        elif (old is None or old.merged_into is None) and (joined := after.get(new.merged_into)):
            earlier = before.get(new.merged_into)
            # A renamed dataset leaves its old name behind as an alias, which is no second change.
            if old or not earlier or earlier.name != new.name:
                changes.append(
                    GraphChange(Action.JOIN, f"{shown_name(new.name)} to {shown_name(joined.name)}")
                )
    order = list(Action)
    return sorted(changes, key=lambda change: (order.index(change.action), change.subject))


def _derivation_ids(states: Mapping[int, AssetState]) -> set[int]:
    return {derivation.id for state in states.values() for derivation in state.derivations.values()}


def _of_derivations(old: AssetState | None, new: AssetState, kept: set[int]) -> Iterator[GraphChange]:
    earlier = old.derivations if old else {}
    for key, derivation in {**earlier, **new.derivations}.items():
        if derivation.id in kept:
            continue
        subject = f"lineage of {shown_name(new.name)}, from {key[1]}"
        if key not in new.derivations:
            yield GraphChange(Action.RETRACT, subject)
        else:
            yield GraphChange(Action.REPLACE if key in earlier else Action.ADD, subject, derivation.problems)


def _of_references(old: AssetState | None, new: AssetState) -> Iterator[GraphChange]:
    earlier = old.references if old else {}
    for key, named in {**earlier, **new.references}.items():
        if key not in earlier or key not in new.references:
            action = Action.RETRACT if key in earlier else Action.ADD
            yield GraphChange(action, f"reference of {shown_name(new.name)} to {named}")


def _of_asset(old: AssetState | None, new: AssetState) -> Iterator[GraphChange]:
    name, kind = shown_name(new.name), new.name.kind.label
    existed = old is not None and not old.dropped
    if existed == new.dropped:
        yield GraphChange(Action.DROP if existed else Action.ADD, f"{kind} {name}")
    elif old and existed:
        if old.name != new.name:
            yield GraphChange(Action.RENAME, f"{kind} {shown_name(old.name)} to {name}")
        yield from _of_columns(old, new)


def _of_columns(old: AssetState, new: AssetState) -> Iterator[GraphChange]:
    for column_id, (name, data_type) in {**old.columns, **new.columns}.items():
        subject = f"column {name} of {shown_name(new.name)}"
        if column_id not in old.columns or column_id not in new.columns:
            yield GraphChange(Action.ADD if column_id in new.columns else Action.DROP, subject)
            continue
        old_name, old_type = old.columns[column_id]
        if old_name != name:
            yield GraphChange(Action.RENAME, f"column {old_name} of {shown_name(new.name)} to {name}")
        if old_type and data_type and not same_type(old_type, data_type):
            yield GraphChange(Action.RETYPE, f"{subject} from {old_type} to {data_type}")
