import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest

from headwater.formats.query_history.files import open_history
from headwater.importers.queries.importing import import_queries
from headwater.model.errors import HeadwaterError
from headwater.model.usage.history import Execution
from tests.importers.queries.histories import (
    SHOP,
    as_csv,
    edges,
    import_text,
    left_out,
    reads,
    snowflake_row,
    unused,
    usage,
)

ORDERS = "shop.public.orders"


def executions(path):
    with open_history(path, None, None, lambda text, name: iter(text)) as file:
        return [row for row in file.rows if isinstance(row, Execution)]


def test_every_way_to_save_an_export_gives_the_same_statements(tmp_path):
    rows = [
        snowflake_row('SELECT "Größe",\n 1 FROM t -- LOG:  x'),
        snowflake_row("SELECT 2", EXECUTION_STATUS="FAIL"),
        snowflake_row("SELECT 3", EXECUTION_STATUS="RUNNING"),
    ]
    lower = [{name.lower(): value for name, value in row.items()} for row in rows]
    files = {
        "a.csv": as_csv(rows).encode(),
        "b.csv.gz": gzip.compress(as_csv(lower).encode("utf-8-sig")),
        "c.json": json.dumps(rows, indent=1).encode(),
        "d.json": "\n".join(map(json.dumps, lower)).encode(),
        "e.txt": as_csv(rows).encode("utf-16"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "f.parquet")
    ((only,),) = {tuple(executions(path)) for path in tmp_path.iterdir()}
    assert (only.sql, only.user, only.database, only.at.hour) == (
        rows[0]["QUERY_TEXT"],
        "ANALYST",
        "SHOP",
        10,
    )


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-01 11:00:00.000 +0100",
        "2026-03-01 10:00:00 UTC",
        "2026-03-01T10:00:00Z",
        1772359200,
        1772359200000,
    ],
)
def test_times_are_read_as_each_export_writes_them(tmp_path, time):
    (path := tmp_path / "a.csv").write_text(as_csv([snowflake_row("SELECT 1", START_TIME=time)]))
    assert executions(path)[0].at.isoformat() == "2026-03-01T10:00:00+00:00"


def test_a_logs_zone_is_told_from_its_session_id(tmp_path):
    entry = {"timestamp": "2026-03-01 15:30:01.000 IST", "session_id": f"{1772359200:x}.1f", "line_num": 1}
    entry |= {
        "session_start": "2026-03-01 15:30:00 IST",
        "error_severity": "LOG",
        "message": "statement: TABLE t",
    }
    (path := tmp_path / "a.json").write_text(json.dumps(entry) + '\n{"timestamp": "2026-03-0')
    assert [row.at.isoformat() for row in executions(path)] == ["2026-03-01T10:00:01+00:00"]


def job(job_id, sql, **more):
    result = {"project_id": "shop", "dataset_id": "_c0ffee", "table_id": "anon1"}
    row = {"creation_time": "2026-03-01 10:00:00.5 UTC", "project_id": "shop", "user_email": "a@example.com"}
    row |= {"job_id": job_id, "job_type": "QUERY", "statement_type": "SELECT", "query": sql, "state": "DONE"}
    return row | {"error_result": None, "destination_table": result, "referenced_tables": []} | more


@pytest.mark.parametrize("as_json", [True, False])
async def test_bigquery_jobs_count_once_and_a_destination_is_written(hw, as_json):
    await hw.import_sql(SHOP)
    totals, spare = (
        {"project_id": "shop", "dataset_id": "public", "table_id": t} for t in ("totals", "spare")
    )
    script = (
        "CREATE TEMP TABLE x AS SELECT total FROM public.orders; INSERT public.totals (total) SELECT * FROM x"
    )
    jobs = [
        job("1", script, statement_type="SCRIPT"),
        *(
            job(f"1_{n}", sql, parent_job_id="1", statement_type="")
            for n, sql in enumerate(script.split(";"))
        ),
        job("2", "SELECT buyer_id FROM `shop.public.orders`", destination_table=totals),
        job("3", "SELECT note FROM public.orders", error_result={"reason": "stopped"}),
        job("4", "SELECT note FROM public.orders", state="RUNNING"),
        job("5", None, job_type="LOAD", destination_table=totals),
        job("6", "SELECT 1 FROM public.some_view", referenced_tables=[spare]),
    ]
    flat = [
        {k: json.dumps({k: v}) if isinstance(v, dict | list) else v for k, v in row.items()} for row in jobs
    ]
    await import_text(hw, "jobs", "\n".join(map(json.dumps, jobs)) if as_json else as_csv(flat))
    assert await reads(hw, ORDERS) == {None: 2, "total": 1, "buyer_id": 1}
    assert await edges(hw) == {
        "orders > totals",
        "orders.total > totals.total",
        "orders.buyer_id > totals.buyer_id",
    }
    assert {"buyers", "totals"} == {name for name in await unused(hw) if "." not in name}
    assert "some_view" in str(await hw.one("{ unused { undefined { name } } }"))


async def test_databricks_table_and_api_give_one_history(hw):
    await hw.import_sql(SHOP)
    row = {
        "statement_id": "a",
        "session_id": "s",
        "execution_status": "FINISHED",
        "executed_by": "a@example.com",
    }
    row |= {
        "statement_text": 'SELECT id FROM orders WHERE note = "x"',
        "start_time": "2026-03-01T10:00:00.000+00:00",
    }
    await import_text(hw, "a.csv", as_csv([row, row | {"statement_id": "b", "execution_status": "CANCELED"}]))
    call = {
        "query_id": "a",
        "status": "FINISHED",
        "user_name": "b@example.com",
        "query_text": row["statement_text"],
    }
    calls = [call | {"query_id": key, "query_start_time_ms": 1772359200000} for key in "ac"]
    await import_text(hw, "b.json", json.dumps({"has_next_page": False, "res": calls}))
    assert await reads(hw, ORDERS) == {None: 2, "id": 2, "note": 2}
    assert (await usage(hw, ORDERS))[None]["readers"] == 2
    assert "spare" in await unused(hw)

    await import_text(hw, "c.csv", as_csv([row | {"statement_id": "d", "statement_text": "<REDACTED>"}]))
    assert await unused(hw) == set()
    assert (await left_out(hw))["UNREADABLE_STATEMENT"][0] == 3


async def test_counters_rise_and_start_again_only_where_the_export_says_so(hw):
    await hw.import_sql(SHOP)

    async def snapshot(calls, since="2026-03-01 00:00:00+00", **more):
        row = {"userid": 10, "dbid": 5, "queryid": -3, "query": "SELECT id FROM orders WHERE id = $1"}
        await import_text(
            hw, "s.csv", as_csv([row | {"calls": calls, "stats_since": since} | more]), database="shop"
        )
        return (await reads(hw, ORDERS))[None]

    assert [await snapshot(calls) for calls in (5, 9, 7)] == [5, 9, 9]
    assert await snapshot(2, "2026-03-05 00:00:00+00") == 11
    assert "spare" in await unused(hw)
    assert await snapshot(2**40, dealloc=3) == 2**31 - 1
    found = await hw.one('{ dataset(name: "shop.public.orders") { usage { allReads lastReadAt complete } } }')
    assert found["usage"] == {"allReads": 2**40 + 2, "lastReadAt": None, "complete": False}
    assert await unused(hw) == set()


async def test_plain_sql_counts_a_text_as_often_as_one_file_has_it(hw):
    await hw.import_sql(SHOP)
    one, two = (f"SELECT id FROM orders WHERE id = {number};\n" for number in (1, 2))
    await import_text(hw, "a.sql", one * 2)
    await import_text(hw, "b.log", one * 3 + two)
    await import_text(hw, "c.txt", (two + one).replace(";", ""))
    assert await reads(hw, ORDERS) == {None: 4, "id": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,age\nx,3\n", "no query history"),
        (as_csv([snowflake_row("SELECT 1", START_TIME="01/02/2026 10:00")]), "Line 2 of .* has the time"),
        ("2026-03-01 10:00:00.000 UTC [7] LOG:  statement: SELECT 1\n", "csvlog or jsonlog"),
        ('{"timestamp":"x","error_severity":"LOG"}\nbroken\n{}\n', "Line 2 of .* not an entry"),
        (as_csv([snowflake_row("SELECT 1", EXECUTION_STATUS="OK")]), "status 'OK'"),
        (None, "There is no file"),
    ],
)
async def test_a_bad_file_is_refused_and_nothing_is_stored(hw, text, message):
    bad = hw.folder / "bad" if text is None else hw.write("bad", text)
    with pytest.raises(HeadwaterError, match=message):
        await import_queries(hw.writer, [hw.write("good.sql", "SELECT a FROM t"), bad])
    assert await hw.one("{ unused { periods { source } } }") == {"periods": []}
