"""The gates that fail a job on a review."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from headwater.model.catalog.names import AssetName
from headwater.model.review.results import Outcome, Review, Verdict
from headwater.model.wording import plural

_FAILING_VERDICTS = {"breaks": (Verdict.BREAKS,), "changes": (Verdict.BREAKS, Verdict.CHANGES)}
_MOST_NAMED = 10


@dataclass(frozen=True, slots=True)
class Gates:
    """What a review must not find. What could not be told fails every gate, since it may hide any of that."""

    verdicts: frozenset[Verdict]
    tags: tuple[str, ...]
    allow_unknown: bool = False

    @classmethod
    def named(cls, names: Collection[str], allow_unknown: bool = False) -> "Gates":
        """The gates `breaks` and `changes`, in any letter case. Any other name is a tag."""
        verdicts = (verdict for name in names for verdict in _FAILING_VERDICTS.get(name.lower(), ()))
        tags = (name for name in names if name.lower() not in _FAILING_VERDICTS)
        return cls(frozenset(verdicts), tuple(dict.fromkeys(tags)), allow_unknown)

    def faults(self, review: Review, tags: Mapping[AssetName, Iterable[str]]) -> list[str]:
        """Say why the review fails, if it does. `tags` adds to those of the stored assets."""
        told = tuple(found for found in review.consequences if found.outcome is not Outcome.UNKNOWN)
        known = replace(review, consequences=told, restricted=0)
        faults = []
        if known.verdict in self.verdicts:
            faults.append("something breaks" if known.verdict is Verdict.BREAKS else "data may change")
        faults += self._tagged(review, tags)
        if (self.verdicts or self.tags) and not self.allow_unknown:
            if unknown := len(review.consequences) - len(told):
                faults.append(f"it could not be told what happens to {plural(unknown, 'asset')}")
            if review.restricted:
                faults.append(f"the change affects {plural(review.restricted, 'hidden asset')}")
        return faults

    def _tagged(self, review: Review, tags: Mapping[AssetName, Iterable[str]]) -> Iterator[str]:
        for tag in self.tags:
            # An unknown outcome counts here even if it is allowed, since the change is known to reach the asset.
            names = [
                found.dataset
                for found in review.consequences
                if tag in (*tags.get(found.subject, ()), *(found.asset.tags if found.asset else ()))
            ]
            yield from (f"{name} is affected, and has the tag {tag!r}" for name in names[:_MOST_NAMED])
            if len(names) > _MOST_NAMED:
                yield f"the tag {tag!r} is on {plural(len(names) - _MOST_NAMED, 'more affected asset')}"
