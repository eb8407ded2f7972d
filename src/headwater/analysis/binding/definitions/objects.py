"""Finds the kind of object that a CREATE, ALTER or DROP is about, and hands the statement to its reader."""

from collections.abc import Mapping

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.binding.definitions import constraints, policies, schemas, triggers
from headwater.analysis.binding.definitions.alterations import alter_table
from headwater.analysis.binding.definitions.change_feeds import create_flow
from headwater.analysis.binding.definitions.engines import create_dictionary
from headwater.analysis.binding.definitions.files import create_pipe
from headwater.analysis.binding.definitions.models import (
    create_ml_instance,
    create_model,
    create_search_service,
)
from headwater.analysis.binding.definitions.phrases import clauses, phrase_at, take
from headwater.analysis.binding.definitions.places import Reader, routine_place
from headwater.analysis.binding.definitions.semantic_views import create_semantic_view
from headwater.analysis.binding.definitions.shared_rows import create_stream, create_synonym
from headwater.analysis.binding.definitions.skipped import KINDS, MODIFIERS
from headwater.analysis.binding.definitions.tables import create_table
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.values import PlaceKind
from headwater.analysis.routines.drops import drop_overloads
from headwater.analysis.tokens import Cursor

_TABLES = ("TABLE", "VIEW")
_POLICIES = tuple(
    f"{kind} POLICY"
    for kind in ("MASKING", "ROW ACCESS", "RLS", "AGGREGATION", "PROJECTION", "JOIN", "LIFECYCLE")
)
_LIKE_TABLES = ("SYNONYM", "STREAM", "DICTIONARY", "MODEL", "SEMANTIC VIEW", "CORTEX SEARCH SERVICE")
_LIKE_ROUTINES = ("PIPE", "ALERT", "PUBLICATION", "SECURITY POLICY", "TASK", "EVENT")


def create(cursor: Cursor, shift: int, binder: Binder) -> None:
    _read(_CREATE, cursor, shift, binder)


def alter(cursor: Cursor, shift: int, binder: Binder) -> None:
    _read(_ALTER, cursor, shift, binder)


def drop(cursor: Cursor, shift: int, binder: Binder) -> None:
    _read(_DROP, cursor, shift, binder)


def _read(readers: Mapping[str, Reader], cursor: Cursor, shift: int, binder: Binder) -> None:
    cursor.index = 1
    if cursor.find("DEFINER", "ALGORITHM") in (1, 3) and (view := cursor.find("VIEW", "EVENT")):
        # MySQL's `DEFINER = user@host` may hold any word.
        cursor.index = view
    while cursor.peek():
        kind = phrase_at(cursor, (*readers, *KINDS))
        # `EVENT TABLE` and `CREATE HYBRID TABLE` are tables, whatever the word before.
        qualifies = cursor.peek() not in _TABLES and " " not in kind and cursor.peek(1) in _TABLES
        if kind and not qualifies:
            take(cursor, kind)
            readers.get(kind, _pass_over)(cursor, shift, binder)
            return
        if not (
            qualifies or cursor.peek() in MODIFIERS or (cursor.peek(2) in _TABLES and cursor.peek(1) != "ON")
        ):
            break
        cursor.index += 1
    last = cursor.tokens[min(cursor.index, len(cursor.tokens) - 1)]
    words = " ".join(cursor.text[cursor.tokens[0].start : last.end].split())[:60]
    raise Unreadable(f"Headwater does not know what {words} does. Check its spelling and the dialect.")


def _pass_over(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.moves_no_data = True


def create_schema(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read CREATE SCHEMA, which may clone another or hold the CREATE of its tables and views."""
    (_, head), *elements = clauses(cursor, "CREATE", "GRANT")
    if not elements or not binder.rules.among("postgres", "oracle"):
        schemas.clone_schema(cursor, shift, binder)
        return
    take(head, "IF NOT EXISTS")
    head.take("AUTHORIZATION")
    binder.schema = head.name()
    start = cursor.index + len(head.tokens)
    for verb, part in elements:
        end = start + 1 + len(part.tokens)
        if verb == "CREATE":
            create(cursor.part(start, end), shift, binder)
        start = end
    binder.moves_no_data = False


def create_macro(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Pass over a macro that holds no query."""
    if any(token.key in ("SELECT", "FROM", "INSERT", "UPDATE") for token in cursor.tokens):
        raise Unreadable(
            "Headwater does not follow a query in a macro. Make it a view, or add its edges by hand."
        )
    binder.moves_no_data = True


def drop_table(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the DROP of something that is a dataset."""
    binder.moves_no_data = True
    certain = cursor.peek(-1) in _TABLES
    lenient = cursor.take("IF", "EXISTS") or not certain
    for item in cursor.items():
        place = binder.table(item.name(), Role.TARGET).place
        if not lenient or place.kind is PlaceKind.TEMPORARY or binder.ask(binder.names.exists, place):
            binder.effects.append(do.Drop(place))


def drop_routine(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the DROP of something that is a pipeline."""
    binder.moves_no_data = True
    if cursor.find("ON") is not None:
        policies.drop_row_policy(cursor, shift, binder)
        return
    kind = cursor.peek(-1)
    certain = kind in ("FUNCTION", "PROCEDURE", "PROC")
    lenient = cursor.take("IF", "EXISTS") or not certain
    for item in cursor.items():
        place = routine_place(item.name(), Role.TARGET, binder)
        if not lenient or binder.ask(binder.names.exists, place):
            drop_overloads(place, kind, item.group(), lenient, binder)


_CREATE: dict[str, Reader] = {
    **dict.fromkeys(_TABLES, create_table),
    **dict.fromkeys(("INDEX", "STATISTICS"), constraints.create_index),
    **dict.fromkeys(("POLICY", "ROW POLICY"), policies.row_policy),
    **dict.fromkeys(_POLICIES, policies.policy_body),
    "SECURITY POLICY": policies.security_policy,
    "PUBLICATION": policies.publication,
    "RULE": triggers.create_rule,
    "ALERT": triggers.create_alert,
    "SYNONYM": create_synonym,
    "STREAM": create_stream,
    "PIPE": create_pipe,
    "DICTIONARY": create_dictionary,
    "FLOW": create_flow,
    "SEMANTIC VIEW": create_semantic_view,
    "MODEL": create_model,
    "SNOWFLAKE . ML": create_ml_instance,
    "CORTEX SEARCH SERVICE": create_search_service,
    "MACRO": create_macro,
    "SCHEMA": create_schema,
    "DATABASE": schemas.clone_schema,
}
_ALTER: dict[str, Reader] = {
    **dict.fromkeys((*_LIKE_TABLES, *_LIKE_ROUTINES, "SUBSCRIPTION"), _pass_over),
    **dict.fromkeys(_TABLES, alter_table),
    **dict.fromkeys(("POLICY", "ROW POLICY"), policies.row_policy),
    **dict.fromkeys(_POLICIES, policies.policy_body),
    **dict.fromkeys(("SCHEMA", "DATABASE"), schemas.alter_schema),
    **dict.fromkeys(("TASK", "EVENT"), triggers.alter_task),
    "SECURITY POLICY": policies.security_policy,
    "PUBLICATION": policies.publication,
    "SESSION": schemas.alter_session,
}
_DROP: dict[str, Reader] = {
    **dict.fromkeys(
        ("SUBSCRIPTION", "MACRO", "FLOW", "PREPARE", "SNOWFLAKE . ML", "ALL ROW ACCESS POLICIES"), _pass_over
    ),
    **dict.fromkeys((*_TABLES, "TABLES", *_LIKE_TABLES), drop_table),
    **dict.fromkeys(("FUNCTION", "TABLE FUNCTION", "PROCEDURE", "PROC"), drop_routine),
    **dict.fromkeys((*_LIKE_ROUTINES, *_POLICIES), drop_routine),
    **dict.fromkeys(("POLICY", "ROW POLICY"), policies.drop_row_policy),
    **dict.fromkeys(("INDEX", "STATISTICS"), constraints.drop_index),
    "RULE": triggers.drop_rule,
    "TRIGGER": triggers.drop_trigger,
}
