"""Deciding which failed checks, failed runs and out-of-date datasets bear on an asset or a value.

A trouble bears on exactly what a change in the same place would affect. A run, a late dataset or a check on a whole
dataset so reaches all that is downstream, and a check on a column only what that column feeds, filters or joins.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple

from headwater.model.lineage.graphs import components, reach_from_any
from headwater.model.lineage.impact import Effect
from headwater.model.lineage.ways import Holder, Way, WayKind
from headwater.model.records import Run
from headwater.model.trust.checks import Check

# A path has the last of these effects that any of its steps has. Of several paths, the first effect counts.
_EFFECTS = (Effect.VALUES, Effect.ROWS, Effect.UNKNOWN)
_VALUES, _ROWS, _UNKNOWN = range(3)
_STEP = {WayKind.ROWS: _ROWS, WayKind.OWN_ROWS: _ROWS, WayKind.UNKNOWN: _UNKNOWN}


class TroubleKind(StrEnum):
    """The gravest first. The troubles of one dataset are listed in this order."""

    FAILED_RUN = "FAILED_RUN"
    OUT_OF_DATE = "OUT_OF_DATE"
    FAILED_CHECK = "FAILED_CHECK"
    WARNED_CHECK = "WARNED_CHECK"


_RANKS = {kind: rank for rank, kind in enumerate(TroubleKind)}


@dataclass(frozen=True, slots=True)
class Trouble:
    """One thing that is wrong with an asset."""

    kind: TroubleKind
    asset_id: int
    is_seen: bool
    check: Check | None = None
    run: Run | None = None
    column_ids: Sequence[int] = ()
    """The columns that it is about. Empty if that is the whole asset."""
    effect: Effect = Effect.VALUES
    """How it bears on what was asked about."""

    @property
    def cause_id(self) -> int:
        """The id of its run, its check or its late dataset. With `kind`, it identifies what went wrong."""
        return self.run.id if self.run else self.check.id if self.check else self.asset_id

    @property
    def place(self) -> tuple[int, int, int]:
        """The key by which the troubles of all assets are sorted."""
        return _RANKS[self.kind], self.asset_id, self.cause_id


def once_each(troubles: Iterable[Trouble]) -> list[Trouble]:
    """Keep one trouble for each cause, in order of `place`: that of its first dataset, or else of its pipeline."""

    def preference(trouble: Trouble) -> tuple[bool, int]:
        run, check = trouble.run, trouble.check
        pipeline_id = run.asset_id if run else check.pipeline_id if check else None
        return trouble.asset_id == pipeline_id, trouble.asset_id

    kept: dict[tuple[TroubleKind, int], Trouble] = {}
    for trouble in sorted(troubles, key=preference):
        kept.setdefault((trouble.kind, trouble.cause_id), trouble)
    return sorted(kept.values(), key=attrgetter("place"))


class Subject(NamedTuple):
    """What trust is asked about: a whole asset, some of its columns, or one value that is read from them."""

    asset_id: int
    column_ids: tuple[int, ...] | None = None
    choosing_ids: tuple[int, ...] = ()
    """The columns that choose the value's row."""
    is_one_value: bool = False


class UpstreamAsset(NamedTuple):
    sources: Sequence[int]
    is_dataset: bool
    is_seen: bool
    has_blind_spot: bool
    """Whether something that was not understood may write it, from inputs that are not known."""


@dataclass(frozen=True, slots=True)
class Trust:
    """The troubles that bear on one subject."""

    troubles: Sequence[Trouble] = ()
    """Those that the viewer sees, nearest to the source first."""
    restricted: int = 0
    complete: bool = True
    passed_checks: int = 0
    checks_not_run: int = 0
    subject: Subject | None = None
    """None where nothing is upstream."""

    @property
    def ok(self) -> bool:
        return not self.restricted and all(
            trouble.kind is TroubleKind.WARNED_CHECK for trouble in self.troubles
        )

    def of_kind(self, kind: TroubleKind) -> list[Trouble]:
        return [trouble for trouble in self.troubles if trouble.kind is kind]


def troubled_region(assets: Mapping[int, UpstreamAsset], troubled: Iterable[int]) -> set[int]:
    """Return the troubled assets and all downstream of them. Only the ways into these can carry a trouble."""
    readers: dict[int, list[int]] = defaultdict(list)
    for asset_id, asset in assets.items():
        for source in asset.sources:
            readers[source].append(asset_id)
    return reach_from_any(troubled, readers)


class Upstream:
    """All that lies upstream of some subjects, with its troubles."""

    def __init__(
        self,
        assets: Mapping[int, UpstreamAsset],
        troubles: Iterable[Trouble],
        ways: Iterable[Way],
        aggregating: Collection[int],
    ) -> None:
        """`ways` lead into the `troubled_region`. `aggregating` are its columns that add up or count several rows."""
        self._assets, self._aggregating = assets, aggregating
        self.sources = {asset_id: asset.sources for asset_id, asset in assets.items()}
        self._ways: dict[Holder, list[tuple[Holder, int]]] = defaultdict(list)
        self._columns: dict[int, list[int]] = defaultdict(list)
        for way in ways:
            self._ways[way.target].append((way.source, _STEP.get(way.kind, _VALUES)))
            if way.kind is WayKind.OWN_ROWS:
                self._columns[-way.source].append(way.target)
        self._asset_of = {column: asset_id for asset_id, ids in self._columns.items() for column in ids}
        heights = self._heights()
        self._troubles = sorted(
            troubles,
            key=lambda trouble: (heights[trouble.asset_id], trouble.asset_id, _RANKS[trouble.kind]),
        )

    def _heights(self) -> dict[int, int]:
        """Give each asset the length of its longest way to a root dataset, so that it follows all that it reads."""
        heights: dict[int, int] = {}
        for component in components(self._assets, self.sources):
            read = (source for member in component for source in self.sources[member])
            below = (
                heights[source] for source in read if source in heights and self._assets[source].is_dataset
            )
            heights.update(dict.fromkeys(component, max(below, default=-1) + 1))
        return heights

    def bearing_on(self, subject: Subject, by_column_only: bool = False) -> Iterator[Trouble]:
        """Yield the troubles that bear on a subject, hidden ones too, nearest to the source first.

        With `by_column_only`, a check of uniqueness counts like any other.
        """
        reached = self._reached(subject) if self._troubles else {}
        of_asset: dict[int, int] = {}
        for holder, effect in reached.items():
            asset_id = -holder if holder < 0 else self._asset_of.get(holder, 0)
            of_asset[asset_id] = min(effect, of_asset.get(asset_id, effect))
        is_whole = subject.column_ids is None
        summed = self._summed(reached) if subject.is_one_value else set(of_asset)
        for trouble in self._troubles:
            check = trouble.check
            if trouble.asset_id not in of_asset:
                continue
            if not trouble.column_ids or (is_whole and trouble.asset_id == subject.asset_id):
                yield replace(trouble, effect=_EFFECTS[of_asset[trouble.asset_id]])
            elif effects := [reached[column_id] for column_id in trouble.column_ids if column_id in reached]:
                yield replace(trouble, effect=_EFFECTS[min(effects)])
            elif not by_column_only and check and check.is_on_uniqueness and trouble.asset_id in summed:
                yield replace(trouble, effect=Effect.ROWS)

    def _reached(self, subject: Subject) -> dict[Holder, int]:
        """Walk upstream from a subject, and return the effect that each holder has on it."""
        whole = (-subject.asset_id, *self._columns.get(subject.asset_id, ()))
        waiting: list[list[Holder]] = [
            list(whole if subject.column_ids is None else subject.column_ids),
            [-subject.asset_id, *subject.choosing_ids],
            [],
        ]
        reached: dict[Holder, int] = {}
        for effect, holders in enumerate(waiting):
            while holders:
                if (holder := holders.pop()) not in reached:
                    reached[holder] = effect
                    for source, step in self._ways.get(holder, ()):
                        waiting[max(effect, step)].append(source)
        return reached

    def _summed(self, reached: Mapping[Holder, int]) -> set[int]:
        """Return the datasets whose rows may be added up on the way, so that a repeated row would count twice."""
        adding = {
            self._asset_of[holder]
            for holder, effect in reached.items()
            if effect != _ROWS and holder in self._aggregating
        }
        inputs = [source for asset_id in adding for source in self.sources[asset_id]]
        return reach_from_any(inputs, self.sources)
