"""Reads dbt's run_results.json and sources.json: how tests, builds and checks of freshness came out."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import Field

from headwater.importers.dbt.artifacts import Artifact, Part, parse_artifact, time_in
from headwater.importers.dbt.project import Node
from headwater.model.errors import HeadwaterError
from headwater.model.wording import plural

# `dbt docs generate` and `dbt compile` write results too, in which every test has "success" without having run.
_RUNNING_COMMANDS = ("build", "test", "run", "seed", "snapshot", "retry", "clone")
_LONGEST_MESSAGE = 2000
_FAULTS = ("fail", "error", "runtime error", "partial success", "warn")
_STATUSES = (*_FAULTS, "pass", "success", "skipped", "no-op", "reused")


class _Timing(Part):
    started_at: str = ""
    completed_at: str = ""


class _Result(Part):
    unique_id: str
    status: str
    timing: tuple[_Timing, ...] = ()
    message: Any = None
    error: Any = None
    failures: int | None = Field(None, ge=0, lt=2**63)
    relation_name: str = ""
    max_loaded_at: str = ""


class _Results(Artifact):
    results: list[_Result]
    args: dict[str, Any] = Field({})


class NodeResult(NamedTuple):
    """How one node came out in one invocation of dbt."""

    unique_id: str
    invocation: str
    status: str
    """In dbt's own words, such as `pass`, `error` or `skipped`."""
    started_at: datetime
    ended_at: datetime
    failures: int | None
    message: str | None


def parse_run_results(text: str, file: str, nodes: Mapping[str, Node]) -> list[NodeResult]:
    """Read run_results.json. `nodes` are the manifest's."""
    artifact, _ = parse_artifact(_Results, "run-results", text, file)
    command = artifact.args.get("which") or artifact.args.get("rpc_method")
    if command and command not in _RUNNING_COMMANDS:
        written_by = "docs generate" if command == "generate" else command
        raise HeadwaterError(
            f"{file} was written by `dbt {written_by}`, which runs no tests or models. "
            "Copy the file that `dbt build` writes before another command replaces it, and pass it as --run-results."
        )
    if artifact.args.get("empty") is True or artifact.args.get("sample"):
        raise HeadwaterError(f"{file} is of a run with --empty or --sample. Pass the results of a full run.")
    _check_target(artifact.results, file, nodes)
    return list(_node_results(artifact, file))


def parse_freshness(text: str, file: str) -> list[NodeResult]:
    """Read sources.json."""
    return list(_node_results(parse_artifact(_Results, "sources", text, file)[0], file))


def unused_results(results: Sequence[NodeResult], nodes: Mapping[str, Node]) -> Iterator[str]:
    """Yield a notice for each kind of result that may tell of a fault, and will not count as one."""
    if lost := [result for result in results if result.status in _FAULTS and result.unique_id not in nodes]:
        yield (
            f"{plural(len(lost), 'result')} with a fault, such as that of {lost[0].unique_id}, cannot be stored: "
            "the manifest lacks the node. Pass the manifest of that run."
        )
    if odd := [result for result in results if result.status not in _STATUSES]:
        yield f"The status {odd[0].status[:40]!r} of {odd[0].unique_id} is not known, and counts as not run."


def _check_target(results: Sequence[_Result], file: str, nodes: Mapping[str, Node]) -> None:
    """Refuse the results of another target, whose tests ran on other tables than the manifest's."""
    pairs = [
        (result.relation_name, node.relation_sql)
        for result in results
        if (node := nodes.get(result.unique_id))
        and node.is_relation
        and result.relation_name
        and node.relation_sql
    ]
    if pairs and all(built.casefold() != listed.casefold() for built, listed in pairs):
        raise HeadwaterError(
            f"{file} is of another target: it built {pairs[0][0]}, where the manifest has {pairs[0][1]}. "
            "Pass the manifest and the results of one target."
        )


def _node_results(artifact: _Results, file: str) -> Iterator[NodeResult]:
    generated_at = time_in(artifact.metadata.generated_at)
    for result in artifact.results:
        texts = (text for timing in result.timing for text in (timing.started_at, timing.completed_at))
        times = [*filter(None, map(time_in, texts))] or [*filter(None, [generated_at])]
        if not times:
            raise HeadwaterError(
                f"{file} does not say when {result.unique_id} ran. Pass the file as dbt wrote it."
            )
        loaded = result.max_loaded_at and f"Last loaded at {result.max_loaded_at}."
        message = next(
            (text for text in (result.message, result.error, loaded) if text and isinstance(text, str)), ""
        )
        yield NodeResult(
            result.unique_id,
            artifact.metadata.invocation_id or artifact.metadata.generated_at,
            result.status.lower(),
            min(times),
            max(times),
            result.failures,
            message[:_LONGEST_MESSAGE] or None,
        )
