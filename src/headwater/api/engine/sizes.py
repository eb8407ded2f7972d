"""Measuring the values of a response, and the arguments of a field, without copying them."""

import json
from collections.abc import Iterable, Mapping
from operator import length_hint
from typing import Any

import orjson

# Texts that add up to no more than this are measured by encoding them together.
_AT_ONCE = 2**20

# Estimates of memory: of one field of a response, of a JSON container without its members, and of each member.
FIELD_MEMORY, _CONTAINER_MEMORY, _MEMBER_MEMORY = 80, 120, 30
# An argument is cheap however often it is used, up to this size. A larger one may be copied this many times.
_SMALL_ARGUMENT, _ARGUMENT_COPIES = 1024, 3


def json_bytes(values: list[Any], most: int, *, texts: bool) -> int:
    """The length of the values as JSON. It may stop at any number past `most`. A failed value counts as null."""
    if not texts or sum(map(length_hint, values)) <= _AT_ONCE:
        return _length(values) - len(values) - 1
    return each_json_bytes(values, most)


def each_json_bytes(values: Iterable[Any], most: int) -> int:
    """The length of the values as JSON, measured one at a time, as they may be large and shared by many parents."""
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


def json_memory(values: Iterable[Any]) -> int:
    """Estimate the memory of the values' outermost containers, which a resolver may have made anew for each alias."""
    return sum(
        _CONTAINER_MEMORY + _MEMBER_MEMORY * len(value) for value in values if type(value) in (dict, list)
    )


def argument_memory(arguments: Mapping[str, Any]) -> int:
    """Estimate the memory that one call of a resolver may take to convert, send or quote large arguments."""
    size = sum(
        len(value) + sum(map(length_hint, value)) if type(value) is list else length_hint(value)
        for value in arguments.values()
    )
    return size * _ARGUMENT_COPIES if size > _SMALL_ARGUMENT else 0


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
