"""Decides whether a dataset breaks, is blocked, or cannot be told of."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from headwater.analysis.effects import Reshape
from headwater.analysis.review.differences import Difference
from headwater.analysis.review.logic.parts import REST, Blind, Finding, Logic
from headwater.analysis.review.meanings.shapes import Flaw, with_name
from headwater.analysis.review.sides.lives import Life
from headwater.model.catalog.data_types import Family, family_of, same_type
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.review.results import ChangeKind, Outcome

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
    fresh = [finding for finding in head.findings if _gist(finding) not in old]
    if errors := [*(finding for finding in fresh if finding.flaw.is_certain), *_refusals(found, lives, head)]:
        return replace(found, trouble=Outcome.BREAKS, findings=errors, spreads=True)
    inputs = {
        read.key: others[read.key] for read in head.reads if read.key in others and read.key != life.key
    }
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
    doubts = [*fresh, *_new_constraints(found, life, base, head), *_missing_columns(found, lives)]
    if REST in found.added and life.creator:
        doubts.append(Finding(life.creator, Flaw(_UNLISTED, None, False)))
    return replace(found, trouble=Outcome.UNKNOWN, findings=doubts) if doubts else found


def _unknown(found: Difference, findings: list[Finding], via: AssetName | None) -> Difference:
    """Return the difference as one of which anything may follow, so that all readers are reached."""
    after = found.after._replace(rows=f"{found.before.rows} unknown")
    return replace(found, after=after, trouble=Outcome.UNKNOWN, findings=findings, via=via, spreads=True)


def _gist(finding: Finding) -> tuple[str, bool]:
    """A message's second sentence may list the columns, which change."""
    return finding.flaw.message.partition(". ")[0].partition(": ")[0], finding.flaw.is_certain


def _reaches(other: Difference, blind: Blind, life: Life) -> bool:
    """Whether something that was not understood could notice a difference in a dataset that it mentions."""
    if other.spreads or (other.is_one_sided and other.before.rows != other.after.rows):
        return True
    if blind.misses_only_columns:
        loses = other.dropped or other.renamed or other.retyped
        return bool(loses or (life.name.kind is AssetKind.DATASET and other.columns and not other.rows))
    if other.rows or blind.columns is None:
        return bool(other.rows or other.columns or other.is_reordered)
    return any(name == REST or name.casefold() in blind.columns for name in other.columns)


def _missing_columns(found: Difference, lives: tuple[Life, Life]) -> Iterator[Finding]:
    """Yield the columns that new statements drop or rename, although the table does not seem to have them."""
    old = {step.wording for step in lives[0].steps}
    known = {column.name for step in lives[1].steps for _, column in step.outcome.typed}
    known.update(new for _, new in lives[1].renamed if new)
    for step in lives[1].steps if not found.is_one_sided else ():
        reshapes = (effect for effect in step.outcome.effects if isinstance(effect, Reshape))
        for name, _ in (pair for effect in reshapes for pair in effect.renamed):
            if (
                step.wording not in old
                and "EXISTS" not in step.keys
                and name not in known
                and not found.before.find(name)
            ):
                message = f"{lives[1].name.name} does not seem to have the column {name}. Check its spelling."
                yield Finding(step.unit, Flaw(message, step.piece.at, False, name))


def _new_constraints(found: Difference, life: Life, base: Logic, head: Logic) -> Iterator[Finding]:
    """Yield the constraints that rows which are there, or that scripts write, may not meet."""
    added = {life.first_name(name) for name in found.added}
    before = {(column.removesuffix(" with a default"), rule) for column, rule in base.constraints}
    for (column, rule), finding in head.constraints.items() if not found.is_one_sided else ():
        name = column.removesuffix(" with a default")
        is_met = (name != column and name in added) or column.removesuffix(" if it has values") in added - {
            column
        }
        if (name, rule) not in before and not is_met:
            yield finding


def _refusals(found: Difference, lives: tuple[Life, Life], head: Logic) -> Iterator[Finding]:
    """Yield what the definitions of a dataset do not let happen to its columns."""
    types = [{column.name: column.data_type for column in life.columns or ()} for life in lives]
    retyped = [
        name
        for name in found.values
        if (old := types[0].get(name)) and (new := types[1].get(name)) and not same_type(old, new)
    ]
    lost, gained = [*found.dropped, *found.renamed], [*found.added, *found.renamed.values()]
    for unit in lives[1].units:
        definition = unit.definition
        for kind, names in ((ChangeKind.DROP, lost), (ChangeKind.ADD, gained), (ChangeKind.RETYPE, retyped)):
            if kind in definition.refusals:
                yield from (
                    Finding(unit, Flaw(definition.refusals[kind], None, name=n)) for n in names if n != REST
                )
        for name in definition.key_columns:
            if found.before.find(name) and not found.after.find(name):
                yield Finding(
                    unit,
                    Flaw(
                        f"Its rows are merged by {name}, which is gone. Keep it, or choose another key.",
                        None,
                        name=name,
                    ),
                )
        is_touched = found.columns or found.is_one_sided or not unit.is_shared
        if definition.contract is not None and is_touched and not head.is_unread:
            promised = {column.name.casefold(): column for column in definition.contract}
            for column in definition.contract:
                if not head.shape.find(column.name):
                    yield Finding(
                        unit,
                        Flaw(
                            f"Its contract has {column.name}, and its query does not. Mend one of them.",
                            None,
                            name=column.name,
                        ),
                    )
                families = {
                    family_of(column.data_type),
                    *(term.family for term in with_name(column.name, head.shape.terms)),
                }
                if len(families - {None, Family.OTHER}) > 1 and column.name.casefold() in map(
                    str.casefold, found.values
                ):
                    yield Finding(
                        unit,
                        Flaw(
                            f"Its contract has {column.name} as {column.data_type}. Mend one of them.",
                            None,
                            name=column.name,
                        ),
                    )
            for term in head.shape.terms:
                if term.name and term.name.casefold() not in promised:
                    yield Finding(
                        unit,
                        Flaw(
                            f"Its query has {term.name}, and its contract does not. Mend one of them.",
                            None,
                            name=term.name,
                        ),
                    )
