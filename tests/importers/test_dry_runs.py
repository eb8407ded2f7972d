"""`--dry-run` of every importer: it says what the real import does, and leaves every table as it was."""

import asyncio
import json
from pathlib import Path

import asyncpg
import pytest
from typer.testing import CliRunner

from headwater.cli import imports
from headwater.cli.main import app
from headwater.model.catalog.names import dataset_name
from headwater.model.errors import BusyError
from headwater.model.lineage.reports import Capture, Derivation, Report
from headwater.model.lineage.sql import Script
from headwater.store.db import locks
from headwater.writing.dry_runs import dry_run
from headwater.writing.lineage.sql import import_sql
from tests.importers.test_interchange_files import relationship
from tests.writing.openlineage import events

HERE = Path(__file__).parent
SHOP = """CREATE TABLE sale (id int, cents int, note text); CREATE TABLE old (id int);
CREATE VIEW big AS SELECT id FROM sale WHERE cents > 9; CREATE VIEW notes AS SELECT note FROM sale;
CREATE VIEW ids AS SELECT id FROM sale;"""


@pytest.fixture
def run(hw, database_url, monkeypatch):
    """`headwater import ...` in this process. It gives all that was printed, and the error if there is one."""
    monkeypatch.setenv("HEADWATER_DATABASE_URL", database_url)

    async def command(*arguments):
        result = await asyncio.to_thread(CliRunner().invoke, app, ["import", *map(str, arguments)])
        return result.output + (f"FAILED: {result.exception}" if result.exit_code else "")

    return command


@pytest.fixture
async def dry(run, database_url, settings):
    """The same with `--dry-run`, checking that no row changes and that nobody is notified."""
    connection = await asyncpg.connect(database_url)
    heard = asyncio.Queue()
    await connection.add_listener(settings.database_schema, lambda *sent: heard.put_nowait(sent[-1]))

    async def everything():
        listing = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = $1"
        tables = [table for (table,) in await connection.fetch(listing, settings.database_schema)]
        rows = " UNION ALL ".join(f"SELECT '{table}', t::text FROM {table} t" for table in tables)
        return sorted(map(tuple, await connection.fetch(rows)))

    async def heard_until_now():
        await connection.execute("SELECT pg_notify($1, 'now')", settings.database_schema)
        payloads = []
        while (payload := await heard.get()) != "now":
            payloads.append(payload)
        return payloads

    async def command(*arguments):
        before = await everything()
        await heard_until_now()
        printed = await run(*arguments, "--dry-run")
        assert (await everything(), await heard_until_now()) == (before, [])
        assert "nothing was stored" in printed
        assert "Imported" not in printed
        return printed

    yield command
    await connection.close()


async def test_a_dry_run_lists_each_change_and_counts_as_the_real_import_does(hw, run, dry):
    path = hw.write("shop.sql", SHOP)
    await run("sql", path, "--origin", "shop")
    path.write_text("""CREATE TABLE sale (id integer, cents numeric, day date); DROP TABLE old;
        CREATE VIEW big AS SELECT id FROM sale WHERE cents > 99; CREATE VIEW days AS SELECT day FROM sale;
        CREATE VIEW ids AS SELECT id FROM sale; SELECT FROM WHERE (;""")

    printed = await dry("sql", path, "--origin", "shop")

    summary, *changes = (line for line in printed.splitlines() if line.startswith("Would"))
    assert changes == [
        "Would add column day of sale",
        "Would add dataset days",
        "Would add lineage of days, from shop",
        "Would replace lineage of big, from shop",
        "Would retype column cents of sale from int to numeric",
        "Would retract lineage of notes, from shop",
        "Would drop column note of sale",
        "Would drop dataset old",
    ]
    assert "shop:3: " in printed
    assert summary.replace("Would import", "Imported") in await run("sql", path, "--origin", "shop")


async def test_a_dry_run_shows_renames(hw, run, dry):
    await run("sql", hw.write("1.sql", SHOP))
    renames = "ALTER TABLE old RENAME TO older; ALTER TABLE sale RENAME COLUMN note TO remark"
    printed = await dry("sql", hw.write("2.sql", renames))
    assert [line for line in printed.splitlines() if line.startswith("Would")][1:] == [
        "Would rename column note of sale to remark",
        "Would rename dataset old to older",
    ]


async def test_dbt_and_other_tools_files_have_a_dry_run(hw, dry):
    manifest = json.loads((HERE / "dbt" / "cidery.json").read_text())["manifest"]
    printed = await dry("dbt", hw.write("manifest.json", json.dumps(manifest)))
    assert "Would add lineage of cidery.main.variety_totals, from cidery" in printed

    nodes = [{"id": name, "type": "table", "name": name} for name in "ab"]
    lineage = {"entity": nodes[0], "nodes": nodes, "downstreamEdges": [{"fromEntity": "a", "toEntity": "b"}]}
    assert "Would add lineage of b" in await dry("openmetadata", hw.write("om.json", json.dumps(lineage)))


async def test_a_foreign_key_is_listed_and_once_stored_shows_in_impact(hw, run, dry):
    objects = [{"id": name, "name": name, "type": "table"} for name in "ab"]
    key = relationship("fdd", "a.id", "b.a_id", "foreign_key")
    path = hw.write("flow.json", json.dumps({"dbobjs": objects, "relations": [key]}))
    assert "Would add reference of b to a.id" in await dry("sqlflow", path)
    assert "Imported 1 file with 1 foreign key" in await run("sqlflow", path)
    found = await hw.one(
        '{ dataset(name: "a") { column(name: "id") { impact { affected { nodes { effect } } } } } }'
    )
    assert found["column"]["impact"]["affected"]["nodes"] == [{"effect": "REFERENCE"}]


async def test_a_dry_run_of_events_lists_the_good_ones_and_fails_for_the_bad(hw, dry):
    lines = [events.event("COMPLETE", "load#1", 1, ["raw"], ["clean"]), {"eventType": "COMPLETE"}]
    printed = await dry("openlineage", hw.write("events.jsonl", "\n".join(map(json.dumps, lines))))
    assert "Would import 1 file: 1 event new, 0 known already, 1 refused." in printed
    assert "Would add lineage of clean in pg://farm" in printed
    assert "FAILED: Correct the refused events" in printed


async def test_a_dry_run_of_a_database_defines_objects_on_tables_that_it_has_not_stored(dry, database_url):
    source = await asyncpg.connect(database_url)
    await source.execute("CREATE TABLE public.boat (id int PRIMARY KEY); INSERT INTO public.boat VALUES (1)")
    await source.close()
    printed = await dry("postgres", database_url, "--objects")
    assert "Would add object type boat" in printed
    assert "Would sync " in printed


async def test_a_plug_in_has_a_dry_run_even_with_an_option_of_that_name(dry, monkeypatch):
    told = []

    def plain():
        return Report(
            "copies", (), (Derivation(Capture.QUERY, "copies", dataset_name("b"), (dataset_name("a"),)),)
        )

    def aware(dry_run: bool = False):
        told.append(dry_run)
        return plain()

    plugins = {"plain": plain, "aware": aware}
    monkeypatch.setattr(imports, "plugin_names", lambda _: list(plugins))
    monkeypatch.setattr(imports, "load_plugin", lambda _, name: plugins[name])
    for name in plugins:
        assert "Would add lineage of b, from copies" in await dry(name)
    assert told == [True]


async def test_a_dry_run_that_holds_the_graph_gives_way_to_a_writer_that_it_would_wait_for(hw):
    async with hw.writer.database.transaction() as other, dry_run(hw.writer) as trial:
        await locks.lock_definitions(other)
        await import_sql(trial.writer, [Script("shop", SHOP)], "default")
        attempts = []

        async def define():
            attempts.append(1)
            async with trial.writer.database.transaction() as tx:
                await locks.lock_definitions(tx, change=True)

        with pytest.raises(BusyError, match="holding the definitions"):
            await trial.writer.retrying(define)
        assert attempts == [1]


async def test_the_command_warns_of_a_mass_retraction_last_or_refuses_it(hw, run, dry):
    path = hw.write("shop.sql", SHOP)
    await run("sql", path, "--origin", "shop")
    elsewhere = ("sql", path, "--origin", "shop", "--namespace", "typo")

    assert "FAILED: This import would retract most" in await run(*elsewhere, "--refuse-mass-retraction")
    assert "WARNING" in await dry(*elsewhere)
    summary, warning = (await run(*elsewhere)).split("\nWARNING: ")
    assert "3 retracted" in summary
    assert warning.startswith(
        "This import retracts most of the lineage of 'shop': 3 of 3 edges and 4 of 4 column"
    )
