"""What notebooks need: the blocking form, iterating a connection, and a graph that draws itself."""

import asyncio
import gc
import inspect
import logging
import os
import threading
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

import headwater
from headwater.writing.access.tokens import create_token

ROOT = Path(__file__).parents[2]
NAMES = [f"t{number:02}" for number in range(25)]
VIEWS = "CREATE TABLE hub (id int);" + "".join(f"CREATE VIEW {name} AS SELECT id FROM hub;" for name in NAMES)


def texts_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


async def test_the_example_notebook_runs_against_a_server(hw, serve, settings):
    async with headwater.connect(settings) as store:
        await store.apply(ROOT / "examples" / "bookshop" / "headwater.yaml")
    token = (await create_token(hw.writer, "ada", admin=True)).secret
    notebook = nbformat.read(ROOT / "examples" / "bookshop" / "lineage.ipynb", 4)
    variables = {"HEADWATER_URL": await serve(), "HEADWATER_TOKEN": token, "IPYTHONDIR": str(hw.folder)}
    client = NotebookClient(notebook, timeout=120, shutdown_kernel="immediate")
    await asyncio.to_thread(client.execute, env=os.environ | variables, cwd=hw.folder)

    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ())]
    names, graph, origins, books = shown
    assert names["text/plain"] == "['reports.revenue', 'shop.books', 'shop.sales']"
    assert {"shop", "sales", "reports", "revenue", "Bestsellers", "Book"} < set(
        texts_of(graph["image/svg+xml"])
    )
    assert "('shop.books', 'price')" in origins["text/plain"]
    assert "The Salt Road" in books["text/plain"]
    guide = (ROOT / "docs" / "how-to" / "notebook.md").read_text("utf-8")
    assert [
        cell.source for cell in notebook.cells if cell.cell_type == "code" and cell.source not in guide
    ] == []


def test_the_blocking_form_has_every_method():
    def methods(kind):
        return {name: inspect.signature(own).parameters for name, own in vars(kind).items() if name[0] != "_"}

    blocking = methods(headwater.BlockingStore)
    del blocking["close"]
    assert blocking == methods(headwater.Store)


async def test_the_blocking_form_works_inside_a_running_loop_and_ends_its_thread(hw, settings):
    def threads():
        return [thread for thread in threading.enumerate() if thread.name == "headwater"]

    with headwater.connect_blocking(settings) as store:
        store.import_sql(VIEWS, "views.sql")
        assert len(list(store.nodes("{ datasets(first: 7) { nodes { name } } }"))) == 26
        copied = ({"name": found["name"]} for found in store.nodes("{ datasets { nodes { name } } }"))
        assert store.sync("copy", copied).row_count == 26
        with pytest.raises(headwater.NotFoundError):
            store.explain("Nothing", 1)
    with pytest.raises(headwater.HeadwaterError, match="closed"):
        store.query("{ viewer { admin } }")
    with pytest.raises(headwater.NotFoundError):
        headwater.connect_blocking(settings, principal="nobody")
    headwater.connect_blocking(settings)
    gc.collect()
    assert threads() == []


async def test_a_connection_is_iterated_wherever_the_query_has_it(hw, settings):
    await hw.import_sql(VIEWS)
    queries = {
        '{ hub: dataset(name: "hub") { name below: downstream(first: 4) { nodes { name } } } }': NAMES,
        """query($n: Int! = 25) { dataset(name: "hub") { ...Below } }
        fragment Below on Asset { downstream(first: $n) { ...Page } }
        fragment Page on AssetConnection { nodes { name upstream { nodes { id } } } }""": NAMES,
        '{ datasets(first: 10, search: "t1") { edges { node { name } } } }': NAMES[10:20],
        '{ datasets(search: "none") { nodes { name } } }': [],
    }
    refused = {
        "{ viewer { admin } }": "This query selects: none",
        "{ datasets { nodes { id } } assets { nodes { id } } }": "selects: datasets, assets",
        "{ datasets { totalCount } }": "Select `nodes` or `edges`",
        '{ datasets(after: "x") { nodes { id } } }': "Leave out `after`",
        '{ dataset(name: "hubb") { downstream { nodes { id } } } }': "`dataset` is null.* Did you mean 'hub'",
        'mutation { syncRows(dataset: "a", rows: []) { id } }': "Only a query",
        "{ datasets { nodes { nothing } } }": "Cannot query field 'nothing'",
    }
    async with headwater.connect(settings) as store:
        for query, names in queries.items():
            assert [item.get("node", item)["name"] async for item in store.nodes(query)] == names
        for query, words in refused.items():
            with pytest.raises(headwater.HeadwaterError, match=words):
                await anext(store.nodes(query))


async def test_a_list_and_a_picture_say_what_they_leave_out(hw, settings, caplog):
    await hw.import_sql(f'{VIEWS} CREATE VIEW "t1<b>&""\x07" AS SELECT id FROM t00;')
    await hw.apply("groups: [{name: some, members: [ada], view: {datasets: [hub, 't1*']}}]")
    async with headwater.connect(settings, principal="ada") as store:
        with caplog.at_level(logging.WARNING, "headwater"):
            query = '{ dataset(name: "hub") { impact { affected(first: 3) { nodes { depth } } } } }'
            assert len([node async for node in store.nodes(query)]) == 11
        assert any("15 that you may not see" in message for message in caplog.messages)
        assert "`impact` is not complete, so more may belong in the list." in caplog.messages

        whole, cut = await store.graph("hub"), await store.graph("hub", limit=20)
        assert [edge.target.name for edge in whole.edges if edge.hidden_steps] == ['t1<b>&"\x07']
        assert texts_of(whole.svg())[-3:] == [
            "12 assets and 11 edges.",
            "Hidden from you: 15 assets.",
            "A dashed edge leads through hidden assets.",
        ]
        assert any(text.startswith('t1<b>&"') for text in texts_of(whole.svg()))
        assert "More lies beyond: raise limit." in texts_of(cut.svg())
