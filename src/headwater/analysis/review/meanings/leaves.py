"""The meanings of the stored columns that the binder found something to read."""

from collections.abc import Callable, Iterable

from headwater.analysis.binding.values import ALL, ANY, Place, PlaceKind, Ref
from headwater.analysis.review.meanings.shapes import Shape, Term


def leaves(refs: Iterable[Ref], table: Callable[[Place], Shape]) -> list[str]:
    """Return the meanings of the columns that are read, and of the rows of their tables, in a fixed order."""
    found = set()
    for place, column in {ref[:2] for ref in refs if ref.place.kind is not PlaceKind.UNTRACED}:
        shape = table(place)
        found.add(shape.rows)
        if column in (ANY, ALL) or place.kind is PlaceKind.VARIABLE:
            found.add(shape.whole)
        elif column:
            found.update(term.meaning for term in shape.find(column) or [Term(column, f"no {column}")])
    return sorted(found)
