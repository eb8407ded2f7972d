"""Following a change through its surroundings. All of this blocks, so it runs in a process of its own."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

from headwater.analysis.review.comparing import compare
from headwater.analysis.scripts.excerpts import Outliner
from headwater.model.catalog.names import AssetName, words
from headwater.model.errors import LimitError
from headwater.model.lineage.graphs import components
from headwater.model.lineage.reports import Capture, Derivation, Mention
from headwater.model.lineage.sql import Script
from headwater.model.review.definitions import Definition
from headwater.model.review.new_markings import new_markings
from headwater.model.review.results import ChangeKind, Comparison, Outcome, Review
from headwater.model.review.stored import Surroundings, Use, UseKind
from headwater.reading.review.completing import completed
from headwater.reading.review.hiding import shown
from headwater.reading.review.ownership import Definers, Ownership
from headwater.reading.review.rebinding import Rebinder
from headwater.reading.review.unrecorded import with_unrecorded

# A `*` can carry a change one step further in each round. After this many, all SQL downstream is bound at once.
_ROUNDS = 2


@dataclass(frozen=True, slots=True)
class Proposal:
    """A change, and its review within the project."""

    base: Sequence[Definition]
    head: Sequence[Definition]
    within: Review
    supposed: AssetName | None = None
    """For `whatIf`, the stored dataset that the two sides stand for."""


@dataclass(frozen=True, slots=True)
class Followed:
    review: Review
    """What the viewer may see."""
    reached: frozenset[AssetName]
    """All that is affected, hidden or not."""


def affected_by(review: Review) -> set[AssetName]:
    return {found.subject for found in review.changes} | {found.subject for found in review.consequences}


def follow(proposals: Sequence[Proposal], around: Surroundings, seconds: float, most: int) -> list[Followed]:
    """Review changes with the stored uses around them. They may have `most` consequences in all."""
    follower, results = _Follower(around, seconds), []
    for proposal in proposals:
        results.append(follower.follow(proposal))
        if (most := most - len(results[-1].review.consequences)) < 0:
            raise LimitError(
                "The reviews would have more consequences than a response may hold objects. "
                "Ask about fewer columns at once, or raise HEADWATER_MAX_RESPONSE_OBJECTS."
            )
    return results


class _Follower:
    def __init__(self, around: Surroundings, seconds: float) -> None:
        self._around, self._seconds = around, seconds
        self._outliner = Outliner(around.catalog, seconds)
        self._definers = Definers(around, self._outliner)
        self._readers: dict[AssetName, set[AssetName]] = defaultdict(set)
        self._into: dict[AssetName, list[Use]] = defaultdict(list)
        for use in filter(self._bears_on, around.uses):
            self._into[use.target].append(use)
            for source in filter(None, (*use.sources(), use.derivation.pipeline)):
                self._readers[source].add(use.target)
        self._bound: dict[object, list[Definition]] = {}

    def follow(self, proposal: Proposal) -> Followed:
        """Compare the sides with the stored uses added to both.

        Binding SQL is the costly part. So a use stands as its lineage until one of its inputs is seen to change.
        """
        around, project = self._around, [*proposal.base, *proposal.head]
        rebinder = Rebinder(
            around, self._outliner, next((own.script.dialect for own in project if own.script), None)
        )
        is_replaced, is_defined = self._replaced(proposal)
        affected = affected_by(proposal.within)
        altered = self._altered(proposal, is_defined)
        changed, near = set(affected), set[AssetName]()
        for round_number in count(1):
            reach = self._downstream(affected)
            wider = changed.union(*(self._readers.get(name, ()) for name in changed))
            if round_number > 1 and not (wider - near) & self._into.keys():
                break
            near |= wider if round_number <= _ROUNDS else reach
            uses = [use for name in sorted(reach) for use in self._into.get(name, ()) if not is_replaced(use)]
            stored = [
                *self._bind([use for use in uses if use.target in near], rebinder, is_defined),
                *(rebinder.declared(use) for use in uses if use.target not in near),
                *self._pins(proposal, altered, uses, rebinder),
            ]
            # A bare query would define the dataset that its key is named after, so these keys end in no name.
            stored = [replace(definition, key=f"\0{number}/-") for number, definition in enumerate(stored)]
            sides = [*stored, *proposal.base], [*stored, *proposal.head]
            comparison = compare(*sides, around.catalog, self._seconds, bool(around.markings))
            affected |= affected_by(comparison.review)
            # What reads a failing asset is blocked, whatever its SQL says.
            changed.update(
                found.subject
                for found in comparison.review.consequences
                if found.outcome not in (Outcome.BREAKS, Outcome.BLOCKED) or found.subject not in reach
            )
        consequences = completed(comparison.review.consequences, uses, proposal.supposed)
        review = replace(comparison.review, changes=proposal.within.changes, consequences=consequences)
        old_words = (
            words(" ".join(own.script.sql for own in proposal.base if own.script))
            if around.catalog.routines
            else set()
        )
        review = with_unrecorded(review, around, uses, old_words)
        if around.markings:
            marked = new_markings(comparison, around, self._unstored_lineage(proposal, comparison))
            review = replace(review, new_markings=marked)
        return Followed(shown(review, around, uses), frozenset(affected_by(review)))

    def _altered(self, proposal: Proposal, is_defined: Callable[[AssetName], bool]) -> list[Mention]:
        """Return the columns that would be retyped by ALTER TABLE, unlike those of what a query builds anew."""

        def is_rebuilt(name: AssetName) -> bool:
            return (name != proposal.supposed and is_defined(name)) or any(
                use.target == name
                and use.derivation.capture in (Capture.VIEW, Capture.DBT, Capture.QUERY)
                and use.derivation.inputs != (use.target,)
                and self._definers.defines(use)
                for use in self._around.uses
            )

        retypes = (change for change in proposal.within.changes if change.kind is ChangeKind.RETYPE)
        return [
            Mention(change.subject, change.column) for change in retypes if not is_rebuilt(change.subject)
        ]

    def _pins(
        self, proposal: Proposal, altered: Sequence[Mention], uses: Sequence[Use], rebinder: Rebinder
    ) -> list[Definition]:
        """Return a definition that breaks for each stored view that needs an `altered` column."""
        if altered and proposal.supposed is None:
            # A project's ALTER meets a stored script's view as SQL, and need not mind a view that it drops.
            edited, scripts = affected_by(proposal.within), self._around.scripts
            uses = [use for use in uses if use.derivation.origin not in scripts and use.target not in edited]
        return [pin for column in altered for use in uses for pin in rebinder.pinning(use, column)]

    def _bind(
        self, uses: Sequence[Use], rebinder: Rebinder, is_defined: Callable[[AssetName], bool]
    ) -> Iterator[Definition]:
        """Yield the definitions of some uses. Those of one script are bound together."""
        groups: dict[Script | Use, list[Use]] = defaultdict(list)
        for use in uses:
            stored = None if use.kind is UseKind.OBSERVED else self._around.scripts.get(use.derivation.origin)
            is_local = stored and stored.namespace == self._around.catalog.namespace
            groups[stored.script if stored and is_local else use].append(use)
        for script, own in groups.items():
            defined = frozenset(use.target for use in own if is_defined(use.target))
            if (key := (*own, defined)) not in self._bound:
                self._bound[key] = rebinder.bound(
                    own, script if isinstance(script, Script) else None, defined
                )
            yield from self._bound[key]

    def _downstream(self, names: Collection[AssetName]) -> set[AssetName]:
        return {name for component in components(names, self._readers) for name in component}

    def _bears_on(self, use: Use) -> bool:
        """Whether a change can reach a use. The catalog says enough of a table whose inputs all stay the same."""
        return not self._around.walked.isdisjoint(use.sources()) or not self._definers.defines(use)

    def _replaced(self, proposal: Proposal) -> tuple[Callable[[Use], bool], Callable[[AssetName], bool]]:
        """Return tests for the stored uses that a change replaces, and for the assets that it defines."""
        supposed = proposal.supposed
        if supposed is None:
            ownership = Ownership([*proposal.base, *proposal.head], self._around, self._outliner)
            return cache(ownership.owns), ownership.creates

        def builds(use: Use) -> bool:
            # Whatever builds the dataset is taken to change with it. SQL that only writes to it does not.
            if use.target != supposed or not use.is_lineage or use.derivation.inputs == (supposed,):
                return False
            is_statement = use.is_by_routine or use.derivation.origin in self._around.scripts
            return not is_statement or self._definers.defines(use)

        return builds, lambda name: name == supposed

    def _unstored_lineage(self, proposal: Proposal, comparison: Comparison) -> list[Derivation]:
        """Return the project's lineage outside the change, if the change reads a dataset that the store lacks."""
        reached = {derivation.target for derivation in comparison.lineage_after}
        inputs = {name for derivation in comparison.lineage_after for name in derivation.inputs}
        if all(name in reached or name in self._around.columns for name in inputs):
            return []
        # Without the catalog's own version of them, all of the project's datasets are new.
        everything = compare([], proposal.head, self._around.catalog, self._seconds, with_lineage=True)
        return [
            derivation
            for derivation in everything.lineage_after
            if derivation.target not in reached and derivation.target not in self._around.columns
        ]
