"""The two sides of a review, with each dataset of one matched to its counterpart in the other."""

from collections.abc import Sequence
from dataclasses import replace

from headwater.analysis.review.sides.lives import Life
from headwater.analysis.review.sides.side import Side
from headwater.analysis.review.sides.units import Unit
from headwater.model.catalog.names import AssetKind, AssetName, last_word, words
from headwater.model.lineage.graphs import components
from headwater.model.lineage.sql import Catalog

# Types come from the sources through every model between. So many models above the edited ones are bound for them.
_TYPED_ANCESTORS = 20


class Pair:
    def __init__(
        self, before: Sequence[Unit], after: Sequence[Unit], catalog: Catalog, seconds: float
    ) -> None:
        self.base = Side(before, catalog, seconds)
        # The catalog tells of production, which still has what the change removes.
        absent = _defined(self.base) - {unit.target for unit in after}
        self.head = Side(
            after, catalog, seconds, {name.name for name in absent if name.kind is AssetKind.DATASET}
        )
        self.sides = self.base, self.head
        # A table that only one side alters is there on both, so that a short name for it means the same on both.
        for side, other in (self.sides, self.sides[::-1]):
            for life in side.ledger.current.values():
                if (
                    life.steps
                    and not (life.is_defined or life.former_names)
                    and life.name not in other.ledger.gone
                ):
                    other.declare(life.name)
        self._removed = (_defined(self.base) - _defined(self.head)) | (
            self.head.ledger.gone - self.base.ledger.gone
        )
        self._keep_unread()
        self._moved: dict[AssetName, Life] = {}
        for life in self.head.ledger.current.values():
            former = [name for name in life.former_names if name in self._removed]
            if former and life.name not in self.base.ledger.current:
                life.key = former[-1]
                self._moved[life.key] = life
        for name in self._moved.keys() & self.head.ledger.current.keys():
            # Scripts that still write to the old name are compared apart from the table, which has its key.
            stale = self.head.ledger.current[name]
            stale.key = replace(name, namespace="\0old name")
            self.head.ledger.private[stale.key] = stale
        self.bound: dict[AssetName, bool] = {}
        """The models that are bound, and whether the columns of all their inputs were listed for that."""
        self.rank = self._ranks()
        """A number for each dataset that is, as far as can be told unbound, higher than those of its inputs."""
        self.edited = self._bind_edited()
        """The keys of all that the definitions which differ make."""

    def _keep_unread(self) -> None:
        """An edit that could not be read may still define what it starts by naming, which is then not gone."""
        edited = (step for unit, steps in self.head.steps.items() if not unit.is_shared for step in steps)
        for step in (step for step in edited if step.outcome.failed):
            named = words(" ".join(step.keys[:8]))
            for name in sorted(name for name in self._removed if last_word(name.name) in named):
                self._removed.remove(name)
                self.head.ledger.life(name).steps.append(step)

    def lives(self, key: AssetName) -> tuple[Life, Life]:
        """Return a dataset on each side. A side that does not know it gives one that nothing makes."""
        base, head = (side.ledger.private.get(key) or side.ledger.life(key) for side in self.sides)
        return base, self._moved.get(key, head)

    def bind(self, key: AssetName, is_thorough: bool = True) -> None:
        """Give a model its statements.

        Unless `is_thorough`, the columns of its inputs are listed only if it does not bind without them.
        """
        if self.bound.get(key) in (True, is_thorough):
            return
        if not is_thorough and self.base.bind_model(key) and self.head.bind_model(key):
            self.bound[key] = False
            return
        inputs = [name for side in self.sides for name in side.inputs(key)]
        for side in self.sides:
            side.list_columns(inputs)
            side.bind_model(key)
        self.bound[key] = True

    def is_moved(self, key: AssetName) -> bool:
        return key in self._moved

    def is_removed(self, key: AssetName) -> bool:
        return key in self._removed and key not in self._moved

    def successor(self, life: Life) -> str | None:
        """For a name that the head no longer has: the new name, or "". None for any other."""
        if life.is_defined or life.former_names or life.name in self.head.models:
            return None
        # A short name that stood for a removed dataset is now bound to nothing.
        is_unbound = not self.head.exists(life.name) or life.name in self._removed
        suffix = f".{life.name.name}".casefold()
        for name in self._removed if is_unbound else ():
            if name.kind is life.name.kind and f".{name.name}".casefold().endswith(suffix):
                return self._moved[name].name.name if name in self._moved else ""
        return None

    def _ranks(self) -> dict[AssetName, int]:
        ranks: dict[AssetName, int] = {}
        for side in reversed(self.sides):
            scripted = [life for life in side.ledger.lives if life.steps]
            order = [life.key for life in sorted(scripted, key=lambda life: life.steps[-1].number)]
            inputs = {name: side.inputs(name) for name in side.models}
            order += (name for component in components(sorted(inputs), inputs) for name in component)
            # What only the base has is read by what the head has, and not the other way round.
            ranks = {key: rank - len(order) * (side is self.base) for rank, key in enumerate(order)} | ranks
        return ranks

    def _bind_edited(self) -> set[AssetName]:
        models = sorted(
            {
                name
                for side in self.sides
                for name, units in side.models.items()
                if any(not unit.is_shared for unit in units)
            }
        )
        near = list(models)
        for name in near:
            fresh = (other for side in self.sides for other in side.inputs(name) if other not in near)
            near += list(dict.fromkeys(fresh))[: max(0, len(models) + _TYPED_ANCESTORS - len(near))]
        for name in sorted(near, key=self.rank.__getitem__):
            self.bind(name)
        edited = {
            life.key
            for side in self.sides
            for life in side.ledger.lives
            if any(not unit.is_shared for unit in life.all_units) or life.flaws
        }
        return edited | self._removed


def _defined(side: Side) -> set[AssetName]:
    return {name for name, life in side.ledger.current.items() if life.is_defined} | side.models.keys()
