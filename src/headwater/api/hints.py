"""Hints for names that match nothing, and for objects that are gone.

The field stays null, and the hint goes into the response's `extensions`. To add one, pass a resolver's result through
a function here. A hint offers only names that the caller may see, and is the same for a hidden name as for one
that does not exist.
"""

from collections.abc import Awaitable, Collection, Iterable
from datetime import datetime
from typing import TypeVar

from headwater.api.context import Info
from headwater.model.catalog.names import AssetKind
from headwater.model.errors import suggest
from headwater.model.json_values import excerpt
from headwater.model.objects.ontology import Object
from headwater.model.objects.values import Explanation
from headwater.model.records import PRESENT, AnyAsset

T = TypeVar("T")


async def with_type_hint(info: Info, type_name: str, lookup: Awaitable[T]) -> T:
    """The result of a lookup within an object type. If the type is why it found nothing, add a hint."""
    found = await lookup
    if found is None and await info.context.reader.ontology.named(type_name) is None:
        await _hint_at_assets(info, AssetKind.OBJECT_TYPE, type_name, None)
    return found


async def object_with_hint(info: Info, type_name: str, key: str, include_deleted: bool) -> Object | None:
    """An object by key. One that is gone is None unless it is asked for, with a hint for those who could ask."""
    lookup = info.context.reader.objects.keyed(type_name, key, include_deleted=True)
    found, hints = await with_type_hint(info, type_name, lookup), info.context.hints
    if found is None or found.present or include_deleted:
        return found
    if hints.admit(mistake := ("gone", found.id)):
        state = "is deleted" if found.deleted_in else "no longer exists"
        fix = "Pass `includeDeleted: true` to read its `history`, or use `objectAt`."
        hints.add(mistake, f"{type_name} {excerpt(found.key)!r} {state}. {fix}")
    return None


async def with_asset_hint(
    info: Info, kind: AssetKind, name: str, namespace: str | None, lookup: Awaitable[T]
) -> T:
    """The result of looking up an asset by name, with a hint if there is none."""
    found = await lookup
    if found is None:
        await _hint_at_assets(info, kind, name, namespace)
    return found


async def with_property_hints(info: Info, type_id: int, names: Iterable[str], result: T) -> T:
    """The result as it is, with a hint for each name that is no property of the object type."""
    hints = info.context.hints
    object_type = await info.context.reader.ontology.of(type_id)
    for name in names:
        if name not in object_type.properties and hints.admit(key := ("property", type_id, name)):
            hints.add(
                key, _message(f"{object_type.identity.name} has no property", name, object_type.properties)
            )
    return result


def with_explanation_hints(
    info: Info, explanation: Explanation, names: Collection[str], result: T
) -> T | Awaitable[T]:
    """Do what `with_property_hints` does for an object's explanation, at no cost where it has all the names."""
    if all(name in explanation.decisions for name in names):
        return result
    subject = next((decision.subject for decision in explanation.decisions.values()), None)
    return (
        with_property_hints(info, subject.type_id, names, result) if isinstance(subject, Object) else result
    )


async def with_column_hint(
    info: Info, dataset: AnyAsset, name: str, as_of: datetime | None, lookup: Awaitable[T]
) -> T:
    """The result of looking up a dataset's column by name, with a hint if there is none."""
    found, hints = await lookup, info.context.hints
    if found is None and hints.admit(key := ("column", dataset.id, name)):
        known = [
            column.name
            for column in await info.context.reader.columns.of_dataset(dataset.id, as_of or PRESENT)
        ]
        hints.add(key, _message(f"{dataset.name} has no known column", name, known))
    return found


async def _hint_at_assets(info: Info, kind: AssetKind, name: str, namespace: str | None) -> None:
    hints = info.context.hints
    if hints.admit(key := (kind, name, namespace)):
        known = await info.context.reader.assets.names_near(name, kind)
        if namespace is not None and name in known:
            fix = "Leave `namespace` out, or correct it."
            hints.add(key, f"There is no {kind.label} {excerpt(name)!r} in that namespace. {fix}")
        else:
            hints.add(key, _message(f"There is no {kind.label}", name, known))


def _message(start: str, name: str, known: Collection[str]) -> str:
    # Where no name is known to this caller, it would be untrue to say that there are none.
    return f"{start} {excerpt(name)!r}. {suggest(name, known) if known else ''}".rstrip()
