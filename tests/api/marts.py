"""A source, a mart made from it through a view, and objects on the mart."""

from headwater.model.records import SyncType
from headwater.writing.syncs.running import sync_file

VIEW = "CREATE VIEW clean AS SELECT id, cents / 100 AS amt FROM raw WHERE paid"
MART = "CREATE TABLE mart AS SELECT id, sum(amt) > 100 AS big FROM clean GROUP BY id"
WORKSPACE = """
datasets:
  - {name: raw, key: id}
  - {name: mart, key: id}
object_types:
  - name: Buyer
    primary_key: id
    properties: {id: text, big: boolean}
    projections: [{name: buyers, dataset: mart, key_column: id, columns: {big: big}}]
"""


async def load(hw, dataset, text, how="SNAPSHOT"):
    """Sync a CSV text, and return whether that left the dataset unchanged."""
    run = (await sync_file(hw.writer, dataset, None, hw.write("rows.csv", text), SyncType(how))).run
    assert run.status == "COMMITTED", run.error
    return run.unchanged


async def load_raw(hw, cents):
    return await load(hw, "raw", f"id,cents,paid\n1,{cents},true\n")


async def load_mart(hw):
    return await load(hw, "mart", "id,big\n1,false\n")


async def build(hw, *, raw=True):
    await hw.import_sql(VIEW, "view")
    await hw.import_sql(MART, "mart")
    await hw.apply(WORKSPACE)
    if raw:
        await load_raw(hw, 5000)
    await load_mart(hw)
