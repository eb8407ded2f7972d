"""The shortest few paths between two nodes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from heapq import heappop, heappush
from itertools import pairwise
from typing import TypeAlias

Lengths: TypeAlias = Mapping[int, Mapping[int, int]]
"""The length of each edge, by source and target."""


def shortest_paths(lengths: Lengths, start: int, end: int) -> Iterator[tuple[int, ...]]:
    """Yield the paths from `start` to `end` that repeat no node, shortest first.

    This is Yen's algorithm: a path costs one search for each of its nodes, however many paths there are in all.
    """
    remaining = _distances_to(lengths, end)
    # A candidate is the best path that shares its first `fixed` nodes and then avoids the nodes in `taken`.
    waiting: list[tuple[int, tuple[int, ...], int, frozenset[int]]] = []

    def offer(path: tuple[int, ...], fixed: int, passed: Collection[int], taken: frozenset[int]) -> None:
        if rest := _search(lengths, remaining, path[fixed - 1], passed, taken):
            whole = path[: fixed - 1] + rest
            length = sum(lengths[a][b] for a, b in pairwise(whole))
            heappush(waiting, (length, whole, fixed, taken))

    if start in remaining:
        offer((start,), 1, {start}, frozenset())
    while waiting:
        _, path, fixed, taken = heappop(waiting)
        yield path
        passed = set(path[:fixed])
        for place in range(fixed, len(path)):
            offer(path, place, passed, taken | {path[place]})
            passed.add(path[place])
            taken = frozenset()


def _distances_to(lengths: Lengths, end: int) -> dict[int, int]:
    sources = defaultdict(list)
    for source, targets in lengths.items():
        for target, length in targets.items():
            sources[target].append((length, source))
    distances: dict[int, int] = {}
    waiting = [(0, end)]
    while waiting:
        distance, node = heappop(waiting)
        if node not in distances:
            distances[node] = distance
            for length, source in sources[node]:
                heappush(waiting, (distance + length, source))
    return distances


def _search(
    lengths: Lengths,
    remaining: Mapping[int, int],
    start: int,
    passed: Collection[int],
    taken: Collection[int],
) -> tuple[int, ...]:
    """Return the shortest path from `start` to the end, found by A*, or an empty tuple if there is none.

    `remaining` is each node's distance to the end. The path avoids `passed`, and its first step avoids `taken`.
    """
    before: dict[int, int] = {}
    waiting = [(remaining[start], remaining[start], start, start)]
    while waiting:
        estimate, left, node, previous = heappop(waiting)
        if node in before:
            continue
        before[node] = previous
        if not left:
            path = [node]
            while path[-1] != start:
                path.append(before[path[-1]])
            return tuple(reversed(path))
        for target, length in lengths.get(node, {}).items():
            if target in remaining and target not in passed and not (node == start and target in taken):
                heappush(
                    waiting, (estimate - left + length + remaining[target], remaining[target], target, node)
                )
    return ()
