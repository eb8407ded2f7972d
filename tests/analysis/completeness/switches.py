"""Every handler of a SQL construct, with the means to take it away as if nobody had foreseen the construct."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from headwater.analysis import statements
from headwater.analysis.binding import queries
from headwater.analysis.binding.constructs import built_ins, lookups, table_groups
from headwater.analysis.binding.definitions import (
    alterations,
    columns,
    constraints,
    engines,
    objects,
    triggers,
    verbs,
)
from headwater.analysis.grammar import stand_ins
from headwater.analysis.procedural import control_flow, dynamic_sql
from headwater.analysis.routines import call_statements, function_calls, loose_expressions
from headwater.analysis.scripts import variables


def replace_everywhere(patch, function, other):
    """Replace a function in every module that has imported it."""
    for name, module in list(sys.modules.items()):
        if name.startswith("headwater.analysis") and vars(module).get(function.__name__) is function:
            patch.setattr(module, function.__name__, other)


def noting(function, note, counts=lambda result: True):
    def noted(*args, **kwargs):
        result = None
        try:
            return (result := function(*args, **kwargs))
        finally:
            if counts(result):
                note()

    noted.__name__ = function.__name__
    return noted


@dataclass
class Entry:
    """An entry of a dispatch table. Without it, the table's user goes on as for any unknown word."""

    table: dict
    key: str

    def watch(self, patch, note):
        entry = self.table[self.key]
        if callable(entry):
            patch.setitem(self.table, self.key, noting(entry, note))
        else:
            patch.setitem(self.table, self.key, tuple(noting(x, note) if callable(x) else x for x in entry))

    def switch_off(self, patch):
        patch.delitem(self.table, self.key)
        # Nor would it be among the kinds and actions that are known to move no data.
        for module, name in ((objects, "KINDS"), (alterations, "TABLE_ACTIONS"), (verbs, "VERBS")):
            kept = tuple(
                words for words in getattr(module, name) if words not in (self.key, self.key.split()[0])
            )
            patch.setattr(module, name, kept)

    @property
    def handler(self):
        return self.table[self.key]


class StandIn(Entry):
    def watch(self, patch, note):
        """Note it when the text of a statement in its dialect has a match."""
        _PATTERNS[self.handler.pattern] = note
        patch.setattr(stand_ins, "_compiled", _WatchedPattern)


_PATTERNS = {}


class _WatchedPattern:
    def __init__(self, pattern):
        self._compiled, self._note = re.compile(pattern, re.I), _PATTERNS[pattern]
        self.search, self.groupindex = self._compiled.search, self._compiled.groupindex

    def finditer(self, text):
        for found in self._compiled.finditer(text):
            self._note()
            yield found


@dataclass
class Function:
    """A handler that is called directly. `off` stands in for it, and `counts` tells a result that it took up."""

    function: Callable
    off: Callable = lambda *args, **kwargs: None
    counts: Callable = lambda result: True

    def watch(self, patch, note):
        current = getattr(sys.modules[self.function.__module__], self.function.__name__)
        replace_everywhere(patch, current, noting(current, note, self.counts))

    def switch_off(self, patch):
        replace_everywhere(patch, self.function, self.off)

    @property
    def handler(self):
        return self.function


@dataclass
class Clause:
    """A part of a syntax tree, which the binder is kept from seeing while the check still does."""

    kind: type
    key: str

    @property
    def handler(self):
        return self.kind, self.key

    def watch(self, patch, note):
        _CLAUSES.setdefault(self.kind, {})[self.key] = note
        patch.setattr(statements, "bind", _bind_noting_clauses)

    def switch_off(self, patch):
        bind = statements.bind

        def bind_without(tree, scope):
            held = [(node, part) for node in tree.find_all(self.kind) if (part := node.args.get(self.key))]
            for node, _ in held:
                del node.args[self.key]
            try:
                return bind(tree, scope)
            finally:
                for node, part in held:
                    node.args[self.key] = part

        patch.setattr(statements, "bind", bind_without)


_CLAUSES = {}


def _bind_noting_clauses(tree, scope):
    for node in tree.find_all(*_CLAUSES):
        for key, note in _CLAUSES.get(type(node), {}).items():
            if node.args.get(key):
                note()
    return queries.bind(tree, scope)


def entries(label, table, kind=Entry):
    return {f"{label} {key}": kind(table, key) for key in table}


def answering(*functions):
    """Handlers that answer None or False for what is not theirs."""
    return {function.__name__: Function(function, counts=bool) for function in functions}


SWITCHES = {
    **{k: v for name, table in built_ins.READERS.items() for k, v in entries(name, table).items()},
    **{k: v for name, table in stand_ins.STAND_INS.items() for k, v in entries(name, table, StandIn).items()},
    **entries("create", objects._CREATE),
    **entries("alter table", alterations._ACTIONS),
    **entries("alter table", alterations._WHOLE),
    **entries("statement", verbs._READERS),
    **entries("engine", engines._ENGINES),
    **answering(
        lookups.dictionary_value,
        lookups.member_of_table,
        table_groups.wildcard_tables,
        function_calls.function_value,
        function_calls.function_rows,
        call_statements.read_call,
        call_statements.insert_from_call,
        dynamic_sql.read_execute,
    ),
    "read_prepare": Function(dynamic_sql.read_prepare),
    "foreign_key": Function(constraints.foreign_key),
    "trigger_columns": Function(triggers.trigger_columns),
    "generated_column": Function(columns.generated_column),
    "read_message": Function(loose_expressions.read_message),
    "expand": Function(
        variables.expand, lambda script: variables.Expanded(script.sql), lambda result: result.replaced
    ),
    "forall": Function(control_flow._forall, control_flow._statement),
    **{
        f"{kind.key} {key}": Clause(kind, key)
        for kind, keys in {
            exp.Select: ("where", "joins", "laterals", "group", "having", "qualify", "order", "connect"),
            exp.Join: ("on", "using"),
            exp.Table: ("pivots",),
            exp.Subquery: ("pivots",),
            exp.Window: ("partition_by", "order"),
            exp.Insert: ("conflict", "returning"),
            exp.Update: ("where", "returning"),
            exp.Delete: ("where", "returning"),
            exp.Merge: ("on",),
        }.items()
        for key in keys
    },
}
