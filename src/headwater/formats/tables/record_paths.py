"""Finding the array of records in a JSON document."""

from collections.abc import Iterator, Mapping
from itertools import islice

from headwater.model.errors import DataError
from headwater.model.syncs.tables import Json

MAX_SEARCH_DEPTH = 5
SET_RECORDS = "the dataset's `read: {records: ...}`"

_USUAL_KEYS = {"data", "items", "results", "records", "rows", "value", "features"}
# Arrays under these keys must not pass for a response's records when those are empty or missing.
_METADATA_KEYS = {"errors", "error", "warnings", "links", "_links", "included", "meta", "pagination"}


def records_at(document: Json, path: str | None) -> list[Json]:
    """Return the array at a dotted path. Without a path, return the document's one evident array of records."""
    if path is None:
        path = evident_path(document)
    found = _follow(document, normal_path(path))
    if found is None:
        raise no_array_at(path)
    return found


def evident_path(document: Json) -> str:
    """Return the path of the document's one evident array of records, or raise a DataError."""
    return "" if isinstance(document, list) else choose_path(dict(_arrays(document, "", 0)))


def normal_path(path: str) -> str:
    """Return the path with a dot after each key, so that keys which hold dots can be matched as prefixes."""
    path = path.removeprefix("$.").strip(".")
    return "" if path in ("", "$") else path + "."


def no_array_at(path: str) -> DataError:
    return DataError(f"The JSON has no array at {path!r}. Correct the dotted path in {SET_RECORDS}.")


def choose_path(arrays: Mapping[str, bool]) -> str:
    """Choose the path that evidently holds the records, or raise a DataError.

    `arrays` maps the path of each array of objects to whether it has any items.
    """
    paths = [path for path in arrays if _METADATA_KEYS.isdisjoint(path.split("."))]
    usual = [path for path in paths if path.rstrip(".").rpartition(".")[2].lower() in _USUAL_KEYS]
    for narrowed in (paths, usual, [path for path in paths if arrays[path]]):
        if len(narrowed) == 1:
            return narrowed[0]
    if not paths:
        raise DataError(
            f"The JSON has no array of records. Put the rows in one, name its path in {SET_RECORDS}, "
            "or set `read: {format: jsonl}` if the object is itself a row."
        )
    # Keys may be data, so they go in the error's `cell` and stay out of its message.
    raise DataError(
        f"The JSON has {len(paths)} arrays that could be the records. Name the path of one in {SET_RECORDS}.",
        cell=", ".join(ascii(path.rstrip("."))[1:-1] for path in islice(paths, 10)),
    )


def _arrays(value: Json, path: str, depth: int) -> Iterator[tuple[str, bool]]:
    """Yield the path of each array that could hold the records, and whether it has any items."""
    if isinstance(value, list) and (not value or isinstance(value[0], dict)):
        yield path, bool(value)
    elif isinstance(value, dict) and depth < MAX_SEARCH_DEPTH:
        for key, item in value.items():
            yield from _arrays(item, f"{path}{key}.", depth + 1)


def _follow(value: Json, path: str) -> list[Json] | None:
    if not path or not isinstance(value, dict | list):
        return value if isinstance(value, list) else None
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        step = f"{key}."
        if path.startswith(step) and (found := _follow(item, path.removeprefix(step))) is not None:
            return found
    return None
