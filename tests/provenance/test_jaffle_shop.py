import json
import re

import pytest
import sqlglot

from headwater.importers.dbt.files import read_project
from headwater.importers.dbt.importing import import_dbt
from tests.corpus import corpus_path
from tests.provenance.oracle import Subject, Sum
from tests.provenance.trial import UNHELD, Tally, declare_keys, examine, rows_to_ask, sync_as_csv
from tests.provenance.warehouse import open_warehouse

# The cents are divided by 100, which PostgreSQL does in whole numbers.
PAID = Sum(("main.raw_payments.amount",), step=-100)
SUBJECTS = (
    Subject("jaffle_shop.main.orders", ("order_id",), {"amount": PAID}),
    Subject("jaffle_shop.main.customers", ("customer_id",), {"customer_lifetime_value": PAID}),
)


@pytest.mark.corpus
@pytest.mark.parametrize("adapter", ["duckdb", "postgres"])
async def test_the_rows_behind_the_jaffle_shop_pass_every_check(hw, postgres_url, adapter):
    """The manifest was compiled for DuckDB, and its SQL is valid in PostgreSQL too."""
    folder, tally = corpus_path("jaffle-shop"), Tally()
    manifest, catalog = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("manifest", "catalog")
    )
    manifest["metadata"]["adapter_type"] = adapter
    project = read_project(hw.write("manifest.json", json.dumps(manifest)), folder / "catalog.json")
    for namespace in ("default", UNHELD):
        await import_dbt(hw.writer, project, namespace, origin=f"jaffle shop in {namespace}")
    await declare_keys(hw, SUBJECTS, "shop")

    def local(text):
        return re.sub(r'"?jaffle_shop"?\.', "", text)

    def translate(text):
        foreign = adapter != "postgres" and " " in text
        return local(sqlglot.transpile(text, read=adapter, write="postgres")[0] if foreign else text)

    async with open_warehouse(postgres_url, translate) as warehouse:
        for kind, add in (("seed", None), ("view", warehouse.add_view), ("table", warehouse.add_table)):
            for node in manifest["nodes"].values():
                if node["config"]["materialized"] != kind:
                    continue
                name = f"main.{node['name']}"
                if add:
                    await add(name, local(node["compiled_code"]))
                else:
                    columns = catalog["nodes"][node["unique_id"]]["columns"].values()
                    definition = ", ".join(f"{column['name']} {column['type']}" for column in columns)
                    await warehouse.add_root(name, definition, folder / f"{node['name']}.csv")
        for name in warehouse.tables:
            await sync_as_csv(hw, warehouse, f"jaffle_shop.{name}")
        for subject in SUBJECTS:
            await examine(hw, warehouse, subject, tally, rows=rows_to_ask(8))
    tally.require_no_faults()
    assert tally.cells_changed > 0
