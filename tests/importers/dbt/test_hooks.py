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
from tests.importers.lineage import origins

SELECT = "select town, null::text as contact from db.raw.buyer"
OWN = {"buyer.town > towns.town"}
UPDATE = "update {{ this }} set contact = b.phone from {{ source('raw', 'buyer') }} b"
PHONE = {"buyer.phone > towns.contact"}
MACROS = (
    """{% macro fill(target, column='phone') -%}
      {% set sql %}update {{ target }} set contact = b.{{ column | lower }} from raw.buyer b{% endset %}
      {% if execute %}{% do run_query(sql) %}{% do log('filled ' ~ target.name, info=true) %}{% endif %}
    {%- endmacro %}""",
    "{% macro share(table) %}{{ return(adapter.dispatch('share', 'p')(table)) }}{% endmacro %}",
    """{% macro default__share(table) %}{# Each reader. #}
      {% for role in var('roles') %}grant select on {{ table }} to {{ role }};{% endfor %}
      {% call statement('tidy') %}analyze {{ table }}{% endcall %}
    {% endmacro %}""",
    "{% macro endless(n) %}{{ endless(n + 1) }}{{ endless(n) }}{% endmacro %}",
    "{% macro huge(text) %}{{ huge(text ~ text ~ text ~ text) }}{% endmacro %}",
)


def towns(*hooks, when="post-hook", sql=SELECT):
    config = {when: [{"sql": hook, "transaction": True} for hook in hooks]}
    return manifest(node("towns", sql, ["buyer"], config=config), macros=MACROS)


@pytest.mark.parametrize(
    ("hook", "expected"),
    [
        (UPDATE, PHONE),
        ("update {{ this.schema }}.{{ this.name }} set contact = phone from raw.buyer", PHONE),
        ("{{ fill(this) }}", PHONE),
        ("{{ p.fill(ref('towns'), column='FAX') }}", {"buyer.fax > towns.contact"}),
        (
            "{% for c in ['phone', 'fax'] %}{{ fill(this, c) }}{% endfor %}",
            {*PHONE, "buyer.fax > towns.contact"},
        ),
        (
            """update {{ this }} set contact = {% if target.name == 'prod' %}{% if var('x') %}phone{% else %}fax
            {% endif %}{% else %}id{% endif %} from raw.buyer""",
            {f"buyer.{column} > towns.contact" for column in ("phone", "fax", "id")},
        ),
        (UPDATE + " where b.id > {{ var('least') }}", {*PHONE, "buyer.id > towns"}),
        (
            "insert into {{ target.schema }}.log (run, town) select '{{ invocation_id }}', town from {{ this }}",
            {"towns.town > log.town"},
        ),
        ("{{ share(this) }}", set()),
        ("{{ endless(1) }} grant select on {{ this }} to reader", set()),
        ("grant select on {{ this }} to {{ var('reader') }}; vacuum {{ this }}", set()),
        ("insert into {{ var('log') }} values ('{{ this }}', {{ results | length }})", set()),
    ],
)
@pytest.mark.parametrize("when", ["pre-hook", "post-hook"])
def test_values_go_through_a_hook(hook, expected, when):
    analysis = analysed(towns(hook, when=when))
    assert (edges(analysis), blind_spots(analysis), analysis.problems) == (OWN | expected, [], ())


@pytest.mark.parametrize(
    ("hook", "read", "written"),
    [
        ("{{ missing() }}", {"towns"}, {"towns"}),
        ("{% do other.copy(source('raw', 'sale')) %}", {"towns", "sale"}, {"towns"}),
        ("{{ var('statement') }}", {"towns"}, {"towns"}),
        ("update {{ this }} set contact = {{ var('column') }} from raw.buyer", {"towns", "buyer"}, {"towns"}),
        ("insert into raw.sale select {{ var('columns') }} from {{ this }}", {"towns", "sale"}, {"sale"}),
        ("insert into {{ var('db') }}.raw.sale select town from {{ this }}", {"towns", "sale"}, {"sale"}),
        (
            "do $$ begin update {{ this }} set contact = (select x from {{ var('t') }}); end $$",
            {"towns"},
            {"towns"},
        ),
        ("{% if %}select 1 from raw.sale", {"towns", "sale"}, {"towns"}),
        ("{{ endless(1) }} delete from x", {"towns"}, {"towns"}),
        ("{{ huge('delete from x') }}", {"towns"}, {"towns"}),
    ],
)
def test_a_hook_that_cannot_be_rendered_leaves_a_blind_spot_on_what_it_may_touch(hook, read, written):
    analysis = analysed(towns(hook))
    assert blind_spots(analysis) == [(read, written)]
    assert "cannot be rendered" in analysis.problems[0].message
    assert {facts.name.name for facts in analysis.report.assets} == {
        "db.raw.buyer",
        "db.raw.sale",
        "db.s.towns",
    }


def test_a_hook_that_does_not_parse_is_a_problem_of_its_model():
    analysis = analysed(towns("updat {{ this }} set contact = phone from raw.buyer"))
    assert analysis.problems[0].message.startswith("In a hook of db.s.towns: ")
    assert "buyer" in blind_spots(analysis)[0][0]


def test_a_hook_with_unknown_parts_that_moves_no_data_still_refers_to_its_columns():
    analysis = analysed(towns("create index {{ var('prefix') }}_ix on {{ this }} (contact)"))
    assert (references(analysis), blind_spots(analysis)) == ({"towns.contact > towns"}, [])


def test_the_columns_that_a_hook_adds_and_renames_reach_the_next_model():
    data = towns(
        "alter table {{ this }} rename town to city; alter table {{ this }} add fax text", "{{ fill(this) }}"
    )
    data["nodes"]["model.p.next"] = node("next", "select * from db.s.towns", ["towns"])
    copied = {f"towns.{column} > next.{column}" for column in ("city", "contact", "fax")}
    assert edges(analysed(data)) == {"buyer.town > towns.city", *PHONE, *copied}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("temp", {"buyer.phone > towns.phone"}), ("", {"buyer.phone > tmp.phone", "tmp.phone > towns.phone"})],
)
def test_a_model_reads_the_table_that_its_pre_hook_makes(kind, expected):
    hook = f"create {kind} table tmp as select phone from raw.buyer"
    analysis = analysed(towns(hook, when="pre-hook", sql="select * from tmp"))
    assert (edges(analysis), blind_spots(analysis), analysis.problems) == (expected, [], ())


def test_values_go_through_operations_and_the_hooks_of_seeds():
    data = towns()
    hook = {"post-hook": [{"sql": "update {{ this }} set code = status from raw.sale"}]}
    copy = "insert into s.outbox (addr) select {{ var('column') }} from {{ ref('towns') }}"
    compiled = "insert into s.outbox (addr) select contact from db.s.towns"
    data["nodes"] |= {
        "seed.p.codes": node("codes", kind="seed", config=hook),
        "operation.p.p-on-run-end-0": node("end", compiled, ["towns"], "operation", raw_code=copy),
        "operation.p.p-on-run-end-1": node(
            "end", " ", ["towns"], "operation", raw_code="{{ fill(ref('towns')) }}"
        ),
    }
    analysis = analysed(data)
    assert edges(analysis) == {*OWN, *PHONE, "towns.contact > outbox.addr", "sale.status > codes.code"}
    assert blind_spots(analysis) == []


@pytest.mark.parametrize(
    ("statement", "read"),
    [
        ("create table kept.{{ r.node.name }} as select * from {{ r.node.relation_name }}", [{"towns"}]),
        ("delete from {{ r.node.relation_name }} where contact = ''", [{"towns.contact"}]),
        ("insert into log select count(*) from {{ r.node.relation_name }}", []),
        ("grant select on {{ r.node.relation_name }} to reader", []),
        ("{{ missing(r) }}", [{"towns"}]),
    ],
)
def test_an_operation_that_picks_its_tables_in_the_run_may_read_any_model(statement, read):
    data = towns()
    loop = f"{{% for r in results %}}{statement};{{% endfor %}}"
    data["nodes"]["operation.p.p-on-run-end-0"] = node("end", kind="operation", raw_code=loop)
    assert [mentions for mentions, _ in blind_spots(analysed(data))] == read


async def test_values_go_through_the_stored_routines_that_a_model_and_its_hook_call(hw):
    await hw.import_sql(
        """CREATE TABLE db.raw.buyer (id int, phone text, town text, fax text); CREATE TABLE db.s.log (note text);
        CREATE FUNCTION db.s.fax_of(n int) RETURNS text LANGUAGE sql AS 'SELECT fax FROM db.raw.buyer WHERE id = n';
        CREATE PROCEDURE db.s.keep(x text) LANGUAGE sql AS 'INSERT INTO db.s.log VALUES (x)'"""
    )
    hook = "call s.keep((select max(town) from {{ this }}))"
    await load(hw, towns(hook, sql="select town, s.fax_of(1) as contact from db.raw.buyer"), catalog())

    assert await origins(hw, "db.s.towns", "contact") == ["db.raw.buyer.fax"]
    assert await origins(hw, "db.s.log", "note") == ["db.raw.buyer.town"]


async def test_a_marking_follows_a_hook_and_ends_with_it(hw):
    await load(hw, towns(UPDATE), catalog())
    await hw.apply("datasets: [{name: db.raw.buyer, columns: {phone: {markings: [pii]}}}]")

    found = await hw.one('{ columns(marking: "pii") { nodes { name } } }')
    assert {column["name"] for column in found["nodes"]} == {"phone", "contact"}
    assert await origins(hw, "db.s.towns", "contact") == ["db.raw.buyer.phone"]

    await load(hw, towns("{{ missing(source('raw', 'sale')) }}"), catalog())
    assert await impact(hw, "db.raw.sale", "cents") == ({"db.s.towns": "UNKNOWN"}, ["UNTRACED"])
    await load(hw, towns(), catalog())
    assert await impact(hw, "db.raw.sale", "cents") == ({}, [])
