"""The cells of a Databricks notebook exported as SQL, where `-- MAGIC` marks the lines in other languages."""

import re
from collections.abc import Iterator

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.values import Offsets
from headwater.analysis.completeness.written_names import WrittenName, names_in_strings, spellings

_MAGIC = re.compile(r"^-- MAGIC[ \t]+%(\w+).*(?:\n-- MAGIC.*)*", re.M)
_CODE = ("python", "py", "scala", "r", "sh")
_STRINGS = re.compile(r'"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"[^"\n]*"|\'[^\'\n]*\'')
_TABLE_CALL = re.compile(
    r"\b(?:(table|forName)|saveAsTable|insertInto|toTable|writeTo)\((?:\w+,\s*)?f?[\"']([^\"']+)"
)


def uncomment_sql_cells(text: str) -> str:
    """Return the text with the marks of its `%sql` cells blanked."""

    def uncommented(cell: re.Match[str]) -> str:
        if cell[1] != "sql":
            return cell[0]
        return re.sub(r"(?m)^-- MAGIC([ \t]+%sql)?", lambda mark: " " * len(mark[0]), cell[0])

    return _MAGIC.sub(uncommented, text) if "-- MAGIC" in text else text


def foreign_cells(text: str) -> Iterator[Offsets]:
    """Yield the position of each cell of code that is not SQL."""
    cells = _MAGIC.finditer(text) if "-- MAGIC" in text else ()
    return (cell.span() for cell in cells if cell[1] in _CODE)


def account_for_cell(cell: str, binder: Binder) -> None:
    """Leave a blind spot on the tables that the strings of such a cell name."""
    language = cell.partition("%")[2].split()[0]
    code = cell.replace("-- MAGIC", "")
    texts = [" ".join(map(_last_parts, text.split())) for text in _STRINGS.findall(code)]
    names = [
        name
        for name in names_in_strings(texts, binder.rules, binder.at)
        if name.stands_as_table or (not name.is_sql_word and binder.ask(binder.names.known, name.parts))
    ]
    names += (
        WrittenName(tuple(_last_parts(table).split(".")), binder.at, "FROM" if reads else "INTO")
        for reads, table in _TABLE_CALL.findall(code)
    )
    if names:
        message = f"This cell is in {language}, not SQL, and may use tables. Add its edges by hand."
        written = spellings(name for name in names if name.is_written)
        binder.unaccounted.append(do.Unaccounted(message, binder.at, names=spellings(names), written=written))


def _last_parts(word: str) -> str:
    """Return what follows the interpolated parts of a name such as `{catalog}.shop.orders`."""
    return word.rpartition("}.")[2]
