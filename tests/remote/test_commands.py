"""A command says and does the same through a server as on the database itself."""

import asyncio
import json
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import asyncpg
import pytest
import typer

from headwater.cli.main import app
from tests.conftest import new_database
from tests.forking import command_line
from tests.importers.queries.histories import SHOP, as_csv, snowflake_row
from tests.remote.terminal import through

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent
# Each command, with the exit code that it must have.
SCRIPT = """
0 apply bookshop/headwater.yaml
0 apply bookshop/headwater.yaml
1 apply broken.yaml
0 sync shop.books 'new books.csv'
1 sync shop.books twice.csv
1 sync shop.books missing.csv
0 sync notes latin.csv
0 sync shop.sales
0 diff books --format csv
0 revert books 1
1 revert shop.books 9
0 prune --keep-versions 1 --keep-days 0 --dry-run
0 explain Book 1
0 explain Book 1 --rows revenue
1 explain Book 77
1 explain Book 1 --at 2001-01-01
0 history Book 1 --format csv
0 rows revenue revenue book_id=1 --sql
0 find --type Book --where revenue>30 --order-by=-revenue --format csv
1 find --type Bok
0 impact books price --drop
0 impact shop.books --format json
1 impact shop.books prize
0 trust Book 1 revenue
0 trust Bestsellers
0 export mermaid revenue
0 query '{ datasets { nodes { name } } }'
1 query '{ nothing }'
0 query 'mutation { syncRows(dataset: "tiny", rows: [{a: 1}]) { rowCount } }'
3 review bookshop/revenue.sql changed.sql --fail-on breaks --fail-on none
0 review bookshop/revenue.sql changed.sql --format json
0 import sql sql --dialect snowflake --dry-run
0 import sql sql --dialect snowflake
1 import sql sql --dialect nothing
0 import dbt target --catalog target/catalog.json
3 trust stg_deliveries --fail
0 import queries logs/history.csv logs/empty.csv
0 unused --format csv
1 import openlineage logs/events.jsonl --dry-run
1 import openlineage logs/events.jsonl
0 import openmetadata om.json
0 import sqlflow flow.json
0 import lookml {tests}/importers/lookml/project
0 import superset {tests}/importers/superset/recorded/assets
0 import database sqlite:///till.db --objects --dry-run
0 import database sqlite:///till.db --objects
0 import postgres {farm} --objects
0 find North
0 health --format csv
0 apply declared.yaml
0 imports run
0 imports list --problems
0 group create readers
0 group grant readers view datasets 'shop.*'
0 group add readers ada
0 group clearance readers pii
0 principal set ada ai
0 principal list
0 impact shop.books price --as ada
1 impact revenue --as ada
1 impact revenue --as nobody
0 group remove readers ada
0 group delete readers
0 webhooks list
0 webhooks deliveries hook
1 webhooks resend msg_1
1 webhooks test none
1 token revoke 12345
1 share Book 77
1 unmark pii shop.books
1 separate shop.books
0 reindex
0 erase Book 2
"""
NEVER_THROUGH_A_SERVER = {"demo", "serve", "backup", "restore", "schema", "mcp"}
FILES = {
    "broken.yaml": "dashboards:\n  - {name: Board, reads: [nowhere]}",
    "declared.yaml": """imports: [{name: views, importer: sql, source: views.sql}]
webhooks: [{name: hook, url_env: HOOK_URL, secret_env: HOOK_SECRET}]""",
    "views.sql": "CREATE VIEW declared AS SELECT id FROM shop.books; selec 1",
    "new books.csv": "id;title;price\n1;Salt, Road;13,50\n2;Clouds;20,00\n3;Züge;9,00\n",
    "twice.csv": "id,title,price\n1,a,1\n1,b,2\n",
    "changed.sql": "CREATE TABLE reports.revenue AS SELECT book_id FROM shop.sales",
    "sql/shop.sql": f"{SHOP}\nSELECT FROM WHERE (;",
    "logs/history.csv": as_csv([snowflake_row("SELECT total FROM orders WHERE id = 1")]),
    "logs/empty.csv": as_csv([snowflake_row("SELECT 1", EXECUTION_STATUS="FAIL")]),
    "logs/events.jsonl": json.dumps(
        {
            "eventTime": "2026-01-01T00:00:00Z",
            "producer": "test",
            "job": {"namespace": "jobs", "name": "copy"},
            "inputs": [{"namespace": "default", "name": "shop.books"}],
            "outputs": [{"namespace": "default", "name": "copy"}],
        }
    )
    + "\n{}\n",
    "om.json": json.dumps(
        {
            "entity": {"id": "a", "type": "table", "name": "a"},
            "nodes": [{"id": "b", "type": "table", "name": "b"}],
            "downstreamEdges": [{"fromEntity": "a", "toEntity": "b"}],
        }
    ),
    "flow.json": json.dumps({"dbobjs": [{"id": "c", "name": "c", "type": "table"}], "relations": []}),
}


def write_files(folder):
    shutil.copytree(ROOT / "examples" / "bookshop", folder / "bookshop")
    dbt = json.loads((TESTS / "importers" / "dbt" / "creamery.json").read_text())
    artifacts = {"manifest": "manifest", "catalog": "catalog", "run_results": "build", "sources": "sources"}
    for name, text in (
        FILES | {f"target/{name}.json": json.dumps(dbt[key]) for name, key in artifacts.items()}
    ).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    (folder / "latin.csv").write_text("id,note\n1,Grüße aus Köln und Zürich für Jörg\n", "cp1252")
    with closing(sqlite3.connect(folder / "till.db")) as till:
        till.executescript(
            "CREATE TABLE till (id integer PRIMARY KEY, sum real); INSERT INTO till VALUES (1, 2.5)"
        )


async def plant_farm(url):
    connection = await asyncpg.connect(url)
    await connection.execute((TESTS / "importers" / "postgres" / "farm.sql").read_text())
    await connection.close()


def test_each_command_prints_and_exits_the_same_both_ways(
    headwater,
    terminal,
    postgres_url,
    migrated_database,
):
    write_files(headwater.folder)
    with (
        new_database(postgres_url, migrated_database) as (_, own_url),
        new_database(postgres_url) as (_, farm_url),
        headwater.serving(HEADWATER_RUN_SCHEDULES="false", HEADWATER_SEND_WEBHOOKS="false") as url,
    ):
        asyncio.run(plant_farm(farm_url))
        script = SCRIPT.replace("{tests}", shlex.quote(str(TESTS))).replace("{farm}", shlex.quote(farm_url))
        for code, *arguments in map(shlex.split, script.strip().splitlines()):
            direct = terminal({"HEADWATER_DATABASE_URL": own_url}, *arguments)
            assert direct.code == int(code), (arguments, direct)
            assert terminal(through(url), *arguments) == direct, arguments


def test_a_short_name_that_is_taken_as_a_whole_one_is_pointed_out(hw, terminal, database_url):
    direct = {"HEADWATER_DATABASE_URL": database_url}
    terminal(direct, "import", "sql", hw.write("shop.sql", "CREATE TABLE shop.invoices (amount int)"))
    for command in (["sync", "invoices", hw.write("rows.csv", "amount\n1\n")], ["impact", "invoices"]):
        assert "If you mean shop.invoices, write that out." in terminal(direct, *command).err


def test_the_script_has_every_command_and_importer():
    group = typer.main.get_group(app)
    used = [line.split()[1:3] for line in SCRIPT.strip().splitlines()]
    assert set(group.list_commands(None)) - {words[0] for words in used} <= NEVER_THROUGH_A_SERVER
    assert set(group.get_command(None, "import").list_commands(None)) <= {words[-1] for words in used}


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_a_command_that_needs_the_database_says_so(terminal, command):
    code, _, err = terminal(through("http://127.0.0.1:1"), command, "store.dump")
    assert (code, err.split(",")[0]) == (1, f"`headwater {command}` cannot work through a server")


def test_the_guides_example_works_and_its_token_can_do_no_more(headwater, terminal):
    write_files(headwater.folder)
    page = (ROOT / "docs" / "how-to" / "through-a-server.md").read_text("utf-8")
    granting, job = re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)
    shutil.copytree(headwater.folder / "target", headwater.folder / "prod")
    direct = {"HEADWATER_DATABASE_URL": headwater.env["HEADWATER_DATABASE_URL"]}
    for line in granting.splitlines():
        code, token, _ = terminal(direct, *shlex.split(line, comments=True)[1:])
        assert code == 0, line
    with headwater.serving() as url:
        variables = headwater.env | through(url, token)
        program = f'headwater() {{ {shlex.join(command_line(variables))} "$@"; }}'
        job = job.replace("https://headwater.example.com", url)
        done = subprocess.run(
            ["bash", "-e", "-c", f"{program}\n{job}"],
            env=variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        assert "Imported 6 relations of creamery" in done.stdout
        assert "'stg_farms' is taken to mean creamery.main.stg_farms" in done.stderr

        def refusal(token, *arguments):
            code, out, err = terminal(through(url, token), *arguments)
            assert (code, out) == (1, "")
            return err

        assert "Only the assets that you may see are checked" in terminal(through(url, token), "health").err
        assert "`write` grant" in refusal(token, "sync", "notes", "latin.csv")
        assert "Only an administrator" in refusal(token, "token", "create", "ci", "--admin")
        assert "Only an administrator" in refusal(token, "health", "--as", "owner")
        assert "Only an administrator" in refusal(token, "apply", "bookshop/headwater.yaml")
        assert "needs a token. Set HEADWATER_TOKEN" in refusal("", "health")
        assert terminal(direct, "token", "revoke", "ci").code == 0
        assert "unknown, expired or revoked" in refusal(token, "health")
