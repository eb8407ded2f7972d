"""Searching the keys and titles of several object types at once.

Matches have one of three ranks: the key is the text; the object's name starts with it; or its key or title contains
each word. An object's name is its title, or else its key. The second rank is in the order of names, the others in that
in which the objects first appeared.
"""

from enum import IntEnum
from typing import NamedTuple

from headwater.model.finding.criteria import may_contain
from headwater.model.finding.filters import Filter
from headwater.model.finding.questions import words_of
from headwater.model.finding.sort_keys import GREATEST, LEAST, SORTED_LENGTH, entry_of, text_span
from headwater.model.objects.keys import key_value, object_key
from headwater.model.objects.ontology import Property
from headwater.model.paging import Count, Page, Window
from headwater.model.syncs.tables import PropertyType
from headwater.store.db.database import Sql
from headwater.store.finding import clauses, trigrams
from headwater.store.finding.clauses import Binder
from headwater.store.finding.listing import Found
from headwater.store.objects.objects import OBJECT, to_object


class Rank(IntEnum):
    KEY = 0
    START = 1
    WORDS = 2


class Search(NamedTuple):
    folded: str
    searched: tuple[tuple[Property, ...], ...]
    """For each object type, its key, and then its title if that is searched too."""


_NOTHING = Filter(LEAST, LEAST)
# Not NOT IN, whose hash table would be sized for far more keys than there are.
_EXACT = "ALL (ARRAY(SELECT id FROM exact))"


def _is_key(key: Property, folded: str) -> Filter:
    if key.data_type is PropertyType.TEXT:
        return Filter(*text_span(folded)) if len(folded) < SORTED_LENGTH else _NOTHING
    if (stored := object_key(folded, key.data_type)) is None:
        return _NOTHING
    sort_key = entry_of(key_value(stored, key.data_type), key.data_type).sort_key
    return Filter(sort_key, sort_key + LEAST)


def _starts_with(name: Property, folded: str) -> Filter:
    fits = name.data_type is PropertyType.TEXT and len(folded) < SORTED_LENGTH
    return Filter(folded + LEAST, folded + GREATEST) if fits else _NOTHING


def _asked(bind: Binder, search: Search) -> str:
    """The CTEs `asked`, with a row for each type, and `exact`, with the objects whose key is the text."""
    asked = []
    for properties in search.searched:
        key, name = properties[0], properties[-1]
        exact, start = _is_key(key, search.folded), _starts_with(name, search.folded)
        asked.append(
            {"type_id": key.type_id, "key_id": key.id, "name_id": name.id}
            | {"searched": [prop.id for prop in properties if may_contain(prop, words_of(search.folded))]}
            | {"key_low": exact.low, "key_high": exact.high, "name_low": start.low, "name_high": start.high}
        )
    return f"""asked AS MATERIALIZED (SELECT * FROM jsonb_to_recordset({bind(asked, "jsonb")}) t (
        type_id bigint, key_id bigint, name_id bigint, searched bigint[],
        key_low text, key_high text, name_low text, name_high text)
    ), exact AS MATERIALIZED (
        SELECT t.type_id, v.object_id AS id FROM asked t, LATERAL (
            SELECT object_id FROM indexed_value
            WHERE -property_id = -t.key_id AND sort_key >= t.key_low AND sort_key < t.key_high OFFSET 0) v)"""


def _containing(
    bind: Binder, search: Search, condition: str = "true", after: str = "0", limit: str = ""
) -> str:
    """The FROM clause for each type `t`, with the objects `v` whose key or title contains all words. Some come twice.

    With a `limit`, it has at least so many of each type's first objects `after` an id.
    """
    words = words_of(search.folded)
    contains = clauses.contains(bind, words, "v")
    end = f"ORDER BY v.object_id LIMIT {limit}" if limit else "OFFSET 0"
    common = f"p.matches >= {trigrams.COMMON_MATCHES:d}"

    def in_order(when: str, found: str) -> str:
        return f"""(SELECT v.object_id FROM indexed_value v WHERE {when} AND v.property_id = p.id
            AND v.object_id > {after} AND {clauses.unplanned(f"({found}) AND {condition}")} {end})"""

    if trigrams.trigrams_of(words):
        ways = f"""{in_order(common, contains)} UNION ALL (
            SELECT v.object_id FROM {trigrams.candidates(bind, "p.id", words)} v
            WHERE NOT {common} AND v.object_id > {after}
              AND {clauses.unplanned(f"{contains} AND {condition}")} {end})"""
    else:
        # Words that are common in one of the two would have the other read to its end, so then they are read as one.
        as_one = f"p.most >= {trigrams.COMMON_MATCHES:d}" if limit else "false"
        other = f"""{as_one} AND (SELECT {clauses.contains(bind, words, "w")} FROM indexed_value w
            WHERE w.property_id = t.key_id + t.name_id - p.id AND w.object_id = v.object_id)"""
        ways = in_order(f"(p.nth = 1 OR NOT {as_one})", f"{contains} OR {other}")
    return f"""FROM asked t, LATERAL (
        SELECT *, max(matches) OVER () AS most, row_number() OVER (ORDER BY matches DESC) AS nth FROM (
            SELECT p.id, {trigrams.sampled_matches("p.id", contains)} AS matches
            FROM unnest(t.searched) p (id) OFFSET 0) p
    ) p, LATERAL ({ways}) v"""


async def page(sql: Sql, search: Search, window: Window) -> Page[Found]:
    """A page of matches, each with its place: its rank, the sort key of its name within the second, and its id."""
    bind, limit = Binder(), f"{window.first + 1:d}"
    rank, name, last_id = window.after or (-1, "", 0)

    def after_id(own: Rank) -> str:
        return bind(0 if rank < own else last_id if rank == own else 2**63 - 1)

    after_name = bind("" if rank < Rank.START else name if rank == Rank.START else GREATEST, "text")
    unranked = f"""v.object_id <> {_EXACT} AND NOT (
        SELECT sort_key >= t.name_low AND sort_key < t.name_high FROM indexed_value
        WHERE property_id = t.name_id AND object_id = v.object_id)"""
    rest = _containing(bind, search, unranked, after_id(Rank.WORDS), limit)
    records = await sql.fetch(
        f"""WITH {_asked(bind, search)}, starting AS MATERIALIZED (
            SELECT t.type_id, v.* FROM asked t, LATERAL (
                SELECT object_id AS id, sort_key FROM indexed_value WHERE -property_id = -t.name_id
                  AND (sort_key, object_id) > (greatest(t.name_low COLLATE "C", {after_name}),
                      CASE WHEN t.name_low COLLATE "C" > {after_name} THEN 0 ELSE {after_id(Rank.START)} END)
                  AND (sort_key, object_id) < (t.name_high, 0) AND object_id <> {_EXACT}
                ORDER BY sort_key, object_id LIMIT {limit}) v
        ), found AS (
            SELECT type_id, id, {Rank.KEY:d} AS rank, '' AS name FROM exact WHERE id > {after_id(Rank.KEY)}
            UNION ALL SELECT type_id, id, {Rank.START:d}, sort_key FROM starting
            UNION ALL SELECT DISTINCT t.type_id, v.object_id, {Rank.WORDS:d}, ''
            {rest} WHERE (SELECT count(*) FROM starting) < {limit}
            ORDER BY rank, name, id LIMIT {limit})
        SELECT {OBJECT}, f.rank, f.name FROM found f, LATERAL (
            SELECT * FROM object WHERE type_id = f.type_id AND id = f.id AND present LIMIT 1) o
        ORDER BY f.rank, f.name, f.id""",
        *bind,
    )
    return Page(
        [(to_object(record), (record["rank"], record["name"], record["id"])) for record in records], window
    )


async def count(sql: Sql, search: Search) -> Count:
    bind = Binder()
    (record,) = await sql.fetch(
        f"""WITH {_asked(bind, search)}
        SELECT count(*) FROM (SELECT id FROM exact UNION SELECT v.object_id {_containing(bind, search)}) f""",
        *bind,
    )
    return Count(record[0])
