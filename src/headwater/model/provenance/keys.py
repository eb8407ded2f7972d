"""The key by which a caller names a dataset's row."""

from headwater.model.catalog.names import is_storable
from headwater.model.errors import HeadwaterError
from headwater.model.syncs.tables import Cells, Json


def checked_key(key: Json) -> Cells:
    if not isinstance(key, dict) or any(isinstance(cell, dict | list) for cell in key.values()):
        raise HeadwaterError(
            '`key` must be an object with a plain value for each column, such as {"customer_id": 1001}. '
            "For a dataset of one row it may be empty."
        )
    if not all(is_storable(cell) for cell in key.values() if isinstance(cell, str)):
        raise HeadwaterError("`key` cannot hold a NUL character or broken Unicode. Remove it.")
    return key
