"""Finding the entries of a property that contain some texts: by their trigrams where few do, and else in order.

Which is the case is told from a sample of the property's entries.
"""

import re
from collections.abc import Iterable

from headwater.store.finding.clauses import Binder, every

COMMON_MATCHES = 6
"""From this many sampled matches on, reading entries in order fills a page sooner than the trigram index does."""

_TRIGRAMS = re.compile(r"(?=([^\W_]{3}))")
_MOST_SAMPLED = 40
_MOST_USED = 6
# Asking the index for a trigram that is in this many of 100 entries costs more than it saves.
_FREQUENT = 20


def trigrams_of(parts: Iterable[str]) -> list[str]:
    """The runs of three letters or digits in the parts, or a spread of them. The index can find nothing shorter."""
    found = list(dict.fromkeys(trigram for part in parts for trigram in _TRIGRAMS.findall(part)))
    return found[:: len(found) // _MOST_SAMPLED + 1]


def _spots(property_id: str, size: int) -> str:
    """The FROM clause for `size` entries `v` of a property at each of 100 evenly spread `spot`s."""
    own = f"FROM indexed_value WHERE property_id = {property_id}"
    return f"""FROM (
            SELECT (SELECT object_id {own} ORDER BY object_id LIMIT 1) AS least,
                (SELECT object_id {own} ORDER BY object_id DESC LIMIT 1) AS most OFFSET 0) ids,
        generate_series(0, 99) spot, LATERAL (
            SELECT folded {own} AND object_id >= least + (most - least) * spot / 100
            ORDER BY object_id LIMIT {size:d}) v"""


def sampled_matches(property_id: str, condition: str) -> str:
    """At how many of 100 places one of a property's next 8 entries `v` meets the condition."""
    return f"(SELECT count(DISTINCT spot) {_spots(property_id, 8)} WHERE {condition})"


def candidates(bind: Binder, property_id: str, parts: Iterable[str]) -> str:
    """A subquery for the entries of a property that have the rarest trigrams of the parts, of which there are some."""
    patterns = bind([f"%{trigram}%" for trigram in trigrams_of(parts)], "text[]")
    likes = (f"folded LIKE coalesce(rare.patterns[{n}], rare.patterns[1])" for n in range(1, _MOST_USED + 1))
    return f"""(SELECT v.* FROM (
        SELECT array_agg(pattern ORDER BY nth) AS patterns FROM (
            SELECT pattern, hits, row_number() OVER (ORDER BY hits, md5(pattern)) AS nth
            FROM (SELECT array_agg(folded) AS texts {_spots(property_id, 1)}) sample, unnest({patterns}) pattern,
                LATERAL (SELECT count(*) AS hits FROM unnest(texts) text WHERE text LIKE pattern) counted
        ) ranked WHERE hits < {_FREQUENT} OR nth <= CASE WHEN hits < 90 THEN 3 ELSE 1 END
    ) rare, LATERAL (
        SELECT * FROM indexed_value WHERE {every([f"ARRAY[property_id] @> ARRAY[{property_id}]", *likes])} OFFSET 0
    ) v OFFSET 0)"""
