"""The `viewer` field, which says who is asking."""

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import attribute, field
from headwater.model.access import viewers
from headwater.model.access.viewers import PrincipalType


@strawberry.type(description="A person, service or AI that holds tokens.")
class Principal:
    type: PrincipalType = attribute("Which of those it is.")
    name: str = attribute("Its name.")


@strawberry.type(description="Who is asking.")
class Viewer:
    principal: Principal | None = attribute("Null through a shared link.")
    groups: list[str] = attribute("The groups whose grants it has.")
    admin: bool = attribute("Whether it may see and do everything.")

    @field(list[str], "The markings that it is cleared for. An administrator needs none.")
    @staticmethod
    def clearances(viewer: Parent[viewers.Viewer]) -> list[str]:
        return sorted(viewer.clearances)

    @field(refs.Object | None, "Through a shared link, the one object that it opens.")
    @staticmethod
    def shared_object(viewer: Parent[viewers.Viewer], info: Info) -> object:
        return info.context.reader.access.shared_object(viewer)


@strawberry.type
class ViewerQuery:
    @field(Viewer, "Who is asking.")
    @staticmethod
    def viewer(info: Info) -> viewers.Viewer:
        return info.context.reader.viewer
