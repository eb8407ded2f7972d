"""Storing blind spots. The caller holds the graph lock."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.catalog.names import AssetName, last_word
from headwater.model.lineage.reports import BlindSpot
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql, Transaction
from headwater.store.db.scrubbing import scrubber


class NewSpot(NamedTuple):
    spot: BlindSpot
    origin: str
    partial: bool
    """Whether its names also stand for longer ones that end in them."""
    derivation_id: int | None = None
    digest: str | None = None


class OpenSpot(NamedTuple):
    """A blind spot of a report that has not ended."""

    id: int
    origin: str
    digest: str | None
    created_by: str | None


async def add(tx: Transaction, new: Sequence[NewSpot], at: datetime, by: str | None) -> list[int]:
    """Store blind spots, and return their ids."""
    if not new:
        return []
    ids: list[int] = await tx.value(
        "SELECT array_agg(nextval(pg_get_serial_sequence('blind_spot', 'id'))) FROM generate_series(1, $1)",
        len(new),
    )
    clean = await scrubber(given.spot.message for given in new)
    await tx.execute(
        """INSERT INTO blind_spot (id, derivation_id, origin, message, span, digest, created_by, valid_from, valid_to)
        SELECT id, derivation_id, origin, message, span, digest, $2, $3, 'infinity'
        FROM jsonb_populate_recordset(NULL::blind_spot, $1)""",
        [
            {"id": spot_id, "derivation_id": derivation_id, "origin": origin, "digest": digest}
            | {"message": clean(spot.message), "span": spot.span}
            for spot_id, (spot, origin, _, derivation_id, digest) in zip(ids, new, strict=True)
        ],
        by,
        at,
    )
    names = [
        (spot_id, name.kind, name.namespace, name.name, last_word(name.name), column, written, given.partial)
        for spot_id, given in zip(ids, new, strict=True)
        for name, column, written in (
            *((mention.dataset, mention.column, False) for mention in given.spot.mentions),
            *(
                (name, own, True)
                for name in given.spot.writes
                for own in given.spot.written_columns or [None]
            ),
        )
    ]
    await tx.execute(
        """INSERT INTO blind_name SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[],
            $6::text[], $7::bool[], $8::bool[])""",
        *unzip(names, 8),
    )
    return ids


async def standing(sql: Sql, origins: Collection[str]) -> list[OpenSpot]:
    """Return the open blind spots of these origins' reports."""
    records = await sql.fetch(
        """SELECT id, origin, digest, created_by FROM blind_spot
        WHERE origin = ANY ($1) AND derivation_id IS NULL AND valid_to = 'infinity'""",
        list(origins),
    )
    return [OpenSpot(*record) for record in records]


async def close(tx: Transaction, ids: Collection[int], at: datetime) -> None:
    if ids:
        await tx.execute(
            "UPDATE blind_spot SET valid_to = greatest($2, valid_from) WHERE id = ANY ($1)", list(ids), at
        )


async def assets_of(sql: Sql, ids: Collection[int]) -> list[tuple[int, int, bool]]:
    """Return (blind spot id, asset id, whether it may be written) for every asset that these spots name."""
    if not ids:
        return []
    records = await sql.fetch(
        "SELECT DISTINCT spot_id, asset_id, written FROM blind_asset WHERE spot_id = ANY ($1)", list(ids)
    )
    return [(spot_id, asset_id, written) for spot_id, asset_id, written in records]


async def names_like(sql: Sql, names: Collection[AssetName]) -> dict[AssetName, list[AssetName]]:
    """Return the stored names that each of these may be short for, or differs from only in letter case."""
    given = list(names)
    records = await sql.fetch(
        """SELECT n.place, a.name FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])
            WITH ORDINALITY n (kind, namespace, name, last_word, place)
        JOIN asset a ON (a.last_word, a.namespace, a.kind) = (n.last_word, n.namespace, n.kind)
        WHERE right('.' || folded(a.name), length(n.name) + 1) = '.' || folded(n.name) ORDER BY a.name""",
        *unzip([(name.kind, name.namespace, name.name, last_word(name.name)) for name in given], 4),
    )
    found: dict[AssetName, list[AssetName]] = {name: [] for name in given}
    for record in records:
        name = given[record["place"] - 1]
        found[name].append(AssetName(name.kind, name.namespace, record["name"]))
    return found
