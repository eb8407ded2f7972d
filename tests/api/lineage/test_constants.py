from dataclasses import replace

import pytest

from headwater.model.lineage.expressions import CUT, MAX_EXPRESSIONS
from headwater.model.lru import LruCache
from headwater.store.migrate import migrations
from headwater.writing.lineage import recording
from headwater.writing.lineage.binding import bind, content_digest, digest
from headwater.writing.upgrading import upgrade_store
from tests.api.lineage.test_expressions import TABLES, analysed, column
from tests.writing.openlineage.events import ask, dataset, event, rows, send

ONES = "(SELECT 1 AS x FROM a UNION ALL SELECT 0 FROM b) u"
MERGE = "MERGE INTO t USING a ON a.id = t.id WHEN NOT MATCHED THEN INSERT (id, kg) VALUES "


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("INSERT INTO t (kg) SELECT 1 FROM a", ["1"]),
        ("INSERT INTO t (kg) SELECT kg FROM a UNION SELECT NULL UNION SELECT now()", ["NULL", "now()"]),
        ("INSERT INTO t (kg) SELECT current_role FROM a", ["current_role"]),
        (f"INSERT INTO t (kg) SELECT * FROM {ONES}", ["1", "0"]),
        (f"INSERT INTO t (kg) SELECT sum(x) FROM {ONES}", ["sum(x)", "x = 1", "x = 0"]),
        (f"INSERT INTO t (kg) SELECT x + kg FROM {ONES}, a", []),
        ("INSERT INTO t (kg) SELECT x * 2 FROM (SELECT kg AS x FROM a UNION SELECT 3) u", ["3 * 2"]),
        ("INSERT INTO t (kg) SELECT sum(x) FROM (SELECT kg AS x FROM a UNION SELECT 3) u", []),
        ("INSERT INTO t (kg) SELECT CASE WHEN kg > 1 THEN 1 ELSE 0 END FROM a", []),
        ("INSERT INTO t (kg) SELECT (SELECT 1 FROM b LIMIT 1) FROM a", []),
        ("INSERT INTO t (kg) SELECT count(1) FROM a", []),
        ("INSERT INTO t (kg) SELECT n + 1 FROM a, generate_series(1, 3) n", []),
        ("INSERT INTO t (kg) SELECT x + 1 FROM a, (VALUES (7)) v (x)", []),
        ("UPDATE t SET kg = 0 WHERE g > 1; UPDATE t SET kg = 1 WHERE g > 2", ["0", "1"]),
        (
            "INSERT INTO t (kg) VALUES (7); INSERT INTO t (kg) VALUES (8), (9); UPDATE t SET kg = 0 WHERE g > 1",
            ["0"],
        ),
        ("INSERT INTO t (id, kg) VALUES (1, 7) ON CONFLICT (id) DO UPDATE SET kg = excluded.kg + 1", []),
        (MERGE + "(a.id, 0)", ["0"]),
        (MERGE + "(1, 7)", []),
        ("CREATE TEMP TABLE s AS SELECT 1 AS n FROM a; INSERT INTO t (kg) SELECT n FROM s", ["1"]),
        ("CREATE TEMP TABLE s AS SELECT 1 AS n FROM a; INSERT INTO t (kg) SELECT n + 1 FROM s", []),
        ("CREATE TEMP TABLE s AS VALUES (7); INSERT INTO t (kg) SELECT s.* FROM s, a", []),
        (
            "INSERT INTO t (kg) " + " UNION ".join(f"SELECT {n} FROM a" for n in range(30)),
            [*map(str, range(MAX_EXPRESSIONS)), CUT],
        ),
    ],
)
def test_constants_are_the_branches_that_read_no_column(sql, expected):
    (derivation,) = analysed(sql).report.derivations
    found = {fixed.target_column: list(fixed.expressions) for fixed in derivation.constant_columns}
    assert found.get("kg", []) == expected


async def constants(hw, dataset, name, at=None):
    query = """query($dataset: String!, $name: String!, $at: DateTime) {
      dataset(name: $dataset) { column(name: $name) { constants(asOf: $at) } } }"""
    return (await hw.one(query, dataset=dataset, name=name, at=at))["column"]["constants"]


async def test_a_column_has_the_constants_of_every_writer_at_a_time_without_passwords(hw):
    await hw.import_sql(TABLES, "tables")
    await hw.import_sql("INSERT INTO t SELECT id, 1 FROM o")
    await hw.import_sql("INSERT INTO t SELECT id, f('postgres://ann:sesame@db.example/x') FROM o", "second")
    then = (await rows(hw, "SELECT clock_timestamp()"))[0][0].isoformat()
    await hw.import_sql("INSERT INTO t SELECT id, 2 FROM o")

    scrubbed = "f('postgres://ann@db.example/x')"
    assert await constants(hw, "t", "kg", then) == ["1", scrubbed]
    assert await constants(hw, "t", "id") == []
    await hw.import_sql("ALTER TABLE t RENAME kg TO mass", "rename")
    assert set(await constants(hw, "t", "mass")) == {scrubbed, "2"}


async def test_a_column_that_is_declared_later_has_its_constants(hw):
    await hw.import_sql("INSERT INTO t (id, kg) SELECT id, 1 FROM o")
    await hw.import_sql(TABLES, "tables")
    assert await constants(hw, "t", "kg") == ["1"]


async def test_constants_need_the_columns_clearance_and_a_view_of_all_that_the_sql_names(hw):
    await hw.import_sql(
        TABLES
        + "CREATE VIEW v AS SELECT 1 AS open, 2 AS marked FROM o; CREATE VIEW w AS SELECT 3 AS n FROM t"
    )
    await hw.apply(
        """{datasets: [{name: v, columns: {marked: {markings: [pii]}}}],
        groups: [{name: few, members: [ann], view: {datasets: [o, v, w]}}]}"""
    )
    ann, asked = await hw.as_member("ann"), [("v", "open"), ("v", "marked"), ("w", "n")]
    assert [await constants(hw, *names) for names in asked] == [["1"], ["2"], ["3"]]
    assert [await constants(ann, *names) for names in asked] == [["1"], [], []]


SUMMED = """CREATE VIEW v AS SELECT sum(x) + count(*) AS y, 1 AS one
FROM (SELECT kg AS x FROM o WHERE paid UNION ALL SELECT id FROM o) u"""


async def bind_as_before(tx, derivations, assets, at):
    """Bind as a release did that split sums by arm, and kept no constants."""
    texts = ("sum(kg) + count(*)", "sum(id) + count(*)")
    earlier = [
        replace(
            found,
            columns=tuple(
                replace(flow, expressions=texts if flow.target_column else ()) for flow in found.columns
            ),
            counted_rows=tuple(replace(rows, expressions=texts) for rows in found.counted_rows),
            constant_columns=(),
        )
        for found in derivations
    ]
    return [
        replace(bound, digest=digest([content_digest(bound), [flow.flow.conditions for flow in bound.flows]]))
        for bound in await bind(tx, earlier, assets, at)
    ]


async def test_lineage_that_an_earlier_release_stored_is_reworded_and_does_not_change(hw, monkeypatch):
    await hw.import_sql(TABLES, "tables")
    with monkeypatch.context() as earlier:
        earlier.setattr(recording, "bind", bind_as_before)
        await hw.import_sql(SUMMED)
    await hw.sync("v", [{"y": 1, "one": 1}])
    before = await rows(hw, "SELECT id, valid_from, valid_to FROM derivation ORDER BY id")

    await hw.import_sql(SUMMED)
    found, expected = await column(hw, "v", "y"), ["sum(x) + count(*)", "x = kg", "x = id"]
    assert found["edges"]["kg"]["expressions"] == expected
    assert [counted["expressions"] for counted in found["countedRows"]] == [expected]
    assert await constants(hw, "v", "one") == ["1"]
    assert await rows(hw, "SELECT id, valid_from, valid_to FROM derivation ORDER BY id") == before
    assert await hw.one('{ dataset(name: "v") { version { outOfDate } } }') == {
        "version": {"outOfDate": False}
    }


async def test_events_that_were_stored_without_constants_gain_them_and_do_not_change(hw, monkeypatch):
    def run(number):
        read, written = dataset("o", "id kg paid"), dataset("v", "y one")
        return event("COMPLETE", f"sum#{number}", number, [read], [written], sql={"query": SUMMED})

    with monkeypatch.context() as earlier:
        earlier.setattr("headwater.analysis.scripts.reports.constants_of", lambda _: ())
        earlier.setattr("headwater.writing.openlineage.reporter_updates._RECENT_ASSERTIONS", LruCache(2**20))
        await send(hw, run(1))
    assert await rows(hw, "SELECT name FROM constant_column") == []
    before = await rows(hw, "SELECT valid_from, valid_to FROM derivation")

    async with hw.writer.database.transaction() as tx:
        await tx.execute(next(part for part in migrations()[34].split(";") if "outdated_events" in part))
    await upgrade_store(hw.writer)
    await send(hw, run(2))
    assert await ask(hw, "v", 'column(name: "one") { constants }') == {"column": {"constants": ["1"]}}
    assert await rows(hw, "SELECT valid_from, valid_to FROM derivation") == before
