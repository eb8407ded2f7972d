"""The conditions of filters and joins, from the SQL to the API."""

from dataclasses import replace

import pytest

from headwater.analysis.scripts.analyzer import analyze_script
from headwater.model.lineage.expressions import CUT, MAX_EXPRESSIONS, MAX_LENGTH
from headwater.model.lineage.sql import Script
from headwater.model.lru import LruCache
from headwater.store.migrate import migrations
from headwater.writing.lineage.binding import bind, content_digest
from headwater.writing.lineage.external_reports import record_reports
from headwater.writing.upgrading import upgrade_store
from tests.api.history.test_model import clock
from tests.api.lineage.test_expressions import CATALOG, DOUBLED, TABLES
from tests.writing.openlineage.events import NAMESPACE, ask, dataset, event, rows, send

PAID = "CREATE TABLE v AS SELECT id FROM o WHERE paid AND kg > 1"


def conditions(sql, dialect="postgres"):
    analysis = analyze_script(Script("case.sql", sql, dialect), CATALOG)
    assert not analysis.problems
    reads = analysis.statements[-1].row_inputs
    return {f"{read.dataset}.{read.column}": list(read.conditions) for read in reads if read.conditions}


async def stored_conditions(hw, column, name="o", namespace=None, at=None):
    found = await hw.one(
        """query($name: String!, $namespace: String, $column: String!, $at: DateTime) {
          dataset(name: $name, namespace: $namespace) { column(name: $column) {
            downstream(asOf: $at) { nodes { target { name } conditions } } } } }""",
        name=name,
        namespace=namespace,
        column=column,
        at=at,
    )
    by_target = {}
    for edge in found["column"]["downstream"]["nodes"]:
        by_target.setdefault(edge["target"] and edge["target"]["name"], []).extend(edge["conditions"])
    return by_target


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT 1 FROM a WHERE ((kg BETWEEN 1 AND 2) AND (g = 1 AND kg <> 3)) ORDER BY id",
            {"a.kg": ["kg BETWEEN 1 AND 2", "kg <> 3"], "a.g": ["g = 1"]},
        ),
        ("SELECT 1 FROM a WHERE kg = 1 AND kg < 2 OR true", {"a.kg": ["kg = 1 AND kg < 2 OR true"]}),
        (
            "SELECT 1 FROM a WHERE NOT (kg = 1 AND true) AND NOT g = 2 AND id IS NOT NULL",
            {"a.kg": ["NOT (kg = 1 AND true)"], "a.g": ["NOT g = 2"], "a.id": ["id IS NOT NULL"]},
        ),
        (
            "SELECT 1 FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.g = 1 AND true)",
            {"b.g": ["NOT EXISTS (SELECT FROM b WHERE b.g = 1 AND true)"]},
        ),
        ("SELECT (SELECT max(kg) FROM b WHERE g = 1) FROM a", {"b.g": ["g = 1"]}),
        (
            "SELECT 1 FROM a JOIN b ON a.id = b.id AND b.g > 0 GROUP BY a.g HAVING sum(a.kg) > 9",
            {"a.id": ["a.id = b.id"], "b.id": ["a.id = b.id"], "b.g": ["b.g > 0"], "a.kg": ["sum(a.kg) > 9"]},
        ),
        ("SELECT 1 FROM a JOIN b USING (ID)", {"a.id": ["USING (ID)"], "b.id": ["USING (ID)"]}),
        (
            DOUBLED + "SELECT 1 FROM c WHERE 1 / doubled > grams",
            {"a.kg": ["1 / (kg * 2) > g"], "a.g": ["1 / (kg * 2) > g"]},
        ),
        (DOUBLED + "SELECT 1 FROM c x JOIN c y ON x.grams = y.grams", {"a.g": ["x.grams = y.grams"]}),
        (
            "WITH c AS (SELECT id FROM a WHERE g = 1), unused AS (SELECT FROM a WHERE g = 2) SELECT id FROM c",
            {"a.g": ["g = 1"]},
        ),
        (
            "SELECT 1 FROM (SELECT kg * 2 AS x FROM a UNION ALL SELECT g FROM b) u WHERE x > 1",
            {"a.kg": ["(kg * 2) > 1"], "b.g": ["g > 1"]},
        ),
        (
            "MERGE INTO t USING a ON t.id = a.id WHEN MATCHED AND a.g < 0 THEN DELETE "
            "WHEN NOT MATCHED AND a.g > 5 THEN INSERT (id) VALUES (a.id)",
            {"a.id": ["t.id = a.id"], "t.id": ["t.id = a.id"], "a.g": ["a.g < 0", "a.g > 5"]},
        ),
        ("UPDATE t SET kg = 1 FROM a WHERE a.g = 2", {"a.g": ["a.g = 2"]}),
        (
            "CREATE TEMP TABLE s AS SELECT id, kg AS w FROM a WHERE g = 1; SELECT id FROM s WHERE w > 2",
            {"a.g": ["g = 1"], "a.kg": ["w > 2"]},
        ),
        ("SELECT id FROM a EXCEPT SELECT id FROM b", {}),
    ],
)
def test_a_column_gets_the_whole_terms_that_it_takes_part_in(sql, expected):
    assert conditions(sql) == expected


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("snowflake", "SELECT 1 FROM a QUALIFY rank() OVER (ORDER BY g) = 1", "rank() OVER (ORDER BY g) = 1"),
        ("mysql", "SELECT 1 FROM a WHERE kg XOR id AND g", "kg XOR id AND g"),
        ("oracle", "SELECT 1 FROM a WHERE g IS NOT EMPTY AND kg = 1", "g IS NOT EMPTY"),
        ("oracle", "SELECT 1 FROM a, b WHERE b.g = a.g (+)", "b.g = a.g (+)"),
        ("bigquery", "FROM a |> WHERE g = 1 |> WHERE kg = 2", "g = 1"),
    ],
)
def test_a_condition_is_as_its_dialect_wrote_it(dialect, sql, expected):
    assert conditions(sql, dialect)["a.g"] == [expected]


def test_many_and_long_conditions_are_cut():
    many = conditions("SELECT 1 FROM a WHERE " + " AND ".join(f"kg <> {n}" for n in range(1500)))["a.kg"]
    assert (len(many), many[0], many[-1]) == (MAX_EXPRESSIONS + 1, "kg <> 0", CUT)
    shared = conditions(
        DOUBLED + "SELECT 1 FROM c WHERE " + " AND ".join(f"grams <> {n}" for n in range(30))
    )["a.g"]
    assert (len(shared), shared[-1]) == (MAX_EXPRESSIONS + 1, CUT)
    (long,) = conditions("SELECT 1 FROM a WHERE " + " OR ".join(f"kg = {n}" for n in range(1500)))["a.kg"]
    assert len(long) <= MAX_LENGTH and long.endswith(CUT)


async def test_an_edge_has_the_conditions_of_every_writer_as_of_a_time(hw):
    await hw.import_sql(TABLES, "tables")
    await hw.import_sql("INSERT INTO t SELECT id, count(*) FROM o WHERE kg > 1 GROUP BY id", "first")
    await hw.import_sql("DELETE FROM t USING o WHERE f(o.kg, 'postgres://ann:sesame@db.example/x')", "second")
    then = await clock(hw)
    await hw.import_sql("INSERT INTO t SELECT id, count(*) FROM o WHERE kg > 2 GROUP BY id", "first")
    await hw.import_sql("ALTER TABLE t DROP kg", "drop")
    await hw.import_sql("ALTER TABLE t ADD kg int", "add")

    scrubbed = "f(o.kg, 'postgres://ann@db.example/x')"
    assert await stored_conditions(hw, "kg", at=then) == {None: ["kg > 1", scrubbed], "kg": ["kg > 1"]}
    assert await stored_conditions(hw, "kg") == {None: [scrubbed, "kg > 2"], "kg": ["kg > 2"]}


async def test_conditions_name_no_hidden_dataset(hw):
    await hw.import_sql(
        TABLES
        + """CREATE TABLE secret (kg int); INSERT INTO t (id) SELECT id FROM o, secret WHERE o.kg = secret.kg;
        CREATE VIEW v AS SELECT id FROM o WHERE cust /* as in secret */ = 1 AND cust < 9"""
    )
    await hw.apply("groups: [{name: few, members: [ann], view: {datasets: [o, t, v]}}]")
    ann = await hw.as_member("ann")
    assert (await stored_conditions(ann, "kg"), await stored_conditions(ann, "cust")) == (
        {None: []},
        {None: ["cust < 9"]},
    )


async def test_analysis_gives_conditions_and_expressions(hw):
    sql = "WITH c AS (SELECT kg * 2 AS x FROM o WHERE paid) SELECT sum(x) AS y FROM c"
    query = """query($sql: String!) { analyzeSql(sql: $sql) {
      statements { columns { expressions } rowInputs { conditions } } } }"""
    assert (await hw.one(query, sql=sql))["statements"] == [
        {"columns": [{"expressions": ["sum(kg * 2)"]}], "rowInputs": [{"conditions": ["paid"]}]}
    ]


async def test_lineage_that_was_stored_without_conditions_gains_them_and_does_not_change(hw, monkeypatch):
    async def bind_as_before(*arguments):
        return [replace(bound, digest=content_digest(bound)) for bound in await bind(*arguments)]

    await hw.import_sql(TABLES, "tables")
    with monkeypatch.context() as earlier:
        earlier.setattr("headwater.writing.lineage.recording.bind", bind_as_before)
        earlier.setattr("headwater.analysis.scripts.drafts.conditions_of", lambda _: ())
        report = analyze_script(Script("script", PAID, "postgres"), CATALOG).report
        await record_reports(hw.writer, [report])
    assert await stored_conditions(hw, "kg") == {None: []}
    before = await rows(hw, "SELECT id, valid_from, valid_to FROM derivation")

    await hw.import_sql(PAID)
    assert await stored_conditions(hw, "kg") == {None: ["kg > 1"]}
    assert await rows(hw, "SELECT id, valid_from, valid_to FROM derivation") == before


async def test_events_that_were_stored_without_conditions_gain_them_and_do_not_change(hw, monkeypatch):
    def run(number):
        return event(
            "COMPLETE", f"pay#{number}", number, [dataset("o", "id kg paid")], ["v"], sql={"query": PAID}
        )

    with monkeypatch.context() as earlier:
        earlier.setattr("headwater.analysis.jobs.bounded", lambda _: ())
        earlier.setattr("headwater.writing.openlineage.reporter_updates._RECENT_ASSERTIONS", LruCache(2**20))
        await send(hw, run(1))
    assert await stored_conditions(hw, "kg", namespace=NAMESPACE) == {None: []}
    before = await rows(hw, "SELECT valid_from, valid_to FROM derivation")

    async with hw.writer.database.transaction() as tx:
        await tx.execute(next(part for part in migrations()[33].split(";") if "outdated_events" in part))
    await upgrade_store(hw.writer)
    version = await ask(hw, "v", "version { outOfDate }")
    await send(hw, run(2))
    assert await stored_conditions(hw, "kg", namespace=NAMESPACE) == {None: ["kg > 1"]}
    assert await rows(hw, "SELECT valid_from, valid_to FROM derivation") == before
    assert version == {"version": {"outOfDate": False}}
