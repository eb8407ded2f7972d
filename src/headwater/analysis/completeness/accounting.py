"""Accounts for every name in a statement that was analysed.

A name of a known dataset, or of a column of a table that the statement reads, must have become an edge, a reference or
a definition, or be shown to be something else. The check starts from the tokens, so it also finds what the parser or
the binder passed over without knowing it.
"""

from collections.abc import Iterator
from itertools import chain

from sqlglot import exp

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, relation_of
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.values import ALL, Offsets, PlaceKind, Ref, Refs, matching
from headwater.analysis.completeness.arguments import names_in_arguments
from headwater.analysis.completeness.own_columns import columns_in_own_definition
from headwater.analysis.completeness.row_types import doubt_transition_tables, note_cast_fields
from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.completeness.syntax_trees import tree_names
from headwater.analysis.completeness.written_names import (
    WrittenName,
    spellings,
    written_names,
)
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow

_MESSAGE = (
    "Headwater did not understand how this statement uses {}. "
    "Check the dialect, write it more plainly, or add its edges by hand."
)


def account_for_names(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Add to the binder what the statement names and its analysis has no account of."""
    names = list(written_names(cursor, shift))
    note_cast_fields(cursor, names, shift, binder)
    doubt_transition_tables(names, binder)
    check = _Check(cursor, names, shift, binder)
    left: dict[str, do.Unaccounted] = {}
    for found in chain(
        check.in_trees(), check.in_tokens(), check.in_arguments(), check.in_calls(), check.in_definition()
    ):
        left.setdefault(found.message.casefold(), found)
    binder.unaccounted += left.values()


class _Check:
    def __init__(self, cursor: Cursor, names: list[WrittenName], shift: int, binder: Binder) -> None:
        self._cursor, self._shift, self._binder = cursor, shift, binder
        self._trees = tree_names(binder.trees)
        self._names = names
        self._places = {bound.place for bound in binder.tables}
        self._sql_words = sql_words(binder.rules)
        # A statement without a query only defines or alters its target, and reads none of its columns.
        self._read = [
            bound
            for bound, role in binder.tables.items()
            if role is Role.INPUT or (binder.trees and role is Role.TARGET)
        ]
        self._columns: dict[str, set[Ref]] = {}
        for bound in (*self._read, *binder.ask(binder.names.watched)):
            for column in bound.columns or ():
                ref = Ref(bound.place, column.name, Flow.UNSPECIFIED)
                self._columns.setdefault(column.name.casefold(), set()).add(ref)
        self._named = {ref.column.casefold() for ref in binder.named if ref.column}
        self._explained = self._trees.labels | binder.labels | _accounted_words(binder)

    def in_trees(self) -> Iterator[do.Unaccounted]:
        """Yield what the parser took for a table, a column or a star, and binding never reached."""
        binder = self._binder
        for table in self._trees.unbound_tables:
            parts = tuple(part.name for part in table.parts)
            own = binder.rules.fold_table(
                [(part.name, bool(part.args.get("quoted"))) for part in table.parts]
            )
            known = binder.ask(binder.names.known, own)
            if not any(bound.place in self._places for bound in known) and not self._is_alias(table):
                yield self._left(parts, _whole(known), frozenset({".".join(parts).lower()}))
        for node in self._trees.unbound_columns:
            parts = tuple(part.name for part in node.parts) if isinstance(node, exp.Column) else (node.name,)
            if (
                len(parts) > 1
                or parts[0].upper() not in self._sql_words
                or parts[0].casefold() in self._columns
            ):
                unknown = [b for b in self._read if b.columns is None and isinstance(node, exp.Column)]
                guessed = {Ref(bound.place, binder.name(node), Flow.UNSPECIFIED) for bound in unknown}
                if refs := self._field(parts) or self._columns_called(parts[-1]) | guessed:
                    yield self._left(parts, frozenset(refs))
        for word in sorted(self._trees.unbound_members & self._columns.keys() - self._named):
            yield self._left((word,), frozenset(self._columns[word]))
        if self._trees.unbound_stars and self._read:
            yield self._left(("*",), _whole(tuple(self._read)))

    def _columns_called(self, name: str) -> set[Ref]:
        """Return the columns of this name in the tables that are read, or else in any older one that is named."""
        defined = {effect.place for effect in self._binder.effects if isinstance(effect, do.Define)}
        return self._columns.get(name.casefold()) or {
            Ref(bound.place, column.name, Flow.UNSPECIFIED)
            for bound in self._binder.tables
            if bound.place not in defined
            for column in matching(name, relation_of(bound).columns)
        }

    def in_calls(self) -> Iterator[do.Unaccounted]:
        """Yield the calls of known routines that binding did not follow. They may write whatever they are given."""
        binder = self._binder
        for name in self._names:
            if (
                name.after == "("
                and name.parts[-1].casefold() in self._trees.functions
                and not name.is_written
            ):
                callee = binder.ask(binder.names.callee, name.parts, binder.late)
                is_missed = callee.overloads and callee.place not in binder.followed
                if is_missed and not binder.ask(binder.names.variable, name.parts[0]):
                    given = frozenset(ref for ref in binder.named if ref.column)
                    yield self._left(name.parts, given, at=name.at)

    def in_definition(self) -> Iterator[do.Unaccounted]:
        """Yield the columns that the definition of their own table uses, to no effect."""
        for name, ref in columns_in_own_definition(self._cursor, self._names, self._shift, self._binder):
            yield self._left(name.parts, frozenset({ref}), at=name.at)

    def _is_alias(self, table: exp.Table) -> bool:
        """Whether a table's name is that of a CTE, or of an alias other than its own."""
        name = table.name.casefold()
        return not table.db and name in self._trees.labels and name != table.alias.casefold()

    def in_tokens(self) -> Iterator[do.Unaccounted]:
        """Yield the names of known tables and columns that nothing explains."""
        binder, bound_words = self._binder, self._trees.bound
        for name in self._names:
            if name.parts in binder.table_names and name.stands_as_table:
                continue
            if name.after == "*" and any(
                table[-len(name.parts) :] == name.parts for table in binder.table_names
            ):
                # `orders.*` means the statement's own `shop.orders`, whatever else has that name.
                continue
            if len(name.parts) > 1:
                binder.note_field(*name.parts[:2])
            is_method = name.after == "(" and name.parts[0].startswith("@") and len(name.parts) > 1
            if is_method or (not name.stands_as_table and (name.is_sql_word or name.after == "(")):
                continue
            if name.after in (":=", "=") and len(name.parts) > 1 and not binder.trees and not binder.effects:
                # The left side of an assignment, whose own piece has the write.
                continue
            words = [part.casefold() for part in name.parts]
            # After a fault, a word that binding looked up may not have been found.
            explained = words[-1] in self._explained or (words[-1] in bound_words and not binder.has_faults)
            # Only a table can stand here, whatever else has its name.
            explained &= name.before != "REFERENCES" and not (
                name.is_read and not binder.trees and not name.is_sql_word
            )
            if binder.trees and name.before == ":" and words[0] in ("new", "old") and len(words) == 2:
                yield from self._trigger_column(name)
            if explained or (len(words) == 1 and binder.ask(binder.names.variable, words[0])):
                continue
            length, known = self._table_in(name)
            if known and name.after == "%":
                # `orders.total%TYPE` takes a type, and no value.
                column = name.parts[length] if length < len(words) else None
                binder.named.update(Ref(bound.place, column, Flow.UNSPECIFIED, name.at) for bound in known)
            elif known and not any(bound.place in self._places for bound in known):
                if length == len(words) or words[length - 1] not in self._explained:
                    yield self._left(name.parts[:length], _whole(known), at=name.at)
            elif not (known and length == len(words)) and words[-1] not in bound_words:
                refs = self._field(name.parts) or self._columns.get(words[-1])
                if refs:
                    yield self._left(name.parts, frozenset(refs), at=name.at)

    def _trigger_column(self, name: WrittenName) -> Iterator[do.Unaccounted]:
        """Yield `:new.total` if it was taken for a mere placeholder."""
        word = name.parts[1].casefold()
        if word in self._columns and word not in self._named:
            yield self._left(name.parts, frozenset(self._columns[word]), at=name.at)

    def _table_in(self, name: WrittenName) -> tuple[int, tuple[Bound, ...]]:
        """Return how many parts of a name make that of a known table, and the tables that they could mean."""
        for prefix in name.prefixes():
            known = self._binder.ask(self._binder.names.known, prefix)
            # In `shop.money`, `shop` is a schema unless the table of that name has such a column.
            for word in name.parts[len(prefix) :][:1]:
                known = tuple(b for b in known if b.columns is None or matching(word, relation_of(b).columns))
            if known:
                return len(prefix), known
        return 0, ()

    def _field(self, parts: do.Parts) -> Refs:
        """Return the read that `record.field` stands for, if the name starts with a variable."""
        variable = self._binder.ask(self._binder.names.variable, parts[0]) if len(parts) > 1 else None
        return frozenset({Ref(variable.place, parts[1], Flow.IDENTITY)}) if variable else frozenset()

    def in_arguments(self) -> Iterator[do.Unaccounted]:
        """Yield the names in strings that hand SQL, or a known table's name, to a routine."""
        binder = self._binder
        for name, in_sql in names_in_arguments(self._cursor, self._shift):
            if any(name.at[0] <= start < name.at[1] for start, _ in binder.strings_read):
                continue
            known = binder.ask(binder.names.known, name.parts)
            later = spellings([name] if name.stands_as_table else [])
            if (known or later) and (in_sql or not any(bound.place in self._places for bound in known)):
                left = self._left(name.parts, _whole(known), later, name.at)
                yield left._replace(written=later) if name.is_written else left
            elif not known:
                binder.unmatched.append(self._left(name.parts, frozenset(), spellings([name]), name.at))

    def _left(
        self, parts: do.Parts, refs: Refs, names: frozenset[str] = frozenset(), at: Offsets | None = None
    ) -> do.Unaccounted:
        word = parts[-1].casefold()
        at = at or next((n.at for n in self._names if n.parts[-1].casefold() == word), self._binder.at)
        return do.Unaccounted(_MESSAGE.format(".".join(parts)), at, refs, frozenset() if refs else names)


def _whole(tables: tuple[Bound, ...]) -> Refs:
    return frozenset(Ref(bound.place, ALL, Flow.UNSPECIFIED) for bound in tables)


def _accounted_words(binder: Binder) -> set[str]:
    """Return the names of the columns, routines and temporary tables that the statement's effects hold."""
    refs = binder.named | binder.changed
    words: set[str | None] = set()
    for effect in binder.effects:
        match effect:
            case do.Write(_, columns, rows):
                refs = refs.union(rows, *(column.refs for column in columns))
                words.update(column.name for column in columns)
            case do.Refer(_, named, label):
                refs = refs | named
                words.add(label)
            case do.Define(place, fields) | do.Reshape(place, fields):
                words.update(field.name for field in fields or ())
                words.add(place.name.rpartition(".")[2] if place.kind is not PlaceKind.DATASET else None)
                words.update(name for pair in getattr(effect, "renamed", ()) for name in pair)
            case do.Enter(routine, parameters, _, signature):
                words.update((routine.name.rpartition(".")[2], *parameters))
                words.update(signature.columns if signature else ())
    words.update(ref.column for ref in refs)
    words.update(ref.place.name.rpartition(".")[2] for ref in refs if ref.place.kind is PlaceKind.ROUTINE)
    changed = (bound for bound, role in binder.tables.items() if role is Role.TARGET and not binder.trees)
    words.update(column.name for bound in changed for column in bound.columns or ())
    return {word.casefold() for word in words if word}
