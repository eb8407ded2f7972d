import pytest

from headwater.analysis.scripts.analyzer import analyze_script
from headwater.model.lineage.expressions import CUT, MAX_EXPRESSIONS, MAX_LENGTH
from headwater.model.lineage.sql import Script
from tests.analysis.scoring import catalog_of
from tests.harness import column_names

CATALOG = catalog_of({name: {"id": "int", "kg": "int", "g": "int"} for name in ("a", "b", "t")})
TABLES = "CREATE TABLE o (id int, cust int, kg int, paid bool); CREATE TABLE t (id int, kg int);"


def analysed(sql):
    analysis = analyze_script(Script("case.sql", sql, "postgres"), CATALOG)
    assert not analysis.problems
    return analysis


def expressions(sql):
    return list(analysed(sql).statements[-1].columns[-1].expressions)


async def column(hw, dataset, name):
    found = await hw.one(
        """query($dataset: String!, $name: String!) { dataset(name: $dataset) { column(name: $name) {
          upstream { nodes { source { name } flows expression expressions } }
          countedRows { dataset { name } expressions }
          origins { complete columns { name dataset { name } } } } } }""",
        dataset=dataset,
        name=name,
    )
    return found["column"] | {"edges": {e["source"]["name"]: e for e in found["column"]["upstream"]["nodes"]}}


DOUBLED = "WITH c AS (SELECT id, kg * 2 AS doubled, g AS grams FROM a) "


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT kg FROM a", []),
        (DOUBLED + "SELECT grams FROM c", []),
        (DOUBLED + "SELECT sum(doubled) FROM c", ["sum(kg * 2)"]),
        (DOUBLED + "SELECT 1 / c.doubled + grams FROM c", ["1 / (kg * 2) + g"]),
        (DOUBLED + "SELECT doubled::text FROM c", ["(kg * 2)::text"]),
        (DOUBLED + "SELECT 'doubled' || abs(doubled) FROM c", ["'doubled' || abs(kg * 2)"]),
        (DOUBLED + ", d AS (SELECT * FROM c) SELECT doubled AS x FROM d", ["kg * 2"]),
        (DOUBLED + "SELECT (SELECT max(doubled) FROM c) FROM b", ["(SELECT max(kg * 2) FROM c)"]),
        ("SELECT -y FROM (SELECT abs(x) AS y FROM (SELECT kg - 1 AS x FROM a) i) o", ["-abs(kg - 1)"]),
        ("SELECT sum(z) FROM (SELECT * FROM a) s (x, y, z)", ["sum(g)"]),
        ("SELECT kg FROM a UNION SELECT g / 1000 FROM b UNION SELECT 0", ["kg", "g / 1000", "0"]),
        ("SELECT * FROM a UNION ALL SELECT 1, 2, kg * 1000 FROM b", ["g", "kg * 1000"]),
        (
            "SELECT x + y FROM (SELECT a.kg AS x, a.g AS y FROM a UNION ALL SELECT b.kg, 0 FROM b) u",
            ["a.kg + a.g", "b.kg + 0"],
        ),
        ("SELECT kg * x FROM a, (VALUES (1), (2)) v (x)", ["kg * x"]),
        (
            "WITH RECURSIVE r (n) AS (SELECT kg FROM a UNION ALL SELECT n + 1 FROM r) SELECT n FROM r",
            ["kg", "n + 1"],
        ),
    ],
)
def test_expressions_cover_every_branch_with_ctes_written_out(sql, expected):
    assert expressions(sql) == expected


ARMS = "WITH u AS (SELECT id, kg AS x FROM a UNION ALL SELECT id, g FROM b) "
TOTALS = "WITH c AS (SELECT id, sum(kg) AS s, count(*) AS n FROM a GROUP BY id) "


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (ARMS + "SELECT sum(u.x) FROM u", ["sum(u.x)", "u.x = kg", "u.x = g"]),
        (ARMS + "SELECT lag(x) OVER () FROM u", ["lag(x) OVER ()", "x = kg", "x = g"]),
        (ARMS + "SELECT my_total(x) FROM u", ["my_total(x)", "x = kg", "x = g"]),
        (ARMS + "SELECT (SELECT x FROM u LIMIT 1)", ["(SELECT x FROM u LIMIT 1)", "x = kg", "x = g"]),
        (ARMS + "SELECT x * 2 FROM u", ["kg * 2", "g * 2"]),
        (
            ARMS + ", c AS (SELECT id, sum(x) AS s FROM u GROUP BY id) "
            "SELECT round(s1 / s2, 2) FROM (SELECT s AS s1 FROM c) y, (SELECT s AS s2 FROM c) z",
            ["round(s1 / s2, 2)", "s1 = sum(x)", "x = kg", "x = g", "s2 = sum(x)"],
        ),
        (
            "SELECT sum(x) FROM (SELECT kg AS x FROM a UNION ALL VALUES (1), (2)) u",
            ["sum(x)", "x = kg", "x = column1"],
        ),
        (DOUBLED + "SELECT y.id - z.id FROM c y, c z", ["y.id - z.id"]),
        (
            DOUBLED + "SELECT y.grams / z.grams FROM c y, c z",
            ["y.grams / z.grams", "y.grams = g", "z.grams = g"],
        ),
        (DOUBLED + "SELECT g - grams FROM b, c", ["g - grams", "grams = g"]),
        (DOUBLED + "SELECT b.g * doubled FROM b, c", ["b.g * (kg * 2)"]),
        (
            DOUBLED + "SELECT p - q FROM (SELECT y.grams AS p, z.grams AS q FROM c y, c z) s",
            ["p - q", "p = g", "q = g"],
        ),
        (TOTALS + "SELECT s / n FROM c", ["sum(kg) / count(*)"]),
        (TOTALS + "SELECT avg(s) FROM c", ["avg(s)", "s = sum(kg)"]),
        (TOTALS + "SELECT b.g / s FROM b, c", ["b.g / s", "s = sum(kg)"]),
        (
            "SELECT q / p FROM (SELECT p, sum(kg) OVER () AS q "
            "FROM (SELECT kg, sum(kg) OVER () AS p FROM a) i WHERE kg > 1) o",
            ["q / p", "q = sum(kg) OVER ()", "p = sum(kg) OVER ()"],
        ),
        (TOTALS + "SELECT coalesce(s, 0) FROM b LEFT JOIN c USING (id)", ["coalesce(sum(kg), 0)"]),
        (TOTALS + "SELECT n IS NULL FROM b LEFT JOIN c USING (id)", ["n IS NULL", "n = count(*)"]),
        (TOTALS + "SELECT n IS NULL FROM c RIGHT JOIN b USING (id)", ["n IS NULL", "n = count(*)"]),
        (TOTALS + "SELECT n + 1 FROM c LEFT JOIN b USING (id)", ["count(*) + 1"]),
        ("SELECT max(kg) FROM (SELECT sum(kg) AS kg FROM a GROUP BY g) s", ["max(s.kg)", "s.kg = sum(kg)"]),
        (
            ARMS + "SELECT max(x) FROM (SELECT sum(x) AS x FROM u GROUP BY id)",
            ["max(x#2)", "x#2 = sum(x)", "x = kg", "x = g"],
        ),
    ],
)
def test_a_name_is_kept_and_explained_where_writing_it_out_would_be_false(sql, expected):
    assert expressions(sql) == expected


@pytest.mark.parametrize(
    ("sql", "condition"),
    [
        (ARMS + "SELECT id FROM u GROUP BY id HAVING sum(x) > 1", "sum(x) > 1"),
        (
            "SELECT 1 FROM b LEFT JOIN (SELECT coalesce(kg, 0) AS x FROM a) s ON true WHERE x IS NULL",
            "x IS NULL",
        ),
    ],
)
def test_a_condition_stays_as_written_where_writing_it_out_would_be_false(sql, condition):
    reads = analysed(sql).statements[0].row_inputs
    assert {text for read in reads for text in read.conditions} == {condition}


def test_an_expression_that_doubles_at_each_step_is_cut_with_a_mark():
    steps = ", ".join(f"c{n + 1} AS (SELECT kg + kg AS kg FROM c{n})" for n in range(40))
    (text,) = expressions(f"WITH c0 AS (SELECT kg FROM a), {steps} SELECT kg FROM c40")
    assert text.endswith(CUT) and MAX_LENGTH / 2 < len(text) <= MAX_LENGTH


def test_too_many_branches_end_in_a_mark():
    arms = " UNION ALL ".join(f"SELECT kg + {n} AS x FROM a" for n in range(50))
    assert expressions(f"SELECT abs(x) FROM ({arms}) u") == [
        *(f"abs(kg + {n})" for n in range(MAX_EXPRESSIONS)),
        CUT,
    ]
    assert expressions(f"SELECT sum(x) FROM ({arms}) u") == [
        "sum(x)",
        *(f"x = kg + {n}" for n in range(MAX_EXPRESSIONS - 1)),
        CUT,
    ]


def test_a_password_does_not_survive_by_being_cut_off_from_its_host():
    for padding in range(MAX_LENGTH - 60, MAX_LENGTH - 20):
        (text,) = expressions(f"SELECT f(kg,{' ' * padding}'postgres://ann:sesame,1@db.example/x', g) FROM a")
        assert not (text.endswith(CUT) and "sesame" in text)


async def test_an_edge_has_the_expressions_of_every_branch_statement_and_script(hw):
    await hw.import_sql(
        TABLES
        + """MERGE INTO t USING o ON o.id = t.id WHEN MATCHED AND NOT o.paid THEN UPDATE SET kg = 0
          WHEN MATCHED THEN UPDATE SET kg = t.kg + o.kg WHEN NOT MATCHED THEN INSERT VALUES (o.id, o.kg);
        UPDATE t SET kg = length('"{\\,}')"""
    )
    await hw.import_sql("INSERT INTO t SELECT id, abs(kg) FROM o", "second")
    await hw.import_sql("INSERT INTO t SELECT id, kg FROM o", "third")

    edge = (await column(hw, "t", "kg"))["upstream"]["nodes"][0]
    assert edge["expressions"] == ["0", "t.kg + o.kg", "o.kg", "length('\"{\\,}')", "abs(kg)", "kg"]
    assert edge["expression"] == "abs(kg)"
    assert (await column(hw, "t", "id"))["edges"]["id"]["expressions"] == []


async def test_expressions_lose_their_passwords_and_return_with_their_column(hw):
    await hw.import_sql(TABLES, "tables")
    await hw.import_sql(
        """WITH c AS (SELECT id, f(kg, 'postgres://ann:sesame@db.example/x') AS got FROM o)
        INSERT INTO t SELECT id, got + count(*) FROM c GROUP BY id, got"""
    )
    await hw.import_sql("ALTER TABLE t DROP kg", "drop")
    await hw.import_sql("ALTER TABLE t ADD kg int", "add")

    found = await column(hw, "t", "kg")
    expected = ["f(kg, 'postgres://ann@db.example/x') + count(*)"]
    assert found["edges"]["kg"]["expressions"] == found["countedRows"][0]["expressions"] == expected


async def test_expressions_and_counted_rows_name_no_hidden_dataset(hw):
    await hw.import_sql(
        TABLES
        + """CREATE TABLE secret (kg int);
        CREATE VIEW v AS WITH c AS (SELECT o.kg + secret.kg AS x FROM o, secret) SELECT sum(x) / count(*) AS y FROM c"""
    )
    await hw.apply("groups: [{name: few, members: [ann], view: {datasets: [o, v]}}]")

    found = await column(await hw.as_member("ann"), "v", "y")
    assert [edge["expressions"] for edge in found["upstream"]["nodes"]] == [[]]
    assert found["countedRows"] == [{"dataset": {"name": "o"}, "expressions": []}]


async def test_a_count_comes_from_the_rows_that_it_counts(hw):
    await hw.import_sql(
        TABLES
        + """CREATE VIEW per AS SELECT cust, count(*) AS n, 1 AS one FROM o WHERE paid GROUP BY cust;
        CREATE VIEW total AS SELECT count(*) AS n FROM o; CREATE VIEW copy AS SELECT n FROM total"""
    )

    grouped, bare = await column(hw, "per", "n"), await column(hw, "total", "n")
    assert {name: (edge["flows"], edge["expression"]) for name, edge in grouped["edges"].items()} == {
        "cust": (["GROUP_BY"], "count(*)"),
        "paid": (["FILTER"], "count(*)"),
    }
    assert column_names(grouped["origins"]) == ["o.cust", "o.paid"]
    counted = [{"dataset": {"name": "o"}, "expressions": ["count(*)"]}]
    assert grouped["countedRows"] == bare["countedRows"] == counted
    assert bare["origins"]["columns"] == (await column(hw, "copy", "n"))["origins"]["columns"] == []
    assert column_names((await column(hw, "per", "one"))["origins"]) == ["per.one"]

    await hw.import_sql(TABLES + "CREATE VIEW total AS SELECT 1 AS n FROM o")
    assert (await column(hw, "total", "n"))["countedRows"] == []


@pytest.mark.parametrize(
    ("sql", "tables", "columns"),
    [
        ("CREATE VIEW v AS SELECT sum(1) AS n FROM a JOIN b USING (id)", "ab", {"a.id", "b.id"}),
        ("CREATE VIEW v AS SELECT row_number() OVER () AS n FROM a ORDER BY g", "a", set()),
        ("CREATE VIEW v AS SELECT count(kg) AS n FROM a GROUP BY g", "", {"a.kg"}),
        ("CREATE VIEW v AS SELECT count(*) AS n FROM a GROUP BY g HAVING max(kg) > 1", "a", {"a.g"}),
        (
            "CREATE VIEW v AS SELECT (SELECT count(*) FROM b WHERE b.id = a.id) AS n FROM a WHERE g > 0",
            "b",
            {"a.id", "b.id"},
        ),
        (
            "CREATE VIEW v AS SELECT m * 2 AS n FROM (SELECT count(1) AS m FROM a GROUP BY g) s, b WHERE b.g > 0",
            "a",
            {"a.g"},
        ),
        (
            "CREATE TEMP TABLE s AS SELECT id FROM a WHERE g > 0; CREATE TABLE v AS SELECT count(*) AS n FROM s",
            "a",
            {"a.g"},
        ),
    ],
)
def test_a_count_is_followed_through_joins_subqueries_and_temporary_tables(sql, tables, columns):
    (derivation,) = analysed(sql).report.derivations
    assert [rows.source.name for rows in derivation.counted_rows] == list(tables)
    assert {f"{f.source.name}.{f.source_column}" for f in derivation.columns if f.target_column} == columns
