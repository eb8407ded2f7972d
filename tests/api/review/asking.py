"""Asking for reviews, and reading them in few words."""

from headwater.model.lineage.sql import Script
from headwater.model.review.definitions import Definition
from headwater.reading.reader import Reader
from headwater.writing.lineage.sql import import_sql

REVIEW = """{ verdict restricted notices markdown
  changes { dataset column kind before after file span { line } }
  consequences { dataset outcome columns reason file span { line } via isEdited asset { __typename name } }
  newMarkings { marking dataset columns } }"""

REVIEW_SQL = (
    """query($sql: String!, $origin: String!, $dialect: String, $namespace: String) {
  reviewSql(sql: $sql, origin: $origin, dialect: $dialect, namespace: $namespace) """
    + REVIEW
    + "}"
)
WHAT_IF = (
    """query($dataset: String!, $column: String!, $change: ChangeKind!, $to: String) {
  dataset(name: $dataset) { column(name: $column) { whatIf(change: $change, to: $to) """
    + REVIEW
    + "}}}"
)


async def review_sql(hw, sql, origin, **more):
    return await hw.one(REVIEW_SQL, sql=sql, origin=origin, **more)


async def what_if(hw, column, change, to=None):
    dataset, _, column = column.rpartition(".")
    return (await hw.one(WHAT_IF, dataset=dataset, column=column, change=change, to=to))["column"]["whatIf"]


def by_name(review):
    found = {consequence["dataset"]: consequence for consequence in review["consequences"]}
    assert len(found) == len(review["consequences"])
    return found


def outcomes(review):
    """Of a GraphQL answer or of a Review."""
    if isinstance(review, dict):
        return {name: consequence["outcome"] for name, consequence in by_name(review).items()}
    return {consequence.dataset: consequence.outcome for consequence in review.consequences}


def place(consequence):
    return consequence["file"], consequence["span"] and consequence["span"]["line"], consequence["columns"]


async def store_folder(hw, folder, files, namespace="default"):
    scripts = [Script(f"{folder}/{name}", sql, "postgres") for name, sql in files.items()]
    await import_sql(hw.writer, scripts, namespace)


async def review_folder(hw, base, head, namespace="default"):
    """`base` and `head` hold the SQL of each file."""
    sides = (
        [Definition(name, Script(name, sql, "postgres")) for name, sql in side.items()]
        for side in (base, head)
    )
    async with Reader(hw.writer.database, hw.writer.viewer, hw.writer.settings) as reader:
        return await reader.reviews.of_change(*sides, namespace)
