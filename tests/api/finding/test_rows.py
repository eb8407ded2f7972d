"""Filtering and sorting a version's rows, and the objects that a row feeds."""

from headwater.writing.syncs.pruning import prune
from tests.api.finding.asking import ROWS, all_pages, by, refusal
from tests.api.finding.test_objects import limited

FILE = """id;amount;day;zip;note;paid
1;1.234,50;03/04/2026;01234;n/a;yes
2;99,5;25/03/2026;1234;;no
3;12345678901234567890,01;01/05/2026;A1;ten;
4;12345678901234567890,02;;;9;yes
"""


async def lines(hw, where=None, **arguments):
    rows = await all_pages(hw, ROWS, 3, dataset="d", where=where and [where], **arguments)
    return "".join(str(row["data"]["id"]) for row in rows)


async def test_cells_are_read_as_the_values_that_they_are_compared_with(hw):
    hw.write("d.csv", FILE)
    await hw.apply("datasets: [{name: d, file: d.csv}]")
    for where, found in [
        ({"field": "amount", "gte": 100, "lt": 2000}, "1"),
        ({"field": "amount", "gt": "12345678901234567890.01"}, "4"),
        ({"field": "amount", "eq": "99,5"}, "2"),
        ({"field": "day", "gte": "2026-04-03"}, "13"),
        ({"field": "day", "eq": "2026-03-25", "readAs": "DATE"}, "2"),
        ({"field": "zip", "eq": "1234"}, "2"),
        ({"field": "paid", "eq": True}, "14"),
        ({"field": "note", "isNull": True}, "2"),
    ]:
        assert await lines(hw, where) == found, where
    for ordering, found in [("amount", "2134"), ("-day", "3124"), ("zip", "1234"), ("-note", "3142")]:
        assert await lines(hw, orderBy=by(ordering)) == found, ordering


async def test_a_cell_that_cannot_be_read_is_refused_and_never_passed_over(hw):
    await hw.sync(
        "d", [{"id": 1, "n": "5", "day": "03/04/2026"}, {"id": 2, "n": "12 kg", "day": "04/05/2026"}]
    )
    message = await refusal(hw, ROWS, dataset="d", where=[{"field": "n", "gte": 3}])
    assert (
        "'n' cannot be read as NUMBER. Line 2" in message
        and "'12 kg'" in message
        and "readAs: TEXT" in message
    )
    assert "day or the month first" in await refusal(hw, ROWS, dataset="d", orderBy=by("day"))
    assert "`isNull: true`" in await refusal(hw, ROWS, dataset="d", where=[{"field": "n", "eq": ""}])
    assert "Did you mean 'day'?" in await refusal(hw, ROWS, dataset="d", orderBy=by("days"))
    await hw.apply("datasets: [{name: d, read: {dates: month_first, missing: [12 kg]}}]")
    assert await lines(hw, {"field": "day", "lt": "2026-04-01"}) == "1"
    assert await lines(hw, {"field": "n", "gte": 3}) == "1"


async def test_each_version_has_its_own_rows_and_one_that_is_pruned_or_too_large_is_refused(hw):
    await hw.apply("datasets: [{name: d, key: id}]")
    await hw.sync("d", [{"id": n, "n": n} for n in (1, 2, 3)])
    await hw.sync("d", [{"id": 1, "n": 9}, {"id": 4, "n": 0}], "UPDATE")
    assert [await lines(hw, orderBy=by("n"), number=number) for number in (1, 2)] == ["123", "4231"]
    small = limited(hw, max_scanned_rows=2)
    assert "LIMIT_EXCEEDED: More than 2 rows of version 2" in await refusal(
        small, ROWS, dataset="d", orderBy=by("n")
    )
    assert await lines(small, {"field": "n", "gt": 2.5}, orderBy=by("-n")) == "13"
    await hw.sync("d", [{"id": 7, "n": 7}])
    assert [pruned async for pruned in prune(hw.writer, keep_versions=1, keep_days=0)]
    assert "were pruned" in await refusal(hw, ROWS, dataset="d", number=1, orderBy=by("n"))


async def test_a_bound_that_looks_like_a_number_or_a_date_is_not_silently_text(hw):
    await hw.sync("d", [{"id": 1, "n": "10", "day": "2026-01-05"}, {"id": 2, "n": "", "day": "2026-03-05"}])
    for field, bound in [("n", "9,5"), ("n", "1e2"), ("n", ".5"), ("n", " 9"), ("day", "01/02/2026")]:
        assert "`readAs`" in await refusal(hw, ROWS, dataset="d", where=[{"field": field, "gte": bound}])
    assert await lines(hw, {"field": "n", "gte": "9,5", "readAs": "NUMBER"}) == "1"
    assert await lines(hw, {"field": "n", "gte": "9,5", "readAs": "TEXT"}) == ""
    assert await lines(hw, {"field": "n", "lt": "NA"}) == "1"
    assert await lines(hw, {"field": "day", "gte": "2026-02"}) == "2"
    assert "`isNull: false`" in await refusal(hw, ROWS, dataset="d", where=[{"field": "n", "ne": ""}])


async def test_rows_that_the_database_drops_still_tell_how_a_column_is_read(hw):
    columns = ("id", "kind", "n", "day", "code", "whole")
    rows = [
        (1, "a", "3.500", "03/04/2026", "10", 10),
        (2, "a", "900", "04/03/2026", "9", 9),
        (3, "b", "2,5", "01/01/2026", "1", None),
        (4, "b", "unknown", "25/03/2026", "x", 2.5),
    ]
    await hw.sync("d", [dict(zip(columns, row, strict=True)) for row in rows[:3]])
    await hw.sync("d", [dict(zip(columns, rows[3], strict=True))], "APPEND")
    small, kind = limited(hw, max_scanned_rows=2), {"field": "kind", "eq": "a"}
    for asker in (hw, small):
        found = [await lines(asker, kind, orderBy=by(name)) for name in ("day", "code", "whole")]
        assert found == ["21", "12", "21"]
    over = await all_pages(small, ROWS, dataset="d", where=[kind, {"field": "n", "gt": 1000}])
    assert [row["data"]["id"] for row in over] == [1]


async def fed(hw, dataset):
    document = (
        "query($name: String!) { dataset(name: $name) { version { rows { nodes { objects { key } } } } } }"
    )
    rows = (await hw.one(document, name=dataset))["version"]["rows"]["nodes"]
    return [[found["key"] for found in row["objects"]] for row in rows]


async def test_a_row_names_the_existing_objects_that_it_feeds(orchard):
    await orchard.sync(
        "farm.pollination", [{"donor": "007", "receiver": "8"}, {"donor": "8", "receiver": "99"}]
    )
    assert await fed(orchard, "farm.trees") == [["007"], ["8"], ["10"]]
    assert await fed(orchard, "lab.grades") == [["007"], ["8"], []]
    assert await fed(orchard, "farm.pollination") == [["007", "8"], ["8"]]
    assert not any(await fed(orchard, "raw.survey"))
