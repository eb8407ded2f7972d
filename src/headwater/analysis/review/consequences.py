"""Puts into words what a change does to one dataset, and why."""

from collections.abc import Sequence

from headwater.analysis.binding.values import Offsets
from headwater.analysis.review.changes import Edits
from headwater.analysis.review.differences import REST, Difference
from headwater.analysis.review.logic.parts import Read
from headwater.analysis.review.sides.units import Unit
from headwater.analysis.review.spreading import Spread
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import Span
from headwater.model.review.results import Consequence, Outcome

_LISTED = 5
_UNSETTLED = "It is part of a cycle in which the change could not be followed to an end."


def consequence(
    key: AssetName, spread: Spread, edits: Edits | None, own: Difference | None
) -> Consequence | None:
    """`edits` and `own` are given for a dataset that was edited: its changes, and the difference that they make."""
    found, life = spread.differences[key], spread.pair.lives(key)[1]
    outcome = found.outcome
    is_check = any(unit.definition.is_check for unit in life.units)
    is_silent = is_check or (life.owner and not _returns_rows(key, spread))
    if outcome is None or (is_silent and not found.findings):
        return None
    unit = (
        (edits and edits.unit)
        or life.creator
        or next((u for u in (*life.units, *(s.unit for s in life.steps))), None)
    )
    columns: Sequence[str] = (
        [] if outcome in (Outcome.BLOCKED, Outcome.ROWS) and not found.columns else found.columns
    )
    via, span = found.via, None
    if found.findings:
        unit, flaw = found.findings[0]
        reason, span = flaw.message, _span(unit, flaw.at)
        names = list(dict.fromkeys(finding.flaw.name for finding in found.findings if finding.flaw.name))
        if outcome is Outcome.BREAKS:
            columns = names
            via = next(
                (r.key for r in _reads(key, spread) if r.column in names or r.at == flaw.at), None
            ) or _cause(key, spread)
        elif via:
            reason = f"It may read {_name(via, spread)}, which changes. {reason}"
    elif found.trouble:
        columns = [] if outcome is Outcome.BLOCKED else columns
        reason = _inherited(via, outcome, spread)
    elif own and edits and own.outcome is outcome:
        reason, span = (
            _edited(found, outcome, life.name),
            edits.span(next(iter(found.values), None) if outcome is Outcome.VALUES else None),
        )
    else:
        reason, read = _reached(key, found, outcome, spread)
        via, unit, span = (read.key, read.unit, _span(read.unit, read.at)) if read else (via, unit, None)
    if outcome is Outcome.ROWS:
        columns = [name for name in columns if name not in found.values]
    subject = life.owner or life.name
    shown = via and _subject(via, spread)
    return Consequence(
        subject,
        outcome,
        tuple(columns),
        reason,
        unit.file if unit else None,
        span,
        None if shown == subject else shown,
        edits is not None,
    )


def _returns_rows(key: AssetName, spread: Spread) -> bool:
    """Whether it stands for the queries of a file that write nothing, and are there on both sides."""
    found = spread.differences[key]
    return (
        key.name == "statements"
        and not found.is_one_sided
        and any(read.column for read in spread.logic[key][1].reads)
    )


def _span(unit: Unit, at: Offsets | None) -> Span | None:
    return unit.positions.span(at) if at else None


def _reads(key: AssetName, spread: Spread) -> list[Read]:
    """Return the reads of other datasets that differ."""
    reads = (*spread.logic[key][1].reads, *spread.logic[key][0].reads)
    return [
        read
        for read in reads
        if read.key != key and (found := spread.differences.get(read.key)) and found.matters
    ]


def _cause(key: AssetName, spread: Spread) -> AssetName | None:
    reads = _reads(key, spread)
    return next(
        (read.key for read in reads if spread.differences[read.key].outcome), reads[0].key if reads else None
    )


def _subject(key: AssetName, spread: Spread) -> AssetName:
    """Return the name under which something is listed. A temporary table leads on to what it was made from."""
    seen = {key}
    life = spread.pair.lives(key)[1]
    while life.owner and key in spread.differences and not spread.differences[key].findings:
        cause = spread.differences[key].via or _cause(key, spread)
        if cause is None or cause in seen:
            break
        seen.add(key := cause)
        life = spread.pair.lives(key)[1]
    return life.owner or life.name


def _name(key: AssetName, spread: Spread) -> str:
    return _subject(key, spread).name


def _listed(names: Sequence[str]) -> str:
    shown = ["its other columns" if name == REST else name for name in names[:_LISTED]]
    shown += [f"{len(names) - _LISTED:,} more"] if len(names) > _LISTED else []
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def _inherited(via: AssetName | None, outcome: Outcome, spread: Spread) -> str:
    if via is None:
        return _UNSETTLED
    if outcome is Outcome.UNKNOWN:
        return f"It reads {_name(via, spread)}, of which it could not be told what changes."
    is_broken = spread.differences[via].trouble is Outcome.BREAKS
    return f"It needs {_name(via, spread)}, which {'breaks' if is_broken else 'is blocked'}."


def _columns(found: Difference) -> str:
    """Say which columns come and go."""
    renamed = [f"{old} to {new}" for old, new in found.renamed.items()]
    parts = (("loses", found.dropped), ("renames", renamed), ("gains", found.added))
    return ", and ".join(f"{verb} {_listed(names)}" for verb, names in parts if names)


def _edited(found: Difference, outcome: Outcome, name: AssetName) -> str:
    if name.kind is AssetKind.PIPELINE:
        return "The edit changes what it does."
    if outcome is Outcome.ROWS:
        return "The edit changes what decides its rows."
    if outcome is Outcome.VALUES:
        return f"The edit changes {_listed(found.values)}."
    return f"It {_columns(found)}."


def _reached(key: AssetName, found: Difference, outcome: Outcome, spread: Spread) -> tuple[str, Read | None]:
    """Say through which input the change arrives, and return the read of it."""
    reads = _reads(key, spread)
    if not reads:
        return "Something that it depends on may change.", None
    differences = spread.differences
    by_rows = [read for read in reads if differences[read.key].rows or differences[read.key].is_one_sided]
    by_value = [read for read in reads if read.column in differences[read.key].values]
    by_value = [read for read in by_value if read.decides_rows is (outcome is Outcome.ROWS)] or by_value
    by_value = by_value or [
        read
        for read in reads
        if differences[read.key].values
        and not differences[read.key].columns[len(differences[read.key].values) :]
    ]
    if outcome is Outcome.SCHEMA:
        read = next((read for read in reads if _columns(differences[read.key])), reads[0])
        return f"It {_columns(found)}, as it takes the columns of {_name(read.key, spread)}.", read._replace(
            at=None
        )
    if by_rows and (outcome is Outcome.ROWS or not by_value):
        read = by_rows[0]
        is_routine = _subject(read.key, spread).kind is AssetKind.PIPELINE
        name = _name(read.key, spread)
        return (
            f"It depends on {name}, which changes."
            if is_routine
            else f"It reads {name}, whose rows may change.",
            read._replace(at=None),
        )
    if by_value:
        read = by_value[0]
        is_direct = read.column and not spread.pair.lives(read.key)[1].owner
        source = (
            f"{_name(read.key, spread)}.{read.column}"
            if is_direct
            else f"values of {_name(read.key, spread)}"
        )
        lead = "Its rows depend on" if outcome is Outcome.ROWS else "It reads"
        return f"{lead} {source}, which may change.", read
    lead = "Its rows depend" if outcome is Outcome.ROWS else "Its values depend"
    return f"{lead} on which columns {_name(reads[0].key, spread)} has, or on their order.", reads[
        0
    ]._replace(at=None)
