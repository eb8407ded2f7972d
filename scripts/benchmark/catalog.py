"""A generated catalog that is the same on each run, written straight into Headwater's tables.

Datasets lie in layers. Beyond the roots each reads three of the layer before, along eight column edges
each: seven into a column, and one join. Half of all datasets also read one hub, 101 read a small hub,
and 200 form a cycle. Each has a description and a row count.
"""

from headwater.store.db.database import Database

DATASETS = 100_000


def name_of(number: int) -> str:
    return f"d{number:06}"


async def fill(database: Database, datasets: int) -> dict[str, int]:
    """Fill an empty store with the catalog, and return its counts of assets, edges and column edges."""
    roots, width, hub = datasets // 6, datasets // 20, datasets + 1
    async with database.transaction() as tx:
        await tx.execute(f"""
            SELECT setseed(0.42);
            INSERT INTO asset (kind, namespace, name, last_word, columns_known, description, row_count)
            SELECT 'DATASET', 'default', name, name, true, 'What ' || name || ' holds, and who looks after it.', n
            FROM generate_series(1, {hub} + 1) n,
                LATERAL (SELECT CASE n WHEN {hub} THEN 'hub' WHEN {hub} + 1 THEN 'small hub'
                                       ELSE 'd' || lpad(n::text, 6, '0') END) x (name);
            INSERT INTO asset_column (asset_id, name, data_type, position, added_at)
            SELECT a, 'c' || c, 'text', c, '2026-01-01' FROM generate_series(1, {hub}) a, generate_series(0, 9) c
            ORDER BY a, c;

            CREATE TEMPORARY TABLE pair ON COMMIT DROP AS
            SELECT DISTINCT target, source FROM (
                SELECT n AS target, (n - 1) / {width} * {width} - floor(random() * {width})::int AS source
                FROM generate_series({roots} + 1, {datasets}) n, generate_series(1, 3)) drawn;
            INSERT INTO pair SELECT n, n % 200 + 1 FROM generate_series(1, 200) n;

            INSERT INTO derivation (id, capture, origin, target_id, sql, columns_known, problems, mentions, digest,
                                    created_at, last_seen_at, valid_from)
            SELECT target, 'QUERY', 'job ' || target, target, 'SELECT ...', true, '[]'::jsonb,
                   array_agg(source) || target, '', t, t, t
            FROM pair, CAST('2026-01-01' AS timestamptz) t GROUP BY target, t;
            SELECT setval(pg_get_serial_sequence('derivation', 'id'), {hub});
            INSERT INTO edge (derivation_id, source_id, target_id, valid_from)
            SELECT target, source, target, '2026-01-01'::timestamptz FROM pair
            UNION ALL SELECT n, {hub}, n, '2026-01-01' FROM generate_series({roots} + 1, {roots + datasets // 2}) n
            UNION ALL SELECT n, {hub} + 1, n, '2026-01-01' FROM generate_series({roots} + 1, {roots} + 101) n
            ORDER BY 1, 2;
            INSERT INTO column_edge (derivation_id, source_id, source_asset_id, target_id, target_asset_id, flows,
                                     valid_from)
            SELECT target, (source - 1) * 10 + c + 1, source,
                   CASE WHEN c > 0 THEN (target - 1) * 10 + (c + source) % 9 + 2 END, target,
                   CASE WHEN c > 0 THEN '{{IDENTITY}}' ELSE '{{JOIN}}' END::text[], '2026-01-01'
            FROM pair, generate_series(0, 7) c ORDER BY target, source, c""")
        return {
            table: await tx.value(f"SELECT count(*) FROM {table}")
            for table in ("asset", "edge", "column_edge")
        }
