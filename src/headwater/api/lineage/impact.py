"""The types that say what a change to an asset or a column affects."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.catalog.owners import Owner
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, AsOf, First, NameSearch, argument, attribute, field
from headwater.api.lineage.sql import Span
from headwater.api.trust.checks import Check
from headwater.model import records
from headwater.model.catalog import labels
from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.impact import Effect, Gap, GapCause, Reason
from headwater.model.lineage.reports import Flow
from headwater.model.objects import ontology
from headwater.model.trust.checks import Check as StoredCheck
from headwater.reading.lineage import impact
from headwater.reading.lineage.gaps import MAX_CAUSES
from headwater.reading.loader_group import Listing, gathered

This = Parent[impact.Affected]
Asked = Parent[impact.ImpactRequest]

strawberry.enum(
    Effect,
    description="VALUES: changed values flow into it. ROWS: only a filter, join, grouping or sort on the way "
    "is touched. UNKNOWN: a step on the way has no column lineage, or was not understood. REFERENCE: its SQL or "
    "definition names what changes, so a drop breaks it, but nothing flows.",
)
strawberry.enum(
    Gap,
    description="Why an impact may not be the whole truth: the walk stopped at `depth` or at a limit, assets "
    "are hidden from the caller, a column's change met a step without column lineage, or (UNTRACED) something "
    "that may read it was not understood.",
)


def _reason(affected: impact.Affected, info: Info) -> Awaitable[Reason]:
    return info.context.reader.impacts.reason((affected.sheet, affected.asset.id))


@strawberry.type(description="An asset that a change reaches.")
class Affected:
    asset: refs.Asset = attribute("The asset.")
    depth: int = attribute("Its least number of hops from the change.")

    @field(Effect, "How it is affected. Where several hold: VALUES, else ROWS, else UNKNOWN.")
    @staticmethod
    async def effect(affected: This, info: Info) -> Effect:
        return (await _reason(affected, info)).effect

    @field(list[Flow], "How it uses the changed columns that it reads.")
    @staticmethod
    async def flows(affected: This, info: Info) -> list[Flow]:
        return (await _reason(affected, info)).flows

    @field(list[refs.Column], "A dataset's columns that changed values flow into.")
    @staticmethod
    async def columns(affected: This, info: Info) -> list[records.Column]:
        if affected.asset.kind is not AssetKind.DATASET:
            return []
        return await gathered(
            map(info.context.reader.columns.by_id, (await _reason(affected, info)).column_ids)
        )

    @field(list[refs.Property], "An object type's properties that changed values flow into.")
    @staticmethod
    async def properties(affected: This, info: Info) -> list[ontology.Property]:
        if affected.asset.kind is not AssetKind.OBJECT_TYPE:
            return []
        reader = info.context.reader
        columns = await gathered(map(reader.columns.by_id, (await _reason(affected, info)).column_ids))
        found = await reader.ontology.by_id(affected.asset.id)
        known = found.properties if found else {}
        return [known[column.name] for column in columns if column.name in known]

    @field(refs.Asset | None, "The asset before it on a shortest way from the change. Null where hidden.")
    @staticmethod
    async def via(affected: This, info: Info) -> records.Asset | None:
        via_id = (await _reason(affected, info)).via_id
        return None if via_id is None else await info.context.reader.assets.by_id(via_id)


AffectedConnection: Any = connection("Affected", Affected)


@strawberry.type(description="One reason why an impact has a gap.")
class BlindSpot:
    gap: Gap = attribute("The kind of gap that it leaves.")
    message: str = attribute("What is not known or was not understood, and the fix.")
    origin: str | None = attribute(
        "The script, job or project that has it. Null where hidden, or if there is none."
    )
    span: Span | None = attribute("Where in that origin's SQL it is.")
    at_leaf: bool = attribute(
        "True if it hides no asset: it only leaves open which columns are affected in one that nothing reads."
    )

    @field(
        refs.Asset | None, "The asset that may be read unseen, or that a step without column lineage makes."
    )
    @staticmethod
    async def asset(cause: Parent[GapCause], info: Info) -> records.Asset | None:
        return await info.context.reader.assets.by_id(cause.asset_id) if cause.asset_id else None


@strawberry.type(
    description="All that a change reaches. An empty list means safe only where it is `complete`."
)
class Impact:
    @field(AffectedConnection, "Nearest first. Later pages see the graph as the first one did.")
    @staticmethod
    def affected(
        question: Asked,
        info: Info,
        kinds: Annotated[list[AssetKind] | None, argument("Only these kinds.")] = None,
        first: First = 100,
        after: After = None,
        search: NameSearch = None,
    ) -> Listing[impact.Affected]:
        return info.context.reader.impacts.affected(question, kinds, first, after, search)

    @field(
        list[Owner],
        "Whom to tell: the owners of all the affected assets that the caller sees, in order of name.",
    )
    @staticmethod
    def owners(question: Asked, info: Info) -> Awaitable[list[labels.Owner]]:
        return info.context.reader.impacts.owners(question)

    @field(list[Check], "The present checks on what changes, and on the columns and rows that this reaches.")
    @staticmethod
    def checks(question: Asked, info: Info) -> Awaitable[list[StoredCheck]]:
        return info.context.reader.impacts.checks(question)

    @field(bool, "True where there are no gaps.")
    @staticmethod
    async def complete(question: Asked, info: Info) -> bool:
        return not await info.context.reader.impacts.gaps(question)

    @field(list[Gap], "What keeps this answer from being the whole truth.")
    @staticmethod
    def gaps(question: Asked, info: Info) -> Awaitable[list[Gap]]:
        return info.context.reader.impacts.gaps(question)

    @field(
        list[BlindSpot],
        f"The reasons behind `gaps`, each with its fix: of each kind, the nearest {MAX_CAUSES:,}.",
    )
    @staticmethod
    def blind_spots(question: Asked, info: Info) -> Awaitable[list[GapCause]]:
        return info.context.reader.impacts.blind_spots(question)

    @field(int, "How many affected assets are hidden from the caller. The walk goes on through them.")
    @staticmethod
    def restricted(question: Asked, info: Info) -> Awaitable[int]:
        return info.context.reader.impacts.restricted(question)


def impact_of(
    start: Parent[records.Asset | records.Column],
    info: Info,
    depth: Annotated[int | None, argument("The most hops. The default is no limit.")] = None,
    as_of: AsOf = None,
) -> impact.ImpactRequest:
    return info.context.reader.impacts.of(start, depth, as_of)
