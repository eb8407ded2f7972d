"""The markings that a review foresees are those that importing the change brings."""

import pytest

from tests.api.review.asking import review_folder, review_sql

WORKSPACE = """
datasets:
  - {name: raw, columns: {mail: {markings: [pii]}}}
  - {name: everyone}
dashboards: [{name: board, reads: [{dataset: everyone, columns: [label]}]}]
object_types:
  - name: Person
    primary_key: id
    properties: {id: text, title: text, home: text}
    projections: [{name: main, dataset: everyone, key_column: id, columns: {title: label, home: town}}]
"""
RAW = "CREATE TABLE raw (id int, name text, mail text, town text)"
PEOPLE = "CREATE VIEW people AS SELECT id, name AS label, town, 1 AS one FROM raw"
THEIRS = """CREATE VIEW everyone AS SELECT * FROM people;
CREATE VIEW counts AS SELECT label, count(*) AS n FROM everyone GROUP BY label;
CREATE VIEW cleared AS SELECT label FROM everyone;
CREATE VIEW behind AS SELECT label FROM cleared;
CREATE VIEW already AS SELECT id, label || raw.mail AS joined FROM everyone JOIN raw USING (id)"""
MARKED = """{ datasets { nodes { name columns { name markings } } }
  objectTypes { nodes { name columns: properties { name markings } } } }"""


async def marked(hw):
    return {
        (marking, asset["name"], column["name"])
        for listing in (await hw.query(MARKED)).values()
        for asset in listing["nodes"]
        for column in asset["columns"]
        for marking in column["markings"]
    }


@pytest.mark.parametrize(
    ("head", "boards"),
    [
        (PEOPLE.replace("town", "town, mail"), []),
        (PEOPLE.replace("name AS", "coalesce(name, mail) AS"), ["board"]),
        (f"{PEOPLE} WHERE mail LIKE '%.org'", ["board"]),
    ],
    ids=["selected", "computed", "filtered"],
)
async def test_new_markings_are_those_that_an_import_then_gives(hw, head, boards):
    for origin, sql in {"raw.sql": RAW, "people.sql": PEOPLE, "theirs.sql": THEIRS}.items():
        await hw.import_sql(sql, origin)
    await hw.apply(WORKSPACE)
    # Only a marking that is there can be stopped.
    await hw.import_sql(PEOPLE.replace("name AS", "mail AS"), "people.sql")
    await hw.query('mutation { unmark(marking: "pii", dataset: "cleared") { name } }')
    await hw.import_sql(PEOPLE, "people.sql")
    before = await marked(hw)
    broken = await review_sql(hw, PEOPLE.replace("name AS label, ", ""), "people.sql")
    assert (broken["verdict"], broken["newMarkings"]) == ("BREAKS", [])

    foreseen = (await review_sql(hw, head, "people.sql"))["newMarkings"]
    await hw.import_sql(head, "people.sql")

    columns = {(new["marking"], new["dataset"], name) for new in foreseen for name in new["columns"]}
    assert columns == await marked(hw) - before != set()
    assert [new["dataset"] for new in foreseen if not new["columns"]] == boards
    assert (await review_sql(hw, PEOPLE, "people.sql"))["newMarkings"] == []


async def test_sql_that_does_not_parse_brings_no_markings(hw):
    people = "CREATE VIEW people AS SELECT id, mail, upper(name) AS label FROM raw"
    await hw.import_sql(people, "people.sql")
    await hw.import_sql(f"{RAW}; CREATE VIEW everyone AS SELECT * FROM people")
    await hw.apply("datasets: [{name: raw, columns: {mail: {markings: [pii]}}}]")
    review = await review_sql(hw, people.replace("mail,", "mail"), "people.sql")
    assert (review["verdict"], review["newMarkings"]) == ("UNKNOWN", [])


async def test_a_marking_passes_through_models_that_the_store_lacks(hw):
    await hw.import_sql(RAW)
    await hw.apply("datasets: [{name: raw, columns: {mail: {markings: [pii]}}}]")
    base = {"a.sql": "CREATE VIEW a AS SELECT * FROM raw", "b.sql": "CREATE VIEW b AS SELECT id FROM a"}
    review = await review_folder(hw, base, base | {"b.sql": "CREATE VIEW b AS SELECT id, mail FROM a"})
    assert [(new.marking, new.dataset, new.columns) for new in review.new_markings] == [
        ("pii", "b", ("mail",))
    ]
    assert review.verdict == "CHANGES"
