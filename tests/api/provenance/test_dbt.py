"""The compiled SQL of an incremental model need not be what wrote its rows."""

from tests.api.provenance.shop import Shop
from tests.importers.dbt.projects import load, manifest, node

NEWER = 'select id, kg from "db"."s"."picks" where id > 1'
MODELS = (
    node("picks", kind="seed"),
    node("plain", NEWER, ["seed.p.picks"], config={"materialized": "table"}),
    node("growing", NEWER, ["seed.p.picks"], config={"materialized": "incremental"}),
    node("summed", 'select sum(kg) as kg from "db"."s"."growing"', ["growing"]),
)


async def test_an_older_row_of_an_incremental_model_is_no_difference(hw):
    await load(hw, manifest(*MODELS))
    for name in ("picks", "plain", "growing"):
        await hw.sync(f"db.s.{name}", [{"id": 1, "kg": 5}, {"id": 2, "kg": 7}])
    ask = Shop(hw, None).ask
    plain, older, newer = [
        await ask(f"db.s.{name}", {"id": key}) for name, key in (("plain", 1), ("growing", 1), ("growing", 2))
    ]
    assert (plain["replay"], older["replay"], newer["replay"]) == ("DIFFERS", "UNAVAILABLE", "VERIFIED")
    assert "built in increments" in older["reason"]


async def test_selects_stop_at_an_incremental_model_and_are_in_the_adapters_dialect(hw):
    project = manifest(*MODELS)
    project["metadata"]["adapter_type"] = "duckdb"
    await load(hw, project)
    (rows,) = (await Shop(hw, None).ask("db.s.summed", {}, "kg"))["inputs"]
    assert rows["dataset"]["name"] == "db.s.growing" and "IS NOT DISTINCT FROM" in rows["sql"]
