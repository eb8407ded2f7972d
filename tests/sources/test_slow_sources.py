"""Definitions that change while a sync waits for its source."""

import asyncio
import threading

import pytest

from headwater.writing.syncs.running import sync_source
from headwater.writing.workspace.applying import apply_definitions

WORKSPACE = """
credentials: [{name: desk, service: desk, type: api_key, url: "%s"}]
datasets: [{name: orders, credential: desk, path: orders, key: id}]
object_types:
  - {name: Order, primary_key: id, properties: {id: text, size: text},
     projections: [{name: orders, dataset: orders, key_column: id, columns: {size: size}}]}
"""


@pytest.mark.parametrize(
    ("old", "new", "fetches", "error", "size"),
    [
        ("key: id}]", "key: id, tags: [late]}]", 1, None, "7.5"),
        ("size: text", "size: number", 2, None, 7.5),
        ("size: text", "size: integer", 2, "column 'size'", 1),
        ("path: orders", "path: others", 1, "definition changed during the sync", "1"),
    ],
)
async def test_a_slow_source_holds_up_no_change_and_its_rows_obey_it(hw, api, old, new, fetches, error, size):
    api.answer = lambda _: [{"id": "a", "size": "1"}]
    await hw.apply(WORKSPACE % api.url)
    asked, released = threading.Event(), threading.Event()

    def slowly(_):
        asked.set()
        released.wait(60)
        return [{"id": "a", "size": "7.5"}]

    api.answer, api.requests = slowly, []
    syncing = asyncio.create_task(sync_source(hw.writer, "orders", None))
    try:
        assert await asyncio.to_thread(asked.wait, 30)
        hw.rewrite("headwater.yaml", old, new)
        await asyncio.wait_for(apply_definitions(hw.writer, hw.folder / "headwater.yaml"), 20)
        assert not syncing.done()
    finally:
        released.set()
        run = (await syncing).run
    assert error in run.error if error else run.status == "COMMITTED"
    assert len(api.requests) == fetches
    assert await hw.one('{ object(type: "Order", key: "a") { value(property: "size") } }') == {"value": size}
