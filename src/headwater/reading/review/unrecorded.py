"""What a change can do to stored routines, or through them, that their stored lineage does not show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from headwater.model.catalog.names import AssetKind, AssetName, last_word, words
from headwater.model.review.results import ChangeKind, Consequence, Outcome, Review
from headwater.model.review.stored import Surroundings, Use

_OTHER_USERS = (
    "It is not recorded whether a constraint, a default, an index or an aggregate uses this routine. "
    "Check that in the database."
)
_MAY_BE_AMBIGUOUS = (
    "It reads {table}, and a column {column} of another table. If it does not qualify that, the name becomes "
    "ambiguous. Check its SQL."
)
_QUALIFIED = re.compile(r'\.\s*"?\w+')
_ORDER = list(Outcome)


def with_unrecorded(review: Review, around: Surroundings, uses: Sequence[Use], old_words: set[str]) -> Review:
    """Make UNKNOWN what cannot be told. `old_words` are those of the project before the change."""
    found = {own.subject: own for own in review.consequences}
    for doubt in (*_edited_routines(review, around, old_words), *_ambiguous_names(review, around, uses)):
        known = found.get(doubt.subject)
        if known is None or _ORDER.index(known.outcome) > _ORDER.index(Outcome.UNKNOWN):
            found[doubt.subject] = doubt
    return replace(
        review, consequences=tuple(sorted(found.values(), key=lambda own: _ORDER.index(own.outcome)))
    )


def _edited_routines(review: Review, around: Surroundings, old_words: set[str]) -> Iterator[Consequence]:
    """A stored routine that the project drops or replaces without having had it, nor so its users."""
    for change in review.changes:
        routine = change.subject
        is_stored = routine.kind is AssetKind.PIPELINE and routine in around.walked
        if is_stored and routine.name in around.catalog.routines and last_word(routine.name) not in old_words:
            yield Consequence(
                routine, Outcome.UNKNOWN, (), _OTHER_USERS, change.file, change.span, is_edited=True
            )


def _ambiguous_names(review: Review, around: Surroundings, uses: Sequence[Use]) -> Iterator[Consequence]:
    """A routine whose SQL is not bound again, and that reads a column of the name that one of its tables gains."""
    gained: dict[AssetName, set[str]] = {}
    for change in review.changes:
        name = {ChangeKind.ADD: change.column, ChangeKind.RENAME: change.column and change.after}.get(
            change.kind
        )
        if name:
            gained.setdefault(change.subject, set()).add(name.casefold())
    for use in uses if gained else ():
        read = _unbound_names(use, around)
        for table in dict.fromkeys(use.sources()):
            if clashing := gained.get(table, set()) & read:
                reason = _MAY_BE_AMBIGUOUS.format(table=table.name, column=min(clashing))
                yield Consequence(use.target, Outcome.UNKNOWN, (), reason, via=table)


def _unbound_names(use: Use, around: Surroundings) -> set[str]:
    """The columns that a database's routine may read without naming their table, where it writes no table."""
    derivation = use.derivation
    if use.target.kind is not AssetKind.PIPELINE or derivation.origin in around.scripts or not derivation.sql:
        return set(use.unbound_columns)
    named = (
        *(flow.source_column for flow in derivation.columns),
        *(own.column for own in derivation.references),
    )
    bare = words(_QUALIFIED.sub(" ", derivation.sql))
    return {name.casefold() for name in named if name and last_word(name) in bare}
