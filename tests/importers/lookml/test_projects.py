"""Includes, inheritance, and files that cannot be read."""

import pytest

from headwater.importers.declared.context import CollectingContext
from headwater.importers.lookml.importer import lookml
from headwater.model.errors import HeadwaterError
from tests.importers.lookml.reading import Read, orders, read

USERS = "view: users { sql_table_name: shop.users ;; dimension: name {} }"


def test_the_view_beats_what_it_extends_and_the_last_refinement_beats_all(tmp_path):
    def fields(names, column):
        return " ".join(f"dimension: {name} {{ sql: {column} ;; }}" for name in names)

    found = read(
        tmp_path,
        'include: "/b/**/late" include: "early" explore: orders {}',
        base_lkml=f"""
        view: first {{ extension: required derived_table: {{ sql: SELECT 1 ;; }} {fields("abcde", "id")} }}
        view: second {{ extension: required {fields("bcde", "user_id")} }}
        view: orders {{ extends: [first] sql_table_name: shop.orders ;; {fields("cde", "status")} }}""",
        b__c__late_lkml=f'include: "../../base" view: +orders {{ extends: [second] {fields("de", "amount")} }}',
        early_lkml="view: +orders { dimension: e { sql: ${EXTENDED} + discount ;; } }",
    )
    assert not found.problems
    assert [sorted(found.columns("m::orders", field)) for field in "abcde"] == [
        ["orders.id"],
        ["orders.user_id"],
        ["orders.status"],
        ["orders.amount"],
        ["orders.amount", "orders.discount"],
    ]
    assert set(found.assets) == {"m::orders", "m::orders (explore)"}


def test_inherited_filters_and_joins_add_up(tmp_path):
    model = """
    explore: base { extension: required view_name: orders join: users { sql_on: users.id = orders.id ;; } }
    explore: sales { extends: [base] }
    explore: +sales { join: users { sql_where: users.lat > 0 ;; } }
    view: orders { sql_table_name: shop.orders ;; dimension: id {} dimension: note {}
      measure: n { type: count filters: [id: "1"] } }
    view: +orders { measure: n { filters: [note: "x"] } }
    """
    found = read(tmp_path, model + USERS)
    assert found.columns("m::orders", "n") == {"orders.id", "orders.note"}
    assert found.columns("m::sales (join users)") == {"users.id", "orders.id", "users.lat"}
    assert "m::base (explore)" not in found.assets


def test_one_view_name_in_two_models_and_on_two_connections(tmp_path):
    found = read(
        tmp_path,
        'include: "a.view" include: "users.view" explore: orders {}',
        old_model_lkml='connection: "cold" include: "b.view" include: "users.view" explore: orders {}',
        a_view_lkml="view: orders { sql_table_name: shop.orders ;; dimension: id {} }",
        b_view_lkml="view: orders { sql_table_name: archive.orders ;; dimension: id {} }",
        users_view_lkml=USERS,
    )
    tables = {name: [(own.namespace, own.name) for own in found.assets[name].inputs] for name in found.assets}
    assert tables["m::orders"] == [("warehouse", "shop.orders")]
    assert tables["old::orders"] == [("cold", "archive.orders")]
    assert tables["users (in no explore)"] + tables["users (in no explore) #2"] == [
        ("warehouse", "shop.users"),
        ("cold", "shop.users"),
    ]


def test_one_view_name_twice_in_a_model_is_a_blind_spot(tmp_path):
    twin = "view: orders { sql_table_name: archive.orders ;; }"
    found = read(tmp_path, 'include: "b.view"' + orders(""), b_view_lkml=twin)
    assert "also defined in" in found.problems[0].message
    assert found.doubted("m::orders") >= {"orders", "archive.orders"}


def test_a_file_that_no_model_includes_is_read_too(tmp_path):
    found = read(tmp_path, orders(""), users_view_lkml=USERS + "view: users__tags { dimension: tag {} }")
    assert found.columns("users (in no explore)", "name") == {"users.name"}
    assert "users__tags (in no explore)" not in found.assets


def test_another_project_is_a_blind_spot_until_it_is_copied_in(tmp_path):
    model = 'include: "//hub/views/users.view"\nexplore: users {}\n' + orders("")
    manifest = 'remote_dependency: hub { url: "x" override_constant: S { value: "shop" } }'
    found = read(tmp_path, model, manifest_lkml=manifest)
    assert "imported_projects/hub/" in found.problems[0].message
    assert found.doubted() == {"users", "orders"}
    found = read(
        tmp_path,
        model,
        imported_projects__hub__manifest_lkml='constant: S { value: "other" }',
        imported_projects__hub__views__users_view_lkml='include: "/hub/base"',
        imported_projects__hub__base_lkml=USERS.replace("shop", "@{S}"),
    )
    assert not found.problems
    assert found.columns("m::users", "name") == {"users.name"}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (USERS[:-1], 1),
        ("view: other {}\n}\n" + USERS, 2),
        (USERS + "\n;", 2),
        (USERS + '\nview: x { label: "open }', None),
        (USERS.replace(";;", ""), None),
        (USERS + "a: {" * 2000, None),
    ],
    ids=["open block", "stray brace", "stray semicolon", "open quote", "open SQL", "deep"],
)
def test_a_file_that_does_not_parse_keeps_its_views_and_its_tables_in_doubt(tmp_path, text, line):
    found = read(tmp_path, 'include: "*.view" explore: users {}\n' + orders(""), users_view_lkml=text)
    assert (found.problems[0].file, found.problems[0].span and found.problems[0].span.line) == (
        "users.view.lkml",
        line,
    )
    assert "users" in found.doubted() & found.doubted("m::users")
    assert "orders" not in found.doubted()


@pytest.mark.parametrize(
    "file",
    [
        {"x_lkml": "view: +orders { dimension: note {"},
        {"x_lkml": "explore: +orders { sql_always_where: note"},
        {"x_dashboard_lookml": "- dashboard: d\n  elements: [{explore: orders"},
        {"x_dashboard_lookml": "- dashboard: d\n  elements: [orders]"},
    ],
)
def test_a_broken_file_that_names_no_table_doubts_those_of_the_views_that_it_names(tmp_path, file):
    found = read(tmp_path, 'include: "x*"' + orders("") + USERS, **file)
    assert "orders" in found.doubted()
    assert "users" not in found.doubted()


def test_the_fields_of_a_missing_view_are_one_problem_and_not_one_each(tmp_path):
    found = read(tmp_path, orders("extends: [hub] dimension: a { sql: ${b} + ${c} ;; }"))
    assert [problem.message for problem in found.problems] == [
        "The view orders extends or refines hub, which the model m does not include."
    ]
    assert "orders" in found.doubted("m::orders")


def test_a_parameter_may_repeat_unless_it_is_sql(tmp_path):
    assert not read(tmp_path, orders('dimension: id { label: "a" label: "b" }')).problems
    assert "set twice" in read(tmp_path, orders("dimension: id { sql: a ;; sql: b ;; }")).problems[0].message


def test_what_is_no_project_is_refused(tmp_path):
    with pytest.raises(HeadwaterError, match="does not exist"):
        Read(tmp_path / "gone")
    with pytest.raises(HeadwaterError, match=r"holds no \.lkml file"):
        Read(tmp_path)
    with pytest.raises(HeadwaterError, match="Nothing was imported"):
        read(tmp_path, orders(""), manifest_lkml="project_name: {")


async def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("headwater.importers.lookml.importer.find_spec", lambda name: None)
    (tmp_path / "orders.view.lkml").write_text(orders(""))
    with pytest.raises(HeadwaterError, match=r"headwater\[lookml\]"):
        await lookml(CollectingContext(None), tmp_path)
