"""The types that explain where a value, an object or a link comes from."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import argument, attribute, field, maybe
from headwater.api.hints import with_explanation_hints
from headwater.api.history.commits import ActionRun as ActionRun
from headwater.api.history.commits import Commit as Commit
from headwater.api.lineage.steps import step_gaps_field, steps_complete_field, steps_field
from headwater.api.node import Node
from headwater.api.objects.ontology import PropertyName
from headwater.api.provenance.input_rows import of_property_field
from headwater.api.scalars import Json
from headwater.api.trust.trust import value_trust_field
from headwater.model import records
from headwater.model.objects import values
from headwater.model.objects.ontology import ConflictRule
from headwater.model.objects.values import SourceKind
from headwater.reading.lineage.origins import ColumnSet

ThisSource = Parent[values.Source]
ThisDecision = Parent[values.Decision]
ThisExplanation = Parent[values.Explanation]


@strawberry.interface(description="Where a value, or the existence of an object or a link, comes from.")
class LineageSource:
    key: str = attribute(
        "`projection:NAME`, `projection:NAME@ID`, `commit:ID` or `identity`. Unique within one explanation."
    )
    kind: SourceKind = attribute("Which kind of source this is.")

    @staticmethod
    def resolve_type(source: values.Source, *_: object) -> str:
        return f"{source.kind.title()}Source"

    is_type_of = staticmethod(Node.is_type_of)


def _commit(source: ThisSource, info: Info) -> object:
    return maybe(info.context.reader.objects.commit, source.commit_id)


def _projection(source: ThisSource, info: Info) -> object:
    return (
        source.projection
        if source.as_of is records.PRESENT
        else info.context.reader.explanations.projection(source)
    )


def _version(source: ThisSource, info: Info) -> Awaitable[records.Version | None]:
    return info.context.reader.explanations.version(source)


@strawberry.type(
    description="A dataset's row, applied by a projection. What is hidden from the caller is null."
)
class ProjectionSource(LineageSource):
    projection = field(refs.Projection | None, "The projection.")(_projection)
    dataset_version = field(
        refs.DatasetVersion | None, "The version that was applied: the last to bring the row or cell."
    )(_version)

    @field(refs.ProjectionRun | None, "The run that applied the row.")
    @staticmethod
    def run(source: ThisSource, info: Info) -> Awaitable[records.Run | None]:
        return info.context.reader.explanations.run(source)

    @field(refs.Row | None, "The row.")
    @staticmethod
    def row(source: ThisSource, info: Info) -> Awaitable[records.Row | None]:
        return info.context.reader.explanations.row(source)

    @field(refs.ColumnSet, "The root columns that decided which rows that version has.")
    @staticmethod
    def row_origins(source: ThisSource, info: Info) -> Awaitable[ColumnSet]:
        return info.context.reader.explanations.row_origins(source)


@strawberry.type(description="An edit.")
class EditSource(LineageSource):
    commit = field(Commit, "When it was made, and by whom.")(_commit)


@strawberry.type(description="A telemetry point.")
class TelemetrySource(LineageSource):
    commit = field(Commit, "The write that appended it.")(_commit)
    at: datetime | None = attribute(
        "When the reading was taken. Null in `sources`, for a commit's points of several times."
    )
    projection = field(refs.Projection | None, "The projection that read it. Null for a posted point.")(
        _projection
    )
    dataset_version = field(refs.DatasetVersion | None, "The version that it was read from.")(_version)


@strawberry.type(description="The object's primary key.")
class IdentitySource(LineageSource):
    pass


@strawberry.type(description="Why an object or a link exists.")
class Existence:
    source: LineageSource | None = attribute("The row or edit that makes it exist.")

    @field(list[refs.Column], "The columns that its keys are read from.")
    @staticmethod
    def columns(existence: Parent[values.Existence], info: Info) -> Awaitable[list[records.Column]]:
        return info.context.reader.explanations.columns(existence)


@strawberry.type(description="The value that lost. It is still stored, and returns if the winner goes.")
class ReplacedValue:
    source: LineageSource | None = attribute("Where it comes from.")
    value: Json | None = attribute("The value.")

    @field(refs.Column | None, "The column that it is read from.")
    @staticmethod
    def column(candidate: Parent[values.CandidateValue], info: Info) -> Awaitable[records.Column | None]:
        return info.context.reader.explanations.column(candidate)


@strawberry.type(description="The times that were compared between a row and an edit.")
class Resolution:
    rule: ConflictRule = attribute("The rule that compared them.")
    source_at: datetime | None = attribute("The row's time. Where it is blank, the edit wins.")
    edited_at: datetime | None = attribute("The time of this property's edit.")


@strawberry.type(description="Why one property of one object has its value.")
class PropertyExplanation:
    name: str = attribute("The property's name.")
    value: Json | None = attribute("Its value.")
    replaced: ReplacedValue | None = attribute("The value that it won over.")
    resolution: Resolution | None = attribute("Set where MOST_RECENT chose between a row and an edit.")
    candidates: list[ReplacedValue] = attribute("All values that lost, best first.")
    removed: bool = attribute("Whether its source cleared it: an `unset`, or an empty cell.")

    @field(LineageSource | None, "Where the value comes from.")
    @staticmethod
    def source(decision: ThisDecision) -> values.Source:
        return decision.winner.source

    @field(datetime | None, "When the value last became what it is. Null where that is not known.")
    @staticmethod
    async def changed_at(decision: ThisDecision, info: Info) -> datetime | None:
        change = await info.context.reader.changes.last(decision)
        return change.moment.at if change else None

    @field(refs.ValueChange | None, "That change, with the sync or edit that brought the value.")
    @staticmethod
    def change(decision: ThisDecision, info: Info) -> Awaitable[object]:
        return info.context.reader.changes.last(decision)

    @field(refs.Column | None, "The column that the value is read from.")
    @staticmethod
    def column(decision: ThisDecision, info: Info) -> Awaitable[records.Column | None]:
        return info.context.reader.explanations.column(decision.winner)

    @field(refs.ColumnSet, "That column's root columns, as they were for the dataset version applied.")
    @staticmethod
    def origins(decision: ThisDecision, info: Info) -> Awaitable[ColumnSet]:
        return info.context.reader.explanations.origins(decision.winner)

    input_rows = of_property_field()
    trust = value_trust_field()
    steps = steps_field()
    steps_complete = steps_complete_field()
    step_gaps = step_gaps_field()

    @field(
        list[refs.DatasetVersion],
        "The upstream versions that hold the columns it was computed from, as far back as `origins`, latest first. "
        "Hidden datasets, and those that had no version, are left out.",
    )
    @staticmethod
    def input_versions(decision: ThisDecision, info: Info) -> Awaitable[list[records.Version]]:
        return info.context.reader.credits.input_versions(decision.winner)


def _restricted(explanation: ThisExplanation, info: Info) -> Awaitable[int]:
    return info.context.reader.explanations.restricted(explanation)


_RESTRICTED = "How many distinct datasets, runs and action runs are hidden in it, whatever else is selected."


@strawberry.type(description="Where a link comes from.")
class LinkLineage:
    existence: Existence = attribute("Why it exists.")
    sources: list[LineageSource] = attribute("Every source that is cited, once.")
    restricted = field(int, _RESTRICTED)(_restricted)

    @field(PropertyExplanation, "Its target's key, explained as a property's value is.")
    @staticmethod
    def target_key(explanation: ThisExplanation) -> values.Decision:
        return next(iter(explanation.decisions.values()))

    @field(
        ReplacedValue | None,
        "The projected link that its edit overrides. The value is the key that a row gives.",
    )
    @staticmethod
    def replaced(explanation: ThisExplanation) -> values.CandidateValue | None:
        return next(iter(explanation.decisions.values())).replaced


@strawberry.type(description="Where an object and each of its values come from.")
class ObjectLineage:
    existence: Existence = attribute("Why it exists.")
    sources: list[LineageSource] = attribute("Every source that is cited, once.")
    restricted = field(int, _RESTRICTED)(_restricted)

    @field(list[PropertyExplanation], "Those that have a source, in the order declared.")
    @staticmethod
    def properties(
        explanation: ThisExplanation,
        info: Info,
        names: Annotated[list[str] | None, argument("Only these.")] = None,
    ) -> object:
        found = [
            decision for name, decision in explanation.decisions.items() if names is None or name in names
        ]
        return with_explanation_hints(info, explanation, names or (), found)

    @field(
        PropertyExplanation | None, "One property. Null where nothing has set it, or it needs a clearance."
    )
    @staticmethod
    def property(explanation: ThisExplanation, info: Info, name: PropertyName) -> object:
        return with_explanation_hints(info, explanation, [name], explanation.decisions.get(name))
