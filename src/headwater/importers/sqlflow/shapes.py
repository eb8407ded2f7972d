"""The parts of SQLFlow's JSON that an import reads."""

from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from headwater.formats.documents import Part, Text
from headwater.importers.sqlflow.names import ROWS
from headwater.model.lineage.reports import Capture, Flow


class Column(Part):
    id: str = ""
    name: Text = ""


class Entry(Part):
    """A table, view, routine or other object that `dbobjs` lists."""

    id: str = ""
    name: Text
    type: str = ""
    columns: list[Column] = Field(default_factory=list)


class Exact(Part):
    """What Headwater's own exports add to a process, because SQLFlow has no field for it."""

    capture: Capture
    columns_known: bool
    sql: Text | None = None


class Process(Part):
    id: str = ""
    procedure_name: Text = ""
    procedure_id: str = ""
    headwater: Exact | None = None


class Container(Part):
    """A server, a database, a schema or a package."""

    name: Text = ""
    databases: list["Container"] = Field(default_factory=list)
    schemas: list["Container"] = Field(default_factory=list)
    packages: list["Container"] = Field(default_factory=list)
    tables: list[Entry] = Field(default_factory=list)
    views: list[Entry] = Field(default_factory=list)
    others: list[Entry] = Field(default_factory=list)
    procedures: list[Entry] = Field(default_factory=list)
    functions: list[Entry] = Field(default_factory=list)
    triggers: list[Entry] = Field(default_factory=list)
    processes: list[Process] = Field(default_factory=list)


class Objects(Part):
    created_by: str = ""
    servers: list[Container]


def _as_servers(objects: Any) -> Any:
    """Group a flat list of objects by their types, as the contents of one server.

    Some of SQLFlow's operations give such a list.
    """
    if not isinstance(objects, list):
        return objects
    server: dict[str, list[Any]] = {}
    for entry in objects:
        kind = entry.get("type") if isinstance(entry, dict) else None
        listed = f"{kind}s" if kind in ("table", "view", "procedure", "trigger") else "others"
        server.setdefault("processes" if kind == "process" else listed, []).append(entry)
    return {"servers": [server]}


class Transform(Part):
    code: Text = ""


def _one_spelling_of_rows(column: str) -> str:
    return ROWS if column.casefold() == ROWS.casefold() else column


class Element(Part):
    """One end of a relationship: a column, or the routine of a call."""

    id: str = ""
    name: Text = ""
    column: Annotated[Text, AfterValidator(_one_spelling_of_rows)] = ""
    # The second spelling is that of SQLFlow's XML, and the others are those of lineage between whole tables.
    parent_id: str = Field("", validation_alias=AliasChoices("parentId", "parent_id", "sourceId", "targetId"))
    parent_name: Text = Field(
        "", validation_alias=AliasChoices("parentName", "parent_name", "sourceName", "targetName")
    )
    clause_type: str = ""
    transforms: list[Transform] = Field(default_factory=list)
    flows: list[Flow] = Field(default_factory=list)


class Relationship(Part):
    type: Text
    effect_type: str = ""
    function: Text | None = None
    process_id: str = ""
    target: Element | None = None
    sources: list[Element] = Field(default_factory=list, validation_alias=AliasChoices("sources", "source"))
    caller: Element | None = None
    callees: list[Element] = Field(default_factory=list)


class Error(Part):
    """Something in the SQL that SQLFlow could not parse or bind."""

    error_message: Text = "an error without a message"


class Payload(Part):
    dbobjs: Annotated[Objects, BeforeValidator(_as_servers)]
    relationships: list[Relationship] = Field(
        default_factory=list, validation_alias=AliasChoices("relationships", "relations")
    )
    processes: list[Process] = Field(default_factory=list)
    errors: list[Error] = Field(default_factory=list)
