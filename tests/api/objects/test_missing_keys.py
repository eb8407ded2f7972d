"""Marks for no value in integer keys, of links and of objects."""

import pytest

from headwater.model.cells.conversion import _NULLS

WORKSPACE = """
datasets:
  - {name: teams, file: teams.csv, read: {missing: ["-", "7"]}}
  - {name: people, file: people.csv, read: {missing: ["-", "-999", "it's"]}}
object_types:
  - name: Team
    primary_key: id
    properties: {id: integer}
    projections: [{name: teams, dataset: teams, key_column: id}]
  - name: Person
    primary_key: id
    properties: {id: text}
    projections: [{name: people, dataset: people, key_column: id}]
    links: [{name: leads, target: Team, projection: people, column: team, cardinality: one_to_one}]
"""


@pytest.fixture
async def company(hw):
    hw.write("teams.csv", "id,name\n1,a\nNULL,b\n7,c\n-,d\n-999,e\n")
    hw.write("people.csv", "id,team\nNA,1\nbo,NULL\n")
    await hw.apply(WORKSPACE)
    return hw


async def links(hw):
    found = await hw.one(
        '{ objectType(name: "Person") { objects { nodes { key links { nodes { target { key } } } } } } }'
    )
    return {
        person["key"]: link["target"]["key"]
        for person in found["objects"]["nodes"]
        for link in person["links"]["nodes"]
    }


async def test_a_mark_in_a_foreign_key_gives_no_link(company):
    assert await links(company) == {"NA": "1"}

    marks = [*_NULLS, " N/A ", "\u2003null", "-", "it's", "-999", -999, -999.0, None]
    rows = [{"id": f"p{index}", "team": mark} for index, mark in enumerate(marks)]
    assert (await company.sync("people", [*rows, {"id": "cy", "team": "+07.0"}], "APPEND"))["error"] is None
    assert await links(company) == {"NA": "1", "cy": "7"}

    refused = await company.sync("people", [{"id": "di", "team": "n.b."}], "APPEND")
    assert "column team: the key is not a whole number" in refused["error"] and "missing" in refused["error"]


async def test_a_mark_in_an_objects_key_skips_the_row_but_a_whole_number_never_does(company):
    team = await company.one(
        '{ objectType(name: "Team") { objects { nodes { key } } projections { runs { nodes { skippedRows } } } } }'
    )
    assert [found["key"] for found in team["objects"]["nodes"]] == ["1", "7", "-999"]
    assert team["projections"][0]["runs"]["nodes"][0] == {"skippedRows": 2}


async def test_a_number_links_again_once_it_is_no_mark(company):
    company.write("people.csv", "id,team\nbo,-999\n")
    await company.apply()
    assert await links(company) == {}

    await company.apply(WORKSPACE.replace('"-999", ', ""))
    assert await links(company) == {"bo": "-999"}
