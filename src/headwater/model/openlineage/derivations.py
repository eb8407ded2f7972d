"""Turning the facts of a run or a job into one derivation for each target."""

from collections import defaultdict
from dataclasses import replace

from headwater.model.catalog.names import AssetName
from headwater.model.errors import LimitError
from headwater.model.lineage.reports import Derivation
from headwater.model.openlineage.coverage import with_gaps
from headwater.model.openlineage.events import EventFacts, Inputs
from headwater.model.openlineage.spellings import partitioned_folder

MAX_EDGES = 250_000


def origin_of(facts: EventFacts) -> str:
    """Return the origin of an event's derivations: `namespace/name` of its job, or else of its dataset."""
    named = facts.job or facts.outputs[0].name
    return f"{named.namespace}/{named.name}"


def derivations_of(facts: EventFacts) -> list[Derivation]:
    """Return one derivation for each target of an event.

    Lineage that the `lineage` facet states comes first, then column lineage. Failing both, every input leads to
    every output.
    """
    read = frozenset(dataset.name for dataset in facts.inputs)
    outputs = {output.name: output.inputs for output in facts.outputs if not output.dropped}
    job = facts.job
    if job is None:
        made = {name: inputs for name, inputs in outputs.items() if inputs is not None}
    elif facts.entries:
        # Entries that are faulty may have left out anything.
        unstated = Inputs(read) if facts.problems else Inputs(columns_known=True)
        made = dict.fromkeys(outputs, unstated) | dict(facts.entries)
        made |= {name: replace(own, assets=own.assets | read) for name, own in made.items() if own.problems}
        if unused := read.difference(*(stated.assets for stated in made.values())):
            own = made.get(job, Inputs())
            made[job] = replace(own, assets=own.assets | unused, columns_known=False)
    elif facts.outputs:
        _check_size(len(read) * sum(inputs is None for inputs in outputs.values()))
        made = _inferred(read, outputs)
    else:
        made = {job: Inputs(read)} if read else {}
    described = {output.name: output for output in facts.outputs}
    made = _by_folder({name: with_gaps(inputs, described.get(name), facts) for name, inputs in made.items()})
    _check_size(sum(len(stated.assets) for stated in made.values()))
    return [
        Derivation(
            facts.capture,
            origin_of(facts),
            target,
            tuple(sorted(inputs.assets - {job} if target == job else inputs.assets)),
            inputs.columns,
            inputs.columns_known and not facts.problems,
            job,
            facts.sql,
            problems=(*facts.problems, *inputs.problems),
            references=inputs.references,
            blind_spots=inputs.blind_spots,
            counted_rows=inputs.counted_rows,
            constant_columns=inputs.constant_columns,
        )
        for target, inputs in sorted(made.items())
    ]


def _inferred(read: frozenset[AssetName], outputs: dict[AssetName, Inputs | None]) -> dict[AssetName, Inputs]:
    """Return the inputs of each output, given everything that the job read and any column lineage."""
    # An input that no column lineage mentions may still decide the rows of any output.
    unused = read.difference(*(inputs.assets for inputs in outputs.values() if inputs))
    _check_size(len(unused) * len(outputs))
    return {
        name: replace(inputs, assets=inputs.assets | (unused if _names_its_inputs(inputs) else read))
        if inputs
        else Inputs(read, (), not read)
        for name, inputs in outputs.items()
    }


def _names_its_inputs(inputs: Inputs) -> bool:
    return bool(inputs.assets) or inputs.analyzed is not None


def _by_folder(made: dict[AssetName, Inputs]) -> dict[AssetName, Inputs]:
    """Give the partitions of one folder the inputs of them all: they become one dataset, with one derivation."""
    folders: dict[AssetName, list[AssetName]] = defaultdict(list)
    for name in sorted(made):
        folders[partitioned_folder(name) or name].append(name)
    united = dict(made)
    for names in (names for names in folders.values() if len(names) > 1):
        parts = [made[name] for name in names]
        whole = Inputs(
            frozenset().union(*(part.assets for part in parts)),
            tuple(dict.fromkeys(flow for part in parts for flow in part.columns)),
            all(part.columns_known for part in parts),
            tuple(dict.fromkeys(problem for part in parts for problem in part.problems)),
            tuple(dict.fromkeys(mention for part in parts for mention in part.references)),
            tuple(dict.fromkeys(spot for part in parts for spot in part.blind_spots)),
            counted_rows=tuple(dict.fromkeys(rows for part in parts for rows in part.counted_rows)),
            constant_columns=tuple(dict.fromkeys(fixed for part in parts for fixed in part.constant_columns)),
        )
        united |= dict.fromkeys(names, whole)
    return united


def _check_size(edges: int) -> None:
    if edges > MAX_EDGES:
        raise LimitError(
            f"The run would make more than the limit of {MAX_EDGES:,} edges. "
            "Report which input feeds which output, or report it as several jobs."
        )
