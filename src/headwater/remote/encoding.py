"""A call's arguments, results and errors as JSON. They are checked against its annotations when they arrive."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from headwater.model import errors
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.routines import RoutineSummary
from headwater.model.syncs.tables import Json

# A field that is not known is refused: passing over one that a later release added could make an answer wrong.
_CONFIG = ConfigDict(extra="forbid", ser_json_inf_nan="constants")
_ERROR_FIELDS = ("cell", "code", "errors", "data")
SAME_RELEASE = "Use the same release of Headwater for the client and the server."


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    # A tuple around it, since only that takes a configuration and passes it on to dataclasses.
    adapter: TypeAdapter[Any] = TypeAdapter(tuple[annotation], config=_CONFIG)
    # `Report` gives this type only by name, since the two modules import each other.
    adapter.rebuild(_types_namespace={"RoutineSummary": RoutineSummary})
    return adapter


def encode(value: object, annotation: Any) -> Json:
    if annotation is Json:
        return value
    return _adapter(annotation).dump_python(
        (value,), mode="json", by_alias=True, exclude_defaults=True, warnings=False
    )[0]


def decode(value: Json, annotation: Any, what: str) -> Any:
    if annotation is Json:
        return value
    try:
        return _adapter(annotation).validate_python((value,))[0]
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, (what, *fault["loc"][1:])))
        raise HeadwaterError(f"{place} cannot be read: {fault['msg']}. {SAME_RELEASE}") from None


def as_line(value: Json) -> bytes:
    """One line of JSON. The standard library's encoder keeps long integers and broken Unicode as they are."""
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def listened_types(annotation: Any) -> Sequence[Any] | None:
    """The types that a listener is called with, or None if the parameter is no listener."""
    for option in get_args(annotation) if get_origin(annotation) is UnionType else [annotation]:
        if get_origin(option) is Callable:
            return list(get_args(option)[0])
    return None


def encode_error(error: HeadwaterError) -> Json:
    """An error, under the nearest of the classes that every layer knows."""
    known = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
    fields = {name: getattr(error, name) for name in _ERROR_FIELDS if hasattr(error, name)}
    return {"kind": known.__name__, "message": str(error), **fields}


def decode_error(sent: Json) -> HeadwaterError:
    """Build what `encode_error` wrote. Without a `kind`, the `code` decides the class."""
    kinds = {
        name: kind
        for name, kind in reversed(vars(errors).items())
        if isinstance(kind, type) and issubclass(kind, HeadwaterError)
    }
    by_code = {kind.code: kind for kind in kinds.values()}
    kind = kinds.get(sent.get("kind")) or by_code.get(sent.get("code"), HeadwaterError)
    error = kind.__new__(kind, sent["message"])
    vars(error).update({name: sent[name] for name in _ERROR_FIELDS if name in sent})
    return error
