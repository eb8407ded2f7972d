"""What a model's Jinja reads that its compiled SQL does not show."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from headwater.importers.dbt.column_names import names_in
from headwater.importers.dbt.findings import Reach, possible_columns, unused
from headwater.importers.dbt.hooks import with_constants
from headwater.importers.dbt.jinja.rendering import Renderer, Rendering
from headwater.importers.dbt.jinja.values import UNKNOWN_MARK, Unknown
from headwater.importers.dbt.project import Node, Project
from headwater.importers.dbt.relations import Relations
from headwater.model.lineage.interchange import merge_derivations
from headwater.model.lineage.reports import BlindSpot, Derivation, Mention

_RUNS_QUERY = re.compile(r"\b(run_query|statement|adapter\.execute)\s*\(")
_JINJA = re.compile(r"\{%-?\s*(set\s+\w+\s*-?%\}|call\b).*?\{%-?\s*end(set|call)|\{[{%].*?[%}]\}", re.S)
_WRITES = re.compile(r"(?im)^\s*(insert|update|merge|delete|create|alter|copy|call)\b")
_UNKNOWN = re.compile("|".join(unknown.value for unknown in Unknown))
_MAX_BRANCHES = 4


def _squeezed(sql: str) -> str:
    return " ".join(sql.split())


def _lines(rendering: Rendering) -> set[str]:
    return {_squeezed(line) for sql in (*rendering.outputs, *rendering.queries) for line in sql.splitlines()}


def _is_within(line: str, sql: str) -> bool:
    """Whether compiled SQL holds all the known parts of a rendered line, in order."""
    at = 0
    for part in _UNKNOWN.split(line):
        if (at := sql.find(part.strip(), at)) < 0:
            return False
    return not line.startswith(UNKNOWN_MARK)


def with_other_branches(
    derivation: Derivation,
    key: str,
    node: Node,
    compiled: str,
    reach: Reach,
    relations: Relations,
    renderer: Renderer,
    define: Callable[[str], Derivation | None],
) -> Derivation:
    """Add to an incremental model's derivation the answer of `is_incremental()` that it was not compiled with.

    `define` analyses other SQL for the model. What cannot be rendered or analysed leaves a blind spot on the
    columns that it names, unless the model is known to use them anyway.
    """
    later, first = (renderer.render(node.raw_sql, key, answer) for answer in (True, False))
    if later.is_whole and first.is_whole and later.outputs == first.outputs:
        return derivation
    others = [sql for sql in later.outputs | first.outputs if _squeezed(sql) != _squeezed(compiled)]
    is_traced = later.is_whole and first.is_whole and len(others) <= _MAX_BRANCHES
    for sql in others[:_MAX_BRANCHES]:
        other = (plain := with_constants(sql, relations.rules)) and define(plain)
        if (
            other
            and set(other.problems) <= set(derivation.problems)
            and set(other.inputs) <= {*derivation.inputs, *reach.relations, derivation.target}
        ):
            (derivation,) = merge_derivations([derivation, replace(other, sql=None)])
        else:
            is_traced = False
    if is_traced:
        return derivation
    differing = (
        _lines(later) ^ _lines(first) if later.is_whole and first.is_whole else {*later.hints, *first.hints}
    )
    datasets = dict.fromkeys((*reach.relations, *derivation.inputs))
    datasets.pop(derivation.target, None)
    shown = _squeezed(compiled)
    names = names_in(line for line in differing if not _is_within(line, shown))
    mentions = unused(
        (*relations.named_columns(datasets, names), *possible_columns(datasets, names, relations)), derivation
    )
    if Unknown.UNDEFINED.value in names and Unknown.UNDEFINED.value not in names_in(
        _lines(later) & _lines(first)
    ):
        mentions = list(map(Mention, datasets))
    message = (
        f"A branch of is_incremental() in {node.name} is not in its compiled SQL, and cannot be rendered from the "
        "manifest. Write the branch out without macros or variables."
    )
    spots = (BlindSpot(message, tuple(mentions)),) if mentions else ()
    return replace(derivation, blind_spots=(*derivation.blind_spots, *spots))


class ModelQueries(NamedTuple):
    """The queries that a model's Jinja runs while it is compiled, as `get_column_values` does."""

    named: list[Mention]
    writing: list[str]


def queries_of_model(
    key: str, reach: Reach, project: Project, relations: Relations, renderer: Renderer
) -> ModelQueries:
    """Return the columns that the queries of a model and its ephemeral models may name, and those that write."""
    found = ModelQueries([], [])
    for part, node in ((key, project.nodes[key]), *reach.ephemerals.items()):
        called = renderer.macros_of(node.raw_sql)
        if not any(map(_RUNS_QUERY.search, (node.raw_sql, *(macro.text for macro in called)))):
            continue
        rendering = renderer.render(node.raw_sql, part)
        texts = list(rendering.queries)
        found.writing.extend(sql for sql in texts if _WRITES.search(sql))
        datasets = relations.datasets_in(texts)
        if not rendering.is_whole or any(UNKNOWN_MARK in sql for sql in texts):
            texts += (tag[0] for tag in _JINJA.finditer(node.raw_sql))
            texts += (m.text for m in called if m.package == project.name and _RUNS_QUERY.search(m.text))
            datasets |= reach.relations
        found.named.extend(relations.named_columns(datasets, names_in(texts)))
    return found
