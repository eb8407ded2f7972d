"""Working out which assets a change affects, and why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.reports import ROW_FLOWS, Flow, Span


class Effect(StrEnum):
    """How a change affects an asset. Where several effects hold, the first listed counts."""

    VALUES = "VALUES"
    ROWS = "ROWS"
    UNKNOWN = "UNKNOWN"
    REFERENCE = "REFERENCE"


class Gap(StrEnum):
    """A reason why an impact may be incomplete."""

    DEPTH = "DEPTH"
    LIMIT = "LIMIT"
    HIDDEN = "HIDDEN"
    COLUMNS_UNKNOWN = "COLUMNS_UNKNOWN"
    UNTRACED = "UNTRACED"


Pair = Sequence[int]
"""Two ids."""


class Asides(NamedTuple):
    """What one level of a walk meets beside edges."""

    spots: Sequence[Pair] = ()
    """(a blind spot, the asset that it may read)."""
    guessed: Sequence[Pair] = ()
    """(an asset that a blind spot may write, the one that it may read)."""
    referring: Sequence[Pair] = ()
    """(an asset that names another although nothing flows, that other)."""


@dataclass(frozen=True, slots=True)
class GapCause:
    """One reason why an impact has a gap, with its fix."""

    gap: Gap
    message: str
    asset_id: int | None = None
    origin: str | None = None
    span: Span | None = None
    at_leaf: bool = False
    """Whether it only leaves open which columns of a listed asset are affected, with nothing behind that asset."""


class Level(NamedTuple):
    """The columns and assets that a change first reaches at one depth, by id."""

    depth: int
    columns: Sequence[int]
    touched: Sequence[int]
    """The assets of `columns`."""
    whole: Sequence[int]
    """Assets whose rows change, and with them all that reads them."""
    unsure: Sequence[int]
    """Assets behind a step without column lineage."""
    pipelines: Sequence[int]
    leaves_gap: bool
    """Whether `unsure` holds anything but pipelines. A pipeline that only reads, such as a test, passes nothing on."""
    steps: Sequence[int] = ()
    """The derivations without column lineage that were crossed."""
    asides: Asides = Asides()


class Input(NamedTuple):
    """What one derivation takes from one asset into another."""

    source_id: int
    columns_known: bool
    columns: Sequence[tuple[int, int | None, Sequence[str]]]
    """(source column id, target column id, flows) for each column edge."""


@dataclass(frozen=True, slots=True)
class Reason:
    """Why a change affects one asset."""

    effect: Effect
    flows: list[Flow]
    column_ids: list[int]
    """The asset's own columns that the change reaches."""
    via_id: int | None
    """The input through which the change arrives first."""


class ImpactFrontier:
    """The columns and assets from which a change moves on, each with its least depth."""

    def __init__(self, levels: Sequence[Level]) -> None:
        deepest_first = levels[::-1]
        self._columns = {column_id: level.depth for level in deepest_first for column_id in level.columns}
        self._touched = {asset_id: level.depth for level in deepest_first for asset_id in level.touched}
        self._whole = {asset_id: level.depth for level in deepest_first for asset_id in level.whole}
        self._unsure = {asset_id: level.depth for level in deepest_first for asset_id in level.unsure}

    def changes(self, asset_id: int, column_id: int | None) -> bool:
        """Whether the change may alter what a column holds, or with None, anything in the asset."""
        is_fed = asset_id in self._touched if column_id is None else column_id in self._columns
        return is_fed or asset_id in self._whole or asset_id in self._unsure

    def reason(self, inputs: Iterable[Input]) -> Reason:
        """Return why the asset with these inputs is affected."""
        ways: set[tuple[int, int, Effect]] = set()
        flows: set[str] = set()
        columns: set[int] = set()

        def arrive(source_id: int, depths: Mapping[int, int], key: int, effect: Effect) -> None:
            if key in depths:
                ways.add((depths[key], source_id, effect))

        for source, known, edges in inputs:
            arrive(source, self._whole, source, Effect.ROWS if known else Effect.UNKNOWN)
            arrive(source, self._unsure, source, Effect.UNKNOWN)
            if not known:
                arrive(source, self._touched, source, Effect.UNKNOWN)
            for column, target, uses in edges:
                if column in self._columns:
                    only_rows = bool(uses) and ROW_FLOWS.issuperset(uses)
                    arrive(source, self._columns, column, Effect.ROWS if only_rows else Effect.VALUES)
                    flows.update(uses)
                    # A cycle leads back to the changed column, which is no effect of the change.
                    if target is not None and self._columns.get(target) != 0:
                        columns.add(target)
        effects = {effect for _, _, effect in ways}
        return Reason(
            next((effect for effect in Effect if effect in effects), Effect.UNKNOWN),
            [flow for flow in Flow if flow in flows],
            sorted(columns),
            min(ways)[1] if ways else None,
        )
