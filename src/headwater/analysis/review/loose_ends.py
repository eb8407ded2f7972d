"""Edits that reach no dataset by any lineage and may matter all the same, and what a review could not check."""

from collections import Counter
from collections.abc import Iterator

from headwater.analysis.review.sides.lives import Step
from headwater.analysis.review.sides.pairing import Pair
from headwater.analysis.review.sides.statement_kinds import creates_object
from headwater.analysis.review.sides.wording import spelled
from headwater.analysis.review.spreading import Spread
from headwater.model.catalog.names import AssetKind, AssetName, word_list
from headwater.model.review.results import Consequence, Outcome
from headwater.model.wording import listed

_REDEFINED = (
    "This statement was edited or removed, and review does not follow what uses the object that it makes."
)
_UNSEEN = "The edit is in syntax whose meaning review does not work out. Check it by hand."
# Words that say nothing, or whose synonyms SQLGlot is right to take for one.
_OPTIONAL = {"AS", "INNER", "OUTER", "ASC", "ALL", "CAST", "DISTINCT"}
_OPTIONAL |= {"IFNULL", "NVL", "COALESCE", "SUBSTR", "SUBSTRING", "NULLS", "FIRST", "LAST", "NOT", "CREATE"}
_OPTIONAL |= {
    "OR",
    "REPLACE",
    "VIEW",
    "TABLE",
    "MATERIALIZED",
    "INT",
    "INTEGER",
    "DECIMAL",
    "NUMERIC",
    "BOOL",
    "BOOLEAN",
}


def loose_ends(spread: Spread) -> tuple[list[Consequence], tuple[str, ...]]:
    """Return further consequences, and the review's notices."""
    return [*_redefined_objects(spread.pair), *_unseen_edits(spread)], tuple(_unchecked_tables(spread))


def _unknown(subject: AssetName, reason: str, step: Step) -> Consequence:
    span = step.unit.positions.span(step.piece.at)
    return Consequence(subject, Outcome.UNKNOWN, (), reason, step.unit.file, span, is_edited=True)


def _redefined_objects(pair: Pair) -> Iterator[Consequence]:
    """Types, macros and the like: those that the head lacks as they were, and those that it replaces."""
    base, head = (
        {
            step.wording: step
            for unit, steps in side.steps.items()
            if not unit.is_shared
            for step in steps
            if creates_object(step)
        }
        for side in pair.sides
    )
    known = {word for unit in pair.base.units for word in unit.words} if head else set()
    replacing = [step for wording, step in head.items() if wording not in base and _replaces(step, known)]
    for step in (*replacing, *(step for wording, step in base.items() if wording not in head)):
        unit = next(
            (unit for unit in pair.head.units if unit.definition.key == step.unit.definition.key), step.unit
        )
        subject = AssetName(AssetKind.PIPELINE, pair.head.ledger.namespace, unit.file or unit.definition.key)
        yield Consequence(
            subject,
            Outcome.UNKNOWN,
            (),
            _REDEFINED,
            unit.file,
            unit.positions.span(step.piece.at) if unit is step.unit else None,
            is_edited=True,
        )


def _replaces(step: Step, known: set[str]) -> bool:
    return step.keys[1:3] == ["OR", "REPLACE"] and any(
        word.casefold() in known for word in step.cursor.part(4).name()[-1:]
    )


def _unseen_edits(spread: Spread) -> Iterator[Consequence]:
    """SQLGlot drops some syntax. An edit that leaves a query's tree as it was must not pass for one of layout."""
    for key in sorted(spread.pair.edited):
        base, head = spread.pair.lives(key)
        for old, new in zip(base.steps, head.steps, strict=False):
            first, second = old.outcome.parsed, new.outcome.parsed
            if (
                first
                and second
                and not new.unit.is_shared
                and old.wording != new.wording
                and first.tree == second.tree
            ):
                before, after = (_words_of_query(step) for step in (old, new))
                if before != after and not spread.differences[key].outcome:
                    yield _unknown(head.owner or head.name, _UNSEEN, new)


def _words_of_query(step: Step) -> Counter[str]:
    start = step.outcome.parsed.shift - step.piece.shift if step.outcome.parsed else 0
    cursor = step.cursor.part(sum(token.start < start for token in step.cursor.tokens))
    words = (word.upper() for token in spelled(cursor) for word in word_list(token))
    return Counter(word for word in words if word not in _OPTIONAL)


def _unchecked_tables(spread: Spread) -> Iterator[str]:
    pair, names = spread.pair, set()
    for key in pair.edited:
        before, after = ({read[:2] for read in logic.reads if read.column} for logic in spread.logic[key])
        for source, _ in after - before:
            life = pair.lives(source)[1]
            if not life.owner and not life.is_defined and pair.head.columns(life) is None:
                names.add(life.name.name)
    if names:
        tables = listed(sorted(names))
        yield f"The columns of {tables} are not known, so it was not checked that those newly read there exist."
