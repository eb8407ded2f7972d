"""Turning the facts of a run or a job into one derivation for each target."""

from dataclasses import replace

from headwater.model.catalog.names import AssetName
from headwater.model.errors import LimitError
from headwater.model.lineage.reports import Derivation
from headwater.model.openlineage.events import EventFacts, Inputs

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
        made = dict.fromkeys(outputs, Inputs(columns_known=True)) | dict(facts.entries)
        if unused := read.difference(*(stated.assets for stated in made.values())):
            own = made.get(job, Inputs())
            made[job] = replace(own, assets=own.assets | unused, columns_known=False)
    elif facts.outputs:
        _check_size(len(read) * sum(inputs is None for inputs in outputs.values()))
        made = _inferred(read, outputs)
    else:
        made = {job: Inputs(read)} if read else {}
    _check_size(sum(len(stated.assets) for stated in made.values()))
    return [
        Derivation(
            facts.capture,
            origin_of(facts),
            target,
            tuple(sorted(inputs.assets - {job})),
            inputs.columns,
            inputs.columns_known and not facts.problems,
            job,
            facts.sql,
            problems=(*facts.problems, *inputs.problems),
        )
        for target, inputs in sorted(made.items())
    ]


def _inferred(read: frozenset[AssetName], outputs: dict[AssetName, Inputs | None]) -> dict[AssetName, Inputs]:
    """Return the inputs of each output, given everything that the job read and any column lineage."""
    # An input that no column lineage mentions may still decide the rows of any output.
    unused = read.difference(*(inputs.assets for inputs in outputs.values() if inputs))
    _check_size(len(unused) * len(outputs))
    return {
        name: replace(inputs, assets=inputs.assets | unused) if inputs else Inputs(read, (), not read)
        for name, inputs in outputs.items()
    }


def _check_size(edges: int) -> None:
    if edges > MAX_EDGES:
        raise LimitError(
            f"The run would make more than the limit of {MAX_EDGES:,} edges. "
            "Report which input feeds which output, or report it as several jobs."
        )
