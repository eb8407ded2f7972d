"""Listing the telemetry points of objects."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.objects.values import Point
from headwater.model.paging import Count, Page, Window, from_ticks, to_ticks
from headwater.store.db.batches import counted, paged, places, unzip
from headwater.store.db.database import Record, Sql


class ListedPoint(NamedTuple):
    point: Point
    row_index: int
    stored_in: int
    """The version under which its row is stored, or 0 for a posted point."""

    @property
    def place(self) -> tuple[int, int, int, int]:
        """Its sort key, which a cursor holds."""
        return to_ticks(self.point.at), self.point.commit_id, self.stored_in, self.row_index


_SERIES = "unnest($1::bigint[], $2::text[]) WITH ORDINALITY n (property_id, key, place)"
_POINTS = """telemetry_point WHERE property_id = n.property_id AND key = n.key
    AND at >= coalesce($3::timestamptz, '-infinity') AND at < coalesce($4::timestamptz, 'infinity')"""


def _to_point(record: Record) -> ListedPoint:
    return ListedPoint(
        Point(record[0], record[1], record[2], record[3], record[4]), record[5], record[6] or 0
    )


async def page(
    sql: Sql,
    series: Sequence[tuple[int, str]],
    since: datetime | None,
    until: datetime | None,
    window: Window,
) -> list[Page[ListedPoint]]:
    """A page of points for each (property id, object key), latest first."""
    ticks, *rest = window.after or (None, 0, 0, 0)
    records = await sql.fetch(
        f"""SELECT t.*, n.place FROM {_SERIES}, LATERAL (
            SELECT commit_id, at, value, projection_id, coalesce(brought_in, version_id), row_index, version_id
            FROM {_POINTS}
              AND (at, commit_id, coalesce(version_id, 0), row_index)
                < (coalesce($5::timestamptz, 'infinity'), $6, $7, $8::bigint)
            ORDER BY at DESC, commit_id DESC, version_id DESC, row_index DESC LIMIT $9) t""",
        *(
            *unzip(series, 2),
            since,
            until,
            None if ticks is None else from_ticks(ticks),
            *rest,
            window.first + 1,
        ),
    )
    return paged(records, places(series), _to_point, window)


async def count(
    sql: Sql, series: Sequence[tuple[int, str]], since: datetime | None, until: datetime | None
) -> list[Count]:
    records = await sql.fetch(
        f"SELECT (SELECT count(*) FROM {_POINTS}), 0, n.place FROM {_SERIES}", *unzip(series, 2), since, until
    )
    return counted(records, places(series))
