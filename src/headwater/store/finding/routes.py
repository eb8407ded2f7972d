"""Choosing where a statement starts: at the few entries that one filter lets pass, or at the first in order.

Starting at a filter costs as much as it has matches. Starting in order costs more the fewer there are. So the matches
of each filter are first counted up to the number at which the two cost the same.
"""

from collections.abc import Mapping, Sequence
from math import isqrt
from types import MappingProxyType
from typing import NamedTuple

from headwater.model.finding.criteria import Criteria
from headwater.model.finding.filters import Filter
from headwater.model.objects.ontology import Property
from headwater.store.db.database import Sql
from headwater.store.finding import clauses, trigrams
from headwater.store.finding.clauses import Binder

# Where the filter is all that is asked, no match needs a look at another entry, so many more are still cheap.
_ALONE = 5


class Route(NamedTuple):
    """One set of filters, and the best of them to start from."""

    filters: Mapping[Property, Filter]
    start: Property | None
    is_narrow: bool
    """Whether that filter has few matches."""
    by_text: bool = False
    """Whether they are found by their text, and not by their sort keys."""
    either: Mapping[Property, Filter] = MappingProxyType({})
    """Further filters, of which one must pass."""


class _Probe(NamedTuple):
    prop: Property
    by_text: bool
    most: int
    statement: str


async def choose(sql: Sql, wanted: Sequence[Criteria], page_size: int) -> list[list[Route]]:
    """A route for each alternative of each of the criteria."""
    bind = Binder()
    probed = [
        [(filters, _probes(bind, criteria, filters, page_size)) for filters in criteria.alternatives()]
        for criteria in wanted
    ]
    statements = [probe.statement for found in probed for _, probes in found for probe in probes]
    counts = iter(
        (await sql.fetch(f"SELECT ARRAY[{', '.join(statements)}]", *bind))[0][0] if statements else ()
    )
    return [
        [_route(filters, [(next(counts), probe) for probe in probes]) for filters, probes in found]
        for found in probed
    ]


def joined(criteria: Criteria, found: Sequence[Route]) -> Sequence[Route]:
    """The routes for a page. A search for words that are too short for the trigram index may become one route.

    Were they kept apart, words that are common in titles would have all keys read in vain.
    """
    if len(found) == 1 or trigrams.trigrams_of(criteria.words) or all(route.is_narrow for route in found):
        return found
    filters = dict(criteria.filters)
    either = dict.fromkeys(reversed(criteria.searched), Filter(parts=criteria.words))
    return [Route(filters, next(iter(filters), None), False, either=either)]


def few_matches(size: int, page_size: int) -> int:
    """The most matches that count as few among so many objects."""
    return max(1000, isqrt(size * page_size))


def _probes(
    bind: Binder, criteria: Criteria, filters: Mapping[Property, Filter], page_size: int
) -> list[_Probe]:
    alone = len({*filters, *criteria.sorted_by}) == 1 and not any(test.parts for test in filters.values())
    most, probes = few_matches(criteria.size, page_size) * (_ALONE if alone else 1), []
    for prop, test in filters.items():
        if test.bounds_keys:
            keys = clauses.passes(bind, Filter(test.low, test.high, test.among), "v")
            count = f"""(SELECT count(*) FROM (
                SELECT FROM indexed_value v WHERE -v.property_id = {bind(-prop.id)} AND {keys} LIMIT {most + 1:d}) v)"""
            probes.append(_Probe(prop, False, most, count))
        if test.parts:
            sampled = trigrams.sampled_matches(bind(prop.id), clauses.contains(bind, test.parts, "v"))
            # On the scale of the others, where `most` is the last count that is few. Without trigrams all is read.
            least = 0 if trigrams.trigrams_of(test.parts) else most
            count = f"greatest(({sampled} + 1) * {most:d} / {trigrams.COMMON_MATCHES:d}, {least:d})"
            probes.append(_Probe(prop, True, most, count))
    return probes


def _route(filters: Mapping[Property, Filter], counted: Sequence[tuple[int, _Probe]]) -> Route:
    if not counted:
        return Route(filters, next(iter(filters), None), False)
    count, best = min(counted, key=lambda entry: entry[0])
    return Route(filters, best.prop, count <= best.most, best.by_text)
