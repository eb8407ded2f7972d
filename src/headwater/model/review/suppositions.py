"""Turning "what if this column changed?" into the two sides of a review."""

from collections.abc import Sequence
from dataclasses import replace

from headwater.model.catalog.names import AssetName, check_name
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import SchemaField
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Change, ChangeKind

_NEEDED = {
    ChangeKind.RENAME: "the column's new name",
    ChangeKind.RETYPE: "the column's new type",
    ChangeKind.ADD: "the name of the new column",
}
_CHANGED = "\0changed"


def check_supposition(kind: ChangeKind, to: str | None) -> None:
    """Refuse a `to` that is missing, or that the kind of change has no use for."""
    if to is None and kind in _NEEDED:
        raise HeadwaterError(f"{kind} needs `to`. Give {_NEEDED[kind]} there.")
    if to is not None and kind in (ChangeKind.DROP, ChangeKind.ROWS):
        raise HeadwaterError(f"{kind} takes no `to`. Leave it out.")
    if to is not None:
        check_name(to, "value of `to`")


def supposed(
    dataset: AssetName, columns: Sequence[SchemaField], column: str, kind: ChangeKind, to: str | None
) -> tuple[Definition, Definition, Change]:
    """Return a dataset as it is and as it would be after a change to one of its `columns`, and that change."""
    names = [field.name for field in columns]
    if column not in names:
        raise HeadwaterError(
            f"The column {column!r} has been dropped already. Its `impact` shows what reads it."
        )
    if kind in (ChangeKind.RENAME, ChangeKind.ADD) and to in names:
        raise HeadwaterError(f"The dataset has a column {to!r} already. Choose another name.")
    if kind is ChangeKind.REORDER and to is not None and to not in names:
        raise HeadwaterError(
            f"The dataset has no column {to!r}. In `to`, name the one to move this in front of."
        )
    if kind is ChangeKind.REORDER and to == column:
        raise HeadwaterError(
            "A column cannot move in front of itself. In `to`, name another, or leave it out."
        )

    place, new = names.index(column), list(columns)
    old, stamps = columns[place], {}
    change = Change(dataset, column, kind, after=to)
    if kind is ChangeKind.DROP:
        del new[place]
    elif kind is ChangeKind.ADD:
        new.append(SchemaField(to or ""))
        change = Change(dataset, to, kind)
    elif kind is ChangeKind.RENAME:
        new[place] = replace(old, name=to or "")
        stamps, change = {to or "": column}, replace(change, before=column)
    elif kind is ChangeKind.RETYPE:
        new[place] = replace(old, data_type=to)
        # Any type may differ from one that is not known.
        stamps, change = {} if old.data_type else {column: _CHANGED}, replace(change, before=old.data_type)
    elif kind is ChangeKind.REORDER:
        new.insert(len(new) if to is None else names.index(to), replace(old))
        new = [field for field in new if field is not old]
        change = Change(dataset, None, kind, ", ".join(names), ", ".join(field.name for field in new))
    elif kind is ChangeKind.EXPRESSION:
        stamps = {column: _CHANGED}
    else:
        change = Change(dataset, None, kind)
    base = Definition(dataset.name, target=dataset, columns=tuple(columns))
    rows = _CHANGED if kind is ChangeKind.ROWS else ""
    return base, replace(base, columns=tuple(new), column_stamps=stamps, rows_stamp=rows), change
