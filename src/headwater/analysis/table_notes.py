"""What later statements need to know of a table besides its columns. It lasts for one import.

A note has the form of a list of columns, so that it can stand in the index of names under a kind of its own.
"""

from collections.abc import Callable, Iterator

from headwater.analysis import effects as do
from headwater.analysis.binding.values import Place
from headwater.model.lineage.reports import SchemaField

KEYS = "primary key"
"""The columns of the primary key."""
FORMULAS = "formulas"
"""The generated columns, each with its formula in place of a type."""
FOLLOWERS = "followers"
"""The tables whose columns follow this one's, each with its `Sharing` in place of a type."""

Note = tuple[SchemaField, ...]


def changed_notes(
    effect: do.Effect, noted: Callable[[str, Place], Note]
) -> Iterator[tuple[str, Place, Note]]:
    """Yield the kind, the table and the new content of each note that an effect changes."""
    match effect:
        case do.PrimaryKey(place, columns):
            yield KEYS, place, tuple(map(SchemaField, columns))
        case do.Generate(place, column, formula):
            yield FORMULAS, place, _with(noted(FORMULAS, place), column, formula)
        case do.Follow(follower, leader, how):
            yield FOLLOWERS, leader, _with(noted(FOLLOWERS, leader), follower.name, how)
        case do.Reshape(place, _, renamed) if renamed and (key := noted(KEYS, place)):
            kept = (dict(renamed).get(column.name, column.name) for column in key)
            yield KEYS, place, tuple(SchemaField(name) for name in kept if name)
        case do.Define(place):
            yield from ((kind, place, ()) for kind in (KEYS, FORMULAS) if noted(kind, place))
        case do.Rename(old, new):
            for kind in (KEYS, FORMULAS, FOLLOWERS):
                if note := noted(kind, old):
                    yield kind, old, ()
                    yield kind, new, note


def _with(note: Note, name: str, text: str | None) -> Note:
    others = tuple(item for item in note if item.name != name)
    return (*others, SchemaField(name, text)) if text else others
