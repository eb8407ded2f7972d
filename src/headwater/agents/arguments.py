"""What a tool is, and the arguments that several tools take."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from headwater.agents.answers import MOST_ITEMS, Answer
from headwater.agents.asking import Run
from headwater.model.errors import HeadwaterError
from headwater.model.syncs.tables import Json

Kind = Annotated[
    Literal["dataset", "dashboard", "pipeline", "ml_model", "object_type", "credential"] | None,
    BeforeValidator(lambda kind: kind.lower().replace(" ", "_") if isinstance(kind, str) else kind),
]
Filter = Annotated[str | None, Field(description="List only the names that contain these words.")]
FILTER_HINT = "pass `filter`"


class Arguments(BaseModel):
    # A model often sends a key as a number.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)

    limit: Annotated[int, AfterValidator(lambda limit: max(1, min(limit, MOST_ITEMS)))] = Field(
        20, description="Items per list."
    )


class AboutAsset(Arguments):
    name: str = Field(description="A table, view, model or other asset. A bare model name will do.")
    column: str | None = Field(None, description="One of its columns.")
    namespace: str | None = Field(None, description="Only if the name is ambiguous.")
    kind: Kind = Field(None, description="Only if the name is ambiguous.")


class AboutObject(Arguments):
    type: str = Field(description="The object type, such as Customer.")
    key: str = Field(description="The object's primary key.")
    property: str | None = Field(None, description="Only this property.")


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    answer: Callable[[Run, Any], Awaitable[Answer]]

    def input_schema(self) -> dict[str, Json]:
        """Return the arguments' JSON Schema without titles and null types, which only lengthen a prompt."""
        schema = self.arguments.model_json_schema()
        fields = {name: _plain(field) for name, field in schema["properties"].items()}
        fields["limit"] = fields.pop("limit")
        required = schema.get("required", [])
        return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}

    def parse(self, given: Mapping[str, Json]) -> Arguments:
        """Check a call's arguments. An optional one that is null or empty counts as left out, as models mean it."""
        required = {name for name, field in self.arguments.model_fields.items() if field.is_required()}
        meant = {name: value for name, value in given.items() if name in required or value not in (None, "")}
        try:
            return self.arguments.model_validate(meant)
        except ValidationError as error:
            faults = "; ".join(
                f"`{fault['loc'][0]}`: {fault['msg']}" for fault in error.errors()[:5] if fault["loc"]
            )
            known = ", ".join(self.input_schema()["properties"])
            raise HeadwaterError(f"Wrong arguments. {faults}. `{self.name}` takes: {known}.") from None


def _plain(field: Mapping[str, Json]) -> dict[str, Json]:
    merged = {**field.get("anyOf", [{}])[0], **field}
    return {
        key: value for key, value in merged.items() if key not in ("anyOf", "title") and value is not None
    }


def passes(filter_words: str | None, text: str) -> bool:
    """Whether a name contains each word of a `filter`, as the API's `search` arguments decide it."""
    return all(word in text.casefold() for word in (filter_words or "").casefold().split())
