"""Reading the evidence that held about objects and links, with its periods."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from headwater.model.history.links import LinkEdit, LinkRow, LinkTimeline, Presence
from headwater.model.history.moments import Period, Span, TypePast
from headwater.model.history.timelines import PastEdit, PastPoint, PastRow, Timeline
from headwater.model.objects.ontology import LinkType, Object
from headwater.model.objects.values import Edit, Point
from headwater.model.syncs.tables import Json
from headwater.store.db.batches import unzip
from headwater.store.db.database import Record, Sql
from headwater.store.objects.objects import PROJECTED_ROW, STORED_ROW, to_projected_row

_PROJECTIONS = (
    "(SELECT id FROM unnest($5::bigint[], $6::bigint[]) p (type_id, id) WHERE p.type_id = o.type_id) p"
)
_PROPERTIES = "(SELECT id FROM property WHERE type_id = o.type_id AND NOT telemetry) p"
_TELEMETRY = "(SELECT id FROM property WHERE type_id = o.type_id AND telemetry AND $7) p"
_DURING = "since <= o.last AND until > w.first"
_LATEST_FIRST = "at DESC, commit_id DESC, version_id DESC, row_index DESC"


def _recent(parts: str, table: str, part: str, bound: str) -> str:
    """The SQL for the moment after which each part of the object `o` has at most $8 records."""
    return f"""(SELECT max(moment) FROM {parts}, LATERAL (
        SELECT {bound} AS moment FROM {table} WHERE $8::int IS NOT NULL AND {part} = p.id AND key = o.key
          AND {bound} <= o.last ORDER BY {bound} DESC OFFSET $8 LIMIT 1) recent)"""


_TIMELINES = f"""SELECT w.first, (
    SELECT jsonb_agg(jsonb_build_array(since, until, id, present, created_in, deleted_in))
    FROM object_period WHERE type_id = o.type_id AND key = o.key AND since <= o.last
), (
    SELECT jsonb_agg(jsonb_build_array(k.since, k.until, p.id, {PROJECTED_ROW})) FROM {_PROJECTIONS}, LATERAL (
        SELECT * FROM projected_row_period WHERE projection_id = p.id AND key = o.key AND {_DURING} OFFSET 0) k
    {STORED_ROW}
), (
    SELECT jsonb_agg(jsonb_build_array(
        since, until, p.id, commit_id, (SELECT committed_at FROM commit WHERE id = e.commit_id), value))
    FROM {_PROPERTIES}, LATERAL (
        SELECT * FROM property_edit_period WHERE property_id = p.id AND key = o.key AND {_DURING} OFFSET 0) e
), (
    -- Of the points with one period, only the latest can ever be the value.
    SELECT jsonb_agg(jsonb_build_array(since, until, p.id, commit_id, at AT TIME ZONE 'UTC', value, projection_id,
                                       coalesce(brought_in, version_id), coalesce(version_id, 0), row_index,
                                       value IS NULL))
    FROM {_TELEMETRY}, LATERAL ((
        SELECT *, 9223372036854775807 AS until FROM telemetry_point
        WHERE property_id = p.id AND key = o.key AND since + 0 <= w.first AND w.first >= 0
        ORDER BY {_LATEST_FIRST} LIMIT 1
    ) UNION ALL (
        SELECT DISTINCT ON (since) *, 9223372036854775807 FROM telemetry_point
        WHERE property_id = p.id AND key = o.key AND since > w.first AND since <= o.last ORDER BY since, {_LATEST_FIRST}
    ) UNION ALL (
        SELECT DISTINCT ON (greatest(since, w.first), until) * FROM past_telemetry_point
        WHERE property_id = p.id AND key = o.key AND {_DURING} ORDER BY greatest(since, w.first), until, {_LATEST_FIRST}
    )) t
) FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[])
    WITH ORDINALITY o (type_id, first, last, key, place),
LATERAL (SELECT greatest(
    o.first,
    {_recent(_PROJECTIONS, "past_projected_row", "projection_id", "until")},
    {_recent(_PROPERTIES, "past_property_edit", "property_id", "until")},
    {_recent(_TELEMETRY, "telemetry_point", "property_id", "since")}) AS first OFFSET 0) w
ORDER BY o.place"""


async def of_objects(
    sql: Sql,
    keys: Sequence[tuple[Span, str]],
    pasts: Mapping[int, TypePast],
    *,
    telemetry: bool = True,
    depth: int | None = None,
) -> list[Timeline]:
    """The timeline of each (span, object key). With a `depth`, it starts later if need be, to stay about that long."""
    projections = [(type_id, found) for type_id, past in pasts.items() for found in past.projection_ids]
    records = await sql.fetch(
        _TIMELINES, *unzip([(*span, key) for span, key in keys], 4), *unzip(projections, 2), telemetry, depth
    )
    return [_to_timeline(span, key, record) for (span, key), record in zip(keys, records, strict=True)]


def _to_timeline(span: Span, key: str, record: Record) -> Timeline:
    start, presence, rows, edits, points = record
    time = datetime.fromisoformat
    return Timeline(
        span._replace(start=start),
        [Period(p[0], p[1], Object(p[2], span.type_id, key, *p[3:])) for p in presence or ()],
        [Period(r[0], r[1], _to_past_row(*r[2:])) for r in rows or ()],
        [Period(e[0], e[1], PastEdit(e[2], Edit(e[3], time(e[4]), e[5]))) for e in edits or ()],
        [
            Period(t[0], t[1], PastPoint(t[2], Point(t[3], time(t[4] + "Z"), *t[5:10]), *t[8:]))
            for t in points or ()
        ],
    )


def _to_past_row(
    projection_id: int, run_id: int, version_id: int, index: int, cells: Json, earlier: Json
) -> PastRow:
    row = to_projected_row(run_id, version_id, index, cells or {}, earlier)
    return PastRow(projection_id, row, not row.cells or not all(older.cells for older in row.earlier))


async def last_present(sql: Sql, gone: Sequence[Object]) -> list[int]:
    """The last moment at which each object existed, or that of the upgrade if it was gone by then."""
    records = await sql.fetch(
        """SELECT (SELECT coalesce(max(until) - 1, 0) FROM past_object
                   WHERE type_id = n.type_id AND key = n.key AND present)
        FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY n (type_id, key, place) ORDER BY place""",
        *unzip([(found.type_id, found.key) for found in gone], 2),
    )
    return [record[0] for record in records]


async def of_links(
    sql: Sql, keys: Sequence[tuple[Object, LinkType, str | None]], incoming: bool
) -> list[LinkTimeline]:
    """The timeline for each (object, link type, key). Where the key is not None, only of the link to that key."""
    near, far = ("target", "source") if incoming else ("source", "target")
    records = await sql.fetch(
        f"""SELECT (
            SELECT jsonb_agg(jsonb_build_array(since, until, source_key, target_key, version_id, row_index, run_id))
            FROM projected_link_period WHERE {near}_key = n.key AND link_type_id = t.id
              AND coalesce({far}_key = n.other_key, true)
        ), (
            SELECT jsonb_agg(jsonb_build_array(since, until, source_key, target_key, commit_id, linked)) FROM (
                SELECT * FROM link_edit_period WHERE {near}_key = n.key AND link_type_id = t.id
                UNION ALL SELECT e.* FROM unnest(ends.keys) other, LATERAL (
                    SELECT * FROM link_edit_period WHERE {far}_key = other AND link_type_id = t.id
                      AND {near}_key <> n.key AND ends.ever_single OFFSET 0) e) e
        ), (
            SELECT jsonb_agg(jsonb_build_array(since, until, type_id, key, id))
            FROM (SELECT t.{far}_id, unnest(ends.keys) UNION SELECT t.{near}_id, n.key) e (end_type, end_key), LATERAL (
                SELECT * FROM object_period WHERE type_id = end_type AND key = end_key AND present OFFSET 0) o
        ) FROM unnest($1::text[], $2::bigint[], $3::text[]) WITH ORDINALITY n (key, link_type_id, other_key, place)
        JOIN link_type t ON t.id = n.link_type_id, LATERAL (
            SELECT CASE WHEN n.other_key IS NOT NULL THEN ARRAY[n.other_key] ELSE ARRAY(
                SELECT {far}_key FROM projected_link_period WHERE {near}_key = n.key AND link_type_id = t.id
                UNION SELECT {far}_key FROM link_edit_period WHERE {near}_key = n.key AND link_type_id = t.id
            ) END AS keys, EXISTS (
                SELECT FROM type_definition, jsonb_array_elements(nullif(body -> 'link_types', 'null')) l
                WHERE type_id = t.source_id AND (l ->> 'id')::bigint = t.id AND l ->> 'cardinality' <> 'MANY_TO_MANY'
            ) AS ever_single OFFSET 0) ends
        ORDER BY n.place""",
        *unzip([(subject.key, link_type.id, other) for subject, link_type, other in keys], 3),
    )
    timelines = []
    for (subject, link_type, other), (rows, edits, ends) in zip(keys, records, strict=True):
        periods: list[Period[LinkRow | LinkEdit | Presence]] = []
        periods += (Period(r[0], r[1], LinkRow((r[2], r[3]), *r[4:])) for r in rows or ())
        periods += (Period(e[0], e[1], LinkEdit((e[2], e[3]), *e[4:])) for e in edits or ())
        periods += (Period(o[0], o[1], Presence(*o[2:])) for o in ends or ())
        timelines.append(LinkTimeline(subject, link_type, incoming, periods, other))
    return timelines
