"""Working out which columns were renamed from a table's columns before and after."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from headwater.model.lineage.reports import SchemaField
from headwater.model.records import Column


def renamed_in_place(before: Sequence[Column], after: Sequence[SchemaField]) -> Iterator[tuple[Column, str]]:
    """Yield (column, new name) for every rename that could have turned `before` into `after`.

    This is for a database that adds columns only at the end. There, only the type distinguishes a new column from a
    renamed one.
    """
    old, new = [column.name for column in before], [field.name for field in after]
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        if change == "replace":
            gone, come = before[start:end], after[new_start:new_end]
            for place, column in enumerate(gone):
                # Columns before it may have been dropped, but none added.
                for field in come[place : place + 1] if len(gone) == len(come) else come[: place + 1]:
                    if end < len(old) or field.data_type == column.data_type:
                        yield column, field.name
