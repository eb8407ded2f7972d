"""Where a value comes from."""

import pytest

from tests.harness import column_names

EXPLAIN = """query($key: String!) { object(type: "Tree", key: $key) { title properties createdBy
  sourceDatasets { name }
  lineage {
    restricted
    existence { source { key } columns { name } }
    sources { key kind
      ... on ProjectionSource { projection { role } run { status } datasetVersion { number dataset { name } }
        row { index line data sync { syncType } } rowOrigins { complete columns { name dataset { name } } } }
      ... on EditSource { commit { requestedBy { name type } action { action run } } } }
    properties { name value removed source { key kind } column { name }
      origins { complete columns { name dataset { name } } }
      replaced { value column { name } source { key kind } } resolution { rule sourceAt editedAt } } } } }"""
EDIT = """mutation($key: String!, $set: JSON, $unset: [String!], $reset: [String!]) {
  editObject(type: "Tree", key: $key, set: $set, unset: $unset, reset: $reset,
             action: {action: "measure", run: "run_1"}) { properties createdBy } }"""


async def explain(hw, key):
    tree = await hw.one(EXPLAIN, key=key)
    lineage = tree["lineage"]
    return (
        tree,
        {prop["name"]: prop for prop in lineage["properties"]},
        {s["key"]: s for s in lineage["sources"]},
    )


def tree(key, height, plot=""):
    return {"id": key, "variety": "braeburn", "height": height, "planter": "crew north", "plot_id": plot}


async def test_each_kind_of_source_explains_its_value(orchard):
    await orchard.query(EDIT, key="007", set={"variety": "Braeburn Red"})
    found, properties, sources = await explain(orchard, "007")

    assert {name: (prop["value"], prop["source"]["kind"]) for name, prop in properties.items()} == {
        "id": ("007", "IDENTITY"),
        "variety": ("Braeburn Red", "EDIT"),
        "height": (3, "PROJECTION"),
        "planter": ("crew north", "PROJECTION"),
        "grade": ("A", "PROJECTION"),
        "moisture": (31.5, "TELEMETRY"),
    }
    assert found["properties"] == {name: prop["value"] for name, prop in properties.items()}
    assert column_names(properties["height"]["origins"]) == ["raw.survey.height_cm"]
    assert column_names(properties["grade"]["origins"]) == ["lab.grades.grade"]
    assert properties["variety"]["replaced"]["value"] == "braeburn"
    assert sources[properties["variety"]["source"]["key"]]["commit"] == {
        "requestedBy": {"name": "owner", "type": "USER"},
        "action": {"action": "measure", "run": "run_1"},
    }
    trees = sources["projection:trees"]
    assert (trees["row"]["index"], trees["row"]["line"], trees["row"]["data"]["id"]) == (0, 2, "007")
    assert column_names(trees["rowOrigins"]) == ["raw.survey.alive"]
    assert found["lineage"]["existence"] == {
        "source": {"key": "projection:trees"},
        "columns": [{"name": "id"}],
    }
    assert [dataset["name"] for dataset in found["sourceDatasets"]] == [
        "farm.trees",
        "lab.grades",
        "farm.moisture",
    ]


async def test_an_edit_holds_over_a_later_sync_and_names_the_row_that_it_beats(orchard):
    await orchard.query(EDIT, key="007", set={"height": 4})
    await orchard.sync("farm.trees", [tree("8", "1"), tree("007", "5")])
    _, properties, sources = await explain(orchard, "007")
    assert (properties["height"]["value"], properties["height"]["source"]["kind"]) == (4, "EDIT")
    assert properties["height"]["replaced"] == {
        "value": 5,
        "column": {"name": "height"},
        "source": {"key": "projection:trees", "kind": "PROJECTION"},
    }
    assert sources["projection:trees"]["datasetVersion"]["number"] == 2
    assert sources["projection:trees"]["row"]["index"] == 1


async def test_the_last_declared_projection_with_a_value_wins(orchard):
    _, properties, _ = await explain(orchard, "8")
    assert (properties["variety"]["value"], properties["variety"]["replaced"]["value"]) == (
        "cox orange",
        "cox",
    )
    _, properties, _ = await explain(orchard, "007")
    assert (properties["variety"]["value"], properties["variety"]["replaced"]) == ("braeburn", None)


async def test_most_recent_compares_the_row_with_that_propertys_edit_and_a_tie_goes_to_the_row(orchard):
    await orchard.query(EDIT, key="8", set={"grade": "Z"})
    grade = (await explain(orchard, "8"))[1]["grade"]
    assert (grade["value"], grade["replaced"]["value"]) == ("B", "Z")
    assert grade["resolution"]["sourceAt"] == "2999-01-01T00:00:00Z"

    for tested_at, winner in (
        ("2020-01-01T00:00:00Z", "Z"),
        (grade["resolution"]["editedAt"], "B"),
        ("", "Z"),
    ):
        await orchard.sync("lab.grades", [{"tree_id": "8", "grade": "B", "tested_at": tested_at}], "UPDATE")
        assert (await explain(orchard, "8"))[1]["grade"]["value"] == winner


async def test_an_unset_and_an_empty_cell_are_removals(orchard):
    await orchard.query(EDIT, key="10", unset=["planter"])
    _, properties, _ = await explain(orchard, "10")
    assert {name for name, prop in properties.items() if prop["removed"]} == {"height", "planter"}
    assert properties["planter"]["replaced"]["value"] == "crew north"
    assert "grade" not in properties


async def test_an_edit_creates_an_object_that_enrichment_alone_does_not(orchard):
    assert await orchard.one(EXPLAIN, key="77") is None
    assert await orchard.one(EDIT, key="77", reset=["height"]) is None
    made = await orchard.one(EDIT, key="77", set={"height": "1.5"})
    assert (made["createdBy"], made["properties"]["height"], made["properties"]["grade"]) == (
        "MANUAL",
        1.5,
        "C",
    )
    assert (await explain(orchard, "77"))[0]["lineage"]["existence"]["source"]["key"].startswith("commit:")


async def test_telemetry_holds_the_latest_point_in_any_order_of_arrival(orchard):
    for at, value, expected in (("2026-10-01", 50, 50), ("2026-09-15", 10, 50), ("2026-10-02", 0, 0)):
        await orchard.query(
            """mutation($points: [PointInput!]!) {
              appendTelemetry(type: "Tree", key: "8", property: "moisture", points: $points) { id } }""",
            points=[{"at": f"{at}T00:00:00Z", "value": value}],
        )
        assert (await explain(orchard, "8"))[1]["moisture"]["value"] == expected


async def test_origins_are_those_of_the_version_that_wrote_the_row(orchard):
    orchard.rewrite("models.sql", "height_cm / 100.0", "plot * 1.0")
    await orchard.apply()
    await orchard.sync("farm.trees", [tree("8", "2")], "UPDATE")
    assert column_names((await explain(orchard, "007"))[1]["height"]["origins"]) == ["raw.survey.height_cm"]
    assert column_names((await explain(orchard, "8"))[1]["height"]["origins"]) == ["raw.survey.plot"]


async def test_rows_synced_before_any_lineage_was_known_get_it_when_it_arrives(orchard):
    await orchard.import_sql(
        "CREATE TABLE lab.grades AS SELECT tree_id, grade, variety, tested_at FROM lab.clean"
    )
    await orchard.import_sql(
        "CREATE VIEW lab.clean AS SELECT n AS tree_id, mark AS grade, variety, tested_at FROM lab.sheet",
        "views",
    )
    assert column_names((await explain(orchard, "007"))[1]["grade"]["origins"]) == ["lab.sheet.mark"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"set": {"heigth": 1}}, "Did you mean 'height'?"),
        ({"set": {"height": "tall"}}, "Give a number"),
        ({"set": {"height": "1,234"}}, "Give a number"),
        ({"set": {"variety": "a\0b"}}, "without NUL"),
        ({"set": {"moisture": 1}}, "Use appendTelemetry"),
        ({"set": {"id": "9"}}, "primary key"),
        ({"set": {"height": 1}, "reset": ["height"]}, "more than one of"),
        ({"set": [1]}, "maps properties to values"),
    ],
)
async def test_a_bad_edit_names_its_fix_and_changes_nothing(orchard, edit, message):
    before = await orchard.one(EXPLAIN, key="007")
    assert message in (await orchard.error(EDIT, key="007", **edit))["message"]
    assert await orchard.one(EXPLAIN, key="007") == before
