import asyncio
import os
import random
from concurrent.futures import ThreadPoolExecutor

import asyncpg
import pytest

from headwater.sources.postgres_rows import table_batches
from headwater.writing.erasure.erasing import erase_object
from headwater.writing.syncs.reverting import revert
from headwater.writing.syncs.running import sync_source
from tests.sources.steps import rows, statuses, sync, until


def workspace(settings="key: id", table="orders"):
    return f"""
credentials: [{{name: shop, service: postgres, type: database, secret_env: SHOP_URL}}]
datasets: [{{name: orders, credential: shop, table: {table}, {settings}}}]
"""


async def test_values_of_every_type_arrive_exactly_and_become_objects(hw, shop):
    await shop.execute("""CREATE SCHEMA "Sales"; CREATE TYPE mood AS ENUM ('fine');
        CREATE TABLE "Sales"."Order ""x" (id bigint PRIMARY KEY, t text, price numeric, ratio real, at timestamptz,
            due date, tags text[], extra json, raw bytea, m mood, span int4range, took interval, gone text);
        INSERT INTO "Sales"."Order ""x" VALUES (9007199254740993, '007', 0.12345678901234567890123, 0.1,
            '2026-04-03 12:00+02', 'infinity', '{a,b}', '{"n": 1}', 'hi', 'fine', '[1,3)', '1 month', NULL)""")
    await hw.apply(
        workspace(table="""'"Sales"."Order ""x"'""")
        + """object_types:
  - name: Order
    primary_key: id
    properties: {id: integer, at: timestamp}
    projections: [{name: orders, dataset: orders, key_column: id, columns: {at: at}}]"""
    )
    assert await rows(hw) == [
        {"id": 9007199254740993, "t": "007", "price": "0.12345678901234567890123", "ratio": 0.1}
        | {"at": "2026-04-03T10:00:00+00:00", "due": "infinity", "tags": ["a", "b"], "extra": {"n": 1}}
        | {"raw": "\\x6869", "m": "fine", "span": "[1,3)", "took": "P1M", "gone": None}
    ]
    found = await hw.query("""{ object(type: "Order", key: "9007199254740993") { value(property: "at") }
        dataset(name: "orders") { credential { name } column(name: "tags") { dataType } } }""")
    assert found["object"]["value"] == "2026-04-03T10:00:00Z"
    assert found["dataset"] == {"credential": {"name": "shop"}, "column": {"dataType": "text[]"}}


async def test_apply_syncs_a_live_source_only_when_it_is_new_or_redefined(hw, shop):
    await shop.execute("""CREATE TABLE orders (id int); INSERT INTO orders VALUES (1), (2);
        CREATE VIEW big AS SELECT * FROM orders WHERE id > 1""")
    assert len((await hw.apply(workspace())).due) == 1
    assert not (await hw.apply(workspace("key: id, description: All"))).due
    await hw.apply(workspace(table="big"))
    assert await rows(hw) == [{"id": 2}]


async def test_rows_that_merely_moved_make_no_new_version(hw, shop):
    await shop.execute("CREATE TABLE orders (id int); INSERT INTO orders VALUES (1), (2)")
    await hw.apply(workspace())
    await shop.execute("UPDATE orders SET id = 1 WHERE id = 1")
    again = await sync(hw)
    assert (again["unchanged"], again["version"]) == (True, {"number": 1})


async def test_batches_stream_from_one_snapshot(shop):
    await shop.execute("CREATE TABLE orders AS SELECT generate_series(1, 6000) AS id")
    sizes = []
    async for batch in table_batches(os.environ["SHOP_URL"], "orders"):
        await shop.execute("DELETE FROM orders")
        sizes.append(len(batch.rows))
    assert sum(sizes) == 6000
    assert len(sizes) > 1


async def test_a_table_that_is_being_reloaded_is_not_read_as_empty(hw, shop):
    await shop.execute("CREATE TABLE orders AS SELECT 1 AS id")
    await hw.apply(workspace())
    async with shop.transaction():
        await shop.execute("TRUNCATE orders; INSERT INTO orders VALUES (2)")
        assert (await sync(hw, wait=0))["status"] == "IN_PROGRESS"
        await until(
            lambda: shop.fetchval(
                "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'orders'::regclass"
            ),
            1,
        )
    await until(lambda: statuses(hw), ["COMMITTED", "COMMITTED"])
    assert await rows(hw) == [{"id": 2}]


async def test_a_connection_lost_half_way_changes_neither_rows_nor_cursor(hw, shop):
    await shop.execute("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (0)")
    await hw.apply(workspace("key: id, sync: append, cursor: id"))
    await shop.execute("INSERT INTO orders SELECT generate_series(1, 6000)")

    async def cut():
        other = await asyncpg.connect(os.environ["SHOP_URL"])
        await other.execute("""SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND query LIKE 'FETCH%'""")
        await other.close()

    def on_rows(count, _):
        if count < 1000:
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, cut()).result()

    failed = (await sync_source(hw.writer, "orders", None, on_rows=on_rows)).run
    assert failed.status == "ABORTED"
    assert "source database" in failed.error
    assert await rows(hw) == [{"id": 0}]
    assert (await sync(hw))["rowCount"] == 6000


async def test_a_cursor_updates_only_what_changed_and_misses_no_tie(hw, shop):
    await shop.execute("""CREATE TABLE orders (id int PRIMARY KEY, state text, at date);
        INSERT INTO orders VALUES (1, 'new', '2020-01-01'), (2, 'new', '2020-01-02'), (3, 'new', '2020-01-02'),
            (4, 'new', NULL), (5, 'typo', '2999-01-01')""")
    await hw.apply(workspace("key: id, sync: update, cursor: at"))
    assert (await sync(hw))["unchanged"]
    await shop.execute("""UPDATE orders SET state = 'paid' WHERE id IN (2, 4);
        INSERT INTO orders VALUES (6, 'new', '2020-01-02')""")
    assert (await sync(hw))["rowCount"] == 3
    states = {row["id"]: row["state"] for row in await rows(hw)}
    assert states == {1: "new", 2: "paid", 3: "new", 4: "paid", 5: "typo", 6: "new"}

    await shop.execute("ALTER TABLE orders ADD paid bool DEFAULT true; DELETE FROM orders WHERE id = 3")
    assert (await sync(hw))["rowCount"] == 5
    assert len(await rows(hw)) == 6
    assert (await sync(hw, how="SNAPSHOT"))["rowCount"] == 5
    assert (await sync(hw))["unchanged"]


async def test_appends_end_with_every_source_row_once_despite_ties_twins_and_late_rows(hw, shop):
    await shop.execute("CREATE TABLE orders (tick int, kind int)")
    await hw.apply(workspace("sync: append, cursor: tick, overlap: 2"))
    chance, tick, written = random.Random(4), 5, []
    for _ in range(15):
        tick += chance.choice([0, 0, 1, 3])
        new = [(tick - chance.choice([0, 0, 2]), chance.randrange(2)) for _ in range(chance.randrange(3))]
        written += new
        await shop.executemany("INSERT INTO orders VALUES ($1, $2)", new)
        assert (await sync(hw))["rowCount"] == len(new)
    assert sorted((row["tick"], row["kind"]) for row in await rows(hw)) == sorted(written)


async def test_after_a_revert_the_cursor_skips_no_row_and_repeats_none(hw, shop):
    await shop.execute("CREATE TABLE orders AS SELECT 1 AS id")
    await hw.apply(workspace("key: id, sync: update, cursor: id"))
    await shop.execute("INSERT INTO orders VALUES (2), (3)")
    await sync(hw)
    await revert(hw.writer, "orders", None, 1)
    await sync(hw)
    assert await rows(hw) == [{"id": 1}, {"id": 2}, {"id": 3}]

    await hw.query("""mutation { defineDataset(input: {
      name: "orders", credential: "shop", table: "orders", sync: APPEND, cursor: "id"}) { id } }""")
    assert "--type snapshot" in (await revert(hw.writer, "orders", None, 1)).run.notices[0]
    assert "--type snapshot" in (await sync(hw))["error"]


async def test_an_erasure_leaves_no_key_in_the_cursor_and_repeats_no_row(hw, shop):
    await shop.execute("CREATE TABLE orders AS SELECT generate_series(1, 3) AS id")
    order = """object_types: [{name: Order, primary_key: id, properties: {id: integer},
                     projections: [{name: o, dataset: orders, key_column: id}]}]"""
    await hw.apply(workspace("key: id, sync: update, cursor: id") + order)
    await erase_object(hw.writer, "Order", "1")
    await sync(hw)
    assert await rows(hw) == [{"id": 1}, {"id": 2}, {"id": 3}]

    await hw.apply(workspace("key: id, sync: append, cursor: id") + order)
    await erase_object(hw.writer, "Order", "1")
    assert (await sync(hw))["unchanged"]
    assert await rows(hw) == [{"id": 2}, {"id": 3}]
    assert "--type snapshot" in (await erase_object(hw.writer, "Order", "3")).unreached[0].message
    assert "--type snapshot" in (await sync(hw))["error"]


async def test_an_append_refuses_to_repeat_rows_that_came_another_way(hw, shop):
    await shop.execute("CREATE TABLE orders AS SELECT 1 AS id")
    await hw.apply(workspace("sync: append, cursor: id"))
    await hw.sync("orders", [{"id": 1}])
    assert "--type snapshot" in (await sync(hw))["error"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("ALTER TABLE orders RENAME TO orders2", "no table or view orders. Did you mean 'orders2'?"),
        ("ALTER TABLE orders RENAME id TO ids", "no column 'id', which is the dataset's `cursor`"),
        ("DROP TABLE orders; CREATE VIEW orders AS SELECT 'private'::text::int AS id", "SQLSTATE 22P02"),
    ],
)
async def test_a_source_that_changed_under_its_definition_aborts_with_the_cause(hw, shop, change, said):
    await shop.execute("CREATE TABLE orders AS SELECT 1 AS id")
    await hw.apply(workspace("key: id, sync: update, cursor: id"))
    await shop.execute(change)
    error = (await sync(hw))["error"]
    assert said in error
    assert "private" not in error
    assert await rows(hw) == [{"id": 1}]


async def test_no_part_of_a_bad_url_reaches_the_error(hw, shop, monkeypatch):
    await shop.execute("CREATE TABLE orders AS SELECT 1 AS id")
    await hw.apply(workspace())
    for url, said in [
        (os.environ["SHOP_URL"].replace("/shop_", "/hunter2_"), "no such database"),
        ("hunter2", "malformed"),
        (os.environ["SHOP_URL"] + "&hunter2", "Cannot connect"),
        ("", "SHOP_URL is not set"),
    ]:
        monkeypatch.setenv("SHOP_URL", url)
        error = (await sync(hw))["error"]
        assert said in error
        assert "hunter2" not in error
