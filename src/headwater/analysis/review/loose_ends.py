"""Edits that reach no dataset by any lineage and may matter all the same, and what a review could not check."""

from collections import Counter
from collections.abc import Callable, Iterator

from sqlglot import exp

from headwater.analysis.binding.names import Callee
from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.review.sides.lives import Step
from headwater.analysis.review.sides.pairing import Pair
from headwater.analysis.review.sides.statement_kinds import binds_routines, creates_object, drops_key
from headwater.analysis.review.sides.wording import spelled
from headwater.analysis.review.spreading import Spread
from headwater.model.catalog.names import AssetKind, AssetName, last_word, word_list, words
from headwater.model.review.results import KEY_DROPPED, Consequence, Outcome
from headwater.model.wording import listed

_REDEFINED = (
    "This statement was edited or removed, and review does not follow what uses the object that it makes."
)
_HELD = "A definition here names it. If that still stands, the database refuses to drop the routine, or drops it too."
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
    notices = (*_unchecked_tables(spread), *_unchecked_functions(spread.pair))
    notices += (KEY_DROPPED,) if _drops_key(spread.pair) else ()
    return [*_redefined_objects(spread.pair), *_held_routines(spread), *_unseen_edits(spread)], notices


def _unknown(subject: AssetName, reason: str, step: Step) -> Consequence:
    span = step.unit.positions.span(step.piece.at)
    return Consequence(subject, Outcome.UNKNOWN, (), reason, step.unit.file, span, is_edited=True)


def _edited_steps(pair: Pair, is_wanted: Callable[[Step], bool]) -> list[dict[str, Step]]:
    """For each side, the wanted statements of the files that differ, by their wording."""
    return [
        {
            step.wording: step
            for unit, steps in side.steps.items()
            if not unit.is_shared
            for step in steps
            if is_wanted(step)
        }
        for side in pair.sides
    ]


def _redefined_objects(pair: Pair) -> Iterator[Consequence]:
    """Types, macros and the like: those that the head lacks as they were, and those that it replaces."""
    base, head = _edited_steps(pair, creates_object)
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


def _drops_key(pair: Pair) -> bool:
    base, head = _edited_steps(pair, drops_key)
    return bool(head.keys() - base.keys())


def _held_routines(spread: Spread) -> Iterator[Consequence]:
    """The routines that go while a table's or an aggregate's definition names them."""
    pair = spread.pair
    gone = {
        last_word(key.name): key
        for key in spread.differences
        if key.kind is AssetKind.PIPELINE and pair.is_removed(key) and not pair.lives(key)[0].owner
    }
    for step in (step for steps in pair.head.steps.values() for step in steps) if gone else ():
        for word in sorted(gone.keys() & words(" ".join(step.keys[3:]))) if binds_routines(step) else ():
            yield _unknown(gone[word], _HELD, step)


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


def _unchecked_functions(pair: Pair) -> Iterator[str]:
    """Tell of the functions that only the head calls, and that neither SQLGlot nor any definition knows."""
    edited = [step for unit, steps in pair.head.steps.items() if not unit.is_shared for step in steps]
    called = {word for step in edited for word in _undefined_calls(step)}
    for known in (
        *(unit.words for unit in pair.base.units),
        *(words(" ".join(step.keys[:8])) for step in edited if creates_object(step)),
    ):
        called -= called & known
    if called:
        yield (
            f"No function called {listed(sorted(called))} is known here or named in the old SQL, "
            "so it was not checked that the database has it. Check the spelling."
        )


def _undefined_calls(step: Step) -> set[str]:
    parsed = step.outcome.parsed
    callees = (answer for _, answer in step.outcome.answers if isinstance(answer, Callee))
    defined = {last_word(callee.place.name) for callee in callees if callee.exists or callee.overloads}
    calls = {last_word(call.name) for call in parsed.tree.find_all(exp.Anonymous)} if parsed else set()
    # The parser's stand-ins for rare syntax are calls too, and the text does not have them.
    written = (key for key in step.keys if key not in sql_words(step.unit.rules))
    return (calls - defined) & words(" ".join(written)) if calls else calls
