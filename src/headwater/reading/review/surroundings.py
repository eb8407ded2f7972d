"""Fetching all that lies around a change, in a number of statements that does not depend on how much that is."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name, last_word, word_list, words
from headwater.model.lineage.reports import (
    BlindSpot,
    Capture,
    ColumnFlow,
    CountedRows,
    Derivation,
    Flow,
    Mention,
)
from headwater.model.records import PRESENT, Asset
from headwater.model.review.stored import VEILED, Surroundings, Use, UseKind, script_as_asset
from headwater.reading.lineage.locations import sharing_files
from headwater.reading.review.marked import with_markings
from headwater.store.catalog import unjoined
from headwater.store.db.database import Sql
from headwater.store.lineage import derivations, gaps, routines
from headwater.store.review import assets, scripts, uses
from headwater.store.review.assets import Described

_SAME = "It may hold the same data as {}, but no lineage joins them. Add an alias or an edge if it does."
_CALLS = "It calls a routine of this name."


@dataclass(frozen=True, slots=True)
class Start:
    """Where a change meets the store."""

    namespace: str
    names: Mapping[int, AssetName]
    """The stored assets that it changes, by id, each under the name that the project has for it."""
    maybe: Sequence[tuple[AssetName, int]] = ()
    """(a changed dataset, the id of a stored one that may be the same)."""
    texts: Sequence[str] = ()
    """The project's SQL, and the names that it holds beside that."""
    read_ids: Collection[int] = ()
    """The stored datasets that the project may read."""


@dataclass(frozen=True, slots=True)
class Fetched:
    around: Surroundings
    assets: Mapping[AssetName, Asset]
    is_cut: bool
    """Whether more lies downstream than was fetched."""


async def fetch_surroundings(sql: Sql, viewer: Viewer, start: Start, limit: int) -> Fetched:
    """Fetch the uses of up to `limit` assets downstream of a change, whether or not the viewer sees them."""
    patterns = viewer.like_patterns
    ids = await uses.downstream(sql, [*start.names, *(other for _, other in start.maybe)], limit + 1)
    is_cut, ids = len(ids) > limit, ids[:limit]
    rows = await uses.derivations_into(sql, ids)
    references, spots = await uses.references_to(sql, ids), await uses.spots_on(sql, ids)
    calls = await uses.callers(sql, ids)
    alike = await _possibly_the_same(sql, ids)
    origins = {*(row.origin for row in rows if not row.is_observed), *(origin for origin, _ in calls)}
    origins.update((row.origin for row in references), (row.origin for row in spots))
    stored_scripts = await scripts.by_origins(sql, origins, patterns)

    involved = {*ids, *start.read_ids, *start.names, *(other for _, other in (*alike, *start.maybe))}
    for row in rows:
        involved.update(
            row.input_ids, (named for named, _ in row.references), [row.pipeline_id or row.target_id]
        )
        involved.update(flow[0] for flow in row.flows)
    involved.update((row.holder_id for row in references), (own for row in spots for own in row.written_ids))
    described = await assets.described(sql, involved)
    names = _names(described, start, viewer)

    closed_rows: set[int] = set()
    closed_spots: set[int] = set()
    if patterns is not None:
        shown = await derivations.by_ids(sql, [row.id for row in rows], patterns)
        closed_rows = {found.id for found in shown if found and found.origin is None}
        texts = await gaps.spot_texts(sql, [row.id for row in spots], patterns)
        closed_spots = {row.id for row, text in zip(spots, texts, strict=True) if text is None}
    readable = {origin for origin, stored in stored_scripts.items() if stored.is_readable}
    build = _Builder(start.namespace, names, stored_scripts.keys() - readable)
    twins = [*((names[asset_id], other) for asset_id, other in alike), *start.maybe]
    found = [
        *build.lineage(rows, spots, closed_rows, closed_spots),
        *(
            build.reference(row, viewer.admin or row.origin in readable, row.origin in stored_scripts)
            for row in references
        ),
        *(
            build.doubt(origin, _CALLS, [(routine, None)], None, origin in readable)
            for origin, routine in calls
        ),
        *(
            build.same(name, other)
            for name, other in twins
            # The viewer's text must not decide anything about a hidden name, or it could be used to guess one.
            if not (viewer.sees(names[other]) and _named_apart(name, names[other], start.texts))
        ),
    ]

    named = [*start.texts, *(name.name for name in names.values()), *(row.sql or "" for row in rows)]
    named += (stored.script.sql for stored in stored_scripts.values())
    catalog = await routines.catalog(sql, start.namespace, named, None)
    # Binding SQL again can lead to an asset that no stored edge does.
    listed = [dataset_name(name, start.namespace) for name in catalog.datasets]
    listed += (AssetName(AssetKind.PIPELINE, start.namespace, name) for name in catalog.routines)
    hidden = [names[asset_id] for asset_id, own in described.items() if not viewer.sees(own.asset)]
    around = Surroundings(
        catalog,
        frozenset(names[asset_id] for asset_id in ids),
        tuple(found),
        {
            build.origin(origin): replace(stored, script=replace(stored.script, origin=build.origin(origin)))
            for origin, stored in stored_scripts.items()
        },
        {
            names[asset_id]: tuple(own.columns.values()) if own.columns_known else None
            for asset_id, own in described.items()
        },
        frozenset((*hidden, *viewer.hidden(listed))),
    )
    return Fetched(
        await with_markings(sql, around, described, names, ids),
        {names[asset_id]: own.asset for asset_id, own in described.items()},
        is_cut,
    )


async def _possibly_the_same(sql: Sql, ids: Sequence[int]) -> list[tuple[int, int]]:
    """Return (one of these assets, a dataset that may be it under another name, or that has its files)."""
    few = await assets.with_look_alikes(sql, ids)
    namesakes = zip(few, await gaps.namesakes(sql, few, PRESENT, None), strict=True)
    pairs = [(asset_id, namesake.id) for asset_id, found in namesakes for namesake in found]
    pairs = list(dict.fromkeys((*pairs, *(await unjoined.twins_of(sql, [tuple(ids)], PRESENT))[0])))
    # A view `orders` that reads `raw.orders` is not that table.
    distinct = await uses.made_from(sql, pairs)
    sharing = zip(ids, await sharing_files(sql, [[asset_id] for asset_id in ids], PRESENT), strict=True)
    return [
        *(pair for pair in pairs if pair not in distinct),
        *((asset_id, other) for asset_id, found in sharing for other in found),
    ]


def _named_apart(name: AssetName, longer: AssetName, texts: Sequence[str]) -> bool:
    """Whether a project also writes the longer of two names in full, and so means two datasets by them."""
    if not longer.name.casefold().endswith(f".{name.name.casefold()}"):
        return False
    written = re.compile(r"(?i)\b" + r"\W{1,3}".join(map(re.escape, word_list(longer.name))) + r"\b")
    return any(map(written.search, texts))


def _names(described: Mapping[int, Described], start: Start, viewer: Viewer) -> dict[int, AssetName]:
    """Choose one name for each asset: the project's, or else one that SQL in its namespace can use."""
    used = words(" ".join(start.texts)) if any(own.aliases for own in described.values()) else set()

    def chosen(own: Described) -> AssetName:
        local = (name for name in own.aliases if name.namespace == start.namespace and viewer.sees(name))
        return min(
            (own.asset.identity, *(local if viewer.sees(own.asset) else ())),
            key=lambda name: (name.namespace != start.namespace, last_word(name.name) not in used),
        )

    return {asset_id: start.names.get(own.asset.id) or chosen(own) for asset_id, own in described.items()}


class _Builder:
    """Turns stored rows into uses. `closed` are the origins of the scripts that the viewer may not read."""

    def __init__(self, namespace: str, names: Mapping[int, AssetName], closed: Collection[str]) -> None:
        self._namespace, self._names, self._closed = namespace, names, closed

    def origin(self, origin: str) -> str:
        return VEILED + origin if origin in self._closed else origin

    def _mentions(self, named: Sequence[tuple[int, str | None]]) -> tuple[Mention, ...]:
        return tuple(Mention(self._names[asset_id], column) for asset_id, column in named)

    def lineage(
        self,
        rows: Sequence[uses.DerivationRow],
        spots: Sequence[uses.SpotRow],
        closed_rows: Collection[int],
        closed_spots: Collection[int],
    ) -> Iterator[Use]:
        """Yield a use for each derivation, with its blind spots, and for each blind spot that belongs to none."""
        names = self._names
        own: dict[int | None, list[uses.SpotRow]] = {row.id: [] for row in rows}
        for spot in spots:
            if spot.derivation_id in own:
                own[spot.derivation_id].append(spot)
                continue
            is_readable = spot.id not in closed_spots
            for written in spot.written_ids or [0]:
                yield self.doubt(spot.origin, spot.message, spot.named, written, is_readable)
        for row in rows:
            derivation = Derivation(
                row.capture,
                row.origin if row.is_observed else self.origin(row.origin),
                names[row.target_id],
                tuple(names[asset_id] for asset_id in row.input_ids),
                tuple(
                    ColumnFlow(names[source], column, target, frozenset(map(Flow, flows)), expression=written)
                    for source, column, target, flows, written in row.flows
                ),
                row.columns_known,
                names[row.pipeline_id] if row.pipeline_id else None,
                row.sql,
                references=self._mentions(row.references),
                blind_spots=tuple(BlindSpot(s.message, self._mentions(s.named), s.span) for s in own[row.id]),
                counted_rows=tuple(CountedRows(names[source], column) for source, column in row.counted),
            )
            is_readable = row.id not in closed_rows and not any(s.id in closed_spots for s in own[row.id])
            yield Use(UseKind.OBSERVED if row.is_observed else UseKind.REPORTED, derivation, is_readable)

    def reference(self, row: uses.ReferenceRow, is_readable: bool, has_sql: bool) -> Use:
        derivation = Derivation(
            Capture.QUERY, self.origin(row.origin), self._names[row.holder_id], (), (), True
        )
        derivation = replace(derivation, references=self._mentions(row.named))
        unbound = frozenset(() if has_sql else map(str.casefold, row.all_columns))
        return Use(UseKind.REFERENCE, derivation, is_readable, unbound_columns=unbound)

    def doubt(
        self,
        origin: str,
        message: str,
        named: Sequence[tuple[int, str | None]],
        written: int | None,
        is_readable: bool,
    ) -> Use:
        origin = self.origin(origin)
        shown = origin if is_readable or origin.startswith(VEILED) else VEILED + origin
        target = self._names[written] if written else script_as_asset(self._namespace, shown)
        return _doubt(origin, target, BlindSpot(message, self._mentions(named)), is_readable)

    def same(self, name: AssetName, other_id: int) -> Use:
        return _doubt("", self._names[other_id], BlindSpot(_SAME.format(name.name), (Mention(name),)), True)


def _doubt(origin: str, target: AssetName, spot: BlindSpot, is_readable: bool) -> Use:
    derivation = Derivation(Capture.QUERY, origin, target, (), (), True, blind_spots=(spot,))
    return Use(UseKind.DOUBT, derivation, is_readable)
