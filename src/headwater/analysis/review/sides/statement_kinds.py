"""Sorts the statements that write no table by what else they can do."""

import re
from itertools import pairwise

from headwater.analysis import effects as do
from headwater.analysis.binding.definitions.phrases import phrase_at
from headwater.analysis.review.sides.lives import Step
from headwater.analysis.scripts.splitting import Kind

# Objects that a query's result can depend on, and that no lineage leads from.
_OBJECTS = (
    *("TYPE", "DOMAIN", "MACRO", "AGGREGATE", "OPERATOR", "CAST", "COLLATION", "SEQUENCE", "EXTENSION"),
    *("FILE FORMAT", "STAGE", "SERVER", "FUNCTION", "PROCEDURE", "ROUTINE", "PACKAGE", "TRIGGER", "RULE"),
    *("POLICY", "SCHEMA", "DATABASE", "OWNED"),
)
_HARMLESS_ACTIONS = ("OWNER TO", "OWNED BY", "ADD VALUE", "IF NOT EXISTS", "SET COMMENT", "COMPILE")
_HARMLESS_SETTING = re.compile(
    r"\w*TIMEOUT|NOCOUNT|XACT_ABORT|\w*MESSAGES|\w*_MEM|ROLE|AUTHORIZATION|QUERY_TAG|SEARCH_PATH|TRANSACTION"
    r"|APPLICATION_NAME|CHECK_FUNCTION_BODIES|DEFAULT_TABLE\w+|CONSTRAINTS|FOREIGN_KEY_CHECKS|IDENTITY_INSERT"
)


def is_setting(step: Step) -> bool:
    """Whether it sets something, such as the time zone, that the values of later statements may depend on."""
    if step.outcome.effects or step.piece.kind is not Kind.STATEMENT:
        return False
    sets = step.verb in ("SET", "RESET") or step.keys[:2] == ["ALTER", "SESSION"]
    return sets and not any(map(_HARMLESS_SETTING.fullmatch, step.keys[1:4]))


def steers_script(step: Step) -> bool:
    """Whether it shows that a script has loops, cursors or a rollback, which may bear on all that it writes."""
    piece = step.piece
    is_procedural = piece.kind in (Kind.CONDITION, Kind.ASSIGNMENT) or piece.using or piece.block.path
    return bool(is_procedural) or step.verb in ("ROLLBACK", "ABORT")


def creates_object(step: Step) -> bool:
    """Whether it makes a type, a macro or the like. A new one can change nothing that is there."""
    return step.verb == "CREATE" and _object_of(step) not in ("", "SCHEMA", "DATABASE")


def _object_of(step: Step) -> str:
    """Return the kind of object that a statement without effects is about, if it is one of `_OBJECTS`."""
    is_other = not {"TABLE", "VIEW", "INDEX", "DEFAULT"}.isdisjoint(step.keys[1:3])
    if step.outcome.effects or step.piece.kind is not Kind.STATEMENT or is_other:
        return ""
    return next(filter(None, (phrase_at(step.cursor, _OBJECTS, ahead) for ahead in range(1, 5))), "")


def drops_key(step: Step) -> bool:
    """Whether it may take a primary or unique key from a table."""
    dropped = {second for first, second in pairwise(step.keys) if first == "DROP"}
    return step.verb in ("ALTER", "DROP") and not dropped.isdisjoint(
        ("CONSTRAINT", "PRIMARY", "UNIQUE", "KEY", "INDEX")
    )


def binds_routines(step: Step) -> bool:
    """Whether it makes something that holds on to the functions that it names, as a default or an index does."""
    kinds = ("TABLE", "INDEX", "AGGREGATE", "DOMAIN", "OPERATOR", "CAST")
    is_ddl = step.verb in ("CREATE", "ALTER") and not step.body and "SELECT" not in step.keys
    return is_ddl and any(key in kinds for key in step.keys[1:4])


def why_unfollowed(step: Step) -> str | None:
    """Say why it cannot be told what a statement does, if that is so."""
    outcome, verb = step.outcome, step.verb
    if outcome.failed or outcome.dynamic or step.piece.kind in (Kind.OPAQUE, Kind.CELL, Kind.TOO_DEEP):
        messages = (
            *(message for message, _ in outcome.faults),
            *(left.message for left in outcome.unaccounted),
        )
        return next(iter(messages), "It runs SQL that is built at run time.")
    if verb == "EXECUTE" and not outcome.effects and step.unit.rules.among("postgres", "mysql"):
        return "Review does not follow the arguments of a prepared statement. Check what it writes."
    if verb in ("CALL", "EXEC", "EXECUTE") and not _calls_what_is_known(outcome):
        return "It calls a routine that is not defined here. Add the routine's file."
    if verb in ("RESTORE", "FLASHBACK"):
        return f"Review does not follow what {verb} does. Check what it touches."
    if verb not in ("ALTER", "DROP") or not (kind := _object_of(step)):
        return None
    is_harmless = verb == "ALTER" and any(
        phrase_at(step.cursor, _HARMLESS_ACTIONS, ahead) for ahead in range(len(step.keys))
    )
    makes_way = verb == "DROP" and step.keys[2:4] == ["IF", "EXISTS"] and "CASCADE" not in step.keys
    return (
        None
        if is_harmless or makes_way
        else f"Review does not follow what {verb} {kind} does. Check what uses it."
    )


def _calls_what_is_known(outcome: do.Outcome) -> bool:
    callees = [answer for question, answer in outcome.answers if question[0] == "callee"]
    return all(getattr(callee, "overloads", None) for callee in callees)
