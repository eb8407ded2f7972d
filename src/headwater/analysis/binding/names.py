"""Which names exist at a point in a script, and what a written name binds to."""

import re
from collections import ChainMap
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from headwater.analysis import effects as do
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.effects import Columns, Parts
from headwater.analysis.routines.registry import Routines, Site, Summaries
from headwater.analysis.table_notes import FOLLOWERS, FORMULAS, KEYS, Note, changed_notes
from headwater.model.catalog.names import last_word, may_be_same
from headwater.model.lineage.reports import SchemaField
from headwater.model.lineage.routines import Holder, Output, Signature
from headwater.model.lineage.sql import Catalog

NameIndex = dict[tuple[str, str], dict[str, Columns]]
"""Datasets and routines by kind and `last_word`, then by full name, with their columns where known.

All the ways to write a name share its last word, so one lookup finds every candidate.
"""

_TRIGGERED = "triggered"
QUOTED = "quoted"
"""The kind, in a `NameIndex`, of the table names that keep their quotes although they are not stored yet."""
_TRANSITION = "transition"
_GONE = "dropped overload"


class Role(StrEnum):
    """How a statement uses a name: to read from it, to change what exists, or to create it."""

    INPUT = "input"
    TARGET = "target"
    NEW = "new"


class Bound(NamedTuple):
    """The place that a written name refers to, and its columns if they are known."""

    place: Place
    columns: Columns = None
    rivals: tuple[str, ...] = ()
    """The stored names that match equally well, when none could be chosen."""


class Callee(NamedTuple):
    """The routine that a call refers to."""

    place: Place
    overloads: Summaries | None = ()
    """Empty if it has never been defined here, and None if it has but there is no summary of it."""
    is_ambiguous: bool = False
    exists: bool = False


def index_catalog(catalog: Catalog) -> NameIndex:
    index: NameIndex = {}
    for name, columns in catalog.datasets.items():
        index.setdefault((PlaceKind.DATASET, last_word(name)), {})[name] = columns
    for name in catalog.routines:
        index.setdefault((PlaceKind.ROUTINE, last_word(name)), {})[name] = None
    for name, tables in catalog.triggers.items():
        index.setdefault((_TRIGGERED, last_word(name)), {}).update(dict.fromkeys(tables))
    for name, followers in catalog.followers.items():
        index.setdefault((FOLLOWERS, last_word(name)), {})[name] = tuple(
            SchemaField(*pair) for pair in followers
        )
    return index


def triggers_in(index: NameIndex) -> NameIndex:
    """Return the part of an index that says which tables each trigger function is run for."""
    return {key: tables for key, tables in index.items() if key[0] in (_TRIGGERED, _TRANSITION)}


@dataclass
class _Frame:
    """The names and settings that last only as long as a script, or a routine's body."""

    search_path: tuple[Parts, ...]
    body: do.Enter | None = None
    temporary: dict[str, Bound] = field(default_factory=dict)
    variables: dict[str, Bound] = field(default_factory=dict)
    row_tables: dict[str, Place] = field(default_factory=dict)
    is_set: bool = False
    """Whether the SQL itself set the search path, so that a name is not sought outside it."""


class Names:
    """The tables, routines and variables that exist at one point in a script.

    `stored` is never changed: what the script does gathers in `changed`. `ahead` is what an earlier pass
    found the script to define, for views and routines that stand above it. `marks` are what the names of the
    dialect's temporary tables and table variables start with.
    """

    def __init__(
        self,
        stored: NameIndex,
        search_path: tuple[Parts, ...],
        marks: tuple[str, ...],
        ahead: NameIndex | None = None,
        routines: Routines | None = None,
    ) -> None:
        self._routines = routines or Routines()
        self.site: Site | None = None
        """Where in the import the piece that is being analysed stands."""
        self._marks = marks
        self.changed: NameIndex = {}
        self._index = ChainMap(self.changed, stored)
        self._ahead = ahead or {}
        self._defined: set[str] = set()
        self._dropped: dict[Place, Columns] = {}
        self._frames = [_Frame(search_path)]

    def search_path(self) -> tuple[Parts, ...]:
        return self._frames[-1].search_path

    def body(self) -> do.Enter | None:
        """The effect that entered the current routine's body, or None outside routines."""
        return self._frames[-1].body

    def table(self, parts: Parts, role: Role, late: bool = False) -> Bound:
        """Bind a table's name. `late` is for a view, which may read what is defined below it."""
        local = self.temporary_place(parts)
        if role is not Role.NEW:
            for frame in reversed(self._frames):
                if found := frame.temporary.get(local.name.casefold()):
                    return found
        if parts[-1].startswith(self._marks) or parts[0] == "pg_temp":
            return Bound(local)
        bucket = self._bucket(PlaceKind.DATASET, parts[-1], late or self.body() is not None)
        if (quoted := quoted_parts(parts)) != parts:
            kept = (*bucket, *self._bucket(QUOTED, parts[-1], False))
            parts = (
                quoted if any(may_be_same(name, ".".join(quoted)) for name in kept if '"' in name) else parts
            )
        name, rivals = self._choose(parts, role, bucket)
        if role is not Role.NEW and name not in bucket and (body := self.body()):
            # Failing all else, a routine means the table in its own schema.
            beside = ".".join((*(body.package or body.routine.name).split(".")[: -len(parts)], *parts))
            name, rivals = (beside, ()) if bucket.get(beside) else (name, rivals)
        return Bound(Place(PlaceKind.DATASET, name), bucket.get(name), rivals)

    def known(self, parts: Parts) -> tuple[Bound, ...]:
        """Return every existing table that a name could mean."""
        bound = self.table(parts, Role.INPUT, True)
        if bound.place.kind is PlaceKind.TEMPORARY:
            key = bound.place.name.casefold()
            return (bound,) if any(key in frame.temporary for frame in self._frames) else ()
        bucket = self._bucket(PlaceKind.DATASET, parts[-1], True)
        names = (name for name in bound.rivals or (bound.place.name,) if name in bucket)
        return tuple(Bound(Place(PlaceKind.DATASET, name), bucket[name]) for name in names)

    def like(self, pattern: str, late: bool = False) -> tuple[str, ...]:
        """Return the names of the datasets that match a regular expression."""
        indexes = (self._index, self._ahead if late or self.body() else {})
        buckets = (
            bucket for index in indexes for key, bucket in index.items() if key[0] == PlaceKind.DATASET
        )
        return tuple(sorted({name for bucket in buckets for name in bucket if re.fullmatch(pattern, name)}))

    def exists(self, place: Place) -> bool:
        return place.name in self._bucket(place.kind, place.name, False)

    def created(self, place: Place) -> bool:
        """Whether this script has defined the place, or changed its columns."""
        return place.name in self._defined

    def primary_key(self, place: Place) -> tuple[str, ...]:
        """The columns of a table's primary key, if these scripts declare one, above or below."""
        below = self._ahead.get((KEYS, last_word(place.name)), {}).get(place.name)
        return tuple(column.name for column in self._noted(KEYS, place) or below or ())

    def formulas(self, place: Place) -> Note:
        """The generated columns that these scripts have given a table."""
        return self._noted(FORMULAS, place)

    def followers(self, place: Place) -> tuple[tuple[Bound, do.Sharing], ...]:
        """The partitions, synonyms and the like whose columns change with those of a table."""
        found = ((Place(PlaceKind.DATASET, f.name), f.data_type) for f in self._noted(FOLLOWERS, place))
        return tuple(
            (Bound(other, self._bucket(other.kind, other.name, False)[other.name]), do.Sharing(how or ""))
            for other, how in found
            if self.exists(other)
        )

    def _noted(self, kind: str, place: Place) -> Note:
        return self._bucket(kind, place.name, False).get(place.name) or ()

    def routine(self, parts: Parts, role: Role) -> tuple[Place, bool]:
        """The routine that a name stands for, and whether it is known."""
        bucket = self._bucket(PlaceKind.ROUTINE, parts[-1], role is Role.INPUT)
        name, _ = self._choose(parts, role, bucket)
        return Place(PlaceKind.ROUTINE, name), name in bucket

    def callee(self, parts: Parts, late: bool = False) -> Callee:
        """Bind the name in a call. A view or a routine calls the last definition, wherever that stands."""
        body = self.body()
        bucket = self._bucket(PlaceKind.ROUTINE, parts[-1], True) | dict.fromkeys(
            self._routines.named_like(parts[-1])
        )
        name, rivals = self._choose(parts, Role.INPUT, bucket)
        # A routine finds those of its own package or schema first, unless the search path has one.
        beside = ".".join((*body.routine.name.split(".")[: -len(parts)], *parts)) if body else name
        if beside in bucket and (rivals or name not in bucket or (body and body.package)):
            name, rivals = beside, ()
        # The routine may have been defined under a shorter name, in whatever schema was current.
        if name not in bucket and not rivals and (shorter := ".".join(parts[1:])) in bucket:
            is_same = len(parts) > 2 or parts[0].casefold() in ("dbo", "public")
            name, rivals = (shorter, ()) if is_same else (name, (shorter,))
        place = Place(PlaceKind.ROUTINE, name)
        if name not in bucket:
            return Callee(place, None if rivals else (), bool(rivals))
        return Callee(place, self._routines.overloads(name, None if late or body else self.site), exists=True)

    def signatures(self, routine: Place) -> tuple[Signature, ...]:
        """The signatures of the functions and procedures that have a name at this point."""
        gone = self._bucket(_GONE, routine.name, False)
        summaries = self._routines.overloads(routine.name, self.site) if self.exists(routine) else ()
        return tuple(
            s.signature for s in summaries or () if f"{routine.name}({s.signature.overload})" not in gone
        )

    def row_type(self, parts: Parts) -> Columns:
        """The columns of a type that a script has defined, or None if there is no such type."""
        bucket = self._bucket(PlaceKind.TYPE, parts[-1], True)
        return bucket.get(self._choose(parts, Role.INPUT, bucket)[0], bucket.get(parts[-1]))

    def held(self, variable: Place) -> tuple[Output, ...]:
        """What the routines put into a package's variable."""
        return self._routines.held(Holder(*variable))

    def variable(self, name: str) -> Bound | None:
        key, body = name.casefold(), self.body()
        own = f"{body.package.rpartition('.')[2].casefold()}.{key}" if body and body.package else key
        found = (frame.variables.get(own) or frame.variables.get(key) for frame in reversed(self._frames))
        return next(filter(None, found), None)

    def row_table(self, variable: str) -> Place | None:
        """The table whose rows a variable has the type of."""
        key = variable.casefold()
        return next((f.row_tables[key] for f in reversed(self._frames) if key in f.row_tables), None)

    def watched(self) -> tuple[Bound, ...]:
        """The tables whose rows NEW and OLD stand for in the current body."""
        body = self.body()
        if body is None:
            return ()
        tables = {body.table.name: None} if body.table else self._bucket(_TRIGGERED, body.routine.name, True)
        found = ((self.table(tuple(name.split(".")), Role.INPUT), tables[name]) for name in sorted(tables))
        # A table that a later script defines has the columns that it had when it got its trigger.
        return tuple(bound._replace(columns=bound.columns or columns) for bound, columns in found)

    def transition_tables(self) -> tuple[str, ...]:
        """The names that triggers give to the changed rows for the current body."""
        body = self.body()
        return tuple(sorted(self._bucket(_TRANSITION, body.routine.name, True))) if body else ()

    def longer(self, place: Place) -> tuple[Place, ...]:
        """Return the datasets with known columns whose names end in that of another."""
        bucket, suffix = self._bucket(place.kind, place.name, True), f".{place.name}".casefold()
        return tuple(
            Place(place.kind, n) for n in sorted(bucket) if bucket[n] and n.casefold().endswith(suffix)
        )

    @staticmethod
    def temporary_place(parts: Parts) -> Place:
        local = (
            parts[-1:]
            if parts[0] in ("pg_temp", "temp", "tempdb", "_SESSION") or parts[-1][:1] == "#"
            else parts
        )
        return Place(PlaceKind.TEMPORARY, ".".join(local))

    def _bucket(self, kind: str, name: str, late: bool) -> dict[str, Columns]:
        """Return the names of one kind that have the same last word as `name`, with their columns."""
        key = (kind, last_word(name))
        bucket = self._index.get(key, {})
        if late and key in self._ahead:
            return bucket | {
                n: c
                for n, c in self._ahead[key].items()
                if n not in self._defined or kind in (_TRIGGERED, _TRANSITION)
            }
        return bucket

    def _choose(self, parts: Parts, role: Role, bucket: dict[str, Columns]) -> tuple[str, tuple[str, ...]]:
        """Return the full name that a written name means, and its rivals if it is ambiguous."""
        written = ".".join(parts)
        prefixes = self.search_path() if len(parts) < 3 else ()
        # A prefix that ends in a dot gives only the database, so it completes no name without a schema.
        prefixes = tuple(prefix for prefix in prefixes if len(parts) > 1 or prefix[-1:] != ("",))
        spellings = [".".join((*(prefix if len(parts) == 1 else prefix[:-1]), *parts)) for prefix in prefixes]
        spellings.append(written)
        if prefixes[:1] == ((),):
            # The empty prefix and the default schema after it are one, so a table keeps the name that it has.
            twins = (parts[-1], ".".join((*prefixes[-1], parts[-1]))) if parts[:-1] in prefixes else ()
            spellings[:0] = (twin for twin in twins if twin in bucket and written not in bucket)
        for spelling in spellings[:1] if role is Role.NEW else spellings:
            if spelling in bucket:
                return spelling, ()
            if near := [name for name in bucket if name.casefold() == spelling.casefold()]:
                return _only(near, spelling)
        if role is Role.INPUT:
            suffix = f".{written}"
            near = [name for name in bucket if name.casefold().endswith(suffix.casefold())]
            if self._frames[-1].is_set:
                near = [
                    name
                    for name in near
                    if any(may_be_same(name, full) for full in spellings[:-1] or spellings)
                ]
            if near:
                return _only([name for name in near if name.endswith(suffix)] or near, spellings[0])
        return spellings[0], ()

    def apply(self, effects: Iterable[do.Effect]) -> None:
        """Update the names with the effects of a statement."""
        for effect in effects:
            for kind, table, note in changed_notes(effect, self._noted):
                self._own(kind, table.name)[table.name] = note
            match effect:
                case do.Write(place) if place and place.kind is PlaceKind.DATASET and not self.exists(place):
                    self._own(place.kind, place.name)[place.name] = None
                case do.Define(place, columns) | do.Reshape(place, columns) | do.Receive(place, columns):
                    self._put(place, columns)
                case do.Drop(place):
                    self._dropped[place] = self._take(place)
                case do.Undrop(place) if place in self._dropped and not self.exists(place):
                    self._put(place, self._dropped[place])
                case do.Rename(old, new):
                    self._put(new, self._take(old))
                case do.Use(search_path):
                    self._frames[-1].search_path = search_path
                    self._frames[-1].is_set = bool(search_path)
                case do.Enter(routine, parameters):
                    self._put(routine, None)
                    if effect.signature and self._bucket(_GONE, routine.name, False):
                        self._own(_GONE, routine.name).pop(
                            f"{routine.name}({effect.signature.overload})", None
                        )
                    self._frames.append(_Frame(self.search_path(), effect))
                    for name in parameters:
                        self._put(Place(PlaceKind.VARIABLE, name), None)
                case do.RowOf(variable, table):
                    self._frames[-1].row_tables = self._frames[-1].row_tables | {variable.casefold(): table}
                case do.Leave() if len(self._frames) > 1:
                    self._frames.pop()
                case do.DropOverload(routine, overload) if not self.body():
                    self._own(_GONE, routine.name)[f"{routine.name}({overload})"] = None
                case do.Attach(routine, table, transition_tables):
                    for name in transition_tables:
                        self._own(_TRANSITION, routine.name)[name] = None
                    self._own(_TRIGGERED, routine.name)[table.name] = self._bucket(
                        table.kind, table.name, False
                    ).get(table.name)

    def _own(self, kind: str, name: str) -> dict[str, Columns]:
        """Return a bucket that may be changed, copying it into `changed` on first use."""
        key = (kind, last_word(name))
        if key not in self.changed:
            self.changed[key] = dict(self._index.get(key, {}))
        return self.changed[key]

    def _put(self, place: Place, columns: Columns) -> None:
        frame = self._frames[-1]
        if place.kind is PlaceKind.TEMPORARY:
            frame.temporary[place.name.casefold()] = Bound(place, columns)
        elif place.kind is PlaceKind.VARIABLE:
            frame.variables[place.name.casefold()] = Bound(place, columns)
            if place.namespace:
                frame.variables[f"{place.namespace.rpartition('.')[2]}.{place.name}"] = Bound(place, columns)
        else:
            self._own(place.kind, place.name)[place.name] = columns
            self._defined.add(place.name)

    def _take(self, place: Place) -> Columns:
        if place.kind is PlaceKind.TEMPORARY:
            return self._frames[-1].temporary.pop(place.name.casefold(), Bound(place)).columns
        bucket = self._own(place.kind, place.name)
        # Defining a routine does not run it.
        return bucket.get(place.name) if self.body() else bucket.pop(place.name, None)

    def excerpt(self, words: set[str]) -> "Names":
        """Return a copy for another process, with only the names that a text of these words can refer to."""
        keys = (
            (kind, word)
            for word in words
            for kind in (PlaceKind.DATASET, PlaceKind.ROUTINE, PlaceKind.TYPE, _TRIGGERED, _TRANSITION, _GONE)
        )
        copy = Names({key: dict(self._index[key]) for key in keys if key in self._index}, (), self._marks)
        copy._routines = self._routines.excerpt(words)
        copy._defined = {name for name in self._defined if last_word(name) in words}
        copy._frames = [
            replace(f, temporary=dict(f.temporary), variables=dict(f.variables)) for f in self._frames
        ]
        return copy

    def following(self, search_path: tuple[Parts, ...], marks: tuple[str, ...]) -> "Names":
        """The names that the next script starts with."""
        return Names(dict(self._index), search_path, marks, routines=self._routines)

    def holds(self, outcome: do.Outcome) -> bool:
        """Whether every lookup that an outcome rests on still gives the same answer."""
        return all(getattr(self, str(ask[0]))(*ask[1:]) == answer for ask, answer in outcome.answers)


def quoted_parts(parts: Parts) -> Parts:
    """Return a name with quotes around each part that has a dot in it."""
    return tuple(f'"{part}"' if "." in part else part for part in parts)


def _only(names: list[str], otherwise: str) -> tuple[str, tuple[str, ...]]:
    return (names[0], ()) if len(names) == 1 else (otherwise, tuple(sorted(names)))
