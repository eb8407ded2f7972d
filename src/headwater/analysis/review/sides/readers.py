"""Finds what may read a dataset, without binding the models."""

import re
from collections import defaultdict
from collections.abc import Iterable

from headwater.analysis.review.sides.lives import Life
from headwater.analysis.review.sides.pairing import Pair
from headwater.model.catalog.names import AssetName, last_word, words

# BigQuery's `events_*` reads all the tables whose names start so.
_WILDCARD = re.compile(r"(\w+)\*`")


class Readers:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._by_word: dict[str, set[AssetName]] = defaultdict(set)
        self._by_start: dict[str, set[AssetName]] = defaultdict(set)
        self._by_key: dict[AssetName, set[AssetName]] = defaultdict(set)
        for side in pair.sides:
            for name, units in side.models.items():
                for unit in units:
                    if side is pair.head or not unit.is_shared:
                        self._add(name, unit.words, unit.script.sql)
            for life in side.ledger.lives:
                self._add_life(life)

    def _add(self, reader: AssetName, mentioned: Iterable[str], text: str = "") -> None:
        for word in mentioned:
            self._by_word[word].add(reader)
        for start in _WILDCARD.findall(text) if "*`" in text else ():
            self._by_start[start.casefold()].add(reader)

    def _add_life(self, life: Life) -> None:
        for step in life.steps:
            self._add(life.key, words(step.reach), step.reach)
            for read in filter(None, (*(use.life for use in step.reads.values()), step.control)):
                self._by_key[read.key].add(life.key)
        for derivation in (found for unit in life.units for found in unit.definition.derivations):
            spotted = (mention for spot in derivation.blind_spots for mention in spot.mentions)
            named = (mention.dataset for mention in (*derivation.references, *spotted))
            read_names = (*derivation.inputs, *(flow.source for flow in derivation.columns), *named)
            self._add(life.key, {last_word(name.name) for name in read_names})

    def of(self, key: AssetName) -> set[AssetName]:
        found = set(self._by_key.get(key, ()))
        for word in {last_word(life.name.name) for life in self._pair.lives(key) if not life.owner} - {""}:
            found.update(self._by_word.get(word, ()))
            found.update(*(readers for start, readers in self._by_start.items() if word.startswith(start)))
        # Its own name is in its definition, which does not make it its own reader.
        reads_itself = any(
            use.life.key == key
            for life in self._pair.lives(key)
            for step in life.steps
            for use in step.reads.values()
        )
        declares = any(unit.definition.derivations for life in self._pair.lives(key) for unit in life.units)
        return found if reads_itself or declares else found - {key}
