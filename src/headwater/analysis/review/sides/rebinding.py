"""Binds views, routines and scripts that are run again against the tables as the last migration leaves them."""

from collections.abc import Iterator, Sequence

from headwater.analysis import effects as do
from headwater.analysis.binding.names import Names
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.review.sides.ddl import place_of
from headwater.analysis.review.sides.ledger import Ledger
from headwater.analysis.review.sides.lives import Life, Step, Use
from headwater.analysis.statements import analyze_piece
from headwater.model.catalog.names import last_word, words

_LASTING = (do.Define, do.Reshape, do.Drop, do.Undrop, do.Rename, do.Write, do.DropOverload)
# The number of a change that comes after every statement.
_LAST = 2**62


def rebind(steps: Sequence[Step], names: Names, ledger: Ledger, seconds: float) -> Iterator[Life]:
    """Bind again those of a unit's steps whose tables changed after they ran. Yield what gets other columns by it."""
    for step in steps:
        defined = {effect.place for effect in step.outcome.effects if isinstance(effect, do.Define)}
        places = {*step.reads, *step.writes} - defined
        stale = {place for place in places if _is_stale(step, ledger.changed_by.get(ledger.name_of(place)))}
        if stale and _runs_again(step):
            step.outcome = analyze_piece(step.piece, step.unit.rules, names, seconds)
            for uses in (step.reads, step.writes):
                uses |= {place: _use_now(place, uses[place], step, ledger) for place in stale & uses.keys()}
            ledger.note_reads(step)
            yield from _redefined(step, ledger)
        names.apply(effect for effect in step.outcome.effects if not _is_lasting(effect))


def _runs_again(step: Step) -> bool:
    effects = step.outcome.effects
    if step.is_past or step.is_stored_parsed:
        return False
    reshapes = any(isinstance(effect, do.Reshape | do.Rename) for effect in effects)
    return bool(step.body) or (
        not reshapes and any(isinstance(effect, do.Write | do.Empty) for effect in effects)
    )


def _use_now(place: Place, use: Use, step: Step, ledger: Ledger) -> Use:
    """Return what a name stands for in the end. A trigger's NEW and OLD stay with their table, whatever its name."""
    is_named = last_word(place.name) in words(step.piece.text) and not step.attaches
    return ledger.use(place, step) if is_named else Use(use.life, len(use.life.renamed))


def _redefined(step: Step, ledger: Ledger) -> Iterator[Life]:
    """Give a view or table the columns that its query now has, unless a later statement changed it."""
    for effect in () if step.body else step.outcome.effects:
        if isinstance(effect, do.Define) and (use := step.writes.get(effect.place)):
            life = use.life
            if ledger.changed_by.get(life.name) is step and life.columns != effect.columns:
                life.columns = effect.columns
                ledger.changed_by[life.name] = Step(step.unit, step.piece, step.outcome, _LAST)
                yield life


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
