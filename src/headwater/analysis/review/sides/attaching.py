"""Says which statements make each table or routine."""

from collections.abc import Iterable

from headwater.analysis import effects as do
from headwater.analysis.binding.values import PlaceKind
from headwater.analysis.review.sides.ledger import Ledger
from headwater.analysis.review.sides.lives import CONDITIONS, STATEMENTS, Life, Step
from headwater.analysis.routines.bodies import called_words
from headwater.analysis.scripts.splitting import Kind
from headwater.model.catalog.names import last_word, words


def attach(steps: Iterable[Step], ledger: Ledger) -> None:
    """Give each step to the lives that it makes, once it is known what it is bound to in the end."""
    for step in steps:
        body = step.body
        if body and (body.is_replaced or body.routine.is_ended):
            continue
        lives = [use.life for use in step.writes.values()]
        is_condition = step.piece.kind is Kind.CONDITION or bool(step.piece.into and step.piece.block.loops)
        if is_condition:
            lives.append(ledger.local(step, CONDITIONS))
        elif not lives or any(isinstance(e, do.Write) and e.place is None for e in step.outcome.effects):
            own = body.routine if body else step.unit.target and ledger.life(step.unit.target)
            lives.append(own or ledger.local(step, STATEMENTS))
        # Any variable of a routine may be its result, and any condition may choose it. RETURN counts as one.
        sets_variable = any(place.kind is PlaceKind.VARIABLE for place in step.writes)
        if body and (step is body.steps[0] or (body.has_result and (sets_variable or is_condition))):
            lives.append(body.routine)
        lives += _started_by(step, ledger)
        for life in dict.fromkeys(lives):
            life.steps.append(step)


def _started_by(step: Step, ledger: Ledger) -> list[Life]:
    """Return the conditions of the routines that a step makes write a table. A call is one of them."""
    triggered = (effect.routine.name for effect in step.outcome.effects if isinstance(effect, do.Attach))
    called = {*called_words([step.outcome]), *map(last_word, triggered)}
    return [
        inner.control
        for inner in _steps_of(called, ledger)
        if inner.control and inner.body is not step.body and _may_write(inner, ledger, set())
    ]


def _steps_of(called: Iterable[str], ledger: Ledger) -> list[Step]:
    """Return the steps of the routines of these last words. Nothing calls a trigger, whatever its name."""
    bodies = (body for word in sorted(called) for body in ledger.bodies.get(word, ()) if not body.table)
    return [step for body in bodies for step in body.steps]


def _may_write(step: Step, ledger: Ledger, seen: set[str]) -> bool:
    """Whether a routine's step writes a table, itself or by a call. `seen` has the routines that were looked into.

    Setting NEW does not count: it names no table, and the rows of one trigger's table do not bear on another's.
    """
    tables = {last_word(place.name) for place, use in step.writes.items() if not use.life.owner}
    sets_new = step.piece.into and tables.isdisjoint(words(step.reach))
    if step.verb in ("CALL", "PERFORM", "EXEC") or (tables and not sets_new):
        return True
    called = called_words([step.outcome]) - seen
    seen |= called
    return any(_may_write(inner, ledger, seen) for inner in _steps_of(called, ledger))
