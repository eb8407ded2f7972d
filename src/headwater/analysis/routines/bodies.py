"""Gathers the pieces of each routine during a pass over a script, and sums the routine up where it ends."""

import operator
from collections.abc import Iterable
from typing import cast

from headwater.analysis import effects as do
from headwater.analysis.binding.names import NameIndex
from headwater.analysis.binding.values import Place, PlaceKind
from headwater.analysis.dialects import Rules
from headwater.analysis.routines.doubts import Step
from headwater.analysis.routines.registry import Routines, Summaries, empty_summary
from headwater.analysis.routines.summaries import summarize
from headwater.analysis.scripts.splitting import Piece
from headwater.model.catalog.names import last_word
from headwater.model.lineage.routines import RoutineSummary, Signature


class Bodies:
    """Keeps the summaries of one script's routines up to date, through all the passes over it."""

    def __init__(self, routines: Routines, origin: str, rules: Rules) -> None:
        self.routines, self._origin, self._rules = routines, origin, rules
        self.script = routines.add_script()
        self.ahead: NameIndex = {}
        """The names that the last pass found the script to define."""
        self._open: list[tuple[int, do.Enter, list[Step]]] = []
        self._outside: list[Step] = []
        """The steps outside routines that set variables."""
        self._summed: dict[int, tuple[list[do.Outcome], RoutineSummary]] = {}

    def add(self, index: int, piece: Piece, outcome: do.Outcome) -> None:
        """Take in the outcome of the script's next piece."""
        if not index:
            self._open, self._outside = [], []
        for effect in outcome.effects:
            if isinstance(effect, do.Enter):
                self._enter(index, effect)
        if self._open:
            self._open[-1][2].append((piece, outcome))
            if any(isinstance(effect, do.Leave) for effect in outcome.effects):
                self._leave(*self._open.pop())
        elif _variables_set(outcome):
            self._outside.append((piece, outcome))

    def finish(self) -> None:
        """End a pass. What the script itself puts into the variables of packages is summed up like a routine."""
        if any(place.namespace for _, outcome in self._outside for place in _variables_set(outcome)):
            self._leave(-1, do.Enter(Place(PlaceKind.ROUTINE, ""), signature=Signature()), self._outside)

    def summaries(self) -> Summaries:
        return tuple(summary for summary in self.routines.of_script(self.script) if summary.name)

    def _enter(self, index: int, enter: do.Enter) -> None:
        self._open.append((index, enter, []))
        if enter.signature and not self.routines.at((self.script, index)):
            summary = empty_summary(enter.routine.name, self._origin, enter.signature)
            self.routines.begin((self.script, index), summary)

    def _leave(self, index: int, enter: do.Enter, steps: list[Step]) -> None:
        if not enter.signature:
            return
        outcomes = [outcome for _, outcome in steps]
        before, summary = self._summed.get(index, ([], None))
        if not summary or len(before) != len(outcomes) or not all(map(operator.is_, before, outcomes)):
            summary = summarize(enter.routine.name, enter.signature, steps, self._origin, self._rules)
            self._summed[index] = (outcomes, summary)
            self.routines.note_calls((self.script, index), called_words(outcomes))
        self.routines.define((self.script, index), summary)


def _variables_set(outcome: do.Outcome) -> list[Place]:
    places = (effect.place for effect in outcome.effects if isinstance(effect, do.Write | do.Define))
    return [place for place in places if place and place.kind is PlaceKind.VARIABLE]


def called_words(outcomes: Iterable[do.Outcome]) -> frozenset[str]:
    """Return the last word of each name that was looked up as a routine's."""
    asked = {
        question[1] for outcome in outcomes for question, _ in outcome.answers if question[0] == "callee"
    }
    return frozenset(last_word(cast(do.Parts, parts)[-1]) for parts in asked)


def call_targets(outcomes: Iterable[do.Outcome]) -> frozenset[str]:
    """Return the datasets that called routines write their arguments to."""
    writes = (effect for outcome in outcomes for effect in outcome.effects if isinstance(effect, do.Write))
    places = (write.place for write in writes if write.via is do.Via.BODY)
    return frozenset(place.name for place in places if place and place.kind is PlaceKind.DATASET)
