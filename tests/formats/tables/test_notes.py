import csv
import random
from io import StringIO

import pytest

from headwater.model.errors import DataError
from headwater.notices import collecting_notices
from tests.formats.tables.test_binary import workbook
from tests.formats.tables.test_delimited import rows

YEARS = "year,flock,lambs\n2023,410,7\n2024,432,8\n2025,455,9\n"
TOWNS = "town,sheep,lambs\nAlby,410,7\nNew Barn,432,8\nCole,455,9\n"
WORDS = "name,town,remark\nAnn,Alby,pays late\nBo,Cole,ask for the side door\nCy,Cole,none\n"
NOTES = [
    "__________\nStand: 02.01.2026\n",
    '__________\n"Until 1989: the west\n\nFrom 2011: by census."\n© Office, 2026\n',
    "Source: Farm survey\n",
    "Source: Farm survey,,\n",
    "\nSource: Farm survey, 2026\n",
    "\nSource:,Farm survey\nNotes\n",
    "\n* provisional\n** revised\n\n\n",
    "\n(1) Counted in June\n",
    ",,\n,,\nData from database: Farm indicators,,\nLast Updated: 04/27/2026,,\n",
    "\nFigures may not add up because they are rounded.\n",
    "\n1 Includes hill farms.\n",
    "\np  Preliminary\nr  Revised\n",
    "\nhttps://stats.example/sheep\n",
    '"---"\n' + '"Query: all farms"\n' * 40,
    "(3 rows)\n",
    "\nSource: ONS; Defra\n",
    "\nFigures are rounded; totals may differ\nFarms are counted; plots are not\n",
    "\n資料：畜産統計\n",
]


def read(data, **options):
    with collecting_notices(lambda _: None) as notices:
        return rows(data, **options), notices


def as_sheet(text):
    cells = csv.reader(StringIO(text))
    return workbook(Data=[[int(cell) if cell.isdigit() else cell or None for cell in row] for row in cells])


@pytest.mark.parametrize("notes", NOTES)
def test_notes_below_a_table_are_skipped_with_a_notice_that_quotes_none(notes):
    line = 5 + next(index for index, text in enumerate(notes.split("\n")) if text.strip(","))
    said = f"{line} of t.csv and all below it were skipped as notes. "
    said += "If they are rows, set the dataset's `read: {footer_rows: 0}`."
    for table in (YEARS, TOWNS, WORDS):
        assert read(table + notes) == (rows(table), [f"Line {said}"])
    assert read(as_sheet(TOWNS + notes)) == (rows(as_sheet(TOWNS)), [f"Row {said}"])


def test_notes_hide_neither_the_header_nor_the_separator_nor_a_total():
    found = rows("Bestand: Schafe\nJahr;Anzahl\n2023;410\n2024;432\n2025;455\n____\n" + "Stand: heute\n" * 9)
    assert [row["Anzahl"] for row in found] == ["410", "432", "455"]
    assert rows("Name;Price, EUR\nTea;1,5\nSource: shop\n") == [{"Name": "Tea", "Price, EUR": "1,5"}]
    titled = "Farms, by town\nJune, 2026\n\nname;town;remark\nAnn Lee;Alby;pays in the autumn\n"
    assert [row["name"] for row in rows(titled)] == ["Ann Lee"]
    found, notices = read(TOWNS + "Total,1297,24\nSource: survey\n")
    assert found == rows(TOWNS)
    assert "Line 5 of t.csv is the total of the rows above it, and was skipped." in notices


def test_footnotes_may_have_cells_of_their_own():
    notes = '\nFootnotes:\n1,"Counted in June, by post."\nE,use with caution\n'
    assert rows(TOWNS + notes) == rows(TOWNS)
    assert rows(YEARS + "Source: ONS, Defra, 2026\n") == rows(YEARS)


@pytest.mark.parametrize(
    "data",
    [
        YEARS + "2026\n",
        YEARS + "\n2026\n",
        YEARS + "2026,470\n",
        YEARS + "2026;470;10\n",
        YEARS + "2026 470 10\n",
        YEARS + "*2026,470\n",
        YEARS + "2026,47\nSource: survey\n",
        YEARS + "Source: survey\n2026,470,10\n",
        YEARS + "______\n2026,470\n",
        YEARS + "ERROR: the connection to the server was lost\n",
        YEARS + "\nNote: the result was truncated\n",
        TOWNS + "Dale\n",
        TOWNS + "\nDale\n",
        TOWNS + "\nUpper Little Dale\n",
        TOWNS + "Dale on the Hill\nSource: survey\n",
        TOWNS + "\nDale on the Hill;470;10\n",
        WORDS + "Di,Alby\n",
        WORDS + "and this is the rest of the remark above it\n",
    ],
)
def test_a_short_or_broken_row_is_no_note(data):
    with pytest.raises(DataError, match=r"Line \d of t.csv has [12] cells?, but .*footer_from"):
        rows(data)


@pytest.mark.parametrize(
    "data",
    [
        YEARS + "2026,,\n",
        YEARS + "*2026,470,10\n",
        TOWNS + "\nDale,,\n",
        TOWNS + "Source: Dale,470,10\n",
        WORDS + "Note: Di,Alby,new\n",
        "task,hours\nNote: call Bo,1\nWrite,2\nNote: call Cy,\n",
        "line\nfirst\n---\nSource: third\n",
        "url,hits\nhttps://a.example,1\nhttps://b.example,\n",
    ],
)
def test_a_row_that_fits_the_table_stays(data):
    for form in (data, as_sheet(data)):
        found, notices = read(form)
        assert (len(found), notices) == (len(data.replace("\n\n", "\n").splitlines()) - 1, [])


def test_a_file_cut_off_anywhere_loses_no_line_as_a_note():
    chance = random.Random(2)
    names = ["Alby", "New Barn", "Isle of Man", "St. Mary's on the Hill", "Dale (north)", "東京"]
    for _ in range(300):
        lines = [f"{chance.choice(names)},{chance.randrange(999)},{chance.choice(names)}" for _ in range(5)]
        lines[-1] = lines[-1][: chance.randrange(1, len(lines[-1]))]
        try:
            assert len(rows("\n".join(["town,sheep,near", *lines]))) == 5, lines
        except DataError as error:
            assert "Line 6" in str(error)


@pytest.mark.parametrize("count", range(4996, 5001))
def test_notes_may_straddle_batches(count):
    table = "town,sheep\n" + "Alby,1\n" * count
    assert len(rows(table + "\nFigures are rounded to the nearest ten\nof them\n\n")) == count
    with pytest.raises(DataError, match=f"Line {count + 2} "):
        rows(table + "Source: a\nSource: b\nCole,2\n")
    assert len(rows(table + "x\n\ny\nz\n", footer_rows=3)) == count


def test_settings_say_where_the_table_ends():
    found, notices = read(TOWNS + '\nBy county,,\nKent,1,2\n"Other" is "all else\n', footer_from="By county")
    assert (found, notices) == (rows(TOWNS), ["Line 6 of t.csv and all below it were skipped as notes."])
    assert rows(TOWNS + "All,1,2\n\nDale\n", footer_rows=2) == rows(TOWNS)
    assert rows(TOWNS + "Source: x,,\n", footer_rows=0)[-1]["town"] == "Source: x"
    assert read(TOWNS, footer_from="By county") == (rows(TOWNS), [])
