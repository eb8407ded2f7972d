"""The values of Jinja expressions, including those that are only known when dbt runs."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from headwater.importers.dbt.jinja.syntax import FILTER, Unrenderable

MAX_SIZE = 500_000


class Unknown(Enum):
    """A value that the manifest does not give. Each stands in rendered SQL as its own text."""

    SETTING = "dbt_unknown_setting"
    """A variable, or a fact about the run such as its start. It does not come from a table."""
    OTHER = "dbt_unknown_value"
    UNDEFINED = "dbt_unknown_name"
    """A name that nothing defines. Calling it may do anything."""


UNKNOWN_MARK = "dbt_unknown_"
"""Starts the text of every `Unknown`."""


@dataclass(frozen=True, slots=True)
class Relation:
    """What `this`, `ref` and `source` give."""

    sql: str
    database: str = ""
    schema: str = ""
    identifier: str = ""


def is_scalar(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)


def is_known(value: object) -> bool:
    return not isinstance(value, Unknown) and not (isinstance(value, str) and UNKNOWN_MARK in value.lower())


def text_of(value: object) -> str:
    if isinstance(value, Relation):
        return value.sql
    if isinstance(value, Unknown):
        return value.value
    if isinstance(value, list) and all(map(is_scalar, value)):
        return f"[{joined(map(repr, value), ', ')}]"
    return str(value) if is_scalar(value) else Unknown.OTHER.value


def unknown_from(*operands: object) -> Unknown:
    """Return the result of an operation that cannot be carried out: a setting, if only settings go into it."""
    plain = all(value is Unknown.SETTING or (is_scalar(value) and is_known(value)) for value in operands)
    return Unknown.SETTING if plain and Unknown.SETTING in operands else Unknown.OTHER


def joined(values: Any, separator: str = "") -> str:
    texts = list(map(text_of, values))
    if sum(map(len, texts)) + len(texts) * len(separator) > MAX_SIZE:
        raise Unrenderable
    return separator.join(texts)


def member(value: Any, key: Any) -> object:
    """Return an attribute or an item."""
    if isinstance(value, Unknown):
        return value
    if isinstance(value, Relation):
        parts = {"database": value.database, "project": value.database}
        parts |= {"schema": value.schema, "dataset": value.schema}
        parts |= dict.fromkeys(("identifier", "name", "table"), value.identifier)
        return (isinstance(key, str) and parts.get(key)) or Unknown.OTHER
    if isinstance(value, dict) and is_scalar(key):
        return value.get(key, value.get(Unknown, Unknown.OTHER))
    if isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
        return value[key]
    return Unknown.OTHER


def combine(sign: ast.operator, left: Any, right: Any) -> object:
    texts = isinstance(left, str) or isinstance(right, str)
    if isinstance(sign, ast.MatMult) or (isinstance(sign, ast.Add) and texts):
        return joined([left, right])
    if isinstance(sign, ast.Add) and isinstance(left, list) and isinstance(right, list):
        return _sized([*left, *right])
    if isinstance(sign, ast.Add | ast.Sub) and isinstance(left, int) and isinstance(right, int):
        return left + right if isinstance(sign, ast.Add) else left - right
    return unknown_from(left, right)


_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    **dict.fromkeys((ast.Eq, ast.Is), operator.eq),
    **dict.fromkeys((ast.NotEq, ast.IsNot), operator.ne),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}


def compare(sign: ast.cmpop, left: object, right: object) -> object:
    operands = [left, *(right if isinstance(right, list) else [right])]
    if right is None and isinstance(left, Relation | list | dict):
        return isinstance(sign, ast.NotEq | ast.IsNot)
    try:
        known = all(is_scalar(value) and is_known(value) for value in operands)
        return _COMPARISONS[type(sign)](left, right) if known else Unknown.OTHER
    except TypeError:
        return Unknown.OTHER


def apply_method(value: Any, name: str, arguments: list[Any]) -> object:
    """Return the result of a filter, or of a method of a text, list, mapping or relation."""
    match name.removeprefix(FILTER), value, arguments:
        case (("upper" | "lower" | "strip" | "trim") as change, str() | Relation(), []):
            return getattr(text_of(value), "strip" if change == "trim" else change)()
        case (("string" | "as_text" | "render" | "include" | "quote" | "safe"), str() | Relation(), _):
            return value
        case "replace", str() | Relation(), [str(old), str(new)] if old:
            return joined(text_of(value).split(old), new)
        case "split", str(), [] | [str()] if is_known(value) and "" not in arguments:
            return value.split(*arguments)
        case "join", list(), [] | [str()]:
            return joined(value, *arguments)
        case "join", str(), [list(items)]:
            return joined(items, value)
        case "list", list(), []:
            return list(value)
        case (("length" | "count"), str() | list(), []) if is_known(value):
            return len(value)
        case "append", list(), [item]:
            _sized(value).append(item)
            return ""
        case "extend", list(), [items]:
            _sized(value).extend(items if isinstance(items, list) else [Unknown.OTHER])
            return ""
        case "update", dict(), [more]:
            value.update(more if isinstance(more, dict) else {Unknown: Unknown.OTHER})
            return ""
        case (("items" | "keys" | "values") as view, dict(), []) if Unknown not in value:
            return [list(item) if view == "items" else item for item in getattr(value, view)()]
        case "get", dict(), [key, *default] if is_scalar(key) and is_known(key):
            return value.get(key, value.get(Unknown, default[0] if default else None))
    return unknown_from(value, *arguments)


def _sized(items: list[object]) -> list[object]:
    if len(items) > MAX_SIZE // 100:
        raise Unrenderable
    return items
