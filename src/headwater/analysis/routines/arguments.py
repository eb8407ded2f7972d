"""Matches the arguments of a call with the parameters of a routine's overloads."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from headwater.analysis.binding.values import Refs, Value, either
from headwater.model.lineage.routines import Parameter, RoutineSummary, Signature

_FAMILIES = {
    "array": r".*(\[\d*\]|\barray\b)",
    "text": r"n?(var)?char|character|text|string|n?clob|bpchar",
    "number": r"(tiny|small|big)?int(eger|\d+)?\b|num|dec|float|double|real|pls_integer|binary_|(big)?serial",
    "time": r"date|time",
    "boolean": r"bool",
}


class Argument(NamedTuple):
    value: Value
    """A table or a row has its columns as fields."""
    name: str = ""
    """The parameter that it is given for, in lower case, unless it goes by position."""
    variable: str = ""
    """The variable or field that it consists of, which an OUT parameter sets."""
    rows: Refs = frozenset()


Matched = dict[str, Argument]
"""Arguments by the name of their parameter."""


def choose_overloads(
    overloads: Sequence[RoutineSummary], arguments: Sequence[Argument], any_default: bool = False
) -> list[tuple[RoutineSummary, Matched]]:
    """Return the overloads that the arguments fit. Where types are known, only those that they fit best.

    With `any_default`, every parameter may be left out.
    """
    matches = ((summary, match_arguments(summary.signature, arguments, any_default)) for summary in overloads)
    fitting = [(summary, matched) for summary, matched in matches if matched is not None]
    clashes = [_clashes(summary.signature, matched) for summary, matched in fitting]
    return [pair for pair, count in zip(fitting, clashes, strict=True) if count == min(clashes)]


def match_arguments(signature: Signature, arguments: Sequence[Argument], any_default: bool) -> Matched | None:
    """Return the argument for each parameter, or None if they do not fit."""
    parameters = list(signature.parameters)
    if signature.is_function and len(arguments) < len(parameters):
        # PostgreSQL's functions return their OUT parameters, and take no arguments for them.
        parameters = [parameter for parameter in parameters if parameter.is_input]
    matched: Matched = {}
    for index, argument in enumerate(arguments):
        parameter = _parameter(parameters, argument, index)
        if parameter is None:
            return None
        if earlier := matched.get(parameter.name):
            argument = Argument(either(earlier.value, argument.value))
        matched[parameter.name] = argument
    return (
        matched
        if any_default or all(p.optional or not p.is_input or p.name in matched for p in parameters)
        else None
    )


def _parameter(parameters: Sequence[Parameter], argument: Argument, index: int) -> Parameter | None:
    if argument.name:
        return next((parameter for parameter in parameters if parameter.name == argument.name), None)
    return parameters[index] if index < len(parameters) else next((p for p in parameters if p.variadic), None)


def _clashes(signature: Signature, matched: Matched) -> int:
    """Count the arguments whose type is plainly of another family than their parameter's."""
    pairs = (
        (_family(parameter.data_type), _family(matched[parameter.name].value.data_type or ""))
        for parameter in signature.parameters
        if parameter.name in matched and not parameter.variadic
    )
    return sum(bool(wanted and given and wanted != given) for wanted, given in pairs)


def _family(data_type: str) -> str | None:
    return next((family for family, pattern in _FAMILIES.items() if re.match(pattern, data_type, re.I)), None)
