"""The JSON Schema of the workspace file, for editors."""

from headwater.model.syncs.tables import Json
from headwater.model.workspace.definitions import Workspace


def workspace_schema() -> dict[str, Json]:
    schema = Workspace.model_json_schema()
    for model in (schema, *schema["$defs"].values()):
        for name, setting in model.get("properties", {}).items():
            _as_files_write_it(name, setting)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "Headwater workspace",
    }


def _as_files_write_it(name: str, setting: dict[str, Json]) -> None:
    """Adjust pydantic's schema of one setting, in place, to the way that workspace files write it."""
    setting.pop("title", None)
    default = setting.pop("default", None)
    if isinstance(default, str | int | float):
        setting["default"] = default.lower() if "enum" in setting and isinstance(default, str) else default
    entry = setting.get("additionalProperties")
    if name in ("properties", "columns") and entry and entry.get("type") != "string":
        # A name with nothing after it still declares something.
        setting["additionalProperties"] = {"anyOf": [entry, {"type": "null"}]}
