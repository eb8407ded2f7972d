"""Doubts about names that are written in two ways, such as `orders` and `shop.orders`."""

from collections.abc import Iterator, Mapping

from headwater.analysis.review.logic.parts import Blind, Finding, Logic
from headwater.analysis.review.meanings.shapes import Flaw
from headwater.analysis.review.sides.pairing import Pair
from headwater.model.catalog.names import AssetName, last_word, may_be_same


def namesakes(reader: Logic, pair: Pair, compared: Mapping[str, set[AssetName]]) -> Iterator[Blind]:
    """Yield a doubt for each table that is read and may be one that was compared under a longer or shorter name.

    Which it is depends on the search path that the SQL runs with, and the files do not say that.
    """
    for key in dict.fromkeys(read.key for read in reader.reads):
        word = last_word(key.name)
        for other in sorted(compared.get(word, set()) - {key}):
            is_alike = (key.kind, key.namespace) == (other.kind, other.namespace) and may_be_same(
                key.name, other.name
            )
            if not is_alike or all(
                any(life.is_defined for life in pair.lives(name)) for name in (key, other)
            ):
                continue
            if not _is_made_from(other, word, pair):
                read = next(read for read in reader.reads if read.key == key)
                message = f"{key.name} may be another name for {other.name}. Write both in the same way."
                columns = {
                    found.column.casefold() for found in reader.reads if found.key == key and found.column
                }
                finding = Finding(read.unit, Flaw(message, None, False))
                yield Blind(finding, {word}, None if "*" in read.unit.script.sql else columns)


def _is_made_from(key: AssetName, word: str, pair: Pair) -> bool:
    """Whether a dataset is built from a table of its own last name, as `orders` from `raw.orders`."""
    seen = [key]
    for name in seen:
        read = {
            table
            for life in pair.lives(name)
            for unit in life.all_units
            if life.is_defined and (unit.created or unit.is_query)
            for table in unit.tables_read
        }
        if word in read:
            return True
        seen += (
            other for table in sorted(read) for other in pair.head.by_word.get(table, ()) if other not in seen
        )
    return False
