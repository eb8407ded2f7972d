"""Finding which of a table's first rows holds the column names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from headwater.formats.tables.columns import fold
from headwater.model.cells.conversion import text_of
from headwater.model.syncs.tables import Json

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 50

_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ].*)?")
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,]*")


def is_blank(cell: Json) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def headings(row: Sequence[Json]) -> list[str]:
    """Return a row's cells as text."""
    return ["" if cell is None else text_of(cell) for cell in row]


def count_matches(row: Sequence[Json], expected: Sequence[str]) -> int:
    """Count the `expected` column names that occur in the row, ignoring letter case and spacing."""
    if not expected:
        return 0
    return len({fold(text[:500]) for text in headings(row)} & set(map(fold, expected)))


@dataclass(frozen=True, slots=True)
class _Row:
    """The traits of a row that show whether it is a title, a header or data."""

    index: int
    length: int
    kinds: dict[int, str]
    """The kind of each filled cell, by position: word, number or date."""
    is_note: bool
    """Whether the row starts as a comment or a `Label:` does."""

    @property
    def is_words(self) -> bool:
        return set(self.kinds.values()) == {"word"}


def _kind(text: str) -> str:
    if _DATE.fullmatch(text):
        return "date"
    return "number" if _NUMBER.fullmatch(text) and not _YEAR.fullmatch(text) else "word"


def _describe(index: int, row: Sequence[Json]) -> _Row:
    texts = {position: text.strip() for position, text in enumerate(headings(row)) if text.strip()}
    first = next(iter(texts.values()), "")
    is_note = first.startswith(("# ", "//")) or first.endswith(":")
    return _Row(index, len(row), {position: _kind(text) for position, text in texts.items()}, is_note)


def find_header(rows: Sequence[Sequence[Json]], expected: Sequence[str]) -> int | None:
    """Return the index of the header among a table's first rows, or None if all are empty."""
    filled = [found for index, row in enumerate(rows) if (found := _describe(index, row)).kinds]
    if not filled:
        return None
    guess = _guess_by_shape(filled)
    matches = {row.index: count_matches(rows[row.index], expected) for row in filled[:_MAX_TITLE_ROWS]}
    best = max(filled[:_MAX_TITLE_ROWS], key=lambda row: matches[row.index])
    # One word may be a value that happens to equal a column's name.
    convincing = matches[best.index] > 1 or best.index < guess.index or len(guess.kinds) == 1
    return best.index if convincing and matches[best.index] > matches[guess.index] else guess.index


def _guess_by_shape(rows: list[_Row]) -> _Row:
    """Guess the header from the rows' shapes alone.

    It is the first row, unless there is evidence that this is a title: skipping a real header would lose a row.
    """
    first = rows[0]
    table = [row for row in rows if not row.is_note] or rows
    # Notes below a short table can outnumber its rows.
    wide = [position for position, row in enumerate(table) if len(row.kinds) > 1]
    if len(wide) > 2:
        table = table[: wide[-1] + 1]
    counts = Counter(len(row.kinds) for row in table[len(table) // 2 :])
    usual = max(counts, key=lambda count: (counts[count], count))
    for position, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        if row.is_note or len(row.kinds) < usual:
            continue
        is_wider = all(len(above.kinds) < len(row.kinds) or above.is_note for above in rows[:position])
        if position and is_wider and _is_header(row, rows[:position], rows[position + 1 :]):
            return row
        # A lone cell may be the title of a table that has one row, or mostly empty cells.
        if len(row.kinds) > 1 or position > 3:
            break
    return first


def _is_header(row: _Row, above: list[_Row], below: list[_Row]) -> bool:
    if row.kinds[min(row.kinds)] != "word":
        return False
    # A header whose first cell alone is blank comes from a data frame's index.
    if set(row.kinds) - set(above[0].kinds) == {min(row.kinds)} and not above[0].is_note:
        return False
    heads_values = row.is_words and any(
        column and "word" not in column
        for column in (
            {data.kinds[position] for data in below if position in data.kinds} for position in row.kinds
        )
    )
    is_set_apart = row.index > above[-1].index + 1
    if all(title.is_note or len(title.kinds) == 1 for title in above):
        is_comment = above[-1].is_note and len(above[-1].kinds) < len(row.kinds)
        is_wide = row.is_words and len(row.kinds) > 2
        return heads_values or is_set_apart or is_wide or (is_comment and row.is_words)
    return heads_values or (is_set_apart and row.is_words and max(above[0].kinds) < max(row.kinds))


def looks_like_data(header: Sequence[Json], below: Sequence[Sequence[Json]]) -> bool:
    """Whether the would-be header has numbers or dates just where the next row has them."""
    row = _describe(0, header)
    following = next((found for cells in below if (found := _describe(0, cells)).kinds), None)
    if row.is_words or not following:
        return False
    values = [position for position, kind in row.kinds.items() if kind != "word"]
    return all(following.kinds.get(position) == row.kinds[position] for position in values)
