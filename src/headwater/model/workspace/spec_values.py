"""The annotated types of the values in definitions, such as names and URLs, each with its validator."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from headwater.model.catalog.names import MAX_NAME_BYTES, MAX_NAMESPACE_BYTES, check_name, is_storable
from headwater.model.errors import HeadwaterError
from headwater.model.passwords import name_without_password
from headwater.model.workspace.http_settings import check_header_name, check_header_value, check_url


def _name(limit: int) -> AfterValidator:
    def check(text: str) -> str:
        try:
            return check_name(text, "name", limit)
        except HeadwaterError as error:
            raise ValueError(str(error)) from None

    return AfterValidator(check)


def _storable(text: str) -> str:
    if not is_storable(text):
        raise ValueError("Text cannot hold a NUL character or broken Unicode. Remove it.")
    return text


def choice(choices: type[StrEnum]) -> BeforeValidator:
    """A validator that reads an enum's member from its value in lower case, as workspace files spell it."""
    by_word = {member.lower(): member for member in choices}

    def read(value: object) -> StrEnum:
        word = str(value).lower().replace("-", "_")
        if word not in by_word:
            raise ValueError(f"{value!r} is not a choice here. Use one of: {', '.join(by_word)}.")
        return by_word[word]

    return BeforeValidator(read, json_schema_input_type=Literal[tuple(by_word)])


Name = Annotated[str, _name(MAX_NAME_BYTES)]
Namespace = Annotated[str, _name(MAX_NAMESPACE_BYTES), AfterValidator(name_without_password)]
Text = Annotated[str, AfterValidator(_storable)]
Url = Annotated[Text, AfterValidator(check_url)]
HeaderName = Annotated[str, AfterValidator(check_header_name)]
HeaderValue = Annotated[str, AfterValidator(check_header_value)]
Names = Annotated[
    tuple[Name, ...],
    BeforeValidator(
        lambda value: (value,) if isinstance(value, str) else value, json_schema_input_type=str | list[str]
    ),
]
