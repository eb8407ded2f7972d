"""What the Accept, Accept-Encoding and Content-Type headers ask for."""

from functools import lru_cache

from headwater.model.errors import HeadwaterError

JSON = "application/json"
GRAPHQL_RESPONSE = "application/graphql-response+json"
GRAPHQL = "application/graphql"


class NotAcceptableError(HeadwaterError):
    status = 406


class UnsupportedMediaError(HeadwaterError):
    status = 415


def _split(value: str) -> tuple[str, dict[str, str]]:
    """The name and the parameters of a header value such as `text/html; q=0.9`, in lower case."""
    name, *parameters = value.lower().split(";")
    pairs = (parameter.partition("=") for parameter in parameters)
    return name.strip(), {key.strip(): text.strip(' "') for key, _, text in pairs}


def _wanted(header: str) -> list[str]:
    """The names that an Accept or Accept-Encoding header lists, best first, without those that it refuses."""
    weights = {}
    for name, parameters in map(_split, header.split(",")):
        try:
            weights[name] = float(parameters.get("q", 1))
        except ValueError:
            weights[name] = 1
    return sorted((name for name in weights if weights[name] > 0), key=lambda name: -weights[name])


@lru_cache(maxsize=64)
def takes_gzip(accept_encoding: str) -> bool:
    return "gzip" in _wanted(accept_encoding)


@lru_cache(maxsize=64)
def response_type(accept: str) -> str:
    """The media type to answer GraphQL in, given the Accept header."""
    for name in _wanted(accept or JSON):
        if name in (GRAPHQL_RESPONSE, JSON):
            return name
        if name in ("*/*", "application/*"):
            return JSON
    raise NotAcceptableError(f"Responses are {GRAPHQL_RESPONSE} or {JSON}. Put one in the Accept header.")


@lru_cache(maxsize=64)
def body_type(content_type: str) -> str:
    """The media type of a GraphQL request's body, given its Content-Type header.

    It refuses every type that a page on another site could post without a CORS preflight.
    """
    name, parameters = _split(content_type)
    if name not in (JSON, GRAPHQL) or parameters.get("charset", "utf-8") not in ("utf-8", "utf8"):
        raise UnsupportedMediaError(f"The body must be JSON in UTF-8. Send `Content-Type: {JSON}`.")
    return name
