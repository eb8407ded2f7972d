"""Naming a table's columns from the headings in its file."""

import re
import unicodedata
from collections.abc import Sequence

from headwater.model.catalog.names import MAX_NAME_BYTES, is_storable
from headwater.model.errors import DataError
from headwater.model.json_values import excerpt

MAX_COLUMNS = 16_384

_SPACING = re.compile(r"[\s_\ufeff\u200b]+|(?<=\w)-(?=\w)")


def fold(name: str) -> str:
    """Return a name without letter case and spacing, so that its spellings compare equal."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


def name_columns(written: Sequence[str], expected: Sequence[str], place: str) -> list[str]:
    """Return a distinct column name for each heading.

    A heading that spells one of the `expected` names gets that name. A blank one gets a name such as `column_3`.
    """
    if len(written) > MAX_COLUMNS:
        raise DataError(f"{place} has more than {MAX_COLUMNS} columns. Check the separator, or drop some.")
    exact = set(expected)
    trimmed = [name if name in exact else name.replace("\ufeff", "").strip() for name in written]
    taken = set(trimmed)
    unmatched = {fold(name): name for name in reversed(expected) if name not in taken}
    positions: dict[str, int] = {}
    for position, heading in enumerate(trimmed, 1):
        if not is_storable(heading) or len(heading.encode()) > MAX_NAME_BYTES:
            raise DataError(
                f"{place}: the name of column {position} is longer than {MAX_NAME_BYTES} bytes, or holds a "
                "NUL character or broken Unicode. Rename it.",
                cell=excerpt(heading),
            )
        name = heading if heading in exact else unmatched.get(fold(heading), heading)
        if not name:
            name = f"column_{position}"
            while name in taken:
                name += "_"
        if name in positions:
            raise DataError(
                f"{place}: columns {positions[name]} and {position} have the same name. Rename one.",
                cell=excerpt(name),
            )
        positions[name] = position
    return list(positions)
