"""Imports that take back most of what their origin said."""

import json
from dataclasses import replace

import pytest

import headwater
from headwater import Capture, ColumnFlow, Derivation, Flow, Report, dataset_name
from headwater.importers.dbt.files import read_project
from headwater.importers.dbt.importing import import_dbt
from headwater.model.lineage.sql import Script
from headwater.writing.lineage.sql import import_sql
from tests.importers.dbt.test_dbt import manifest_of, model

IMPORT = """mutation($sql: String!, $refuse: Boolean! = false) {
  importSql(sql: $sql, origin: "views", refuseMassRetraction: $refuse) { notices } }"""
READERS = '{ dataset(name: "sale") { downstream { totalCount } } }'


def views(names, source="sale"):
    return "".join(f"CREATE VIEW {name} AS SELECT id FROM {source};" for name in names)


def copies(**sources):
    derivations = (
        Derivation(Capture.QUERY, "job", dataset_name(target), tuple(map(dataset_name, inputs)))
        for target, inputs in sources.items()
    )
    return Report("job", derivations=tuple(derivations))


@pytest.fixture
async def store(hw, settings):
    async with headwater.connect(settings) as opened:
        yield opened


async def test_only_losing_more_than_half_is_a_mass_retraction(store):
    cases = [
        (copies(a="s", b="s", c="s"), copies(a="s"), "2 of 3 edges"),
        (copies(a="s", b="s", c="s", d="s"), copies(a="s", b="s"), None),
        (copies(a="stu"), copies(a="s"), "2 of 3 edges"),
        (copies(a="stuvw", b="s", c="s"), copies(a="stuvw"), "2 of 7 edges"),
        (copies(a="s", b="s"), copies(a="t", b="t"), "2 of 2 edges"),
        (copies(a="s"), copies(), "1 of 1 edge"),
        (copies(a="s"), copies(a="t"), None),
        (copies(a="s"), copies(b="s"), None),
        (copies(a="s"), copies(b="t"), "1 of 1 edge"),
        (copies(a="s"), copies(a="stu", b="s"), None),
    ]
    for before, after, numbers in cases:
        await store.record(before)
        notices = (await store.record(after)).notices
        assert [f": {numbers}." in notice for notice in notices] == [True] * bool(numbers), (before, after)


async def test_losing_the_column_lineage_counts_although_the_edges_stay(store):
    (plain,) = copies(a="s").derivations
    flows = tuple(ColumnFlow(dataset_name("s"), name, name, frozenset({Flow.IDENTITY})) for name in "xyz")
    await store.record(Report("job", derivations=(replace(plain, columns=flows, columns_known=True),)))
    (notice,) = (await store.record(copies(a="s"))).notices
    assert "3 of 3 column edges" in notice
    assert "column edges into a" in notice


async def test_python_programs_are_warned_of_a_script_that_stopped_parsing_or_can_refuse_it(store, caplog):
    await store.import_sql(views("abc"), "views")
    broken = views("abc").replace("VIEW", "VEIW")
    with pytest.raises(headwater.HeadwaterError, match="Nothing was stored"):
        await store.import_sql(broken, "views", refuse_mass_retraction=True)
    with pytest.raises(headwater.HeadwaterError, match="would retract most"):
        await store.record(Report("views"), refuse_mass_retraction=True)

    (notice,) = (await store.import_sql(broken, "views")).notices
    assert "3 of 3 edges" in notice
    assert "sale -> a" in notice
    assert "dialect" in notice
    assert caplog.messages == [notice]


async def test_the_mutation_warns_or_refuses(hw):
    assert await hw.one(IMPORT, sql=views("abc")) == {"notices": []}
    assert "would retract most" in (await hw.error(IMPORT, sql=views("a"), refuse=True))["message"]
    assert await hw.one(READERS) == {"downstream": {"totalCount": 3}}
    (notice,) = (await hw.one(IMPORT, sql=views("a")))["notices"]
    assert "2 of 3 edges" in notice


async def test_the_examples_name_nothing_that_the_caller_may_not_see(hw):
    await hw.apply('groups: [{name: g, members: ana, view: {datasets: "v*"}, write: {datasets: "v*"}}]')
    await hw.one(IMPORT, sql=views(["v1", "v2"], "secret"))
    ana = await hw.as_member("ana")
    (notice,) = (await ana.one(IMPORT, sql="SELECT 1"))["notices"]
    assert "secret" not in notice


async def test_a_folder_counts_as_a_whole(hw):
    async def warnings(**files):
        scripts = [Script(f"models/{name}.sql", views(names)) for name, names in files.items()]
        return (await import_sql(hw.writer, scripts, "default", folders=["models"])).recorded.warnings

    await warnings(one="a", two="b", three="c", four="d")
    assert await warnings(one="a", two="b", three="c") == []
    assert await warnings(moved="abc") == []
    (warning,) = await warnings(one="a")
    assert "most of the lineage of 'models': 2 of 3 edges" in warning


async def test_another_dbt_target_is_named_as_the_likely_cause(hw):
    async def warnings(schema):
        models = (model(name, f"SELECT id FROM db.raw.{name}", schema=schema) for name in "ab")
        path = hw.write("manifest.json", json.dumps(manifest_of(*models)))
        recorded, _ = await import_dbt(hw.writer, read_project(path, None), "default")
        return recorded.warnings

    assert await warnings("prod") == await warnings("prod") == []
    (warning,) = await warnings("ci")
    assert "db.raw.a -> db.prod.a" in warning
    assert "another dbt target" in warning
