"""Binds views, routines and scripts that are run again against the tables as the last migration leaves them."""

from collections.abc import Iterator, Sequence

from headwater.analysis import effects as do
from headwater.analysis.binding.names import Names
from headwater.analysis.binding.values import PlaceKind
from headwater.analysis.review.sides.ddl import place_of
from headwater.analysis.review.sides.ledger import Ledger
from headwater.analysis.review.sides.lives import Life, Step
from headwater.analysis.statements import analyze_piece

_LASTING = (do.Define, do.Reshape, do.Drop, do.Undrop, do.Rename, do.Write, do.DropOverload)


def rebind(steps: Sequence[Step], names: Names, ledger: Ledger, seconds: float) -> Iterator[Life]:
    """Bind again those of a unit's steps whose tables changed after they ran. Yield what gets other columns by it."""
    for step in steps:
        stale = {
            place
            for place in (*step.reads, *step.writes)
            if _is_stale(step, ledger.changed_by.get(ledger.name_of(place)))
        }
        effects = step.outcome.effects
        defined = {effect.place: effect for effect in effects if isinstance(effect, do.Define)}
        is_query = any(isinstance(effect, do.Write | do.Empty) for effect in effects) or step.body
        reshapes = not step.body and any(isinstance(effect, do.Reshape | do.Rename) for effect in effects)
        if stale - defined.keys() and is_query and not (step.is_past or step.is_stored_parsed or reshapes):
            step.outcome = analyze_piece(step.piece, step.unit.rules, names, seconds)
            step.reads = {place: use for place, use in step.reads.items() if place not in stale}
            ledger.note_reads(step)
            step.writes |= {
                place: ledger.use(place, step) for place in stale - defined.keys() if place in step.writes
            }
            for effect in step.outcome.effects if not step.body else ():
                use = step.writes.get(effect.place) if isinstance(effect, do.Define) else None
                if (
                    isinstance(effect, do.Define)
                    and use
                    and ledger.changed_by.get(use.life.name) is step
                    and use.life.columns != effect.columns
                ):
                    use.life.columns = effect.columns
                    ledger.changed_by[use.life.name] = Step(step.unit, step.piece, step.outcome, _LAST)
                    yield use.life
        names.apply(effect for effect in step.outcome.effects if not _is_lasting(effect))


_LAST = 2**62


def _is_stale(step: Step, change: Step | None) -> bool:
    """What a script does to its own tables further down is no news to it, but it is to a view or routine."""
    if change is None or change.number <= step.number:
        return False
    return change.unit is not step.unit or change.number == _LAST or bool(step.body) or step.defines_view


def _is_lasting(effect: do.Effect) -> bool:
    """Whether the index holds the effect already."""
    place = place_of(effect)
    return isinstance(effect, _LASTING) and (
        place is None or place.kind not in (PlaceKind.TEMPORARY, PlaceKind.VARIABLE)
    )
