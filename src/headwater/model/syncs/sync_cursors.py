"""Sync cursors, with which a sync reads only the rows that its source gained since the last sync."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from headwater.model.errors import DataError
from headwater.model.syncs.tables import Cells

_FINGERPRINT_BYTES = 12


@dataclass(frozen=True, slots=True)
class SyncCursor:
    """Where a sync with a cursor column stopped."""

    source: str
    """A digest of the dataset's `table` and `cursor` settings. The sync cursor is valid only for those."""
    mark: str | None
    """The next sync reads from this cursor value on, inclusive."""
    columns: tuple[str, ...]
    """The columns that the fingerprints in `seen` cover."""
    seen: bytes
    """A fingerprint of each row that the next sync will meet again."""

    def without(self, rows: Sequence[Cells]) -> "SyncCursor | None":
        """The cursor without the fingerprints of these rows, or None if its mark is one of their cells."""
        if any(str(cell) == self.mark for row in rows for cell in row.values()):
            return None
        gone = {_fingerprint(row, self.columns) for row in rows}
        seen = (
            self.seen[at : at + _FINGERPRINT_BYTES] for at in range(0, len(self.seen), _FINGERPRINT_BYTES)
        )
        return replace(self, seen=b"".join(found for found in seen if found not in gone))


class IncrementalRead:
    """Decides which of a source's rows are new to one sync, and builds the cursor for the next sync.

    Rows at the last cursor's mark are read again, since more with that value may have come. Fingerprints tell
    the new ones from the old.
    """

    def __init__(
        self, column: str, overlap: float, before: SyncCursor | None, key: Sequence[str], *, appending: bool
    ) -> None:
        self.column, self.overlap = column, overlap
        self.mark: str | None = None
        self._before, self._appending = before, appending
        # An update must notice any changed cell. An append only asks whether it has the row.
        self._columns = tuple(key) if appending else ()
        self._known: Counter[bytes] = Counter()
        self._seen = bytearray()

    def begin(self, columns: Sequence[str]) -> str | None:
        """Return the cursor value to read from, given the source's columns, or None to read all rows."""
        self._columns = self._columns or tuple(columns)
        before = self._before
        if before is None or (not self._appending and before.columns != self._columns):
            # An update reads everything again to fill a new column.
            return None
        if lost := [name for name in before.columns if name not in columns]:
            raise DataError(
                f"The source no longer has the column {lost[0]!r}, so its new rows cannot be told from "
                "the old. Sync it once with `--type snapshot`."
            )
        seen = before.seen
        self._known.update(
            seen[at : at + _FINGERPRINT_BYTES] for at in range(0, len(seen), _FINGERPRINT_BYTES)
        )
        return before.mark

    def is_new(self, row: Cells, *, recent: bool) -> bool:
        """Whether the last sync did not see this row. `recent` says that the next sync will meet it again."""
        if recent:
            self._seen += _fingerprint(row, self._columns)
        if self._before and self._known:
            fingerprint = _fingerprint(row, self._before.columns)
            # Counted, because a table without a key may gain a row that equals an old one.
            if self._known[fingerprint]:
                self._known[fingerprint] -= 1
                return False
        return True

    def next_cursor(self, source: str) -> SyncCursor:
        """The cursor to store once all rows are read. `source` becomes its `source` digest."""
        return SyncCursor(source, self.mark, self._columns, bytes(self._seen))


def _fingerprint(row: Cells, columns: Sequence[str]) -> bytes:
    text = json.dumps([row.get(name) for name in columns])
    return hashlib.blake2b(text.encode(), digest_size=_FINGERPRINT_BYTES).digest()
