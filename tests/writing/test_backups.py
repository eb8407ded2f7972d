"""Backup and restore."""

import json
import zipfile

import pytest

from headwater.model.errors import HeadwaterError
from headwater.store import backups
from headwater.store.migrate import migrations
from headwater.writing.backups import back_up, restore

EDIT = (
    'mutation($key: String!) { editObject(type: "Tree", key: $key, set: {variety: "tab\\t\\\\N ü"}) { id } }'
)


async def every_row(hw):
    async with hw.writer.database.transaction() as tx:
        tables = (await backups.contents(tx)).tables
        return {
            name: sorted(r[0] for r in await tx.fetch(f'SELECT t::text FROM "{name}" t')) for name in tables
        }


async def test_a_restored_store_has_every_row_and_goes_on_from_there(orchard, headwater):
    old = await orchard.one(EDIT, key="007")
    before = await every_row(orchard)
    headwater("backup", "store.zip")
    await orchard.sync("farm.trees", [])
    assert "--replace" in headwater("restore", "store.zip", code=1).stderr

    headwater("restore", "store.zip", "--replace")
    assert await every_row(orchard) == before
    assert await orchard.one(EDIT, key="new") != old
    assert (await orchard.sync("farm.plots", [{"id": "3", "name": "Top"}], "APPEND"))["version"][
        "number"
    ] == 2


@pytest.mark.parametrize("damage", ["cut", "flipped", "newer", "text"])
async def test_a_backup_that_cannot_be_used_changes_nothing(orchard, damage):
    path = orchard.folder / "store.zip"
    await back_up(orchard.writer, path)
    whole = path.read_bytes()
    if damage == "newer":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(
                "contents.json", json.dumps({"migrations": [9999], "tables": {}, "sequences": {}})
            )
    else:
        path.write_bytes(
            {"cut": whole[:-500], "flipped": whole[:200] + b"damage" + whole[206:], "text": b"x"}[damage]
        )
    before = await every_row(orchard)
    with pytest.raises(HeadwaterError, match="newer Headwater" if damage == "newer" else "is damaged"):
        await restore(orchard.writer, path, replace=True)
    assert await every_row(orchard) == before


async def test_a_backup_of_an_earlier_format_is_migrated_as_it_is_restored(hw):
    async with hw.writer.database.transaction() as tx:
        await backups.start_over(tx, [1, 2, 3])
        await tx.execute(
            "INSERT INTO asset (kind, namespace, name, last_word) VALUES ('DATASET', 'n', 'old', 'old')"
        )
    await back_up(hw.writer, hw.folder / "old.zip")
    await restore(hw.writer, hw.folder / "old.zip", replace=True)
    async with hw.writer.database.transaction() as tx:
        assert (await backups.contents(tx)).migrations == sorted(migrations())
    assert await hw.one('{ dataset(name: "old") { namespace } }') == {"namespace": "n"}
