"""`headwater history` and `explain`, and the same two methods of a `Store`."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from rich.console import Console

import headwater as package
from headwater.calls import history
from headwater.cli.objects.explain import load_tree
from headwater.cli.objects.history import history_lines
from headwater.formats.objects.times import parse_past_time, show_time
from headwater.notices import collecting_notices
from headwater.writing.syncs.pruning import prune
from tests.docs.test_tutorial import without_times


def tree_rows(height):
    return [
        {"id": "007", "variety": "braeburn", "height": height, "planter": "crew north", "plot_id": 1},
        {"id": "8", "variety": "cox", "height": 2.5, "planter": "crew south", "plot_id": 2},
    ]


async def mutate(hw, name, key, arguments="", type_name="Tree"):
    await hw.query(f'mutation {{ {name}(type: "{type_name}", key: "{key}" {arguments}) {{ id }} }}')


async def told(hw, key, name=None, **options):
    report = await history.load_history(hw.writer, "Tree", key, name, **options)
    return [without_times(line) for line in history_lines(report) if line]


async def explained(hw, key, at=None):
    console = Console(file=io.StringIO(), width=300)
    console.print(await load_tree(hw.writer, "Tree", key, at))
    return [without_times(line.lstrip("│├└─ ")) for line in console.file.getvalue().splitlines()]


async def refusal(hw, key, at=None):
    with pytest.raises(package.NotFoundError) as raised:
        await load_tree(hw.writer, "Tree", key, at)
    return without_times(str(raised.value)).splitlines()


async def test_history_names_the_cause_of_each_change(orchard, monkeypatch):
    await orchard.sync("farm.trees", tree_rows(4))
    await orchard.query('mutation { revertDataset(dataset: "farm.trees", toVersion: 1) { id } }')
    await mutate(orchard, "editObject", "007", 'set: {height: 5} action: {action: "measure"}')
    await mutate(orchard, "editObject", "007", 'reset: ["height"]')
    orchard.rewrite("headwater.yaml", "height: height,", "height: plot_id,")
    await orchard.apply()

    lines = await told(orchard, "007", "height")
    assert lines == [
        "Tree 007, height: 6 changes.",
        "TIME UTC  change of definitions",
        "height: 3 -> 1, from farm.trees version 3, line 2 (projection trees)",
        "TIME UTC  edit by owner",
        "height: 5 -> 3, from farm.trees version 3, line 2 (projection trees)",
        "TIME UTC  edit by owner (action measure)",
        "height: 3 -> 5",
        "TIME UTC  sync of farm.trees version 3, restored from version 1 in a revert by owner",
        "height: 4 -> 3 (line 2)",
        "TIME UTC  sync of farm.trees version 2, pushed by owner",
        "height: 3 -> 4 (line 1)",
        "TIME UTC  sync of farm.trees version 1, read from its source by owner",
        "created (line 2)",
        "height = 3",
    ]
    monkeypatch.setattr(history, "_PAGE_SIZE", 2)
    assert await told(orchard, "007", "height") == lines
    assert await told(orchard, "007", "height", limit=3) == [
        *lines[:7],
        "... and 3 earlier changes. See --limit.",
    ]
    assert (await told(orchard, "007", "moisture"))[1:3] == [
        "TIME UTC  sync of farm.moisture version 1, fetched with credential survey by owner",
        "moisture: null -> 31.5 (taken at TIME UTC)",
    ]

    picker = await orchard.as_member("picker-app")
    hidden = "\n".join(await told(picker, "007"))
    assert "hidden sync or edit\ncreated, from a hidden dataset" in hidden
    assert "height: 4 -> 3, from a hidden dataset" in hidden
    assert [word for word in ("farm.", "crew", "measure", "survey") if word in hidden] == []


async def test_a_deleted_object_keeps_its_history_and_explain_says_who_deleted_it(orchard):
    before = datetime.now(UTC)
    await mutate(orchard, "deleteObject", "10", 'action: {action: "fell"}')

    assert (await told(orchard, "10", incoming=True))[:7] == [
        "Tree 10: 4 changes. The object no longer exists.",
        "TIME UTC  edit by owner (action fell)",
        "deleted",
        'id was "10"',
        'variety was "fuji"',
        'planter was "crew north"',
        'incoming pollinates: unlinked from "007"',
    ]
    assert (await told(orchard, "007", "pollinates"))[1:3] == [
        "TIME UTC  deletion of Tree 10 by owner (action fell)",
        'pollinates: unlinked from "10"',
    ]
    deleted = "It was deleted at TIME UTC: edit by owner (action fell)."
    see = "For its past, run: headwater history Tree 10"
    assert await refusal(orchard, "10") == ["Tree 10 no longer exists.", deleted, see]
    assert 'variety = "fuji"' in await explained(orchard, "10", before)

    between = datetime.now(UTC)
    await mutate(orchard, "restoreObject", "10")
    absent = "Tree 10 did not exist at TIME UTC."
    restored = "It was restored at TIME UTC: edit by owner."
    assert await refusal(orchard, "10", between) == [absent, deleted, restored, see]
    created = "It was created at TIME UTC: sync of farm.trees version 1, read from its source by owner."
    assert await refusal(orchard, "10", before - timedelta(days=1)) == [absent, created, see]
    assert await refusal(orchard, "77", before) == [
        "There is no Tree with the key '77'. Check the key, and that it is synced."
    ]


async def test_explain_shows_all_that_lost_a_points_time_and_what_a_link_replaced(orchard):
    await orchard.sync(
        "lab.grades", [{"tree_id": 8, "variety": "russet", "tested_at": "2001-01-01"}], "UPDATE"
    )
    await mutate(orchard, "editObject", "8", 'set: {variety: "pippin"}')
    await mutate(orchard, "editLink", "8", 'link: "plot" targetKey: "1"')

    text = "\n".join(await explained(orchard, "8"))
    assert (
        'variety = "pippin"\nfrom an edit by owner at TIME UTC\n'
        'replaces "russet" from lab.grades version 2, line 1, column variety (projection grades)\n'
        'wins over "cox" from farm.trees version 1, line 3, column variety (projection trees)\n'
    ) in text
    assert "column height (projection trees)\nunchanged since TIME UTC\n" in text
    assert (
        'plot -> 1 "Südhang"\nfrom an edit by owner at TIME UTC\n'
        'replaces "2" from farm.trees version 1, line 3, column plot_id (projection trees)\n'
    ) in text


async def test_a_pruned_past_is_called_unknown(orchard):
    before = datetime.now(UTC)
    for height in (4, 5):
        await orchard.sync("farm.trees", tree_rows(height))
    assert [pruned async for pruned in prune(orchard.writer, "farm.trees", keep_versions=1, keep_days=0)]

    lines = await told(orchard, "007", "height")
    assert "known change" in lines[0]
    assert lines[-1].startswith("The history up to TIME UTC is not fully known: rows were pruned")
    assert "when it last changed is not known" in await explained(orchard, "007")
    store = package.Store(orchard.writer)
    found = await store.history("Tree", "007")
    assert not found.complete
    assert found.known_since > before
    with pytest.raises(package.UnknownPastError, match="pruned"):
        await store.explain("Tree", "007", at=before)


async def test_the_commands_keep_users_text_as_text_and_take_a_time_that_they_printed(orchard, headwater):
    key, odd = "[red]k\x1b[2J", "[bold]x[/bold]\x1b[2J\x9b\u202e\n"
    edit = """mutation($key: String!, $set: JSON!, $action: String!) {
      editObject(type: "Tree", key: $key, set: $set, action: {action: $action}) { id } }"""
    for last in "ab":
        values = {"variety": odd, "grade": "g" * 5000 + last}
        await orchard.query(edit, key=key, set=values, action="[/x]\x1b]0;")

    listed = headwater("history", "Tree", key).stdout
    assert f'grade: …{"g" * 20}a" -> …{"g" * 20}b"' in listed
    assert max(map(len, listed.splitlines())) < 200
    tree = headwater("explain", "Tree", key, "--at", listed.splitlines()[2].partition("  ")[0]).stdout
    assert f'grade = "{"g" * 5000}b"' in tree
    for text in (listed, tree):
        assert text.replace("\n", "").isprintable()
        assert r'"[bold]x[/bold]\u001b[2J\x9b\u202e\n"' in text
        assert text.startswith(r"Tree [red]k\x1b[2J")

    report = json.loads(headwater("history", "Tree", key, "--format", "json", "--as", "picker-app").stdout)
    assert (report["complete"], report["changes"][1]["after"]["variety"]) == (True, odd)
    assert report["changes"][1]["commit"]["action"] is None
    table = headwater("history", "Tree", "8", "moisture", "--format", "csv", "--limit", "1").stdout
    (row,) = csv.DictReader(io.StringIO(table.removeprefix("\ufeff")))
    assert (row["after"], row["cause"], row["trigger"], row["credential"]) == (
        "'40",
        "SYNC",
        "SOURCE",
        "survey",
    )
    assert row["source"] == "the telemetry point of 2026-09-01 00:00:00 UTC in farm.moisture version 1"


@pytest.mark.parametrize(
    ("typed", "meant", "noticed"),
    [
        ("2020-04-03", "2020-04-03T00:00:00Z", True),
        (" 2020-04-03 09:30 ", "2020-04-03T09:30:00Z", True),
        ("2020-04-03 09:30:15", "2020-04-03T09:30:15.999999Z", True),
        ("2020-04-03 09:30:15 utc", "2020-04-03T09:30:15.999999Z", False),
        ("2020-04-03 09:30:15.5 UTC", "2020-04-03T09:30:15.5Z", False),
        ("2020-04-03 09:30 Europe/Berlin", "2020-04-03T07:30:00Z", False),
        ("2020-01-03 America/New_York", "2020-01-03T05:00:00Z", False),
        ("2020-04-03t09:30:15z", "2020-04-03T09:30:15Z", False),
        ("2020-04-03T09:30:15+02:00", "2020-04-03T07:30:15Z", False),
        ("2020-04-03 09:30:15-02:00", "2020-04-03T11:30:15Z", False),
    ],
)
def test_a_time_is_read_as_people_type_it(typed, meant, noticed):
    with collecting_notices() as notices:
        assert parse_past_time(typed) == datetime.fromisoformat(meant)
    assert list(notices) == [f"{typed!r} has no zone, so it was read as {show_time(meant)}."] * noticed


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "is not a time"),
        ("03/04/2020", "is not a time"),
        ("2020-02-30", "is not a time"),
        ("2020-04-03+02:00", "is not a time"),
        ("0001-01-01T00:00+02:00", "is not a time"),
        ("2020-04-03 09:30+02:00 UTC", "is not a time"),
        ("2020-04-03 Europe/Atlantis", "no time zone 'Europe/Atlantis'"),
        ("9999-01-01", "is in the future"),
    ],
)
def test_what_is_no_past_time_is_refused(typed, message):
    with pytest.raises(package.HeadwaterError, match=message):
        parse_past_time(typed)


async def test_a_store_gives_history_and_explains_at_a_time(orchard):
    store = package.Store(orchard.writer)
    await mutate(orchard, "editObject", "8", 'set: {height: 9} action: {action: "measure"}')

    found = await store.history("Tree", 8, "height")
    edit, creation = found.changes
    assert (found.exists, found.complete, found.known_since, found.total_count) == (True, True, None, 2)
    assert (edit.before, edit.after, edit.cause) == (2.5, 9, package.ChangeCause("EDIT", "owner", "measure"))
    assert creation.cause == package.ChangeCause("SYNC", "owner", None, "farm.trees", "default", 1, "SOURCE")
    row = package.ValueSource("PROJECTION", "trees", "farm.trees", "default", 1, 3)
    assert creation.source == row

    now = await store.explain("Tree", "8")
    assert now.properties["height"].changed_at == edit.at
    assert now.properties["height"].candidates == (package.LosingValue(2.5, row, "height"),)
    assert now.properties["moisture"].source.taken_at == datetime(2026, 9, 1, tzinfo=UTC)
    then = await store.explain("Tree", "8", at=edit.at - timedelta(microseconds=1))
    assert then.properties["height"] == package.PropertyExplanation(
        2.5, row, "height", creation.at, (), (("raw.survey", "height_cm"),), True
    )
    picker = package.Store((await orchard.as_member("picker-app")).writer)
    seen = await picker.explain("Tree", "8", at=creation.at)
    assert "planter" not in seen.values
    assert not seen.properties["height"].origins_complete

    for call, error, message in [
        (
            store.explain("Tree", "8", at=datetime(2001, 1, 1, tzinfo=UTC)),
            package.NotFoundError,
            "did not exist",
        ),
        (store.explain("Tree", "8", at=edit.at.replace(tzinfo=None)), package.HeadwaterError, "with a zone"),
        (store.explain("Tre", "8"), package.NotFoundError, "Did you mean 'Tree'"),
        (store.history("Tree", "8", "heigt"), package.NotFoundError, "Did you mean 'height'"),
        (store.history("Tree", "8", limit=-1), package.HeadwaterError, "0 or more"),
        (store.history("Tree", None), package.HeadwaterError, "its primary key"),
    ]:
        with pytest.raises(error, match=message):
            await call


async def test_what_happened_at_once_is_told_in_its_natural_order(orchard):
    moved = tree_rows(4)
    moved[0]["plot_id"] = 2
    await orchard.sync("farm.trees", moved)
    lines = [line.strip().partition(" (line")[0] for line in await told(orchard, "007")]
    assert lines[2:5] == ["height: 3 -> 4", 'plot: unlinked from "1"', 'plot: linked to "2"']

    await mutate(orchard, "deleteObject", "007")
    await mutate(orchard, "restoreObject", "007")
    lines = await told(orchard, "007")
    assert lines[2].strip() == "restored"
