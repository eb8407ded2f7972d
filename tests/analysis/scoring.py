"""The rule by which an answer is exact, shared by the tests and the comparison of parsers."""

from headwater.analysis.scripts.analyzer import analyze_script
from headwater.model.lineage.reports import Flow, SchemaField
from headwater.model.lineage.sql import Catalog, Script

DIRECT = {Flow.IDENTITY, Flow.TRANSFORMATION, Flow.AGGREGATION}


def catalog_of(schema):
    return Catalog(
        datasets={
            table: tuple(SchemaField(*column) for column in columns.items())
            for table, columns in schema.items()
        }
    )


def answer(sql, dialect, catalog):
    """Per output (name, direct inputs, all inputs), and every column read."""
    statements = analyze_script(Script("case.sql", sql, dialect), catalog).statements
    columns = [column for statement in statements for column in statement.columns]
    outputs = [
        (column.name.lower(), names(i for i in column.inputs if i.flows & DIRECT), names(column.inputs))
        for column in columns
    ]
    rows = names(i for statement in statements for i in statement.row_inputs)
    return outputs, rows.union(*(inputs for _, _, inputs in outputs))


def names(inputs):
    return {f"{i.dataset}.{i.column}".lower() for i in inputs}


def is_exact(case, outputs, reads):
    return (
        len(outputs) == len(case["outputs"])
        and reads == set(case["reads"])
        and all(
            direct == set(case["direct"][name]) and inputs <= set(case["expression"][name])
            for name, (_, direct, inputs) in zip(case["outputs"], outputs, strict=True)
        )
    )


def pairs(outputs):
    return {f"{name}<{source}" for name, _, inputs in outputs for source in inputs}
