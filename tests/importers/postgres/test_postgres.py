import json
from pathlib import Path

import asyncpg
import pytest

from headwater.importers.postgres.catalog import namespace_of, read_database
from headwater.importers.postgres.importing import define_objects, import_lineage, sync_table
from headwater.importers.postgres.lineage import analyze_database
from headwater.model.errors import HeadwaterError
from headwater.model.workspace.issues import DefinitionError
from tests.api.lineage.test_conditions import stored_conditions
from tests.importers.lineage import columns, dataset_names, derivations, flows, neighbours, origins

CRATE = 'Odd.One.Crate "A"'


class Farm:
    """A source in the database that also holds Headwater's own store."""

    def __init__(self, hw, url, connection, name):
        self.hw, self.url, self.connection, self.name = hw, url, connection, name

    def __call__(self, table):
        return f"{self.name}.{table if '.' in table else f'public.{table}'}"

    async def flows(self, table):
        found = await flows(self.hw, self(table))
        return {flow.removeprefix(f"{self.name}.").removeprefix("public.") for flow in found}

    async def scan(self):
        return await import_lineage(self.hw.writer, await read_database(self.url))

    async def make_objects(self, **options):
        writer, database = self.hw.writer, await read_database(self.url)
        await import_lineage(writer, database)
        made = await define_objects(writer, self.url, database, **options)
        for table in made.tables:
            synced = await sync_table(writer, self.url, table)
            assert synced.run.status == "COMMITTED", synced.run.error
        return made

    async def object(self, object_type, key):
        return await self.hw.one(
            """query($type: String!, $key: String!) { object(type: $type, key: $key) {
              title properties links { nodes { linkType { name cardinality } target { key } } } } }""",
            type=object_type,
            key=key,
        )


@pytest.fixture
async def farm(hw, database_url):
    connection = await asyncpg.connect(database_url)
    try:
        await connection.execute((Path(__file__).parent / "farm.sql").read_text())
        yield Farm(hw, database_url, connection, await connection.fetchval("SELECT current_database()"))
    finally:
        await connection.close()


async def test_views_and_tables_give_column_lineage(hw, farm):
    _, problems = await farm.scan()

    assert problems == []
    assert await farm.flows("ripe") == {
        "tree.kg -> kg IDENTITY",
        "tree.plot_id -> * JOIN",
        "plot.id -> * JOIN",
        "plot.is_open -> * FILTER",
    }
    assert await stored_conditions(hw, "plot_id", farm("tree"), namespace_of(farm.url)) == {
        None: ["p.id = t.plot_id"]
    }
    assert await origins(hw, farm("crop"), "total") == [farm("tree") + ".kg"]
    assert await farm.flows("Odd.One.select") == {f"{CRATE}.kg -> a IDENTITY", f"{CRATE}.KG -> B b IDENTITY"}
    assert await farm.flows("tree") == {"tree.kg -> g TRANSFORMATION"}
    assert await farm.flows("pick_2024") == {
        *(f"pick.{name} -> {name} IDENTITY" for name in ("day", "tree_id", "kg")),
        "pick.day -> * FILTER",
    }
    assert (await columns(hw, farm("tree")))["planted"] == "timestamp with time zone"
    assert await hw.one(f'{{ dataset(name: "{farm("plot")}") {{ description namespace }} }}') == {
        "description": "Where trees stand.",
        "namespace": namespace_of(farm.url),
    }
    described = await hw.one('{ columns(search: "pickers enter") { nodes { name description } } }')
    assert described["nodes"] == [{"name": "is_open", "description": "Whether pickers may enter."}]
    assert not any(".headwater." in name for name in await dataset_names(hw))


async def test_routines_and_triggers_are_pipelines(hw, farm):
    await farm.scan()

    into_audit = await derivations(hw, farm("audit"))
    assert into_audit[farm("tree")]["pipeline"] == {"name": farm("log_tree")}
    assert into_audit[farm("old_audit")]["capture"] == "CHILD_ASSETS"
    assert "tree.id -> tree_id IDENTITY" in await farm.flows("audit")
    assert await farm.flows(CRATE) == {
        "pick.kg -> kg IDENTITY",
        "pick.tree_id -> * FILTER",
        "ripe.kg -> KG IDENTITY",
    }
    assert await neighbours(hw, farm("nightly"), kind="PIPELINE") == {farm("weigh")}
    assert await neighbours(hw, farm("public.tree.logged"), kind="PIPELINE") == {
        farm("tree"),
        farm("log_tree"),
    }


async def test_a_trigger_depends_on_the_columns_that_fire_it_and_no_others(hw, farm):
    await farm.connection.execute(
        "CREATE TRIGGER moved AFTER UPDATE ON tree FOR EACH ROW WHEN (OLD.plot_id > 0) EXECUTE FUNCTION log_tree();"
        "CREATE TRIGGER gone AFTER DELETE ON tree EXECUTE FUNCTION log_tree()"
    )
    report, _ = analyze_database(await read_database(farm.url))
    assert {
        derivation.target.name.rpartition(".")[2]: (
            derivation.columns_known,
            [flow.source_column for flow in derivation.columns],
        )
        for derivation in report.derivations
        if derivation.target.name.startswith(farm("tree") + ".")
    } == {"logged": (True, ["kg"]), "moved": (True, ["plot_id"]), "gone": (True, [])}


async def test_foreign_tables_lead_to_their_sources(hw, farm):
    await farm.scan()

    assert await flows(hw, farm("grade")) == {"lab.public.grades.tree -> tree_id IDENTITY"}
    assert (await derivations(hw, farm("grade")))["lab.public.grades"]["capture"] == "CROSS_DATABASE"
    remote = await hw.one('{ dataset(name: "lab.public.grades") { namespace } }')
    assert remote == {"namespace": "postgres://lab.example:5432"}
    assert (await derivations(hw, farm("rain")))["/data/rain.csv"]["capture"] == "EXTERNAL_TABLE"


async def test_a_view_that_cannot_be_analysed_keeps_the_columns_that_the_server_knows_it_to_read(hw, farm):
    await farm.connection.execute(
        "CREATE VIEW odd AS SELECT XMLPARSE(CONTENT name) IS DOCUMENT AS x FROM plot WHERE is_open"
    )
    _, problems = await farm.scan()
    assert [problem.file for problem in problems] == [farm("odd")]
    assert await farm.flows("odd") == {"plot.name -> * UNSPECIFIED", "plot.is_open -> * UNSPECIFIED"}


async def test_scanning_again_drops_what_is_gone(hw, farm):
    await farm.scan()
    await farm.connection.execute(
        "DROP MATERIALIZED VIEW crop; DROP TRIGGER logged ON tree; DROP ROUTINE log_tree"
    )

    await farm.scan()

    assert farm("crop") not in await dataset_names(hw)
    assert await neighbours(hw, farm("ripe"), "downstream") == {farm(CRATE)}
    assert await neighbours(hw, farm("audit")) == {farm("old_audit")}


async def test_rows_become_objects_and_foreign_keys_links(hw, farm):
    made = await farm.make_objects()

    types = await hw.one("{ objectTypes { nodes { name } } }")
    assert {node["name"] for node in types["nodes"]} == {"plot", "tree", "label", "pick", CRATE}
    assert {problem.file for problem in made.problems} == {farm("audit"), farm("old_audit"), farm("tree")}
    tree = await farm.object("tree", "7")
    assert {name: tree["properties"][name] for name in ("kg", "g", "notes", "planted")} == {
        "kg": 12.5,
        "g": 12500,
        "notes": {"graft": True},
        "planted": "2020-03-01T11:00:00Z",
    }
    assert tree["links"]["nodes"] == [
        {"linkType": {"name": "plot", "cardinality": "MANY_TO_ONE"}, "target": {"key": "1"}}
    ]
    plot = await farm.object("plot", "1")
    assert (plot["title"], plot["properties"]["until"]) == ("North", "infinity")
    (link,) = (await farm.object("label", "00000000-0000-0000-0000-000000000001"))["links"]["nodes"]
    assert link["linkType"]["cardinality"] == "ONE_TO_ONE"
    crate = await farm.object(CRATE, link["target"]["key"])
    assert crate["properties"] == {"key": "a\\|b|1", "Row": "a|b", "No.": 1, "kg": 2, "KG": 3}
    assert (await farm.object("pick", "2024-09-01|7"))["properties"]["kg"] == 4
    synced = await hw.one("{ runs { nodes { ... on Sync { trigger credential { service } } } } }")
    assert {(run["trigger"], run["credential"]["service"]) for run in synced["nodes"] if run} == {
        ("SOURCE", "postgres")
    }


async def test_objects_of_a_table_that_is_gone_are_only_dropped_when_allowed(hw, farm):
    await farm.make_objects()
    await farm.connection.execute("DROP TABLE label; ALTER TABLE plot ADD soil text DEFAULT 'loam'")

    with pytest.raises(DefinitionError, match="--allow-drop"):
        await farm.make_objects()
    assert await hw.one('{ objectType(name: "label") { name } }')

    await farm.make_objects(allow_drop=True)
    assert await hw.one('{ objectType(name: "label") { name } }') is None
    assert (await farm.object("plot", "2"))["properties"]["soil"] == "loam"


async def test_another_s_object_type_of_the_same_name_is_left_alone(hw, farm):
    await hw.apply("object_types: [{name: plot, primary_key: k, properties: {k: text}}]")
    await farm.make_objects()
    assert await farm.object("plot", "1") is None
    assert (await farm.object(farm("plot"), "1"))["title"] == "North"


async def test_the_command_stores_no_password_and_a_second_run_changes_nothing(farm, headwater):
    url = f"{farm.url}{'&' if '?' in farm.url else '?'}password=hunter2"
    first, second = (headwater("import", "postgres", url, "--objects") for _ in range(2))

    assert f"Synced {farm('plot')}: 2 rows." in first.stdout
    assert "0 derivations added, 0 replaced" in second.stdout
    assert [line.endswith("is unchanged.") for line in second.stdout.splitlines()[1:]] == [True] * 5
    assert "hunter2" not in first.stdout + first.stderr
    tables = await farm.connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'headwater'")
    assert tables
    for (table,) in tables:
        query = f"""SELECT count(*) FROM headwater."{table}" t WHERE (t.*)::text LIKE '%hunter2%'"""
        assert await farm.connection.fetchval(query) == 0, table


@pytest.mark.parametrize(
    ("url", "namespace"),
    [
        ("postgresql://ann:p%40ss@DB.example/farm", "postgres://db.example:5432"),
        ("postgres://a.example:6432,b.example:6432/farm", "postgres://a.example:6432"),
        ("postgresql://[2001:db8::1]:5433/farm", "postgres://[2001:db8::1]:5433"),
        ("postgresql:///farm?host=/run/postgresql&port=5433", "postgres://localhost:5433"),
        ("postgresql:///farm?host=db.example&user=ann@example", "postgres://db.example:5432"),
    ],
)
def test_a_server_is_named_as_openlineage_names_it(url, namespace, monkeypatch):
    monkeypatch.delenv("PGPORT", raising=False)
    assert namespace_of(url) == namespace


@pytest.mark.parametrize(
    "password", ["hun/ter2", "12/hunter2", "hun@ter2", "12#hunter2", "12?hunter2", "hun[ter2"]
)
def test_a_password_that_is_not_escaped_is_refused_without_being_shown(password):
    with pytest.raises(HeadwaterError, match="%40") as refusal:
        namespace_of(f"postgresql://ann:{password}@db.example/farm")
    assert "ter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "marked"),
    [
        ("RENAME email TO contact", {"contact", "phone"}),
        ("RENAME phone TO mobile", {"email", "mobile"}),
        ("DROP name; ALTER TABLE member RENAME email TO contact", {"contact", "phone"}),
        ("RENAME name TO title; ALTER TABLE member RENAME email TO contact", {"contact", "phone"}),
        ("RENAME phone TO mobile; ALTER TABLE member ADD note text", {"email", "mobile"}),
        ("DROP email, ADD note text", {"phone"}),
        ("DROP phone, ADD age int", {"email"}),
    ],
)
async def test_a_column_that_is_renamed_in_the_database_keeps_its_marking(hw, farm, change, marked):
    await farm.connection.execute("CREATE TABLE member (name text, email text, city text, phone text)")
    await farm.scan()
    dataset = {"name": farm("member"), "namespace": (await read_database(farm.url)).namespace}
    pii = {"markings": ["pii"]}
    await hw.apply(json.dumps({"datasets": [dataset | {"columns": {"email": pii, "phone": pii}}]}))
    await farm.connection.execute(f"ALTER TABLE member {change}")
    await farm.scan()
    found = await hw.one(
        "query($n: String!) { dataset(name: $n) { columns { name markings } } }", n=farm("member")
    )
    assert {column["name"] for column in found["columns"] if column["markings"]} == marked


async def test_values_pass_through_functions(hw, farm):
    await farm.connection.execute(
        """CREATE TABLE basket (w numeric); CREATE TYPE pair AS (l bigint, r numeric);
        CREATE FUNCTION put(numeric) RETURNS void LANGUAGE sql AS 'INSERT INTO basket VALUES ($1)';
        CREATE PROCEDURE fill() LANGUAGE plpgsql AS $$ DECLARE t tree;
        BEGIN FOR t IN SELECT * FROM tree LOOP PERFORM put(t.kg); END LOOP; END $$;
        CREATE FUNCTION pairs(p int) RETURNS SETOF pair LANGUAGE sql AS 'SELECT id, kg FROM tree WHERE plot_id = p';
        CREATE FUNCTION heavy(t tree) RETURNS numeric LANGUAGE sql AS 'SELECT t.kg';
        CREATE VIEW paired AS SELECT x.r FROM plot, pairs(plot.id) x;
        CREATE VIEW weighed AS SELECT heavy(t) AS w FROM tree t"""
    )
    _, problems = await farm.scan()
    assert problems == []
    for table, column in (("basket", "w"), ("paired", "r"), ("weighed", "w")):
        assert await origins(hw, farm(table), column) == [farm("tree") + ".kg"]
