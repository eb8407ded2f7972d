"""What may hide in text that was not analysed: a statement that failed, one that was skipped, and strings."""

import re
from collections.abc import Iterator

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import ALL, Place, PlaceKind, Ref, matching
from headwater.analysis.completeness.written_names import (
    names_in_strings,
    spellings,
    strings,
    written_names,
)
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow

_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "(")
_WRITING = frozenset({"INTO", "INSERT", "UPDATE", "MERGE", "CREATE"})
_CHANGED_ROWS = ("new", "old", "inserted", "deleted", "tg_table_name", "tg_relname", "tg_relid")
_OPENS_STATEMENT = re.compile(
    r"(?i)(create|insert\s+(into|overwrite)|merge\s+into|delete\s+from|update\s+\S+\s+set|select\b(?!\s*(,|on\b|\()))\s"
)
_BUILT = (
    "SQL or other code that is put together at run time may use this name. "
    "Write the SQL out, or add its edges by hand."
)
# In a failed statement with more strings than this, they are data rather than names or SQL.
_MAX_STRINGS = 1000


def account_for_failure(cursor: Cursor, shift: int, message: str, binder: Binder) -> None:
    """Add a blind spot for every name in a statement that could not be analysed.

    The tables that are kept as inputs of its target need none, since that step's columns count as unknown.
    """
    writes = [effect for effect in binder.effects if isinstance(effect, do.Write) and effect.place]
    # What goes into a variable or a temporary table shows only if something reads that.
    passing = (PlaceKind.VARIABLE, PlaceKind.TEMPORARY)
    covered = {ref.place for w in writes if w.place and w.place.kind not in passing for ref in w.rows}
    if cursor.tokens and cursor.tokens[0].key in ("CREATE", "INSERT"):
        covered.update(write.place for write in writes if write.place)
    texts = strings(cursor)
    if len(texts) > _MAX_STRINGS and cursor.find("VALUES") is not None:
        texts = []
    names = []
    refs: set[Ref] = set()
    for name in (*written_names(cursor, shift), *names_in_strings(texts, binder.rules, binder.at)):
        known = binder.ask(binder.names.known, name.parts)
        if not any(bound.place in covered for bound in known):
            temporary = [bound.place for bound in known if bound.place.kind is PlaceKind.TEMPORARY]
            refs.update(Ref(place, ALL, Flow.UNSPECIFIED) for place in temporary)
            names.append(name)
        # What a variable holds may go wherever the statement writes, as after USING.
        if variable := binder.ask(binder.names.variable, name.parts[0]):
            refs.add(Ref(variable.place, name.parts[1] if name.parts[1:] else ALL, Flow.UNSPECIFIED))
        refs.update(_changed_rows(name.parts, binder))
    plain = {place.name.lower() for place in covered}
    keys = [token.key for token in cursor.tokens]
    only_reads = bool(keys) and keys[0] in _QUERY_STARTS and _WRITING.isdisjoint(keys)
    read = spellings(name for name in names if name.is_read) - spellings(n for n in names if n.is_written)
    mentioned = spellings(names) - plain
    written = frozenset() if writes or only_reads else mentioned - read
    if binder.dynamic:
        written = spellings(name for name in names if name.is_written)
    binder.unaccounted.append(do.Unaccounted(message, binder.at, frozenset(refs), mentioned, written))


def _changed_rows(parts: do.Parts, binder: Binder) -> Iterator[Ref]:
    """Yield what a name stands for in a trigger, if it is that of its table, its rows or one of their columns."""
    if parts[0].casefold() in (*_CHANGED_ROWS, *binder.ask(binder.names.transition_tables)):
        for table in binder.ask(binder.names.watched):
            named = matching(parts[1], relation_of(table).columns) if parts[1:] else ()
            yield Ref(table.place, named[0].name if named else ALL, Flow.UNSPECIFIED)


def quoted_names(cursor: Cursor, binder: Binder) -> do.Unaccounted | None:
    """Return the names within a statement's strings, or None if there are none."""
    names = list(names_in_strings(strings(cursor), binder.rules, binder.at))
    written = spellings(name for name in names if name.is_written)
    return do.Unaccounted(_BUILT, binder.at, names=spellings(names), written=written) if names else None


def may_run_text(text: str) -> bool:
    """Whether text that is in no statement holds an EXECUTE, which may run any string near it."""
    return bool(re.search(r"(?i)\bEXEC(UTE)?\s+(?!AS\b)\S", text))


def account_for_skipped(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Check a statement that is known to move no data.

    It must not have swallowed the next statement. Within a routine, what it names has to exist when that runs.
    """
    cursor = cursor.part(0)
    if cursor.peek() not in ("EXPLAIN", "DESCRIBE", "DESC") and not binder.ask(binder.names.body):
        for index in cursor.outermost():
            start, before = cursor.tokens[index].start, cursor.tokens[index - 1]
            new_line = index and "\n" in cursor.text[before.end : start]
            if new_line and before.key not in (",", "AS", "GRANT", "REVOKE") and _opens(cursor.part(index)):
                at = (shift + start, binder.at[1])
                message = (
                    "This statement was read as part of the one above it. End that one with a semicolon."
                )
                binder.fault(message, at)
                account_for_failure(cursor.part(index), shift, message, binder)
                return
    if binder.ask(binder.names.body) and cursor.peek() != "DROP":
        names = list(written_names(cursor, shift))
        words = {name.parts[-1].casefold() for name in names}
        for name in names:
            for bound in () if name.is_sql_word else binder.ask(binder.names.known, name.parts):
                listed = [column.name for column in bound.columns or () if column.name.casefold() in words]
                binder.changed.update(
                    Ref(bound.place, column, Flow.UNSPECIFIED) for column in (None, *listed)
                )


def _opens(cursor: Cursor) -> bool:
    """Whether a statement that defines or moves data starts at the cursor."""
    if cursor.peek() == "CREATE":
        return any(
            cursor.peek(ahead) in ("TABLE", "VIEW", "PROCEDURE", "FUNCTION") for ahead in range(1, 5)
        ) and (cursor.find("AS", "(") is not None)
    return bool(_OPENS_STATEMENT.match(cursor.rest()[:500]))


def note_changed_tables(binder: Binder) -> None:
    """Note the stored tables that a routine empties or writes, since it fails without them."""
    emptied = [effect.place for effect in binder.effects if isinstance(effect, do.Empty | do.Write)]
    for bound, role in binder.tables.items():
        if role is Role.TARGET and bound.place in emptied:
            binder.changed.add(Ref(bound.place, None, Flow.UNSPECIFIED))
            if bound.columns is None and binder.ask(binder.names.body):
                _doubt_longer_names(bound.place, binder)


def _doubt_longer_names(target: Place, binder: Binder) -> None:
    """Add a blind spot on the tables that a routine's undefined target may turn out to be when it runs."""
    if longer := binder.ask(binder.names.longer, target):
        message = f"The name {target.name} could mean {longer[0].name}. Write the one you mean in full."
        refs = frozenset(Ref(place, ALL, Flow.UNSPECIFIED) for place in longer)
        written = frozenset(place.name.lower() for place in longer)
        binder.unaccounted.append(do.Unaccounted(message, binder.at, refs, written=written))
