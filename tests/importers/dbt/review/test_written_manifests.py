"""Reviews of what the ferries project lacks, on small manifests that are written here."""

import json

import pytest

from headwater.analysis.review.comparing import compare
from headwater.importers.dbt.files import read_artifacts
from headwater.importers.dbt.manifest import parse_catalog, parse_manifest
from headwater.importers.dbt.review.sides import DbtSides
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.sql import Catalog
from tests.importers.dbt.projects import catalog, manifest, node

STAGED = '"db"."s"."staged"'
FROM = "from {{ ref('staged') }}"


def staged(columns="id, cents, sold_on", **more):
    sql = f'select {columns} from "db"."raw"."sale"'
    return node("staged", sql, ["sale"], raw_code=sql, **more)


def model(raw, compiled, **more):
    return node("m", compiled, ["staged"], raw_code=raw, **more)


def reviewed(base, head, columns=None):
    listed = columns and parse_catalog(json.dumps(columns), "catalog.json")
    projects = parse_manifest(json.dumps(base), "base", listed), parse_manifest(json.dumps(head), "head")
    sides = DbtSides(*projects, "default")
    return sides.finish(compare(sides.base, sides.head, Catalog()).review)


def outcomes(base, head, macros=(), new_macros=None, columns=None):
    review = reviewed(manifest(*base, macros=macros), manifest(*head, macros=new_macros or macros), columns)
    return {found.dataset.rpartition(".")[2]: found.outcome for found in review.consequences}


RECENT = (
    "{% macro recent(c) %}{% if is_incremental() %}where {{ c }} > current_date - 3{% endif %}{% endmacro %}"
)
INCREMENTAL = {"config": {"materialized": "incremental"}}
FILTERED = f"select id {FROM} {{{{ recent('sold_on') }}}}"
WHOLE = model(FILTERED, f"select id from {STAGED} ", **INCREMENTAL)


def test_a_macro_that_filters_only_in_production_is_no_change():
    later = model(FILTERED, f"select id from {STAGED} where sold_on > current_date - 3", **INCREMENTAL)
    assert outcomes([staged(), later], [staged("id, cents + 1 as cents, sold_on"), WHOLE], [RECENT]) == {
        "staged": "VALUES"
    }


def test_an_edit_to_a_branch_of_a_macro_that_no_side_compiled_is_unknown():
    nodes = [staged(), WHOLE]
    assert outcomes(nodes, nodes, [RECENT], [RECENT.replace("3", "1")]) == {"m": "UNKNOWN"}
    assert outcomes(nodes, nodes, [RECENT], [RECENT.replace("{% if", "{# Why. #}{% if")]) == {}


def test_a_column_that_only_such_a_branch_names_cannot_be_dropped():
    assert outcomes([staged(), WHOLE], [staged("id, cents"), WHOLE], [RECENT])["m"] == "BREAKS"


def test_a_name_that_is_set_outside_the_incremental_branch_is_followed_into_it():
    raw = f"{{% set n = 3 %}}select id {FROM} {{% if is_incremental() %}}where id > {{{{ n }}}}{{% endif %}}"
    old, new = (
        model(text, f"select id from {STAGED} ", **INCREMENTAL) for text in (raw, raw.replace("3", "4"))
    )
    assert outcomes([staged(), old], [staged(), new]) == {"m": "ROWS"}


@pytest.mark.parametrize(("rate", "expected"), [("2", {}), ("3", {"m": "VALUES"})])
def test_a_variable_is_told_from_the_time_of_the_run(rate, expected):
    raw = f"select cents * {{{{ var('rate') }}}} as due, '{{{{ run_started_at }}}}' as at {FROM}"
    old = model(raw, f"select cents * 2 as due, '2024-01-01' as at from {STAGED}")
    new = model(raw, f"select cents * {rate} as due, '2024-02-02' as at from {STAGED}")
    assert outcomes([staged(), old], [staged(), new]) == expected


def test_a_variable_that_cannot_be_told_from_the_time_is_unknown():
    raw = f"select {{{{ var('columns') }}}}, {{{{ run_started_at.year }}}} as y {FROM}"
    old, new = (model(raw, f"select id, {sql} as cents, 2024 as y from {STAGED}") for sql in ("1", "2"))
    assert outcomes([staged(), old], [staged(), new]) == {"m": "UNKNOWN"}


def test_a_variable_that_changed_in_one_model_casts_doubt_on_an_uncompiled_branch_of_another():
    hidden = f"select id {FROM} {{% if is_incremental() %}}where id > {{{{ var('n') }}}}{{% endif %}}"
    both = [staged(), model(hidden, f"select id from {STAGED} ", **INCREMENTAL)]
    old, new = (node("other", f"select {n} as n", raw_code="select {{ var('n') }} as n") for n in (1, 2))
    assert outcomes([*both, old], [*both, new]) == {"other": "VALUES", "m": "UNKNOWN"}


@pytest.mark.parametrize(("path", "expected"), [("target/run/m.sql", "SCHEMA"), (None, "UNKNOWN")])
def test_what_the_warehouse_answered_counts_only_if_dbt_built_the_input(path, expected):
    raw = f"select {{{{ adapter.get_columns_in_relation(ref('staged')) | join(', ') }}}} {FROM}"
    old = model(raw, f"select id, cents, sold_on from {STAGED}")
    new = model(raw, f"select id, cents from {STAGED}", build_path=path)
    assert outcomes([staged(), old], [staged("id, cents", build_path=path), new])["m"] == expected


def test_a_setting_that_names_a_dropped_column_breaks():
    config = {"partition_by": {"field": "sold_on"}}
    found = outcomes([staged(config=config)], [staged("id, cents", config=config)])
    assert found["the settings of staged"] == "BREAKS"


def test_a_changed_setting_is_shown():
    old, new = (staged(config={"materialized": "incremental", "unique_key": key}) for key in ("id", "cents"))
    (change,) = reviewed(manifest(old), manifest(new)).changes
    assert (change.before, change.after) == ("unique_key='id'", "unique_key='cents'")


def test_one_catalog_gives_both_sides_the_columns_of_sources():
    assert outcomes([staged()], [staged("id, cent")], columns=catalog()) == {"staged": "BREAKS"}
    assert outcomes([staged()], [staged("id, cent")]) == {"staged": "SCHEMA"}


@pytest.mark.parametrize(
    ("columns", "broken"), [("id, cents + 1 as cents, sold_on", False), ("id, cents", True)]
)
def test_an_uncompiled_test_of_two_tables_breaks_only_with_a_column_that_it_names(columns, broken):
    arguments = {
        "model": "{{ ref('staged') }}",
        "to": "source('raw', 'buyer')",
        "from_condition": "sold_on is null",
    }
    more = {
        "test_metadata": {"kwargs": arguments | {"to_condition": "cents"}},
        "attached_node": "model.p.staged",
    }
    test = node("related", "", ["buyer", "staged"], "test", **more)
    assert outcomes([staged(), test], [staged(columns), test]).get("related") == (
        "BREAKS" if broken else None
    )


def test_a_model_between_two_that_are_rebuilt_is_selected():
    middle = model(f"select id {FROM}", f"select id from {STAGED}")
    sql = f'select cents from {STAGED} join "db"."s"."m" using (id)'
    rest = [
        middle,
        node("last", sql, ["staged", "m"], raw_code=sql),
        node("beside", middle["compiled_code"], ["staged"]),
    ]
    review = reviewed(manifest(staged(), *rest), manifest(staged("id, 0 as cents, sold_on"), *rest))
    assert review.selector == "last m staged"


def test_a_selector_holds_nothing_that_a_shell_would_read():
    assert reviewed(manifest(), manifest(node("a b;$(c)", "select 1 as n"))).selector == "a?b???c?"


def test_a_seed_without_a_checksum_gives_a_notice():
    project = manifest(node("big", kind="seed", checksum={"name": "path", "checksum": "seeds/big.csv"}))
    assert "a change to big would not be seen" in reviewed(project, project).notices[0]


def test_two_different_projects_are_refused():
    other = json.loads(json.dumps(manifest(staged())).replace(".p.", ".q.").replace('"p"', '"q"'))
    with pytest.raises(HeadwaterError, match="two dbt projects, p and q"):
        reviewed(manifest(staged()), other)


def hooked(sql, **more):
    return {"config": {"post-hook": [{"sql": sql}]}} | more


def test_an_index_that_a_hook_makes_needs_its_column():
    hook = hooked("create index on {{ this }} (sold_on)")
    assert outcomes([staged(**hook)], [staged("id, cents", **hook)])["the hooks of staged"] == "BREAKS"
    assert outcomes([staged()], [staged(**hook)]) == {}


def test_a_column_that_a_hook_adds_goes_with_the_hook():
    reader = model(f"select note {FROM}", f"select note from {STAGED}")
    old = staged(**hooked("alter table {{ this }} add column note text"))
    assert outcomes([old, reader], [staged(), reader])["m"] == "BREAKS"


@pytest.mark.parametrize(("setting", "expected"), [("timezone", {"staged": "UNKNOWN"}), ("query_tag", {})])
def test_a_new_setting_of_the_session_is_unknown(setting, expected):
    new = staged(config={"sql_header": f"alter session set {setting} = 'UTC';"})
    assert outcomes([staged()], [new]) == expected


def test_an_edit_to_a_hook_that_cannot_be_rendered_is_unknown():
    old, new = (
        staged(**hooked(f"delete from {{{{ this }}}} where {{{{ var('{name}') }}}}")) for name in "ab"
    )
    assert outcomes([old], [new])["staged"] == "UNKNOWN"


def test_a_source_that_is_read_from_another_file_changes_rows():
    def project(path):
        data = manifest(
            node(
                "m",
                f"select id from '{path}'",
                ["sale"],
                raw_code="select id from {{ source('raw', 'sale') }}",
            )
        )
        data["sources"]["source.p.raw.sale"]["relation_name"] = f"'{path}'"
        return data

    review = reviewed(project("2023.csv"), project("2024.csv"))
    assert {found.dataset: found.outcome for found in review.consequences} == {
        "db.raw.sale": "ROWS",
        "db.s.m": "ROWS",
    }


def test_a_seed_without_a_checksum_is_compared_by_its_files(tmp_path):
    seed = node(
        "big", kind="seed", checksum={"name": "path", "checksum": "big.csv"}, original_file_path="big.csv"
    )
    projects = []
    for side, text in (("base", "id,n\r\n1,2\r\n"), ("head", "\ufeffid,n\n1,3\n")):
        (tmp_path / side / "target").mkdir(parents=True)
        (tmp_path / side / "big.csv").write_bytes(text.encode())
        (tmp_path / side / "target" / "manifest.json").write_text(json.dumps(manifest(seed)))
        projects.append(read_artifacts(tmp_path / side))
    sides = DbtSides(*projects, "default")
    review = sides.finish(compare(sides.base, sides.head, Catalog()).review)
    assert [(found.outcome, found.columns) for found in review.consequences] == [("VALUES", ("n",))]
    assert (review.selector, review.notices) == ("big", ())
