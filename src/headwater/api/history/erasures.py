"""Erasing an object, and the records of erasures."""

from datetime import datetime
from typing import Annotated, Any

import strawberry

from headwater.api.access.viewer import Principal
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field
from headwater.api.objects.objects import Key, TypeName
from headwater.model.history import erasures
from headwater.model.history.erasures import UnreachedKind
from headwater.reading.loader_group import Listing
from headwater.writing.erasure.erasing import erase_object


@strawberry.type(description="A place that may still hold something of an erased object, or bring it back.")
class Unreached:
    kind: UnreachedKind = attribute("What kind of place it is.")
    message: str = attribute("What is there, and what to do about it.")
    name: str | None = attribute("The name of the dataset or object type, if it is about one.")
    namespace: str | None = attribute("The namespace of that.")
    count: int | None = attribute("How many stored rows, objects or texts it is about.")
    keys: list[str] = attribute("For OTHER_OBJECTS, the keys of the first 100.")


@strawberry.type(description="The stored rows that an erasure removed from one dataset.")
class ErasedRows:
    dataset: str = attribute("The dataset's name.")
    namespace: str = attribute("The dataset's namespace.")
    rows: int = attribute("How many stored rows went.")
    versions: int = attribute("How many versions had one of them.")


@strawberry.type(description="What the erasure of an object removed, or what a dry run would.")
class Erasure:
    number: int | None = attribute("The number of its record. Null for a dry run.")
    dry_run: bool = attribute("Whether nothing was changed.")
    erased_at: datetime | None = attribute("When it was done. Null for a dry run.")
    requested_by: Principal | None = attribute("The authenticated principal that asked for it.")
    type: str = attribute("The name of the object's type.")
    rows: int = attribute("Stored rows. One that several versions share counts once.")
    edits: int = attribute("Edits of its values and links, present and past.")
    points: int = attribute("Telemetry points, present and past.")
    links: int = attribute("Links from it and to it, present and past.")
    commits: int = attribute("Commits that stay in the audit log without this object and their action.")
    datasets: list[ErasedRows] | None = attribute(
        "The rows by dataset. Null in `erasures`, which keeps only totals."
    )
    unreached: list[Unreached] | None = attribute(
        "What it could not reach. Null in `erasures`, since that could tell who was erased."
    )


ErasureConnection: Any = connection("Erasure", Erasure)


@strawberry.type
class ErasureQuery:
    @field(ErasureConnection, "The erasures, newest first, without their keys. For administrators.")
    @staticmethod
    def erasures(info: Info, first: First = 100, after: After = None) -> Listing[erasures.Erasure]:
        return info.context.reader.erasures.listed(first, after)


@strawberry.type
class ErasureMutation:
    @field(
        Erasure,
        "Remove for good an object's stored rows in every version, and its edits, links, points and history. "
        "The object need not exist. For administrators.",
    )
    @staticmethod
    async def erase_object(
        info: Info,
        type: TypeName,
        key: Key,
        dry_run: Annotated[bool, argument("Give the same report, and change nothing.")] = False,
    ) -> erasures.Erasure:
        async with info.context.writing() as writer:
            return await erase_object(writer, type, key, dry_run=dry_run)
