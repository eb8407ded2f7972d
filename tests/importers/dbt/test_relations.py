from datetime import UTC, datetime

import pytest

from tests.importers.dbt.projects import analysed, catalog, edges, impact, load, manifest, node
from tests.importers.lineage import columns, dataset_names

PHONES = manifest(node("phones", "select phone from db.raw.buyer", ["buyer"]))
EARLIER, LATER = "2020-01-01T00:00:00.000000Z", "2020-06-01T00:00:00.000000Z"


async def broken_columns(hw):
    found = await hw.one("{ health { nodes { kind column { name } } } }")
    return [finding["column"]["name"] for finding in found["nodes"] if finding["kind"] == "DROPPED_COLUMN"]


def ledger(selected, on_schema_change):
    config = {"materialized": "incremental", "on_schema_change": on_schema_change}
    return manifest(
        node("ledger", f"select {selected} from db.raw.sale", ["sale"], config=config),
        node("total", "select sum(cents) as total from db.s.ledger", ["ledger"]),
    )


@pytest.mark.parametrize(
    ("on_schema_change", "listed"), [("sync_all_columns", catalog(ledger="id cents")), ("ignore", None)]
)
async def test_a_column_that_an_incremental_model_no_longer_selects_is_dropped(hw, on_schema_change, listed):
    await load(hw, ledger("id, cents", on_schema_change), listed)
    _, problems = await load(hw, ledger("id", on_schema_change), listed)

    assert "db.s.ledger has no column cents" in problems[0]
    assert await broken_columns(hw) == ["cents"]


def test_a_column_that_the_table_keeps_without_values_is_a_problem():
    analysis = analysed(ledger("id", "append_new_columns"), catalog(ledger="id cents"))
    assert [problem.message.partition(". ")[0] for problem in analysis.problems] == [
        "db.s.ledger no longer selects cents"
    ]
    assert "ledger.cents > total.total" in edges(analysis)


async def test_the_origins_of_a_kept_column_are_not_complete_until_it_is_selected_again(hw):
    async def completeness(name):
        query = "query($name: String!) { dataset(name: $name) { columns { name origins { complete } } } }"
        found = await hw.one(query, name=name)
        return {column["name"]: column["origins"]["complete"] for column in found["columns"]}

    await load(hw, ledger("id, cents", "append_new_columns"))
    await load(hw, ledger("id", "append_new_columns"))
    assert await completeness("db.s.ledger") == {"id": True, "cents": False}
    assert await completeness("db.s.total") == {"total": False}

    await load(hw, ledger("id, cents", "append_new_columns"))
    assert await completeness("db.s.ledger") == {"id": True, "cents": True}


async def test_an_older_catalog_does_not_undo_later_changes_and_a_newer_one_does(hw):
    await load(hw, PHONES, catalog(EARLIER))
    await hw.import_sql("CREATE TABLE db.raw.buyer (id bigint, town text, fax text, email text)")

    for _ in range(2):
        _, problems = await load(hw, PHONES, catalog(EARLIER))
        assert "older than what is known of db.raw.buyer.email, db.raw.buyer.phone" in problems[0]
        assert await columns(hw, "db.raw.buyer") == {
            "id": "bigint",
            "town": "text",
            "fax": "text",
            "email": "text",
        }
        assert await broken_columns(hw) == ["phone"]

    assert (await load(hw, PHONES, catalog(datetime.now(UTC).isoformat())))[1] == []
    assert await broken_columns(hw) == []


async def test_catalogs_count_in_the_order_in_which_they_were_generated(hw):
    await load(hw, PHONES, catalog(EARLIER, buyer="id fax"))
    await load(hw, PHONES, catalog(LATER, buyer="id phone"))
    await load(hw, PHONES, catalog(EARLIER, buyer="id fax"))
    assert list(await columns(hw, "db.raw.buyer")) == ["id", "phone"]


async def test_a_two_part_name_is_completed_with_the_model_s_database(hw):
    data = manifest(node("loaf", "select id, flour from mill.sack"))
    await load(hw, data)
    await hw.import_sql("CREATE TABLE db.mill.sack (id int, flour text)")

    assert await impact(hw, "db.mill.sack", "flour") == ({"db.s.loaf": "VALUES"}, [])
    assert "mill.sack" not in await dataset_names(hw)


@pytest.mark.parametrize(
    "written", ["'data/buyer.parquet'", "read_csv('data/*.csv', header = true)", '"lake"."files"."people"']
)
def test_a_source_is_what_its_relation_name_reads(written):
    data = manifest(node("phones", f"select b.phone from {written} b", ["buyer"]))
    data["metadata"]["adapter_type"] = "duckdb"
    data["sources"]["source.p.raw.buyer"]["relation_name"] = written

    (derivation,) = (analysis := analysed(data)).report.derivations
    assert [name.name for name in derivation.inputs] == ["db.raw.buyer"]
    assert (edges(analysis), analysis.problems) == ({"buyer.phone > phones.phone"}, ())
    assert written in derivation.sql
