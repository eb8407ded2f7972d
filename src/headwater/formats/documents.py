"""Reading another tool's JSON into typed values, with errors that point at the place."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from headwater.formats.text import read_text
from headwater.model.catalog.names import is_storable
from headwater.model.errors import HeadwaterError
from headwater.model.syncs.tables import Json

_EXPECTED = {"model_type": "an object", "list_type": "a list", "string_type": "text"}


def _storable(text: str) -> str:
    if not is_storable(text):
        raise ValueError("holds a NUL character")
    return text


Text = Annotated[str, AfterValidator(_storable)]


class Part(BaseModel):
    """A JSON object with camel-case keys. Unknown keys are ignored, and null counts as absent."""

    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return without_nulls(data) if isinstance(data, dict) else data


P = TypeVar("P", bound=Part)


def without_nulls(fields: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in fields.items() if value is not None}


def read_document(path: Path, encoding: str | None = None) -> Json:
    try:
        return orjson.loads(read_text(path, encoding))
    except orjson.JSONDecodeError as error:
        raise HeadwaterError(f"{path} is not valid JSON: {error}. Correct it, or export it again.") from None


def parse(shape: type[P], document: Json, name: str, expected: str) -> P:
    """Validate a document as `shape`, or raise an error that says where its first fault is.

    `name` and `expected` word the error: "{name} is not {expected}".
    """
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            cause = "is missing"
        elif fault["type"] in _EXPECTED:
            cause = f"must be {_EXPECTED[fault['type']]}"
        else:
            cause = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        where = f"`{place}`" if place else "it"
        raise HeadwaterError(f"{name} is not {expected}: {where} {cause}. Correct it.") from None
