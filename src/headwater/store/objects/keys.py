"""The SQL for a row's key. It gives the same text as `model/objects/keys.py`."""

from collections.abc import Sequence

from headwater.model.objects.keys import PADDING, marked_keys
from headwater.model.syncs.tables import PropertyType


def key_sql(
    columns: str, width: int, key_type: PropertyType = PropertyType.TEXT, marks: Sequence[str] = ()
) -> str:
    """The key of the row `r`, or null where it is blank. `columns` is the parameter with the column names.

    For the target of a link, pass the column's `marks` for no value, since some of them may be whole numbers.
    """
    parts = [f"nullif(btrim(r.data ->> ({columns}::text[])[{n + 1}], '{PADDING}'), '')" for n in range(width)]
    if width > 1:
        key = " || '|' || ".join(rf"replace(replace({part}, E'\\', E'\\\\'), '|', E'\\|')" for part in parts)
    elif key_type is PropertyType.INTEGER:
        # `check_keys` lets nothing else through but marks for no value.
        whole = f"{parts[0]} ~ '^[+-]?[0-9]+(?:[.]00?)?$'"
        key = f"CASE WHEN {whole} THEN trim_scale({parts[0]}::numeric)::text END"
        for marked in marked_keys(marks):
            key = f"nullif({key}, '{int(marked)}')"
    else:
        key = parts[0]
    return f'({key}) COLLATE "C"'
