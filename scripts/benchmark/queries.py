"""The benchmark's queries, as each server under test takes them, and its OpenLineage events."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from benchmark.catalog import name_of

_FIELDS = "name namespace"


@dataclass(frozen=True)
class Question:
    label: str
    headwater: str
    postgraphile: str | None = None
    floor: dict[str, Any] | None = None
    """The request's body for the server without GraphQL."""
    small: bool = False
    """Whether the answer has about the same size in the small catalog."""


def _shared(
    label: str, name: str, ours: str, theirs: str, floor: dict[str, int] | None, small: bool
) -> Question:
    lookup = f'assetByKindAndNamespaceAndName(kind: "DATASET", namespace: "default", name: "{name}")'
    return Question(
        label,
        f'{{ dataset(name: "{name}") {{ {_FIELDS} {ours} }} }}',
        f"{{ dataset: {lookup} {{ {_FIELDS} {theirs} }} }}",
        None if floor is None else {"name": name, **floor},
        small,
    )


def questions(datasets: int) -> list[Question]:
    last = name_of(datasets)
    asked = [_shared("One dataset", last, "", "", {}, True)]
    for depth in (4, 6, 8):
        nested = f"upstream {{ nodes {{ {_FIELDS} " * depth + "} } " * depth
        asked.append(_shared("Nested", last, nested, nested, {"nested": depth}, depth == 4))
    for depth in (4, 6, 9):
        walk = f"lineage(upstreamDepth: {depth}, downstreamDepth: 0, limit: 50000)"
        ours = f"{walk} {{ nodes {{ depth asset {{ {_FIELDS} }} }} }}"
        theirs = f"lineage(hops: {depth}) {{ nodes {{ depth {_FIELDS} }} }}"
        asked.append(_shared("Walk", last, ours, theirs, {"walk": depth}, depth == 4))
    walk, fields = (
        "lineage(upstreamDepth: 6, downstreamDepth: 0, limit: 50000)",
        f"{_FIELDS} description rowCount",
    )
    ours = f"{walk} {{ nodes {{ depth asset {{ ... on Dataset {{ {fields} }} }} }} }}"
    theirs = f"lineage: described(hops: 6) {{ nodes {{ depth {fields} }} }}"
    asked.append(_shared("Walk with descriptions", last, ours, theirs, None, False))
    impact = "impact { complete affected { nodes { asset { name } depth effect columns { name } } } }"
    explained = """key lineage { properties { name value column { name } origins { columns { name } }
        source { key ... on ProjectionSource { datasetVersion { number } row { index } } } } }"""
    page = "downstream(first: 100) { nodes { name } pageInfo { hasNextPage endCursor } }"
    return [
        *asked,
        Question(
            "Column impact",
            f'{{ dataset(name: "{name_of(datasets * 8 // 10)}") {{ column(name: "c1") {{ {impact} }} }} }}',
        ),
        Question(
            "100 explanations",
            f'{{ objectType(name: "Account") {{ objects {{ nodes {{ {explained} }} }} }} }}',
            small=True,
        ),
        Question("First page of the hub", f'{{ dataset(name: "hub") {{ {page} }} }}', small=True),
        Question("Page of a hub of 101", f'{{ dataset(name: "small hub") {{ {page} }} }}', small=True),
    ]


def comparable(answer: Any) -> Any:
    """Return an answer's data with its walk flattened like PostGraphile's, which has no `asset` in a node."""
    lineage = (answer["data"].get("dataset") or {}).get("lineage")
    for node in lineage["nodes"] if lineage else ():
        node.update(node.pop("asset", {}))
    return answer["data"]


def size_of(value: Any) -> int:
    """How many named things an answer holds."""
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return int(isinstance(value, dict) and "name" in value) + sum(map(size_of, children))


def events(jobs: int = 200) -> Callable[[], Any]:
    """Return a function that makes the next event: the START or COMPLETE of a new run.

    Each job reads two tables and writes one, with column lineage.
    """
    numbers, opened = itertools.count(), datetime.now(UTC) - timedelta(days=1)
    first_run = uuid4().int >> 32 << 32
    source = {"_producer": "https://example.com/bench", "_schemaURL": "https://example.com/schema"}

    def event() -> Any:
        number = next(numbers)
        run, job = number // 2, number // 2 % jobs
        inputs = [{"namespace": "lake", "name": f"in{job}_{side}"} for side in "ab"]
        fields = {f"c{n}": {"inputFields": [{**inputs[n % 2], "field": f"c{n}"}]} for n in range(10)}
        facets = {
            "schema": {**source, "fields": [{"name": name, "type": "text"} for name in fields]},
            "columnLineage": {**source, "fields": fields},
        }
        return {
            "eventType": "COMPLETE" if number % 2 else "START",
            "eventTime": (opened + timedelta(milliseconds=number)).isoformat(),
            "producer": source["_producer"],
            "schemaURL": source["_schemaURL"],
            "run": {"runId": str(UUID(int=first_run + run))},
            "job": {"namespace": "bench", "name": f"job{job}"},
            "inputs": inputs,
            "outputs": [{"namespace": "lake", "name": f"out{job}", "facets": facets}],
        }

    return event
