"""Checks that a dataset's rows fit the object types that read them."""

from collections.abc import Collection, Iterable, Mapping

from headwater.model.cells import ColumnCheck
from headwater.model.errors import DataError
from headwater.model.objects.keys import check_keys
from headwater.model.objects.ontology import ObjectType
from headwater.model.syncs.tables import Batch, PropertyType, ReadOptions, Spelling


class RowChecks:
    """Checks the batches of one sync against the object types that read the dataset.

    Pass every batch to `add`. If `finish` then returns, each value and key can be read from the rows.
    """

    def __init__(
        self,
        dataset_id: int,
        object_types: Iterable[ObjectType],
        options: ReadOptions,
        settled: Mapping[str, Spelling],
    ) -> None:
        """`settled` has the spelling of each column in the stored rows that the sync keeps."""
        typed: dict[tuple[str, PropertyType], None] = {}
        self._keys: dict[tuple[tuple[str, ...], PropertyType], None] = {}
        for object_type in object_types:
            for projection in object_type.projections:
                if projection.dataset_id != dataset_id:
                    continue
                self._keys[projection.key_columns, object_type.primary_key.data_type] = None
                for name, column in projection.columns.items():
                    typed[column, object_type.properties[name].data_type] = None
                if projection.time_column:
                    typed[projection.time_column, PropertyType.TIMESTAMP] = None
                for link in object_type.link_types:
                    if link.projection_id == projection.id:
                        self._keys[link.columns, link.target_key_type] = None
        self.columns = list(
            dict.fromkeys(
                [*(name for names, _ in self._keys for name in names), *(name for name, _ in typed)]
            )
        )
        """The names of all the columns that the object types read."""
        self.demands = frozenset(self._keys), frozenset(typed)
        """The keys and typed columns that are checked. Rows that pass also pass other checks with equal demands."""
        self._settled = settled
        given = options.spelling
        self._checks = [
            (column, ColumnCheck(column, data_type, _either(settled.get(column, given), given)))
            for column, data_type in typed
        ]
        self._key_marks = {
            names[0]: _either(settled.get(names[0], given), given).missing
            for names, key_type in self._keys
            if key_type is PropertyType.INTEGER
        }

    def add(self, batch: Batch, checked_key: tuple[str, ...] = ()) -> None:
        """Check a batch. `checked_key` names the columns that the caller has already checked as a text key."""
        for columns, key_type in self._keys:
            if (columns, key_type) != (checked_key, PropertyType.TEXT):
                check_keys(batch, columns, key_type, self._key_marks.get(columns[0], ()))
        for _, check in self._checks:
            check.add(batch)

    def finish(self) -> dict[str, Spelling]:
        """Complete the checks after the last batch, and return the spelling of each column."""
        spellings = dict(self._settled)
        for column, check in self._checks:
            spellings[column] = _either(check.finish(), spellings.get(column, Spelling()))
        for column, marks in self._key_marks.items():
            if marks:
                spellings[column] = _either(spellings.get(column, Spelling()), Spelling(missing=marks))
        return spellings


def require_same_spelling(options: ReadOptions, settled: Mapping[str, Spelling], read: Iterable[str]) -> None:
    """Refuse a `dates` or `decimal` setting that contradicts the stored rows, since a column has one spelling."""
    for column in read:
        stored = settled.get(column, Spelling())
        for setting, was, now in (
            ("dates", stored.dates, options.dates),
            ("decimal", stored.decimal, options.decimal),
        ):
            if was and now and was != now:
                raise DataError(
                    f"The stored rows of column {column!r} were read in another way than `read: {{{setting}}}` "
                    "now says. Sync a snapshot first, or change the setting back."
                )


def _either(first: Spelling, second: Spelling) -> Spelling:
    missing = tuple(dict.fromkeys([*first.missing, *second.missing]))
    return Spelling(first.decimal or second.decimal, first.dates or second.dates, missing)


def require_columns(
    needed: Iterable[str], present: Collection[str], why: str, fix: str, *, restoring: bool = False
) -> None:
    """Raise a DataError if a needed column is not present. `why` and `fix` complete its message."""
    # The present names go in `cell`, not in the stored message: in a file without a header they are cell values.
    if missing := next((column for column in needed if column not in present), None):
        mend = "Choose a version that has it" if restoring else "Add it"
        raise DataError(
            f"The rows have no column {missing!r}, {why}. {mend}, or {fix}.", cell=", ".join(present)[:200]
        )
