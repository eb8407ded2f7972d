"""Links between objects."""

from collections.abc import Mapping, Sequence

from headwater.model.objects.links import LinkingRow
from headwater.model.objects.ontology import Link, LinkType, Object
from headwater.model.paging import Count, Page, Window
from headwater.store.db.batches import counted, grouped, paged, places, unzip
from headwater.store.db.database import Record, Sql, Transaction
from headwater.store.objects.objects import OBJECT, PROJECTED_ROW, STORED_ROW, to_object, to_projected_row


def overridden(edits: str) -> str:
    """The condition that one of these edits beats the projected link `l`, of the link type `t`.

    An edit of the pair does. So does any edit in its slot, on a side that allows one link.
    """
    return f"""(EXISTS (SELECT FROM {edits} e WHERE e.source_key = l.source_key AND e.link_type_id = t.id
                        AND (e.target_key || '' = l.target_key OR t.cardinality LIKE '%ONE') OFFSET 0)
        OR t.cardinality LIKE 'ONE%' AND EXISTS (
            SELECT FROM {edits} e WHERE e.target_key = l.target_key AND e.link_type_id = t.id OFFSET 0))"""


LINK = f"{OBJECT}, t.id AS link_type_id, l.commit_id, l.version_id, l.row_index, l.run_id"
"""The columns that `to_link` reads."""


def to_link(record: Record, link_types: Mapping[int, LinkType], near: Object, incoming: bool) -> Link:
    # By position, for speed: a request can read tens of thousands of links.
    far = to_object(record)
    source, target = (far, near) if incoming else (near, far)
    return Link(link_types[record[6]], source, target, record[7], record[8], record[9], record[10])


def current_links(incoming: bool, type_ids: str = "$3") -> str:
    """The FROM clause for the links of the object `p` among these link types, each with its other end `o`."""
    near, far = ("target", "source") if incoming else ("source", "target")
    asked = f"l.{near}_key = p.key AND l.link_type_id = t.id AND coalesce(l.{far}_key = p.other_key, true)"
    return f"""FROM link_type t, LATERAL (
        SELECT l.{far}_key AS key, l.commit_id, NULL::bigint AS version_id, NULL::int AS row_index,
               NULL::bigint AS run_id
        FROM link_edit l WHERE {asked} AND l.linked
        UNION ALL (
            SELECT DISTINCT ON (1) l.{far}_key, NULL, l.version_id, l.row_index, l.run_id
            FROM projected_link l WHERE {asked}
              AND NOT {overridden("link_edit")}
            ORDER BY 1, l.version_id, l.row_index)
    ) l, LATERAL (SELECT * FROM object WHERE type_id = t.{far}_id AND key = l.key LIMIT 1) o
    WHERE t.id = ANY ({type_ids}) AND o.present"""


_OBJECTS = "unnest($1::text[], $2::text[]) WITH ORDINALITY p (key, other_key, place)"


async def page(
    sql: Sql,
    ends: Sequence[tuple[Object, str | None]],
    link_types: Sequence[LinkType],
    incoming: bool,
    window: Window,
) -> list[Page[Link]]:
    """A page of links for each (object, key) in `ends`. Where the key is not None, only the link to that key."""
    by_id = {link_type.id: link_type for link_type in link_types}
    records = await sql.fetch(
        f"""SELECT l.*, p.place FROM {_OBJECTS}, LATERAL (
            SELECT {LINK} {current_links(incoming)} AND (t.id, o.id) > ($4, $5) ORDER BY t.id, o.id LIMIT $6) l""",
        *unzip([(end.key, other_key) for end, other_key in ends], 2),
        *(list(by_id), *(window.after or (0, 0)), window.first + 1),
    )
    return paged(
        records, places(ends), lambda found: to_link(found, by_id, ends[found[-1] - 1][0], incoming), window
    )


async def count(
    sql: Sql, objects: Sequence[Object], link_types: Sequence[LinkType], incoming: bool
) -> list[Count]:
    records = await sql.fetch(
        f"SELECT (SELECT count(*) {current_links(incoming)}), 0, p.place FROM {_OBJECTS}",
        *unzip([(end.key, None) for end in objects], 2),
        [link_type.id for link_type in link_types],
    )
    return counted(records, places(objects))


async def rows_in_slots(sql: Sql, found: Sequence[Link]) -> list[list[LinkingRow]]:
    """For each link, the first row of each pair that has its place: its own, or one that a single side rules out."""
    records = await sql.fetch(
        f"""SELECT k.source_key, k.target_key, {PROJECTED_ROW}, n.place
        FROM unnest($1::bigint[], $2::text[], $3::text[]) WITH ORDINALITY n (id, source_key, target_key, place)
        JOIN link_type t USING (id), LATERAL (
            SELECT DISTINCT ON (source_key, target_key) l.*, t.projection_id FROM (
                SELECT * FROM projected_link WHERE source_key = n.source_key AND link_type_id = t.id
                  AND (target_key = n.target_key OR t.cardinality LIKE '%ONE')
                UNION ALL SELECT * FROM projected_link
                WHERE t.cardinality LIKE 'ONE%' AND target_key = n.target_key AND link_type_id = t.id) l
            ORDER BY source_key, target_key, version_id, row_index) k
        {STORED_ROW} ORDER BY n.place, k.source_key <> n.source_key""",
        *unzip([(link.link_type.id, link.source.key, link.target.key) for link in found], 3),
    )
    return grouped(records, places(found), lambda r: LinkingRow(r[0], r[1], to_projected_row(*r[2:7])))


async def crowded_slot(tx: Transaction, link_type_id: int, *, incoming: bool) -> str | None:
    """The key of a source, or of a target, that edits gave several links."""
    key: str | None = await tx.value(
        f"""SELECT min(key) FROM (
            SELECT {"target_key" if incoming else "source_key"} AS key FROM link_edit
            WHERE link_type_id = $1 AND linked GROUP BY 1 HAVING count(*) > 1) crowded""",
        link_type_id,
    )
    return key


async def drop_edits(
    tx: Transaction, link_type_id: int, source_key: str | None, target_key: str | None
) -> None:
    """Delete the link edits of a pair of keys. Where one key is None, delete all those of the other."""
    await tx.execute(
        f"""DELETE FROM link_edit WHERE link_type_id = $1
        AND {"$2::text IS NULL" if source_key is None else "source_key = $2"}
        AND {"$3::text IS NULL" if target_key is None else "target_key = $3"}""",
        *(link_type_id, source_key, target_key),
    )


async def unlink_sources(tx: Transaction, link_type_id: int, target_key: str, commit_id: int) -> None:
    """Unlink a target from the sources that edits linked it to. Their slots stay edited, and empty."""
    await tx.execute(
        "UPDATE link_edit SET linked = false, commit_id = $3 WHERE link_type_id = $1 AND target_key = $2 AND linked",
        *(link_type_id, target_key, commit_id),
    )


async def save_edit(
    tx: Transaction, link_type_id: int, source_key: str, target_key: str, commit_id: int, *, linked: bool
) -> None:
    await tx.execute(
        """INSERT INTO link_edit VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (source_key, link_type_id, target_key) DO UPDATE SET commit_id = $4, linked = $5""",
        *(link_type_id, source_key, target_key, commit_id, linked),
    )
