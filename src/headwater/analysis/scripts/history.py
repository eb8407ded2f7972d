"""Follows tables through a script's creates, renames and drops, to find its net effect."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from headwater.analysis import effects as do
from headwater.analysis.binding.values import Offsets, Place, PlaceKind, Ref, Refs
from headwater.model.catalog.labels import ColumnFacts
from headwater.model.lineage.reports import Capture, DatasetType, Problem

# What the calling statement names has no bearing on these writes.
_BY_CALLEE = (do.Via.BODY, do.Via.RESULT, do.Via.GUESS)


@dataclass(eq=False)
class TableLifetime:
    """One table from its creation to its drop, under whatever names."""

    first: Place
    place: Place
    created: bool = False
    ended: bool = False
    columns: do.Columns = None
    dataset_type: DatasetType | None = None
    description: str | None = None
    renamed: list[tuple[str, str | None]] = field(default_factory=list)
    is_parameter: bool = False
    comments: list[tuple[str, int, str]] = field(default_factory=list)
    """Each comment on a column, as (column, count of column changes then, text)."""

    def column(self, name: str, since: int) -> str | None:
        """Return a column's final name, after the changes from number `since` on; None if it is dropped."""
        current: str | None = name
        for old, new in self.renamed[since:]:
            current = new if current == old else current
        return current

    def column_facts(self) -> tuple[ColumnFacts, ...]:
        """The last comment on each column that is kept, under its final name."""
        last = {self.column(name, since): text for name, since, text in self.comments}
        return tuple(ColumnFacts(name, text) for name, text in last.items() if name and name.strip() and text)

    def column_renames(self) -> list[tuple[str, str]]:
        """The first and last name of each column that is renamed and kept."""
        firsts = [
            old
            for index, (old, _) in enumerate(self.renamed)
            if not any(old in pair for pair in self.renamed[:index])
        ]
        return [(old, new) for old in firsts if (new := self.column(old, 0)) and new != old]


@dataclass(frozen=True)
class Entry:
    """A write, with the lifetime that each of its places was in, and that lifetime's count of column changes then."""

    write: do.Write | do.Empty | do.Refer | do.Unrefer | None
    """None for a statement that names something and writes nothing."""
    lives: dict[Place, tuple[TableLifetime, int]]
    at: Offsets
    star: Offsets | None
    problems: tuple[Problem, ...]
    named: Refs = frozenset()
    unused: Refs = frozenset()
    """Those of `named` that none of the statement's writes reads."""
    changed: Refs = frozenset()
    unaccounted: tuple[do.Unaccounted, ...] = ()
    block: do.Block = do.OUTERMOST
    number: int = 0
    """Its place among the entries of its history."""


class History:
    """The lifetimes of the tables in one script or routine's body, and the writes between them."""

    def __init__(self, script: "History | None" = None) -> None:
        """`script` is given for a body that the database stores parsed, which follows that script's renames."""
        self._script = script
        self._in_script: dict[Place, tuple[TableLifetime, int]] = {}
        self.lives: list[TableLifetime] = []
        self.entries: list[Entry] = []
        self.current: dict[Place, TableLifetime] = {}

    def _life(self, place: Place) -> TableLifetime:
        if place not in self.current:
            self.current[place] = TableLifetime(place, place)
            self.lives.append(self.current[place])
        return self.current[place]

    def _end(self, place: Place) -> None:
        if life := self.current.pop(place, None):
            life.ended = True

    def _revive(self, place: Place) -> None:
        dropped = next((life for life in reversed(self.lives) if life.ended and life.place == place), None)
        if dropped and not (place in self.current and self.current[place].created):
            dropped.ended, self.current[place] = False, dropped

    def _find_in_script(self, places: set[Place]) -> None:
        for place in sorted(places):
            if self._script and place.kind is PlaceKind.DATASET:
                stored = self._script._life(place)
                self._in_script.setdefault(place, (stored, len(stored.renamed)))

    def follow_renames(self) -> None:
        """Give the tables and columns of a parsed body the names that its script has left them with."""
        followed = {
            place: (self._life(place), stored, since)
            for place, (stored, since) in self._in_script.items()
            if not stored.ended and (stored.place != place or stored.renamed[since:])
        }
        for life, stored, since in followed.values():
            life.place = stored.place
            life.renamed += stored.renamed[since:]

        def renamed(ref: Ref) -> Ref:
            life = followed[ref.place][0] if ref.place in followed else None
            return Ref(life.place, ref.column and life.column(ref.column, 0), ref.flow) if life else ref

        if followed:
            self.entries = [replace(e, changed=frozenset(map(renamed, e.changed))) for e in self.entries]

    def in_order(self) -> list[Entry]:
        """Return the entries, without the way back from a partition or synonym that is gone in the end.

        What was written to a synonym while it stood has reached its table, so that becomes a last, plain write.
        """
        kept, last = [], []
        for entry in self.entries:
            write = entry.write
            if not isinstance(write, do.Write) or write.capture is not Capture.WRITE_THROUGH:
                kept.append(entry)
                continue
            source = entry.lives[next(iter(write.rows)).place][0]
            if (table := self.current.get(entry.lives[TARGET][0].place)) and entry.lives[TARGET][0].ended:
                # A synonym leads to whichever table has the name.
                entry = replace(entry, lives=entry.lives | {TARGET: (table, 0)})
            if not source.ended:
                kept.append(entry)
            elif source.dataset_type is DatasetType.VIEW and self.is_passing(source, None):
                writers = (other.lives.get(TARGET, (None,))[0] for other in self.entries)
                if sum(life is source for life in writers) > 1:
                    last.append(replace(entry, write=replace(write, capture=Capture.QUERY)))
        return kept + last

    def _add(self, entry: Entry, outcome: do.Outcome) -> None:
        self.entries.append(replace(entry, block=outcome.block, number=len(self.entries)))

    def record(
        self,
        effects: list[do.Effect],
        at: Offsets,
        star: Offsets | None,
        problems: tuple[Problem, ...],
        outcome: do.Outcome | None = None,
    ) -> None:
        """Add the effects of one statement."""
        # A statement reads tables as they were before it, even the one that it replaces.
        writes = [effect for effect in effects if isinstance(effect, do.Write)]
        read = {ref[:2] for w in writes for refs in (w.rows, *(c.refs for c in w.columns)) for ref in refs}
        referred = [ref for effect in effects if isinstance(effect, do.Refer) for ref in effect.refs]
        outcome = outcome or do.Outcome((), (), (), frozenset())
        held = {key for ref in referred for key in (ref[:2], (ref.place, None))}
        named = frozenset(ref for ref in outcome.named if ref[:2] not in held)
        unused = frozenset(ref for ref in named if ref[:2] not in read)
        changed = frozenset(ref for ref in outcome.changed if ref.place.kind is PlaceKind.DATASET)
        names = (named, unused, changed, outcome.unaccounted)
        others = (*referred, *named, *(ref for left in outcome.unaccounted for ref in left.refs))
        places = {place for place, _ in read} | {ref.place for ref in others}
        self._find_in_script(places | {ref.place for ref in changed})
        known = len(self.lives)
        before = {place: (life := self._life(place), len(life.renamed)) for place in sorted(places)}
        if any(names) and all(write.via in _BY_CALLEE for write in writes):
            self._add(Entry(None, before, at, star, problems, *names), outcome)
        for effect in effects:
            match effect:
                case do.Refer(holder) | do.Unrefer(holder):
                    lives = before | {TARGET: (life := self._life(holder), len(life.renamed))}
                    self._add(Entry(effect, lives, at, star, problems), outcome)
                case do.Write(place) | do.Empty(place):
                    lives = dict(before)
                    if place:
                        lives[TARGET] = (life := self._life(place), len(life.renamed))
                    own = () if isinstance(effect, do.Write) and effect.via in _BY_CALLEE else names
                    self._add(Entry(effect, lives, at, star, problems, *own), outcome)
                case do.Define(place, columns, dataset_type):
                    self._end(place)
                    life = self._life(place)
                    life.created, life.columns, life.dataset_type = True, columns, dataset_type
                case do.Reshape(place, columns, renamed):
                    self._life(place).columns = columns
                    self._life(place).renamed += renamed
                case do.Step():
                    # A new table that names its own columns does not thereby show that an older one stood there.
                    self.lives[known:] = (new for new in self.lives[known:] if new.created or not new.ended)
                    before = {place: (life := self._life(place), len(life.renamed)) for place in before}
                case do.Undrop(place):
                    self._revive(place)
                case do.Receive(place, columns):
                    self._life(place).columns, self._life(place).is_parameter = columns, True
                case do.Describe(place, description, str(column)):
                    life = self._life(place)
                    life.comments.append((column, len(life.renamed), description))
                case do.Describe(place, description):
                    self._life(place).description = description
                case do.Drop(place):
                    self._life(place)
                    self._end(place)
                case do.Rename(old, new) if old != new:
                    life = self._life(old)
                    self._end(new)
                    life.place = new
                    self.current[new] = self.current.pop(old)

    def name(self, life: TableLifetime) -> Place:
        """Return the name that lineage uses for a table where it is an input."""
        return life.first if not life.created and (life.ended or self.displaced(life)) else life.place

    def displaced(self, life: TableLifetime) -> bool:
        """Whether a stored table was moved aside for another that took its name."""
        return not life.created and self.current.get(life.first, life) is not life

    def is_passing(self, life: TableLifetime, reader: TableLifetime | None) -> bool:
        """Whether lineage sees through a lifetime, because no table stands for it when the script ends."""
        if life.place.kind in (PlaceKind.TEMPORARY, PlaceKind.VARIABLE):
            return True
        successor = self.current.get(life.place)
        return (
            life.created
            and life.ended
            and (successor is None or successor is reader or bool(reader and reader.ended))
        )


def bodies_apart(outcomes: Iterable[tuple[Offsets, do.Outcome]]) -> Iterator[tuple[Offsets, do.Outcome]]:
    """Split each outcome that enters a body, so that what precedes the body, and its end, are outcomes of their own."""
    for at, outcome in outcomes:
        effects = outcome.effects
        start = next((index for index, effect in enumerate(effects) if isinstance(effect, do.Enter)), None)
        if start is None:
            yield at, outcome
            continue
        end = len(effects) - isinstance(effects[-1], do.Leave)
        yield at, do.Outcome(effects[:start], (), (), frozenset())
        yield at, replace(outcome, effects=effects[start:end])
        yield at, do.Outcome(effects[end:], (), (), frozenset())


TARGET = Place(PlaceKind.VARIABLE, "\0target")
"""The key in `Entry.lives` of the place that the entry writes to."""
