"""Markings that tags give, and markings that follow values only."""

import pytest

from tests.api.catalog.test_labels import DESCRIBE, column

SQL = """
CREATE TABLE person (id int, mail text, town text);
CREATE VIEW copied AS SELECT id, lower(mail) AS mail FROM person;
CREATE VIEW reachable AS SELECT id, town FROM person WHERE mail IS NOT NULL;
CREATE VIEW flagged AS SELECT id, CASE WHEN mail LIKE '%.org' THEN 1 END AS is_org FROM copied;
CREATE VIEW towns AS SELECT town FROM reachable;
"""
HOLDING = {"person.mail", "copied.mail"}
DECIDED = {"reachable.id", "reachable.town", "flagged.is_org", "towns.town"}
MARKED = "datasets: [{name: person, columns: {mail: {markings: pii}}}]\n"
VALUES_ONLY = "markings: [{name: pii, follows: values}]\n"


async def marked(hw, more="", marking="pii"):
    found = await hw.one(
        f'{{ columns(marking: "{marking}"{more}) {{ totalCount nodes {{ name dataset {{ name }} }} }} }}'
    )
    assert found["totalCount"] == len(found["nodes"])
    return {f"{node['dataset']['name']}.{node['name']}" for node in found["nodes"]}


async def test_the_columns_that_hold_marked_values_can_be_listed_apart(hw):
    await hw.import_sql(SQL)
    await hw.apply(MARKED)
    assert (await marked(hw), await marked(hw, ", valuesOnly: true")) == (HOLDING | DECIDED, HOLDING)
    assert await column(hw, "towns.town", "markings valueMarkings") == {
        "markings": ["pii"],
        "valueMarkings": [],
    }
    assert "needs a `marking`" in (await hw.error("{ columns(valuesOnly: true) { totalCount } }"))["message"]


async def test_a_marking_can_follow_values_only_and_all_lineage_again(hw):
    await hw.import_sql(SQL)
    await hw.apply(MARKED + VALUES_ONLY)
    assert await marked(hw) == HOLDING
    review = await hw.one(
        'query($sql: String!) { reviewSql(sql: $sql, origin: "new") { newMarkings { dataset columns } } }',
        sql="CREATE VIEW list AS SELECT id, mail FROM copied WHERE mail <> ''",
    )
    assert review["newMarkings"] == [{"dataset": "list", "columns": ["mail"]}]
    await hw.apply(MARKED)
    assert await marked(hw) == HOLDING | DECIDED


async def test_values_may_pass_whatever_was_not_understood(hw):
    broken = "CREATE TABLE dump (a text); INSERT INTO dump SELECT mail FROM person WHERE (;"
    await hw.import_sql(f"{SQL} {broken}")
    await hw.import_sql(
        "CREATE VIEW shown AS SELECT a FROM dump; CREATE VIEW counted AS SELECT 1 AS n FROM dump", "more"
    )
    await hw.apply(MARKED + VALUES_ONLY)
    assert await marked(hw) == await marked(hw, ", valuesOnly: true") == HOLDING | {"dump.a", "shown.a"}


async def test_stored_rows_lose_such_a_marking_only_if_its_values_never_reached_them(hw):
    await hw.import_sql(SQL + "CREATE TABLE kept AS SELECT id, mail AS x FROM person WHERE mail <> ''")
    await hw.apply(MARKED)
    await hw.sync("kept", [{"id": 1, "x": "a@b.example"}])
    await hw.import_sql(SQL + "CREATE TABLE kept AS SELECT id, town AS x FROM person WHERE mail <> ''")
    await hw.apply(MARKED + VALUES_ONLY)
    assert await marked(hw) == HOLDING | {"kept.x"}


@pytest.mark.parametrize(
    ("tag", "is_marked"),
    [
        ("pii", True),
        ("PII:email", True),
        ("pii:false", False),
        ("piino", False),
        ("level:high", True),
        ("level:low", False),
    ],
)
async def test_a_tag_gives_the_marking_that_is_mapped_to_it(hw, tag, is_marked):
    await hw.import_sql(SQL)
    await hw.query(DESCRIBE, add=[tag], **await column(hw, "person.mail"))
    await hw.query('mutation { defineMarking(input: {name: "pii", tags: ["pii", "level:high"]}) { name } }')
    assert await marked(hw) == (HOLDING | DECIDED if is_marked else set())
    await hw.query('mutation { deleteDefinition(kind: MARKING, name: "pii") { deleted { name } } }')
    assert await marked(hw) == set()


async def test_only_an_administrator_declassifies_by_taking_a_tag_away(hw):
    await hw.import_sql(SQL)
    await hw.apply(
        """
markings: [{name: pii, tags: pii}]
groups: [{name: g, members: app, view: {datasets: "*"}, write: {datasets: "*"}}]"""
    )
    app, mail = await hw.as_member("app"), await column(hw, "person.mail")
    assert (await app.one(DESCRIBE, add=["pii"], **mail))["markings"] == ["pii"]
    assert await app.one(DESCRIBE, remove=["pii"], **mail) == {
        "description": None,
        "tags": [],
        "markings": ["pii"],
    }
    assert (await hw.one(DESCRIBE, remove=["pii"], **mail))["markings"] == []
    assert await marked(hw) == set()
