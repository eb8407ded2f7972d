"""The lineage of what a review reached, as an import would store it."""

from collections.abc import Sequence

from headwater.analysis.review.sides.pairing import Pair
from headwater.analysis.review.sides.side import Side
from headwater.analysis.scripts.reports import Reporter
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import Derivation


def lineage_of(keys: Sequence[AssetName], pair: Pair, side: Side) -> tuple[Derivation, ...]:
    """Return the derivations of these datasets on one side, and of the inlined models that they read."""
    lives = [pair.lives(key)[side is pair.head] for key in keys]
    for life in lives:
        pair.bind(life.key)
        inlined = (name for name in side.inputs(life.name) if side.models[name][0].definition.is_inlined)
        lives += (other for other in map(side.ledger.life, inlined) if other not in lives)
    names = {life.name for life in lives}
    found = [
        derivation for life in lives for unit in life.units for derivation in unit.definition.derivations
    ]
    for unit in dict.fromkeys(step.unit for life in lives for step in life.steps):
        steps = side.steps[unit]
        report = (
            Reporter(unit.script, side.ledger.namespace)
            .analysis([(s.piece.at, s.outcome) for s in steps])
            .report
        )
        spelled = {
            side.ledger.name_of(place): use.life.name
            for place, use in steps[-1].writes.items()
            if unit.target
        }
        derivations = (derivation.renamed(spelled) for derivation in report.derivations)
        found += (derivation for derivation in derivations if derivation.target in names)
    return tuple(found)
