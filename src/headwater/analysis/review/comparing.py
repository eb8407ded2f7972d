"""The entry point of reviewing."""

from collections.abc import Iterable, Iterator, Sequence

from headwater.analysis.review.changes import Edits, is_edited
from headwater.analysis.review.consequences import Explainer
from headwater.analysis.review.lineage import lineage_of
from headwater.analysis.review.loose_ends import loose_ends
from headwater.analysis.review.sides.pairing import Pair
from headwater.analysis.review.sides.units import units_of
from headwater.analysis.review.spreading import Spread
from headwater.model.catalog.names import AssetName
from headwater.model.lineage.sql import Catalog
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Change, ChangeKind, Comparison, Consequence, Outcome, Review

_ORDER = {outcome: place for place, outcome in enumerate(Outcome)}


def compare(
    base: Sequence[Definition],
    head: Sequence[Definition],
    catalog: Catalog,
    seconds: float = 10,
    with_lineage: bool = False,
) -> Comparison:
    """Review the change from `base` to `head`. This call blocks, and touches no database.

    `catalog` has the tables that neither side defines, and `seconds` is the limit for one statement.
    """
    units = units_of(base, head, catalog.namespace)
    if all(unit.is_shared for side in units for unit in side):
        return Comparison(Review())
    pair = Pair(*units, catalog, seconds)
    spread = Spread(pair)
    keys = sorted(spread.differences, key=lambda key: (pair.rank.get(key, len(pair.rank)), key))
    successors = _successors(keys, spread)
    explainer = Explainer(spread)
    changes: list[Change] = []
    consequences: list[Consequence] = []
    for key in keys:
        lives = pair.lives(key)
        own = (
            spread.own_edit(key)
            if key in pair.edited and is_edited(lives) and not pair.is_removed(key)
            else None
        )
        edits = Edits(lives, own or spread.differences[key]) if own or pair.is_removed(key) else None
        is_listed = not any(
            life.owner or any(unit.definition.is_check for unit in life.units) for life in lives
        )
        if edits and is_listed and key not in successors.values():
            changes += _changes(key, edits, spread, successors.get(key))
        consequences += filter(None, [explainer.consequence(key, edits)])
    unfollowed, notices = loose_ends(spread)
    review = Review(tuple(changes), _worst_first([*consequences, *unfollowed]), notices=notices)
    if not with_lineage:
        return Comparison(review)
    before, after = (lineage_of(keys, pair, side) for side in pair.sides)
    columns = {life.name: pair.head.columns(life) for key in keys if not (life := pair.lives(key)[1]).owner}
    return Comparison(review, before, after, columns, _unparsed(spread))


def _unparsed(spread: Spread) -> frozenset[AssetName]:
    """SQL that is built at run time does not count: it is no mistake, and an import takes it as it is."""
    pair = spread.pair
    faulty = {
        unit
        for unit, steps in pair.head.steps.items()
        if not unit.is_shared and any(step.outcome.failed and not step.outcome.dynamic for step in steps)
    }
    lives = (
        pair.lives(key)[1] for key, found in spread.differences.items() if found.trouble is Outcome.UNKNOWN
    )
    return frozenset(life.owner or life.name for life in lives if not faulty.isdisjoint(life.all_units))


def _successors(keys: Sequence[AssetName], spread: Spread) -> dict[AssetName, AssetName]:
    """Return for each removed dataset the new one with the very same query, if there is one."""
    sided = [key for key in keys if spread.differences[key].is_one_sided]
    new = {spread.logic[key][1].shape.whole: key for key in sided if spread.logic[key][1].is_one_query}
    old = {spread.logic[key][0].shape.whole: key for key in sided if spread.pair.is_removed(key)}
    return {key: new[whole] for whole, key in old.items() if whole in new}


def _changes(key: AssetName, edits: Edits, spread: Spread, successor: AssetName | None) -> Iterator[Change]:
    if spread.pair.is_removed(key):
        yield edits.whole(ChangeKind.RENAME, successor.name) if successor else edits.whole(ChangeKind.DROP)
    elif spread.differences[key].is_one_sided:
        yield edits.whole(ChangeKind.ADD)
    elif any(logic.is_unread for logic in spread.logic[key]):
        yield edits.whole(ChangeKind.ROWS)
    else:
        yield from edits.changes()


def _worst_first(consequences: Iterable[Consequence]) -> tuple[Consequence, ...]:
    """Several parts of one file or routine are listed under its name, and the worst of them counts."""
    by_subject: dict[AssetName, Consequence] = {}
    for found in sorted(consequences, key=lambda found: _ORDER[found.outcome]):
        by_subject.setdefault(found.subject, found)
    return tuple(by_subject.values())
