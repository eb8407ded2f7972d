import pytest

from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
from headwater.model.lineage.reports import Capture, Derivation, Report
from headwater.writing.lineage.external_reports import record_reports
from tests.importers.queries.histories import (
    SHOP,
    dataset_names,
    edges,
    import_snowflake,
    import_text,
    left_out,
    reads,
    snowflake_row,
    unused,
    usage,
)
from tests.writing.openlineage.events import send

READ = "SELECT id, buyer_id, total FROM orders"
ALL = {"orders.note", "buyers", "totals", "spare"}


@pytest.fixture
async def shop(hw):
    await hw.import_sql(SHOP)
    await import_snowflake(hw, READ)
    return hw


async def test_only_what_a_history_covers_has_a_usage_or_is_unused(shop):
    await shop.import_sql("CREATE TABLE hr.public.staff (id int); CREATE TABLE loose (id int)", "others")
    assert await usage(shop, "hr.public.staff") == await usage(shop, "loose") == {None: None, "id": None}
    assert await unused(shop) == ALL
    assert await left_out(shop) == {"NOT_COVERED": (2, 0)}


@pytest.mark.parametrize(
    ("sql", "kept"),
    [
        ("SELECT * FROM orders", {"orders.note"}),
        ("SELECT id FROM (SELECT * FROM orders)", {"orders.note"}),
        ("SELECT gone FROM orders", {"orders.note"}),
        ("SELECT ] FROM buyers JOIN orders", {"orders.note", "buyers"}),
        ("CREATE PROCEDURE p() RETURNS int LANGUAGE SQL AS $$ BEGIN SELECT id FROM spare; END $$", {"spare"}),
        ("COPY INTO spare FROM 's3://x/y'", {"spare"}),
        ("ALTER TABLE earlier RENAME TO spare", {"spare"}),
        ("INSERT INTO spare VALUES (1), (2), ('" + "x" * 100_000, set()),
        ("SELECT 1 FROM orders WHERE id IN (" + "1, " * 40_000, ALL),
        ("", ALL),
        ("DECLARE q VARCHAR DEFAULT 'SELECT id FROM spare'; BEGIN EXECUTE IMMEDIATE :q; END", ALL),
        ("EXECUTE IMMEDIATE 'DROP TABLE old'", set()),
        ("EXECUTE IMMEDIATE $text", ALL),
        ("SELECT * FROM IDENTIFIER($name)", ALL),
        ("SELECT * FROM TABLE($name)", ALL),
        ("SELECT * FROM IDENTIFIER(?)", ALL),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else len(value),
)
async def test_what_a_statement_may_read_is_not_listed(shop, sql, kept):
    await import_snowflake(shop, snowflake_row(sql))
    assert await unused(shop) == ALL - kept


async def test_what_the_graph_may_read_is_not_listed(shop):
    await shop.import_sql(
        """ALTER TABLE shop.public.totals ADD FOREIGN KEY (buyer_id) REFERENCES shop.public.buyers (id);
        CREATE VIEW mirror AS SELECT mirror_of('shop.public.spare') AS copy""",
        "more",
    )
    board = AssetName(AssetKind.DASHBOARD, "default", "sales")
    step = Derivation(Capture.DASHBOARD, "bi", board, (dataset_name("public.orders"),))
    await record_reports(shop.writer, [Report("bi", derivations=(step,))])
    assert await unused(shop) == {"totals", "buyers.name", "buyers.phone"}
    assert (await left_out(shop))["BLIND_SPOT"] == (1, 1)


async def test_a_procedure_may_read_anything_until_it_is_imported(hw):
    await hw.import_sql(SHOP)
    history = f"{READ}; CALL tidy(1)"
    await import_text(hw, "a.sql", history)
    assert await unused(hw) == set()
    await hw.import_sql(
        "CREATE PROCEDURE tidy(n int) LANGUAGE sql AS $$ INSERT INTO shop.public.totals SELECT id, id "
        "FROM shop.public.spare $$",
        "tidy",
    )
    await import_text(hw, "a.sql", history)
    assert await unused(hw) >= {"orders.note", "buyers"}
    assert "spare" not in await unused(hw)


async def test_a_name_without_a_known_schema_keeps_its_namesakes_off_the_list(hw):
    await hw.import_sql("".join(f"CREATE TABLE {at}.t (a int);" for at in ("x.public", "x.old", "y.public")))
    await import_text(hw, "x.sql", "SELECT a FROM t", "postgres", database="x")
    await import_text(hw, "y.sql", "SELECT 1", "postgres", database="y")
    assert (await hw.one("{ unused { nodes { dataset { name } } } }"))["nodes"] == [
        {"dataset": {"name": "y.public.t"}}
    ]
    assert not (await usage(hw, "x.old.t"))[None]["complete"]


async def test_reading_a_view_reads_what_it_reads(shop):
    await shop.import_sql(
        """CREATE VIEW shop.public.named AS SELECT name, phone FROM shop.public.buyers WHERE id > 0;
        CREATE VIEW shop.public.outer_one AS SELECT * FROM shop.public.named""",
        "views",
    )
    await import_snowflake(
        shop, "SELECT name FROM outer_one", "SELECT b.name FROM named JOIN buyers b USING (name)"
    )
    assert await reads(shop, "shop.public.buyers") == {None: 2, "id": 2, "name": 2}
    assert (await usage(shop, "shop.public.buyers"))[None]["directReads"] == 1
    assert await unused(shop) == ALL - {"buyers"} | {"outer_one.phone"}


async def test_since_leaves_out_older_statements(shop):
    await import_snowflake(shop, snowflake_row("", 2), snowflake_row("SELECT * FROM buyers", 9))
    assert await unused(shop) == set()
    assert await unused(shop, since="2026-03-03T00:00:00Z") == {"orders", "totals", "spare"}
    assert await unused(shop, since="2026-04-01T00:00:00Z") == set()


async def test_grants_hide_datasets_and_users_but_no_reader(shop):
    await shop.import_sql("CREATE VIEW secret AS SELECT id FROM shop.public.spare", "secret")
    await shop.apply('groups: [{name: g, members: [clerk], view: {datasets: ["*.orders", "*.spare"]}}]')
    clerk = await shop.as_member("clerk")
    assert await unused(clerk) == {"orders.note"}
    assert await left_out(clerk) == {"HAS_DEPENDENTS": (1, 1)}
    asked = """{ dataset(name: "shop.public.orders") { usage { readers topReaders { name reads } } }
      unused { totalCount unreadable { sql } } }"""
    assert await clerk.query(asked) == {
        "dataset": {"usage": {"readers": 1, "topReaders": None}},
        "unused": {"totalCount": 1, "unreadable": None},
    }
    assert (await shop.query(asked))["dataset"]["usage"]["topReaders"] == [{"name": "ANALYST", "reads": 1}]
    stranger = await shop.as_member("stranger")
    assert await stranger.one("{ unused { periods { database } totalCount } }") == {
        "periods": [],
        "totalCount": 0,
    }


async def test_pages_follow_each_other_and_usage_is_batched(shop):
    asked = "query ($after: String) { unused(first: 3, after: $after) { edges { cursor } pageInfo { endCursor } } }"
    first = await shop.one(asked)
    second = await shop.one(asked, after=first["pageInfo"]["endCursor"])
    assert len({edge["cursor"] for page in (first, second) for edge in page["edges"]}) == len(ALL)
    nested = (
        "query ($n: Int!) { datasets(first: $n) { nodes { usage { reads } columns { usage { reads } } } } }"
    )
    assert await shop.statements(nested, n=1) == await shop.statements(nested, n=4)


async def test_a_job_that_reports_events_reads_too(shop):
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2026-03-01T10:00:00Z",
        "producer": "https://example.com/scheduler",
        "run": {"runId": "0195528a-0000-7000-8000-000000000001"},
        "job": {"namespace": "scheduler", "name": "mail"},
        "inputs": [{"namespace": "default", "name": f"shop.public.{name}"} for name in ("spare", "orders")],
    }
    await send(shop, event)
    assert await unused(shop) == {"buyers", "totals"}


async def test_a_dataset_that_is_stored_after_the_history_is_not_listed_until_the_next_import(shop):
    await shop.import_sql("CREATE TABLE shop.public.fresh (id int)", "later")
    assert await unused(shop) == ALL
    await import_snowflake(shop, snowflake_row(READ, day=2))
    assert await unused(shop) == ALL | {"fresh"}


async def test_swapped_tables_may_each_have_been_read_under_the_other_name(shop):
    await import_snowflake(shop, "ALTER TABLE spare SWAP WITH totals")
    assert await unused(shop) == ALL - {"spare", "totals"}


@pytest.mark.parametrize(
    "statement", ["CALL run_for(1)", "CALL nightly()", "SELECT sum_of('spare')", "SELECT * FROM summed"]
)
async def test_what_uses_a_routine_that_builds_its_sql_may_read_anything(hw, statement):
    await hw.import_sql(
        """CREATE TABLE spare (id int);
        CREATE PROCEDURE run_for(y int) LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('SELECT 1 FROM t_%s', y); END $$;
        CREATE PROCEDURE nightly() LANGUAGE plpgsql AS $$ BEGIN CALL run_for(1); END $$;
        CREATE FUNCTION sum_of(t text) RETURNS int LANGUAGE plpgsql AS $$
          DECLARE n int; BEGIN EXECUTE 'SELECT sum(id) FROM ' || t INTO n; RETURN n; END $$;
        CREATE VIEW summed AS SELECT sum_of('sp' || 'are') AS n"""
    )
    await import_text(hw, "first.sql", "SELECT id FROM other;", "postgres")
    assert "spare" in await unused(hw)
    await import_text(hw, "second.sql", f"{statement};", "postgres")
    assert await unused(hw) == set()


async def test_what_is_read_without_a_statement_of_its_own_has_no_complete_count(hw):
    await hw.import_sql(
        """CREATE TABLE whole (day int) PARTITION BY LIST (day); CREATE TABLE part PARTITION OF whole DEFAULT;
        CREATE TABLE rate (n int, other int); CREATE TABLE log (n int); CREATE TABLE allowed (day int);
        CREATE PROCEDURE p() LANGUAGE sql AS $$ INSERT INTO log SELECT n FROM rate $$;
        CREATE POLICY mine ON log USING (n IN (SELECT day FROM allowed))"""
    )
    await import_text(hw, "history.sql", "SELECT day FROM whole; CALL p();", "postgres")
    complete = {
        name: (await usage(hw, name))[None]["complete"] for name in ("whole", "part", "rate", "allowed")
    }
    assert complete == {"whole": True, "part": False, "rate": False, "allowed": False}
    assert (await usage(hw, "rate"))["other"]["complete"]


async def test_a_review_says_that_the_history_reads_what_it_drops(shop):
    found = await shop.one(
        '{ dataset(name: "shop.public.orders") { columns { whatIf(change: DROP) { notices } } } }'
    )
    *_, total, note = (column["whatIf"]["notices"] for column in found["columns"])
    assert total[0].startswith(
        "The query history has 1 read of shop.public.orders.total, last on 2026-03-01."
    )
    assert note == []


async def test_a_truncated_temporary_table_forgets_its_inputs_and_dbt_leaves_no_scratch_table(shop):
    await import_snowflake(
        shop,
        "CREATE TEMP TABLE t AS SELECT id FROM orders",
        "INSERT INTO t SELECT id FROM buyers",
        "TRUNCATE TABLE t",
        "INSERT INTO t SELECT id FROM buyers",
        "INSERT INTO spare SELECT id FROM t",
        "CREATE TABLE model__dbt_tmp AS SELECT id FROM orders",
    )
    assert await edges(shop) == {"buyers > spare", "buyers.id > spare.id"}
    assert not any("dbt_tmp" in name for name in await dataset_names(shop))
