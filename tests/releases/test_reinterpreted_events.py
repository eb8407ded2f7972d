"""What release 0.2.0 made of events becomes what today's rules make of them."""

import json

from headwater.model.access.viewers import OWNER
from headwater.store.db.database import open_database
from headwater.writing.openlineage.reinterpreting import reinterpret_events
from headwater.writing.upgrading import upgrade_store
from headwater.writing.writer import Writer
from tests.harness import Headwater
from tests.releases.checkout import released_command
from tests.writing.openlineage.events import (
    STREAMING,
    ask,
    columns,
    copies,
    dataset,
    dataset_event,
    event,
    field,
    forget_all,
    job_event,
    rows,
    send,
    symlinks,
)
from tests.writing.openlineage.test_any_order import differences, state
from tests.writing.openlineage.test_checks import checked, owned

KAFKA = "kafka://broker:9092"


def topic(name, local):
    table = symlinks(f"default_catalog.default_database.{local}", namespace=KAFKA)
    return dataset(name, f"{name}_key", KAFKA, symlinks=table, documentation={"description": name})


EVENTS = [
    dataset_event(0, dataset("people", "id email kept", tags={"tags": [{"key": "gold", "value": "true"}]})),
    event(
        *("COMPLETE", "stg#1", 1, [dataset("people", "id")]),
        [dataset("stg", "id", columnLineage={"fields": {"email": {"inputFields": [field("people.email")]}}})],
        sql={"query": "select id, email from people where kept"},
    ),
    event("COMPLETE", "copy#1", 2, ["stg"], [dataset("copy", columnLineage=copies(id="stg.id"))]),
    event("FAIL", "copy#2", 3, ["stg"], ["copy"]),
    job_event("view", 3, ["copy"], [dataset("view", symlinks=symlinks("view_2"))]),
    event("START", "fraud#1", 4, [topic("payments", "src")], [topic("alerts", "sink")], jobType=STREAMING),
    event("START", "count#1", 5, [topic("clicks", "src")], [topic("counts", "sink")], jobType=STREAMING),
    event("COMPLETE", "feed#1", 6, [dataset("/hay/day=1", "", "file")], ["trough"]),
]


async def test_reinterpreted_events_leave_what_they_would_if_they_arrived_today(settings, tmp_path):
    (tmp_path / "events.json").write_text(json.dumps(EVENTS))
    released_command("0.2.0", settings.database_url, tmp_path)("import", "openlineage", "events.json")
    async with open_database(settings) as database:
        hw = Headwater(Writer(database, OWNER, settings), tmp_path)
        assert await rows(hw, "SELECT id FROM derivation WHERE outdated")
        unchanged = "SELECT d.id FROM derivation d JOIN asset a ON a.id = target_id WHERE a.name = 'copy'"
        before, progress = await rows(hw, unchanged), []
        assert await reinterpret_events(hw.writer, lambda *counts: progress.append(counts)) == len(EVENTS)

        assert progress[-1] == (len(EVENTS), len(EVENTS))
        assert await rows(hw, "SELECT id FROM derivation WHERE outdated") == []
        assert await rows(hw, unchanged) == before
        assert await columns(hw, "people") == ["id", "email", "kept"]
        found = await ask(
            hw, "people", 'tags column(name: "kept") { impact { affected { nodes { asset { name } } } } }'
        )
        assert found["tags"] == ["gold"]
        assert {"asset": {"name": "copy"}} in found["column"]["impact"]["affected"]["nodes"]

        upgraded, ids = await state(hw), await rows(hw, "SELECT id FROM derivation ORDER BY id")
        await reinterpret_events(hw.writer)
        assert await differences(hw, upgraded) == []
        assert await rows(hw, "SELECT id FROM derivation ORDER BY id") == ids

        await forget_all(hw)
        await send(hw, *EVENTS, together=True)
        assert await differences(hw, upgraded) == []


async def test_an_upgrade_reads_the_checks_and_owners_that_stored_events_hold(settings, tmp_path):
    tested = checked("hay", {"success": False}) | {"facets": {"ownership": owned("barn")}}
    (tmp_path / "events.json").write_text(json.dumps([event("COMPLETE", "test#1", 1, [tested])]))
    released_command("0.2.0", settings.database_url, tmp_path)("import", "openlineage", "events.json")
    async with open_database(settings) as database:
        hw = Headwater(Writer(database, OWNER, settings), tmp_path)
        await upgrade_store(hw.writer)
        found = await ask(hw, "hay", "owners { name } checks { status }")
        assert found == {"owners": [{"name": "barn"}], "checks": [{"status": "FAILED"}]}
