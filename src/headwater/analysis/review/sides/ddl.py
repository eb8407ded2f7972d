"""Adds to a bound statement the effects of DDL that are nothing to lineage, and something to a review."""

from collections.abc import Iterator
from dataclasses import replace

from headwater.analysis import effects as do
from headwater.analysis.binding.definitions.phrases import after, before
from headwater.analysis.binding.definitions.places import column_refs, own_columns
from headwater.analysis.binding.names import Bound, Names, Role
from headwater.analysis.binding.values import Place
from headwater.analysis.review.sides.lives import Step


def place_of(effect: do.Effect) -> Place | None:
    """Return what an effect changes."""
    keys = ("place", "holder", "old", "table", "follower")
    return next((getattr(effect, key) for key in keys if hasattr(effect, key)), None)


def complete(step: Step, names: Names) -> None:
    if added := tuple(_effects(step, names)):
        step.outcome = replace(step.outcome, effects=(*step.outcome.effects, *added))


def _effects(step: Step, names: Names) -> Iterator[do.Effect]:
    outcome = step.outcome
    is_query = any(isinstance(effect, do.Write) for effect in outcome.effects)
    if outcome.failed or (is_query and step.piece.text[:5].upper() != "ALTER") or not step.keys:
        return
    asked = (answer for question, answer in outcome.answers if question[0] == "table")
    seen = set(map(place_of, outcome.effects))
    places = [bound.place for bound in asked if isinstance(bound, Bound)]
    verb, is_table = step.verb, not {"TABLE", "VIEW"}.isdisjoint(step.keys[1:3])
    is_routine = step.keys[1:2] in (["FUNCTION"], ["PROCEDURE"])
    if verb == "DROP" and is_table:
        # `IF EXISTS` passes over a table that is not known here, which may well exist.
        yield from (do.Drop(place) for place in places if place not in seen)
    elif verb == "ALTER" and is_table:
        # It sets a default or a constraint, say.
        yield from (do.Refer(place, frozenset()) for place in places[:1] if place not in seen)
    elif verb == "ALTER" and is_routine and (rest := after(step.cursor.part(0), "RENAME TO")):
        old = names.routine(step.cursor.part(2).name() or ("",), Role.INPUT)[0]
        yield do.Rename(old, old._replace(name=".".join((*old.name.split(".")[:-1], *rest.name()))))
    elif (
        verb == "CREATE"
        and "INDEX" in step.keys[1:4]
        and not seen
        and (rest := after(step.cursor.part(0), "ON"))
    ):
        rest.take("ONLY")
        if parts := rest.name():
            table = Bound(names.table(parts, Role.INPUT).place)
            yield do.Refer(table.place, column_refs(table, own_columns(before(rest, "WITH"), table)))
