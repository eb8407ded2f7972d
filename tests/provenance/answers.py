"""Asks the GraphQL API for the rows behind a value, and gathers every page of the answer."""

from dataclasses import dataclass

_CURSORS = """query ($dataset: String!, $first: Int!, $after: String) {
  dataset(name: $dataset, namespace: "default") { version { rows(first: $first, after: $after) {
    edges { cursor } pageInfo { hasNextPage } } } } }"""
_OF_ROW = """query ($dataset: String!, $row: String, $column: String, $roots: Boolean!, $first: Int!, $after: String) {
  dataset(name: $dataset, namespace: "default") { version { rows(first: 1, after: $row) { nodes {
    inputRows(column: $column, roots: $roots) { replay reason stored recomputed inputs {
      dataset { name } role absent sql
      rows(first: $first, after: $after) { totalCount nodes { index } pageInfo { hasNextPage endCursor } }
  } } } } } } }"""
_OF_KEY = """query ($dataset: String!, $namespace: String!, $key: JSON!, $column: String) {
  dataset(name: $dataset, namespace: $namespace) { inputRows(key: $key, column: $column) {
    replay reason inputs { dataset { name } role absent held sql } } } }"""


class Refused(Exception):
    """The API answered with an error."""


@dataclass(frozen=True)
class Question:
    dataset: str
    index: int
    column: str | None = None
    roots: bool = True


@dataclass(frozen=True)
class Input:
    dataset: str
    role: str
    absent: bool
    sql: str | None
    indexes: tuple = ()
    total: int = 0


@dataclass(frozen=True)
class Answer:
    replay: str
    detail: str
    inputs: tuple


async def row_cursors(hw, dataset):
    """For each row of the latest version, the `after` that makes it the first of a page."""
    cursors, more = [None], True
    while more:
        found = await hw.one(_CURSORS, dataset=dataset, first=_page_size(hw), after=cursors[-1])
        page = found["version"]["rows"]
        cursors += (edge["cursor"] for edge in page["edges"])
        more = page["pageInfo"]["hasNextPage"]
    return cursors[:-1]


async def ask(hw, question, cursor):
    """The answer for a stored row."""

    async def provenance(after):
        found = await _dataset(
            hw,
            _OF_ROW,
            dataset=question.dataset,
            row=cursor,
            column=question.column,
            roots=question.roots,
            first=_page_size(hw),
            after=after,
        )
        return found["version"]["rows"]["nodes"][0]["inputRows"]

    first, inputs = await provenance(None), []
    for place, listed in enumerate(first["inputs"]):
        pages = [listed["rows"]]
        while pages[-1]["pageInfo"]["hasNextPage"]:
            pages.append((await provenance(pages[-1]["pageInfo"]["endCursor"]))["inputs"][place]["rows"])
        indexes = tuple(row["index"] for page in pages for row in page["nodes"])
        inputs.append(_input(listed, indexes, pages[0]["totalCount"]))
    detail = f"{first['reason']} (stored {first['stored']}, recomputed {first['recomputed']})"
    return Answer(first["replay"], detail, tuple(inputs))


async def ask_by_key(hw, namespace, question, key):
    """The answer in a namespace that has the SQL and no rows."""
    variables = {"dataset": question.dataset, "namespace": namespace, "key": key, "column": question.column}
    found = (await _dataset(hw, _OF_KEY, **variables))["inputRows"]
    if any(listed["held"] for listed in found["inputs"]):
        raise Refused("An input without stored rows is said to be held.")
    return Answer(found["replay"], found["reason"], tuple(map(_input, found["inputs"])))


async def _dataset(hw, document, **variables):
    response = await hw.response(document, **variables)
    if "errors" in response:
        raise Refused(response["errors"][0]["message"])
    return response["data"]["dataset"]


def _input(listed, indexes=(), total=0):
    return Input(listed["dataset"]["name"], listed["role"], listed["absent"], listed["sql"], indexes, total)


def _page_size(hw):
    return hw.writer.settings.max_page_size
