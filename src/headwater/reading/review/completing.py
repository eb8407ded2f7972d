"""Adding to consequences what only a store knows: the job behind a step, and the properties of an object type."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from headwater.model.catalog.names import AssetKind, AssetName, last_word, words
from headwater.model.lineage.reports import Derivation
from headwater.model.review.results import Consequence, Outcome
from headwater.model.review.stored import Use


def completed(
    consequences: Sequence[Consequence], uses: Sequence[Use], supposed: AssetName | None
) -> tuple[Consequence, ...]:
    """Return the consequences with jobs and properties. The `supposed` dataset comes first among its equals."""
    order = list(Outcome)
    return tuple(
        sorted(
            _completed(consequences, uses),
            key=lambda found: (order.index(found.outcome), found.subject != supposed),
        )
    )


def _completed(consequences: Sequence[Consequence], uses: Sequence[Use]) -> Iterator[Consequence]:
    steps: dict[AssetName, list[Derivation]] = defaultdict(list)
    for use in uses:
        steps[use.target].append(use.derivation)
    by_subject = {found.subject: found for found in consequences}
    jobs: set[AssetName] = set()
    for found in consequences:
        if found.subject.kind is AssetKind.OBJECT_TYPE:
            found = replace(found, columns=_properties(found, steps[found.subject], by_subject))
        elif found.subject.kind is not AssetKind.DATASET and found.outcome is Outcome.VALUES:
            found = replace(found, columns=())
        yield found
        for step in steps[found.subject] if found.outcome in (Outcome.BREAKS, Outcome.UNKNOWN) else ():
            job = step.pipeline
            if (
                job
                and step.origin == found.file
                and job not in by_subject
                and job not in jobs
                and _has_part(step, found)
            ):
                jobs.add(job)
                yield replace(found, subject=job, is_edited=False)


def _has_part(step: Derivation, found: Consequence) -> bool:
    """Whether one of the steps that write an asset may be the one that breaks it: it uses a name that fails."""
    if found.outcome is not Outcome.BREAKS or not found.columns or not step.sql:
        return True
    names = [name for flow in step.columns for name in (flow.source_column, flow.target_column)]
    names += (*(mention.column for mention in step.references), *(source.name for source in step.inputs))
    used = words(" ".join(filter(None, (step.sql, *names))))
    return not step.columns_known or not used.isdisjoint(map(last_word, found.columns))


def _properties(
    found: Consequence, steps: Sequence[Derivation], others: dict[AssetName, Consequence]
) -> tuple[str, ...]:
    """Return the properties that read a changed column, and all that a dataset gives whose rows or keys change."""
    flows = [flow for step in steps for flow in step.columns if flow.source in others]
    changed = {
        flow
        for flow in flows
        if (source := others[flow.source]).outcome not in (Outcome.VALUES, Outcome.SCHEMA)
        or flow.source_column.casefold() in map(str.casefold, (*source.columns, *found.columns))
    }
    rekeyed = {flow.source for flow in changed if flow.target_column is None}
    names = (flow.target_column for flow in flows if flow in changed or flow.source in rekeyed)
    return tuple(dict.fromkeys(filter(None, names)))
