"""What a change reaches, and how."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from headwater.model.lineage.reports import ROW_FLOWS, Flow


class Effect(StrEnum):
    """Where several hold, the first counts."""

    VALUES = "VALUES"
    ROWS = "ROWS"
    UNKNOWN = "UNKNOWN"


class Gap(StrEnum):
    DEPTH = "DEPTH"
    LIMIT = "LIMIT"
    HIDDEN = "HIDDEN"
    COLUMNS_UNKNOWN = "COLUMNS_UNKNOWN"


class Level(NamedTuple):
    """What a change first reaches at one depth."""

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
    """`unsure` has more than jobs. One that only reads, such as a test, passes nothing on."""


class Input(NamedTuple):
    """What one derivation takes from one asset into another."""

    source_id: int
    columns_known: bool
    columns: Sequence[tuple[int, int | None, Sequence[str]]]
    """Source column, target column and flows."""


@dataclass(frozen=True, slots=True)
class Reason:
    effect: Effect
    flows: list[Flow]
    column_ids: list[int]
    via_id: int | None


class ImpactFrontier:
    """The columns and assets from which a change moves on, each with its least depth."""

    def __init__(self, levels: Sequence[Level]) -> None:
        deepest_first = levels[::-1]
        self._columns = {each: level.depth for level in deepest_first for each in level.columns}
        self._touched = {each: level.depth for level in deepest_first for each in level.touched}
        self._whole = {each: level.depth for level in deepest_first for each in level.whole}
        self._unsure = {each: level.depth for level in deepest_first for each in level.unsure}

    def reason(self, inputs: Iterable[Input]) -> Reason:
        """Why the asset with these inputs is affected."""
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
