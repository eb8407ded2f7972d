import re

from headwater.demo.build import build_demo
from headwater.demo.company import LAST_DAY, source_tables
from tests.provenance.oracle import Subject, Sum
from tests.provenance.trial import Tally, examine, import_script_without_rows, rows_to_ask
from tests.provenance.warehouse import open_warehouse

PAID = ("raw.payments.amount_cents", "marts.orders.amount")
LIFETIME = Sum((*PAID, "marts.customers.lifetime_value"))
SOLD = Sum(("raw.order_lines.bags",))
SUBJECTS = (
    Subject("marts.orders", ("order_id",), {"amount": Sum(PAID[:1]), "bags": SOLD}),
    Subject("marts.customers", ("customer_id",), {"lifetime_value": Sum(PAID)}),
    Subject("marts.products", ("sku",), {"bags_sold": SOLD}),
    Subject("marts.machines", ("serial",), {"shots": Sum(("raw.readings.shots",))}),
    Subject("marts.support_load", ("customer_id",)),
    Subject("reports.weekly_revenue", ("week",), {"revenue": Sum(PAID)}),
    Subject("reports.team_performance", ("team",), {"revenue": LIFETIME}),
    Subject("reports.churn_features", ("customer_id",), {"lifetime_value": LIFETIME}),
    Subject("reports.best_sellers", ("sku",), {"bags_sold": Sum((*SOLD.cells, "marts.products.bags_sold"))}),
)


async def test_the_rows_behind_every_table_of_the_demo_pass_every_check(hw, postgres_url):
    await build_demo(hw.writer, hw.folder, lambda *_: None)
    script, tally = (hw.folder / "models.sql").read_text("utf-8"), Tally()
    sources = {name: ", ".join(table.columns) for name, table in source_tables(LAST_DAY).items()}
    definitions = "".join(f"CREATE TABLE {name} ({columns});\n" for name, columns in sources.items())
    await import_script_without_rows(hw, definitions + script, "demo")
    async with open_warehouse(postgres_url) as warehouse:
        for name, columns in sources.items():
            await warehouse.add_root(name, columns, hw.folder / f"{name}.csv")
        for kind, name, sql in re.findall(r"CREATE (VIEW|TABLE) (\S+) AS\s(.*?);", script, re.DOTALL):
            if kind == "VIEW":
                await warehouse.add_view(name, sql)
            else:
                await warehouse.add_table(name, sql, hw.folder / f"{name}.csv")
        for subject in SUBJECTS:
            await examine(hw, warehouse, subject, tally, rows=rows_to_ask(1), roots=(True, False), cells=3)
        assert tally.datasets == {table.name for table in warehouse.tables.values() if table.sql}
    tally.require_no_faults()
    assert tally.cells_changed > len(SUBJECTS)
