"""Where in a JSON document the records are."""

from collections.abc import Iterator, Mapping
from itertools import islice

from headwater.model.errors import DataError
from headwater.model.syncs.tables import Json

MAX_SEARCH_DEPTH = 5
SET_RECORDS = "the dataset's `read: {records: ...}`"

_USUAL = {"data", "items", "results", "records", "rows", "value", "features"}
# An answer's side notes must not pass for its records when those are empty or missing.
_ASIDES = {"errors", "error", "warnings", "links", "_links", "included", "meta", "pagination"}


def records_at(document: Json, path: str | None) -> list[Json]:
    """The array at a dotted path, or without one the document's one evident array of records."""
    if path is None:
        path = evident_path(document)
    found = _follow(document, normal_path(path))
    if found is None:
        raise no_array_at(path)
    return found


def evident_path(document: Json) -> str:
    return "" if isinstance(document, list) else choose_path(dict(_arrays(document, "", 0)))


def normal_path(path: str) -> str:
    """The path with a dot after each key, so that keys which hold dots can be matched as prefixes."""
    path = path.removeprefix("$.").strip(".")
    return "" if path in ("", "$") else path + "."


def no_array_at(path: str) -> DataError:
    return DataError(f"The JSON has no array at {path!r}. Correct the dotted path in {SET_RECORDS}.")


def choose_path(arrays: Mapping[str, bool]) -> str:
    """The evident one among the paths of arrays of objects, given whether each has any."""
    paths = [path for path in arrays if _ASIDES.isdisjoint(path.split("."))]
    usual = [path for path in paths if path.rstrip(".").rpartition(".")[2].lower() in _USUAL]
    for narrowed in (paths, usual, [path for path in paths if arrays[path]]):
        if len(narrowed) == 1:
            return narrowed[0]
    if not paths:
        raise DataError(
            f"The JSON has no array of records. Put the rows in one, name its path in {SET_RECORDS}, "
            "or set `read: {format: jsonl}` if the object is itself a row."
        )
    # Keys may be data, so they travel as a cell does.
    raise DataError(
        f"The JSON has {len(paths)} arrays that could be the records. Name the path of one in {SET_RECORDS}.",
        cell=", ".join(ascii(path.rstrip("."))[1:-1] for path in islice(paths, 10)),
    )


def _arrays(value: Json, path: str, depth: int) -> Iterator[tuple[str, bool]]:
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
