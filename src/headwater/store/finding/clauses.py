"""Filters, orders and cursors as SQL over the index of values.

Values are bound so that the planner cannot see them. Its statistics mix all properties, and would mislead it.
"""

from collections.abc import Iterable, Mapping, Sequence

from headwater.model.finding.filters import ANYTHING, Filter
from headwater.model.finding.orders import Order, Place
from headwater.model.objects.ontology import Property
from headwater.store.db.batches import Parameters, containing, opaque


class Binder(Parameters):
    def __call__(self, value: object, sql_type: str = "bigint") -> str:
        # The cast keeps `= ANY (...)` from taking an array's subquery for a list of rows.
        return f"{opaque(super().__call__(value, sql_type))}::{sql_type}"


def every(clauses: Iterable[str]) -> str:
    return " AND ".join(f"({clause})" for clause in clauses if clause) or "true"


def unplanned(condition: str) -> str:
    """Wrap a condition so that no index is used for it, and the planner does not expect it to leave few entries."""
    return f"coalesce({condition}, false)"


def passes(bind: Binder, test: Filter, entry: str) -> str:
    """The condition that the entry with this alias passes. It uses no index but that of the sort keys."""
    key, clauses = f"{entry}.sort_key", []
    if test.among is not None:
        one = len(test.among) == 1
        clauses.append(
            f"{key} = {bind(min(test.among), 'text')}"
            if one
            else f"{key} = ANY ({bind(sorted(test.among), 'text[]')})"
        )
    if (test.low, test.high) != (ANYTHING.low, ANYTHING.high):
        clauses.append(f"{key} >= {bind(test.low, 'text')} AND {key} < {bind(test.high, 'text')}")
    if test.excluded:
        clauses.append(f"{key} <> ALL ({bind(sorted(test.excluded), 'text[]')})")
    if test.parts:
        clauses.append(contains(bind, test.parts, entry))
    return every(clauses)


def contains(bind: Binder, parts: Sequence[str], entry: str) -> str:
    return f"{entry}.folded LIKE ALL ({bind([containing(part) for part in parts], 'text[]')})"


def entry_of(bind: Binder, prop: Property, object_id: str) -> str:
    """The FROM clause for an object's entry `v`."""
    return f"FROM indexed_value v WHERE v.property_id = {bind(prop.id)} AND v.object_id = {object_id}"


def all_pass(bind: Binder, filters: Mapping[Property, Filter], object_id: str) -> str:
    """The condition that an object passes the filters, each by a look at its entry."""
    looks = [
        f"SELECT {passes(bind, test, 'v')} {entry_of(bind, prop, object_id)}"
        for prop, test in filters.items()
    ]
    # As one condition, so that the planner's estimate does not shrink with each.
    return f"(SELECT {every(looks)})" if looks else "true"


def sort_key_joins(
    bind: Binder, properties: Sequence[Property | None], object_id: str, first: int = 0
) -> str:
    """Joins that give an object's sort keys, as the columns `k0`, `k1` and so on from `first`."""
    keys = (
        f"SELECT v.sort_key {entry_of(bind, prop, object_id)} LIMIT 1" if prop else "SELECT ''"
        for prop in properties
    )
    return "".join(f", LATERAL ({key}) s{n} (k{n})" for n, key in enumerate(keys, first))


def sort_keys(order: Order) -> list[str]:
    return [f"k{n}" for n in range(len(order.fields))]


def order_terms(order: Order, ties: Sequence[str]) -> list[str]:
    """The terms of ORDER BY, over the columns of `sort_keys` and those that break ties."""
    terms = [
        f'{key} COLLATE "C" DESC' if field.descending else f"{key} = '', {key} COLLATE \"C\""
        for key, field in zip(sort_keys(order), order.fields, strict=True)
    ]
    return [*terms, *(f"{tie} DESC" if order.ties_descend else tie for tie in ties)]


def comes_after(bind: Binder, order: Order, ties: Sequence[str], place: Place | None) -> str:
    """The condition that an item comes after a place, over the same columns."""
    if place is None:
        return "true"
    numbers = ", ".join(map(bind, place[len(order.fields) :]))
    later = f"({', '.join(ties)}) {'<' if order.ties_descend else '>'} ({numbers})"
    for key, field, value in reversed(list(zip(sort_keys(order), order.fields, place, strict=False))):
        own, bound = f'{key} COLLATE "C"', bind(value, "text")
        beyond = f"{own} < {bound}" if field.descending else f"({own} = '', {own}) > ({bound} = '', {bound})"
        later = f"({beyond} OR {own} = {bound} AND {later})"
    return later
