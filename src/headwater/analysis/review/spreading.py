"""Compares what was edited, and then its readers, for as long as anything differs."""

from collections import Counter, defaultdict
from dataclasses import replace
from heapq import heappop, heappush

from headwater.analysis.review.differences import Difference, differ, one_sided
from headwater.analysis.review.logic.datasets import logic_of
from headwater.analysis.review.logic.parts import Logic, Read
from headwater.analysis.review.namesakes import namesakes
from headwater.analysis.review.shortcuts import Reached
from headwater.analysis.review.sides.lives import Life
from headwater.analysis.review.sides.pairing import Pair
from headwater.analysis.review.sides.readers import Readers
from headwater.analysis.review.troubles import with_trouble
from headwater.analysis.review.views import View
from headwater.model.catalog.names import AssetName, last_word
from headwater.model.review.results import Outcome

# A dataset is compared again when an input of it changes later, as in a cycle. One that never settles is UNKNOWN.
_MAX_VISITS = 50


class Spread:
    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.differences: dict[AssetName, Difference] = {}
        self.logic: dict[AssetName, tuple[Logic, Logic]] = {}
        self._views = View(pair, self.differences, False), View(pair, self.differences, True)
        self._unchanged = View(pair, self.differences, True, True)
        self._words: dict[str, set[AssetName]] = defaultdict(set)
        self._run()

    def _run(self) -> None:
        heap: list[tuple[int, AssetName]] = []
        waiting: set[AssetName] = set()
        readers = Readers(self.pair)
        visits: Counter[AssetName] = Counter()

        def wait_for(keys: set[AssetName]) -> None:
            for key in keys - waiting:
                unranked = 0 if key in self.pair.edited else len(self.pair.rank)
                heappush(heap, (self.pair.rank.get(key, unranked), key))
            waiting.update(keys)

        wait_for(self.pair.edited)
        while heap:
            key = heappop(heap)[1]
            waiting.remove(key)
            visits[key] += 1
            if visits[key] > _MAX_VISITS:
                continue
            old, new = self.differences.get(key), self._compare(key)
            if visits[key] == _MAX_VISITS and new != old:
                after = new.after._replace(rows=f"{new.before.rows} unknown")
                new = replace(new, after=after, trouble=new.trouble or Outcome.UNKNOWN, spreads=True)
            self.differences[key] = new
            for life in self.pair.lives(key):
                self._words["" if life.owner else last_word(life.name.name)].add(key)
            self._words.pop("", None)
            if new != old and (new.matters or old or self.pair.is_moved(key)):
                wait_for(readers.of(key))

    def _logic(self, life: Life, view: View) -> Logic:
        return logic_of(life, view.side.columns(life), view)

    def _compare(self, key: AssetName) -> Difference:
        pair = self.pair
        reached = Reached(key, pair, self.differences, self._words)
        if inherited := reached.inherited():
            self.logic[key] = Logic(), Logic(reads=[Read(inherited.via or key, None, None, reached.units[0])])
            return inherited
        pair.bind(key, reached.needs_all_inputs)
        lives = pair.lives(key)
        base, head = self.logic[key] = (
            self._logic(lives[0], self._views[0]),
            self._logic(lives[1], self._views[1]),
        )
        if pair.is_removed(key):
            # A script may still write to it.
            trouble = Outcome.BREAKS if head.findings else None
            return replace(one_sided(key, base, False), trouble=trouble, findings=head.findings)
        head.blinds += namesakes(head, pair, self._words)
        found = self._differ(key, lives, base, head)
        return with_trouble(found, lives, base, head, self.differences, self._words)

    def _differ(self, key: AssetName, lives: tuple[Life, Life], base: Logic, head: Logic) -> Difference:
        is_private = key.namespace.startswith("\0")
        has = [bool(life.steps) if is_private else life.is_defined for life in lives]
        if has[0] != has[1] and (
            is_private or (has[1] and not lives[0].steps and not self.pair.base.exists(key))
        ):
            return one_sided(key, head if has[1] else base, has[1])
        return differ(key, base, head)

    def own_edit(self, key: AssetName) -> Difference:
        """Return how a dataset would differ if nothing else had changed but the names of its inputs' columns."""
        lives = self.pair.lives(key)
        return self._differ(key, lives, self.logic[key][0], self._logic(lives[1], self._unchanged))
