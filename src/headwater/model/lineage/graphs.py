"""Graph algorithms that work for assets, columns and versions alike."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from enum import StrEnum
from typing import Any, TypeVar

S = TypeVar("S", bound=tuple[Any, ...])
N = TypeVar("N", bound=Hashable)


class Truncation(StrEnum):
    """What cut a walk short: its depth, or its limit on nodes."""

    DEPTH = "DEPTH"
    LIMIT = "LIMIT"


def cut_off(steps: list[S], depth: int, limit: int) -> tuple[list[S], Truncation | None]:
    """Return a walk's steps within `depth` and `limit`, and which of the two cut it short, if either did.

    A walk returns one step too many to show that it could have gone on. Each step begins with its depth. `steps`
    lacks the start, which `limit` counts too.
    """
    if steps and steps[-1][0] > depth:
        return steps[:-1], Truncation.DEPTH
    if len(steps) >= limit:
        return steps[: limit - 1], Truncation.LIMIT
    return steps, None


def components(starts: Iterable[N], edges: Mapping[N, Collection[N]]) -> Iterator[list[N]]:
    """Yield the strongly connected components within reach of `starts`, each after all that it leads to.

    This is Tarjan's algorithm without recursion, since chains can be longer than Python's stack.
    """
    order: dict[N, int] = {}
    low: dict[N, int] = {}
    stack: list[N] = []

    def enter(node: N) -> tuple[N, Iterator[N], int]:
        order[node] = low[node] = len(order)
        stack.append(node)
        return node, iter(edges.get(node, ())), len(stack) - 1

    for start in starts:
        path = [] if start in order else [enter(start)]
        while path:
            node, neighbours, height = path[-1]
            for neighbour in neighbours:
                if neighbour not in order:
                    path.append(enter(neighbour))
                    break
                if neighbour in low:
                    low[node] = min(low[node], order[neighbour])
            else:
                path.pop()
                if low[node] < order[node]:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                    continue
                component = stack[height:]
                del stack[height:]
                for member in component:
                    del low[member]
                yield component


def find_roots(
    starts: Iterable[N], sources: Mapping[N, Collection[N]], unsure: Collection[N]
) -> dict[N, tuple[frozenset[N], bool]]:
    """Return for each node the roots that it comes from, and whether no `unsure` node lies on the way.

    A root comes from itself. In a cycle with no source outside it, every member is a root.
    """
    found: dict[N, tuple[frozenset[N], bool]] = {}
    for component in components(starts, sources):
        upstream = [
            found[source] for node in component for source in sources.get(node, ()) if source in found
        ]
        if len(upstream) == 1:
            roots = upstream[0][0]
        else:
            roots = frozenset().union(*(source_roots for source_roots, _ in upstream)) or frozenset(component)
        complete = all(sure for _, sure in upstream) and not any(node in unsure for node in component)
        found.update(dict.fromkeys(component, (roots, complete)))
    return found


def reach(start: N, edges: Mapping[N, Collection[N]]) -> set[N]:
    """Return the nodes that can be reached from `start`, including `start`."""
    return reach_from_any([start], edges)


def reach_from_any(starts: Iterable[N], edges: Mapping[N, Collection[N]]) -> set[N]:
    """Return the nodes that can be reached from any of `starts`, including those."""
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        fresh = set(edges.get(waiting.pop(), ())) - seen
        seen |= fresh
        waiting += fresh
    return seen


def bridges(pairs: Collection[tuple[N, N]], visible: Callable[[N], bool]) -> Iterator[tuple[N, N, int]]:
    """Yield (source, target, hidden steps) for visible nodes that are joined only through hidden ones."""
    targets: dict[N, list[N]] = defaultdict(list)
    for source, target in pairs:
        targets[source].append(target)
    for source in [node for node in targets if visible(node)]:
        seen = {source, *targets[source]}
        waiting = deque((node, 1) for node in targets[source] if not visible(node))
        while waiting:
            hidden, steps = waiting.popleft()
            for node in targets.get(hidden, ()):
                if node in seen:
                    continue
                seen.add(node)
                if visible(node):
                    yield source, node, steps
                else:
                    waiting.append((node, steps + 1))
