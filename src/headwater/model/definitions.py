"""What a workspace defines. Files and mutations are both read into these values."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt

from headwater.model.access import ACTIONS, RUNS, Patterns, Principal, PrincipalType, Right, Viewer
from headwater.model.addresses import check_header_name, check_header_value, check_path, check_url
from headwater.model.errors import HeadwaterError
from headwater.model.lineage import DatasetType
from headwater.model.names import (
    DEFAULT_NAMESPACE,
    MAX_NAME_BYTES,
    MAX_NAMESPACE_BYTES,
    AssetKind,
    AssetName,
    check_name,
    is_storable,
)
from headwater.model.ontology import Cardinality, ConflictRule, ProjectionRole
from headwater.model.records import CredentialType, SyncType
from headwater.model.schedules import check_schedule, check_timezone
from headwater.model.tables import DateOrder, PropertyType, ReadOptions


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


def _choice(choices: type[StrEnum]) -> BeforeValidator:
    """Files spell an enum's values in lower case."""
    by_word = {member.lower(): member for member in choices}

    def read(value: object) -> StrEnum:
        word = str(value).lower().replace("-", "_")
        if word not in by_word:
            raise ValueError(f"{value!r} is not a choice here. Use one of: {', '.join(by_word)}.")
        return by_word[word]

    return BeforeValidator(read, json_schema_input_type=Literal[tuple(by_word)])


Name = Annotated[str, _name(MAX_NAME_BYTES)]
Namespace = Annotated[str, _name(MAX_NAMESPACE_BYTES)]
Text = Annotated[str, AfterValidator(_storable)]
Url = Annotated[Text, AfterValidator(check_url)]
HeaderName = Annotated[str, AfterValidator(check_header_name)]
HeaderValue = Annotated[str, AfterValidator(check_header_value)]
Names = Annotated[
    tuple[Name, ...],
    BeforeValidator(lambda v: (v,) if isinstance(v, str) else v, json_schema_input_type=str | list[str]),
]


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class AssetSpec(Spec):
    kind: ClassVar[AssetKind]

    name: Name
    description: Text | None = None
    tags: Names = ()

    @property
    def identity(self) -> AssetName:
        return AssetName(self.kind, getattr(self, "namespace", DEFAULT_NAMESPACE), self.name)


class CredentialSpec(AssetSpec):
    kind = AssetKind.CREDENTIAL

    service: Name
    """What it connects to, for people: csv, postgres, stripe."""
    type: Annotated[CredentialType, _choice(CredentialType)]
    """How it reaches the source."""
    schedule: Annotated[Name, AfterValidator(check_schedule)] | None = None
    """When its datasets are synced, as a cron expression."""
    timezone: Annotated[Name, AfterValidator(check_timezone)] | None = None
    """The schedule's zone, such as Europe/Lisbon. The default is UTC."""
    secret_env: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    """The name of the environment variable that holds the secret, never the secret itself."""
    timeout: Annotated[float, Field(gt=0, le=86_400)] | None = None
    """Seconds that the source may stay silent. The default is 30 for HTTP and 600 for a database."""
    retries: Annotated[int, Field(ge=0, le=10)] = 3
    """How often an HTTP request is repeated after a failure that may pass."""
    url: Url | None = None
    """The API's address. The secret goes to this origin alone."""
    headers: dict[HeaderName, HeaderValue] = {}
    """Further HTTP headers, which are stored as written and so hold no secret."""
    other_origins: tuple[Url, ...] = ()
    """Where else redirects and page links may lead. They get no secret."""
    header: HeaderName | None = None
    """The header that carries an API key. The default is Authorization, with the prefix Bearer."""
    prefix: HeaderValue | None = None
    """The word before the key in its header, such as Token."""
    parameter: Name | None = None
    """The query parameter that carries an API key, in place of a header."""
    token_url: Url | None = None
    """Where OAuth tokens are issued."""
    client_id: Name | None = None
    """The OAuth client, whose secret is in the variable."""
    scopes: Names = ()
    """The OAuth scopes to ask for."""
    audience: Name | None = None
    """The OAuth audience, where the token server wants one."""


class PagingSpec(Spec):
    """How a JSON page leads to the next."""

    next: Name
    """The dotted path to the next page's address or cursor. `-1` is an array's last item."""
    parameter: Name | None = None
    """The query parameter that takes the cursor."""
    more: Name | None = None
    """The dotted path to a flag that is false on the last page."""


class ReadSpec(Spec):
    """How to read a dataset's rows. What is left out is found out from them."""

    format: Name | None = None
    delimiter: Text | None = None
    encoding: Name | None = None
    header_line: PositiveInt | None = None
    sheet: Name | None = None
    records: Name | None = None
    """The dotted path to the array of records in a JSON document."""
    decimal: Literal[".", ","] | None = None
    dates: Annotated[DateOrder, _choice(DateOrder)] | None = None

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**dict(self))


class ColumnSpec(Spec):
    markings: Names = ()


class DatasetSpec(AssetSpec):
    kind = AssetKind.DATASET

    namespace: Namespace = DEFAULT_NAMESPACE
    type: Annotated[DatasetType, _choice(DatasetType)] | None = None
    credential: Name | None = None
    file: Name | None = None
    """Its rows, relative to the workspace file."""
    table: Name | None = None
    """Its table or view as SQL names it, with a database credential."""
    cursor: Name | None = None
    """A column of the table that grows with each change, so that a sync reads only what is new."""
    overlap: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    """How far behind the cursor to look for rows that committed late: seconds, or the column's own units."""
    path: Annotated[Text, Field(min_length=1), AfterValidator(check_path)] | None = None
    """Its address below the credential's, with any query."""
    paging: PagingSpec | None = None
    """Without it, a Link header or an evident address in the page is followed."""
    key: Names = ()
    """The column, or columns, that identify a row. UPDATE syncs need it."""
    sync: Annotated[SyncType, _choice(SyncType)] = SyncType.SNAPSHOT
    read: ReadSpec = ReadSpec()
    columns: dict[Name, ColumnSpec] = {}
    """Settings of single columns."""

    @property
    def has_source(self) -> bool:
        return bool(self.file or self.table or self.path)


class SqlSpec(Spec):
    file: Name
    """A SQL file or a folder of them, relative to the workspace file."""
    dialect: Name | None = None
    namespace: Namespace = DEFAULT_NAMESPACE


class InputSpec(Spec):
    dataset: Name
    namespace: Namespace | None = None
    columns: Names = ()
    """Those that are read. Without them, any change of the dataset may matter."""


class ConsumerSpec(AssetSpec):
    namespace: Namespace = DEFAULT_NAMESPACE
    url: Text | None = None
    reads: tuple[
        Annotated[
            InputSpec,
            BeforeValidator(
                lambda v: {"dataset": v} if isinstance(v, str) else v, json_schema_input_type=str | InputSpec
            ),
        ],
        ...,
    ] = ()


class DashboardSpec(ConsumerSpec):
    kind = AssetKind.DASHBOARD


class MlModelSpec(ConsumerSpec):
    kind = AssetKind.ML_MODEL


class PropertySpec(Spec):
    type: Annotated[PropertyType, _choice(PropertyType)] = PropertyType.TEXT
    display_name: Name | None = None
    telemetry: bool = False
    markings: Names = ()


class ProjectionSpec(Spec):
    name: Name
    role: Annotated[ProjectionRole, _choice(ProjectionRole)] = ProjectionRole.BACKING
    dataset: Name
    namespace: Namespace | None = None
    key_column: Annotated[Names, Field(min_length=1)]
    columns: dict[Name, Name] = {}
    """The column of each property."""
    time_column: Name | None = None
    conflicts: Annotated[ConflictRule, _choice(ConflictRule)] = ConflictRule.EDITS_WIN


class LinkSpec(Spec):
    """Read from a foreign key (`projection`), a join table (`dataset`), or neither: then edits make it."""

    name: Name
    target: Name
    cardinality: Annotated[Cardinality, _choice(Cardinality)]
    projection: Name | None = None
    dataset: Name | None = None
    namespace: Namespace | None = None
    key_column: Names = ()
    """The join table's column with this object's key."""
    column: Names = ()
    """The column with the target's key."""

    @property
    def projection_name(self) -> str | None:
        return self.name if self.dataset else self.projection


class ObjectTypeSpec(AssetSpec):
    kind = AssetKind.OBJECT_TYPE

    primary_key: Name
    title: Name | None = None
    color: Text | None = None
    icon: Text | None = None
    properties: dict[
        Name,
        Annotated[
            PropertySpec,
            BeforeValidator(
                lambda v: {"type": v} if isinstance(v, str) else v, json_schema_input_type=str | PropertySpec
            ),
        ],
    ]
    projections: tuple[ProjectionSpec, ...] = ()
    links: tuple[LinkSpec, ...] = ()

    def all_projections(self) -> Iterator[tuple[tuple[str, int], ProjectionSpec]]:
        """The declared projections and one for each join table, with the place that defines each."""
        for index, projection in enumerate(self.projections):
            yield ("projections", index), projection
        for index, link in enumerate(self.links):
            if link.dataset and link.key_column:
                fields = link.model_dump(include={"name", "dataset", "namespace", "key_column"})
                yield ("links", index), ProjectionSpec(role=ProjectionRole.LINK, **fields)


class GrantSpec(Spec):
    """Globs over a name, or over "namespace/name"."""

    credentials: Names = ()
    datasets: Names = ()
    pipelines: Names = ()
    dashboards: Names = ()
    ml_models: Names = ()
    object_types: Names = ()
    runs: Names = ()
    """The runs of the assets with these names."""
    actions: Names = ()


class PrincipalSpec(Spec):
    """Only needed for one that is not a user."""

    name: Name
    type: Annotated[PrincipalType, _choice(PrincipalType)] = PrincipalType.USER


class GroupSpec(Spec):
    name: Name
    members: Names = ()
    view: GrantSpec = GrantSpec()
    edit: GrantSpec = GrantSpec()
    write: GrantSpec = GrantSpec()
    ingest: GrantSpec = GrantSpec()
    clearances: Names = ()


class Workspace(Spec):
    name: Name | None = None
    """Identifies the workspace wherever its file lies. Without it, the file's path does."""
    credentials: tuple[CredentialSpec, ...] = ()
    datasets: tuple[DatasetSpec, ...] = ()
    sql: tuple[SqlSpec, ...] = ()
    dashboards: tuple[DashboardSpec, ...] = ()
    ml_models: tuple[MlModelSpec, ...] = ()
    object_types: tuple[ObjectTypeSpec, ...] = ()
    principals: tuple[PrincipalSpec, ...] = ()
    groups: tuple[GroupSpec, ...] = ()


SECTION_OF: Mapping[AssetKind, str] = {
    AssetKind.CREDENTIAL: "credentials",
    AssetKind.DATASET: "datasets",
    AssetKind.DASHBOARD: "dashboards",
    AssetKind.ML_MODEL: "ml_models",
    AssetKind.OBJECT_TYPE: "object_types",
}

_SUBJECTS: Mapping[str, str] = {
    **{section: kind for kind, section in SECTION_OF.items()},
    "pipelines": AssetKind.PIPELINE,
    "runs": RUNS,
    "actions": ACTIONS,
}


def viewer_in(principal: Principal, groups: list[GroupSpec], *, admin: bool = False) -> Viewer:
    """A principal with all that its groups grant."""
    globs: dict[tuple[Right, str], list[Any]] = {}
    for group in groups:
        for right in Right:
            for section, patterns in getattr(group, right):
                if patterns:
                    globs.setdefault((right, _SUBJECTS[section]), []).extend(patterns)
    return Viewer(
        principal,
        admin,
        tuple(sorted(group.name for group in groups)),
        frozenset(clearance for group in groups for clearance in group.clearances),
        {key: Patterns(tuple(patterns)) for key, patterns in globs.items()},
    )
