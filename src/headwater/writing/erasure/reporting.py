"""Saying what an erasure cannot reach, and what to do about it."""

from collections.abc import Iterator, Mapping, Sequence

from headwater.model.history.erasures import Unreached, UnreachedKind
from headwater.model.objects.ontology import ObjectType
from headwater.model.records import Asset
from headwater.model.wording import plural
from headwater.store.catalog import assets
from headwater.store.db.database import Sql
from headwater.store.erasure import relatives, texts
from headwater.writing.erasure.finding import Found, appends

SHORTEST_SEARCHED = 5
"""A shorter key is not looked for in free texts, where it would mostly mean something else."""
_MOST_KEYS = 100

_RELATIONS = {
    UnreachedKind.UPSTREAM: "is upstream",
    UnreachedKind.DOWNSTREAM: "is downstream",
    UnreachedKind.SIBLING: "is made from the same upstream data",
}
_BACKUPS = Unreached(
    UnreachedKind.BACKUPS,
    "Earlier backups and exports still hold it, and so do PostgreSQL's files and log until their space is reused. "
    "Make a new backup, and delete the earlier ones.",
)


async def unreached(
    sql: Sql,
    object_type: ObjectType,
    key: str,
    found: Sequence[Found],
    others: Sequence[tuple[ObjectType, Sequence[str]]],
) -> tuple[Unreached, ...]:
    """`others` are the other objects that the erased rows gave values or points."""
    listed = [_other_objects(other, keys) for other, keys in others]
    listed += (entry for held in found for entry in _in_dataset(held, object_type))
    around = await relatives.around(
        sql, [object_type.id, *(held.dataset.id for held in found if held.searched)]
    )
    datasets = await assets.by_ids(sql, [dataset_id for _, dataset_id, _ in around])
    for (kind, _, stored), dataset in zip(around, datasets, strict=True):
        assert dataset is not None
        holds = (
            f"keeps its {plural(stored, 'stored row')}. If any is the object's, sync it without that, and prune."
            if stored
            else "has no rows in Headwater. Erase the object where they are kept."
        )
        listed.append(_about(dataset, kind, f"{dataset.name} {_RELATIONS[kind]}, and {holds}", stored))
    listed += _in_texts(await texts.kept(sql, key) if len(key) >= SHORTEST_SEARCHED else None)
    order = list(UnreachedKind)
    return (*sorted(listed, key=lambda entry: order.index(entry.kind)), _BACKUPS)


def _about(dataset: Asset, kind: UnreachedKind, message: str, count: int | None = None) -> Unreached:
    return Unreached(kind, message, dataset.name, dataset.namespace, count)


def _other_objects(other: ObjectType, keys: Sequence[str]) -> Unreached:
    name = other.identity
    message = (
        f"The rows also gave values to {plural(len(keys), f'{name.name} object')}. Those values go, and an object "
        "goes with its last backing row. Their keys, edits and links stay: erase them too if they are the same person."
    )
    return Unreached(
        UnreachedKind.OTHER_OBJECTS, message, name.name, name.namespace, len(keys), tuple(keys[:_MOST_KEYS])
    )


def _in_dataset(held: Found, object_type: ObjectType) -> Iterator[Unreached]:
    dataset = held.dataset
    if held.referring:
        message = (
            f"{dataset.name} keeps {plural(held.referring, 'stored row')} of other objects with the key, or with cells "
            "of an erased row. Correct the source, sync, prune, and erase again."
        )
        yield _about(dataset, UnreachedKind.REFERRING_ROWS, message, held.referring)
    if held.unidentified:
        message = (
            f"{dataset.name} keeps {plural(held.unidentified, 'stored row')} without the key column of "
            f"{object_type.identity.name}, so whose they are is not known. Look at those versions, or prune them."
        )
        yield _about(dataset, UnreachedKind.UNIDENTIFIED_ROWS, message, held.unidentified)
    if held.rows or (held.searched and held.spec and held.spec.has_source):
        yield _about(dataset, UnreachedKind.SOURCE, _source(held))


def _source(held: Found) -> str:
    name, spec = held.dataset.name, held.spec
    if spec is None or not spec.has_source:
        return f"The rows of {name} are sent to Headwater. Remove the object's where they come from, or they come back."
    source = (
        f"the file {spec.file}" if spec.file else f"the table {spec.table}" if spec.table else "its source"
    )
    if not appends(spec):
        return f"{name} is synced from {source}. Remove the object's rows there, or the next sync brings them back."
    message = f"{name} is appended to from {source}. Remove the object's rows there, or they may come back."
    if held.cursor and not held.next_cursor:
        message += " The sync cursor is one of their cells, and goes too: sync once with `--type snapshot`."
    return message


def _in_texts(counts: Mapping[str, int] | None) -> Iterator[Unreached]:
    if counts is None:
        message = (
            f"A key of under {SHORTEST_SEARCHED} characters is not looked for in SQL, errors and other texts."
        )
        yield Unreached(UnreachedKind.TEXTS, message)
    elif counts:
        where = ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())
        message = f"The key stays in these texts: {where}. Change them where they come from."
        yield Unreached(UnreachedKind.TEXTS, message, count=sum(counts.values()))
