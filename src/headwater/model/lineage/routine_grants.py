"""Narrows the summaries of routines to what a viewer may know and write."""

from dataclasses import replace

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import Flow
from headwater.model.lineage.routines import UNTRACED, Holder, Output, Read, RoutineSummary

_ASSETS = {"dataset": AssetKind.DATASET, "location": AssetKind.DATASET, "routine": AssetKind.PIPELINE}


def asset_of(holder: Holder, namespace: str) -> AssetName | None:
    """Return the asset that a holder stands for, or None if it is a variable or the like."""
    kind = _ASSETS.get(holder.kind)
    return AssetName(kind, holder.namespace or namespace, holder.name) if kind else None


def within_grants(summary: RoutineSummary, namespace: str, viewer: Viewer) -> RoutineSummary:
    """Return a summary with a gap in place of what the viewer may not see, and of tables that they may not write."""
    gap = Holder(UNTRACED, summary.name)

    def shown(read: Read) -> Read:
        asset = asset_of(read.holder, namespace)
        if read.holder.kind == UNTRACED:
            seen = read.column and viewer.sees(AssetName(AssetKind.DATASET, namespace, read.column))
            return Read(gap, read.column if seen else "", read.flow)
        return read if not asset or viewer.sees(asset) else Read(gap, "", Flow.UNSPECIFIED)

    def narrowed(output: Output) -> Output:
        columns = tuple((name, tuple(map(shown, reads))) for name, reads in output.columns)
        return Output(columns, tuple(map(shown, output.rows)))

    def allowed(holder: Holder, output: Output) -> tuple[Holder, Output]:
        target, output = asset_of(holder, namespace), narrowed(output)
        if holder.kind == UNTRACED:
            names = {name: AssetName(AssetKind.DATASET, namespace, name or "") for name, _ in output.columns}
            kept = (pair for pair in output.columns if not pair[0] or viewer.may(Right.WRITE, names[pair[0]]))
            return gap, Output(tuple(kept))
        if target and not viewer.may(Right.WRITE, target):
            return gap, Output((("", tuple(output.reads())),))
        return holder, output

    writes = tuple(allowed(holder, output) for holder, output in summary.writes)
    return replace(
        summary, returned=narrowed(summary.returned), selected=narrowed(summary.selected), writes=writes
    )
