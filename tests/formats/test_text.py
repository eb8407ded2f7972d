import pytest

from headwater.formats.text import decode_text, read_text
from headwater.model.errors import HeadwaterError
from headwater.notices import collecting_notices

SQL = "-- Größe, “€€€€” and Fuß“\nselect 'café'\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_usual_encoding_and_line_end_gives_the_same_text(encoding, end):
    assert decode_text(SQL.replace("\n", end).encode(encoding), "a.sql") == SQL


def test_an_empty_file_is_empty_text():
    assert decode_text(b"", "a.sql") == ""


def decoded(data, encoding=None):
    """The text, and the notices that reading it gave."""
    with collecting_notices(lambda _: None) as notices:
        return decode_text(data, "a.sql", encoding), notices


@pytest.mark.parametrize("word", ["Perù", "Grèce", "Südkorea", "Nyíregyháza", "£5", "€", "ÅÄÖ", "a\x01é\x1a"])
def test_a_short_western_file_is_read_rightly_and_its_guess_is_named(word):
    text, (notice,) = decoded(f"name\n{word}\n".encode("cp1252"))
    assert text == f"name\n{word}\n"
    assert "a.sql is not UTF-8, so it was read as Windows-1252 (cp1252)" in notice
    assert "--encoding" in notice


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("České", "cp1250"),
        ("Ağrı", "cp1254"),
        ("Šiaulių", "cp1257"),
        ("Москва", "cp1251"),
        ("北京市", "gbk"),
        ("Bogotá", "mac_roman"),
    ],
)
def test_another_code_page_is_never_garbled_in_silence_and_can_be_named(word, encoding):
    data = f"-- {word}\n".encode(encoding)
    assert len(decoded(data)[1]) == 1
    assert decoded(data, encoding) == (f"-- {word}\n", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("start", ["a\x01b\x1f\n", "x" * (2**17 - 1), "x" * 300_000, "é😀" * 70_000], ids=len)
def test_unicode_gives_no_notice_wherever_its_characters_fall(encoding, start):
    text = f"{start}č😀 and the rest\n"
    assert decoded(text.encode(encoding)) == (text, [])


def test_utf8_that_is_read_in_a_named_code_page_gives_a_notice():
    text, (notice,) = decoded("Země".encode(), "cp1250")
    assert (text, "a.sql looks like UTF-8, but was read as cp1250" in notice) == ("ZemÄ›", True)
    assert decoded(b"plain", "cp1250") == ("plain", [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_beats_the_named_encoding(encoding):
    assert decoded(SQL.encode(encoding), "cp1251") == (SQL, [])


@pytest.mark.parametrize(
    ("data", "encoding", "said"),
    [
        ("select 1\n-- カタカナ、\n".encode("shift_jis"), None, "not UTF-8 or Windows-1252: see line 2"),
        ("select 1\r-- café\r".encode("cp1252"), "utf-8", "not UTF-8: see line 2"),
        ("é\n".encode() * 100_000 + b"\xe9\n", None, "not UTF-8: see line 100001"),
        (b"select 1", "klingon", "not a known encoding"),
    ],
    ids=["neither", "named wrongly", "changes late", "unknown"],
)
def test_bytes_that_do_not_decode_are_refused_with_their_line(data, encoding, said):
    with pytest.raises(HeadwaterError, match=f"{said}.*--encoding"):
        decoded(data, encoding)


def test_a_binary_file_is_refused():
    with pytest.raises(HeadwaterError, match="NUL character on line 3"):
        decode_text(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "a.sql")


def test_a_path_is_read_or_its_fault_is_named(tmp_path):
    (tmp_path / "a.sql").write_bytes(SQL.encode("utf-16"))
    assert read_text(tmp_path / "a.sql") == read_text(f"{tmp_path}/a.sql") == SQL
    with pytest.raises(HeadwaterError, match=r"no file .*b\.sql"):
        read_text(tmp_path / "b.sql")
    with pytest.raises(HeadwaterError, match="is a folder"):
        read_text(tmp_path)
    with pytest.raises(HeadwaterError, match="Cannot read"):
        read_text(tmp_path / "a.sql" / "c.sql")
