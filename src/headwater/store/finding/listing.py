"""Listing and counting the objects that meet criteria. All the properties in those must be indexed."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from headwater.model.finding.criteria import Criteria
from headwater.model.finding.filters import ANYTHING, Filter
from headwater.model.finding.orders import Order, Place
from headwater.model.finding.sort_keys import LEAST, NO_VALUE
from headwater.model.objects.ontology import Object, Property
from headwater.model.paging import Count, Page, Window
from headwater.store.db.batches import counted, paged, places
from headwater.store.db.database import Record, Sql
from headwater.store.finding import clauses, routes, trigrams
from headwater.store.finding.clauses import Binder, every, unplanned
from headwater.store.finding.routes import Route
from headwater.store.objects.objects import OBJECT, to_object

Found: TypeAlias = tuple[Object, Place]

_TIES = ["id"]
_LAST_ID = 2**63 - 1
_USUAL_PAGE = 100


def _to_found(record: Record) -> Found:
    return to_object(record), (*record[6:-1], record[0])


async def page(sql: Sql, wanted: Sequence[Criteria], order: Order, window: Window) -> list[Page[Found]]:
    """A page of objects for each of the criteria."""
    bind, limit = Binder(), window.first + 1
    keys, terms = clauses.sort_keys(order), ", ".join(clauses.order_terms(order, _TIES))
    selects = []
    for place, (criteria, found) in enumerate(
        zip(wanted, await routes.choose(sql, wanted, limit), strict=True), 1
    ):
        union = " UNION ".join(
            f"({_first_ones(bind, criteria, route, order, window)})"
            for route in routes.joined(criteria, found)
        )
        selects.append(
            f"""SELECT {", ".join([OBJECT, *keys])}, {place:d} AS place
            FROM (SELECT * FROM ({union}) f ORDER BY {terms} LIMIT {limit:d}) f, LATERAL (
                SELECT * FROM object WHERE type_id = {bind(criteria.type_id)} AND id = f.id AND present LIMIT 1) o"""
        )
    records = await sql.fetch(
        f"SELECT * FROM ({' UNION ALL '.join(selects)}) f ORDER BY place, {terms}", *bind
    )
    return paged(records, places(wanted), _to_found, window)


async def count(sql: Sql, wanted: Sequence[Criteria]) -> list[Count]:
    """How many objects meet each of the criteria, which must all have a filter or a search."""
    bind = Binder()
    selects = [
        f"SELECT count(*), 0, {place:d} FROM ({' UNION '.join(_matches(bind, route) for route in found)}) f"
        for place, found in enumerate(await routes.choose(sql, wanted, _USUAL_PAGE), 1)
    ]
    return counted(await sql.fetch(" UNION ALL ".join(selects), *bind), places(wanted))


def _matches(bind: Binder, route: Route) -> str:
    """A query for the ids of all objects that pass, which starts at the route's best filter."""
    start = route.start
    assert start is not None, "without filters, the type's own count is used"
    test, own = route.filters[start], bind(start.id)
    conditions = [clauses.passes(bind, test, "d"), _others_pass(bind, route, start)]
    if route.by_text and route.is_narrow and trigrams.trigrams_of(test.parts):
        return f"SELECT d.object_id AS id FROM {trigrams.candidates(bind, own, test.parts)} d WHERE {every(conditions)}"
    access = f"-d.property_id = -{own}" if test.bounds_keys else f"d.property_id = {own}"
    # The entries of several keys are not in the order of their ids, and a cursor must not bring in the index that is.
    object_id = "d.object_id + 0" if test.bounds_keys and len(test.among or ()) != 1 else "d.object_id"
    return f"SELECT {object_id} AS id FROM indexed_value d WHERE {every([access, *conditions])}"


def _others_pass(bind: Binder, route: Route, start: Property | None, object_id: str = "d.object_id") -> str:
    others = {prop: test for prop, test in route.filters.items() if prop != start}
    either = " OR ".join(
        clauses.all_pass(bind, {prop: test}, object_id) for prop, test in route.either.items()
    )
    return every([clauses.all_pass(bind, others, object_id), either])


def _first_ones(bind: Binder, criteria: Criteria, route: Route, order: Order, window: Window) -> str:
    """A query for the ids and sort keys of a route's first objects in the window."""
    limit = f"LIMIT {window.first + 1:d}"
    columns = ", ".join([*_TIES, *clauses.sort_keys(order)])
    terms = clauses.order_terms(order, _TIES)
    leading = criteria.sorted_by[0] if order.fields else None
    if leading and not (route.is_narrow and (route.start != leading or _is_scattered(route))):
        terms[0] = "k0 DESC" if order.fields[0].descending else "k0"
        # The second stretch is read only if the first leaves room.
        stretches = " UNION ALL ".join(
            f"""(SELECT {columns} FROM ({stretch}) f {clauses.sort_key_joins(bind, criteria.sorted_by[1:], "f.id", 1)}
            WHERE {clauses.comes_after(bind, order, _TIES, window.after)} ORDER BY {", ".join(terms)} {limit})"""
            for stretch in _in_order(bind, route, leading, order, window.after)
        )
        return f"SELECT * FROM ({stretches}) f {limit}"
    matches = _matches(bind, route) if route.is_narrow else _by_id(bind, criteria, route)
    return f"""SELECT {columns} FROM ({matches}) f {clauses.sort_key_joins(bind, criteria.sorted_by, "f.id")}
        WHERE {clauses.comes_after(bind, order, _TIES, window.after)} ORDER BY {", ".join(terms)} {limit}"""


def _is_scattered(route: Route) -> bool:
    """Whether the matches of the route's best filter lie apart in the order of its own keys."""
    return route.by_text or (route.start is not None and len(route.filters[route.start].among or ()) > 1)


def _by_id(bind: Binder, criteria: Criteria, route: Route) -> str:
    """A query for the ids of all objects that pass, which can give them in order without sorting."""
    if route.start is None:
        passing = _others_pass(bind, route, None, "o.id")
        return f"SELECT id FROM object o WHERE type_id = {bind(criteria.type_id)} AND present AND {passing}"
    # The entries of one key are in the order of their ids.
    single = next((prop for prop, test in route.filters.items() if len(test.among or ()) == 1), None)
    start = single or route.start
    access = f"-d.property_id = {bind(-start.id)}" if single else f"d.property_id = {bind(start.id)}"
    own = clauses.passes(bind, route.filters[start], "d")
    conditions = every([access, own if single else unplanned(own), _others_pass(bind, route, start)])
    return f"SELECT d.object_id AS id FROM indexed_value d WHERE {conditions}"


def _in_order(
    bind: Binder, route: Route, leading: Property, order: Order, after: Place | None
) -> Iterator[str]:
    """Yield queries for the objects that pass, which can give them in the order of the leading property's key `k0`.

    Ascending, those without a value are a stretch of their own, since their key is the least and they come last.
    """
    test, descending = route.filters.get(leading, ANYTHING), order.fields[0].descending
    bounds = test & Filter(min(test.among), max(test.among) + LEAST) if test.among else test
    spans = [bounds] if descending else [bounds & Filter(LEAST), bounds & Filter(NO_VALUE, LEAST)]
    for span in spans:
        low, high = (span.low, 0), (span.high, 0)
        if after and descending:
            high = min(high, (after[0], after[1] if len(order.fields) == 1 else _LAST_ID))
        elif after and (after[0] == NO_VALUE) == (span.high <= LEAST):
            low = max(low, (after[0], after[1] if len(order.fields) == 1 else 0))
        elif after and after[0] == NO_VALUE:
            low = high
        # As rows, since the planner takes a plain range for few entries, and might then fetch and sort them all.
        conditions = [
            f"-d.property_id = {bind(-leading.id)}",
            f"(d.sort_key, d.object_id) > ({bind(low[0], 'text')}, {bind(low[1])})",
            f"(d.sort_key, d.object_id) < ({bind(high[0], 'text')}, {bind(high[1])})",
            unplanned(clauses.passes(bind, test, "d")),
            _others_pass(bind, route, leading),
        ]
        yield f"SELECT d.object_id AS id, d.sort_key AS k0 FROM indexed_value d WHERE {every(conditions)}"
