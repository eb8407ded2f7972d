from itertools import combinations

import pytest

from headwater.analysis.scripts.analyzer import analyze_script
from headwater.importers.sqlflow.encoding import to_sqlflow
from headwater.importers.sqlflow.names import vendor_named
from headwater.importers.sqlflow.relationships import of_analysis
from headwater.model.lineage.sql import Catalog, Script

VIEW = """CREATE VIEW farm.tall AS
SELECT p.name, max(t.height) AS top
FROM farm.trees t JOIN plots p ON t.plot = p.id
WHERE t.alive GROUP BY p.name"""


def data_of(sql, vendor="dbvpostgresql", limit=None):
    analysis = analyze_script(Script("sql", sql, vendor_named(vendor).dialect), Catalog())
    return to_sqlflow(of_analysis(analysis, sql, "default"), vendor_named(vendor), limit)["data"]


def sources_by_target(data, kind):
    def name(element):
        return f"{element['parentName']}.{element['column']}"

    return {
        name(relationship["target"]): sorted(map(name, relationship["sources"]))
        for relationship in data["sqlflow"]["relationships"]
        if relationship["type"] == kind
    }


def test_values_rows_and_joins_are_three_types_of_relationship():
    data = data_of(VIEW)
    assert sources_by_target(data, "fdd") == {
        "farm.tall.name": ["plots.name"],
        "farm.tall.top": ["farm.trees.height"],
    }
    assert sources_by_target(data, "fdr") == {
        "farm.tall.RelationRows": ["farm.trees.alive", "farm.trees.plot", "plots.id", "plots.name"]
    }
    assert sources_by_target(data, "join") == {"farm.trees.plot": ["plots.id"]}
    busiest = {entry["table"] for entry in data["summary"].pop("mostRelationTables")}
    assert busiest == {"farm.tall", "farm.trees", "plots"}
    counts = {"database": 0, "schema": 1, "table": 2, "view": 1, "column": 7, "relationship": 4, "process": 1}
    assert data["summary"] == counts


def test_coordinates_point_at_the_column_in_the_text():
    (top,) = (
        relationship
        for relationship in data_of(VIEW)["sqlflow"]["relationships"]
        if relationship.get("function") == "MAX"
    )
    start, end = top["sources"][0]["coordinates"]
    assert VIEW.splitlines()[start["x"] - 1][start["y"] - 1 : end["y"] - 1] == "t.height"


@pytest.mark.parametrize(
    ("sql", "effect"),
    [
        ("SELECT x FROM a", "select"),
        ("CREATE MATERIALIZED VIEW b AS SELECT x FROM a", "create_view"),
        ("/* view */ CREATE TABLE b AS SELECT x FROM a", "create_table"),
        ("SELECT x INTO b FROM a", "create_table"),
        ("WITH c AS (SELECT 'update' AS k, x FROM a) INSERT INTO b (x) SELECT x FROM c", "insert"),
        ("UPDATE b SET x = a.x FROM a", "update"),
        ("DELETE FROM b USING a WHERE a.x = b.x", "delete"),
        ("MERGE INTO b USING a ON a.k = b.k WHEN MATCHED THEN UPDATE SET x = a.x", "merge"),
    ],
)
def test_the_effect_type_is_the_statement_s(sql, effect):
    assert {relationship["effectType"] for relationship in data_of(sql)["sqlflow"]["relationships"]} == {
        effect
    }


def test_calls_join_callers_to_callees():
    sql = "CREATE PROCEDURE nightly AS BEGIN EXEC prune; INSERT INTO b (x) SELECT x FROM a END\nGO\nEXEC nightly"
    relationships = data_of(sql, "dbvmssql")["sqlflow"]["relationships"]
    calls = [(r["caller"]["name"], r["callees"][0]["name"]) for r in relationships if r["type"] == "call"]
    assert calls == [("nightly", "prune"), ("batchQueries", "nightly")]


@pytest.mark.parametrize(
    ("vendor", "path"),
    [
        ("dbvmssql", [("databases", "DEFAULT"), ("schemas", "farm")]),
        ("dbvmysql", [("databases", "farm")]),
        ("dbvhive", [("schemas", "farm")]),
    ],
)
def test_a_server_has_the_levels_that_its_vendor_has(vendor, path):
    (level,) = data_of("SELECT x FROM farm.trees", vendor)["sqlflow"]["dbobjs"]["servers"]
    assert (level["supportsCatalogs"], level["supportsSchemas"]) == (
        "databases" in dict(path),
        "schemas" in dict(path),
    )
    for key, name in path:
        (level,) = (container for container in level[key] if container["name"] == name)
    assert [table["name"].lower() for table in level["tables"]] == ["trees"]


def test_the_graph_s_ids_map_to_the_model_s_and_its_tables_lie_apart():
    data = data_of(VIEW)
    graph, relationships = (
        data["graph"],
        {relationship["id"]: relationship for relationship in data["sqlflow"]["relationships"]},
    )
    assert len(graph["elements"]["edges"]) == 7
    for edge in graph["elements"]["edges"]:
        number, kind = graph["relationshipIdMap"][edge["id"]]
        assert relationships[number]["type"] == kind
        assert graph["listIdMap"][edge["targetId"]] == [relationships[number]["target"]["id"]]
        assert graph["listIdMap"][edge["sourceId"]][0] in [e["id"] for e in relationships[number]["sources"]]
    tables = sorted(graph["elements"]["tables"], key=lambda table: (table["x"], table["y"]))
    assert tables[-1]["label"]["content"] == "farm.tall"
    for a, b in combinations(tables, 2):
        assert a["x"] + a["width"] < b["x"] or a["y"] + a["height"] < b["y"]


def test_past_the_relation_limit_only_tables_and_counts_are_given():
    assert data_of(VIEW, limit=4)["mode"] == "global"
    data = data_of(VIEW, limit=3)
    assert (data["mode"], data["summary"]["relationship"]) == ("summary", 4)
    assert "graph" not in data
    assert "trees" in str(data["sqlflow"])
    assert "height" not in str(data)
