"""Leaving out the notes below a table, such as its source and footnotes."""

from collections.abc import Iterable, Iterator

from headwater.formats.tables.header import headings, is_blank
from headwater.formats.tables.note_signs import NoteSigns
from headwater.formats.tables.source import Chunk
from headwater.model.syncs.tables import Json, ReadOptions

# More rows than this are not taken for notes, since they are held in memory until the file ends.
_MOST_NOTES = 1000


class Footer:
    """Passes a table's rows on, and holds back the last ones until it is known whether they are notes."""

    def __init__(self, options: ReadOptions, signs: NoteSigns) -> None:
        self._options, self._signs = options, signs
        self.first_line: int | None = None
        """Where the notes start, once all rows are read. None if there are none."""

    def rows_above(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """Yield the chunks without the notes."""
        held = Chunk()
        for chunk in chunks:
            rows, lines = held.rows + chunk.rows, held.lines + chunk.lines
            if (end := self._named_start(rows)) is not None:
                self.first_line = lines[end]
                yield Chunk(rows[:end], lines[:end])
                return
            end = self._start(rows)
            held = Chunk()
            # One empty row of a run is kept, which shows that what follows stands apart.
            for index in range(end, len(rows)):
                if index == end or not (_is_empty(rows[index]) and _is_empty(rows[index - 1])):
                    held.rows.append(rows[index])
                    held.lines.append(lines[index])
            yield Chunk(rows[:end], lines[:end])
        filled = (line for row, line in zip(held.rows, held.lines, strict=True) if not _is_empty(row))
        self.first_line = next(filled, None)

    def _named_start(self, rows: list[list[Json]]) -> int | None:
        if start := (self._options.footer_from or "").strip():
            for index, row in enumerate(rows):
                first = next((cell for cell in row if not is_blank(cell)), None)
                if headings([first])[0].lstrip().startswith(start):
                    return index
        return None

    def _start(self, rows: list[list[Json]]) -> int:
        """Return the index at which the notes start if no more rows come."""
        filled = (index for index in reversed(range(len(rows))) if not _is_empty(rows[index]))
        count = self._options.footer_rows
        if count is not None or self._options.footer_from:
            return min(
                (index for _, index in zip(range(count or 0), filled, strict=False)), default=len(rows)
            )
        start = len(rows)
        for _, index in zip(range(_MOST_NOTES), filled, strict=False):
            if not self._signs.continues_notes(rows[index]):
                break
            if self._signs.starts_notes(rows[index], is_apart=index > 0 and _is_empty(rows[index - 1])):
                start = index
        return start - 1 if start and _is_empty(rows[start - 1]) else start


def _is_empty(row: list[Json]) -> bool:
    return all(map(is_blank, row))
