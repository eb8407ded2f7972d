"""The commands, run as a user runs them."""

import asyncio
import csv
import json
import re
import shutil
from functools import partial
from pathlib import Path

import asyncpg
import httpx
import pytest

from headwater.demo.build import FIRST_QUERY
from headwater.model.errors import UnavailableError
from headwater.store.db.database import open_database
from tests.corpus import corpus_path
from tests.harness import ORCHARD, column_names


def test_files_become_an_explained_value(headwater):
    shutil.copytree(ORCHARD, headwater.folder, dirs_exist_ok=True)
    assert "Synced farm.trees: 3 rows." in headwater("apply", "headwater.yaml").stdout

    (headwater.folder / "more.csv").write_text("ID;Height\r\n007;3.5\r\n", "utf-8-sig")
    headwater("sync", "farm.trees", "more.csv", "--type", "update")
    tree = headwater("explain", "Tree", "007").stdout
    assert "height = 3.5" in tree
    assert "from farm.trees version 2, line 2, column height (projection trees)" in tree
    assert "originates in raw.survey.height_cm" in tree

    query = 'query($key: String!) { object(type: "Plot", key: $key) { title } }'
    answer = headwater("query", "-", "--variables", '{"key": "1"}', stdin=query).stdout
    assert json.loads(answer) == {"data": {"object": {"title": "Südhang"}}}

    (headwater.folder / "more.csv").write_text("id,height\n007,tall\n")
    aborted = headwater("sync", "farm.trees", "more.csv", "--type", "update", code=1)
    assert "Line 2, column 'height'" in aborted.stderr
    assert "Found: 'tall'" in aborted.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["apply", "missing.yaml"], "missing.yaml"),
        (["sync", "nothing"], "There is no dataset 'nothing'"),
        (["explain", "Tree", "1"], "There is no object type 'Tree'"),
        (["query", "{ nothing }"], "Cannot query field 'nothing'"),
    ],
)
def test_a_failure_exits_with_its_cause(headwater, arguments, message):
    assert message in headwater(*arguments, code=1).stderr


def test_an_unreachable_database_names_the_setting_and_not_the_password(headwater):
    url = f"postgresql://someone:hunter2@/db?host={headwater.folder}"
    failure = headwater("query", "{ viewer { admin } }", code=1, HEADWATER_DATABASE_URL=url).stderr
    assert "HEADWATER_DATABASE_URL" in failure
    assert "hunter2" not in failure


async def test_concurrent_starts_migrate_once_and_a_newer_database_is_refused(settings):
    async def start():
        async with open_database(settings) as database, database.transaction() as tx:
            return await tx.execute("INSERT INTO script VALUES (gen_random_uuid(), '', '', NULL, '{}', '{}')")

    assert await asyncio.gather(start(), start(), start()) == [1, 1, 1]
    async with open_database(settings) as database, database.transaction() as tx:
        await tx.execute("INSERT INTO migration (number) VALUES (9999)")
    with pytest.raises(UnavailableError, match="A newer Headwater"):
        await start()


DEMO = """{ credentials { totalCount } objectTypes { totalCount }
  assets(kinds: [DASHBOARD, ML_MODEL]) { nodes { kind } }
  datasets { nodes { name syncs { nodes { status } } versions { totalCount }
    version { rows(first: 1000) { nodes { data } } }
    lineage(upstreamDepth: 1, downstreamDepth: 0) {
      edges { derivations { columnsKnown problems { message } } } } } } }"""


def test_the_demo_is_a_whole_company_whose_first_query_works(headwater):
    with headwater.serving(command="demo") as url:
        first, demo = (
            httpx.post(f"{url}/graphql", json={"query": q}, timeout=60).json()["data"]
            for q in (FIRST_QUERY, DEMO)
        )
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    command, shown = re.search(r"\$ headwater (explain .*)\n([^`]*)", readme).groups()
    assert headwater(*command.split(), HEADWATER_DATABASE_SCHEMA="headwater_demo").stdout.startswith(shown)
    in_demo = partial(headwater, HEADWATER_DATABASE_SCHEMA="headwater_demo")
    guide = (Path(__file__).parents[2] / "docs/how-to/find-the-cause.md").read_text("utf-8")
    assert (
        re.sub(
            r"at \S+ \S+ UTC",
            "at 2026-10-01 09:23 UTC",
            in_demo("trust", "Customer", "1001", "lifetime_value").stdout,
        )
        in guide
    )
    impact = in_demo("impact", "raw.payments", "amount_cents").stdout
    assert re.match(r"raw.payments.amount_cents \[\d+ reads by 1 user, last on 2026-09-\d+\]", impact)
    assert "Tell Finance <finance@alder.example>: dashboard Revenue\n" in impact
    assert "  raw.accounts: website\n" in in_demo("unused").stdout
    value = first["object"]["lineage"]["property"]
    assert column_names(value["origins"]) == ["raw.payments.amount_cents"]
    datasets = {dataset["name"]: dataset for dataset in demo["datasets"]["nodes"]}
    assert {name.split(".")[0] for name in datasets} == {"raw", "staging", "marts", "reports"}
    assert (len(datasets), demo["credentials"]["totalCount"], demo["objectTypes"]["totalCount"]) == (28, 5, 5)
    assert {asset["kind"] for asset in demo["assets"]["nodes"]} == {"DASHBOARD", "ML_MODEL"}
    assert datasets["marts.customers"]["versions"]["totalCount"] == 3
    assert datasets["raw.payments"]["syncs"]["nodes"][0]["status"] == "ABORTED"
    derivations = [
        derivation
        for dataset in datasets.values()
        for edge in dataset["lineage"]["edges"]
        for derivation in edge["derivations"]
    ]
    assert all(derivation == {"columnsKnown": True, "problems": []} for derivation in derivations)

    def rows(name):
        return [row["data"] for row in datasets[name]["version"]["rows"]["nodes"]]

    orders = {row["id"] for row in rows("raw.orders") if row["account_id"] == "1001"}
    paid = [row for row in rows("raw.payments") if row["order_id"] in orders and row["state"] == "settled"]
    assert value["value"] == sum(int(row["amount_cents"]) for row in paid) / 100


@pytest.mark.corpus
def test_the_crm_example_gives_the_answer_in_its_header(headwater):
    example = corpus_path("../examples/crm")
    headwater("apply", example / "headwater.yaml")
    headwater("query", example / "explain.graphql", "--operation", "Rename")
    answer = json.loads(headwater("query", example / "explain.graphql", "--operation", "Explain").stdout)
    lineage = answer["data"]["object"]["lineage"]
    properties = {prop["name"]: prop for prop in lineage["properties"]}
    sources = {source["key"]: source for source in lineage["sources"]}
    kinds = ["IDENTITY", "EDIT", "PROJECTION", "PROJECTION", "TELEMETRY"]
    assert [prop["source"]["kind"] for prop in properties.values()] == kinds
    assert sources[properties["name"]["source"]["key"]]["commit"]["action"]["action"] == "rename-customer"
    assert properties["name"]["replaced"] == {
        "value": "ACME",
        "column": {"name": "name"},
        "source": {"key": "projection:customers"},
    }
    assert column_names(properties["email"]["origins"]) == ["raw.crm.contacts.mail"]
    assert column_names(properties["plan"]["origins"]) == ["billing.accounts.plan"]
    assert properties["health"]["value"] == 0.9
    row = sources["projection:customers"]
    assert (row["datasetVersion"]["number"], row["row"]["index"]) == (1, 1)
    assert column_names(row["rowOrigins"]) == ["raw.crm.contacts.active"]


JAFFLE_TYPES = """
sql: [{file: models.sql, dialect: postgres}]
object_types:
  - name: Customer
    primary_key: id
    properties: {id: integer, first_name: text, lifetime_value: number}
    projections:
      - {name: customers, dataset: main.customers, key_column: customer_id,
         columns: {first_name: first_name, lifetime_value: customer_lifetime_value}}
  - name: Order
    primary_key: id
    properties: {id: integer, date: date, amount: number}
    projections:
      - {name: orders, dataset: main.orders, key_column: order_id, columns: {date: order_date, amount: amount}}
    links: [{name: customer, target: Customer, cardinality: many_to_one, projection: orders, column: customer_id}]
"""


async def build_jaffle_shop(database_url, folder):
    """Run its compiled models on PostgreSQL, and write the workspace that describes the result."""
    nodes = json.loads(corpus_path("jaffle-shop/manifest.json").read_bytes())["nodes"].values()
    models = sorted(
        (n for n in nodes if n["resource_type"] == "model"), key=lambda n: not n["name"].startswith("stg")
    )
    sql = "".join(
        f"CREATE {n['config']['materialized']} {n['relation_name']} AS {n['compiled_code']};\n"
        for n in models
    )
    (folder / "models.sql").write_text(sql := sql.replace('"jaffle_shop".', ""))
    connection = await asyncpg.connect(database_url)
    await connection.execute("CREATE SCHEMA main")
    tables = ["raw_customers", "raw_orders", "raw_payments"]
    for name in tables:
        seed = shutil.copy(corpus_path(f"jaffle-shop/{name}.csv"), folder)
        header = next(csv.reader((folder / f"{name}.csv").read_text().splitlines()))
        columns = (f"{column} {'int' if column.endswith(('id', 'amount')) else 'text'}" for column in header)
        await connection.execute(f"CREATE TABLE main.{name} ({', '.join(columns)})")
        await connection.copy_to_table(name, schema_name="main", source=seed, format="csv", header=True)
    await connection.execute(sql)
    for name in ("customers", "orders"):
        await connection.copy_from_table(
            name, schema_name="main", output=folder / f"{name}.csv", format="csv", header=True
        )
    await connection.close()
    datasets = [{"name": f"main.{name}", "file": f"{name}.csv"} for name in (*tables, "customers", "orders")]
    (folder / "headwater.yaml").write_text(f"datasets: {json.dumps(datasets)}{JAFFLE_TYPES}")


@pytest.mark.corpus
async def test_a_jaffle_shop_customers_lifetime_value_is_explained_over_http(headwater, database_url):
    await build_jaffle_shop(database_url, headwater.folder)
    assert headwater("apply", "headwater.yaml").stderr == ""
    query = """{ object(type: "Customer", key: "1") {
      links(incoming: true) { nodes { source { value(property: "amount") } } }
      lineage { property(name: "lifetime_value") { value origins { complete columns { name dataset { name } } }
        source { ... on ProjectionSource { datasetVersion { inputs { dataset { name } } } } } } } } }"""
    with headwater.serving() as url:
        customer = httpx.post(f"{url}/graphql", json={"query": query}, timeout=60).json()["data"]["object"]
    value = customer["lineage"]["property"]
    assert value["value"] == sum(link["source"]["value"] for link in customer["links"]["nodes"]) == 33
    assert (column_names(value["origins"]), value["origins"]["complete"]) == (
        ["main.raw_payments.amount"],
        True,
    )
    assert len(value["source"]["datasetVersion"]["inputs"]) == 3
