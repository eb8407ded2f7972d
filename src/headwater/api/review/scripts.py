"""The stored text of imported scripts."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field
from headwater.model.review.stored import ListedScript
from headwater.reading.loader_group import Listing


@strawberry.type(description="Imported SQL, which `reviewSql` compares a new text with.")
class Script:
    origin: str = attribute("The name that it was imported under.")
    dialect: str | None = attribute("The SQLGlot dialect that it was imported with, if one was given.")
    namespace: str = attribute("The namespace that its tables are in.")

    @field(str, "Its text, with passwords and keys left empty.")
    @staticmethod
    def sql(script: Parent[ListedScript], info: Info) -> Awaitable[str | None]:
        return info.context.reader.scripts.text(script.origin)


ScriptConnection: Any = connection("Script", Script)


@strawberry.type
class ScriptQuery:
    @field(
        Script | None,
        "An imported script. Null too where it names a hidden asset, or a dataset that needs a clearance.",
    )
    @staticmethod
    def script(
        info: Info, origin: Annotated[str, argument("The name that it was imported under.")]
    ) -> Awaitable[ListedScript | None]:
        return info.context.reader.scripts.by_origin(origin)

    @field(ScriptConnection, "The imported scripts that the caller may read, in order of origin.")
    @staticmethod
    def scripts(
        info: Info,
        search: Annotated[
            str | None, argument("Only those with each of these words in their origin, in any letter case.")
        ] = None,
        first: First = 100,
        after: After = None,
    ) -> Listing[ListedScript]:
        return info.context.reader.scripts.listed(search, first, after)
