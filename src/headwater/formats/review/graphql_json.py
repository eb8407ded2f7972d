"""A review as JSON, with the fields of the GraphQL type `Review`."""

import json
from dataclasses import asdict

from headwater.formats.review.markdown import markdown
from headwater.model.lineage.reports import Span
from headwater.model.records import Asset
from headwater.model.review.results import Change, Consequence, NewMarking, Review
from headwater.model.syncs.tables import Json


def as_json(review: Review) -> str:
    """Write the whole review. Only its `markdown` is shortened."""
    document = {
        "verdict": review.verdict,
        "changes": list(map(_change, review.changes)),
        "consequences": list(map(_consequence, review.consequences)),
        "restricted": review.restricted,
        "owners": list(map(asdict, review.owners)),
        "newMarkings": list(map(_marking, review.new_markings)),
        "notices": review.notices,
        "selector": review.selector,
        "markdown": markdown(review),
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _change(change: Change) -> Json:
    return {
        "dataset": change.dataset,
        "column": change.column,
        "kind": change.kind,
        "before": change.before,
        "after": change.after,
        "file": change.file,
        "span": change.span and _span(change.span),
    }


def _consequence(consequence: Consequence) -> Json:
    return {
        "dataset": consequence.dataset,
        "kind": consequence.subject.kind,
        "namespace": consequence.subject.namespace,
        "asset": consequence.asset and _asset(consequence.asset),
        "outcome": consequence.outcome,
        "columns": consequence.columns,
        "reason": consequence.reason,
        "file": consequence.file,
        "span": consequence.span and _span(consequence.span),
        "via": consequence.via and consequence.via.name,
        "isEdited": consequence.is_edited,
        "owners": list(map(asdict, consequence.owners)),
    }


def _marking(new: NewMarking) -> Json:
    return {"marking": new.marking, "dataset": new.dataset, "columns": new.columns}


def _asset(asset: Asset) -> Json:
    return {"kind": asset.kind, "namespace": asset.namespace, "name": asset.name, "tags": asset.tags}


def _span(span: Span) -> Json:
    return {"line": span.line, "column": span.column, "endLine": span.end_line, "endColumn": span.end_column}
