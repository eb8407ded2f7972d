"""A dbt project's tests and freshness rules as checks on its datasets, and its models' results as builds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from headwater.importers.dbt.artifacts import storable
from headwater.importers.dbt.findings import Reach
from headwater.importers.dbt.namings import mapping
from headwater.importers.dbt.project import Node, NodeKind, Project
from headwater.importers.dbt.results import NodeResult
from headwater.model.catalog.names import MAX_NAME_BYTES, AssetKind, AssetName
from headwater.model.trust.checks import Build, CheckFacts, CheckResult, CheckStatus, dbt_variant
from headwater.model.wording import plural

_STATUSES = {
    **dict.fromkeys(("pass", "success"), CheckStatus.PASSED),
    "warn": CheckStatus.WARNED,
    **dict.fromkeys(("fail", "error", "runtime error"), CheckStatus.FAILED),
}
_FAILED_BUILDS = ("error", "partial success")
_TESTED_NAME = re.compile(r"""\b(?:ref|source)\s*\((?:\s*['"][^'"]*['"]\s*,)?\s*['"]([^'"]+)['"]""")


def checks_of(
    project: Project,
    names: Mapping[str, AssetName],
    reaches: Mapping[str, Reach],
    results: Sequence[NodeResult],
) -> dict[AssetName, list[CheckFacts]]:
    """Return the checks on each dataset. `names` and `reaches` are those of the nodes, by unique id."""
    history: dict[str, list[CheckResult]] = defaultdict(list)
    for result in results:
        status = _STATUSES.get(result.status, CheckStatus.NOT_RUN)
        history[result.unique_id].append(
            CheckResult(result.ended_at, status, result.failures, result.message)
        )
    inlined_in: dict[str, list[AssetName]] = defaultdict(list)
    for key, name in names.items():
        for ephemeral in reaches[key].ephemerals:
            inlined_in[ephemeral].append(name)

    found: list[tuple[str, AssetName, CheckFacts]] = []
    for key, node in project.nodes.items():
        own = tuple(history.get(key, ()))
        if node.kind is NodeKind.SOURCE and (own or _has_freshness(node)):
            found.append((key, names[key], CheckFacts("freshness", None, "freshness", results=own)))
        elif node.kind is NodeKind.TEST and not key.startswith("unit_test."):
            check = replace(_test(key, node), results=own, also_reads=tuple(reaches[key].relations))
            for tested in _tested(node, project):
                if dataset := names.get(tested):
                    pipeline = AssetName(AssetKind.PIPELINE, dataset.namespace, node.name)
                    found.append((key, dataset, replace(check, pipeline=pipeline)))
                # An ephemeral model has no table, so its test speaks for the models that hold its SQL.
                found += ((key, name, replace(check, column=None)) for name in inlined_in.get(tested, ()))
    return _told_apart(found)


def _told_apart(found: Sequence[tuple[str, AssetName, CheckFacts]]) -> dict[AssetName, list[CheckFacts]]:
    """Group checks by dataset. Tests of several packages can be alike, and then go by their unique ids."""
    counts = Counter((name, check.name, check.variant) for _, name, check in found)
    checks: dict[AssetName, list[CheckFacts]] = defaultdict(list)
    for key, name, check in found:
        is_twin = counts[name, check.name, check.variant] > 1
        checks[name].append(replace(check, name=key) if is_twin else check)
    return checks


def _has_freshness(source: Node) -> bool:
    rules = mapping(mapping(source.entry.get("config")).get("freshness") or source.entry.get("freshness"))
    return any(mapping(rules.get(rule)).get("count") is not None for rule in ("warn_after", "error_after"))


def _text(value: object) -> str | None:
    # A character can take four bytes.
    text = storable(value).strip() if isinstance(value, str) else ""
    return text[: MAX_NAME_BYTES // 4] or None


def _test(key: str, node: Node) -> CheckFacts:
    generic = mapping(node.entry.get("test_metadata"))
    column = _text(node.entry.get("column_name") or mapping(generic.get("kwargs")).get("column_name"))
    return CheckFacts(
        _text(node.entry.get("name")) or key,
        _text(column and column.strip('"`[]')),
        _text(generic.get("name")) or "singular",
        node.description,
        variant=dbt_variant(key),
    )


def _tested(test: Node, project: Project) -> list[str]:
    """Return the ids of the nodes that a test is on: the one that a generic test is declared on, else all it reads."""
    parents = [key for key in test.parents if key in project.nodes]
    if (attached := test.entry.get("attached_node")) in parents:
        return [attached]
    # Tests on sources have no `attached_node`, and before dbt 1.5 none has.
    called = _TESTED_NAME.search(
        str(mapping(mapping(test.entry.get("test_metadata")).get("kwargs")).get("model"))
    )
    named = [
        key
        for key in parents
        if called
        and project.nodes[key].ref_name == called[1]
        and bool(project.nodes[key].source_name) == called[0].startswith("source")
    ]
    return named or parents


def builds_of(
    project: Project, origin: str, names: Mapping[str, AssetName], results: Sequence[NodeResult]
) -> Iterator[Build]:
    """Yield a failed build for each model that ended in an error, and for each invocation one of all that it built."""

    def pipeline_of(dataset: AssetName) -> AssetName:
        return AssetName(AssetKind.PIPELINE, dataset.namespace, f"dbt.{origin}")

    built: dict[str, list[NodeResult]] = defaultdict(list)
    for result in results:
        name = names.get(result.unique_id)
        if name and project.nodes[result.unique_id].kind is not NodeKind.SOURCE:
            if result.status == "success":
                built[result.invocation].append(result)
            elif result.status in _FAILED_BUILDS:
                run_id = f"{result.invocation} {result.unique_id}"
                error = result.message or "dbt could not build it. See its logs."
                yield Build(pipeline_of(name), run_id, result.started_at, result.ended_at, (name,), error)
    for invocation, own in built.items():
        datasets = tuple(names[result.unique_id] for result in own)
        started_at, ended_at = (
            min(result.started_at for result in own),
            max(result.ended_at for result in own),
        )
        yield Build(pipeline_of(datasets[0]), invocation, started_at, ended_at, datasets)


def summarize_results(project: Project, results: Sequence[NodeResult]) -> str | None:
    """Say in a sentence how the checks and the builds last came out. None if there are no results."""
    last = {result.unique_id: result.status for result in sorted(results, key=lambda result: result.ended_at)}
    checks: Counter[CheckStatus] = Counter()
    failed_builds = 0
    for key, status in last.items():
        kind = project.nodes[key].kind if key in project.nodes and not key.startswith("unit_test.") else None
        if kind in (NodeKind.TEST, NodeKind.SOURCE):
            checks[_STATUSES.get(status, CheckStatus.NOT_RUN)] += 1
        elif kind and project.nodes[key].is_relation:
            failed_builds += status in _FAILED_BUILDS
    counts = ", ".join(
        f"{checks[status]:,} {status.lower().replace('_', ' ')}" for status in CheckStatus if checks[status]
    )
    parts = [
        counts and f"Checks: {counts}.",
        failed_builds and f"{plural(failed_builds, 'model')} failed to build.",
    ]
    return " ".join(part for part in parts if isinstance(part, str) and part) or None
