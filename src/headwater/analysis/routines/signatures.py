"""Reads the parameters and the result that the header of a function or procedure declares."""

import re
from dataclasses import replace

from headwater.analysis.binding.binder import Binder
from headwater.analysis.routines.types import columns_of_type, listed_columns
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.routines import Parameter, Returns, Signature

_MODES = ("IN", "OUT", "INOUT", "OUTPUT", "VARIADIC", "NOCOPY")
_AFTER_TYPE = ("DEFAULT", "=", ":=", "OUT", "OUTPUT", "READONLY", "WITH", "COMMENT")
# What can follow the first word of a type, where PostgreSQL lets a parameter go without a name.
_WITHIN_TYPE = ("", "(", "[", ".", "%", "DEFAULT", "=", "PRECISION", "VARYING", "WITH", "WITHOUT", "ARRAY")
_SYNONYMS = {
    "int": "integer",
    "int4": "integer",
    "int8": "bigint",
    "int2": "smallint",
    "bool": "boolean",
    "varchar": "character varying",
    "decimal": "numeric",
    "float8": "double precision",
    "string": "text",
}


def read_signature(cursor: Cursor, is_function: bool, binder: Binder) -> Signature:
    """Read a header from after the routine's name."""
    listed = cursor.group()
    items = listed.items() if listed else cursor.items() if cursor.peek().startswith("@") else []
    parameters = tuple(_parameter(item, number) for number, item in enumerate(items, 1))
    if not listed and binder.rules.among("hive"):
        # A function that names a class takes whatever the class does.
        parameters = (Parameter("$1", optional=True, variadic=True),)
    signature = Signature(parameters, _overload(parameters, binder), is_function)
    outputs = tuple(binder.rules.fold(parameter.name) for parameter in parameters if parameter.is_output)
    at = cursor.find("RETURNS", "RETURN")
    signature = (
        replace(signature, returns=Returns.QUERY)
        if at is None
        else _result(cursor.part(at + 1), signature, binder)
    )
    if is_function and outputs and binder.rules.among("postgres"):
        return replace(signature, returns=Returns.DECLARED, columns=outputs)
    return signature


def listed_overload(listed: Cursor, binder: Binder) -> str:
    """Return the overload that a list of parameters stands for, as in a DROP."""
    if not binder.rules.among("postgres"):
        return _overload(tuple(Parameter("", item.rest()) for item in listed.items()), binder)
    return _overload(tuple(_parameter(item, number) for number, item in enumerate(listed.items(), 1)), binder)


def _parameter(item: Cursor, number: int) -> Parameter:
    modes = _modes(item)
    unnamed = item.rules.among("postgres") and item.peek(1) in _WITHIN_TYPE
    name = f"${number}" if unnamed else item.column().casefold()
    modes |= _modes(item)
    item.take("AS")
    data_type = " ".join(item.part(item.index, item.find(*_AFTER_TYPE)).rest().split())
    returned = item.rules.among("tsql") and item.find("OUT", "OUTPUT") is not None
    is_output = returned or bool(modes & {"OUT", "INOUT", "OUTPUT"})
    is_input = returned or not is_output or bool(modes & {"IN", "INOUT"})
    optional = item.find("DEFAULT", "=", ":=") is not None
    is_table = item.find("READONLY") is not None or item.peek() == "TABLE"
    optional = optional or (is_table and item.rules.among("tsql"))
    return Parameter(name, data_type, is_input, is_output, optional, "VARIADIC" in modes, is_table)


def _modes(item: Cursor) -> set[str]:
    modes = set()
    while item.peek() in _MODES and item.peek(1) and (item.peek() != "OUTPUT" or item.index):
        modes.add(item.peek())
        item.index += 1
    return modes


def _overload(parameters: tuple[Parameter, ...], binder: Binder) -> str:
    """Return the types of the inputs, where a dialect tells routines of one name apart by them."""
    if not binder.rules.among("postgres", "snowflake", "oracle"):
        return ""
    if binder.rules.among("oracle"):
        # Overloads may differ in nothing but the names of their parameters.
        return ", ".join(f"{parameter.name} {parameter.data_type.lower()}" for parameter in parameters)
    types = (re.sub(r"\s*\(.*?\)", "", p.data_type.lower()) for p in parameters if p.is_input)
    return ", ".join(_SYNONYMS.get(data_type, data_type) for data_type in types)


def _result(result: Cursor, signature: Signature, binder: Binder) -> Signature:
    """Complete a signature with what follows RETURNS."""
    result.index += result.peek().startswith("@")
    if result.take("TABLE"):
        closing = result.tokens[-1].key.startswith(">") and result.take("<")
        listed = result.part(result.index, -1) if closing else result.group()
        names = tuple(column.name for column in listed_columns(listed)) if listed else ()
        return replace(
            signature, returns=Returns.DECLARED if names else Returns.QUERY, columns=names, many_rows=True
        )
    many = result.take("SETOF") or result.find("PIPELINED") is not None
    if result.peek() in ("VOID", "TRIGGER", "EVENT_TRIGGER"):
        return signature
    if result.peek() in ("RECORD", "REFCURSOR", "SYS_REFCURSOR"):
        return replace(signature, returns=Returns.QUERY, many_rows=many)
    columns = columns_of_type(result, binder) if binder.rules.among("postgres", "oracle") else ()
    returns = Returns.UNKNOWN if columns is None else Returns.DECLARED if columns else Returns.VALUE
    return replace(signature, returns=returns, columns=tuple(c.name for c in columns or ()), many_rows=many)
