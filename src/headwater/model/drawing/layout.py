"""Laying out the cards of a drawing that flows from left to right.

The steps are Sugiyama's: give each card a layer, order the layers so that few edges cross, then choose heights.
An edge that skips layers holds a lane in each of them.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from headwater.model.lineage.graphs import components

N = TypeVar("N", bound=Hashable)

CARD_WIDTH = 240.0
CARD_HEIGHT = 88.0
LAYER_GAP = 120.0
ROW_GAP = 32.0

_MARGIN = 10.0
_MAX_SHIFT = 3 * (CARD_HEIGHT + ROW_GAP)
# Lanes can number edges times layers. Past this many for each card, the longest edges go without.
_LANES_PER_CARD = 3
_SPARE_LANES = 2000
# Cards, lanes and edges that one step may visit over all its passes, so that large graphs get fewer passes.
_WORK = 100_000
_MAX_PASSES = 12


class Position(NamedTuple):
    """A card's top left corner."""

    x: float
    y: float


def lay_out(
    nodes: Sequence[N],
    edges: Iterable[tuple[N, N]],
    *,
    layers: Mapping[N, int] | None = None,
    groups: Mapping[N, Hashable] | None = None,
    heights: Mapping[N, float] | None = None,
) -> dict[N, Position]:
    """Return the position of each node's card. Cards never overlap, and only an edge that closes a cycle points left.

    `layers` fixes every card's column. Cards with the same value in `groups` stay together within their layer.
    """
    number = {node: index for index, node in enumerate(dict.fromkeys(nodes))}
    if not number:
        return {}
    pairs = list(dict.fromkeys((number[a], number[b]) for a, b in edges if a != b))
    layer = [layers[node] for node in number] if layers else _assign_layers(len(number), pairs)
    column = {used: index for index, used in enumerate(sorted(set(layer)))}
    leaders: dict[Hashable, int] = {}
    drawing = _Drawing(
        [column[card_layer] for card_layer in layer],
        [(heights or {}).get(node, CARD_HEIGHT) for node in number],
        [leaders.setdefault(groups[n], i) if groups and n in groups else i for n, i in number.items()],
        [(a, b) if layer[a] < layer[b] else (b, a) for a, b in pairs if layer[a] != layer[b]],
    )
    drawing.untangle()
    drawing.align()
    drawing.clear_long_edges()
    tops = [round(drawing.middle[card] - drawing.height[card] / 2) for card in number.values()]
    top = min(tops)
    return {
        node: Position(drawing.layer[card] * (CARD_WIDTH + LAYER_GAP), float(tops[card] - top))
        for node, card in number.items()
    }


def _assign_layers(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    targets: dict[int, list[int]] = defaultdict(list)
    for source, target in pairs:
        targets[source].append(target)
    has_input = {target for _, target in pairs}
    # Starting at the roots enters each cycle where the data does.
    starts = sorted(range(count), key=has_input.__contains__)
    order = [card for component in reversed(list(components(starts, targets))) for card in component]
    rank = {card: index for index, card in enumerate(order)}
    after: list[list[int]] = [[] for _ in order]
    inputs = [0] * count
    for a, b in pairs:
        first, second = (a, b) if rank[a] < rank[b] else (b, a)
        after[first].append(second)
        inputs[second] += 1
    layer = [0] * count
    for card in order:
        for later in after[card]:
            layer[later] = max(layer[later], layer[card] + 1)
    # Moving a card up to its nearest reader shortens at least as many edges as it lengthens.
    for card in reversed(order):
        if after[card] and len(after[card]) >= inputs[card]:
            layer[card] = min(layer[later] for later in after[card]) - 1
    return layer


class _Drawing:
    """A layout in progress. It places numbered slots: first the cards, then the lanes, which have no height."""

    def __init__(
        self, layer: list[int], height: list[float], group: list[int], pairs: list[tuple[int, int]]
    ) -> None:
        self.layer, self.height, self.group = layer, height, group
        self.cards = len(layer)
        self.left: list[list[int]] = [[] for _ in layer]
        self.right: list[list[int]] = [[] for _ in layer]
        self.long: list[tuple[int, int]] = []
        spare = _LANES_PER_CARD * self.cards + _SPARE_LANES
        for source, target in sorted(pairs, key=lambda pair: layer[pair[1]] - layer[pair[0]]):
            skipped = layer[target] - layer[source] - 1
            if skipped <= spare:
                spare -= skipped
                self._connect(source, target)
        self.rows: list[list[int]] = [[] for _ in range(max(layer) + 1)]
        for slot in self._depth_first():
            self.rows[layer[slot]].append(slot)
        self.middle = [0.0] * len(layer)
        self.passes = max(2, min(_MAX_PASSES, _WORK // (len(layer) + sum(map(len, self.left)))))

    def _connect(self, source: int, target: int) -> None:
        lanes = []
        for between in range(self.layer[source] + 1, self.layer[target]):
            lanes.append(len(self.layer))
            self.group.append(len(self.layer))
            self.layer.append(between)
            self.height.append(0)
            self.left.append([])
            self.right.append([])
        for a, b in pairwise((source, *lanes, target)):
            self.right[a].append(b)
            self.left[b].append(a)
        if lanes:
            self.long.append((source, target))

    def _depth_first(self) -> dict[int, None]:
        """Return the slots in depth-first order, a starting point that already keeps a tree's branches apart."""
        seen: dict[int, None] = {}
        waiting = list(reversed(range(self.cards)))
        while waiting:
            if (slot := waiting.pop()) not in seen:
                seen[slot] = None
                waiting += reversed(self.left[slot] + self.right[slot])
        return seen

    def untangle(self) -> None:
        """Sweep to and fro, sorting each layer by where its neighbours are, and keep the best order."""
        place = [0.0] * len(self.layer)
        for row in self.rows:
            _spread(row, place)
        best: tuple[int, list[list[int]]] | None = None
        for sweep in range(self.passes):
            rows, neighbours = (self.rows[::-1], self.right) if sweep % 2 else (self.rows, self.left)
            for row in rows:
                self._sort(row, neighbours, place)
            crossings = sum(self._crossings(row, place) for row in self.rows)
            if best is None or crossings < best[0]:
                best = crossings, [list(row) for row in self.rows]
            if not crossings:
                break
        self.rows = best[1] if best else self.rows

    def _sort(self, row: list[int], neighbours: list[list[int]], place: list[float]) -> None:
        wish = {slot: _mean(neighbours[slot], place, place[slot]) for slot in row}
        members: dict[int, list[int]] = defaultdict(list)
        for slot in row:
            members[self.group[slot]].append(slot)
        # A group that nothing pulls keeps its rank, and the others sort themselves around it.
        pulled = {
            group: sum(wishes) / len(wishes)
            for group, slots in members.items()
            if (wishes := [wish[slot] for slot in slots if neighbours[slot]])
        }
        moving = iter(sorted(pulled, key=pulled.__getitem__))
        order = [next(moving) if group in pulled else group for group in members]
        row[:] = [slot for group in order for slot in sorted(members[group], key=wish.__getitem__)]
        _spread(row, place)

    def _crossings(self, row: list[int], place: list[float]) -> int:
        ends: list[float] = []
        count = 0
        for slot in row:
            for end in sorted(place[neighbour] for neighbour in self.right[slot]):
                count += len(ends) - bisect_right(ends, end)
                insort(ends, end)
        return count

    def align(self) -> None:
        """Bring each slot level with its neighbours, as far as its layer's order allows."""
        for row in self.rows:
            self._settle(row, [0.0] * len(row))
        both = [left + right for left, right in zip(self.left, self.right, strict=True)]
        for sweep in range(self.passes):
            rows, side = (self.rows[::-1], self.right) if sweep % 2 else (self.rows, self.left)
            for row in rows:
                self._settle(row, [_mean(side[slot] or both[slot], self.middle, None) for slot in row])

    def _settle(self, row: list[int], wishes: Sequence[float | None]) -> None:
        """Place a layer's slots as near their wished heights as their order and gaps allow.

        This is a least-squares fit, in which runs of slots that would collide move as one.
        """
        offsets = [0.0]
        for above, below in pairwise(row):
            offsets.append(offsets[-1] + self._distance(above, below))
        runs: list[tuple[float, int, int]] = []
        size = 0
        for wish, offset in zip(wishes, offsets, strict=True):
            size += 1
            if wish is not None:
                total, weight = wish - offset, 1
                while runs and runs[-1][0] * weight >= total * runs[-1][1]:
                    before = runs.pop()
                    total, weight, size = total + before[0], weight + before[1], size + before[2]
                runs.append((total, weight, size))
                size = 0
        shifts = [total / weight for total, weight, length in runs for _ in range(length)]
        shifts += [shifts[-1] if shifts else 0.0] * size
        for slot, offset, shift in zip(row, offsets, shifts, strict=True):
            self.middle[slot] = offset + shift

    def _distance(self, above: int, below: int) -> float:
        heights = self.height[above] + self.height[below]
        return heights / 2 + (ROW_GAP if heights else _MARGIN)

    def clear_long_edges(self) -> None:
        """Move cards out of the way of edges that skip layers.

        Clients draw such an edge as one curve from card to card, which need not follow its lane.
        """
        if not self.long:
            return
        rows = [[slot for slot in row if slot < self.cards] for row in self.rows]
        passing: list[list[tuple[int, int]]] = [[] for _ in rows]
        for source, target in self.long:
            for between in range(self.layer[source] + 1, self.layer[target]):
                passing[between].append((source, target))
        best: tuple[int, list[float]] | None = None
        for _ in range(self.passes):
            covered = [self._covered(index, edges) for index, edges in enumerate(passing)]
            hit = sum(
                self._free(card, self.middle[card], 1, spans) != self.middle[card]
                for row, spans in zip(rows, covered, strict=True)
                for card in row
            )
            if best is None or hit < best[0]:
                best = hit, list(self.middle)
            if not hit:
                break
            for index, row in enumerate(rows):
                self._dodge(row, self._covered(index, passing[index]))
        self.middle = best[1] if best else self.middle

    def _covered(self, layer: int, edges: list[tuple[int, int]]) -> list[float]:
        """Return the heights at which edges pass a layer, as the sorted bounds of spans that do not touch."""
        spans = []
        for source, target in edges:
            length = (self.layer[target] - self.layer[source]) * (CARD_WIDTH + LAYER_GAP) - CARD_WIDTH
            leave = (layer - self.layer[source]) * (CARD_WIDTH + LAYER_GAP) / length
            start, rise = self.middle[source], self.middle[target] - self.middle[source]
            # Both a straight line and an S-curve.
            levels = [
                start + rise * share
                for along in (leave - CARD_WIDTH / length, leave)
                for share in (along, along * along * (3 - 2 * along))
            ]
            spans.append((min(levels) - _MARGIN, max(levels) + _MARGIN))
        bounds: list[float] = []
        for low, high in sorted(spans):
            if bounds and low <= bounds[-1]:
                bounds[-1] = max(bounds[-1], high)
            else:
                bounds += low, high
        return bounds

    def _free(self, card: int, middle: float, sign: int, bounds: list[float]) -> float:
        """Return the nearest clear height for a card, below `middle` (sign 1) or above it (-1).

        The search ends past `_MAX_SHIFT`.
        """
        half, start = self.height[card] / 2, middle
        while abs(middle - start) <= _MAX_SHIFT:
            first, last = bisect_right(bounds, middle - half), bisect_left(bounds, middle + half)
            if first == last and first % 2 == 0:
                break
            middle = (bounds[(last - 1) | 1] if sign > 0 else bounds[first & ~1]) + sign * (half + _MARGIN)
        return middle

    def _dodge(self, row: list[int], bounds: list[float]) -> None:
        """Move a layer's cards off the covered heights.

        The cards above some point move up and the rest move down, which keeps their order.
        """
        costs = [
            [abs(self._free(card, self.middle[card], sign, bounds) - self.middle[card]) for sign in (-1, 1)]
            for card in row
        ]
        totals = [0.0]
        for up, down in costs:
            totals.append(totals[-1] + up - down)
        split = totals.index(min(totals))
        for sign, cards in ((-1, row[:split][::-1]), (1, row[split:])):
            for index, card in enumerate(cards):
                middle = self.middle[card]
                if index:
                    before = cards[index - 1]
                    least = self.middle[before] + sign * self._distance(before, card)
                    middle = max(middle, least) if sign > 0 else min(middle, least)
                free = self._free(card, middle, sign, bounds)
                self.middle[card] = free if abs(free - middle) <= _MAX_SHIFT else middle


def _spread(row: list[int], place: list[float]) -> None:
    for index, slot in enumerate(row):
        place[slot] = (index + 0.5) / len(row)


_Default = TypeVar("_Default", float, None)


def _mean(slots: list[int], values: list[float], default: _Default) -> float | _Default:
    return sum(map(values.__getitem__, slots)) / len(slots) if slots else default
