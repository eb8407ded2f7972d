"""The parts of SQLFlow's JSON that an import reads."""

from pydantic import Field

from headwater.formats.documents import Part, Text
from headwater.model.lineage import Capture, Flow


class Column(Part):
    id: str = ""
    name: Text = ""


class Entry(Part):
    id: str = ""
    name: Text
    type: str = ""
    columns: list[Column] = Field(default_factory=list)


class Exact(Part):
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


class Transform(Part):
    code: Text = ""


class Element(Part):
    id: str = ""
    name: Text = ""
    column: Text = ""
    parent_id: str = ""
    parent_name: Text = ""
    clause_type: str = ""
    transforms: list[Transform] = Field(default_factory=list)
    flows: list[Flow] = Field(default_factory=list)


class Relationship(Part):
    type: str
    effect_type: str = ""
    function: Text | None = None
    process_id: str = ""
    target: Element | None = None
    sources: list[Element] = Field(default_factory=list)
    caller: Element | None = None
    callees: list[Element] = Field(default_factory=list)


class Payload(Part):
    dbobjs: Objects
    relationships: list[Relationship] = Field(default_factory=list)
