"""Finds the columns that a table's definition uses as well as defines, as the formula of another column does."""

from collections.abc import Iterator, Sequence

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.values import PlaceKind, Ref
from headwater.analysis.completeness.written_names import WrittenName
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import DatasetType, Flow

_QUERY_WORDS = frozenset({"SELECT", "WITH", "FROM", "VALUES"})


def columns_in_own_definition(
    cursor: Cursor, names: Sequence[WrittenName], shift: int, binder: Binder
) -> Iterator[tuple[WrittenName, Ref]]:
    """Yield each use of a column within the list that defines it, if nothing in the analysis reads or explains it."""
    defined = [
        effect
        for effect in binder.effects
        if isinstance(effect, do.Define | do.Reshape) and effect.place.kind is PlaceKind.DATASET
    ]
    if not defined or getattr(defined[0], "dataset_type", None) is DatasetType.VIEW:
        return
    table = defined[0]
    columns = {column.name.casefold(): column.name for column in table.columns or ()}
    spelled = {column.name for column in table.columns or ()}
    explained = binder.labels | _used_words(binder)
    # CREATE lists its columns in parentheses. ALTER has them at the top, and what uses a column within.
    seen = set(spelled) if isinstance(table, do.Reshape) else set()
    listed = _first_parentheses(cursor, shift)
    for name in (name for name in names if not name.is_sql_word):
        word = name.parts[-1].casefold()
        if word in columns and name.at[0] in listed and name.after != "(" and not name.stands_as_table:
            column = name.parts[-1] if name.parts[-1] in spelled else columns[word]
            if column in seen and word not in explained and name.before != "AFTER":
                yield name, Ref(table.place, column, Flow.UNSPECIFIED)
            seen.add(column)


def _first_parentheses(cursor: Cursor, shift: int) -> range:
    """Return the positions in the script that a statement's first parentheses enclose, unless a query has begun."""
    opening = cursor.part(0).find("(")
    if opening is not None and not _QUERY_WORDS.isdisjoint(
        token.key for token in cursor.tokens[: opening + 3]
    ):
        return range(0)
    group = None if opening is None else cursor.part(opening).group()
    return (
        range(shift + group.tokens[0].start, shift + group.tokens[-1].end)
        if group and group.tokens
        else range(0)
    )


def _used_words(binder: Binder) -> set[str]:
    refs = binder.named | binder.changed
    words: set[str | None] = set()
    for effect in binder.effects:
        match effect:
            case do.Write(_, columns, rows):
                refs = refs.union(rows, *(column.refs for column in columns))
            case do.Refer(_, named):
                refs = refs | named
            case do.Reshape(_, _, renamed):
                words.update(name for pair in renamed for name in pair)
    return {word.casefold() for word in words.union(ref.column for ref in refs) if word}
