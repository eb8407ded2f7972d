"""The fields that say whether a version lags behind its inputs."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import attribute, field, maybe
from headwater.model.records import Version
from headwater.model.syncs.freshness import OutOfDateKind, Reason

strawberry.enum(
    OutOfDateKind,
    description="An input has other rows, or has gained its first version; the SQL or other lineage of the dataset "
    "or of a view that it reads has changed; or an input is unchanged, but out of date itself.",
)


@strawberry.type(description="One reason why a version is out of date.")
class OutOfDateReason:
    kind: OutOfDateKind = attribute("What has happened.")
    changed_at: datetime | None = attribute(
        "When it last changed. Null for INPUT_OUT_OF_DATE, and where the dataset is hidden."
    )

    @field(refs.Dataset | None, "The input, or the dataset whose lineage changed. Null where it is hidden.")
    @staticmethod
    def dataset(reason: Parent[Reason], info: Info) -> object:
        return maybe(info.context.reader.assets.by_id, reason.dataset_id)


def out_of_date_field() -> Any:
    def resolve(version: Parent[Version], info: Info) -> Awaitable[bool]:
        return info.context.reader.freshness.is_out_of_date(version.id)

    return field(
        bool, "Whether an input or its SQL has changed since it was last made or confirmed, here or upstream."
    )(resolve)


def out_of_date_reasons_field() -> Any:
    def resolve(version: Parent[Version], info: Info) -> Awaitable[list[Reason]]:
        return info.context.reader.freshness.reasons(version.id)

    return field(list[OutOfDateReason], "Why it is out of date. Empty if it is not.")(resolve)


def confirmed_at_field() -> Any:
    def resolve(version: Parent[Version], info: Info) -> Awaitable[datetime | None]:
        return info.context.reader.freshness.confirmed_at(version.id)

    return field(datetime | None, "When a sync last found it unchanged. Null if none has.")(resolve)
