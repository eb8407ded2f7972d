"""A sync that removes most rows warns and shows in `health`, and a dataset's limit aborts it."""

import pytest

import headwater
from headwater.model.errors import DataError, HeadwaterError
from headwater.model.syncs.removals import check_removal_limit, exceeds_limit
from headwater.writing.syncs.running import sync_source
from tests.writing.syncs.undoing import counts, numbered, push, revert, version

TEN = numbered(*range(10))


async def findings(hw):
    """The numbers of the versions that `health` blames."""
    found = await hw.one("{ health(kinds: [MASS_REMOVAL]) { nodes { version { number } } } }")
    return [finding["version"]["number"] for finding in found["nodes"]]


async def test_a_finding_stays_until_half_of_the_rows_are_back(hw):
    await hw.apply("datasets: [{name: t, key: id}]")
    await push(hw, numbered(*range(20)))
    assert ((await push(hw, TEN))["notices"], await findings(hw)) == ([], [])
    assert (await push(hw, TEN[:4]))["notices"] == [
        "The sync removed 6 of 10 rows from t. If that is wrong, undo it with `headwater revert t 2`."
    ]
    for rows in ([], TEN[:4], numbered(*range(50, 70))):
        await push(hw, rows)
        assert await findings(hw) == [3]
    await revert(hw, 5)
    assert await findings(hw) == [3]
    await push(hw, TEN[4:5], "APPEND")
    assert await findings(hw) == []


async def test_a_revert_or_a_confirming_sync_clears_the_finding(hw):
    hw.write("t.csv", "id\n1\n2\n3\n")
    await hw.apply("datasets: [{name: t, file: t.csv}]")
    hw.write("t.csv", "id\n")
    await hw.apply()
    assert await findings(hw) == [2]
    await revert(hw, 1)
    assert await findings(hw) == []
    await sync_source(hw.writer, "t", None)
    assert (await sync_source(hw.writer, "t", None)).run.unchanged
    assert await findings(hw) == [4]
    confirmed = await hw.one(
        'mutation { syncDataset(dataset: "t", allowRemoval: true) { unchanged rowsRemoved } }'
    )
    assert (confirmed, await findings(hw)) == ({"unchanged": True, "rowsRemoved": 0}, [])


async def test_without_a_key_rows_that_changed_do_not_count_as_removed(hw):
    await hw.query('mutation { defineDataset(input: {name: "t", maxRemoved: "0"}) { id } }')
    await push(hw, TEN)
    sync = await push(hw, numbered(*range(10), v="new"))
    assert (counts(sync), sync["notices"], await findings(hw)) == ((10, 0, 10), [], [])
    assert (await push(hw, TEN[1:]))["status"] == "ABORTED"


async def test_a_limit_aborts_a_sync_or_a_revert_unless_that_one_is_let_through(hw):
    await hw.apply("datasets: [{name: t, key: id, max_removed: 20%}]")
    await push(hw, TEN[:1])
    await push(hw, TEN)
    refused = await push(hw, TEN[:7])
    assert (refused["status"], counts(refused)) == ("ABORTED", (None, None, None))
    assert "would remove 3 of the 10 stored, which is more than `max_removed: 20%` allows" in refused["error"]
    assert "--allow-removal" in (await revert(hw, 1))["error"]
    assert await version(hw, "number rows { nodes { data } }") == {
        "number": 2,
        "rows": {"nodes": [{"data": row} for row in TEN]},
    }
    assert counts(await push(hw, TEN[:8])) == (0, 0, 2)
    assert counts(await push(hw, TEN[:3], allow=True)) == (0, 0, 5)
    assert await findings(hw) == []
    assert counts(await revert(hw, 1, allow=True)) == (0, 0, 2)
    assert (await push(hw, []))["status"] == "ABORTED"


async def test_the_error_does_not_say_how_many_marked_keys_differ(hw):
    await hw.apply("datasets: [{name: t, key: id, max_removed: 2, columns: {id: {markings: [pii]}}}]")
    await push(hw, TEN)
    assert (await push(hw, numbered(*range(7, 17))))["error"].startswith(
        "It has 10 rows and would remove more of the 10 stored than `max_removed: 2` allows."
    )
    with pytest.raises(HeadwaterError, match="is no limit"):
        await hw.apply("datasets: [{name: t, max_removed: half}]")


@pytest.mark.parametrize("value", [-1, "101%", "1.5", True, "%", "٣", "5\n"])
def test_a_limit_is_a_count_or_a_percentage(value):
    with pytest.raises(ValueError, match="is no limit"):
        check_removal_limit(value)


def test_a_percentage_is_exact():
    assert [exceeds_limit(lost, 1000, check_removal_limit("0.7 %")) for lost in (7, 8)] == [False, True]


async def test_the_python_api_reports_counts_and_warnings_and_reverts(hw, settings):
    await hw.apply("datasets: [{name: t, key: id, max_removed: 7}]")
    async with headwater.connect(settings) as store:
        await store.sync("t", TEN)
        with pytest.raises(DataError, match="max_removed"):
            await store.sync("t", [])
        cut = await store.sync("t", numbered(0, 10, v="a"), allow_removal=True)
        assert (cut.rows_added, cut.rows_changed, cut.rows_removed) == (1, 1, 9)
        assert "removed 9 of 10 rows" in cut.notices[0]
        back = await store.revert("t", 1)
        assert (back.row_count, back.rows_added, back.rows_changed, back.rows_removed) == (10, 9, 1, 1)
        with pytest.raises(HeadwaterError, match="version's number"):
            await store.revert("t", "1")


async def test_a_second_mass_removal_names_the_version_from_before_the_first(hw):
    await push(hw, numbered(*range(9)))
    await push(hw, numbered(1, 2))
    (notice,) = (await push(hw, []))["notices"]
    assert notice.endswith("An earlier sync removed over half too: version 1 is from before that.")
