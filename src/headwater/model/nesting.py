"""The limit on how deeply JSON may nest."""

from headwater.model.errors import LimitError
from headwater.model.tables import Json


def too_deep(what: str, limit: int) -> LimitError:
    return LimitError(
        f"{what} nests more than {limit} levels deep. Flatten it, or raise HEADWATER_MAX_JSON_DEPTH."
    )


def check_nesting(value: Json, what: str, limit: int) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            return
    raise too_deep(what, limit)
