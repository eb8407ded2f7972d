"""Tells apart the tables that share a trigger's function, since it runs for the rows of one at a time."""

from collections.abc import Iterable

from headwater.analysis.review.logic.parts import Inputs
from headwater.analysis.review.sides.lives import Body, Life
from headwater.model.catalog.names import AssetKind, AssetName, last_word


def spared_by(table: Life, bodies: Iterable[Body], inputs: Inputs) -> frozenset[AssetName]:
    """Return the keys of the other tables that a function runs for, if it uses `table` only as NEW or OLD."""
    watched: set[AssetName] = set()
    for body in (body for body in bodies if len(body.watched) > 1):
        if not body.names.isdisjoint(last_word(name.name) for name in (table.name, *table.former_names)):
            return frozenset()
        for place, life in body.watched.items():
            watched.add((life or inputs.named(AssetName(AssetKind.DATASET, "", place.name))).key)
    return frozenset(watched - {table.key}) if table.key in watched else frozenset()


def own_bodies(routine: Life) -> set[Body]:
    return {step.body for step in routine.steps if step.body and step.body.routine is routine}


def is_spared(life: Life, spared: frozenset[AssetName]) -> bool:
    """Whether something is one of the `spared` tables, or a trigger on only those."""
    if not spared:
        return False
    tables = {body.table and body.table.key for body in own_bodies(life)}
    return life.key in spared or (bool(tables) and tables <= spared)
