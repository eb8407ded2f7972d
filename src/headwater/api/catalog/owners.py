"""Those who own assets."""

from collections.abc import Awaitable
from typing import Any

import strawberry
from strawberry import Parent

from headwater.api.context import Info
from headwater.api.fields import attribute, field
from headwater.model import records
from headwater.model.catalog import labels


@strawberry.type(description="A person or a team to tell about an asset.")
class Owner:
    name: str = attribute("Their name, or else their address.")
    email: str | None = attribute("Their e-mail address, where it is known.")


@strawberry.input(description="A person or a team to tell about an asset.")
class OwnerInput:
    name: str = strawberry.field(description="Their name.")
    email: str | None = strawberry.field(default=None, description="Their e-mail address.")


def owners_field() -> Any:
    def resolve(asset: Parent[records.Asset], info: Info) -> Awaitable[list[labels.Owner]]:
        return info.context.reader.labels.owners(asset.id)

    return field(
        list[Owner], "Whom to tell about it, as imports, events, its definition and mutations name them."
    )(resolve)


@strawberry.type
class OwnerQuery:
    @field(
        list[Owner],
        "The owners of all the assets that the caller sees, by name. `assets(owner:)` lists each one's.",
    )
    @staticmethod
    def owners(info: Info) -> Awaitable[list[labels.Owner]]:
        return info.context.reader.labels.all_owners(())
