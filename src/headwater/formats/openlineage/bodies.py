"""JSON as OpenLineage clients write it, made fit to store."""

import codecs
import hashlib
import json
import re

import orjson

from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.tables import Json

_MAX_DEPTH = 250

# These work on JSON text, so none reaches past a quote or splits an escape.
_IN_AUTHORITY = re.compile(rb'(://[^/\s":\\]*):(?:[^/\s"\\]|\\\\)*@')
_IN_ORACLE = re.compile(rb'(jdbc:oracle:\w+:[^/\s"@\\]+)/[^\s"@\\]*@')
_IN_PARAMETER = re.compile(rb'(?i)([?&;](?:password|passwd|pwd)=)(?:\{[^}"\\]*\}|(?:[^&;\s"\\]|\\\\)+)')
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
    """The event and its canonical text, without passwords in URLs or characters that cannot be stored."""
    try:
        original = body = canonical(event)
    except TypeError:
        original, body = b"", canonical(_plain(event, 0))
    if b"@" in body:
        body = _IN_ORACLE.sub(rb"\1@", _IN_AUTHORITY.sub(rb"\1@", body))
    if b"d=" in body or b"D=" in body:
        body = _IN_PARAMETER.sub(rb"\1", body)
    if b"\\u0000" in body:
        body = _NUL.sub(lambda found: found[1] or "\ufffd".encode(), body)
    return (event, body) if body == original else (orjson.loads(body), body)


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
