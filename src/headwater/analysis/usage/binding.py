"""Binds a shape's statements to the catalog, as seen from the database and schema that they ran in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

from headwater.analysis.binding.names import Bound, NameIndex, Role, index_catalog
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.dialects import rules_for
from headwater.analysis.effects import Define, Outcome, Parts
from headwater.analysis.procedural.pieces import Piece
from headwater.analysis.routines.bodies import Bodies
from headwater.analysis.routines.registry import index_routines
from headwater.analysis.scripts.analyzer import script_outcomes, script_pieces
from headwater.model.catalog.names import last_word, may_be_same, word_list, words
from headwater.model.lineage.sql import Catalog, Script
from headwater.model.usage.history import Shape, short_digest

_USUAL_SCHEMAS = ("public", "dbo", "default", "main")
# dbt builds a model under such a name and then renames it, which an export may lack.
_DBT_SCRATCH = re.compile(r"(?i)__dbt_tmp\d*$")


@dataclass(frozen=True, slots=True)
class BoundShape:
    """The outcome of each statement of a shape's script."""

    script: Script
    pieces: list[Piece]
    outcomes: list[Outcome]
    stored_names: dict[str, str]
    """The name in the catalog of each table that the outcomes have under another."""
    passing: frozenset[Place]
    """The tables that it creates, and that its session later drops or renames."""


def tables_named(outcome: Outcome) -> Iterator[tuple[Parts, Role, Bound]]:
    """Yield each name that a statement uses as that of a stored table, with what it was bound to."""
    for ask, answer in outcome.answers:
        if ask[0] == "table" and isinstance(answer, Bound) and answer.place.kind is PlaceKind.DATASET:
            yield cast(Parts, ask[1]), cast(Role, ask[2]), answer


class ShapeBinder:
    """Binds shapes to one catalog. `dropped` are the names of the datasets that it no longer has.

    `dynamic` are those of the routines that build SQL at run time, and of the routines and views that use them.
    """

    def __init__(
        self, catalog: Catalog, seconds: float, dropped: Iterable[str] = (), dynamic: Iterable[str] = ()
    ) -> None:
        self._dynamic = {last_word(name): name for name in sorted(dynamic)}
        self._dropped = {name.casefold(): name for name in dropped}
        self.catalog, self._seconds = catalog, seconds
        self._index = index_catalog(catalog)
        self._routines = index_routines(catalog, set())

    def catalog_digest(self, shape: Shape) -> int:
        """Return a digest of what the catalog holds that bears on the shape."""
        named = words(shape.script)
        keys = [(kind, word) for word in sorted(named) for kind in (PlaceKind.DATASET, PlaceKind.ROUTINE)]
        buckets = [self._index[key] for key in keys if key in self._index]
        summaries = [self.catalog.summaries.get(name) for bucket in buckets for name in bucket]
        # The order within a summary's sets is not the same in each process, while its length is.
        return short_digest(buckets, len(repr(summaries)), *self.dynamic_names(shape))

    def dynamic_names(self, shape: Shape) -> list[str]:
        """Return the `dynamic` routines and views that the shape may use."""
        return [self._dynamic[word] for word in sorted(words(shape.sql) & self._dynamic.keys())]

    def bind(self, shape: Shape, origin: str) -> BoundShape:
        script = Script(origin, shape.script, shape.dialect, shape.search_path)
        pieces, index = script_pieces(script), self._within_reach(shape)

        def outcomes() -> list[Outcome]:
            bodies = Bodies(self._routines, origin, rules_for(shape.dialect))
            return script_outcomes(script, pieces, index, self._seconds, bodies)[0]

        found = outcomes()
        twins = dict(pair for outcome in found for pair in _twins(outcome, shape, index))
        for name, stored in twins.items():
            key = (PlaceKind.DATASET, last_word(name))
            index[key] = index[key] | {name: index[key][stored]}
        # In another letter case, the name of a dropped table would otherwise make a new one.
        names = (bound.place.name for outcome in found for _, _, bound in tables_named(outcome))
        dropped = {
            name: self._dropped[name.casefold()]
            for name in names
            if name.casefold() in self._dropped and name not in self.catalog.datasets
        }
        found = outcomes() if twins else found
        made = (effect.place for outcome in found for effect in outcome.effects if isinstance(effect, Define))
        passing = frozenset(
            place
            for place in made
            if place.kind is PlaceKind.DATASET
            and (
                _DBT_SCRATCH.search(place.name)
                or any(may_be_same(place.name, name) for name in shape.passing)
            )
        )
        return BoundShape(script, pieces, found, dropped | twins, passing)

    def _within_reach(self, shape: Shape) -> NameIndex:
        """Return the index without the tables of the databases and schemas that the shape cannot mean.

        Otherwise a name that is not stored would bind to its namesake elsewhere.
        """
        index, named = dict(self._index), words(shape.script)
        if not shape.search_path:
            return index
        reach = named | words(" ".join(shape.search_path))
        # The last part is the table's own. The one before it is a schema, which counts if the path is known.
        end = -1 if shape.is_path_known else -2
        start = 0 if "." in shape.search_path[0] else -2
        for key in ((PlaceKind.DATASET, word) for word in named):
            if key in index:
                index[key] = {
                    name: columns
                    for name, columns in index[key].items()
                    if reach.issuperset(word_list(" ".join(name.split(".")[start:end])))
                }
        return index


def _twins(outcome: Outcome, shape: Shape, index: NameIndex) -> Iterator[tuple[str, str]]:
    """Yield (bound name, stored name) where a name is not stored, but one with fewer or more first parts is."""
    for parts, role, bound in tables_named(outcome):
        name = bound.place.name
        bucket = index.get((PlaceKind.DATASET, last_word(name)), {})
        if name in bucket or bound.rivals:
            continue
        in_own_schema = len(parts) == 1 or parts[-2].casefold() in _USUAL_SCHEMAS
        may_be_longer = not shape.is_path_known and (role is not Role.NEW or not shape.search_path)
        twins = [
            stored
            for stored in bucket
            if (_ends_in(name, stored) and ("." in stored or in_own_schema))
            or (may_be_longer and _ends_in(stored, ".".join(parts)))
        ]
        if len(twins) == 1:
            yield name, twins[0]


def _ends_in(name: str, end: str) -> bool:
    return name.casefold().endswith(f".{end.casefold()}")
