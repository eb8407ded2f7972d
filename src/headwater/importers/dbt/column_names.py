"""Finds what may be names of columns in a piece of SQL, Jinja or configuration."""

import re
from collections.abc import Iterable, Iterator

from headwater.model.catalog.names import word_list

MAX_COLUMN_NAME = 128
_QUOTED = re.compile(r'"([^"\n]+)"|`([^`\n]+)`|\[([^\]\n]+)\]')
_NAME = re.compile(r"[\w$#]+")
_BARE_NAME = re.compile(r"[^\n{}'=]{1,100}")
_RELATION_CALL = re.compile(r"\b(ref|source|Dimension|TimeDimension|Entity|Metric)\s*\([^()]*\)")
# Keys within a setting whose values are words of dbt or the database, as in `partition_by` and `indexes`.
_NO_COLUMNS = frozenset(
    {"data_type", "granularity", "type", "period", "description", "label", "meta", "config"}
)


def names_in(texts: Iterable[str]) -> set[str]:
    """Return every word and quoted name in the texts, case-folded. A short text may be one name as a whole."""
    names: set[str] = set()
    for whole in texts:
        text = _RELATION_CALL.sub(" ", whole).casefold()
        names.update(word_list(text), _NAME.findall(text), map("".join, _QUOTED.findall(text)))
        if _BARE_NAME.fullmatch(text):
            names.add(text.strip())
    return names - {""}


def texts_in(value: object, under: frozenset[str] | None = None) -> Iterator[str]:
    """Yield the texts within a JSON value or, with `under`, only those below one of these keys."""
    waiting = [(value, under is None)]
    while waiting:
        value, wanted = waiting.pop()
        if isinstance(value, str) and wanted:
            yield value
        elif isinstance(value, list):
            waiting += ((item, wanted) for item in value)
        elif isinstance(value, dict):
            waiting += (
                (item, wanted or key in (under or ()))
                for key, item in value.items()
                if key not in _NO_COLUMNS
            )
