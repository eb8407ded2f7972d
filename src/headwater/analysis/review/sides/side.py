"""One side of a review.

A model, which is a file that only builds one dataset from a query, is bound when it is first asked for. All other
scripts are bound at once and in order, since any of their statements may change any table.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from headwater.analysis import effects as do
from headwater.analysis.binding.names import Names, Role, index_catalog
from headwater.analysis.binding.values import PlaceKind
from headwater.analysis.review.sides.attaching import attach
from headwater.analysis.review.sides.ddl import complete
from headwater.analysis.review.sides.ledger import Ledger
from headwater.analysis.review.sides.lives import Life, Step
from headwater.analysis.review.sides.ordering import in_running_order
from headwater.analysis.review.sides.rebinding import rebind
from headwater.analysis.review.sides.units import Unit
from headwater.analysis.routines.bodies import Bodies
from headwater.analysis.routines.registry import index_routines
from headwater.analysis.scripts.analyzer import script_outcomes, search_path_of
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name, last_word
from headwater.model.lineage.sql import Catalog

_BUILDS_NAME = re.compile(r"(?i)\bidentifier\s*\([^)]*(\|\||concat)")


class Side:
    def __init__(
        self, units: Sequence[Unit], catalog: Catalog, seconds: float, absent: Collection[str] = ()
    ) -> None:
        """`absent` are datasets of the catalog that this side has only if it defines them."""
        self.units, self._seconds = units, seconds
        datasets = {name: columns for name, columns in catalog.datasets.items() if name not in absent}
        self.index = index_catalog(replace(catalog, datasets=datasets))
        self._routines = index_routines(catalog, {unit.script.origin for unit in units})
        self.ledger = Ledger(catalog.namespace)
        self.steps: dict[Unit, list[Step]] = {}
        self.models: dict[AssetName, list[Unit]] = defaultdict(list)
        self.by_word: dict[str, list[AssetName]] = defaultdict(list)
        """The datasets among `models`, by the last word of their names."""
        self._listed: set[AssetName] = set()
        scripts = self._sort()
        self._run(in_running_order(scripts))

    def _sort(self) -> list[Unit]:
        """Find the models, and return the scripts."""
        scripts = []
        for unit in self.units:
            name = unit.target or self._created_by(unit)
            if unit.target:
                self.ledger.life(unit.target).units.append(unit)
            if name and not unit.definition.script and unit.definition.columns is not None:
                self.ledger.life(name).columns = unit.definition.columns
                self._set_columns(name, unit.definition.columns)
            elif name and unit.definition.script:
                self._set_columns(name, None)
            elif name:
                self.declare(name)
            # A table's name that is put together from strings is not among the words, by which readers are found.
            if name and (unit.created or unit.is_query) and not _BUILDS_NAME.search(unit.script.sql):
                self.models[name].append(unit)
            elif unit.definition.script:
                scripts.append(unit)
        for name in filter(self._is_table, self.models):
            self.by_word[last_word(name.name)].append(name)
        # A model that a script may read or change has to take its turn among the scripts.
        for unit in scripts:
            for word in () if unit.is_housekeeping else sorted(unit.words & self.by_word.keys()):
                scripts += (model for name in self.by_word.pop(word) for model in self.models.pop(name))
        for name, units in self.models.items():
            self.ledger.life(name).units += (unit for unit in units if not unit.target)
        return scripts

    def _names(self, unit: Unit) -> Names:
        return Names(
            self.index, search_path_of(unit.script), unit.rules.temporary_marks, None, self._routines
        )

    def _created_by(self, unit: Unit) -> AssetName | None:
        if not unit.created:
            return None
        bound = self._names(unit).table(unit.created, Role.NEW)
        return dataset_name(bound.place.name, self.ledger.namespace)

    def _is_table(self, name: AssetName) -> bool:
        return name.kind is AssetKind.DATASET and name.namespace == self.ledger.namespace

    def exists(self, name: AssetName) -> bool:
        return self._is_table(name) and name.name in self.index.get(
            (PlaceKind.DATASET, last_word(name.name)), {}
        )

    def declare(self, name: AssetName) -> None:
        """Let a table be known to exist."""
        if not self.exists(name):
            self._set_columns(name, None)

    def is_only(self, name: AssetName) -> bool:
        """Whether no other table's name ends in the same word."""
        return (
            self._is_table(name) and len(self.index.get((PlaceKind.DATASET, last_word(name.name)), ())) == 1
        )

    def columns(self, life: Life) -> do.Columns:
        if life.columns is not None or life.creator or life.is_ended or not self.exists(life.name):
            return life.columns
        return self.index[PlaceKind.DATASET, last_word(life.name.name)][life.name.name]

    def _set_columns(self, name: AssetName, columns: do.Columns) -> None:
        if self._is_table(name):
            self.index.setdefault((PlaceKind.DATASET, last_word(name.name)), {})[name.name] = columns

    def _bind(self, unit: Unit) -> list[Step]:
        """Bind a unit against the tables as they stand, and let it change them."""
        bodies = Bodies(self._routines, unit.script.origin, unit.rules)
        outcomes, changed = script_outcomes(
            unit.script, unit.pieces, self.index, self._seconds, bodies, None, unit.outcomes
        )
        unit.outcomes = outcomes
        last = (
            effect for outcome in outcomes[-1:] for effect in outcome.effects if isinstance(effect, do.Define)
        )
        defined = next(last, None) if unit.target else None
        if unit.target and defined:
            # A target is taken as it is, whatever the search path has made of its name.
            changed.pop((PlaceKind.DATASET, last_word(defined.place.name)), None)
            if defined.columns is not None:
                self._set_columns(unit.target, (*defined.columns, *unit.definition.added_columns))
        self.index.update(changed)
        return [Step(unit, *pair) for pair in zip(unit.pieces, outcomes, strict=True)]

    def _record(self, unit: Unit, steps: list[Step]) -> None:
        self.steps[unit] = steps
        for step in steps:
            complete(step, self._names(unit))
        self.ledger.record(steps)

    def _run(self, scripts: list[Unit]) -> None:
        for unit in scripts:
            self._record(unit, self._bind(unit))
            for use in (use for step in self.steps[unit] for use in step.writes.values()):
                if use.life.creator and not use.life.is_ended and not use.life.units:
                    self._set_columns(use.life.name, use.life.columns)
        for unit in scripts:
            for life in rebind(self.steps[unit], self._names(unit), self.ledger, self._seconds):
                self._set_columns(life.name, life.columns)
        for unit in scripts:
            attach(self.steps[unit], self.ledger)

    def inputs(self, name: AssetName) -> list[AssetName]:
        """Return the models that a model may read."""
        words = (word for unit in self.models.get(name, ()) for word in unit.words & self.by_word.keys())
        return [other for word in sorted(words) for other in self.by_word[word] if other != name]

    def bind_model(self, name: AssetName) -> bool:
        """Bind a model against the columns that are listed so far, and return whether they were all that it needs."""
        life, units = self.ledger.life(name), self.models.get(name, ())
        if not units:
            return True
        life.creator, life.steps = None, [step for step in life.steps if step.unit not in units]
        self._listed.add(name)
        for unit in units:
            # A model's DROP only makes way for its CREATE.
            self._record(unit, self._bind(unit)[-1:])
            attach(self.steps[unit], self.ledger)
        return life.columns is not None and not any(step.outcome.faults for step in life.steps)

    def list_columns(self, names: Iterable[AssetName]) -> None:
        """Put the columns of models into the index. Their inputs are bound only where a `*` needs their columns."""
        waiting = [(name, False) for name in names]
        while waiting:
            name, has_inputs = waiting.pop()
            if name not in self.models or (name in self._listed and not has_inputs):
                continue
            self._listed.add(name)
            self._bind(self.models[name][0])
            if not has_inputs and self.columns(Life(name, name)) is None:
                waiting += [(name, True), *((other, False) for other in self.inputs(name))]
