import asyncio

import pytest

from headwater.model.access.viewers import OWNER
from headwater.store.db.database import open_database
from headwater.writing.writer import Writer
from tests.api.graphs import names, seeing, step, store
from tests.harness import Headwater

SHOP = """
CREATE TABLE shop.orders (id int, shipping_address text); CREATE TABLE shop.orders_archive (id int);
CREATE TABLE backorders (id int); CREATE TABLE orders (id int); CREATE TABLE refunds (orders int);
CREATE TABLE shop.customers ("E_Mail" text); CREATE TABLE "100%" (id int)"""


async def search(hw, text, arguments=""):
    found = await hw.one(
        f"query($text: String!) {{ search(text: $text {arguments}) {{ totalCount nodes {{ name }} }} }}",
        text=text,
    )
    assert found["totalCount"] == len(found["nodes"])
    return names(found)


async def test_search_ranks_names_before_columns_and_pages_in_that_order(hw):
    await hw.import_sql(SHOP)
    ranked = ["orders", "shop.orders", "shop.orders_archive", "backorders", "refunds"]
    assert await search(hw, " Orders ") == ranked
    assert await search(hw, "archive shop") == ["shop.orders_archive"]
    assert await search(hw, "e_mail") == ["shop.customers"]
    assert await search(hw, "address") == ["shop.orders"]

    document = """query($after: String) { search(text: "orders", first: 2, after: $after) {
      nodes { name } pageInfo { endCursor } } }"""
    paged, after = [], None
    for _ in range(3):
        page = await hw.one(document, after=after)
        paged, after = paged + names(page), page["pageInfo"]["endCursor"]
    assert paged == ranked


async def test_search_forgives_typos_and_takes_text_as_text(hw):
    await hw.import_sql(SHOP)
    for typed, meant in [
        ("custmers", "shop.customers"),
        ("custumers", "shop.customers"),
        ("odrers", "orders"),
        ("refnds", "refunds"),
        ("shiping_adress", "shop.orders"),
    ]:
        assert (await search(hw, typed))[:1] == [meant], typed
    assert await search(hw, "%") == ["100%"]
    for nothing in ("", "  ", "\\", "\x00", "zebra", "'; --"):
        assert await search(hw, nothing) == []


async def test_search_finds_tags_and_kinds_but_nothing_hidden(orchard):
    assert await search(orchard, "critical") == ["farm.trees"]
    assert await search(orchard, "tree", "kinds: [OBJECT_TYPE]") == ["Tree"]
    guest = seeing(orchard, "farm.*")
    assert await search(guest, "survey") == await search(guest, "survy") == await search(guest, "alive") == []


@pytest.mark.parametrize("installed", [False, True])
async def test_two_schemas_of_one_database_share_its_trigram_extension(settings, tmp_path, installed):
    if installed:
        import asyncpg

        connection = await asyncpg.connect(settings.database_url)
        await connection.execute('CREATE SCHEMA "Add-ons"; CREATE EXTENSION pg_trgm SCHEMA "Add-ons"')
        await connection.close()

    async def use(schema):
        own = settings.model_copy(update={"database_schema": schema})
        async with open_database(own) as database:
            hw = Headwater(Writer(database, OWNER, own), tmp_path)
            await store(hw, step("customers", schema))
            return await search(hw, "custmers")

    assert await asyncio.gather(use("one"), use("two")) == [["customers"], ["customers"]]


async def test_columns_runs_and_summary_count_only_what_is_seen(orchard):
    document = """{
      marked: columns(marking: "personal") { totalCount nodes { name dataset { name } } }
      named: columns(name: "TREE_ID") { totalCount }
      summary { datasets columns pipelines edges columnEdges mostConnected(first: 1) { name } }
      runs(status: ABORTED) { totalCount nodes { __typename } }
      future: runs(since: "2999-01-01T00:00:00Z") { totalCount }
      latest: runs(first: 1) { nodes { status } } }"""
    assert (await orchard.sync("farm.trees", [{"id": "1", "height": "tall"}]))["status"] == "ABORTED"
    data = await orchard.query(document)
    marked = [f"{column['dataset']['name']}.{column['name']}" for column in data["marked"]["nodes"]]
    assert sorted(marked) == ["farm.trees.planter", "raw.survey.planter", "staging.living.planter"]
    assert data["named"]["totalCount"] == 2
    assert (data["summary"]["datasets"], data["summary"]["mostConnected"]) == (7, [{"name": "Tree"}])
    assert data["runs"] == {"totalCount": 1, "nodes": [{"__typename": "Sync"}]}
    assert (data["future"]["totalCount"], data["latest"]["nodes"]) == (0, [{"status": "ABORTED"}])

    data = await seeing(orchard, "farm.trees", "Growth").query(document)
    assert (data["marked"]["totalCount"], data["named"]["totalCount"], data["runs"]["totalCount"]) == (
        1,
        0,
        0,
    )
    assert data["summary"] == {
        "datasets": 1,
        "columns": 5,
        "pipelines": 0,
        "edges": 1,
        "columnEdges": 1,
        "mostConnected": [{"name": "Growth"}],
    }
