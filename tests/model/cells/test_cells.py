import random
from datetime import UTC, datetime

import pytest

from headwater.model.cells import ColumnCheck, convert, parse_time
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Batch, DateOrder, PropertyType, Spelling

TEXT, NUMBER, INTEGER, BOOLEAN, DATE, TIMESTAMP, JSON = PropertyType
UNSETTLED = Spelling()


def settle(cells, to, spelling=UNSETTLED, size=2, **form):
    check = ColumnCheck("c", to, spelling)
    for start in range(0, len(cells), size):
        rows = [{"c": cell} for cell in cells[start : start + size]]
        check.add(Batch(("c",), rows, range(start + 2, start + 2 + len(rows)), **form))
    return check.finish()


def values(cells, to, *args, **form):
    spelling = settle(cells, to, *args, **form)
    return [convert(cell, to, spelling) for cell in cells]


@pytest.mark.parametrize(
    ("to", "value", "cells"),
    [
        (TEXT, " 007 ", [" 007 "]),
        (TEXT, "NULL", ["NULL"]),
        (TEXT, "12", [12, 12.0]),
        (TEXT, '{"é":true}', [{"é": True}]),
        (TEXT, None, ["", " ", None]),
        (NUMBER, None, ["", "\u00a0", None, "NULL", "\\N", "NA"]),
        (TEXT, "N/A", ["N/A"]),
        (NUMBER, None, ["N/A", " n/a ", "#N/A", "n.a.", "<NA>", "None", "..", ":"]),
        (NUMBER, 1234.5, ["1234.5", "1234,5", "1,234.50", "1.234,5", "1\u00a0234,5", "1'234.5", 1234.5]),
        (NUMBER, 1234.5, ["1.2345E+03", "$1,234.50", "1.234,50 €", "+1234.5", "１２３４．５"]),
        (NUMBER, -0.5, ["-.5", "\u22120,5", "(0.50)", "0.5-", "-$0.50", "-0,500"]),
        (NUMBER, 1.234, ["1.234"]),
        (INTEGER, 1234567, ["1,234,567", "1.234.567", "12,34,567", "1234567.0", 1234567.0, "01234567"]),
        (INTEGER, 9007199254740993, ["9007199254740993", "9007199254740993.0", 9007199254740993]),
        (BOOLEAN, True, ["TRUE", " yes", "Y", "1", 1, True, "WAHR"]),
        (BOOLEAN, False, ["False", "no", "f", "0", 0.0, False]),
        (DATE, "2026-04-25", ["2026-04-25", "2026/4/25", "25/04/2026", "4/25/26", "25.04.2026", 20260425]),
        (DATE, "2026-04-25", ["25 Apr 2026", "April 25th, 2026", "25-APR-26", "Sat, 25 April 2026"]),
        (DATE, "2026-04-25", ["25 de abril de 2026", "2026年4月25日", "2026-04-25T00:00:00+02:00"]),
        (DATE, "2026-04-03", ["03.04.2026"]),
        (TIMESTAMP, "2026-04-25T13:05:00Z", ["2026-04-25 13:05", "2026-04-25T18:35:00+05:30", 1777122300]),
        (TIMESTAMP, "2026-04-25T13:05:00Z", ["4/25/2026 1:05 PM", "2026-04-25 09:05:00-04", "1777122300000"]),
        (TIMESTAMP, "2026-04-25T13:05:00Z", ["Sat, 25 Apr 2026 13:05:00 GMT", "20260425T130500Z"]),
        (TIMESTAMP, "2026-04-25T00:00:00Z", ["2026-04-25", "25 Apr 2026 12:00 am"]),
        (TIMESTAMP, "2026-04-25T00:00:00.250000Z", ["2026-04-25T00:00:00.25Z"]),
        (JSON, {"a": [1, None]}, ['{"a": [1, null]}', {"a": [1, None]}]),
    ],
)
def test_every_spelling_gives_the_same_value(to, value, cells):
    for cell in cells:
        assert repr(convert(cell, to)) == repr(value), cell
        assert values([cell], to) == [value], cell


@pytest.mark.parametrize(
    ("to", "cells"),
    [
        (NUMBER, ["about 5", "12 kg", "12%", "NaN", "inf", "1e999", "1_000", "1,23,4", "2²", "--1", True]),
        (NUMBER, ["1,234", float("nan"), [1], "1\n2", "9" * 5000]),
        (INTEGER, ["1.5", 1.5, "1.234", "9223372036854775808", 2**63]),
        (BOOLEAN, ["maybe", 2]),
        (DATE, ["2026-02-30", "31/04/2026", "13/13/2026", "03/04/2026", "45000", "1/31/55", "2026", True]),
        (TIMESTAMP, ["2026-04-25 25:00", "2026-04-25 10:00 CST", "10:30", "0001-01-01T00:00+01:00"]),
        (JSON, ["{oops", "[NaN]", '"\\u0000"', "[" * 5000]),
    ],
)
def test_what_cannot_be_converted_is_placed_but_not_quoted(to, cells):
    for cell in cells:
        with pytest.raises(DataError):
            convert(cell, to)
        with pytest.raises(DataError, match="Row 4, column 'c': the cell") as caught:
            settle([None, None, cell], to, unit="row")
        assert caught.value.cell == str(cell)[:200]
        assert len(str(cell)) < 3 or str(cell) not in str(caught.value)


@pytest.mark.parametrize(
    ("to", "cells", "expected"),
    [
        (DATE, ["03/04/2026", "", "25/04/2026"], ["2026-04-03", None, "2026-04-25"]),
        (DATE, ["03/04/2026", "2026-01-02", "04/25/2026"], ["2026-03-04", "2026-01-02", "2026-04-25"]),
        (DATE, ["03/03/2026"], ["2026-03-03"]),
        (NUMBER, ["1.234", "1,234", "1,5"], [1234, 1.234, 1.5]),
        (NUMBER, ["1.234", "1,234", "0.125"], [1.234, 1234, 0.125]),
        (INTEGER, ["1,000", "12", "1,234"], [1000, 12, 1234]),
    ],
)
def test_evidence_anywhere_in_a_column_settles_all_of_it(to, cells, expected):
    assert values(cells, to) == expected
    assert values(cells[::-1], to) == expected[::-1]


@pytest.mark.parametrize(
    ("to", "cells", "form", "message"),
    [
        (DATE, ["2026-01-01", "03/04/2026"], {}, r"Line 3, column 'c'.*read: \{dates: day_first\}"),
        (DATE, ["25/04/2026", "", "04/25/2026"], {}, "Line 4.*month first, but line 2 has the day first"),
        (NUMBER, ["7", "1,234"], {}, r'Line 3.*read: \{decimal: ","\}'),
        (NUMBER, ["7", "1.234"], {"comma_locale": True}, r"Line 3.*read: \{decimal"),
        (NUMBER, ["1.234", "", 7], {"unit": "row"}, r"Row 2.*read: \{decimal"),
        (NUMBER, ["1.5", "2", "1,5"], {}, "Line 4.*decimal comma, but line 2 has a decimal point"),
        (NUMBER, ["$5", "€5"], {}, "Line 3.*another currency"),
        (INTEGER, ["1.234", "2.0"], {}, "Line 2.*not a whole number"),
    ],
)
def test_an_ambiguous_or_mixed_column_is_refused(to, cells, form, message):
    with pytest.raises(DataError, match=message):
        settle(cells, to, **form)


def test_a_settled_spelling_decides_and_is_held_to():
    european = Spelling(",", DateOrder.DAY_FIRST)
    assert values(["1.234"], NUMBER, european) == [1234]
    assert parse_time("03/04/2026 10:00", european) == datetime(2026, 4, 3, 10, tzinfo=UTC)
    assert parse_time(" ", european) is None
    assert settle(["7"], NUMBER, european) == european
    with pytest.raises(DataError, match=r"Line 2.*decimal comma.*read: \{decimal"):
        settle(["1.5"], NUMBER, european)
    with pytest.raises(DataError, match=r"Line 2.*day first.*read: \{dates"):
        settle(["04/25/2026"], DATE, european)


def test_only_a_column_that_needed_a_spelling_keeps_one_for_later_rows():
    assert settle(["1", "2"], NUMBER) == settle(["2026-04-03"], DATE) == UNSETTLED
    assert settle(["1.234"], NUMBER) == Spelling(decimal=".")


@pytest.mark.parametrize("to", [NUMBER, INTEGER, DATE, TIMESTAMP])
def test_a_column_that_passes_converts_in_full_whatever_its_batches(to):
    chance = random.Random(to.value)
    numbers = ["#", "#.###", "#,###", "#.#", "#,#", "#.000", "#e#", "#e3##", "#" * 19, "#.#e1", "€#", ""]
    times = ["2026-0#-2#", "2026-1#-3#", "2026-04-03T2#:#0:00Z", "0#/0#/2026", "0#/1#/2026 1#:#0 PM"]
    times += ["2#/0#/2026 2#:00", "0#.0#.2026", "9999-12-31 2#:00-01", "1/1/#0", "1#########", ""]
    passed = 0
    for _ in range(1500):
        forms = chance.sample(numbers if to in (NUMBER, INTEGER) else times, 2)
        cells = [
            "".join(chance.choice("0123456789") if sign == "#" else sign for sign in chance.choice(forms))
            for _ in range(4)
        ]
        outcomes = []
        for size in (1, 4):
            try:
                outcomes.append(settle(cells, to, size=size))
            except DataError as error:
                outcomes.append(str(error))
        assert outcomes[0] == outcomes[1], cells
        if isinstance(outcomes[0], Spelling):
            passed += 1
            assert [convert(cell, to, outcomes[0]) is None for cell in cells] == [not cell for cell in cells]
    assert passed > 100
