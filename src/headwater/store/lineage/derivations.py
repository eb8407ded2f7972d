"""Opening and closing derivations, with their edges. The caller holds the graph lock."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import md5

from headwater.model.lineage.reports import Capture, ColumnFlow, Derivation, Problem, Span
from headwater.model.openlineage.observations import ObservationRank
from headwater.model.openlineage.validity import ValidityPeriod
from headwater.model.records import StoredDerivation
from headwater.store.catalog.assets import visible
from headwater.store.catalog.texts import naming_hidden
from headwater.store.db.batches import single, text_array, unzip
from headwater.store.db.database import Record, Sql, Transaction
from headwater.store.db.scrubbing import scrubber
from headwater.store.lineage import blind_spots, edgeless, references
from headwater.store.lineage.blind_spots import NewSpot

CHUNK = 20_000


@dataclass(frozen=True, slots=True)
class BoundFlow:
    """A column flow whose names have been turned into ids."""

    source_asset_id: int
    source_id: int
    target_id: int | None
    flow: ColumnFlow


@dataclass(frozen=True, slots=True)
class BoundDerivation:
    """A derivation whose names have been turned into ids."""

    derivation: Derivation
    target_id: int
    pipeline_id: int | None
    input_ids: tuple[int, ...]
    flows: tuple[BoundFlow, ...]
    mentions: tuple[int, ...]
    """The assets that its texts may name. Only a viewer who sees them all may read those texts."""
    digest: str
    """A hash of its content, which shows whether the stored derivation with the same key differs."""
    period: ValidityPeriod | None = None
    """When it held, according to OpenLineage events. Without a period, it holds from when it is stored."""
    by: str | None = None
    """Who sent those events. It is used only with `period`."""
    references: tuple[tuple[int, int | None], ...] = ()
    """The (dataset id, column id or None) of its references."""
    partial_names: bool = False
    """Whether the names in its blind spots also stand for longer ones that end in them."""
    counted: tuple[edgeless.BoundCount, ...] = ()
    constants: tuple[edgeless.BoundConstant, ...] = ()

    @property
    def key(self) -> tuple[Capture, str, int, int | None]:
        return self.derivation.capture, self.derivation.origin, self.target_id, self.pipeline_id


@dataclass(frozen=True, slots=True)
class OpenDerivation:
    """A stored derivation that has not ended, with just the fields that decide whether it stays."""

    id: int
    capture: Capture
    origin: str
    target_id: int
    pipeline_id: int | None
    digest: str
    created_at: datetime
    created_by: str | None

    @property
    def key(self) -> tuple[Capture, str, int, int | None]:
        return self.capture, self.origin, self.target_id, self.pipeline_id


def to_open_derivation(record: Record) -> OpenDerivation:
    return OpenDerivation(
        record["id"],
        Capture[record["capture"]],
        record["origin"],
        record["target_id"],
        record["pipeline_id"],
        record["digest"],
        record["created_at"],
        record["created_by"],
    )


async def standing(
    sql: Sql, origins: Collection[str] = (), target_ids: Collection[int] = ()
) -> list[OpenDerivation]:
    """Return the open derivations from any of these origins, or into any of these targets."""
    records = await sql.fetch(
        """SELECT id, capture, origin, target_id, pipeline_id, digest, created_at, created_by FROM derivation
        WHERE valid_to = 'infinity' AND (md5(origin) = ANY ($1) AND origin = ANY ($2) OR target_id = ANY ($3))
        ORDER BY id""",
        [md5(origin.encode(), usedforsecurity=False).hexdigest() for origin in origins],
        list(origins),
        list(target_ids),
    )
    return list(map(to_open_derivation, records))


async def ended_keys(sql: Sql, origins: Collection[str]) -> set[tuple[Capture, str, int, int | None]]:
    """Return the keys of the derivations of these origins that have ended or were replaced."""
    records = await sql.fetch(
        """SELECT DISTINCT capture, origin, target_id, pipeline_id FROM derivation
        WHERE md5(origin) = ANY ($1) AND origin = ANY ($2) AND valid_to < 'infinity'""",
        [md5(origin.encode(), usedforsecurity=False).hexdigest() for origin in origins],
        list(origins),
    )
    return {(Capture[capture], origin, target, pipeline) for capture, origin, target, pipeline in records}


async def definers(sql: Sql, ids: Collection[int]) -> dict[int, set[str]]:
    """Return the origins that now define each of these assets as a view or a routine."""
    records = await sql.fetch(
        """SELECT coalesce(pipeline_id, target_id) AS id, array_agg(origin) AS origins FROM derivation
        WHERE valid_to = 'infinity' AND (pipeline_id = ANY ($1) OR target_id = ANY ($1) AND capture = 'VIEW')
        GROUP BY 1""",
        list(ids),
    )
    return {record["id"]: set(record["origins"]) for record in records}


async def made_by(sql: Sql, pipeline_ids: Collection[int]) -> list[tuple[int, int]]:
    """Return (derivation id, target id) for each open derivation of these pipelines."""
    records = await sql.fetch(
        "SELECT id, target_id FROM derivation WHERE pipeline_id = ANY ($1) AND valid_to = 'infinity'",
        list(pipeline_ids),
    )
    return [(record["id"], record["target_id"]) for record in records]


async def close(tx: Transaction, ids: Collection[int], at: datetime) -> None:
    """End these derivations and their edges at `at`.

    For one that events reported, the end is also stored as an observation (in the table `sighting`), so that no
    late event opens it again.
    """
    if ids:
        await tx.execute(
            """WITH edges AS (
                UPDATE edge SET valid_to = greatest($2, valid_from) WHERE derivation_id = ANY ($1)
            ), column_edges AS (
                UPDATE column_edge SET valid_to = greatest($2, valid_from)
                WHERE derivation_id = ANY ($1) AND valid_to = 'infinity'
            ), observations AS (
                INSERT INTO sighting (asset_id, at, pipeline_id, rank, topic, reporter)
                SELECT target_id, greatest($2, last_seen_at), pipeline_id, $3, 'LINEAGE', '' FROM derivation
                WHERE id = ANY ($1) AND sighted IS NOT NULL
            )
            UPDATE derivation SET valid_to = greatest($2, valid_from) WHERE id = ANY ($1)""",
            list(ids),
            at,
            ObservationRank.RETRACTION,
        )


async def mark_outdated(
    tx: Transaction, origins: Collection[str], reshaped: Collection[int], problem: Problem
) -> set[int]:
    """Add a problem to these origins' derivations that touch a reshaped dataset, and return their targets.

    Their columns become unknown. Their digest is cleared, so that the next import replaces them whatever it says.
    """
    records = await tx.fetch(
        """UPDATE derivation d SET columns_known = false, digest = '', problems = problems || $3
        WHERE id = ANY ($1) AND NOT problems @> $3 AND (target_id = ANY ($2)
            OR EXISTS (SELECT FROM edge WHERE derivation_id = d.id AND source_id = ANY ($2)))
        RETURNING target_id""",
        [derivation.id for derivation in await standing(tx, origins)],
        list(reshaped),
        [problem],
    )
    return {record["target_id"] for record in records}


async def see_again(tx: Transaction, ids: Collection[int], at: datetime) -> None:
    """Note that these derivations were reported again, unchanged, at `at`."""
    if ids:
        await tx.execute(
            "UPDATE derivation SET last_seen_at = $2 WHERE id = ANY ($1) AND last_seen_at < $2", list(ids), at
        )


def free_texts(new: Iterable[BoundDerivation]) -> Iterator[str | None]:
    """Yield the texts of derivations that may hold a password."""
    for bound in new:
        yield from (bound.derivation.sql, bound.derivation.description)
        yield from (bound_flow.flow.expression for bound_flow in bound.flows)
        yield from (text for bound_flow in bound.flows for text in bound_flow.flow.expressions)
        yield from (text for bound_flow in bound.flows for text in bound_flow.flow.conditions)
        yield from (text for rows in bound.counted for text in rows.expressions)
        yield from (text for constant in bound.constants for text in constant.expressions)


async def insert(
    tx: Transaction,
    new: Sequence[tuple[BoundDerivation, OpenDerivation | None]],
    at: datetime,
    by: str | None,
) -> list[int]:
    """Open derivations at `at`, or for their `period`, and return their ids.

    Each is paired with the derivation that it replaces, if any, and inherits that one's creation time and creator.
    """
    if not new:
        return []
    ids: list[int] = await tx.value(
        "SELECT array_agg(nextval(pg_get_serial_sequence('derivation', 'id'))) FROM generate_series(1, $1)",
        len(new),
    )
    clean = await scrubber(free_texts(bound for bound, _ in new))
    rows, edges, column_edges = [], [], []
    for derivation_id, (bound, before) in zip(ids, new, strict=True):
        derivation = bound.derivation
        rows.append(
            {
                "id": derivation_id,
                "capture": derivation.capture,
                "origin": derivation.origin,
                "target_id": bound.target_id,
                "pipeline_id": bound.pipeline_id,
                "sql": clean(derivation.sql),
                "description": clean(derivation.description),
                "columns_known": derivation.columns_known,
                "problems": derivation.problems,
                "mentions": bound.mentions,
                "digest": bound.digest,
                "created_at": before.created_at if before else at,
                "created_by": before.created_by if before else by,
                "updated_by": by,
                "last_seen_at": at,
                "valid_from": at,
                "valid_to": "infinity",
                "outdated": False,
            }
        )
        span: tuple[datetime, datetime | None] = at, None
        if period := bound.period:
            span = period.valid_from, period.valid_to
            rows[-1] |= {"valid_from": span[0], "valid_to": span[1] or "infinity", "sighted": period.digest}
            rows[-1] |= {"created_at": period.created_at, "last_seen_at": period.last_seen_at}
            rows[-1] |= {"created_by": bound.by, "updated_by": bound.by}
        edges += [(derivation_id, *edge, *span) for edge in _edges(bound)]
        column_edges += [
            (
                *(
                    derivation_id,
                    bound_flow.source_id,
                    bound_flow.source_asset_id,
                    bound_flow.target_id,
                    bound.target_id,
                ),
                *(
                    ",".join(sorted(bound_flow.flow.flows)),
                    bound_flow.flow.function,
                    clean(bound_flow.flow.expression),
                    *span,
                    text_array(map(clean, bound_flow.flow.expressions)),
                    text_array(map(clean, bound_flow.flow.conditions)),
                ),
            )
            for bound_flow in bound.flows
        ]
    for start in range(0, len(rows), CHUNK // 20):
        await tx.execute(
            "INSERT INTO derivation SELECT * FROM jsonb_populate_recordset(NULL::derivation, $1)",
            rows[start : start + CHUNK // 20],
        )
    await tx.execute(
        """INSERT INTO edge (derivation_id, source_id, target_id, leads_up, leads_down, valid_from, valid_to)
        SELECT a, b, c, d, e, f, coalesce(g, 'infinity') FROM unnest($1::bigint[], $2::bigint[], $3::bigint[],
            $4::bool[], $5::bool[], $6::timestamptz[], $7::timestamptz[]) n (a, b, c, d, e, f, g)""",
        *unzip(edges, 7),
    )
    for start in range(0, len(column_edges), CHUNK):
        await tx.execute(
            """INSERT INTO column_edge (derivation_id, source_id, source_asset_id, target_id, target_asset_id,
                                        flows, function, expression, valid_from, valid_to, expressions, conditions)
            SELECT a, b, c, d, e, string_to_array(f, ','), g, h, i, coalesce(j, 'infinity'), k::text[], l::text[]
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[],
                        $7::text[], $8::text[], $9::timestamptz[], $10::timestamptz[], $11::text[], $12::text[])
                n (a, b, c, d, e, f, g, h, i, j, k, l)""",
            *unzip(column_edges[start : start + CHUNK], 12),
        )
    stored = [(derivation_id, bound) for derivation_id, (bound, _) in zip(ids, new, strict=True)]
    await references.add_to_derivations(
        tx, [(derivation_id, *named) for derivation_id, bound in stored for named in bound.references]
    )
    spots = [
        NewSpot(spot, bound.derivation.origin, bound.partial_names, derivation_id)
        for derivation_id, bound in stored
        for spot in bound.derivation.blind_spots
    ]
    await blind_spots.add(tx, spots, at, by)
    await edgeless.insert(tx, "counted_rows", ((known, bound.counted) for known, bound in stored), clean)
    await edgeless.insert(tx, "constant_column", ((known, bound.constants) for known, bound in stored), clean)
    return ids


def _edges(bound: BoundDerivation) -> list[tuple[int, int, bool, bool]]:
    """Return (source, target, leads up, leads down) for a derivation's edges, including those of its pipeline."""
    edges = [(source, bound.target_id, True, True) for source in bound.input_ids]
    pipeline = bound.pipeline_id
    if pipeline is not None and pipeline != bound.target_id and pipeline not in bound.input_ids:
        edges += [(source, pipeline, True, False) for source in bound.input_ids]
        edges.append((pipeline, bound.target_id, False, True))
    return edges


async def by_ids(sql: Sql, ids: Sequence[int], patterns: list[str] | None) -> list[StoredDerivation | None]:
    """Return derivations by id, without their texts where those could name an asset that the viewer may not see."""
    records = await sql.fetch(
        f"""SELECT d.*, {texts_visible("$2")} AS open, d.id FROM derivation d WHERE d.id = ANY ($1)""",
        ids,
        patterns,
    )
    hidden = await naming_hidden(
        sql, (text for record in records if record["open"] for text in _texts(record)), patterns
    )
    return single(
        records,
        ids,
        lambda record: _to_derivation(record, record["open"] and hidden.isdisjoint(_texts(record))),
    )


def _texts(record: Record) -> list[str | None]:
    return [
        record["origin"],
        record["sql"],
        record["description"],
        *(problem["message"] for problem in record["problems"]),
    ]


def texts_visible(patterns: str) -> str:
    """Return the SQL condition that a viewer may read the SQL, expressions and problems of the derivation `d`."""
    return f"""({patterns}::text[] IS NULL OR NOT EXISTS (
        SELECT FROM asset m WHERE m.id = ANY (d.mentions) AND NOT {visible(patterns, "m")}))"""


def _to_derivation(record: Record, shown: bool) -> StoredDerivation:
    origin, sql, description = (
        (record["origin"], record["sql"], record["description"]) if shown else (None, None, None)
    )
    problems = tuple(
        Problem(problem["message"], problem["span"] and Span(**problem["span"]), problem["file"])
        for problem in (record["problems"] if shown else ())
    )
    return StoredDerivation(
        *(
            record["id"],
            Capture[record["capture"]],
            origin,
            record["target_id"],
            record["pipeline_id"],
            sql,
            description,
        ),
        *(
            record["columns_known"],
            problems,
            record["created_at"],
            record["created_by"],
            record["valid_from"],
            record["updated_by"],
        ),
        record["last_seen_at"],
    )
