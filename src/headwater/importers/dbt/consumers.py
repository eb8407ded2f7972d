"""Nodes that name columns and store nothing: tests, analyses, functions, semantic models, metrics, saved queries.

Each becomes a pipeline that holds references.
"""

from collections.abc import Sequence

from headwater.importers.dbt.column_names import names_in
from headwater.importers.dbt.findings import Findings, Reach
from headwater.importers.dbt.project import Node, NodeKind
from headwater.importers.dbt.relations import Relations
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import AssetFacts, BlindSpot, Mention, Problem


def add_consumer(
    node: Node, reach: Reach, pointed: Sequence[Mention], relations: Relations, findings: Findings
) -> None:
    """Add what a node names. `pointed` are the columns that a generic test is on."""
    holder = AssetName(AssetKind.PIPELINE, relations.namespace, node.name)
    datasets = list(reach.relations)
    if node.kind is NodeKind.UNKNOWN:
        message = f"{node.name} is a kind of dbt node that Headwater does not know. Add its edges by hand."
        if datasets:
            findings.problems[Problem(message, file=node.file)] = None
            findings.blind_spots[BlindSpot(message, tuple(map(Mention, datasets)))] = None
        return
    before = len(findings.references)
    # A test breaks with the column that it names. What feeds that column is the concern of the model.
    direct = node.kind is NodeKind.TEST
    if (read := columns_read(node, relations)) is not None:
        findings.refer(holder, read, direct)
    else:
        findings.refer(holder, pointed, direct)
        names = names_in([*node.namings, node.sql or ("" if node.kind is NodeKind.TEST else node.raw_sql)])
        findings.refer_by_name(holder, datasets, names, relations, direct)
    if len(findings.references) > before:
        findings.refer(holder, map(Mention, datasets), direct)
        findings.facts[holder] = AssetFacts(holder, description=node.description)


def columns_read(node: Node, relations: Relations) -> Sequence[Mention] | None:
    """Return the columns that a node's compiled SQL names, or None if it has none that can be analysed."""
    if not node.sql or node.language != "sql":
        return None
    analysis = relations.analyze(node.sql, node)
    if not analysis.statements or any(
        not statement.inputs or statement.blind_spots for statement in analysis.statements
    ):
        return None
    # A star over unknown columns is a problem too, but it names none.
    if any("are not known. Name them" not in problem.message for problem in analysis.problems):
        return None
    names = names_in([node.sql])
    found = (
        Mention(AssetName(AssetKind.DATASET, relations.namespace, read.dataset), read.column)
        for statement in analysis.statements
        for reads in (
            statement.row_inputs,
            statement.references,
            *(column.inputs for column in statement.columns),
        )
        for read in reads
        if read.column.casefold() in names
    )
    return list(dict.fromkeys(found))
