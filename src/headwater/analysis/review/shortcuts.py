"""What can be told of a model from its words alone. Binding models is most of what a review costs."""

from collections.abc import Mapping

from headwater.analysis.review.differences import Difference
from headwater.analysis.review.logic.datasets import stored_shape
from headwater.analysis.review.meanings.shapes import CHANGED
from headwater.analysis.review.sides.pairing import Pair
from headwater.model.catalog.names import AssetName, last_word
from headwater.model.review.results import Outcome

_BY_POSITION = {"union", "intersect", "except", "minus", "natural"}
_GRAVITY = (Outcome.BREAKS, Outcome.BLOCKED, Outcome.UNKNOWN, None)


class Reached:
    """A dataset that is about to be compared, with those of its possible inputs that differ."""

    def __init__(
        self,
        key: AssetName,
        pair: Pair,
        differences: Mapping[AssetName, Difference],
        words: Mapping[str, set[AssetName]],
    ) -> None:
        self._key, self._pair = key, pair
        self.units = pair.head.models.get(key, [])
        mentioned = {
            other for unit in self.units for word in unit.words & words.keys() for other in words[word]
        }
        inputs = {other: differences[other] for other in sorted(mentioned - {key})}
        self._inputs = {other: found for other, found in inputs.items() if found.matters}
        self._names_differ = key in pair.edited or any(
            found.is_one_sided or pair.is_moved(other) for other, found in inputs.items()
        )
        self._keeps_schema = not self._names_differ and all(
            found.keeps_schema for found in self._inputs.values()
        )

    @property
    def needs_all_inputs(self) -> bool:
        """Whether the columns of its other inputs matter: it names one that comes or goes, or lines columns up."""
        if self._keeps_schema:
            return False
        changed = {
            last_word(name) for found in self._inputs.values() for name in found.columns
        } | _BY_POSITION
        return self._names_differ or any(not changed.isdisjoint(unit.words) for unit in self.units)

    def inherited(self) -> Difference | None:
        """Return the difference of a model that plainly shares the rows or the trouble of an input."""
        passed_on = {key: found for key, found in self._inputs.items() if found.spreads or found.rows}
        is_plain = (
            self._keeps_schema
            and self._key not in self._pair.bound
            and all(unit.is_plain for unit in self.units)
        )
        if not (passed_on and is_plain):
            return None
        troubles = {key: found.trouble if found.spreads else None for key, found in passed_on.items()}
        via = min(troubles, key=lambda key: _GRAVITY.index(troubles[key]))
        if last_word(via.name) not in self.units[0].needs_rows_of or not self._pair.head.is_only(via):
            return None
        trouble = Outcome.BLOCKED if troubles[via] is Outcome.BREAKS else troubles[via]
        same = stored_shape(self._key, None)
        after = same._replace(rows=same.rows + CHANGED)
        return Difference(
            same, after, same, True, is_inherited=True, trouble=trouble, via=via, spreads=bool(trouble)
        )
