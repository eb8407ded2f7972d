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
    """The kinds of node in the lineage graph."""

    CREDENTIAL = "CREDENTIAL"
    """Access to an outside system that datasets are synced from."""
    DATASET = "DATASET"
    """A table, view, file, stream or time series."""
    PIPELINE = "PIPELINE"
    """A job or stored routine that makes datasets from others."""
    DASHBOARD = "DASHBOARD"
    ML_MODEL = "ML_MODEL"
    OBJECT_TYPE = "OBJECT_TYPE"
    """A type of object whose properties are projected from datasets."""

    @property
    def label(self) -> str:
        """The kind as it is written in a sentence, such as "object type"."""
        return "ML model" if self is AssetKind.ML_MODEL else self.lower().replace("_", " ")


@dataclass(frozen=True, slots=True, order=True)
class AssetName:
    """The identity of an asset: its kind, namespace and name.

    Namespace and name follow OpenLineage's naming. Both are opaque text, and are never joined into one string.
    """

    kind: AssetKind
    namespace: str
    """Where the asset lives, such as `postgres://db:5432` or `default`. Any password in it is removed."""
    name: str
    """The asset's name within its namespace, such as `shop.orders`. Letter case matters."""

    def __post_init__(self) -> None:
        if "@" in self.namespace or "=" in self.namespace:
            object.__setattr__(self, "namespace", name_without_password(self.namespace))


def dataset_name(name: str, namespace: str = DEFAULT_NAMESPACE) -> AssetName:
    """The identity of the dataset with this name."""
    return AssetName(AssetKind.DATASET, namespace, name)


def is_storable(text: str) -> bool:
    """Return whether PostgreSQL can store the text, which rules out NUL and halves of surrogate pairs."""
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
    """Return the words of a text in order, case-folded."""
    return _WORD.findall(text.casefold())


def last_word(name: str) -> str:
    """Return the last word of a name, which any SQL that refers to it must contain: `orders` of `shop.Orders`."""
    found = word_list(name)
    return found[-1] if found else ""


def words(text: str) -> set[str]:
    """Return the `last_word` of every name that the text may refer to."""
    return {"", *word_list(text)}


def ends_in(name: str, ending: str) -> bool:
    """Whether `ending` is a dotted name or its last parts, in any letter case."""
    return f".{name.casefold()}".endswith(f".{ending.casefold()}")


def may_be_same(first: str, second: str) -> bool:
    """Whether one dotted name is the other with its first parts left out."""
    return ends_in(first, second) or ends_in(second, first)


def choose_namespace(name: str, found: Collection[str], asked: str | None) -> str | None:
    """Pick among the namespaces `found` to have `name`: the one asked for, else the default, else the only one.

    Returns None if none fits, and raises an error if the choice is ambiguous.
    """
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
