"""A real PostgreSQL runs a workload, and its own logs and pg_stat_statements are imported."""

import io
from contextlib import suppress

import asyncpg

from headwater.importers.postgres.catalog import read_database
from headwater.importers.postgres.importing import import_lineage
from headwater.importers.queries.importing import import_queries
from headwater.store.embedded import EmbeddedPostgres
from tests.importers.queries.histories import dataset_names, edges, everything_stored, reads, unused, usage

SETTINGS = {
    "logging_collector": "on",
    "log_destination": "csvlog,jsonlog",
    "log_filename": "server.log",
    "log_timezone": "Asia/Kolkata",
    "lc_messages": "C",
    "shared_preload_libraries": "pg_stat_statements",
}
TABLES = """CREATE SCHEMA archive; CREATE SCHEMA stats; CREATE EXTENSION pg_stat_statements SCHEMA stats;
CREATE TABLE orders (id int, bound int, prepared int, fetched int, copied int, summed int, failed int, note text);
CREATE TABLE archive.orders (id int, old int); CREATE TABLE totals (total int); CREATE TABLE spare (id int);
CREATE TABLE before_error (id int); INSERT INTO orders (id, failed) VALUES (1, 0), (2, 0)"""
LOGGING = (
    "SET log_statement = 'all'",
    "SET log_min_duration_statement = 0",
    "SET log_statement = 'all'; SET log_min_duration_statement = 0",
)
SNAPSHOT = """SELECT s.*, datname, rolname, stats_reset, dealloc, now() FROM stats.pg_stat_statements s
JOIN pg_database d ON d.oid = dbid JOIN pg_roles r ON r.oid = userid, stats.pg_stat_statements_info"""


async def work(connection):
    """Read each column of `orders` in its own way."""
    await connection.execute("SELECT id\nFROM orders -- zebra\nWHERE note = 'zebra, \"quoted\"'")
    statement = "SELECT bound FROM orders WHERE id = $1::text::int"
    await connection.fetch(statement, "1")
    for failing in (
        lambda: connection.fetch(statement, "zebra"),
        lambda: connection.execute("SELECT 1 / failed FROM orders"),
        lambda: connection.fetch("SELECT 1 / failed FROM orders"),
        lambda: connection.execute("SELEC failed FROM spare"),
    ):
        with suppress(asyncpg.PostgresError):
            await failing()
    for sql in ("PREPARE p (int) AS SELECT prepared FROM orders LIMIT $1", "EXECUTE p(1)", "EXECUTE p(2)"):
        await connection.execute(sql)
    async with connection.transaction():
        async for _ in connection.cursor("SELECT fetched FROM orders", prefetch=1):
            pass
        await connection.execute("DECLARE c CURSOR FOR SELECT fetched + 1 FROM orders; FETCH 1 FROM c")
    await connection.copy_from_table("orders", columns=["copied"], output=io.BytesIO())


async def work_with_session(connection):
    await connection.execute("CREATE TEMP TABLE picked AS SELECT summed FROM orders")
    await connection.execute("INSERT INTO totals SELECT sum(summed) FROM picked")
    await connection.execute("SET search_path = archive")
    await connection.execute("SELECT old FROM orders")


async def snapshot(connection, path):
    await connection.copy_from_query(SNAPSHOT, output=path, format="csv", header=True)
    return path


async def test_postgresqls_own_history(hw, tmp_path):
    server = EmbeddedPostgres(tmp_path / "source", durable=False)
    with server:
        connection = await asyncpg.connect(server.url)
        for name, value in SETTINGS.items():
            await connection.execute(f"ALTER SYSTEM SET {name} = '{value}'")
        await connection.close()
    with server:
        admin = await asyncpg.connect(server.url)
        await admin.execute(TABLES)
        database, began = await admin.fetchrow("SELECT current_database(), now()")
        source = await read_database(server.url, "default")
        await import_lineage(hw.writer, source, lambda done, total: None)
        for logging in LOGGING:
            connection = await asyncpg.connect(server.url)
            await connection.execute(logging)
            await work(connection)
            await work_with_session(connection)
            with suppress(asyncpg.DivisionByZeroError):
                await connection.execute("SELECT id FROM public.before_error; COMMIT; SELECT 1 / 0")
            await connection.close()
        snapshots = []
        for number, resets in enumerate((True, False, True)):
            if resets:
                await admin.execute("SELECT stats.pg_stat_statements_reset()")
            await work(admin)
            await admin.execute("DEALLOCATE p")
            snapshots.append(await snapshot(admin, tmp_path / f"{number}.csv"))
        ended = await admin.fetchval("SELECT now()")
        await admin.close()
    logs = [next(tmp_path.rglob(f"server.{kind}")) for kind in ("csv", "json")]
    orders, tables = f"{database}.public.orders", await dataset_names(hw)
    thrice = {"id": 6, "note": 3, "bound": 3, "prepared": 6, "fetched": 6, "copied": 3}

    for log in logs:
        found = await import_queries(hw.writer, [log])
        assert (found.failed, found.analyzed.problems) == (27, [])
        assert await reads(hw, orders) == {None: 24, "summed": 3} | thrice
    assert began < found.spans[0].since < found.spans[0].until < ended
    assert await reads(hw, f"{database}.archive.orders") == {None: 3, "old": 3}
    assert await edges(hw) == {"orders > totals", "orders.summed > totals.total"}
    assert await dataset_names(hw) == tables
    assert await unused(hw) == {"orders.failed", "spare", "totals"}

    # These are the same server's executions, as far as anyone can tell.
    await import_queries(hw.writer, snapshots[::-1])
    assert (await reads(hw, orders))["prepared"] == 6
    assert (await usage(hw, orders))[None]["readers"] == 1
    await import_queries(hw.writer, snapshots, namespace="counters")
    assert "zebra" not in await everything_stored(hw)
    counted = await hw.one(
        'query ($name: String!) { dataset(name: $name, namespace: "counters") { columns { name usage { reads } } } }',
        name=orders,
    )
    assert {column["name"]: column["usage"]["reads"] for column in counted["columns"]} == thrice
