"""Lineage as it is exported to other tools' formats, or imported from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.expressions import bounded
from headwater.model.lineage.reports import (
    AssetFacts,
    BlindSpot,
    ColumnFlow,
    Derivation,
    Mention,
    Problem,
    Reference,
)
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
    """One edge of an `Extract`."""

    source: Asset
    target: Asset
    upstream: bool
    derivations: Sequence[EdgeDerivation]
    """The derivations that assert the edge, oldest first. An edge that bridges hidden steps has none."""
    hidden_steps: int = 0


@dataclass(frozen=True, slots=True)
class Extract:
    """The graph around one asset, as one viewer sees it."""

    assets: Sequence[Asset]
    """The assets, beginning with the one that the extract is around."""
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
    """Several derivations may share a key. `merge_derivations` combines those."""
    problems: Sequence[Problem] = ()
    sql_names: bool = False
    """Whether its names are as SQL text spelled them, so that their letter case says little."""
    references: Sequence[Reference] = ()
    """Its foreign keys."""
    blind_spots: Sequence[BlindSpot] = ()
    """What it names in ways that were not understood."""

    def renamed(self, names: Mapping[AssetName, AssetName]) -> "ImportedLineage":
        """Return a copy with asset names replaced as `names` maps them."""

        return replace(
            self,
            assets=[replace(facts, name=names.get(facts.name, facts.name)) for facts in self.assets],
            derivations=[derivation.renamed(names) for derivation in self.derivations],
            references=[
                replace(key, holder=names.get(key.holder, key.holder), named=key.named.renamed(names))
                for key in self.references
            ],
            blind_spots=[spot.renamed(names) for spot in self.blind_spots],
        )

    def without_defined(self) -> "ImportedLineage":
        """Return a copy without credentials, object types and their edges, with a problem if any edge was left out."""
        assets = [facts for facts in self.assets if facts.name.kind not in DEFINED_KINDS]
        kept = [
            derivation
            for derivation in self.derivations
            if DEFINED_KINDS.isdisjoint(name.kind for name in (derivation.target, *derivation.inputs))
        ]
        if len(kept) == len(self.derivations):
            return replace(self, assets=assets)
        message = "Edges of credentials and object types are left out. `headwater apply` defines those."
        problems = [*self.problems, Problem(message, file=self.origin)]
        return replace(self, assets=assets, derivations=kept, problems=problems)


def merge_derivations(derivations: Iterable[Derivation]) -> list[Derivation]:
    """Combine the derivations that share a key, since the store keeps one derivation for each key."""
    groups: dict[object, list[Derivation]] = defaultdict(list)
    for derivation in derivations:
        groups[derivation.capture, derivation.origin, derivation.target, derivation.pipeline].append(
            derivation
        )
    return [
        replace(
            group[0],
            inputs=tuple(dict.fromkeys(name for derivation in group for name in derivation.inputs)),
            columns=_merge_flows(flow for derivation in group for flow in derivation.columns),
            columns_known=all(derivation.columns_known for derivation in group),
            sql=";\n".join(dict.fromkeys(derivation.sql for derivation in group if derivation.sql)) or None,
            description="\n".join(
                dict.fromkeys(derivation.description for derivation in group if derivation.description)
            )
            or None,
            problems=tuple(dict.fromkeys(problem for derivation in group for problem in derivation.problems)),
            references=_unused_references(group),
            blind_spots=tuple(dict.fromkeys(spot for derivation in group for spot in derivation.blind_spots)),
            counted_rows=tuple(
                dict.fromkeys(rows for derivation in group for rows in derivation.counted_rows)
            ),
            constant_columns=tuple(
                dict.fromkeys(fixed for derivation in group for fixed in derivation.constant_columns)
            ),
        )
        for group in groups.values()
    ]


def _unused_references(group: Sequence[Derivation]) -> tuple[Mention, ...]:
    """The derivations' references, without those from which something flows in one of them."""
    used = {Mention(flow.source, flow.source_column) for derivation in group for flow in derivation.columns}
    used |= {Mention(name) for derivation in group for name in derivation.inputs}
    named = dict.fromkeys(mention for derivation in group for mention in derivation.references)
    return tuple(mention for mention in named if mention not in used)


def _merge_flows(flows: Iterable[ColumnFlow]) -> tuple[ColumnFlow, ...]:
    merged: dict[object, ColumnFlow] = {}
    for flow in flows:
        key = flow.source, flow.source_column, flow.target_column
        if before := merged.get(key):
            function, expression = before.function or flow.function, before.expression or flow.expression
            texts = bounded((*before.all_expressions, *flow.all_expressions))
            flow = replace(flow, flows=before.flows | flow.flows, function=function, expression=expression)
            conditions = bounded((*before.conditions, *flow.conditions))
            flow = replace(flow, expressions=() if texts == (expression,) else texts, conditions=conditions)
        merged[key] = flow
    return tuple(merged.values())
