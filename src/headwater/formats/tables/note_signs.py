"""Telling the notes below a table from its rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from headwater.formats.tables.header import headings
from headwater.model.cells.conversion import is_missing
from headwater.model.syncs.tables import Json

_LONGEST_NOTE = 20_000
_SAMPLE_CELLS = 10_000
_LETTER = r"[^\W\d_]"
_WORD = re.compile(rf"{_LETTER}{{2}}")
_IDEOGRAPHS = re.compile(r"[\u3040-\u9fff]{6}")
_RULE = re.compile(r"[-_=*~—─]{3,}")
_LABELS = (
    r"(?:data |daten)?(?:sources?|quellen?)|(?:foot)?notes?|nb|legend|symbols?|(?:last )?updated?|as of|"
    r"(?:generated|exported|extracted|downloaded|retrieved|printed)(?: on| at| by| from)?|"
    r"stand|hinweise?|anmerkung(?:en)?|fußnoten?|fuentes?|notas?|font[ei]s?|bron(?:nen)?|källa|kilde|"
    r"lähde|źródło|zdroj|champ|lecture|источник|примечани[ея]|注|備考|資料|出典|(?:资料|数据)?来源"
)
_LABEL = re.compile(
    rf"(?:{_LABELS})(?:\(s\))?(?: ?\d\d?)?\s?[:：]|©|copyright\b|"
    r"\(?\d+ (?:rows?|records?)(?: \w+)?[).]?$|end of (?:report|file|data|table)\W*$",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    rf"(?:[*†‡※#]+|[-–] |(?:https?:)?//|[¹²³⁴-⁹]+|\(?(?:\d\d?|[a-z])\)|\[(?:note )?\w\w?\]|\d\d?/ |\D{{1,3}}(?:  | = ))"
    rf"\s*\W?(?:\d+\W* )?{_LETTER}"
)
_ANY_LABEL = re.compile(rf"{_LETTER}[^:]{{0,40}}:(?:\s|$)")
# An export that broke off may end with a message, and its rows are then not all there.
_FAILURE = re.compile(
    r"^\W*(?:\w*error|\w*exception|fatal|traceback|ora-\d|msg \d+, level)|"
    r"\b(?:truncated|timed out|limit (?:exceeded|reached))\b",
    re.IGNORECASE,
)


class _Kind(Enum):
    VALUE = auto()
    """A number, a date or a sign: no word."""
    NAME = auto()
    """One or two words."""
    PROSE = auto()


def _kind(text: str) -> _Kind:
    if not _WORD.search(text) or is_missing(text):
        return _Kind.VALUE
    return _Kind.PROSE if _count_words(text) > 2 or _IDEOGRAPHS.search(text) else _Kind.NAME


def _count_words(text: str) -> int:
    return sum(1 for word in text[:500].split() if _WORD.search(word))


def _filled(row: Sequence[Json]) -> dict[int, str]:
    return {position: text.strip() for position, text in enumerate(headings(row)) if text.strip()}


def _is_marked(text: str) -> bool:
    return bool(_LABEL.match(text) or _FOOTNOTE.match(text))


class NoteSigns:
    """Judges whether a row is a note, by its own look and by how it differs from the table's first rows."""

    def __init__(self, header: Sequence[Json], sample: Sequence[Sequence[Json]], *, is_sheet: bool) -> None:
        self._length, self._is_sheet = len(header), is_sheet
        named = _filled(header)
        cells = list(map(_filled, sample[: max(10, _SAMPLE_CELLS // len(header))]))
        # A sheet's columns need no names.
        self._width = max(map(len, [named, *cells])) if is_sheet else len(named)
        self._last_column = max(named, default=0)
        rows = self._without_likely_notes([row for row in cells if row])
        self._kinds: dict[int, set[_Kind]] = defaultdict(set)
        for row in rows:
            for position, text in row.items():
                self._kinds[position].add(_kind(text))
        self._marked_columns = {min(row) for row in rows if _is_marked(row[min(row)])}
        self._is_list_of_texts = self._width == 1 and self._kinds[self._last_column] != {_Kind.VALUE}
        self._has_lone_cells = any(len(row) == 1 for row in rows)
        self._is_double_spaced = len(cells) > 2 and not cells[0] and not any(map(all, pairwise(cells)))

    def _without_likely_notes(self, rows: list[dict[int, str]]) -> list[dict[int, str]]:
        """Drop the last rows of a sample as long as they could be notes, which say nothing of the columns."""

        def has_values(row: dict[int, str]) -> bool:
            return any(_kind(text) is _Kind.VALUE for text in list(row.values())[self._width > 1 :])

        are_values_usual = any(map(has_values, rows))
        # The first row counts as data if it fills the table, however it looks.
        least = 1 if rows and len(rows[0]) >= self._width else 0
        while len(rows) > least:
            row = rows[-1]
            is_odd = not has_values(row) if are_values_usual else len(row) == 1 < self._width
            if not (is_odd or _LABEL.match(row[min(row)]) or _RULE.fullmatch(row[min(row)])):
                break
            rows.pop()
        return rows

    def continues_notes(self, row: Sequence[Json]) -> bool:
        """Whether a row that is not empty can stand among notes."""
        if self._is_list_of_texts:
            return False
        cells = _filled(row)
        first, *others = cells.values()
        if sum(map(len, cells.values())) > _LONGEST_NOTE or _FAILURE.search(first):
            return False
        if all(map(_RULE.fullmatch, cells.values())):
            return True
        if not others:
            is_text = _kind(first) is not _Kind.VALUE and not self._is_unsplit(first)
            return is_text or _is_marked(first)
        # A note's commas split it into cells, and a footnote's number may have a cell of its own.
        if self._is_split_note(cells, is_apart=True):
            return True
        if any(_kind(text) is _Kind.VALUE for text in others) and not self._is_sentence(first, min(cells)):
            return False
        return any(
            _kind(text) is _Kind.PROSE and self._kinds[position] <= {_Kind.VALUE}
            for position, text in cells.items()
        )

    def starts_notes(self, row: Sequence[Json], *, is_apart: bool) -> bool:
        """Whether a row that can stand among notes is plainly no row of the table, whole or broken.

        `is_apart` says that an empty row stands above it.
        """
        cells = _filled(row)
        column, text = next(iter(cells.items()))
        is_apart &= not self._is_double_spaced
        fits = self._is_sheet or len(row) == self._length
        is_among_values = self._kinds[column] == {_Kind.VALUE}
        if all(map(_RULE.fullmatch, cells.values())):
            return True
        if len(cells) > 1:
            is_note = is_apart and is_among_values and self._is_sentence(text, column)
            return is_note or self._is_split_note(cells, is_apart=is_apart or not fits)
        if _is_marked(text) and column in self._marked_columns:
            return False
        if _LABEL.match(text):
            return True
        # Such a line may be a row with empty cells, or the rest of a text whose line break was not quoted.
        may_be_data = self._has_lone_cells if fits else self._kinds[self._last_column] != {_Kind.VALUE}
        if may_be_data and not is_apart:
            return False
        if _is_marked(text) or self._is_sentence(text, column):
            return True
        is_unlike_column = _Kind.PROSE not in self._kinds[column] and not text[0].isdigit()
        if _ANY_LABEL.match(text):
            return is_apart or is_among_values
        if _kind(text) is _Kind.PROSE:
            return is_unlike_column and (is_among_values or (is_apart and not text.istitle()))
        return is_apart and (bool(_LABEL.match(f"{text}:")) or (is_among_values and is_unlike_column))

    def _is_sentence(self, text: str, column: int) -> bool:
        """Whether the text is longer than a name in this column would be."""
        if _Kind.PROSE not in self._kinds[column]:
            return _count_words(text) > 5 or (
                _count_words(text) > 2 and text[0].isdigit() and text[-1] == "."
            )
        return _count_words(text) > 9

    def _is_split_note(self, cells: dict[int, str], *, is_apart: bool) -> bool:
        """Whether several cells are one note that starts with a label, such as `Source: ONS, 2025`."""
        (column, first), *others = cells.items()
        if not _is_marked(first) or column in self._marked_columns:
            return False
        if _LABEL.match(first) and (is_apart or first.endswith(":") or self._kinds[column] == {_Kind.VALUE}):
            return True
        is_running_text = all(_kind(text) is not _Kind.VALUE for _, text in others)
        return is_running_text and any(self._kinds[position] == {_Kind.VALUE} for position, _ in others)

    def _is_unsplit(self, text: str) -> bool:
        """Whether the text is a whole row that was written with another separator, or inside one pair of quotes."""
        if _is_marked(text):
            return False
        # Running text has a space after its commas and semicolons.
        commas = len(re.findall(r",(?! )", text))
        return bool(re.search(r"[;|](?! |$)|\t", text)) or 0 < self._width - 1 <= commas == text.count(",")
