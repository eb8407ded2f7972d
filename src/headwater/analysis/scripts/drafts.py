"""Adds up the statements that write one target into a derivation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from headwater.analysis import effects as do
from headwater.analysis.binding.computed.counts import counted_places
from headwater.analysis.binding.values import (
    ALL,
    ANY,
    Place,
    Ref,
    Value,
)
from headwater.analysis.scripts.contents import MAX_PROBLEMS, MAX_TEXTS
from headwater.analysis.scripts.leftovers import Leftovers
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.expressions import bounded
from headwater.model.lineage.reports import (
    CONDITION_FLOWS,
    ROW_FLOWS,
    Capture,
    ColumnFlow,
    Derivation,
    Flow,
    Problem,
)

MORE_STATEMENTS = "-- and more statements"

DraftKey = tuple[Capture, Place, Place | None]
"""The capture, the target, and the routine that writes it."""


@dataclass
class Draft:
    """A derivation in the making: what the statements with one target add up to."""

    inputs: set[Place] = field(default_factory=set)
    flows: dict[tuple[Place, str, str], tuple[set[Flow], str | None, str | None]] = field(
        default_factory=dict
    )
    conditions: dict[tuple[Place, str, str], tuple[str, ...]] = field(default_factory=dict)
    texts: dict[str, None] = field(default_factory=dict)
    problems: dict[Problem, None] = field(default_factory=dict)
    known: bool = True
    named: set[Ref] = field(default_factory=set)
    unaccounted: dict[do.Unaccounted, None] = field(default_factory=dict)

    def add_flows(self, named: Iterable[Value], whole: Iterable[Ref]) -> None:
        """Add the reads that go into named columns, and those that bear on the whole target."""
        for value in [*named, Value("", frozenset(whole))]:
            counts_rows = bool(counted_places(value.refs))
            tested: dict[tuple[Place, str, str], list[Ref]] = {}
            for ref in filter(is_column, value.refs):
                if not value.name or ref.flow not in ROW_FLOWS or counts_rows:
                    key = (ref.place, ref.column or "", value.name or "")
                    flow = ref.flow if value.name or ref.flow in ROW_FLOWS else Flow.UNSPECIFIED
                    self.flows.setdefault(key, (set(), value.function, value.expression))[0].add(flow)
                    if ref.condition:
                        tested.setdefault(key, []).append(ref)
            for key, refs in tested.items():
                self.conditions[key] = bounded((*self.conditions.get(key, ()), *conditions_of(refs)))

    def derivation(
        self, key: DraftKey, origin: str, asset: Callable[[Place], AssetName], leftovers: Leftovers
    ) -> Derivation:
        capture, target, routine = key
        texts = list(self.texts)
        more = [MORE_STATEMENTS] if len(texts) > MAX_TEXTS else []
        flows = (
            ColumnFlow(
                asset(place),
                column,
                into or None,
                frozenset(kinds),
                function,
                expression,
                conditions=self.conditions.get((place, column, into), ()),
            )
            for (place, column, into), (kinds, function, expression) in sorted(
                self.flows.items(), key=lambda p: p[0]
            )
        )
        read = {(place, column) for place, column, _ in self.flows} | {(place, None) for place in self.inputs}
        references = (ref for ref in self.named if ref[:2] not in read and ref.column not in (ANY, ALL))
        return Derivation(
            capture,
            origin,
            asset(target),
            tuple(sorted({asset(place) for place in self.inputs})),
            tuple(flows),
            self.known and not self.problems,
            routine and asset(routine),
            ";\n".join(texts[:MAX_TEXTS] + more) or None,
            problems=tuple(sorted(self.problems, key=lambda p: (p.span, p.message)))[:MAX_PROBLEMS],
            references=leftovers.mentions(references),
            blind_spots=leftovers.attach(self.unaccounted),
        )


def is_column(ref: Ref) -> bool:
    return ref.column not in (None, ANY, ALL)


def conditions_of(refs: Iterable[Ref]) -> tuple[str, ...]:
    """Return the conditions of one column's reads, in the order in which the text names the column."""
    tested = [(r.at or (0, 0), r.condition) for r in refs if r.condition and r.flow in CONDITION_FLOWS]
    return bounded(condition for _, condition in sorted(tested)) if tested else ()
