"""Lineage on its way to and from other tools."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import AssetFacts, ColumnFlow, Derivation, Problem
from headwater.model.records import Asset, StoredDerivation

# These exist only with a definition, which no other tool's format can carry.
DEFINED_KINDS = frozenset({AssetKind.CREDENTIAL, AssetKind.OBJECT_TYPE})


@dataclass(frozen=True, slots=True)
class EdgeDerivation:
    """What one derivation says of one edge."""

    derivation: StoredDerivation
    pipeline: Asset | None
    columns: tuple[ColumnFlow, ...]


@dataclass(frozen=True, slots=True)
class ExtractEdge:
    source: Asset
    target: Asset
    upstream: bool
    derivations: Sequence[EdgeDerivation]
    """Oldest first. A bridge over hidden steps has none."""
    hidden_steps: int = 0


@dataclass(frozen=True, slots=True)
class Extract:
    """The graph around one asset, as one viewer sees it."""

    assets: Sequence[Asset]
    """The start comes first."""
    steps: Sequence[ExtractEdge]
    cut_short: bool
    """Whether the limit on nodes ended the walk."""


@dataclass(frozen=True, slots=True)
class ExtractColumnEdge:
    """The columns that one column is made from."""

    sources: Sequence[tuple[AssetName, str]]
    target: tuple[AssetName, str]
    function: str | None
    sql: str | None


@dataclass(frozen=True, slots=True)
class ImportedLineage:
    """What one file from another tool says."""

    origin: str
    assets: Sequence[AssetFacts]
    derivations: Sequence[Derivation]
    """Several may share a key."""
    problems: Sequence[Problem] = ()
    sql_names: bool = False
    """Whether its names are as SQL text spelled them, so that their letter case says little."""

    def renamed(self, names: Mapping[AssetName, AssetName]) -> "ImportedLineage":
        def new(name: AssetName) -> AssetName:
            return names.get(name, name)

        derivations = [
            replace(
                each,
                target=new(each.target),
                inputs=tuple(map(new, each.inputs)),
                columns=tuple(replace(flow, source=new(flow.source)) for flow in each.columns),
            )
            for each in self.derivations
        ]
        return replace(
            self, assets=[replace(a, name=new(a.name)) for a in self.assets], derivations=derivations
        )

    def without_defined(self) -> "ImportedLineage":
        """Without credentials, object types and their edges, and with a problem that says so."""
        assets = [each for each in self.assets if each.name.kind not in DEFINED_KINDS]
        kept = [
            d for d in self.derivations if DEFINED_KINDS.isdisjoint(n.kind for n in (d.target, *d.inputs))
        ]
        if len(kept) == len(self.derivations):
            return replace(self, assets=assets)
        message = "Edges of credentials and object types are left out. `headwater apply` defines those."
        problems = [*self.problems, Problem(message, file=self.origin)]
        return replace(self, assets=assets, derivations=kept, problems=problems)


def merge_derivations(derivations: Iterable[Derivation]) -> list[Derivation]:
    """Add up those with one key, since the store keeps one for each."""
    groups: dict[object, list[Derivation]] = defaultdict(list)
    for each in derivations:
        groups[each.capture, each.origin, each.target, each.pipeline].append(each)
    return [
        replace(
            group[0],
            inputs=tuple(dict.fromkeys(name for each in group for name in each.inputs)),
            columns=_merge_flows(flow for each in group for flow in each.columns),
            columns_known=all(each.columns_known for each in group),
            sql=";\n".join(dict.fromkeys(each.sql for each in group if each.sql)) or None,
            description="\n".join(dict.fromkeys(each.description for each in group if each.description))
            or None,
        )
        for group in groups.values()
    ]


def _merge_flows(flows: Iterable[ColumnFlow]) -> tuple[ColumnFlow, ...]:
    merged: dict[object, ColumnFlow] = {}
    for flow in flows:
        key = flow.source, flow.source_column, flow.target_column
        if before := merged.get(key):
            function, expression = before.function or flow.function, before.expression or flow.expression
            flow = replace(flow, flows=before.flows | flow.flows, function=function, expression=expression)
        merged[key] = flow
    return tuple(merged.values())
