import json
from datetime import date
from decimal import Decimal
from io import BytesIO

import pytest

from headwater.formats.tables import batch_records, json_files, read_table, records_at
from headwater.model.errors import DataError
from headwater.model.syncs.tables import ReadOptions

ROWS = [{"id": 1, "name": 'Zoë "😀"', "tags": [{"n": -1.5e-7}]}, {"id": 20, "name": None}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
DOCUMENTS = [
    (ROWS, None),
    ({"count": 2, "people": ROWS, "codes": [1]}, None),
    ({"result": {"people": ROWS}, "links": [{"rel": "next"}]}, None),
    ({"columns": [{"name": "id"}], "rows": ROWS}, None),
    ({"a": [{"x": 1}], "b": {"c.d": ROWS}}, "b.c.d"),
    ([{"page": 1}, ROWS], "1"),
    (ROWS, "$"),
]


def rows(text, name="t.json", encoding="utf-8", **options):
    found = read_table(BytesIO(text.encode(encoding)), name, ReadOptions(**options))
    return [row for batch in found for row in batch.rows]


@pytest.mark.parametrize(("document", "path"), DOCUMENTS)
def test_records_are_found_alike_in_a_file_and_in_a_parsed_document(document, path):
    assert rows(json.dumps(document), records=path) == records_at(document, path) == ROWS


def test_it_does_not_matter_where_a_block_of_the_file_ends(monkeypatch):
    text = json.dumps({"total": 1234567.125, "data": ROWS * 3, "more": False}, indent=1)
    for size in range(1, 60):
        monkeypatch.setattr(json_files, "_BLOCK_CHARACTERS", size)
        assert rows(text) == ROWS * 3
        with pytest.raises(DataError, match="Line 4 "):
            rows(LINES + "\n{oops}\n", "t.jsonl")


@pytest.mark.parametrize("name", ["t.jsonl", "t.NDJSON", "t.json", "download"])
def test_json_lines_are_read_under_any_name(name):
    assert rows(LINES.replace("\n", "\r\n \r\n"), name, "utf-16") == ROWS


def test_an_empty_last_page_is_not_swapped_for_its_links():
    document = {"people": [], "links": [{"rel": "first"}]}
    assert rows(json.dumps(document)) == records_at(document, None) == []


@pytest.mark.parametrize(
    ("document", "path", "message"),
    [
        ({"a": [{"x": 1}], "b": [{"x": 2}]}, None, "2 arrays"),
        ({"errors": [{"message": "down"}]}, None, "no array of records"),
        ({"data": None}, "data", "no array at 'data'"),
    ],
)
def test_unclear_records_name_the_setting(document, path, message):
    with pytest.raises(DataError, match=message + r".*read: \{records"):
        rows(json.dumps(document), records=path)
    with pytest.raises(DataError, match=message):
        records_at(document, path)


def test_numbers_that_would_be_rounded_keep_their_text():
    text = '[{"a": 9007199254740993, "b": 123456789012345678901234, "c": 0.12345678901234567891, "d": 1.50}]'
    assert rows(text) == [
        {"a": 9007199254740993, "b": "123456789012345678901234", "c": "0.12345678901234567891", "d": 1.5}
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n{"a": 2}', "Line 2 .*ends too early"),
        ('[{"a": 1}\n{"a": 2}]', "Line 2 .*Expecting ','"),
        ('[\n{"a": 1, "a": 2}]', "Line 2 .*same key twice"),
        ('[{"a": 1}, 2]', "Record 2 is not an object"),
        ('[{"a": NaN}]', "Record 1, column 'a'.*NaN"),
        ('{"a": 1}\n\n{"a": "\\ud800"}', "Line 3, column 'a'.*broken Unicode"),
        ('[{"a": ' + "[" * 5000, "nested too deeply"),
    ],
)
def test_broken_json_is_refused_with_its_place(text, message):
    with pytest.raises(DataError, match=message):
        rows(text)


def test_parsed_records_take_expected_names_and_keep_absent_keys_absent():
    records = [{"Customer ID": 1}, {"customer_id": 2, "on": date(2026, 4, 3), "sum": Decimal("1.50")}]
    (batch,) = batch_records(records, ["customer_id"])
    assert batch.columns == ("customer_id", "on", "sum")
    assert batch.rows == [{"customer_id": 1}, {"customer_id": 2, "on": "2026-04-03", "sum": 1.5}]
    assert (list(batch.lines), batch.unit) == ([1, 2], "record")


@pytest.mark.parametrize("cell", ["secret\0", "secret\udc00", [{"secret\0": 1}], [None, float("inf")]])
def test_an_unstorable_value_is_placed_but_not_quoted(cell):
    with pytest.raises(DataError, match="Record 2, column 'b'") as caught:
        list(batch_records([{"a": "\\u0000 null"}, {"a": None, "b": cell}]))
    assert "secret" not in str(caught.value)


def test_records_are_batched_by_count_and_by_size():
    assert [len(batch.rows) for batch in batch_records([])] == [0]
    assert [len(batch.rows) for batch in batch_records([{"a": 1}] * 5001)] == [5000, 1]
    assert [len(batch.rows) for batch in batch_records([{"a": "x" * 3_000_000}] * 3)] == [2, 1]
