"""Finding the dataset or column that a command asks about."""

from collections.abc import Sequence

from headwater.calls.asking import ask, reader_of
from headwater.model.errors import NotFoundError, suggest
from headwater.model.syncs.tables import Json
from headwater.model.wording import listed, printable
from headwater.notices import notify
from headwater.writing.writer import Writer

_START = """
query Start($name: String!, $namespace: String, $column: String!, $whole: Boolean!) {
  dataset(name: $name, namespace: $namespace) {
    id kind namespace name
    column(name: $column) @skip(if: $whole) { id name }
    columns @skip(if: $whole) { name }
  }
}"""
_MEANT = """
query Meant($name: String!, $namespace: String) {
  dataset(name: $name, namespace: $namespace) { id }
  findDataset(name: $name, namespace: $namespace) { name namespace }
}"""
_SIMILAR = """
query Similar($name: String!) { search(text: $name, kinds: [DATASET], first: 1) { nodes { kind namespace name } } }"""


async def full_name(writer: Writer, name: str, namespace: str | None) -> tuple[str, str | None]:
    """The name and namespace of the only dataset whose name ends in `name`, unless one has exactly that name."""
    data = await ask(writer, _MEANT, name=name, namespace=namespace)
    if data["dataset"]:
        await tell_longer_names(writer, name, namespace)
    if data["dataset"] or not (meant := data["findDataset"]):
        return name, namespace
    among = "" if writer.viewer.sees_everything else ", the only such dataset that you may see"
    notify(printable(f"{name!r} is taken to mean {meant['name']}{among}."))
    return meant["name"], meant["namespace"]


async def tell_longer_names(writer: Writer, name: str, namespace: str | None) -> None:
    """Where a name is taken as it is, tell of the datasets that it could have been short for."""
    async with reader_of(writer) as reader:
        longer = [
            own.name for own in await reader.assets.datasets_ending_in(name, namespace) if own.name != name
        ]
    if longer:
        notify(
            printable(f"{name!r} is taken as a whole name. If you mean {listed(longer, 3)}, write that out.")
        )


async def find_start(
    writer: Writer, name: str, column: str | None, namespace: str | None
) -> tuple[Json, str]:
    """Look up a dataset or a column.

    Returns the dataset, with the column's name under `column`, and the id of the column, or else of the dataset.
    """
    name, namespace = await full_name(writer, name, namespace)
    data = await ask(
        writer, _START, name=name, namespace=namespace, column=column or "", whole=column is None
    )
    if (dataset := data["dataset"]) is None:
        similar = (await ask(writer, _SIMILAR, name=name))["search"]["nodes"]
        where = "" if namespace is None else f" in the namespace {namespace!r}"
        hint = (
            f"Did you mean {similar[0]['name']!r} in {similar[0]['namespace']!r}?"
            if similar
            else "Check its name."
        )
        raise NotFoundError(f"There is no dataset {name!r}{where}. {hint}")
    found, known = dataset.pop("column", None), dataset.pop("columns", ())
    if column is not None and found is None:
        names = [other["name"] for other in known]
        if (holder := struct_holding(column, names)) is None:
            raise NotFoundError(f"Dataset {name!r} has no column {column!r}. {suggest(column, names)}")
        note = f"Lineage does not tell a struct's fields apart, so this is the answer for all of {holder!r}."
        notify(printable(note))
        return await find_start(writer, name, holder, namespace)
    return dataset | {"column": found and found["name"]}, (found or dataset)["id"]


def struct_holding(field: str, columns: Sequence[str]) -> str | None:
    """Return the column that a dotted field lies in, unless that column's fields are columns of their own."""

    def lies_in(name: str, column: str) -> bool:
        return name.casefold().startswith(f"{column.casefold()}.")

    whole = (column for column in columns if not any(lies_in(other, column) for other in columns))
    return next((column for column in whole if lies_in(field, column)), None)
