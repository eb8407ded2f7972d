"""Headwater: a GraphQL lineage API.

The names here are its public Python API, which docs/reference/python.md describes. Each is imported when it is first
used, so that `import headwater` costs a command or a child process nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from headwater.deprecation import serve_moved_names

if TYPE_CHECKING:
    from headwater.calls.finding import FoundObject, FoundObjects
    from headwater.calls.object_results import (
        ChangeCause,
        LosingValue,
        ObjectExplanation,
        ObjectHistory,
        PropertyExplanation,
        ValueChange,
        ValueSource,
    )
    from headwater.formats.text import read_text
    from headwater.model.catalog.labels import ColumnFacts, Owner
    from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
    from headwater.model.drawing.graphs import GraphEdge, LineageGraph
    from headwater.model.errors import (
        BusyError,
        DataError,
        DiskFullError,
        ForbiddenError,
        HeadwaterError,
        LimitError,
        NotFoundError,
        QueryError,
        UnauthenticatedError,
        UnavailableError,
        UnknownPastError,
    )
    from headwater.model.history.erasures import ErasedRows, Erasure, Unreached, UnreachedKind
    from headwater.model.lineage.reports import (
        AssetFacts,
        BlindSpot,
        Capture,
        ColumnFlow,
        ConstantColumn,
        CountedRows,
        DatasetType,
        Derivation,
        Flow,
        Mention,
        Problem,
        Reference,
        Report,
        SchemaField,
        Span,
    )
    from headwater.model.lineage.sql import SqlAnalysis, SqlColumn, SqlInput, SqlStatement
    from headwater.model.review.results import (
        Change,
        ChangeKind,
        Consequence,
        NewMarking,
        Outcome,
        Review,
        Verdict,
    )
    from headwater.model.trust.checks import CheckFacts, CheckResult, CheckStatus
    from headwater.public.blocking import BlockingStore, connect_blocking
    from headwater.public.connecting import connect
    from headwater.public.results import ApplyResult, RecordResult, SyncResult
    from headwater.public.review.reviewing import review_change, review_markdown
    from headwater.public.review.sides import GitRef
    from headwater.public.sql import analyze_sql
    from headwater.public.store import Store
    from headwater.server.app import create_app
    from headwater.settings import Settings
    from headwater.sources.protocol import RowRequest, RowSource
    from headwater.writing.finding.rebuilding import Reindexed

__all__ = [
    "ApplyResult",
    "AssetFacts",
    "AssetKind",
    "AssetName",
    "BlindSpot",
    "BlockingStore",
    "BusyError",
    "Capture",
    "Change",
    "ChangeCause",
    "ChangeKind",
    "CheckFacts",
    "CheckResult",
    "CheckStatus",
    "ColumnFacts",
    "ColumnFlow",
    "Consequence",
    "ConstantColumn",
    "CountedRows",
    "DataError",
    "DatasetType",
    "Derivation",
    "DiskFullError",
    "ErasedRows",
    "Erasure",
    "Flow",
    "ForbiddenError",
    "FoundObject",
    "FoundObjects",
    "GitRef",
    "GraphEdge",
    "HeadwaterError",
    "LimitError",
    "LineageGraph",
    "LosingValue",
    "Mention",
    "NewMarking",
    "NotFoundError",
    "ObjectExplanation",
    "ObjectHistory",
    "Outcome",
    "Owner",
    "Problem",
    "PropertyExplanation",
    "QueryError",
    "RecordResult",
    "Reference",
    "Reindexed",
    "Report",
    "Review",
    "RowRequest",
    "RowSource",
    "SchemaField",
    "Settings",
    "Span",
    "SqlAnalysis",
    "SqlColumn",
    "SqlInput",
    "SqlStatement",
    "Store",
    "SyncResult",
    "UnauthenticatedError",
    "UnavailableError",
    "UnknownPastError",
    "Unreached",
    "UnreachedKind",
    "ValueChange",
    "ValueSource",
    "Verdict",
    "analyze_sql",
    "connect",
    "connect_blocking",
    "create_app",
    "dataset_name",
    "read_text",
    "review_change",
    "review_markdown",
]

_NAMES_BY_MODULE = {
    "model.catalog.labels": "ColumnFacts Owner",
    "model.trust.checks": "CheckFacts CheckResult CheckStatus",
    "model.catalog.names": "AssetKind AssetName dataset_name",
    "model.errors": "BusyError DataError DiskFullError ForbiddenError HeadwaterError "
    "LimitError NotFoundError QueryError UnauthenticatedError UnavailableError UnknownPastError",
    "model.history.erasures": "ErasedRows Erasure Unreached UnreachedKind",
    "model.lineage.reports": "AssetFacts BlindSpot Capture ColumnFlow ConstantColumn CountedRows "
    "DatasetType Derivation "
    "Flow Mention Problem Reference Report SchemaField Span",
    "model.lineage.sql": "SqlAnalysis SqlColumn SqlInput SqlStatement",
    "model.review.results": "Change ChangeKind Consequence NewMarking Outcome Review Verdict",
    "formats.text": "read_text",
    "calls.finding": "FoundObject FoundObjects",
    "calls.object_results": "ChangeCause LosingValue ObjectExplanation ObjectHistory "
    "PropertyExplanation ValueChange ValueSource",
    "public.results": "ApplyResult RecordResult SyncResult",
    "public.review.reviewing": "review_change review_markdown",
    "public.review.sides": "GitRef",
    "public.sql": "analyze_sql",
    "public.store": "Store",
    "public.connecting": "connect",
    "public.blocking": "BlockingStore connect_blocking",
    "model.drawing.graphs": "GraphEdge LineageGraph",
    "server.app": "create_app",
    "settings": "Settings",
    "sources.protocol": "RowRequest RowSource",
    "writing.finding.rebuilding": "Reindexed",
}

# Hidden from type checkers, so that they report a name that does not exist.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                return getattr(import_module(f"headwater.{module}"), name)
        raise AttributeError(f"module 'headwater' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)


serve_moved_names()
