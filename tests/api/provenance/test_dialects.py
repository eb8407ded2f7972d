"""Replaying SQL that another database ran. The stored values are those that MariaDB 10.11 and SQLite give."""

import pytest

from tests.api.provenance.shop import Shop, listed

TAGS = [
    {"id": 1, "name": "Rock", "n": 5, "price": 1.98, "day": "2026-01-04"},
    {"id": 2, "name": "rock", "n": 7, "price": 0.1, "day": "2026-01-05"},
    {"id": 3, "name": "Röck", "n": 2, "price": 0.2, "day": "2026-01-06"},
    {"id": 4, "name": "jazz", "n": 1, "price": 3, "day": "2026-01-07"},
]


async def replayed(hw, dialect, select, stored):
    await hw.sync("tags", TAGS)
    await hw.import_sql(f"CREATE TABLE result AS {select}", dialect=dialect)
    await hw.sync("result", [stored])
    return await Shop(hw, None).ask("result", {}, "v")


@pytest.mark.parametrize(
    ("dialect", "select", "stored", "rows"),
    [
        ("mysql", "SELECT max(n) AS v FROM tags WHERE name = 'rock'", {"v": 7}, "1 2 3"),
        ("mysql", "SELECT name, sum(n) AS v FROM tags GROUP BY name", {"name": "rock", "v": 14}, "1 2 3"),
        # With a binary collation.
        ("mysql", "SELECT name, sum(n) AS v FROM tags GROUP BY name", {"name": "rock", "v": 7}, "2"),
        ("mysql", "SELECT n / 3 AS v FROM tags WHERE id = 1", {"v": "1.6667"}, "1"),
        # With the collations C and en_US.
        ("postgres", "SELECT id AS v FROM tags ORDER BY name LIMIT 1", {"v": 1}, "1"),
        ("postgres", "SELECT id AS v FROM tags ORDER BY name LIMIT 1", {"v": 4}, "4"),
        ("postgres", "SELECT array_agg(id ORDER BY id) AS v FROM tags WHERE n > 2", {"v": "{1,2}"}, "1 2"),
        ("postgres", "SELECT json_agg(id ORDER BY n) AS v FROM tags WHERE n > 2", {"v": "[1, 2]"}, "1 2"),
        ("sqlite", "SELECT count(*) AS v FROM tags WHERE name LIKE '%ROCK%'", {"v": 2}, "1 2"),
        ("sqlite", "SELECT CAST(price AS INTEGER) AS v FROM tags WHERE id = 1", {"v": 1}, "1"),
        ("sqlite", "SELECT sum(price) AS v FROM tags WHERE price < 1", {"v": 0.30000000000000004}, "2 3"),
    ],
)
async def test_the_replay_follows_the_database_that_ran_the_sql(hw, dialect, select, stored, rows):
    answer = await replayed(hw, dialect, select, stored)
    assert (answer["replay"], listed(answer)) == ("VERIFIED", rows), answer["reason"]


@pytest.mark.parametrize(
    ("dialect", "value", "stored", "why"),
    [
        ("mysql", "weekday(day)", 1, "uses weekday(), of which no equal in DuckDB is known"),
        ("mysql", "length(name)", 5, "It has length(), which DuckDB may compute in another way"),
        ("sqlite", "upper(name)", "RöCK", "It has upper()"),
        ("postgres", "to_char(day, 'Month')", "January  ", "It has to_char()"),
    ],
)
async def test_a_difference_that_may_be_duckdbs_own_is_not_held_against_the_table(
    hw, dialect, value, stored, why
):
    answer = await replayed(hw, dialect, f"SELECT id, {value} AS v FROM tags", {"id": 3, "v": stored})
    assert answer["replay"] == "UNAVAILABLE" and why in answer["reason"]


async def test_a_number_from_the_middle_of_rows_that_tie_is_no_difference(hw):
    select = "SELECT id, row_number() OVER (ORDER BY n > 1) AS v FROM tags"
    answer = await replayed(hw, "postgres", select, {"id": 2, "v": 4})
    assert (answer["replay"], listed(answer)) == ("UNAVAILABLE", "2 (1 4)")


async def test_a_wrong_number_differs_where_no_rows_tie(hw):
    select = "SELECT id, row_number() OVER (ORDER BY n) AS v FROM tags"
    answer = await replayed(hw, "postgres", select, {"id": 2, "v": 1})
    assert (answer["replay"], answer["recomputed"]) == ("DIFFERS", 4), answer["reason"]


async def test_mysql_gets_its_own_rollup(hw):
    await hw.import_sql(
        "CREATE TABLE result AS SELECT name, sum(n) AS v FROM tags GROUP BY name WITH ROLLUP", dialect="mysql"
    )
    sql = (await Shop(hw, None).ask("result", {"name": None}, "v"))["inputs"][0]["sql"]
    assert "WITH ROLLUP" in sql and "ROLLUP (" not in sql


async def test_selects_stop_one_step_up_where_the_paths_to_the_roots_are_too_many(hw):
    steps = (
        f"CREATE TABLE t{n + 1} AS SELECT a.id, sum(a.v + b.v) AS v FROM t{n} a JOIN t{n} b ON a.id = b.id GROUP BY 1;"
        for n in range(9)
    )
    await hw.import_sql("CREATE TABLE t0 (id int, v int);" + "".join(steps))
    answer = await Shop(hw, None).ask("t9", {"id": 1}, "v")
    assert [rows["dataset"]["name"] for rows in answer["inputs"]] == ["t8"]
    assert "along too many paths" in answer["reason"]


@pytest.mark.parametrize(
    ("dialect", "select", "stored", "rows", "why"),
    [
        ("mysql", "SELECT max(n) AS v FROM tags WHERE name = 'rock'", 7, "1 2 3", "collation"),
        ("postgres", "SELECT min(id) AS v FROM tags WHERE name < 'S'", 1, "1 3", "collation"),
        (
            "duckdb",
            "SELECT n > 1 AS v FROM tags QUALIFY row_number() OVER (ORDER BY n > 1 DESC) = 1",
            True,
            "1",
            "tie",
        ),
    ],
)
async def test_rows_are_not_called_complete_if_others_give_the_same_value(
    hw, dialect, select, stored, rows, why
):
    answer = await replayed(hw, dialect, select, {"v": stored})
    assert (answer["replay"], listed(answer), answer["complete"]) == ("VERIFIED", rows, False)
    assert why in answer["reason"]


@pytest.mark.parametrize(
    ("dialect", "select", "stored", "rows"),
    [
        ("spark", "SELECT count(*) AS v FROM tags t LEFT ANTI JOIN tags u ON u.n > t.n", 1, "2 -tags"),
        ("spark", "SELECT t.id AS v FROM tags t LEFT SEMI JOIN tags u ON u.n * 7 = t.n", 2, "2 (4)"),
        ("duckdb", "SELECT product(n) AS v FROM tags WHERE n > 2", 35, "1 2"),
    ],
)
async def test_constructs_of_other_dialects_lead_to_their_rows(hw, dialect, select, stored, rows):
    answer = await replayed(hw, dialect, select, {"v": stored})
    assert (answer["replay"], listed(answer)) == ("VERIFIED", rows), answer["reason"]


async def test_the_padding_of_a_text_of_fixed_length_does_not_count(shop):
    await shop.run(
        """CREATE TABLE codes (id int, code char(4)); INSERT INTO codes VALUES (1, 'ab'), (2, 'ab'), (3, 'c')""",
        "codes",
    )
    await shop.run(
        "CREATE TABLE result AS SELECT code, max(id) AS v FROM codes WHERE code = 'ab' OR id = 2 GROUP BY 1",
        "result",
    )
    answer = await shop.ask("result", {})
    assert (answer["replay"], listed(answer)) == ("VERIFIED", "1 2")


async def test_a_day_that_depends_on_the_time_zone_is_in_doubt_and_other_columns_are_not(hw):
    await hw.sync("visits", [{"id": 1, "at": "2026-01-31T23:30:00Z", "n": 1}])
    await hw.import_sql("CREATE TABLE result AS SELECT id, at::date AS day, n FROM visits")
    await hw.sync("result", [{"id": 1, "day": "2026-02-01", "n": 2}])
    day, n = [await Shop(hw, None).ask("result", {"id": 1}, column) for column in ("day", "n")]
    assert (day["replay"], "session's zone" in day["reason"], n["replay"]) == ("UNAVAILABLE", True, "DIFFERS")
