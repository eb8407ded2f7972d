"""Turns what a shape writes into lineage, without what only its literals could have told."""

import re
from dataclasses import replace

from headwater.analysis import effects as do
from headwater.analysis.scripts.leftovers import ONLY_READ
from headwater.analysis.scripts.reports import Reporter
from headwater.analysis.usage.binding import BoundShape, tables_named
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name, last_word
from headwater.model.lineage.reports import AssetFacts, BlindSpot, Derivation, Mention, Problem, Report
from headwater.model.usage.history import CUT, Shape

# The constructs in which a literal names a column, or picks among columns.
_NEEDS_LITERAL = re.compile(
    r"(?i)\b(PIVOT ?\(.*\bIN ?\(|COLUMNS ?\(|STACK ?\(|AS |NAMED_STRUCT ?\(|FROM_(JSON|CSV|XML) ?\(.*)'?\?"
    r"|\* ILIKE '\?|\bIDENTIFIER ?\((?!'[^?]+'\))"
)
_LITERALS = "Which columns this statement uses depends on text that is not kept. Import it with `headwater import sql`."
_SOURCE = (
    "The file or table that this statement loads from is named by text that is not kept. Import it as SQL."
)
_CUT_SHORT = "The query history has only the start of this statement. Import its whole text as SQL."


def lost_with_literals(shape: Shape) -> bool:
    """Whether the shape lacks something that its columns depend on."""
    return CUT in shape.context or shape.sql.endswith(CUT) or bool(_NEEDS_LITERAL.search(shape.script))


def lineage_of(shape: Shape, bound: BoundShape, namespace: str) -> Report:
    """Return a shape's derivations and blind spots. What it drops, renames or defines as a routine is left out."""
    placed = [(piece.at, outcome) for piece, outcome in zip(bound.pieces, bound.outcomes, strict=True)]
    effects = [effect for outcome in bound.outcomes for effect in outcome.effects]
    # Lineage sees through a table that is gone when the script ends.
    renamed = {effect.old for effect in effects if isinstance(effect, do.Rename)}
    drops = tuple(map(do.Drop, sorted(bound.passing - renamed)))
    placed.append(((0, 0), do.Outcome(drops, (), (), frozenset())))
    report = Reporter(bound.script, namespace).analysis(placed).report
    names = {
        dataset_name(old, namespace): dataset_name(new, namespace) for old, new in bound.stored_names.items()
    }
    spots = [spot.renamed(names) for spot in report.blind_spots if spot.message != ONLY_READ]
    derivations, is_lossy = [], lost_with_literals(shape)
    for found in (derivation.renamed(names) for derivation in report.derivations if not derivation.pipeline):
        inputs = tuple(name for name in found.inputs if not is_unnamed(name.name))
        # The analysis takes CREATE TABLE IDENTIFIER($name) for that of a table named so.
        if is_unnamed(found.target.name) or (is_lossy and last_word(found.target.name) == "identifier"):
            continue
        columns = (name for flow in found.columns for name in (flow.source_column, flow.target_column or ""))
        if inputs != found.inputs:
            spots.append(BlindSpot(_SOURCE, (), writes=(found.target,)))
            found = without_columns(found, inputs, Problem(_SOURCE, file=report.origin))
        elif is_lossy or any(map(is_unnamed, columns)):
            found = without_columns(found, inputs, Problem(_LITERALS, file=report.origin))
        derivations += [found] if inputs or not found.problems else []
    if shape.sql.endswith(CUT):
        named = {table.place.name for outcome in bound.outcomes for _, _, table in tables_named(outcome)}
        read = tuple(Mention(dataset_name(name, namespace)).renamed(names) for name in sorted(named))
        spots.append(BlindSpot(_CUT_SHORT, read, writes=tuple(found.target for found in derivations)))
    types = {names.get(facts.name, facts.name): facts.dataset_type for facts in report.assets}
    return Report(
        report.origin,
        tuple(AssetFacts(d.target, types[d.target]) for d in derivations if types.get(d.target)),
        tuple(derivations),
        blind_spots=tuple(replace(spot, writes=_datasets(spot.writes)) for spot in spots),
    )


def _datasets(names: tuple[AssetName, ...]) -> tuple[AssetName, ...]:
    return tuple(name for name in names if name.kind is AssetKind.DATASET)


def is_unnamed(name: str) -> bool:
    """Whether a file, a table or a column was named by a literal or a variable. Its name is then only a stand-in."""
    return ("?" in name and name != "?column?") or "${" in name


def without_columns(derivation: Derivation, inputs: tuple[AssetName, ...], problem: Problem) -> Derivation:
    """Return a derivation that says only that its target is made from these inputs."""
    named = (
        Mention(mention.dataset) for mention in derivation.references if not is_unnamed(mention.dataset.name)
    )
    return replace(
        derivation,
        inputs=inputs,
        columns=(),
        columns_known=False,
        counted_rows=(),
        constant_columns=(),
        references=tuple(dict.fromkeys(named)),
        problems=(*derivation.problems, problem),
    )
