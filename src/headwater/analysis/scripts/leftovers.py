"""Gathers what a script names without it becoming an edge: its references and blind spots."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from headwater.analysis import effects as do
from headwater.analysis.binding.values import ALL, ANY, Offsets, Place, PlaceKind, Ref
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import BlindSpot, Derivation, Mention, Reference, Span

ONLY_READ = (
    "A statement here reads it but stores nothing, so no asset can be listed for that. "
    "Look at the statement, or take it out of the script."
)
_FIXED_STAR = (
    "A * here stands for all its columns, which are not known. Import its definition, or list the columns."
)


@dataclass(frozen=True, slots=True)
class _Held:
    """A reference, with the place that holds it: a table, a routine, or None for the script itself."""

    holder: Place | None
    ref: Ref
    at: Offsets
    label: str | None
    direct: bool


class Leftovers:
    """The references and blind spots of one script. All refs that it is given are to stored tables."""

    def __init__(self, asset: Callable[[Place], AssetName], span: Callable[[Offsets], Span]) -> None:
        self._asset, self._span = asset, span
        self._held: dict[tuple[Place | None, Place, str | None, str | None], _Held] = {}
        self._spots: dict[do.Unaccounted, Place | None] = {}
        self._attached: set[do.Unaccounted] = set()
        self.dropped: list[tuple[AssetName, str]] = []

    def refer(
        self,
        holder: Place | None,
        refs: Iterable[Ref],
        at: Offsets,
        label: str | None = None,
        direct: bool = False,
    ) -> None:
        for ref in refs:
            if ref.place.kind in (PlaceKind.DATASET, PlaceKind.LOCATION) and ref.column != ALL:
                key = (holder, ref.place, ref.column, label)
                if key not in self._held or self._held[key].direct > direct:
                    self._held[key] = _Held(holder, ref, ref.at or at, label, direct)

    def unrefer(self, holder: Place, label: str) -> None:
        """End the references that a constraint or policy of this name holds, here or in an earlier script."""
        for key in [key for key in self._held if (key[0], key[3]) == (holder, label)]:
            del self._held[key]
        self.dropped.append((self._asset(holder), label))

    def add(self, spots: Iterable[do.Unaccounted], routine: Place | None) -> None:
        self._spots.update(dict.fromkeys(spots, routine))

    def attach(self, spots: Iterable[do.Unaccounted]) -> tuple[BlindSpot, ...]:
        """Return blind spots for a derivation, which the report then need not hold itself."""
        listed = list(spots)
        self._attached.update(listed)
        return self.blind_spots(listed)

    def blind_spots(self, spots: Iterable[do.Unaccounted]) -> tuple[BlindSpot, ...]:
        found = (self._blind_spot(left, None) for left in spots)
        return tuple(spot for spot in found if spot.mentions)

    def mentions(self, refs: Iterable[Ref]) -> tuple[Mention, ...]:
        """Return the tables and columns of some refs, in order and once each."""
        kept = (ref for ref in refs if ref.place.kind in (PlaceKind.DATASET, PlaceKind.LOCATION))
        keys = {(ref.place, "" if ref.column in (None, ANY, ALL) else ref.column) for ref in kept}
        return tuple(Mention(self._asset(place), column or None) for place, column in sorted(keys))

    def _blind_spot(self, left: do.Unaccounted, routine: Place | None) -> BlindSpot:
        def dataset(name: str) -> AssetName:
            return self._asset(Place(PlaceKind.DATASET, name))

        mentions = (*self.mentions(left.refs), *(Mention(dataset(name)) for name in sorted(left.names)))
        writes = (*map(dataset, sorted(left.written)), *([self._asset(routine)] if routine else []))
        return BlindSpot(left.message, mentions, self._span(left.at), writes)

    def beside(
        self, derivations: Sequence[Derivation]
    ) -> tuple[tuple[Reference, ...], tuple[BlindSpot, ...]]:
        """Return the references and blind spots that these derivations leave for the report to hold."""
        covered = _covered(derivations)
        references = []
        unlisted: dict[tuple[str, Offsets], list[Ref]] = {}
        for held in self._held.values():
            (mention,) = self.mentions([held.ref])
            holder = held.holder and self._asset(held.holder)
            if held.ref.column == ANY:
                unlisted.setdefault((_FIXED_STAR, held.at), []).append(held.ref)
            elif holder is None:
                if mention.column and mention not in covered.get(None, ()):
                    unlisted.setdefault((ONLY_READ, held.at), []).append(held.ref)
            elif holder.kind is not AssetKind.PIPELINE or mention not in covered.get(holder, ()):
                references.append(Reference(holder, mention, held.label, held.direct))
        spots = [
            self._blind_spot(left, routine)
            for left, routine in self._spots.items()
            if left not in self._attached
        ]
        spots += (
            BlindSpot(message, self.mentions(refs), self._span(at))
            for (message, at), refs in unlisted.items()
        )
        references.sort(
            key=lambda held: (held.holder, held.named.dataset, held.named.column or "", held.label or "")
        )
        spots.sort(
            key=lambda spot: (spot.span, spot.message, [(m.dataset, m.column or "") for m in spot.mentions])
        )
        return tuple(references), tuple(spot for spot in spots if spot.mentions)


def _covered(derivations: Sequence[Derivation]) -> Mapping[AssetName | None, set[Mention]]:
    """Return what the derivations of each pipeline read or name, and under None what all of them do."""
    covered: dict[AssetName | None, set[Mention]] = {}
    for derivation in derivations:
        mentions = {Mention(flow.source, flow.source_column) for flow in derivation.columns}
        mentions.update(derivation.references, map(Mention, derivation.inputs))
        for key in (None, derivation.pipeline):
            covered.setdefault(key, set()).update(mentions)
    return covered
