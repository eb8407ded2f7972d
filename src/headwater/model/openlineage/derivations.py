"""From what a run or a job says to one derivation for each target."""

from dataclasses import replace

from headwater.model.catalog.names import AssetName
from headwater.model.errors import LimitError
from headwater.model.lineage.reports import Derivation
from headwater.model.openlineage.events import EventFacts, Inputs

MAX_EDGES = 250_000


def origin_of(told: EventFacts) -> str:
    named = told.job or told.outputs[0].name
    return f"{named.namespace}/{named.name}"


def derivations_of(told: EventFacts) -> list[Derivation]:
    """Stated entries come first, then column lineage; failing both, every input leads to every output."""
    read = frozenset(each.name for each in told.inputs)
    outputs = {each.name: each.inputs for each in told.outputs if not each.dropped}
    job = told.job
    if job is None:
        made = {name: inputs for name, inputs in outputs.items() if inputs is not None}
    elif told.entries:
        made = dict.fromkeys(outputs, Inputs(columns_known=True)) | dict(told.entries)
        if unused := read.difference(*(each.assets for each in made.values())):
            own = made.get(job, Inputs())
            made[job] = replace(own, assets=own.assets | unused, columns_known=False)
    elif told.outputs:
        _check_size(len(read) * sum(inputs is None for inputs in outputs.values()))
        made = _inferred(read, outputs)
    else:
        made = {job: Inputs(read)} if read else {}
    _check_size(sum(len(each.assets) for each in made.values()))
    return [
        Derivation(
            told.capture,
            origin_of(told),
            target,
            tuple(sorted(inputs.assets - {job})),
            inputs.columns,
            inputs.columns_known and not told.problems,
            job,
            told.sql,
            problems=(*told.problems, *inputs.problems),
        )
        for target, inputs in sorted(made.items())
    ]


def _inferred(read: frozenset[AssetName], outputs: dict[AssetName, Inputs | None]) -> dict[AssetName, Inputs]:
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
