import pytest

from tests.importers.dbt.projects import (
    analysed,
    blind_spots,
    catalog,
    edges,
    impact,
    load,
    manifest,
    node,
    references,
)

SELECT = 'select id, status from "db"."raw"."sale"'
RAW = "select id, status from {{ source('raw', 'sale') }}"
COPIED = {"sale.id > ledger.id", "sale.status > ledger.status"}


def ledger(sql=SELECT, parents=("sale",), **more):
    return node("ledger", sql, parents, **more)


@pytest.mark.parametrize(
    "config",
    [
        {"unique_key": "status"},
        {"incremental_predicates": ["DBT_INTERNAL_DEST.status <> 'void'"]},
        {"check_cols": ["status"]},
        {"updated_at": "status"},
        {"event_time": "status"},
        {"partition_by": {"field": "status", "data_type": "id"}},
        {"cluster_by": ['lower("STATUS")']},
        {"indexes": [{"columns": ["status"], "type": "hash"}]},
        {"a_setting_of_a_new_adapter": "status"},
    ],
)
def test_a_setting_refers_to_the_column_that_it_names(config):
    analysis = analysed(manifest(ledger(config=config | {"tags": ["id"], "meta": {"key": "id"}})))
    assert references(analysis) == {"ledger.status > ledger"}


@pytest.mark.parametrize(
    "key",
    [
        {"to": "source('raw', 'buyer')", "to_columns": ["phone"]},
        {"to": '"db"."raw"."buyer"', "to_columns": ["phone"]},
        {"expression": "{{ target.database }}.raw.buyer (phone)"},
    ],
)
def test_a_foreign_key_refers_to_both_its_ends(key):
    rule = {"type": "foreign_key"} | key
    on_column = ledger(columns={"id": {"name": "id", "constraints": [rule]}})
    for model in (on_column, ledger(constraints=[rule | {"columns": ["id"]}])):
        assert references(analysed(manifest(model))) == {"buyer.phone > ledger", "ledger.id > ledger"}


def test_a_source_refers_to_the_column_of_its_freshness():
    data = manifest()
    data["sources"]["source.p.raw.sale"]["loaded_at_field"] = "sold_on::timestamp"
    assert references(analysed(data)) == {"sale.sold_on > sale"}


def test_a_microbatch_model_is_filtered_by_the_event_time_of_its_input():
    data = manifest(ledger(config={"materialized": "incremental", "incremental_strategy": "microbatch"}))
    data["sources"]["source.p.raw.sale"]["config"] = {"event_time": "sold_on"}
    assert edges(analysed(data)) == {*COPIED, "sale.sold_on > ledger"}


@pytest.mark.parametrize(
    ("branch", "compiled", "expected", "doubted"),
    [
        ("where sold_on > now() - {{ var('days') }}", "", {"sale.sold_on > ledger"}, []),
        ("where id > (select max(id) from {{ this }})", "", {"sale.id > ledger", "ledger.id > ledger"}, []),
        ("where true {% else %} where cents > 0", "where true", {"sale.cents > ledger"}, []),
        ("where sold_on {{ var('test') }} and id > 0", "", set(), [{"sale.sold_on"}]),
        ("where cents {{ var('test') }}", "where cents > 0", {"sale.cents > ledger"}, []),
        ("{{ missing() }}", "", set(), [{"sale"}]),
    ],
)
def test_the_branch_of_is_incremental_that_was_not_compiled_counts(branch, compiled, expected, doubted):
    raw = f"{{{{ config(materialized='incremental') }}}}{RAW}\n{{% if is_incremental() %}}\n{branch}\n{{% endif %}}"
    analysis = analysed(
        manifest(ledger(f"{SELECT} {compiled}", raw_code=raw, config={"materialized": "incremental"}))
    )
    assert edges(analysis) == COPIED | expected
    assert blind_spots(analysis) == [(names, {"ledger"}) for names in doubted]


def test_a_query_that_runs_while_a_model_compiles_refers_to_its_columns():
    macro = """{% macro values_of(table, column) %}
      {{ return(run_query('select distinct ' ~ column ~ ' from ' ~ table)) }}{% endmacro %}"""
    model = ledger(raw_code="{% set all = values_of(source('raw', 'buyer'), 'fax') %}" + RAW)
    assert references(analysed(manifest(model, macros=[macro]))) == {"buyer.fax > ledger"}


@pytest.mark.parametrize("injected", [True, False])
def test_an_ephemeral_model_passes_on_its_references_and_its_star_is_not_fixed(injected):
    inner = "select b.*, s.cents from db.raw.buyer b, db.raw.sale s"
    sql = f"with __dbt__cte__both as ({inner}) " * injected + "select town from __dbt__cte__both"
    both = node("both", inner, ["buyer", "sale"], config={"materialized": "ephemeral"})
    analysis = analysed(manifest(both, ledger(sql, ["both"], config={"materialized": "view"})))
    assert references(analysis) == {"sale.cents > ledger"}


GENERIC = {"model": "{{ get_where_subquery(source('raw', 'sale')) }}", "column_name": "id"}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (node("n", "select * from db.raw.sale where cents < 0", ["sale"], "test"), {"sale.cents"}),
        (node("n", "select cents from db.raw.sale where +* 1", ["sale"], "test"), {"sale.cents"}),
        (node("n", "", ["sale"], "test", raw_code="select * from {{ x }} where cents < 0"), {"sale.cents"}),
        (
            node(
                *("n", "", ["sale", "buyer"], "test"),
                test_metadata={"kwargs": GENERIC | {"to": "source('raw', 'buyer')", "field": "fax"}},
                config={"where": "status = 'paid'"},
            ),
            {"sale.id", "buyer.fax", "sale.status"},
        ),
        (
            node("n", "select town from db.raw.buyer order by fax", ["buyer"], "analysis"),
            {"buyer.town", "buyer.fax"},
        ),
    ],
)
def test_a_test_or_an_analysis_refers_to_the_columns_that_it_names(entry, expected):
    analysis = analysed(manifest(entry))
    assert references(analysis) == {f"{column} > p.n" for column in expected}
    assert blind_spots(analysis) == []


def test_semantic_models_metrics_saved_queries_and_unit_tests_refer_to_their_columns():
    def on(parent, **entry):
        return {"depends_on": {"nodes": [parent]}} | entry

    def where(text):
        return {"where_filters": [{"where_sql_template": text}]}

    sales = on(
        "source.p.raw.sale",
        dimensions=[{"name": "sold_on", "expr": None}],
        measures=[{"name": "status", "expr": "cents / 100"}],
    )
    data = manifest(
        ledger(),
        semantic_models={"semantic_model.p.sales": sales},
        metrics={"metric.p.paid": on("semantic_model.p.sales", filter=where("{{ Entity('id') }} = status"))},
        saved_queries={"saved_query.p.few": on("metric.p.paid", query_params={"where": where("id < 9")})},
        unit_tests={"unit_test.p.unit": on("model.p.ledger", given=[{"rows": [{"cents": 1}]}])},
    )
    assert references(analysed(data)) == {
        "sale.sold_on > p.sales",
        "sale.cents > p.sales",
        "sale.status > p.paid",
        "sale.id > p.few",
        "sale.cents > p.unit",
    }


def test_a_function_that_reads_a_table_leaves_a_blind_spot_in_its_callers():
    function = node("fax_of", "select fax from db.raw.buyer", ["buyer"], "function")
    model = ledger("select s.fax_of(id) as fax from db.raw.sale", ["sale", "function.p.fax_of"])
    analysis = analysed(manifest(model, functions={"function.p.fax_of": function}))
    assert blind_spots(analysis) == [({"buyer.fax"}, {"ledger"})]


def test_a_node_of_an_unknown_kind_leaves_a_blind_spot_on_its_parents():
    assert blind_spots(analysed(manifest(node("n", "", ["sale"], "gadget")))) == [({"sale"}, set())]


async def test_impact_lists_tests_and_settings_without_a_gap_until_they_are_removed(hw):
    test = node("n", "select * from db.s.ledger where status = 'x'", ["ledger"], "test")
    await load(hw, manifest(ledger(config={"cluster_by": "id"}), test), catalog())

    assert await impact(hw, "db.s.ledger", "status") == ({"test.p.n": "REFERENCE"}, [])
    assert await impact(hw, "db.s.ledger", "id") == ({"db.s.ledger": "REFERENCE"}, [])
    assert await impact(hw, "db.raw.sale", "status") == ({"db.s.ledger": "VALUES"}, [])

    await load(hw, manifest(ledger()), catalog())
    assert await impact(hw, "db.s.ledger", "status") == await impact(hw, "db.s.ledger", "id") == ({}, [])
    assert await hw.one('{ asset(kind: PIPELINE, name: "test.p.n") { name } }') is None
