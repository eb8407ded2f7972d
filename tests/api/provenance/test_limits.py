"""What a replay may cost, and that it is loaded once, batched and paged."""

import asyncio
from dataclasses import replace

import duckdb
import pytest

from headwater.replay.sandbox import Sandbox
from headwater.store.provenance import cells
from tests.api.provenance.shop import listed
from tests.harness import Headwater

TOTALS = """CREATE TABLE totals AS SELECT customer AS id, sum(amount) AS total, max(day) AS last FROM orders GROUP BY 1;
CREATE TABLE doubled AS SELECT id, total * 2 AS total FROM totals"""


def limited(hw, **settings):
    return Headwater(replace(hw.writer, settings=hw.writer.settings.model_copy(update=settings)), hw.folder)


async def test_a_second_question_on_the_same_versions_loads_nothing(shop, monkeypatch):
    await shop.run(TOTALS, "totals")
    loaded, chunk = [], cells.chunk
    monkeypatch.setattr(cells, "chunk", lambda *given: loaded.append(given[1].number) or chunk(*given))
    monkeypatch.setattr(cells, "_CHUNK_ROWS", 4)
    assert listed(await shop.ask("totals", {"id": 1}, "total")) == "11 12 13"
    assert loaded == [1, 1, 1]
    assert listed(await shop.ask("totals", {"id": 3}, "last")) == "15"
    assert loaded == [1, 1, 1]
    await shop.hw.sync("orders", [{"id": 17, "customer": 3, "amount": 1, "day": "2026-01-01"}], "APPEND")
    await shop.sync("totals")
    assert listed(await shop.ask("totals", {"id": 3}, "last")) == "15 17"
    assert set(loaded[3:]) == {2}


async def test_many_values_take_as_many_statements_as_one(shop):
    await shop.run(TOTALS, "totals", "doubled")
    document = """query($first: Int!) { dataset(name: "doubled") { version { rows(first: $first) { nodes {
      inputRows(column: "total") { inputs { sql dataset { name } rows { nodes { data } } } } } } } } }"""
    await shop.hw.query(document, first=1)
    assert await shop.hw.statements(document, first=4) == await shop.hw.statements(document, first=1)


async def test_rows_are_paged(shop):
    await shop.run("CREATE TABLE whole AS SELECT sum(amount) AS total FROM orders", "whole")
    document = """query($after: String) { dataset(name: "whole") { inputRows(key: {}) { inputs {
      rows(first: 4, after: $after) { totalCount pageInfo { hasNextPage endCursor } nodes { data } } } } } }"""
    pages, after = [], None
    for _ in range(2):
        rows = (await shop.hw.one(document, after=after))["inputRows"]["inputs"][0]["rows"]
        pages.append(
            (
                [row["data"]["id"] for row in rows["nodes"]],
                rows["pageInfo"]["hasNextPage"],
                rows["totalCount"],
            )
        )
        after = rows["pageInfo"]["endCursor"]
    assert pages == [([11, 12, 13, 14], True, 6), ([15, 16], False, 6)]


async def test_a_review_and_a_replay_in_one_request_both_answer(shop):
    await shop.run(TOTALS, "totals")
    found = await shop.hw.one(
        """{ dataset(name: "totals") {
          inputRows(key: {id: 1}) { replay } column(name: "total") { whatIf(change: DROP) { verdict } } } }"""
    )
    assert (found["inputRows"]["replay"], found["column"]["whatIf"]["verdict"]) == ("VERIFIED", "BREAKS")


@pytest.mark.parametrize(
    ("value", "limits", "named"),
    [
        (
            "(SELECT sum(n % id) FROM generate_series(1, 100000000000) n)",
            {"replay_seconds": 3},
            "REPLAY_SECONDS",
        ),
        ("length(repeat(state, 900000000))", {"replay_memory_bytes": 2**29}, "REPLAY_MEMORY_BYTES"),
        ("amount", {"replay_max_rows": 5}, "REPLAY_MAX_ROWS"),
    ],
)
async def test_a_replay_past_a_limit_is_unavailable_and_the_next_one_works(shop, value, limits, named):
    await shop.hw.import_sql(f"CREATE TABLE costly AS SELECT id, {value} AS v FROM orders")
    await shop.hw.sync("costly", [{"id": 11, "v": 1}])
    answer = await shop.ask("costly", {"id": 11}, "v", hw=limited(shop.hw, **limits))
    assert answer["replay"] == "UNAVAILABLE" and f"HEADWATER_{named}" in answer["reason"]
    await shop.run(TOTALS, "totals")
    assert (await shop.ask("totals", {"id": 1}, "total"))["replay"] == "VERIFIED"


async def test_a_replay_that_does_not_end_leaves_room_for_another(shop):
    endless = "(SELECT sum(n % id) FROM generate_series(1, 100000000000) n)"
    await shop.hw.import_sql(f"CREATE TABLE costly AS SELECT id, {endless} AS v FROM orders")
    await shop.hw.sync("costly", [{"id": 11, "v": 1}])
    await shop.run(TOTALS, "totals")
    slow = asyncio.create_task(shop.ask("costly", {"id": 11}, "v"))
    await asyncio.sleep(0.5)
    assert (await shop.ask("totals", {"id": 1}, "total"))["replay"] == "VERIFIED"
    assert slow.cancel()
    await asyncio.wait([slow])


async def test_sql_that_reads_a_file_is_not_run(hw):
    secret = hw.write("secret.csv", "id,word\n1,canary\n")
    await hw.sync("things", [{"id": 1}])
    sql = f"CREATE TABLE read AS SELECT id, (SELECT max(word) FROM read_csv('{secret}')) AS word FROM things"
    await hw.import_sql(sql, dialect="duckdb")
    await hw.sync("read", [{"id": 1, "word": "other"}])
    found = await hw.one('{ dataset(name: "read") { inputRows(key: {id: 1}) { replay reason recomputed } } }')
    assert found["inputRows"]["replay"] == "UNAVAILABLE" and "canary" not in str(found)


def test_the_sandbox_has_no_files_and_cannot_be_opened_up(tmp_path):
    (tmp_path / "secret.csv").write_text("word\ncanary\n")
    database = Sandbox(2**29).database
    for statement in (
        f"SELECT * FROM read_csv('{tmp_path}/secret.csv')",
        f"COPY (SELECT 1) TO '{tmp_path}/written.csv'",
        f"ATTACH '{tmp_path}/other.db'",
        "LOAD httpfs",
        "SET enable_external_access = true",
    ):
        with pytest.raises((duckdb.PermissionException, duckdb.InvalidInputException)):
            database.execute(statement)
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]


@pytest.mark.parametrize(
    ("key", "column", "message"),
    [
        ([1], None, "`key` must be an object"),
        ({"id": "\0"}, None, "NUL"),
        ({"di": 1}, None, "has no column 'di'"),
        ({"id": 1}, "totl", "Did you mean 'total'?"),
        ({"id": 99}, None, "No row of totals has this key"),
        ({}, None, "Several rows of totals have this key"),
    ],
)
async def test_a_bad_key_or_column_is_an_error_that_says_why(shop, key, column, message):
    await shop.run(TOTALS, "totals")
    document = """query($key: JSON!, $column: String) {
      dataset(name: "totals") { inputRows(key: $key, column: $column) { replay } } }"""
    assert message in (await shop.hw.error(document, key=key, column=column))["message"]
