"""The net effect of scripts that run one after another, as a folder of migrations does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import (
    AssetFacts,
    BlindSpot,
    Capture,
    DatasetType,
    Derivation,
    Mention,
    Reference,
    Report,
)


@dataclass(frozen=True, slots=True)
class _Fate:
    """What the later scripts do to an asset."""

    name: AssetName
    columns: Mapping[str, str] = field(default_factory=dict)
    """The last name of each renamed column."""
    redefined: bool = False
    dropped: bool = False

    def column(self, name: str) -> str:
        return self.columns.get(name, name)


class _Future:
    """What the scripts after some point do to each asset. It is built up from the last script to the first."""

    def __init__(self) -> None:
        self._fates: dict[AssetName, _Fate] = {}
        self._taken: set[AssetName] = set()
        self._dropped_references: set[tuple[AssetName, str | None]] = set()
        self._overloads: set[tuple[AssetName, str]] = set()

    def _of(self, name: AssetName) -> _Fate:
        return self._fates.get(name) or _Fate(name)

    def precede(self, report: Report) -> None:
        """Move back to the point before the script that made `report`, taking in what that script does."""
        self._dropped_references.update(
            (self._of(name).name, label) for name, label in report.dropped_references
        )
        self._overloads.update((name, types) for name, types, _ in report.overloads)
        for facts in report.assets:
            if facts.dataset_type is DatasetType.VIEW or facts.name.kind is AssetKind.PIPELINE:
                self._fates[facts.name] = replace(self._of(facts.name), redefined=True)
            if facts.dataset_type or facts.name.kind is AssetKind.PIPELINE:
                self._taken.add(facts.name)
        renamed: dict[AssetName, dict[str, str]] = {}
        for name, old, new in report.column_renames:
            renamed.setdefault(name, {})[old] = self._of(name).column(new)
        for name, columns in renamed.items():
            self._fates[name] = replace(self._of(name), columns={**self._of(name).columns, **columns})
        moved = {old: self._of(new) for old, new in report.renames}
        self._taken.update(new for _, new in report.renames)
        self._fates |= {name: _Fate(name, dropped=True) for name in report.drops} | moved

    def remainder_of(self, report: Report) -> Report:
        """Return what is left of a report after the later scripts, under the names that they leave."""
        # A routine's lineage stays while one of its overloads does. `precede` marks it as redefined again.
        for name, types, stands in report.overloads:
            if stands and (name, types) not in self._overloads and name in self._fates:
                self._fates[name] = replace(self._fates[name], redefined=False)
        return replace(
            report,
            assets=tuple(self._facts(facts) for facts in report.assets if not self._of(facts.name).dropped),
            derivations=tuple(
                self._derivation(derivation)
                for derivation in map(self._ways_back_left, report.derivations)
                if derivation and self._stands(derivation)
            ),
            # A name that is used again is not the old table's alias.
            renames=tuple(pair for pair in report.renames if pair[0] not in self._taken),
            drops=tuple(name for name in report.drops if name not in self._taken),
            column_renames=tuple((self._of(name).name, old, new) for name, old, new in report.column_renames),
            references=tuple(
                replace(
                    reference, holder=self._of(reference.holder).name, named=self._mention(reference.named)
                )
                for reference in report.references
                if self._holds(reference)
            ),
            blind_spots=tuple(
                self._spot(spot) for spot in report.blind_spots if not self._in_old_routine(spot)
            ),
            dropped_references=tuple(
                (self._of(name).name, label) for name, label in report.dropped_references
            ),
        )

    def _holds(self, reference: Reference) -> bool:
        holder = self._of(reference.holder)
        ended = holder.dropped or holder.redefined or self._of(reference.named.dataset).dropped
        return not ended and (holder.name, reference.label) not in self._dropped_references

    def _in_old_routine(self, spot: BlindSpot) -> bool:
        routines = (self._of(name) for name in spot.writes if name.kind is AssetKind.PIPELINE)
        return any(routine.dropped or routine.redefined for routine in routines)

    def _mention(self, mention: Mention) -> Mention:
        fate = self._of(mention.dataset)
        return Mention(fate.name, mention.column and fate.column(mention.column))

    def _spot(self, spot: BlindSpot) -> BlindSpot:
        return replace(spot, mentions=tuple(map(self._mention, spot.mentions)))

    def _ways_back_left(self, derivation: Derivation) -> Derivation | None:
        """Return a derivation without the way back from any partition or synonym that is dropped or made anew."""
        if derivation.capture is not Capture.WRITE_THROUGH:
            return derivation
        kept = tuple(n for n in derivation.inputs if not (self._of(n).dropped or self._of(n).redefined))
        flows = tuple(flow for flow in derivation.columns if flow.source in kept)
        return replace(derivation, inputs=kept, columns=flows) if kept else None

    def _stands(self, derivation: Derivation) -> bool:
        target = self._of(derivation.target)
        if derivation.pipeline is None:
            return not (target.dropped or (target.redefined and derivation.capture is Capture.VIEW))
        routine = self._of(derivation.pipeline)
        # A routine goes on writing a table that is made anew.
        gone = target.dropped and target.name not in self._taken
        return not (routine.dropped or routine.redefined or gone)

    def _facts(self, facts: AssetFacts) -> AssetFacts:
        fate = self._of(facts.name)
        columns = facts.columns and tuple(
            replace(column, name=fate.column(column.name)) for column in facts.columns
        )
        described = tuple(replace(column, name=fate.column(column.name)) for column in facts.column_facts)
        return replace(facts, name=fate.name, columns=columns, column_facts=described)

    def _derivation(self, derivation: Derivation) -> Derivation:
        derivation = replace(
            derivation,
            references=tuple(map(self._mention, derivation.references)),
            blind_spots=tuple(map(self._spot, derivation.blind_spots)),
        )
        if not any(name in self._fates for name in (derivation.target, *derivation.inputs)):
            return derivation
        target = self._of(derivation.target)
        flows = (
            replace(
                flow,
                source=self._of(flow.source).name,
                source_column=self._of(flow.source).column(flow.source_column),
                target_column=flow.target_column and target.column(flow.target_column),
            )
            for flow in derivation.columns
        )
        inputs = tuple(sorted({self._of(name).name for name in derivation.inputs}))
        counted = tuple(
            replace(rows, source=self._of(rows.source).name, target_column=target.column(rows.target_column))
            for rows in derivation.counted_rows
        )
        constants = tuple(
            replace(fixed, target_column=target.column(fixed.target_column))
            for fixed in derivation.constant_columns
        )
        return replace(
            derivation,
            target=target.name,
            inputs=inputs,
            columns=tuple(flows),
            counted_rows=counted,
            constant_columns=constants,
        )


def net_effect(reports: Sequence[Report]) -> list[Report]:
    """Return each report without what a later one drops or defines again, and under the final names."""
    future, left = _Future(), []
    for report in reversed(reports):
        left.append(future.remainder_of(report))
        future.precede(report)
    return left[::-1]
