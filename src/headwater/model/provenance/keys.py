"""The key by which a caller names a dataset's row."""

from contextlib import suppress

from headwater.model.catalog.names import is_storable
from headwater.model.cells.conversion import convert
from headwater.model.errors import HeadwaterError
from headwater.model.json_values import CellError
from headwater.model.syncs.tables import Cells, Json, PropertyType, Spelling


def checked_key(key: Json) -> Cells:
    if not isinstance(key, dict) or any(isinstance(cell, dict | list) for cell in key.values()):
        raise HeadwaterError(
            '`key` must be an object with a plain value for each column, such as {"customer_id": 1001}. '
            "For a dataset of one row it may be empty."
        )
    if not all(is_storable(cell) for cell in key.values() if isinstance(cell, str)):
        raise HeadwaterError("`key` cannot hold a NUL character or broken Unicode. Remove it.")
    return key


def written_plainly(cell: Json, spelling: Spelling) -> Json:
    """Return a cell as a database reads it, if it is a date or a number that its dataset spells in its own way."""
    if not isinstance(cell, str) or cell.isdecimal():
        return cell
    if cell in spelling.missing:
        return None
    time = PropertyType.TIMESTAMP if ":" in cell else PropertyType.DATE
    for applies, data_type in ((spelling.dates, time), (spelling.decimal, PropertyType.NUMBER)):
        with suppress(CellError):
            if applies and (value := convert(cell, data_type, spelling)) is not None:
                return value
    return cell
