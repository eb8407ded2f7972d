"""What all of dbt's JSON artifacts share: their metadata, and how they are parsed."""

import json
import re
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from headwater.model.errors import HeadwaterError

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_COMMANDS = {"run-results": "dbt build", "sources": "dbt source freshness"}


def storable(text: str) -> str:
    """Replace the characters that cannot be stored."""
    return UNSTORABLE.sub("\ufffd", text)


class Part(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, value: Any) -> Any:
        """Drop the nulls that dbt writes for what is not set, and replace characters that cannot be stored."""
        if not isinstance(value, dict):
            return value
        return {
            key: storable(item) if isinstance(item, str) else item
            for key, item in value.items()
            if item is not None
        }


class _Metadata(Part):
    dbt_schema_version: str = ""
    project_name: str = ""
    project_id: str = ""
    generated_at: str = ""
    invocation_id: str = ""
    adapter_type: str | None = None


class Artifact(Part):
    metadata: _Metadata = _Metadata()


_A = TypeVar("_A", bound=Artifact)


def parse_artifact(shape: type[_A], what: str, text: str, file: str) -> tuple[_A, Any]:
    """Return an artifact, and its JSON."""
    command = _COMMANDS.get(what, "dbt docs generate")
    fix = f"Name the {what.replace('-', '_')}.json that `{command}` writes into target/."
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise HeadwaterError(f"{file}:{error.lineno}: this is not JSON ({error.msg}). {fix}") from None
    except (RecursionError, ValueError):
        raise HeadwaterError(f"{file} nests too deeply or holds an endless number. {fix}") from None
    try:
        artifact = shape.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its top level"
        raise HeadwaterError(f"{file} is not a dbt {what}: see {place}. {fix}") from None
    found = re.search(r"/dbt/([\w-]+)/v\d+", artifact.metadata.dbt_schema_version)
    if found and found[1] != what:
        raise HeadwaterError(f"{file} is a dbt {found[1]}, not a {what}. {fix}")
    return artifact, data


def time_in(text: str) -> datetime | None:
    """Read one of dbt's times, which are in UTC unless they say otherwise."""
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        return None
    return at if at.tzinfo else at.replace(tzinfo=UTC)
