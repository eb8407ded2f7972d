"""Judging a replay, and putting that into words."""

import json

from headwater.model.json_values import excerpt
from headwater.model.provenance.replays import Doubt, Mismatch, Replay, ReplayResult
from headwater.model.syncs.tables import Json

_TIES = "The SQL picks among rows that tie in its order"


def judge(result: ReplayResult, subject: str) -> tuple[Replay, str | None]:
    """Return the verdict on a replay of `subject`, such as "marts.orders version 3", and the reason for it."""
    mismatch, doubts = result.mismatch, result.doubts
    if mismatch is None:
        notes = {
            Doubt.EQUAL_ROWS: f"The SQL of {subject} gives several equal rows, so the inputs of all are listed.",
            Doubt.DECIDED_BY_TIES: f"{_TIES}. Those that give the stored value of {subject} are listed.",
            Doubt.OTHER_TIED_ROWS_FIT: f"{_TIES}, and others than those listed give the same value of {subject}.",
            Doubt.OTHER_COLLATION_FITS: f"Which rows are behind {subject} depends on its database's collation, "
            "which is not known.",
        }
        return Replay.VERIFIED, " ".join(note for doubt, note in notes.items() if doubt in doubts) or None
    found = _difference(mismatch, subject)
    undecided = {
        Doubt.INCOMPARABLE: "Values of this type cannot be compared.",
        Doubt.ROWS_LEFT_OUT: "Rows of an input were erased, or skipped for a blank key, which may be why.",
        Doubt.UNREPEATABLE: "It is built in increments, or with values of its run, so other SQL or older inputs may "
        "have written the row.",
        Doubt.OPEN_ORDER: "An aggregate in it takes its rows in any order, so both may be right.",
        Doubt.DECIDED_BY_TIES: f"{_TIES}, and the value depends on which. Add a column to that order.",
    }
    if mismatch.column is None:
        undecided[Doubt.APPENDED] = (
            "It adds to the rows that were there, so an earlier run may have written this one."
        )
    if why := next((why for doubt, why in undecided.items() if doubt in doubts), None):
        return Replay.UNAVAILABLE, f"{found} {why}"
    if result.divergent:
        return (
            Replay.UNAVAILABLE,
            f"{found} It has {result.divergent}, which DuckDB may compute in another way.",
        )
    caveats = {
        "an earlier run wrote the row": Doubt.APPENDED in doubts,
        "another of the dataset's writers did": Doubt.OTHER_WRITERS in doubts,
        "rows tie in its order": Doubt.TIES in doubts,
        "an input's column has another type than its cells suggest": Doubt.GUESSED_TYPES in doubts,
    }
    unless = "".join(f"{caveat}, or " for caveat, holds in caveats.items() if holds)
    return Replay.DIFFERS, (
        f"{found} So it was not built from this SQL and these input versions, unless {unless}"
        "its database computes otherwise than DuckDB."
    )


def judge_unstored(result: ReplayResult, name: str) -> tuple[Replay, str]:
    """Return the verdict on a replay for a dataset whose own rows are not stored."""
    outcome = (
        "no row" if result.mismatch else "several rows" if Doubt.EQUAL_ROWS in result.doubts else "one row"
    )
    return Replay.UNAVAILABLE, (
        f"Headwater holds no rows of {name}, so there is no stored value to compare. "
        f"On the latest stored inputs, today's SQL gives {outcome} with this key."
    )


def _difference(mismatch: Mismatch, subject: str) -> str:
    key = ", ".join(f"{name} = {_shown(cell)}" for name, cell in mismatch.key.items())
    if mismatch.column is None:
        return f"{subject} has a row{f' with {key}' if key else ''} that its SQL does not give."
    return (
        f"{subject} has {mismatch.column} = {_shown(mismatch.stored)}{f' where {key}' if key else ''}, "
        f"but its SQL gives {_shown(mismatch.recomputed)}."
    )


def _shown(value: Json) -> str:
    return excerpt(value) if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)[:200]
