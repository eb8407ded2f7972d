"""Names files and folders as OpenLineage does, so that SQL joins the graphs of jobs that use them."""

import re

from headwater.analysis.binding.values import Place, PlaceKind

_URL = re.compile(r"([A-Za-z][\w+.-]*):(?://([^/]*))?(/.*)?", re.S)
_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}
_OBJECT_STORES = {"s3", "gs", "abfs", "abfss", "wasb", "wasbs", "azure", "oss", "r2"}


def location(address: str) -> Place:
    """Return the place for a URL, a path or a Snowflake stage."""
    if address.startswith("@"):
        # A Snowflake stage is an object of the database.
        return Place(PlaceKind.LOCATION, address.rstrip("/"))
    url = _URL.fullmatch(address)
    if not url or len(url[1]) == 1:
        return Place(PlaceKind.LOCATION, address.rstrip("/") or "/", "file")
    scheme = _SCHEMES.get(url[1].lower(), url[1].lower())
    # Passwords and signatures must not become part of a name.
    host = re.sub(r"^[^@:]*:.*@", "", (url[2] or "").partition("?")[0])
    path = (url[3] or "").partition("?")[0].rstrip("/")
    name = path.lstrip("/") if scheme in _OBJECT_STORES else path
    return Place(PlaceKind.LOCATION, name or "/", f"{scheme}://{host}" if host else scheme)
