import gzip
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from headwater.formats.tables import read_table
from headwater.model.errors import DataError
from headwater.model.syncs.tables import ReadOptions

PEOPLE = [["id", "name"], [1, "Ann"]]


def workbook(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        for row in table:
            sheet.append(row)
        for cell, code in (formats or {}).items():
            sheet[cell].number_format = code
    file = BytesIO()
    book.save(file)
    return file.getvalue()


def parquet(**columns):
    file = BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def batches(data, name="download", expected=(), **options):
    return list(read_table(BytesIO(data), name, ReadOptions(**options), expected))


def test_a_sheet_gives_json_values():
    noon = datetime.fromisoformat("2026-04-03T12:00:00")
    cells = ["007", 1e15, 1.5, True, date(2026, 4, 3), noon, time(9, 30), timedelta(hours=26), 501, None]
    (batch,) = batches(workbook({"I2": "00000"}, a=[list("abcdefghij"), cells]))
    assert repr(list(batch.rows[0].values())) == repr(
        ["007", 10**15, 1.5, True, "2026-04-03", noon.isoformat(), "09:30:00", "PT93600S", "00501", None]
    )


def test_a_table_is_found_under_a_title_and_after_a_sheet_of_notes():
    table = [["Report"], [], [None, "ID", "Name"], [None, 1, "Ann"], [], [None, 2]]
    (batch,) = batches(workbook(notes=[["Read me"]], data=table), expected=["id"])
    assert batch.rows == [{"id": 1, "Name": "Ann"}, {"id": 2, "Name": None}]
    assert (batch.lines, batch.unit) == ([4, 6], "row")


def test_among_several_tables_the_expected_columns_or_the_setting_choose():
    data = workbook(orders=[["order", "sum"], [7, 2]], people=PEOPLE)
    assert batches(data, expected=["name"])[0].columns == ("id", "name")
    assert batches(data, sheet="Orders")[0].columns == ("order", "sum")
    with pytest.raises(DataError, match=r"'orders', 'people'.*read: \{sheet"):
        batches(data)
    with pytest.raises(DataError, match="Did you mean 'people'"):
        batches(data, sheet="peple")


def test_a_formula_without_a_result_is_not_taken_for_an_empty_cell():
    with pytest.raises(DataError, match=r"Cell B2 .* no saved result"):
        batches(workbook(a=[["a", "b"], [1, "=A2*2"]]))


def test_parquet_gives_json_values_without_rounding():
    (batch,) = batches(
        parquet(
            ID=[2**63 - 1],
            exact=[Decimal("12345678901234567890.12")],
            price=[Decimal("1.50")],
            small=pa.array([0.1], pa.float32()),
            missing=[float("nan")],
            at=pa.array([datetime(2026, 4, 3, tzinfo=UTC)], pa.timestamp("ns", "UTC")),
            fine=pa.array([1], pa.timestamp("ns")),
            nested=[{"on": [date(2026, 4, 3)]}],
            pairs=pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
            raw=[b"\0\xff"],
        ),
        expected=["id"],
    )
    assert batch.rows == [
        {
            "id": 2**63 - 1,
            "exact": "12345678901234567890.12",
            "price": 1.5,
            "small": 0.1,
            "missing": None,
            "at": "2026-04-03T00:00:00+00:00",
            "fine": "1970-01-01T00:00:00.000000001",
            "nested": {"on": ["2026-04-03"]},
            "pairs": {"k": 1},
            "raw": "\\x00ff",
        }
    ]
    assert batch.types[0] == "int64"


def test_parquet_is_streamed_and_its_faults_are_placed():
    assert [len(batch.rows) for batch in batches(parquet(a=range(5001)))] == [5000, 1]
    assert batches(parquet(a=pa.array([], pa.int8())))[0].columns == ("a",)
    with pytest.raises(DataError, match="Row 5001, column 'a'"):
        batches(parquet(a=["x"] * 5000 + ["\0"]))


def test_parquet_without_its_extra_says_how_to_install_it(monkeypatch):
    data = parquet(a=[1])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DataError, match=r"headwater\[parquet\]"):
        batches(data)


@pytest.mark.parametrize("data", [workbook(a=PEOPLE), parquet(id=[1], name=["Ann"])], ids=["xlsx", "parquet"])
def test_a_compressed_file_is_read_and_a_cut_one_is_refused(data):
    assert batches(gzip.compress(data, mtime=0))[0].rows == [{"id": 1, "name": "Ann"}]
    with pytest.raises(DataError, match="damaged"):
        batches(data[:-40])
