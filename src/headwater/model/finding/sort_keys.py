"""Sort keys: for each typed value, a text that compares by code point as the values do.

The index stores them, and what has no index is compared by them in memory, so the two cannot disagree. A change to
their form needs a migration that marks every indexed property as not built.
"""

import hashlib
import json
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from headwater.model.syncs.tables import Json, PropertyType

NO_VALUE = ""
LEAST = "\x01"
"""The least character. No value has a lower key, and no key lies between a key and that key with this added."""
GREATEST = "\U0010ffff"
"""A character above all those in folded text."""

SORTED_LENGTH = 256
"""How many characters of a text decide its order. A key must fit in a btree entry and in a cursor."""
_TIE_LENGTH = 64

# Only the accents of Latin, Greek and Cyrillic letters. In other scripts, a combining mark makes another letter.
_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters whose stroke Unicode does not take for an accent, ligatures, and the typographic apostrophe.
_PLAIN = str.maketrans("øłđħŧðı’", "oldhtdi'") | str.maketrans({"æ": "ae", "œ": "oe"})
_RESERVED = re.compile(f"[\x01\x02{GREATEST}]")
_NINES = str.maketrans("0123456789", "9876543210")
_EXPONENT_BIAS = 50_000


class Entry(NamedTuple):
    """A value in the forms by which it is found."""

    sort_key: str
    folded: str | None
    """Its text without case and accents, if it has text to search."""


EMPTY = Entry(NO_VALUE, None)


def fold(text: str) -> str:
    """The text without case and accents."""
    if text.isascii():
        plain = text.lower()
    else:
        decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
        plain = unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed).translate(_PLAIN))
    return plain if plain.isprintable() else _RESERVED.sub("\x03", plain)


def entry_of(value: Json, data_type: PropertyType, *, searched: bool = False) -> Entry:
    """The entry for a value of a type. One that is `searched`, as a key or a title is, has text whatever its type."""
    if value is None:
        return EMPTY
    if data_type is PropertyType.TEXT:
        folded = fold(value)
        # The text as written parts those that fold alike, so that only equal texts have equal keys.
        tie = value if len(value) <= _TIE_LENGTH else value[:_TIE_LENGTH] + _digest(value)
        return Entry(folded[:SORTED_LENGTH] + LEAST + tie, folded)
    return Entry(_sort_key(value, data_type), fold(str(value)) if searched else None)


def text_span(folded: str) -> tuple[str, str]:
    """The keys of all texts that fold to this one: from the first, up to and without the second."""
    return folded + LEAST, folded + "\x02"


def _sort_key(value: Json, data_type: PropertyType) -> str:
    match data_type:
        case PropertyType.NUMBER | PropertyType.INTEGER:
            return _number_key(value)
        case PropertyType.DATE | PropertyType.TIMESTAMP:
            # Both are ISO text in UTC. Without its Z, a whole second comes before its fractions.
            return str(value).removesuffix("Z")
        case PropertyType.BOOLEAN:
            return "1" if value else "0"
    return _digest(json.dumps(_with_whole_numbers(value), sort_keys=True))


def _number_key(number: int | float | Decimal) -> str:
    """The sign, the exponent and all the digits. Those of a negative number are inverted."""
    if not number:
        return "1"
    if isinstance(number, int):
        digits = str(abs(number))
        exponent = len(digits) - 1
    else:
        exact = Decimal(str(number))
        digits, exponent = "".join(map(str, exact.as_tuple().digits)), exact.adjusted()
    size = f"{exponent + _EXPONENT_BIAS}{digits.rstrip('0')}"
    return f"2{size}" if number > 0 else f"0{size.translate(_NINES)}~"


def _with_whole_numbers(value: Json) -> Json:
    """The JSON with 1 for 1.0, since they are the same number."""
    if isinstance(value, dict):
        return {name: _with_whole_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
