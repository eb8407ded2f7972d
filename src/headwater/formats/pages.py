"""What a page of a JSON API says besides its records: that the request failed, or that more follow."""

from collections.abc import Iterator
from typing import NamedTuple

from headwater.formats.tables.columns import fold
from headwater.model.errors import DataError
from headwater.model.syncs.tables import Json
from headwater.model.workspace.definitions import PagingSpec

# Names are compared folded: without case and underscores.
_WRAPPERS = {"links", "meta", "paging", "pagination", "pageinfo", "responsemetadata", "next", "info", "d"}
_NEXT = {
    *("next", "nexturl", "nextlink", "nextpage", "nextpageurl", "nextrecordsurl", "@odata.nextlink"),
    *("nextcursor", "nexttoken", "nextpagetoken", "nextoffset", "continuationtoken"),
}
_TOTAL_PAGES = {"totalpages", "pagecount", "lastpage"}
_TOTAL_ROWS = {"totalcount", "totalresults", "totalrecords", "totalitems", "totalsize"}
_MORE = {"hasmore", "hasnext", "hasnextpage", "more"}


def reports_failure(page: dict[str, Json], records: str | None) -> bool:
    """Whether a page's body says that the request failed, as many APIs do with status 200.

    The key `records` is left out of the check, since the records may themselves be called errors.
    """
    fields = {fold(key): value for key, value in page.items() if key != records}
    return (
        any(fields.get(key) not in (None, False, "", "0", [], {}) for key in ("error", "errors", "errorcode"))
        or any(fields.get(key) is False for key in ("ok", "success"))
        or str(fields.get("status")).lower() in ("error", "fail", "failed", "failure")
    )


class Progress(NamedTuple):
    """How much of a paged API has been read so far."""

    pages: int
    rows: int
    last_rows: int
    """The number of rows on the page that was read last."""
    start: int
    """The number or offset of the first page."""


def next_page(page: Json, paging: PagingSpec | None, read: Progress) -> str | None:
    """Return the next page's address, or the value for `paging.parameter`. Return None after the last page.

    A page that says that more follow, with no way to reach them, is an error: a part would pass for the whole.
    """
    hints = list(_hints(page, ""))
    flags = [value for name, _, value in hints if name in _MORE and isinstance(value, bool)]
    if paging and paging.more:
        flags = [_value_at(page, paging.more)]
        if not isinstance(flags[0], bool):
            raise DataError(f"The JSON has no true or false at {paging.more!r}. Correct `paging: {{more}}`.")
    if flags and not any(flags):
        return None
    if paging and paging.next is None:
        return str(read.start + (read.rows if paging.offset else read.pages)) if read.last_rows else None
    if (
        paging
        and paging.next
        and (value := _value_at(page, paging.next)) not in (None, "")
        and value is not False
    ):
        if isinstance(value, dict | list | bool) or not (paging.parameter or _is_address(value)):
            raise DataError(
                f"The JSON has no address at {paging.next!r}. Correct `paging: {{next}}`, or if a cursor "
                "stands there, name the query parameter that takes it in `paging: {parameter}`."
            )
        return str(value)
    leads = [(path, value) for name, path, value in hints if name in _NEXT and value]
    if paging is None:
        for _, value in leads:
            link = value.get("href", value.get("link")) if isinstance(value, dict) else value
            if _is_address(link):
                return str(link)
    if read.pages == 1:
        counts_read = dict.fromkeys(_TOTAL_PAGES, 1) | dict.fromkeys(_TOTAL_ROWS, read.rows)
        leads += [
            (path, total)
            for name, path, total in hints
            if name in counts_read and isinstance(total, int) and total > counts_read[name]
        ]
    if flags or leads:
        raise DataError(
            "The answer says that more pages follow. Say how to reach them in the dataset's "
            "`paging: {next: ..., parameter: ...}`.",
            cell=leads[0][0] if leads else None,
        )
    return None


def _is_address(value: Json) -> bool:
    return isinstance(value, str) and (value.startswith(("http://", "https://", "/")) or "?" in value)


def _hints(value: Json, path: str) -> Iterator[tuple[str, str, Json]]:
    """Yield the folded name, dotted path and value of each member in the places where APIs put their paging."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield fold(key), path + key, item
            if fold(key) in _WRAPPERS:
                yield from _hints(item, f"{path}{key}.")


def _value_at(value: Json, path: str) -> Json:
    """Return the value at a dotted path, or None. A key may itself hold dots, and `-1` is an array's last item."""
    if isinstance(value, list):
        value = {"0": value[0], "-1": value[-1]} if value else {}
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    return next(
        (_value_at(value[key], path[len(key) + 1 :]) for key in value if path.startswith(f"{key}.")), None
    )
