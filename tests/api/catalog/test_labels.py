"""Owners, and the descriptions and tags of columns."""

import pytest

from headwater import AssetFacts, ColumnFacts, Owner, Report, dataset_name, review_markdown
from headwater.formats.review.tree import tree
from headwater.model.review.results import ChangeKind
from headwater.reading.reader import Reader
from headwater.writing.lineage.external_reports import record_reports

SQL = """
CREATE TABLE buyer (id int, town text); CREATE TABLE seller (id int, town text);
CREATE VIEW copied AS SELECT id, town AS place, upper(town) AS loud FROM buyer WHERE id > 0;
CREATE VIEW again AS SELECT place FROM copied GROUP BY place;
CREATE VIEW everyone AS SELECT id, town FROM buyer UNION ALL SELECT id, town FROM seller;
"""
DESCRIBE = """mutation($id: ID!, $text: String, $add: [String!], $remove: [String!]) {
  describeColumn(id: $id, description: $text, addTags: $add, removeTags: $remove) { description tags markings } }"""


async def report(hw, origin, **facts):
    await record_reports(
        hw.writer, [Report(origin, tuple(AssetFacts(dataset_name(n), **f) for n, f in facts.items()))]
    )


async def column(hw, name, selection="id"):
    table, _, own = name.partition(".")
    return (await hw.one(f'{{ dataset(name: "{table}") {{ column(name: "{own}") {{ {selection} }} }} }}'))[
        "column"
    ]


async def described(hw, name):
    found = await column(hw, name, "description descriptionFrom { name dataset { name } }")
    origin = found["descriptionFrom"]
    return found["description"], origin and f"{origin['dataset']['name']}.{origin['name']}"


async def owners(hw, name):
    return [
        owner["name"]
        for owner in (await hw.one(f'{{ dataset(name: "{name}") {{ owners {{ name }} }} }}'))["owners"]
    ]


async def names(hw, field):
    return [node["name"] for node in (await hw.one(f"{{ {field} {{ nodes {{ name }} }} }}"))["nodes"]]


async def test_each_source_takes_back_only_its_own_owners(hw):
    await hw.apply('datasets: [{name: buyer, owners: ["Sales <sales@shop.example>", {name: Legal}]}]')
    await report(hw, "tool", buyer={"owners": (Owner("sales"), Owner("Data"))})
    asset = await hw.one('{ dataset(name: "buyer") { id } }')
    await hw.query(
        'mutation($id: ID!) { describeAsset(id: $id, addOwners: {name: "Audit"}, removeOwners: "legal") { id } }',
        **asset,
    )
    assert await owners(hw, "buyer") == ["Audit", "Data", "Sales"]
    assert (
        await names(hw, 'assets(owner: "SALES@shop.example")')
        == await names(hw, 'datasets(owner: "data")')
        == ["buyer"]
    )
    assert await names(hw, 'assets(owner: "Legal")') == []
    await report(hw, "tool")
    await hw.apply("datasets: [{name: buyer}]")
    assert await hw.one("{ owners { name } }") == [{"name": "Audit"}]


async def test_a_review_lists_the_owners_of_what_it_affects(hw):
    await hw.import_sql(SQL)
    await report(hw, "tool", again={"owners": (Owner("@maps"),)}, seller={"owners": (Owner("Nobody"),)})
    found = await column(hw, "buyer.town", "whatIf(change: DROP) { owners { name } }")
    assert found["whatIf"]["owners"] == [{"name": "@maps"}]
    async with Reader(hw.writer.database, hw.writer.viewer, hw.writer.settings) as reader:
        buyer = await reader.assets.named("DATASET", "buyer", None)
        review = await reader.reviews.what_if(
            await reader.columns.named((buyer.id, "town")), ChangeKind.DROP, None
        )
    assert "Whom to tell\n  @maps: again\n" in tree(review)
    assert "**Whom to tell:** `@maps`" in review_markdown(review)


async def test_only_a_plain_copy_shows_the_description_of_its_origin(hw):
    await hw.import_sql(SQL)
    key, town = ColumnFacts("ID", "The key."), ColumnFacts("town", "Where they live.")
    await report(hw, "tool", buyer={"column_facts": (key, town)}, seller={"column_facts": (key,)})
    assert await described(hw, "buyer.town") == ("Where they live.", None)
    assert await described(hw, "again.place") == ("Where they live.", "buyer.town")
    assert await described(hw, "copied.loud") == await described(hw, "everyone.town") == (None, None)
    assert await described(hw, "everyone.id") == ("The key.", "buyer.id")
    await hw.query(DESCRIBE, text="The nearest town.", **await column(hw, "copied.place"))
    assert await described(hw, "again.place") == ("The nearest town.", "copied.place")


async def test_a_mutation_wins_over_a_definition_and_that_over_an_import(hw):
    await hw.import_sql(SQL)
    await hw.apply("datasets: [{name: buyer, columns: {town: {description: Defined., tags: geo}}}]")
    await report(hw, "tool", buyer={"column_facts": (ColumnFacts("town", "Imported.", ("old",)),)})
    town = await column(hw, "buyer.town")
    edited = await hw.one(DESCRIBE, text="Edited.", add=["new"], remove=["old"], **town)
    assert (edited["description"], edited["tags"]) == ("Edited.", ["geo", "new"])
    assert (await hw.one(DESCRIBE, text="", **town))["description"] == "Defined."
    await hw.apply("datasets: [{name: buyer}]")
    assert await column(hw, "buyer.town", "description tags") == {"description": "Imported.", "tags": ["new"]}


async def test_search_finds_the_descriptions_and_tags_of_columns(hw):
    await hw.import_sql(SQL)
    stale = ColumnFacts("gone", "Where they live.", ("geo",))
    await report(
        hw,
        "tool",
        seller={"column_facts": (stale,)},
        buyer={"column_facts": (ColumnFacts("town", "Where they live.", ("geo",)),)},
    )
    assert (
        await names(hw, 'search(text: "LIVE where")') == await names(hw, 'search(text: "geo")') == ["buyer"]
    )
    assert (
        await names(hw, 'columns(tag: "geo")')
        == await names(hw, 'columns(search: "tow live geo")')
        == ["town"]
    )
    assert await names(hw, 'columns(search: "%")') == []


async def test_labels_follow_a_renamed_column_and_a_renamed_table(hw):
    await hw.import_sql("CREATE TABLE buyer (town text)")
    await report(
        hw, "tool", buyer={"owners": (Owner("Sales"),), "column_facts": (ColumnFacts("town", "Home."),)}
    )
    await hw.import_sql("ALTER TABLE buyer RENAME town TO city; ALTER TABLE buyer RENAME TO client", "later")
    assert (await described(hw, "client.city"), await owners(hw, "client")) == (("Home.", None), ["Sales"])


async def test_a_writer_cannot_take_back_the_labels_of_what_it_may_not_write(hw):
    await hw.apply("groups: [{name: g, members: app, view: {datasets: mine}, write: {datasets: mine}}]")
    await report(
        hw, "tool", buyer={"owners": (Owner("Sales"),), "column_facts": (ColumnFacts("town", "Home."),)}
    )
    await report(await hw.as_member("app"), "tool", mine={})
    assert (await described(hw, "buyer.town"), await owners(hw, "buyer")) == (("Home.", None), ["Sales"])


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (
            "postgres",
            "CREATE TABLE t (a int, b int); COMMENT ON COLUMN t.a IS 'It''s.'; COMMENT ON COLUMN t.b IS NULL",
        ),
        (
            "postgres",
            "CREATE TABLE t (x int, b int); COMMENT ON COLUMN t.x IS $$It's.$$; ALTER TABLE t RENAME x TO a",
        ),
        ("mysql", "CREATE TABLE t (a int NOT NULL COMMENT 'It''s.', b int DEFAULT 1) COMMENT 'The table.'"),
        ("spark", "CREATE VIEW t (a COMMENT 'It''s.', b) AS SELECT 1, 2"),
        (
            "bigquery",
            'CREATE TABLE t (b INT64); ALTER TABLE t ADD COLUMN a INT64 OPTIONS (description = "It\'s.")',
        ),
    ],
)
async def test_a_comment_in_sql_describes_its_column(hw, dialect, sql):
    assert (await hw.import_sql(sql, dialect=dialect))["problems"] == []
    assert (await described(hw, "t.a"), await described(hw, "t.b")) == (("It's.", None), (None, None))


async def test_a_comment_outlasts_the_analysis_of_its_script_against_new_columns(hw):
    await hw.import_sql("CREATE VIEW v AS SELECT * FROM t; COMMENT ON COLUMN v.a IS 'Kept.'")
    await hw.import_sql("CREATE TABLE t (a int)", "later")
    assert await described(hw, "v.a") == ("Kept.", None)
