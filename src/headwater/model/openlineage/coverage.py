"""Finding what the column lineage of an event leaves unsaid. A producer is believed only for what it reports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import Capture, Flow, Problem
from headwater.model.openlineage.events import DatasetFacts, EventFacts, Inputs, RowLineage

_MAX_NAMED = 5
_FIX = "Have the job report that, or its SQL in the `sql` facet."


def with_gaps(inputs: Inputs, target: DatasetFacts | None, facts: EventFacts) -> Inputs:
    """Return a target's inputs, with a problem for each thing that their column lineage does not account for."""
    if not inputs.columns_known or not any(asset.kind is AssetKind.DATASET for asset in inputs.assets):
        return inputs
    if problems := tuple(map(Problem, _unsaid(inputs, target, facts))):
        problems = (*inputs.problems, *problems, *inputs.sql_problems)
        return replace(inputs, columns_known=False, problems=problems)
    return inputs


def _unsaid(inputs: Inputs, target: DatasetFacts | None, facts: EventFacts) -> Iterator[str]:
    unanalyzed = {asset for asset in inputs.assets if asset.kind is AssetKind.DATASET} - (
        inputs.analyzed or set()
    )
    mentioned = {flow.source for flow in inputs.columns}
    if unmentioned := unanalyzed - mentioned:
        names = _some(asset.name for asset in unmentioned)
        yield f"The event does not say which columns of {names} are read. {_FIX}"
    if untraced := _untraced(inputs, target):
        yield f"The event's column lineage does not say what {_some(untraced)} is made from. {_FIX}"
    if unanalyzed & mentioned and not _rows_are_known(inputs, facts):
        yield f"The event's column lineage does not say which columns filter or join the rows. {_FIX}"


def _some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - _MAX_NAMED} more" if len(ordered) > _MAX_NAMED else ""
    return ", ".join(ordered[:_MAX_NAMED]) + more


def _untraced(inputs: Inputs, target: DatasetFacts | None) -> set[str]:
    """Return the target's columns whose inputs nothing gives. A struct and its members stand for each other."""
    written = {flow.target_column for flow in inputs.columns if flow.target_column} | inputs.constants
    traced = {name.casefold() for name in written}
    holding = {outer for name in traced for outer in _enclosing(name)}
    listed = [field.name for field in target.schema or ()] if target and inputs.analyzed is None else []
    return {
        name
        for name in (*inputs.untraced, *listed)
        if name.casefold() not in holding and traced.isdisjoint(_enclosing(name.casefold()))
    }


def _enclosing(name: str) -> list[str]:
    """Return `a`, `a.b` and `a.b.c` for the name `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _rows_are_known(inputs: Inputs, facts: EventFacts) -> bool:
    if inputs.rows is RowLineage.UNSTATED:
        return _is_whole_copy(inputs, facts)
    if inputs.rows is RowLineage.STATED or facts.capture is Capture.SPARK:
        return True
    # Inputs that fill different columns were joined, so this producer leaves joins out.
    filled: dict[AssetName, set[str | None]] = defaultdict(set)
    for flow in inputs.columns:
        filled[flow.source].add(flow.target_column)
    return len(set(map(frozenset, filled.values()))) <= 1


def _is_whole_copy(inputs: Inputs, facts: EventFacts) -> bool:
    """Whether all columns of the inputs are reported as copied under their own names, as by a load of files."""
    if any(
        flow.flows != {Flow.IDENTITY} or flow.source_column != flow.target_column for flow in inputs.columns
    ):
        return False
    copied: dict[AssetName, set[str]] = defaultdict(set)
    for flow in inputs.columns:
        copied[flow.source].add(flow.source_column)
    schemas = {dataset.name: {field.name for field in dataset.schema or ()} for dataset in facts.inputs}
    return len(set(map(frozenset, copied.values()))) == 1 and all(
        schemas.get(source) == columns for source, columns in copied.items()
    )
