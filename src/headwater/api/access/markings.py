"""Why something is marked, and stopping a marking."""

from collections.abc import Awaitable
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import InNamespace, argument, attribute, field
from headwater.model import records
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError
from headwater.model.objects import ontology
from headwater.reading.access import markings
from headwater.writing.access.unmarking import unmark

This = Parent[records.Column | ontology.Property]


@strawberry.type(description="One place that a marking comes from, and a shortest way from there.")
class MarkingReason:
    marking: str = attribute("The marking.")
    source: refs.Column | None = attribute(
        "The column where it starts. Null where hidden, or for a property's own."
    )
    kept: bool = attribute(
        "False: a definition marks the source. True: its stored rows were written while it was marked."
    )
    through_rows: bool = attribute(
        "Whether it passes a filter, join, grouping or sort, or a step without column lineage."
    )
    path: list[refs.Column] = attribute("The columns on the way that the caller may see, from the source on.")
    hidden_steps: int = attribute("How many columns on the way are hidden from the caller.")


def _reasons(marked: This, info: Info) -> Awaitable[list[markings.MarkingReason]]:
    return info.context.reader.markings.reasons(marked.id)


def _unmarked(marked: This, info: Info) -> Awaitable[list[str]]:
    return info.context.reader.markings.unmarked(marked.id)


def reasons_field() -> object:
    return field(list[MarkingReason], "Why it has each of its markings.")(_reasons)


def unmarked_field() -> object:
    return field(list[str], "The markings that an administrator stopped here.")(_unmarked)


@strawberry.type
class MarkingMutation:
    @field(
        refs.Asset | None,
        "Stop a marking here, in every version. Rows already stored downstream keep it until they are "
        "replaced or unmarked too. For administrators.",
    )
    @staticmethod
    async def unmark(
        info: Info,
        marking: Annotated[str, argument("The marking to stop.")],
        dataset: Annotated[str | None, argument("The dataset's name.")] = None,
        namespace: InNamespace = None,
        object_type: Annotated[str | None, argument("An object type's name, in place of `dataset`.")] = None,
        column: Annotated[str | None, argument("The column or property. Without it, all of them.")] = None,
        undo: Annotated[bool, argument("Let the marking arrive again.")] = False,
    ) -> records.Asset | None:
        if (dataset is None) == (object_type is None):
            raise HeadwaterError("Pass one of `dataset` and `objectType`.")
        kind = AssetKind.OBJECT_TYPE if dataset is None else AssetKind.DATASET
        async with info.context.writing() as writer:
            name = dataset or object_type or ""
            asset_id = await unmark(writer, marking, name, column, kind=kind, namespace=namespace, undo=undo)
        return await info.context.reader.assets.by_id(asset_id)
