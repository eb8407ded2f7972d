"""JSON as OpenLineage clients write it, made fit to store."""

import codecs
import hashlib
import json
import re

import orjson

from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.passwords import may_hold_password, name_without_password, text_without_passwords
from headwater.model.syncs.tables import Json

_MAX_DEPTH = 250

_CONNECTIONS = ("namespace", "uri")
_NUL = re.compile(rb"(\\\\)|\\u0000")
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(body: bytes) -> Json:
    """Clients also send bare NaN and halves of surrogate pairs, which strict JSON refuses."""
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    try:
        return json.loads(body.removeprefix(codecs.BOM_UTF8))
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise HeadwaterError(f"The event is not valid JSON: {error}. Correct it.") from None


def canonical(value: Json) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def digest_of(text: bytes) -> str:
    return hashlib.blake2b(text, digest_size=16).hexdigest()


def cleaned(event: Json) -> tuple[Json, bytes]:
    """The event and its canonical text, without the passwords of connections or characters that cannot be stored."""
    try:
        original = body = canonical(event)
    except TypeError:
        original, body = b"", canonical(_plain(event, 0))
    if may_hold_password(body):
        body = canonical(_without_passwords(orjson.loads(body)))
    if b"\\u0000" in body:
        body = _NUL.sub(lambda found: found[1] or "\ufffd".encode(), body)
    return (event, body) if body == original else (orjson.loads(body), body)


def _without_passwords(value: Json) -> Json:
    match value:
        case str():
            return text_without_passwords(value)
        case list():
            return list(map(_without_passwords, value))
        case dict():
            return {
                key: name_without_password(each)
                if key in _CONNECTIONS and isinstance(each, str)
                else _without_passwords(each)
                for key, each in value.items()
            }
    return value


def _plain(value: Json, depth: int) -> Json:
    if depth > _MAX_DEPTH:
        raise _too_deep()
    match value:
        case str():
            return _SURROGATE.sub("\ufffd", value)
        case int() if abs(value) >= 2**63:
            return str(value)
        case list():
            return [_plain(each, depth + 1) for each in value]
        case dict():
            return {_plain(key, depth): _plain(each, depth + 1) for key, each in value.items()}
    return value


def _too_deep() -> LimitError:
    return LimitError(f"The event nests deeper than the limit of {_MAX_DEPTH} levels. Flatten its facets.")
