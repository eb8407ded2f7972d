"""Applying the JSON Patch (RFC 6902) with which OpenMetadata's clients change an edge."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from headwater.model.errors import HeadwaterError
from headwater.model.syncs.tables import Json


def patched(details: Mapping[str, Json], patch: Json) -> Json:
    """Return an edge's details after a patch's operations `add`, `remove`, `replace` and `move`."""
    if not isinstance(patch, list):
        raise HeadwaterError("The body is not a JSON Patch. Send a list of operations.")
    document = {"": deepcopy(details)}
    for number, operation in enumerate(patch, 1):
        try:
            _apply(document, operation)
        except (LookupError, TypeError, ValueError):
            raise HeadwaterError(
                f"Operation {number} of the patch does not fit the edge. Use add, remove, replace or move, "
                "with paths into the details that getLineageEdge gives now."
            ) from None
    return document.get("")


def _apply(document: Json, operation: Json) -> None:
    match operation:
        case {"op": "add", "path": str(path), "value": value}:
            _add(document, path, value)
        case {"op": "remove", "path": str(path)}:
            _remove(document, path)
        case {"op": "replace", "path": str(path), "value": value}:
            _remove(document, path)
            _add(document, path, value)
        case {"op": "move", "from": str(source), "path": str(path)}:
            _add(document, path, _remove(document, source))
        case _:
            raise ValueError(operation)


def _place(document: Json, pointer: str) -> tuple[Any, Any]:
    """The list or object that a pointer ends in, and the index or key there."""
    container: Any = [document]
    key: Any = 0
    for step in pointer.split("/"):
        container = container[key]
        if isinstance(container, dict):
            key = step.replace("~1", "/").replace("~0", "~")
        elif isinstance(container, list) and (
            step == "-" or (step.isdecimal() and int(step) <= len(container))
        ):
            key = len(container) if step == "-" else int(step)
        else:
            raise LookupError(pointer)
    return container, key


def _add(document: Json, pointer: str, value: Json) -> None:
    container, key = _place(document, pointer)
    if isinstance(container, list):
        container.insert(key, value)
    else:
        container[key] = value


def _remove(document: Json, pointer: str) -> Any:
    container, key = _place(document, pointer)
    return container.pop(key)
