"""The SQL for a row's key. It gives the same text as `model/objects/keys.py`."""

from headwater.model.objects.keys import PADDING
from headwater.model.syncs.tables import PropertyType


def key_sql(columns: str, width: int, key_type: PropertyType = PropertyType.TEXT) -> str:
    """The key of the row `r`, or null where it is blank. `columns` is the parameter with the column names."""
    parts = [f"nullif(btrim(r.data ->> ({columns}::text[])[{n + 1}], '{PADDING}'), '')" for n in range(width)]
    if width > 1:
        key = " || '|' || ".join(rf"replace(replace({part}, E'\\', E'\\\\'), '|', E'\\|')" for part in parts)
    elif key_type is PropertyType.INTEGER:
        key = f"trim_scale({parts[0]}::numeric)::text"
    else:
        key = parts[0]
    return f'({key}) COLLATE "C"'
