"""How assets are named."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.passwords import name_without_password

DEFAULT_NAMESPACE = "default"

# A namespace and a name share one btree entry, which holds about 2.7 kB.
MAX_NAMESPACE_BYTES = 500
MAX_NAME_BYTES = 2000

_WORD = re.compile(r"\w+")


class AssetKind(StrEnum):
    CREDENTIAL = "CREDENTIAL"
    DATASET = "DATASET"
    PIPELINE = "PIPELINE"
    DASHBOARD = "DASHBOARD"
    ML_MODEL = "ML_MODEL"
    OBJECT_TYPE = "OBJECT_TYPE"

    @property
    def label(self) -> str:
        return "ML model" if self is AssetKind.ML_MODEL else self.lower().replace("_", " ")


@dataclass(frozen=True, slots=True, order=True)
class AssetName:
    """An asset's identity. Namespace and name are opaque text and are never joined into one string."""

    kind: AssetKind
    namespace: str
    """Without the password that a connection's name may hold, whichever way it came in."""
    name: str

    def __post_init__(self) -> None:
        if "@" in self.namespace or "=" in self.namespace:
            object.__setattr__(self, "namespace", name_without_password(self.namespace))


def dataset_name(name: str, namespace: str = DEFAULT_NAMESPACE) -> AssetName:
    return AssetName(AssetKind.DATASET, namespace, name)


def is_storable(text: str) -> bool:
    """PostgreSQL's text holds neither NUL nor half of a surrogate pair."""
    try:
        return b"\x00" not in text.encode()
    except UnicodeEncodeError:
        return False


def check_name(name: str, what: str, limit: int = MAX_NAME_BYTES) -> str:
    """Return `name`, or refuse one that cannot be stored and indexed."""
    if not name.strip():
        raise HeadwaterError(f"A {what} cannot be empty. Give it some text.")
    if not is_storable(name):
        raise HeadwaterError(f"A {what} cannot hold a NUL character or broken Unicode. Remove it.")
    if len(name.encode()) > limit:
        raise LimitError(f"A {what} is longer than the limit of {limit} bytes. Shorten it.")
    return name


def word_list(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def last_word(name: str) -> str:
    """The end of a name, which any SQL that refers to it must contain: `orders` of `shop.Orders`."""
    found = word_list(name)
    return found[-1] if found else ""


def words(text: str) -> set[str]:
    """Every `last_word` that the text may refer to."""
    return {"", *word_list(text)}


def choose_namespace(name: str, found: Collection[str], asked: str | None) -> str | None:
    """Of the namespaces that have `name`: the one asked for, else the default one, else the only one."""
    if asked is not None or DEFAULT_NAMESPACE in found:
        wanted = DEFAULT_NAMESPACE if asked is None else name_without_password(asked)
        return wanted if wanted in found else None
    if len(found) > 1:
        choices = ", ".join(map(repr, sorted(found)))
        raise HeadwaterError(f"{name!r} is in several namespaces: {choices}. Name the one that you mean.")
    return next(iter(found), None)


def check_asset_name(name: AssetName) -> AssetName:
    check_name(name.namespace, "namespace", MAX_NAMESPACE_BYTES)
    check_name(name.name, f"{name.kind.label}'s name")
    return name
