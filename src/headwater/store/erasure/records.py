"""The records that erasures leave."""

from headwater.model.access.viewers import Principal, PrincipalType
from headwater.model.history.erasures import Erasure
from headwater.model.paging import Count, Page, Window
from headwater.store.db.database import Record, Sql, Transaction

_ERASURE = """type_name, row_count, edit_count, point_count, link_count, commit_count, principal_type, principal_name,
    id, (SELECT at FROM moment WHERE id = moment_id)"""


def _to_erasure(record: Record) -> Erasure:
    name, rows, edits, points, links, commits, principal_type, principal_name, number, at = record
    by = Principal(PrincipalType[principal_type], principal_name) if principal_type else None
    return Erasure(name, rows, edits, points, links, commits, by, number, at)


async def add(tx: Transaction, moment_id: int, erasure: Erasure) -> Erasure:
    by = erasure.requested_by
    (record,) = await tx.fetch(
        f"""INSERT INTO erasure (moment_id, type_name, principal_type, principal_name,
                                 row_count, edit_count, point_count, link_count, commit_count)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING {_ERASURE}""",
        *(moment_id, erasure.type, by and by.type, by and by.name),
        *(erasure.rows, erasure.edits, erasure.points, erasure.links, erasure.commits),
    )
    return _to_erasure(record)


async def page(sql: Sql, window: Window) -> Page[Erasure]:
    records = await sql.fetch(
        f"SELECT {_ERASURE} FROM erasure WHERE id < $1 ORDER BY id DESC LIMIT $2",
        *(*(window.after or (2**63 - 1,)), window.first + 1),
    )
    return Page([_to_erasure(record) for record in records], window)


async def count(sql: Sql) -> Count:
    return Count((await sql.fetch("SELECT count(*) FROM erasure"))[0][0])
