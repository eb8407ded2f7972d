"""Measuring the values of a response, and the arguments of a field, without copying them."""

import json
from collections.abc import Iterable, Mapping
from operator import length_hint
from typing import Any

import orjson

# Texts that add up to no more than this are measured by encoding them together.
_AT_ONCE = 2**20
_POINTER_BYTES = 8


def json_bytes(values: list[Any], most: int, *, texts: bool) -> int:
    """The length of the values as JSON. It may stop at any number past `most`. A failed value counts as null."""
    if not texts or sum(map(length_hint, values)) <= _AT_ONCE:
        return _length(values) - len(values) - 1
    return each_json_bytes(values, most)


def each_json_bytes(values: Iterable[Any], most: int) -> int:
    """As `json_bytes`, for values that may be large, and shared by many parents."""
    total = 0
    for value in values:
        total += _length(value)
        if total > most:
            break
    return total


def _length(value: Any) -> int:
    try:
        return len(orjson.dumps(value, default=_null))
    except TypeError:
        # orjson stops at 64-bit integers.
        return len(json.dumps(value, default=_null))


def _null(_failure: object) -> None:
    return None


def argument_bytes(arguments: Mapping[str, Any]) -> int:
    """Roughly what a resolver may copy, send to the database or quote in an error."""
    return sum(
        _POINTER_BYTES * len(value) + sum(map(length_hint, value))
        if type(value) is list
        else length_hint(value)
        for value in arguments.values()
    )


def has_more_values(value: Any, most: int) -> bool:
    """Whether JSON holds more than this many values. It looks at no more than that."""
    containers = [value]
    for container in containers:
        most -= len(container)
        if most < 0:
            return True
        members = container.values() if isinstance(container, dict) else container
        containers += [member for member in members if isinstance(member, dict | list)]
    return False
