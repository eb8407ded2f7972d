"""The text of row and object keys. `store/objects/keys.py` derives the same text in SQL."""

import json
import re
from collections.abc import Sequence

from headwater.model.catalog.names import is_storable
from headwater.model.cells.conversion import is_missing
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Batch, Cells, Json, PropertyType

# A link's two keys share one btree entry.
MAX_KEY_BYTES = 1000
PADDING = " \t\r\n\u00a0"

# "42.0" is how a data frame writes a whole number in a column with gaps; "1.000" could be a thousand.
_WHOLE = re.compile(r"([+-]?[0-9]{1,100})(?:\.0{1,2})?")
_FIX_WHOLE = (
    "Correct it, or make the primary key text. "
    "If it stands for no value, list it in the dataset's `read: {missing: [...]}`"
)


def _text(cell: Json) -> str:
    if isinstance(cell, str):
        return cell.strip(PADDING)
    return "" if cell is None else json.dumps(cell)


def row_key(cells: Cells, columns: Sequence[str]) -> str:
    """A row's key, or "" where any part is blank. Several parts are joined with `|`, escaped with `\\`."""
    if len(columns) == 1:
        return _text(cells.get(columns[0]))
    parts = [_text(cells.get(column)) for column in columns]
    return "|".join(part.replace("\\", "\\\\").replace("|", "\\|") for part in parts) if all(parts) else ""


def object_key(text: str, key_type: PropertyType) -> str | None:
    """The stored form of a key that a client sent, or None where no object can have it."""
    key = text.strip(PADDING)
    if key_type is PropertyType.INTEGER:
        whole = _WHOLE.fullmatch(key)
        return str(int(whole[1])) if whole else None
    return key if key and is_storable(key) and len(key.encode()) <= MAX_KEY_BYTES else None


def key_value(key: str, key_type: PropertyType) -> int | str:
    """The value of the primary key's property, for a key in its stored form."""
    return int(key) if key_type is PropertyType.INTEGER else key


def marked_keys(marks: Sequence[str]) -> list[str]:
    """The integer keys that are among a column's marks for no value, such as -999. No link leads to them."""
    return [key for mark in marks if (key := object_key(mark, PropertyType.INTEGER)) is not None]


def check_keys(
    batch: Batch, columns: Sequence[str], key_type: PropertyType, marks: Sequence[str] = ()
) -> list[str]:
    """The key of each row, refusing one that is too long or not of its type.

    An integer key may also be a mark for no value: a usual one, or one of `marks`. It then counts as blank.
    """
    keys = [row_key(cells, columns) for cells in batch.rows]
    whole = key_type is PropertyType.INTEGER
    if whole or max(map(len, keys), default=0) * 4 > MAX_KEY_BYTES:
        for index, (key, line) in enumerate(zip(keys, batch.lines, strict=True)):
            if key and object_key(key, key_type) is None:
                if whole and len(columns) == 1 and is_missing(batch.rows[index].get(columns[0]), marks):
                    keys[index] = ""
                    continue
                fault = "is not a whole number" if whole else f"is longer than {MAX_KEY_BYTES} bytes"
                fix = _FIX_WHOLE if whole else "Use a shorter key"
                raise DataError(
                    f"{batch.unit.capitalize()} {line}, column {', '.join(columns)}: the key {fault}. {fix}.",
                    cell=key,
                )
    return keys
