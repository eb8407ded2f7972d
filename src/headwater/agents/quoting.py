"""Users' text as answers show it: on one line, of bounded length, and set apart from Headwater's own words."""

import json
import re
from collections.abc import Iterable

from headwater.formats.review.wording import listed
from headwater.model.catalog.labels import Owner
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind
from headwater.model.syncs.tables import Json
from headwater.model.wording import printable

_PLAIN_NAME = re.compile(r"[\w.$/:@-]{1,200}")


def clipped(text: str, longest: int) -> str:
    """Return a printable text, or its start and the number of characters that were cut."""
    shown = printable(text[:longest])
    if len(text) <= longest and len(shown) <= longest:
        return shown
    kept = longest
    while len(shown) > longest:
        kept = kept * longest // len(shown)
        shown = printable(text[:kept])
    return f"{shown}…({len(text) - kept:,} cut)"


def quoted(value: Json, longest: int = 200) -> str:
    """Return a text or another value as JSON."""
    return clipped(json.dumps(value, ensure_ascii=False), longest)


def name(text: str) -> str:
    """Return a name as it is, or in quotes if it could be taken for a part of the sentence."""
    return text if _PLAIN_NAME.fullmatch(text) else quoted(text)


def names(texts: Iterable[str], most: int = 8) -> str:
    return listed(list(texts), most, name)


def names_in(nodes: Iterable[Json], most: int = 8) -> str:
    return names((node["name"] for node in nodes), most)


def label(asset: Json, home: str = DEFAULT_NAMESPACE) -> str:
    """Return an asset's name, with its kind unless it is a dataset, and its namespace unless that is `home`."""
    kind = "" if asset["kind"] == AssetKind.DATASET else f"{AssetKind(asset['kind']).label} "
    return f"{kind}{name(asset['name'])}{_place(asset, home)}"


def column_label(column: Json, home: str = DEFAULT_NAMESPACE) -> str:
    dataset = column["dataset"]
    return f"{name(dataset['name'])}.{name(column['name'])}{_place(dataset, home)}"


def _place(asset: Json, home: str) -> str:
    return "" if asset["namespace"] == home else f" (namespace {name(asset['namespace'])})"


def owners(nodes: Iterable[Json]) -> str:
    return names((str(Owner(**owner)) for owner in nodes), 5)


def words(constant: str) -> str:
    """Return a value of a GraphQL enum as plain words."""
    return constant.lower().replace("_", " ")
