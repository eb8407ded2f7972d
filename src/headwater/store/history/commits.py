"""The log of commits."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.objects.ontology import Commit, CommitKind
from headwater.model.paging import Count, Page, Window
from headwater.model.syncs.tables import Json
from headwater.store.db.batches import grouped, unzip
from headwater.store.db.database import Sql, Transaction
from headwater.store.objects.objects import COMMIT, to_commit


class CommitFilter(NamedTuple):
    """Which commits to list. What is None does not restrict."""

    type_ids: tuple[int, ...] | None
    key: str | None
    principal: str | None
    since: datetime | None
    property_ids: tuple[int, ...] | None
    """A commit that names properties must name one of these."""
    link_type_ids: tuple[int, ...] | None
    """A commit that names a link type must name one of these."""


def _conditions(asked: CommitFilter) -> tuple[str, list[object]]:
    """Only the conditions that restrict are written, so that each kind of filter has a plan of its own."""
    forms = (
        "type_id = ANY ({}::bigint[])",
        "key = {}",
        "principal_name = {}",
        "committed_at >= {}",
        "(property_ids = '{{}}' OR property_ids && {}::bigint[])",
        "coalesce(link_type_id = ANY ({}::bigint[]), link_type_id IS NULL)",
    )
    given = [(form, value) for form, value in zip(forms, asked, strict=True) if value is not None]
    conditions = [form.format(f"${place}") for place, (form, _) in enumerate(given, 1)]
    return " AND ".join(["true", *conditions]), [value for _, value in given]


async def page(sql: Sql, asked: CommitFilter, window: Window) -> Page[Commit]:
    where, values = _conditions(asked)
    records = await sql.fetch(
        f"""SELECT {COMMIT} FROM commit WHERE {where} AND id < ${len(values) + 1}
        ORDER BY id DESC LIMIT ${len(values) + 2}""",
        *(*values, *(window.after or (2**63 - 1,)), window.first + 1),
    )
    return Page([to_commit(record) for record in records], window)


async def count(sql: Sql, asked: CommitFilter) -> Count:
    where, values = _conditions(asked)
    return Count((await sql.fetch(f"SELECT count(*) FROM commit WHERE {where}", *values))[0][0])


async def describe(
    tx: Transaction,
    commit_id: int,
    kind: CommitKind,
    key: str | None,
    property_ids: Sequence[int] = (),
    link_type_id: int | None = None,
) -> None:
    """Record what a commit is about."""
    await tx.execute(
        "UPDATE commit SET (kind, key, property_ids, link_type_id) = ($2, $3, $4, $5) WHERE id = $1",
        *(commit_id, kind, key, property_ids, link_type_id),
    )


async def entered(sql: Sql, found: Sequence[Commit]) -> list[dict[int, Json]]:
    """The values that each commit gave, by property id. Where a new type converted one, it is as it was entered."""
    records = await sql.fetch(
        """SELECT n.property_id, e.value, n.commit_id
        FROM unnest($1::bigint[], $2::bigint[]) n (commit_id, property_id),
        LATERAL (SELECT value FROM property_edit_period WHERE property_id = n.property_id AND commit_id = n.commit_id
                 ORDER BY since LIMIT 1) e""",
        *unzip([(commit.id, property_id) for commit in found for property_id in commit.property_ids], 2),
    )
    ids = [commit.id for commit in found]
    return [dict(pairs) for pairs in grouped(records, ids, lambda record: (record[0], record[1]))]
