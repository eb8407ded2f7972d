"""The rows behind a cell or a value, for `headwater rows` and `headwater explain --rows`."""

from datetime import datetime

from headwater.calls.asking import ask, ask_about_object
from headwater.calls.starts import full_name
from headwater.model.errors import NotFoundError, suggest
from headwater.model.syncs.tables import Cells, Json
from headwater.remote.calls import served
from headwater.writing.writer import Writer

_BEHIND = """
fragment Behind on RowProvenance {
  replay reason stored recomputed complete restricted
  steps { dataset { name } version { number } replay }
  inputs {
    dataset { name namespace } version { number } role held absent sql
    rows(first: $first) { totalCount nodes { line data } }
  }
}"""
_BY_KEY = """
query Rows($name: String!, $namespace: String, $key: JSON!, $column: String, $roots: Boolean!, $first: Int!) {
  dataset(name: $name, namespace: $namespace) { inputRows(key: $key, column: $column, roots: $roots) { ...Behind } }
}"""
_ROWS_NOW = """query Rows($type: String!, $key: String!, $name: String!, $roots: Boolean!, $first: Int!) {
  object(type: $type, key: $key) { lineage { ...Rows } }
}"""
_ROWS_THEN = """
query RowsAt($type: String!, $key: String!, $at: DateTime!, $name: String!, $roots: Boolean!, $first: Int!) {
  objectAt(type: $type, key: $key, at: $at) { lineage { ...Rows } }
}"""
_OF_PROPERTY = """fragment Rows on ObjectLineage {
  properties { name } property(name: $name) { inputRows(roots: $roots) { ...Behind } }
}"""


@served()
async def load_rows_of_cell(
    writer: Writer,
    dataset: str,
    namespace: str | None,
    key: Cells,
    column: str | None,
    roots: bool,
    first: int,
) -> Json:
    dataset, namespace = await full_name(writer, dataset, namespace)
    asked = {"name": dataset, "namespace": namespace, "key": key, "column": column}
    found = (await ask(writer, _BY_KEY + _BEHIND, **asked, roots=roots, first=first))["dataset"]
    if found is None:
        raise NotFoundError(f"There is no dataset {dataset!r}. Check its name and --namespace.")
    return found["inputRows"]


@served()
async def load_rows_of_value(
    writer: Writer, type_name: str, key: str, at: datetime | None, name: str, roots: bool, first: int
) -> Json:
    """Returns None if there is no such object, or was none at that time."""
    document = (_ROWS_THEN if at else _ROWS_NOW) + _OF_PROPERTY + _BEHIND
    variables = {"at": at and at.isoformat(), "name": name, "roots": roots, "first": first}
    found = await ask_about_object(writer, document, type_name, key, **variables)
    if found is None:
        return None
    if found["lineage"]["property"] is None:
        known = [explained["name"] for explained in found["lineage"]["properties"]]
        raise NotFoundError(
            f"{type_name} {key} has no value of {name!r} that you may see. {suggest(name, known)}"
        )
    return found["lineage"]["property"]["inputRows"]
