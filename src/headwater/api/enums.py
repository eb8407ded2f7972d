"""Registering the model's enums as GraphQL enums, with their descriptions."""

import strawberry

from headwater.model.access.markings import Follows
from headwater.model.access.viewers import PrincipalType
from headwater.model.catalog.names import AssetKind
from headwater.model.drawing.diagram import ArrowType, CardType
from headwater.model.history.changes import ValueChangeKind
from headwater.model.history.erasures import UnreachedKind
from headwater.model.lineage.graphs import Truncation
from headwater.model.lineage.reports import Capture, DatasetType, Direction, Flow
from headwater.model.objects.ontology import Cardinality, CommitKind, ConflictRule, CreatedBy, ProjectionRole
from headwater.model.objects.values import SourceKind
from headwater.model.provenance.graphs import RowRole
from headwater.model.provenance.replays import Replay
from headwater.model.records import CredentialType, RunStatus, SchemaChangeKind, SyncTrigger, SyncType
from headwater.model.syncs.tables import PropertyType
from headwater.writing.objects.edits import LinkChange

_DESCRIPTIONS = {
    ArrowType: "A credential SOURCES a sync, which SYNCS a dataset, which BACKS a mapping, which MAPS_TO a type.",
    AssetKind: "The kinds of node in the lineage graph.",
    Capture: "How a derivation became known.",
    CardType: "The stages of a diagram. A MAPPING is a projection. An EDIT is drawn only with `edits: true`.",
    Cardinality: "How many sources a link's target may have, and how many targets its source.",
    CommitKind: "What a commit asked for: an edit of values, a deletion, a restoration, a link's change, or points.",
    ConflictRule: "Who wins between an edit and a row: always the edit, or the later one, with ties to the row.",
    CreatedBy: "What made an object or a link: a row, a key in a row, a person or service, or an AI principal.",
    CredentialType: "How a credential reaches its source.",
    DatasetType: "What a dataset is in its own store.",
    Direction: "UPSTREAM is towards the sources.",
    Flow: "How a column is used. JOIN, FILTER, GROUP_BY and SORT shape the whole target; the rest feed one column.",
    Follows: "A marking follows all LINEAGE, filters and joins included, or only the VALUES that it marks.",
    LinkChange: "ADD and REMOVE override projections. RESET hands the link back to them.",
    PrincipalType: "Who or what holds a token.",
    ProjectionRole: "BACKING rows make objects exist, ENRICHMENT adds values, LINK and TELEMETRY add those.",
    PropertyType: "What a property's cells are converted to.",
    Replay: "Whether the SQL, run again on the stored inputs, gave the stored value. UNAVAILABLE: that cannot be told.",
    RowRole: "A row CONTRIBUTES if it is counted or its cells flow into the value. CONTEXT only decides which rows do.",
    RunStatus: "Where a run stands. An ABORTED one changed nothing.",
    SchemaChangeKind: "What happened to a column between two versions.",
    SourceKind: "Where a value comes from: a row, an edit, a telemetry point, or the object's key.",
    SyncTrigger: "What started a sync: a SCHEDULE, a request to read the dataset's own SOURCE, "
    "a PUSH of rows or of another file, or a REVERT to an earlier version.",
    SyncType: "SNAPSHOT replaces all rows, APPEND adds rows, UPDATE upserts by the dataset's key.",
    Truncation: "Which argument cut a walk off.",
    UnreachedKind: "OTHER_OBJECTS shared an erased row. REFERRING_ROWS hold the key, and UNIDENTIFIED_ROWS may. "
    "A SOURCE can send the rows again. UPSTREAM, DOWNSTREAM and SIBLING datasets keep their rows. "
    "TEXTS such as SQL hold the key, or may. BACKUPS were made earlier.",
    ValueChangeKind: "An object first came, went or came back; a value changed; or a link came or went.",
}


def register_enums() -> None:
    for enum, description in _DESCRIPTIONS.items():
        strawberry.enum(enum, description=description)
