"""Decides whether a dataset breaks, is blocked, or cannot be told of."""

from collections.abc import Mapping
from dataclasses import replace

from headwater.analysis.review.differences import Difference
from headwater.analysis.review.logic.parts import REST, Blind, Finding, Logic
from headwater.analysis.review.logic.triggers import is_spared
from headwater.analysis.review.meanings.shapes import Flaw
from headwater.analysis.review.refusals import missing_columns, new_constraints, refusals
from headwater.analysis.review.sides.lives import Life
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.review.results import Outcome

Differences = Mapping[AssetName, Difference]
_UNLISTED = "It now passes on columns that are not known. Name them, or add the definition of their table."


def with_trouble(
    found: Difference,
    lives: tuple[Life, Life],
    base: Logic,
    head: Logic,
    others: Differences,
    words: Mapping[str, set[AssetName]],
) -> Difference:
    """Add to a difference the worst that can be said of it. `words` has the keys of `others` by their last words."""
    life = lives[1]
    # What was wrong before the change, in the SQL or in our reading of it, is not its doing.
    old = {_gist(finding) for finding in base.findings}
    fresh = [own for own in head.findings if _gist(own) not in old and not is_spared(life, own.flaw.spares)]
    errors = [*(finding for finding in fresh if finding.flaw.is_certain), *refusals(found, lives, head)]
    reads = [
        read
        for read in head.reads
        if read.key in others and read.key != life.key and not is_spared(life, others[read.key].spares)
    ]
    inputs = {read.key: others[read.key] for read in reads}
    causes = [finding.flaw.spares for finding in errors]
    causes += (read.spares | inputs[read.key].spares for read in reads if inputs[read.key].spreads)
    # A table that fails does so for all its readers.
    if causes and (life.owner or life.name.kind is AssetKind.PIPELINE):
        found = replace(found, spares=frozenset.intersection(*causes))
    if errors:
        return replace(found, trouble=Outcome.BREAKS, findings=errors, spreads=True)
    for trouble in (Outcome.BREAKS, Outcome.BLOCKED):
        if via := next((key for key, other in inputs.items() if other.trouble is trouble), None):
            return replace(found, trouble=Outcome.BLOCKED, via=via, spreads=True)
    for blind in (
        *head.blinds,
        *(blind for blind in base.blinds if blind.is_edited and (life.owner or life.is_defined)),
    ):
        if blind.is_edited:
            return _unknown(found, [blind.finding], None)
        touched = (
            key
            for word in sorted(words.keys() & blind.datasets)
            for key in sorted(words[word])
            if key != life.key
        )
        for via in touched:
            if _reaches(others[via], blind, life):
                return _unknown(found, [blind.finding], via)
            if blind.misses_only_columns and others[via].values and not found.rows:
                found = replace(found, values=found.values or [REST], via=via)
    if found.outcome and (via := next((key for key, other in inputs.items() if other.spreads), None)):
        return _unknown(found, [], via)
    doubts = [*fresh, *new_constraints(found, life, base, head), *missing_columns(found, lives)]
    if REST in found.added and life.creator:
        doubts.append(Finding(life.creator, Flaw(_UNLISTED, None, False)))
    return replace(found, trouble=Outcome.UNKNOWN, findings=doubts) if doubts else found


def _unknown(found: Difference, findings: list[Finding], via: AssetName | None) -> Difference:
    """Return the difference as one of which anything may follow, so that all readers are reached."""
    after = found.after._replace(rows=f"{found.before.rows} unknown")
    found = replace(found, spares=frozenset())
    return replace(found, after=after, trouble=Outcome.UNKNOWN, findings=findings, via=via, spreads=True)


def _gist(finding: Finding) -> tuple[str, bool]:
    """A message's second sentence may list the columns, which change."""
    return finding.flaw.message.partition(". ")[0].partition(": ")[0], finding.flaw.is_certain


def _reaches(other: Difference, blind: Blind, life: Life) -> bool:
    """Whether something that was not understood could notice a difference in a dataset that it mentions."""
    if other.spreads or (other.is_one_sided and other.before.rows != other.after.rows):
        return True
    if blind.misses_only_columns:
        retypes = any(term.old_family and not term.may_keep_family for term in other.after.terms)
        loses = other.dropped or other.renamed or other.retyped or retypes
        return bool(loses or (life.name.kind is AssetKind.DATASET and other.columns and not other.rows))
    if other.rows or blind.columns is None:
        return bool(other.rows or other.columns or other.is_reordered)
    return any(name == REST or name.casefold() in blind.columns for name in other.columns)
