import pytest

from headwater.model.errors import ForbiddenError
from tests.importers.queries.histories import (
    SHOP,
    as_csv,
    dataset_names,
    edges,
    everything_stored,
    import_snowflake,
    import_text,
    reads,
    snowflake_row,
    unused,
    usage,
)

ORDERS = "shop.public.orders"


@pytest.fixture
async def shop(hw):
    await hw.import_sql(SHOP)
    return hw


async def test_overlapping_exports_count_each_execution_once(shop):
    rows = [
        snowflake_row(
            f"SELECT total FROM orders o JOIN buyers b ON b.id = buyer_id WHERE o.id = {day}", day, **more
        )
        for day, more in enumerate([{}, {}, {"USER_NAME": "CLERK"}, {}], 1)
    ]
    results = [await import_snowflake(shop, *part) for part in (rows[1:], rows[:3] * 2, rows)]
    assert [(found.counted.runs, found.counted.shapes) for found in results] == [(3, 1), (1, 0), (0, 0)]
    assert [found.analyzed.shapes for found in results] == [1, 0, 0]
    found = await usage(shop, ORDERS)
    counts = {"reads": 4, "directReads": 4, "readers": 2, "complete": True}
    assert found[None] == found["id"] == found["buyer_id"] == found["total"]
    assert found[None].pop("lastReadAt").startswith("2026-03-04T10:00:00")
    assert found[None] == counts
    assert found["note"] == {"reads": 0, "directReads": 0, "readers": 0, "lastReadAt": None, "complete": True}


async def test_each_write_stands_beside_the_others(shop):
    await import_snowflake(shop, "INSERT INTO totals SELECT buyer_id, sum(total) FROM orders GROUP BY 1")
    await import_snowflake(
        shop, "UPDATE totals SET total = b.id FROM IDENTIFIER('buyers') b WHERE b.name = 'x'"
    )
    assert await edges(shop) == {
        *("orders > totals", "orders.buyer_id > totals.buyer_id", "orders.total > totals.total"),
        *("buyers > totals", "buyers.id > totals.total"),
    }
    assert await reads(shop, "shop.public.buyers") == {None: 1, "id": 1, "name": 1}


async def test_no_literal_or_comment_is_stored(shop):
    await import_snowflake(
        shop,
        "INSERT INTO totals SELECT 987654321, iff(note = 'zebra', 1, 2) FROM orders -- zebra",
        "SELECT ((zz FROM FROM orders /* zebra */ WHERE note = $$zebra$$))",
        "CREATE TABLE wide AS SELECT * FROM orders PIVOT (sum(total) FOR note IN ('zebra', 'zebras'))",
        "COPY INTO totals FROM 's3://zebra/x' CREDENTIALS = (AWS_KEY_ID = 'zebra')",
        "COPY INTO 's3://zebra/y' FROM buyers",
        "PUT file:///zebra.csv @stage",
        "EXECUTE IMMEDIATE $$ INSERT INTO spare SELECT id FROM orders WHERE note = 'zebra' $$",
        "EXECUTE IMMEDIATE 'SELECT zebra' || ' FROM x'",
        'ALTER USER clerk SET PASSWORD = "zebra"',
        "CREATE TABLE noted (a int DEFAULT 987654321 COMMENT 'zebra') COMMENT = 'zebra'",
        "CREATE FUNCTION f() RETURNS int LANGUAGE JAVASCRIPT AS $$ return zebra $$",
        "SELECT id FROM orders WHERE note = 'zebra",
    )
    stored = (await everything_stored(shop)).lower()
    assert "iff(note = '?', ?, ?)" in stored
    assert "zebra" not in stored and "987654321" not in stored
    assert {edge for edge in await edges(shop) if "wide" in edge or "spare" in edge} == {
        *("orders > wide", "orders > spare", "orders.id > spare.id")
    }
    assert not any("?" in name for name in await dataset_names(shop))


async def test_replaying_changes_nothing_that_the_catalog_holds(shop):
    await shop.import_sql("CREATE VIEW shop.public.big AS SELECT id FROM shop.public.orders", "view")
    await shop.import_sql("DROP TABLE shop.public.spare", "drop")
    catalog = "{ datasets { nodes { name datasetType columns { name dataType } } } }"
    before = await shop.one(catalog)
    await import_snowflake(
        shop,
        "DROP TABLE buyers",
        "CREATE OR REPLACE TABLE totals AS SELECT id AS old, gone FROM orders",
        "CREATE OR REPLACE VIEW big AS SELECT name FROM buyers",
        "ALTER TABLE orders DROP COLUMN note",
        "ALTER TABLE orders RENAME TO orders_2",
        "INSERT INTO shop.public.spare SELECT id FROM orders",
    )
    assert await shop.one(catalog) == before
    assert await edges(shop) == {"orders > big", "orders.id > big.id", "orders > totals"}
    assert (await shop.one("{ health(kinds: [DROPPED_COLUMN, DROPPED_ASSET]) { totalCount } }"))[
        "totalCount"
    ] == 0


async def test_lineage_sees_through_a_sessions_own_tables_in_any_order_of_rows(shop):
    rows = [
        snowflake_row(sql)
        for sql in (
            "CREATE TEMPORARY TABLE picked (n int)",
            "INSERT INTO picked SELECT total FROM orders",
            "CREATE TABLE totals_new AS SELECT n AS total FROM picked",
            "DROP TABLE totals",
            "ALTER TABLE totals_new RENAME TO totals",
        )
    ]
    before = await dataset_names(shop)
    await import_snowflake(shop, *reversed(rows))
    assert await edges(shop) == {"orders > totals", "orders.total > totals.total"}
    assert await dataset_names(shop) == before
    assert await reads(shop, ORDERS) == {None: 1, "total": 1}


async def test_a_sessions_own_tables_are_not_taken_for_their_namesakes(shop):
    await import_snowflake(
        shop,
        "CREATE TABLE stage.orders AS SELECT id FROM public.orders",
        "CREATE TABLE mart.buyers AS SELECT id FROM stage.orders",
        "DROP TABLE stage.orders",
        "DROP TABLE old.buyers",
        "CREATE TEMPORARY TABLE spare (id int)",
        "SELECT id FROM spare",
    )
    assert await edges(shop) == {"orders > buyers", "orders.id > buyers.id"}
    assert await reads(shop, ORDERS) == {None: 1, "id": 1}
    assert "spare" not in await unused(shop)


async def test_a_bare_name_is_that_of_the_statements_own_database(shop):
    await shop.import_sql("CREATE TABLE sales.leads (id int, town text)", "short")
    await import_snowflake(
        shop,
        snowflake_row("SELECT id FROM orders", DATABASE_NAME="DEV"),
        snowflake_row("SELECT town FROM shop.sales.leads JOIN buyers USING (id)"),
    )
    assert await reads(shop, ORDERS) == {}
    assert await reads(shop, "DEV.PUBLIC.ORDERS") == {None: 1, "id": 1}
    assert await reads(shop, "sales.leads") == {None: 1, "id": 1, "town": 1}


async def test_a_history_that_comes_before_the_tables_comes_right(hw):
    rows = [
        "SELECT * FROM spare",
        "SELECT id FROM big",
        "SELECT name, total FROM buyers JOIN totals ON id = buyer_id",
    ]
    rows = list(map(snowflake_row, rows))
    await import_snowflake(hw, *rows)
    await hw.import_sql(
        SHOP + "CREATE VIEW shop.public.big AS SELECT id FROM shop.public.orders WHERE total > 5"
    )
    assert await reads(hw, "SHOP.PUBLIC.SPARE") == {None: 1, "id": 1}
    assert await reads(hw, ORDERS) == {None: 1, "id": 1, "total": 1}
    # Until the next import, `orders` may be a table that is newer than the history.
    assert await unused(hw) == set()
    assert not (await usage(hw, "SHOP.PUBLIC.BUYERS"))["name"]["complete"]
    await import_snowflake(hw, rows[0])
    assert await unused(hw) == {"orders.buyer_id", "orders.note", "buyers.phone"}


async def test_reads_follow_renames(shop):
    row = snowflake_row("SELECT phone FROM buyers")
    await import_snowflake(shop, row)
    rename = (
        "ALTER TABLE shop.public.buyers RENAME phone TO tel; ALTER TABLE shop.public.buyers RENAME TO people"
    )
    await shop.import_sql(rename, "rename")
    assert await reads(shop, "shop.public.people") == {None: 1, "tel": 1}
    await import_snowflake(shop, row, "SELECT tel FROM people")
    assert await reads(shop, "shop.public.people") == {None: 2, "tel": 2}


async def test_replacing_a_history_forgets_its_counts_lineage_and_doubts(shop):
    kept = snowflake_row("SELECT id FROM orders")
    await import_snowflake(shop, kept, "INSERT INTO spare SELECT id FROM buyers", "SELECT ] FROM totals", "")
    await import_text(shop, "new.csv", as_csv([kept]), replace=True)
    assert await reads(shop, ORDERS) == {None: 1, "id": 1}
    assert await edges(shop) == set()
    assert await unused(shop) > {"buyers", "totals", "spare"}


async def test_only_an_administrator_imports_a_history(shop):
    await shop.apply(
        'groups: [{name: g, members: [clerk], view: {datasets: ["*"]}, write: {datasets: ["mine*"]}}]'
    )
    with pytest.raises(ForbiddenError):
        await import_text(await shop.as_member("clerk"), "a.sql", "SELECT id FROM orders")


async def test_the_commands(shop, headwater):
    early, late = (
        shop.write(
            f"{day}.csv", as_csv([snowflake_row(sql, day), snowflake_row("SELECT * FROM buyers", day + 1)])
        )
        for day, sql in (
            (1, "INSERT INTO totals SELECT id, total FROM orders"),
            (8, "SELECT note FROM orders"),
        )
    )
    assert "Would import 2 new statements" in headwater("import", "queries", early, "--dry-run").stdout
    assert "No query history" in headwater("unused").stdout
    assert (
        "4 new statements and 3 new shapes: 1 derivation"
        in headwater("import", "queries", early, late).stdout
    )
    assert headwater("unused").stdout.splitlines() == [
        "The history of shop (snowflake) is from 2026-03-01 10:00 to 2026-03-02 10:00 UTC",
        "  then has a gap, from 2026-03-02 10:00 to 2026-03-08 10:00 UTC",
        "  and goes on from 2026-03-08 10:00 to 2026-03-09 10:00 UTC",
        "Unused datasets: 2",
        "  shop.public.spare",
        "  shop.public.totals",
        "Unused columns of other datasets: 1",
        "  shop.public.orders: buyer_id",
        "Nothing reads these, but something may still write them.",
    ]
    assert (
        '"default","shop.public.orders","buyer_id","from 2026-03-09 00:00'
        in headwater("unused", "--since", "2026-03-09", "--format", "csv").stdout
    )
    assert "--namespace default" in headwater("import", "queries", late, "--namespace", "other").stderr
