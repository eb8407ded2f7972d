import csv
import gzip
import random
from io import BytesIO, StringIO

import pytest

from headwater.formats.tables import read_table
from headwater.model.errors import DataError
from headwater.model.syncs.tables import ReadOptions

CLEAN = "id,name,score\n007,Zoë,5\n8,,6\n"
ROWS = [{"id": "007", "name": "Zoë", "score": "5"}, {"id": "8", "name": "", "score": "6"}]


def batches(data, name="t.csv", expected=(), **options):
    data = data.encode() if isinstance(data, str) else data
    return list(read_table(BytesIO(data), name, ReadOptions(**options), expected))


def rows(*args, **options):
    return [row for batch in batches(*args, **options) for row in batch.rows]


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=~\r\n" + CLEAN.replace(",", "~"),
    "padded": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode("utf-16"), mtime=0),
    "title": "Scores\n" + CLEAN,
    "padded title": "Scores,,\n,,\n" + CLEAN,
    "title with a comma": "Scores, by name\n\n" + CLEAN.replace(",", ";"),
    "comments": "# Exported: 2026-01-01\n# By: a, b, c, d\n" + CLEAN,
    "labels": "Report\nExported:,2026-01-01\nRows:,2\n\n" + CLEAN,
    "group names": "Who,,Result\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("5\n", "5\n\n  \n,,\n") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators under the header": CLEAN.replace("5\n", "5,\n").replace("6\n", "6,\n"),
    "trailing separator on the header": CLEAN.replace("score", "score,"),
    "empty columns": ",id,,name,score\n,007,,Zoë,5\n,8,,,6\n",
    "spaces around names": CLEAN.replace("id,name", " id ,name\u00a0"),
    "totals": CLEAN + "Total,,11\n",
}


@pytest.mark.parametrize("expected", [(), ("id",), ("id", "name", "score", "gone")])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_rows_of_the_clean_one(form, expected):
    assert rows(SAVED[form], expected=expected) == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a,b\n1,2\n3,4,5\n", "Line 3 of t.csv has 3 cells, but the header on line 1 has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "Line 2 .* has 3 cells"),
        ("a,b\nx,y,z\nu,v,w\n", "Line 2 .* has 3 cells"),
        ("a,b,c\n1,2\n", "Line 2 .* has 2 cells"),
        ("a;b;c\n1;2,5\n", "Line 2 .* has 2 cells"),
        ("id,name,note\n1,Lee,x\n2,Lee, Ann,\n", "Line 3 .* has 4 cells"),
        ("name\nLee, Ann\nBo, Cy\n", "Line 2 .* has 2 cells"),
        ('a,b\n1,"x\ny"\n2,"open\n3,z\n', "Line 4 .* never closed"),
        ('a,b\n1,"open\n2,"z"\n', "Line 2 .* not closed"),
        ("a,b,a\n1,2,3\n", "columns 1 and 3 have the same name"),
        ("a,b\n1,2\na,b\n3,4\n", "Line 3 .* repeats the header"),
        ("a,b\n1,2\n\ufeffa,b\n3,4\n", "Line 3 .* repeats the header"),
        ("a,b\r\n1,2\r\n3,x\0\r\n", "NUL character on line 3"),
        ("1,Ann\n2,Bo\n", "Line 1 .* looks like values.*header_line"),
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("<!DOCTYPE html><p>Log in", "HTML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old \.xls"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        ("city\nŤukov\n".encode("cp1250"), r"line 2.*read: \{encoding"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(data, message):
    with pytest.raises(DataError, match=message):
        rows(data)


def test_headers_come_out_under_the_names_that_are_expected():
    found = batches("Customer ID,NAME,name,Other\n1,a,b,c\n", expected=["customer_id", "name"])
    assert found[0].columns == ("customer_id", "NAME", "name", "Other")
    with pytest.raises(DataError, match="columns 1 and 2"):
        rows("Name,NAME\na,b\n", expected=["name"])


def test_expected_names_find_a_header_that_looks_cannot():
    assert rows("Report\nName\nAnn\n", expected=["name"]) == [{"name": "Ann"}]
    assert rows("tags\na;b;c\nd;e;f\n", expected=["tags"]) == [{"tags": "a;b;c"}, {"tags": "d;e;f"}]


def test_a_value_that_equals_an_expected_name_is_no_header():
    assert rows("key,kind\na,x\nb,name\nc,y\n", expected=["name"])[0] == {"key": "a", "kind": "x"}


def test_values_without_a_heading_are_kept():
    assert rows(",name,city\na,Ann,Rome\n") == [{"column_1": "a", "name": "Ann", "city": "Rome"}]
    late = batches("a,b,\n" + "1,2,\n" * 6000 + "3,4,note\n")
    assert late[0].columns == ("a", "b")
    assert late[-1].rows[-1] == {"a": "3", "b": "4", "column_3": "note"}


def test_a_row_called_total_stays_unless_it_adds_up():
    assert rows("firm,sales\nBP,5\nEni,6\nTotal,7\n")[-1] == {"firm": "Total", "sales": "7"}
    assert len(rows("firm;sales\n" + "a;1,5\n" * 4999 + "Total;7.498,5\n")) == 4999


def test_commas_in_values_do_not_hide_another_separator():
    assert rows("Name;Price, EUR\nTea;1,5\n") == [{"Name": "Tea", "Price, EUR": "1,5"}]
    assert rows("price\n1,5\n2\n2,25\n") == [{"price": "1,5"}, {"price": "2"}, {"price": "2,25"}]


def test_the_form_of_a_file_hints_at_decimal_commas():
    files = ["a;b\n1;2\n", "a\tb\n1,5\t1.200\n", "a\tb\n1.5\t1.200\n", 'a,b\n"1,2",1.200\n']
    assert [batches(data)[0].comma_locale for data in files] == [True, True, False, False]


def test_quotes_in_tab_separated_text_may_be_only_text():
    assert rows('a\tb\n"Best" tea\t1\n', "t.tsv") == [{"a": '"Best" tea', "b": "1"}]
    assert rows('a\tb\n1\t"x\ny"\n', "t.tsv") == [{"a": "1", "b": "x\ny"}]


def test_settings_override_what_is_found_out():
    data = '"Q1" report\nx:y\n1:2\nМосква:4\n'.encode("cp1251")
    assert rows(data, "t.json", format="csv", delimiter=":", encoding="cp1251", header_line=3) == [
        {"1": "Москва", "2": "4"}
    ]


@pytest.mark.parametrize(
    "setting",
    [{"format": "cvs"}, {"delimiter": "ab"}, {"encoding": "hex"}, {"header_line": 9}, {"header_line": 0}],
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(DataError, match=rf"read: \{{{next(iter(setting))}"):
        rows(CLEAN, **setting)


def test_a_header_alone_gives_one_empty_batch():
    assert [(batch.columns, batch.rows) for batch in batches("a,b\n")] == [(("a", "b"), [])]


def test_a_windows_letter_is_read_however_late_it_comes():
    data = ("a,b\n" + f"1,{'x' * 200}\n" * 12_000 + "2,café\n").encode("cp1252")
    found = batches(data)
    assert [len(batch.rows) for batch in found] == [4999, 5000, 2002]
    assert (found[-1].rows[-1], found[-1].lines[-1]) == ({"a": "2", "b": "café"}, 12_002)
    assert 0 < found[0].bytes_read < found[1].bytes_read <= found[2].bytes_read == len(data)


def test_huge_cells_are_read_in_small_batches():
    found = batches("a,b\n" + f"1,{'x' * 1_000_000}\n" * 12)
    assert [len(batch.rows) for batch in found] == [5, 5, 2]
    assert len(found[0].rows[0]["b"]) == 1_000_000


def test_the_file_stays_open_for_its_owner():
    file = BytesIO(CLEAN.encode())
    assert list(read_table(file, "t.csv")) == list(read_table(file, "t.csv"))


def test_whatever_the_csv_module_writes_is_read_back_with_its_lines():
    chance = random.Random(1)
    pieces = ["a", "é", "1", " ", ",", ";", "\t", "|", '"', "\n", "#", ":", "\u2028"]
    for _ in range(400):
        names = ["id", "name", "note", "more"][: chance.randint(2, 4)]
        table = [
            [f"k{n}", *("".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in names[1:])]
            for n in range(chance.randint(1, 6))
        ]
        text = StringIO()
        csv.writer(text, delimiter=chance.choice(",;\t|")).writerows([names, *table])
        (batch,) = batches(text.getvalue(), expected=chance.choice([(), names]))
        assert batch.rows == [dict(zip(names, row, strict=True)) for row in table], text.getvalue()
        assert batch.lines[-1] == text.getvalue().count("\n") - "".join(table[-1]).count("\n")
