"""Listing and counting the links whose other ends meet criteria. All the properties in those must be indexed."""

from collections.abc import Sequence
from typing import NamedTuple

from headwater.model.finding.criteria import Criteria
from headwater.model.finding.orders import Order, Place
from headwater.model.objects.ontology import Link, LinkType, Object
from headwater.model.paging import Count, Page, Window
from headwater.store.db.batches import counted, paged, places
from headwater.store.db.database import Record, Sql
from headwater.store.finding import clauses
from headwater.store.finding.clauses import Binder
from headwater.store.objects import links

_TIES = ["link_type_id", "id"]


class LinkCriteria(NamedTuple):
    """Which links are wanted of an object."""

    incoming: bool
    link_types: tuple[LinkType, ...]
    ends: tuple[Criteria, ...]
    """The criteria for each type of object at their other ends."""


def _matches(bind: Binder, wanted: LinkCriteria, order: Order) -> str:
    """A query for the wanted links of the object `p`, with the sort keys of their other ends."""
    selects = []
    for criteria in wanted.ends:
        own = [link.id for link in wanted.link_types if link.far_id(wanted.incoming) == criteria.type_id]
        met = " OR ".join(clauses.all_pass(bind, filters, "l.id") for filters in criteria.alternatives())
        selects.append(
            f"""SELECT * FROM (SELECT {links.LINK} {links.current_links(wanted.incoming, bind(own, "bigint[]"))}) l
            {clauses.sort_key_joins(bind, criteria.sorted_by[: len(order.fields)], "l.id")} WHERE {met}"""
        )
    return " UNION ALL ".join(selects)


def _objects(bind: Binder, subjects: Sequence[Object]) -> str:
    keys = bind([subject.key for subject in subjects], "text[]")
    return f"(SELECT *, NULL::text AS other_key FROM unnest({keys}) WITH ORDINALITY p (key, place)) p"


async def page(
    sql: Sql, subjects: Sequence[Object], wanted: LinkCriteria, order: Order, window: Window
) -> list[Page[tuple[Link, Place]]]:
    """A page of each object's links."""
    bind, by_id = Binder(), {link_type.id: link_type for link_type in wanted.link_types}
    terms = ", ".join(clauses.order_terms(order, _TIES))
    records = await sql.fetch(
        f"""SELECT l.*, p.place FROM {_objects(bind, subjects)}, LATERAL (
            SELECT * FROM ({_matches(bind, wanted, order)}) l
            WHERE {clauses.comes_after(bind, order, _TIES, window.after)}
            ORDER BY {terms} LIMIT {window.first + 1:d}) l""",
        *bind,
    )

    def placed(record: Record) -> tuple[Link, Place]:
        link = links.to_link(record, by_id, subjects[record[-1] - 1], wanted.incoming)
        return link, (*record[11:-1], link.link_type.id, record[0])

    return paged(records, places(subjects), placed, window)


async def count(sql: Sql, subjects: Sequence[Object], wanted: LinkCriteria) -> list[Count]:
    bind = Binder()
    records = await sql.fetch(
        f"""SELECT (SELECT count(*) FROM ({_matches(bind, wanted, Order())}) l), 0, p.place
        FROM {_objects(bind, subjects)}""",
        *bind,
    )
    return counted(records, places(subjects))
