"""What a table's own rules do not let happen to it: its constraints, its contract and its keys."""

from collections.abc import Iterator

from headwater.analysis.effects import Reshape
from headwater.analysis.review.differences import Difference
from headwater.analysis.review.logic.parts import REST, Finding, Logic
from headwater.analysis.review.meanings.shapes import Flaw
from headwater.analysis.review.sides.lives import Life
from headwater.model.catalog.data_types import Family, family_of, same_type
from headwater.model.review.definitions import Definition
from headwater.model.review.results import ChangeKind


def missing_columns(found: Difference, lives: tuple[Life, Life]) -> Iterator[Finding]:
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


def new_constraints(found: Difference, life: Life, base: Logic, head: Logic) -> Iterator[Finding]:
    """Yield the constraints that rows which are there, or that scripts write, may not meet."""
    added = {life.first_name(name) for name in found.added}
    for key, constraint in head.constraints.items() if not found.is_one_sided else ():
        if key not in base.constraints and not (key[0] in added and constraint.suits_new_column):
            yield constraint.finding


def refusals(found: Difference, lives: tuple[Life, Life], head: Logic) -> Iterator[Finding]:
    """Yield what the definitions of a dataset do not let happen to its columns."""
    old, new = ({column.name: column.data_type for column in life.columns or ()} for life in lives)
    names = {
        ChangeKind.DROP: [*found.dropped, *found.renamed],
        ChangeKind.ADD: [*found.added, *found.renamed.values()],
        ChangeKind.RETYPE: [
            name
            for name in found.values
            if (was := old.get(name)) and not same_type(was, new.get(name) or was)
        ],
    }
    for unit in lives[1].units:
        definition = unit.definition
        refused = [
            (name, why) for kind, why in definition.refusals.items() for name in names[kind] if name != REST
        ]
        refused += (
            (name, f"Its rows are merged by {name}, which is gone. Keep it, or choose another key.")
            for name in definition.key_columns
            if found.before.find(name) and not found.after.find(name)
        )
        if (found.columns or found.is_one_sided or not unit.is_shared) and not head.is_unread:
            refused += (
                (name, f"{why} Mend one of them.") for name, why in _breaches(definition, found, head)
            )
        yield from (Finding(unit, Flaw(why, None, name=name)) for name, why in refused)


def _breaches(definition: Definition, found: Difference, head: Logic) -> Iterator[tuple[str, str]]:
    """Yield each column in which a query and its contract differ, and how."""
    if definition.contract is None:
        return
    changed = {name.casefold() for name in found.values}
    for column in definition.contract:
        name, terms = column.name, head.shape.find(column.name)
        families = {family_of(column.data_type), *(term.family for term in terms)} - {None, Family.OTHER}
        if not terms:
            yield name, f"Its contract has {name}, and its query does not."
        elif len(families) > 1 and name.casefold() in changed:
            yield name, f"Its contract has {name} as {column.data_type}."
    promised = {column.name.casefold() for column in definition.contract}
    for term in head.shape.terms:
        if term.name and term.name.casefold() not in promised:
            yield term.name, f"Its query has {term.name}, and its contract does not."
