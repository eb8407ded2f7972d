import pytest

from headwater.formats.text import decode_text, read_text
from headwater.model.errors import HeadwaterError

SQL = "-- Größe, “€€€€” and Fuß“\nselect 'café'\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_usual_encoding_and_line_end_gives_the_same_text(encoding, end):
    assert decode_text(SQL.replace("\n", end).encode(encoding), "a.sql") == SQL


def test_an_empty_file_is_empty_text():
    assert decode_text(b"", "a.sql") == ""


@pytest.mark.parametrize(
    "data",
    [
        "select 1\n-- Москва\n".encode("cp1251"),
        "select 1\n-- 北京市\n".encode("gbk"),
        "select 1\n-- カタカナ\n".encode("shift_jis"),
        "select 1\n-- Genève\n".encode("mac_roman"),
        "select 1\n-- Wrocław\n".encode("cp1250"),
        "-- café\n".encode() + "-- café\n".encode("cp1252"),
    ],
)
def test_other_and_mixed_encodings_are_refused_rather_than_garbled(data):
    with pytest.raises(HeadwaterError, match=r"a\.sql is not UTF-8.*line 2.*Save it as UTF-8"):
        decode_text(data, "a.sql")


def test_a_binary_file_is_refused():
    with pytest.raises(HeadwaterError, match="NUL character on line 3"):
        decode_text(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "a.sql")


def test_a_path_is_read_or_its_fault_is_named(tmp_path):
    (tmp_path / "a.sql").write_bytes(SQL.encode("utf-16"))
    assert read_text(tmp_path / "a.sql") == SQL
    with pytest.raises(HeadwaterError, match=r"no file .*b\.sql"):
        read_text(tmp_path / "b.sql")
    with pytest.raises(HeadwaterError, match="is a folder"):
        read_text(tmp_path)
    with pytest.raises(HeadwaterError, match="Cannot read"):
        read_text(tmp_path / "a.sql" / "c.sql")
