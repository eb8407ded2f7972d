"""What is wrong with assets, and whether all that lies upstream of an asset, a column or a value is sound."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field
from headwater.api.trust.checks import Check
from headwater.model import records
from headwater.model.lineage.impact import Effect
from headwater.model.objects.values import Decision
from headwater.model.trust import checks, troubles
from headwater.model.trust.troubles import TroubleKind
from headwater.reading.loader_group import Listing, gathered

This = Parent[troubles.Trust]

strawberry.enum(TroubleKind, description="What is wrong. A WARNED_CHECK alone leaves `ok` true.")


@strawberry.type(description="One thing that is wrong with an asset.")
class Trouble:
    kind: TroubleKind = attribute("What is wrong.")
    check: Check | None = attribute("The check that failed or warned.")
    run: refs.Run | None = attribute("The run that failed.")
    effect: Effect = attribute(
        "Whether values flow from there, or only rows depend on it, or that is not known."
    )

    @field(refs.Asset, "Where it is.")
    @staticmethod
    def asset(trouble: Parent[troubles.Trouble], info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(trouble.asset_id)


TroubleConnection: Any = connection("Trouble", Trouble)


@strawberry.type(
    description="What is wrong now, here and upstream. A check on a column counts only where that column feeds, "
    "filters or joins what is asked about. Every list has the nearest to the source first."
)
class Trust:
    ok: bool = attribute("True if no check or run has failed and nothing is out of date, hidden or not.")
    complete: bool = attribute("False where something that was not understood writes a dataset on the way.")
    restricted: int = attribute("How many failed checks, failed runs and out-of-date datasets are hidden.")
    troubles: list[Trouble] = attribute("All of them in one list, with the checks that warned.")
    passed_checks: int = attribute("How many checks on the visible datasets upstream have passed.")
    checks_not_run: int = attribute("How many of their checks have no result.")

    @field(list[Check], "The checks that failed.")
    @staticmethod
    def failed_checks(trust: This) -> list[checks.Check | None]:
        return [trouble.check for trouble in trust.of_kind(TroubleKind.FAILED_CHECK)]

    @field(
        list[Check],
        "Checks that failed beside it or downstream, on data that comes from the same columns. The cause may lie "
        "in those columns or not, so they leave `ok` true.",
    )
    @staticmethod
    def related_checks(trust: This, info: Info) -> Awaitable[list[checks.Check]]:
        return info.context.reader.trusts.related_checks(trust)

    @field(list[refs.Run], "The syncs and pipeline runs that failed, and that no later one has made good.")
    @staticmethod
    def failed_runs(trust: This) -> list[records.Run | None]:
        return list(dict.fromkeys(trouble.run for trouble in trust.of_kind(TroubleKind.FAILED_RUN)))

    @field(
        list[refs.Dataset], "The datasets that lag behind their inputs, or whose scheduled sync is overdue."
    )
    @staticmethod
    def out_of_date(trust: This, info: Info) -> Awaitable[list[records.Asset]]:
        late = trust.of_kind(TroubleKind.OUT_OF_DATE)
        return gathered([info.context.reader.assets.by_id(trouble.asset_id) for trouble in late])


def trust_field() -> Any:
    def resolve(start: Parent[records.Asset | records.Column], info: Info) -> Awaitable[troubles.Trust]:
        return info.context.reader.trusts.of(start)

    return field(Trust, "The failed checks, failed runs and out-of-date datasets that bear on it.")(resolve)


def value_trust_field() -> Any:
    def resolve(decision: Parent[Decision], info: Info) -> Awaitable[troubles.Trust]:
        return info.context.reader.trusts.of_value(decision)

    return field(Trust, "What is wrong now upstream of the column that it is read from.")(resolve)


def troubles_field() -> Any:
    def resolve(asset: Parent[records.AnyAsset], info: Info) -> Awaitable[list[troubles.Trouble]]:
        return info.context.reader.troubles.of_asset(asset.id)

    return field(
        list[Trouble],
        "What is wrong now with it itself, the gravest kind first. Those upstream or hidden are left out: see `trust`.",
    )(resolve)


@strawberry.type
class TroubleQuery:
    @field(
        TroubleConnection,
        "The troubles of all live assets that the caller sees, in the order of TroubleKind, which has the gravest "
        "first. A run or a check comes once, with a dataset if it has one.",
        name="troubles",
    )
    @staticmethod
    def all_troubles(
        info: Info,
        kinds: Annotated[list[TroubleKind] | None, argument("Only these kinds.")] = None,
        first: First = 100,
        after: After = None,
    ) -> Listing[troubles.Trouble]:
        return info.context.reader.troubles.listed(kinds, first, after)
