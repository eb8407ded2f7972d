"""Holds a review against what happened when both sides ran."""

from collections import Counter
from dataclasses import dataclass

from headwater.analysis.review.comparing import compare
from headwater.model.lineage.sql import Catalog, Script
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Outcome, Verdict
from tests.analysis.review.generated.pieces import BASE, HEAD
from tests.analysis.review.generated.projects import TABLE

# Undefined or ambiguous names, names given twice, and lists of the wrong length, by their SQLSTATE.
# A review reads no rows and is no type checker, so for other errors any flag will do.
BINDING_ERRORS = {"42703", "42P01", "42702", "42701", "42P10", "42601"}
ANY_VALUE = {Outcome.BREAKS, Outcome.BLOCKED, Outcome.UNKNOWN, Outcome.ROWS}


@dataclass(frozen=True)
class Fault:
    kind: str
    model: str
    detail: str
    sqlstate: str | None = None


@dataclass(frozen=True)
class Truth:
    before: dict
    """The result of each model and function."""
    after: dict
    edited: set
    """The models whose own text differs."""
    is_cosmetic: bool
    declares_sources: bool
    is_refused: bool
    """Whether a view stops a migration. What runs when it is built anew may then rightly be said to break."""


def definitions(project, side):
    found = []
    for (stage, name), text in project.texts(side).items():
        if project.declares_sources or stage != TABLE or name not in project.rows:
            path = f"{stage}/{name}.sql"
            found.append(Definition(path, Script(path, text, "postgres")))
    return found


def review_of(project):
    return compare(definitions(project, BASE), definitions(project, HEAD), Catalog(), seconds=60).review


def judge(review, truth):
    """The review's faults, and counts of what happened."""
    said = {consequence.dataset: consequence for consequence in review.consequences}
    foreseen = {name for name in said if said[name].outcome in (Outcome.BREAKS, Outcome.BLOCKED)}
    faults, counts = [], Counter()
    for name, result in truth.after.items():
        consequence = said.get(name)
        outcome = consequence.outcome if consequence else None
        fate = _fate(truth.before[name], result)
        counts[fate] += 1
        counts[f"{fate}, flagged"] += outcome is not None
        counts[f"{fate}, {outcome}"] += outcome is not None
        is_plain = fate == "fails" and truth.declares_sources and _fails_to_bind(result.error)
        if result.ran and outcome in (Outcome.BREAKS, Outcome.BLOCKED):
            kind = None if truth.is_refused else "runs, but is said not to"
        elif fate == "blocked" and not consequence and not result.failed_inputs & foreseen:
            # Its input's failure is judged already. To flag this too, a review would have to flag all readers.
            kind = None
            counts["blocked, unflagged, behind a failure that was not foreseen"] += 1
        elif fate == "fails" and not consequence and name in truth.edited and not is_plain:
            # A known limit: an edit to a part whose result nothing uses is only checked for its names.
            kind = None
            counts["fails, unflagged, in an edited part that nothing uses"] += 1
        elif fate != "identical" and not consequence:
            kind = f"{fate}, but is not flagged"
        elif fate == "fails" and outcome not in (Outcome.BREAKS, Outcome.UNKNOWN):
            kind = "does not bind, but is said to run" if is_plain else None
        else:
            kind = fate == "differs" and _unlisted(truth.before[name], result, consequence)
        if kind:
            told = f"{outcome} {consequence.columns}: {consequence.reason}" if consequence else "nothing"
            detail = f"PostgreSQL: {result.error or 'runs'}. The review: {told}"
            faults.append(Fault(kind, name, detail, result.error and result.error.sqlstate))
    if truth.is_cosmetic and (review.verdict != Verdict.SAFE or review.consequences):
        first = review.consequences[0]
        faults.append(
            Fault("is flagged after a cosmetic edit", first.dataset, f"{first.outcome}: {first.reason}")
        )
    return faults, counts


def _fails_to_bind(error):
    return error.sqlstate in BINDING_ERRORS and not str(error).startswith("for SELECT DISTINCT")


def _fate(before, after):
    if not after.ran:
        return "blocked" if after.failed_inputs else "fails"
    columns = list(before.types or ())
    is_same = before.types == after.types and before.cells(columns) == after.cells(columns)
    return "identical" if is_same else "differs"


def _unlisted(before, after, consequence):
    """What differs although the consequence says that it does not."""
    if consequence.outcome in ANY_VALUE:
        return None
    if len(before.rows) != len(after.rows):
        return "has other rows, but is said to keep them"
    if "*" in consequence.columns:
        # It stands for the columns that come from an undeclared table.
        return None
    if not before.types.keys() ^ after.types.keys() <= set(consequence.columns):
        return "gains or loses a column that is not listed"
    kept = [column for column in before.types if column in after.types]
    if consequence.outcome == Outcome.VALUES:
        kept = [column for column in kept if column not in consequence.columns]
    # Together, so that values which move between rows are seen too.
    if before.cells(kept) != after.cells(kept) or any(before.types[c] != after.types[c] for c in kept):
        return "has a column that differs and is not listed"
    return None
