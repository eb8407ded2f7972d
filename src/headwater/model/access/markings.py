"""How markings flow down lineage."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.graphs import reach_from_any
from headwater.model.lineage.ways import Holder as Holder
from headwater.model.lineage.ways import Way
from headwater.model.records import Column


class Follows(StrEnum):
    """Where a marking spreads."""

    LINEAGE = "LINEAGE"
    VALUES = "VALUES"


@dataclass(frozen=True, slots=True)
class StoredMarkings:
    """What is stored about the markings of one holder."""

    own: frozenset[str]
    """The markings that a definition gives it."""
    unmarked: frozenset[str]
    """The markings that an administrator stopped here."""
    current: frozenset[str]
    lapsed: Mapping[str, int]
    """Markings that no longer arrive, each with the last version written while it did."""
    version_id: int | None
    """The latest version of its dataset that has stored rows. `base_id` is the first whose rows that one holds.

    For a property, these are the last commit that ever entered a value, and the first whose value still stands.
    """
    base_id: int | None

    @property
    def kept(self) -> frozenset[str]:
        """The markings that the stored rows were written under, which they keep even if lineage changes."""
        if self.version_id is None or self.base_id is None:
            return frozenset()
        base, latest = self.base_id, self.version_id
        return frozenset(marking for marking in self.current if self.lapsed.get(marking, latest) >= base)


def spread(
    region: Mapping[Holder, StoredMarkings],
    outside: Mapping[Holder, frozenset[str]],
    flows: Iterable[tuple[Holder, Holder]],
    values_only: frozenset[str] = frozenset(),
    carrying: Collection[tuple[Holder, Holder]] = (),
) -> dict[Holder, tuple[frozenset[str], dict[str, int]]]:
    """Compute the markings and lapsed markings of every holder in `region`.

    `flows` are the (source, target) pairs that lead into the region. `outside` has the markings of the sources that
    lie outside it. The markings in `values_only` pass only the flows that are also in `carrying`.
    """
    targets: dict[Holder, list[Holder]] = defaultdict(list)
    for source, target in flows:
        if target in region and source != target:
            targets[source].append(target)
    arriving = {holder: set(state.own - state.unmarked) for holder, state in region.items()}
    held = {holder: arriving[holder] | (state.kept - state.unmarked) for holder, state in region.items()}
    waiting = [*outside, *(holder for holder in region if held[holder])]
    while waiting:
        source = waiting.pop()
        markings = held[source] if source in region else outside[source]
        for target in targets.get(source, ()):
            passed = markings - region[target].unmarked
            if values_only and (source, target) not in carrying:
                passed -= values_only
            arriving[target] |= passed
            if not passed <= held[target]:
                held[target] |= passed
                waiting.append(target)

    result = {}
    for holder, state in region.items():
        lapsed = dict.fromkeys(state.current, state.version_id) if state.version_id else {}
        lapsed.update(state.lapsed)
        # Without rows, nothing would note again that a marking once held.
        for marking in (arriving[holder] if state.version_id else set()) | state.unmarked:
            lapsed.pop(marking, None)
        result[holder] = frozenset(held[holder]), lapsed
    return result


def holding_values(marking: str, states: Mapping[Holder, StoredMarkings], ways: Iterable[Way]) -> set[Holder]:
    """Return the holders with a marking that may hold the marked values, and not only have rows that those decided.

    Stored rows that keep the marking from earlier lineage count, since it is not known how it reached them.
    """
    marked = {holder for holder, state in states.items() if marking in state.current}
    targets: dict[Holder, list[Holder]] = defaultdict(list)
    starts = [holder for holder in marked if marking in (*states[holder].own, *states[holder].lapsed)]
    for way in ways:
        if way.carries_values and way.target in marked:
            targets[way.source].append(way.target)
    return reach_from_any(starts, targets)


def version_markings(current: Iterable[str], lapsed: Mapping[str, int] | None, base_id: int) -> set[str]:
    """A column's markings in the versions from `base_id` to the next snapshot, whose rows may share cells."""
    return {*current, *(marking for marking, last in (lapsed or {}).items() if last >= base_id)}


class FormerName(NamedTuple):
    """A name that a column had before it was renamed."""

    column_id: int
    name: str
    last_version_id: int
    """The last version whose sync can have written the column's cells under that name."""


def cell_markings(
    columns: Sequence[Column], former: Iterable[FormerName], base_id: int
) -> dict[str, set[str]]:
    """The markings of stored cells by their name, in the versions from `base_id` to the next snapshot.

    A cell has those of the column that has its name now, and of each that had the name when it may have been written.
    """
    held = {
        column.id: version_markings(column.markings, column.lapsed_markings, base_id) for column in columns
    }
    by_name = {column.name: set(held[column.id]) for column in columns}
    for column_id, name, last_version_id in former:
        if last_version_id >= base_id and column_id in held:
            by_name.setdefault(name, set()).update(held[column_id])
    return by_name


@dataclass(frozen=True, slots=True)
class MarkingPath:
    """A shortest path by which a marking reaches a holder."""

    marking: str
    holders: tuple[Holder, ...]
    """The holders from where the marking starts to the one that was asked about."""
    kept: bool
    """Whether the marking starts in stored rows that were written under it, not in a definition."""


def marking_paths(
    start: Holder,
    states: Mapping[Holder, StoredMarkings],
    sources: Mapping[Holder, Iterable[Holder]],
    values_only: frozenset[str] = frozenset(),
    carrying: Collection[tuple[Holder, Holder]] = (),
) -> Iterator[MarkingPath]:
    """Yield a path from each holder that gives `start` one of its markings. The last two are as for `spread`."""
    for marking in sorted(states[start].current) if start in states else ():
        towards: dict[Holder, Holder | None] = {start: None}
        reached = [start]
        for holder in reached:
            state = states[holder]
            if marking in state.own or marking in state.lapsed:
                path = [holder]
                while (step := towards[path[-1]]) is not None:
                    path.append(step)
                yield MarkingPath(marking, tuple(path), marking not in state.own)
            for source in sources.get(holder, ()):
                if marking in values_only and (source, holder) not in carrying:
                    continue
                if source not in towards and source in states and marking in states[source].current:
                    towards[source] = holder
                    reached.append(source)
