import pytest

from tests.importers.lineage import flows, neighbours

READER = "CREATE VIEW loaf AS SELECT id, flour FROM mill.sack"
REAL = "CREATE TABLE bakery.mill.sack (id int, flour text)"


@pytest.mark.parametrize("reader", [READER, READER.replace("id, flour", "*"), READER.replace("mill.", "")])
async def test_a_short_name_binds_to_the_real_dataset_once_that_is_known(hw, reader):
    await hw.import_sql(reader, "reader")
    await hw.import_sql(REAL, "real")

    expected = {"bakery.mill.sack.id -> id IDENTITY", "bakery.mill.sack.flour -> flour IDENTITY"}
    assert await flows(hw, "loaf") == expected
    await hw.import_sql(reader, "reader")
    assert await flows(hw, "loaf") == expected


@pytest.mark.parametrize(
    "other",
    [
        f"INSERT INTO mill.sack (id) SELECT id FROM field; {REAL}",
        "CREATE TABLE bakery.mill.sack AS SELECT id, flour FROM loaf",
    ],
)
async def test_a_dataset_that_is_written_or_feeds_its_namesake_stands_for_itself(hw, other):
    await hw.import_sql(READER, "reader")
    await hw.import_sql(other, "other")
    await hw.import_sql(READER, "reader")
    assert await neighbours(hw, "loaf") == {"mill.sack"}


async def test_a_marked_dataset_keeps_its_readers(hw):
    await hw.import_sql(READER, "reader")
    await hw.apply("datasets: [{name: mill.sack, columns: {flour: {markings: [secret]}}}]")
    await hw.import_sql(REAL, "real")
    assert await neighbours(hw, "loaf") == {"mill.sack"}
