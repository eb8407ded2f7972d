"""Reading the representations by which a gateway refers to entities."""

import json
from typing import NamedTuple

from headwater.api.federation.names import KEYS
from headwater.model.errors import HeadwaterError
from headwater.model.json_values import excerpt
from headwater.model.syncs.tables import Json

# From here on, a float stands for more than one whole number.
_INEXACT_FROM = 2**53


class Reference(NamedTuple):
    entity: str
    key: tuple[str, ...]
    """The values of the entity's key fields, in the order of `KEYS`."""


def reference_of(representation: Json) -> Reference:
    """Check a representation. It may have fields beyond its key, which are ignored."""
    if not isinstance(representation, dict):
        raise HeadwaterError(f"The representation is not an object. {_how(*KEYS)}")
    entity = representation.get("__typename")
    if entity is None:
        raise HeadwaterError(f"The representation has no `__typename`. {_how(*KEYS)}")
    if not isinstance(entity, str) or entity not in KEYS:
        raise HeadwaterError(f"{excerpt(entity)!r} is not an entity of this subgraph. {_how(*KEYS)}")
    return Reference(entity, tuple(_text(entity, name, representation.get(name)) for name in KEYS[entity]))


def _text(entity: str, name: str, value: Json) -> str:
    """A key field as text. A number is taken too, since the other side often keeps its ids as numbers."""
    if isinstance(value, str):
        return value
    if value is None:
        raise HeadwaterError(f"The representation has no `{name}`. {_how(entity)}")
    if type(value) not in (int, float):
        raise HeadwaterError(f"The representation's `{name}` is not a string or a number. {_how(entity)}")
    if isinstance(value, float) and abs(value) >= _INEXACT_FROM:
        raise HeadwaterError(
            f"The representation's `{name}` is too large a number to be exact. Send a string."
        )
    return json.dumps(int(value) if value % 1 == 0 else value)


def _how(*entities: str) -> str:
    forms = (json.dumps({"__typename": entity, **dict.fromkeys(KEYS[entity], "...")}) for entity in entities)
    return f"Send {' or '.join(forms)}."
