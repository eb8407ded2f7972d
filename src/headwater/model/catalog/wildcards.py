"""BigQuery's wildcard names, such as `shop.orders_*`, which stand for every table whose name starts so."""

import re
from collections.abc import Iterable

# The last two parts of a name before a star. `t.*` is a wildcard only within backticks.
_WILDCARD = re.compile(r"(?<!\w)(\w++`?\.`?(?:[\w-]++(?=\*)|(?=\*`)))")


def wildcard_starts(texts: Iterable[str]) -> list[str]:
    """Return, for each wildcard that SQL texts may hold, its last two parts without the star: `shop.orders_`."""
    found = (match for text in texts if "*" in text for match in _WILDCARD.finditer(text))
    return sorted({match[1].replace("`", "") for match in found})
