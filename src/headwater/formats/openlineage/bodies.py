"""Decoding the JSON that OpenLineage clients send, and cleaning it so that it can be stored."""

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
    """Parse JSON, accepting the bare NaN and the halves of surrogate pairs that some clients send."""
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
    """Return JSON with sorted keys, so that equal values have equal digests."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def digest_of(text: bytes) -> str:
    return hashlib.blake2b(text, digest_size=16).hexdigest()


def cleaned(event: Json) -> tuple[Json, bytes]:
    """Return the event and its canonical JSON, without connection passwords or characters that cannot be stored."""
    try:
        original = body = canonical(event)
    except TypeError:
        original, body = b"", canonical(_encodable(event, 0))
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
                key: name_without_password(item)
                if key in _CONNECTIONS and isinstance(item, str)
                else _without_passwords(item)
                for key, item in value.items()
            }
    return value


def _encodable(value: Json, depth: int) -> Json:
    """Return the value with lone surrogates replaced and huge integers as text, so that orjson can write it."""
    if depth > _MAX_DEPTH:
        raise _too_deep()
    match value:
        case str():
            return _SURROGATE.sub("\ufffd", value)
        case int() if abs(value) >= 2**63:
            return str(value)
        case list():
            return [_encodable(item, depth + 1) for item in value]
        case dict():
            return {_encodable(key, depth): _encodable(item, depth + 1) for key, item in value.items()}
    return value


def _too_deep() -> LimitError:
    return LimitError(f"The event nests deeper than the limit of {_MAX_DEPTH} levels. Flatten its facets.")
