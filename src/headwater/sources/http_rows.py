"""Reading rows from an HTTP API, page after page."""

import hashlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from io import SEEK_END, BufferedReader
from tempfile import TemporaryFile
from typing import BinaryIO, cast

import httpx

from headwater.formats.pages import Progress, next_page, reports_failure
from headwater.formats.tables import batch_records, read_table, records_at
from headwater.formats.tables.record_paths import SET_RECORDS, evident_path
from headwater.formats.text import choose_encoding, find_encoding
from headwater.model.errors import DataError
from headwater.model.json_values import EXACT_JSON, excerpt
from headwater.model.syncs.tables import Batch, Json
from headwater.model.workspace.definitions import CredentialSpec, DatasetSpec, PagingSpec
from headwater.sources.files import in_thread
from headwater.sources.http_client import Client
from headwater.sources.link_header import next_link
from headwater.sources.protocol import RowRequest
from headwater.sources.secrets import Secrets

MAX_PARSED_BYTES = 64 << 20
"""The largest response that is parsed whole. A larger one is an export, not a page, and is streamed as a file is."""

# Servers often declare these charsets wrongly, so the encoding is detected from the bytes instead.
_IGNORED_CHARSETS = (None, "utf-8", "utf8", "utf-16", "us-ascii", "iso-8859-1", "windows-1252")


def http_source(request: RowRequest) -> AsyncIterator[Batch]:
    """The row source of datasets that have a `path`."""
    assert request.credential is not None, "definitions give every API a credential"
    return api_batches(request.credential, request.spec, request.columns, request.settings.max_source_pages)


async def api_batches(
    credential: CredentialSpec, dataset: DatasetSpec, expected: Sequence[str], max_pages: int
) -> AsyncIterator[Batch]:
    """Yield the rows of all the API's pages, in at least one batch.

    Each page is downloaded to a temporary file first, so a retry repeats no row.
    """
    try:
        first = _first_url(credential, dataset)
        async with (
            aclosing(Client(credential)) as client,
            aclosing(_batches(client, first, dataset, expected, max_pages)) as batches,
        ):
            async for batch in batches:
                yield batch
    except (httpx.InvalidURL, UnicodeError):
        raise DataError("An address of the source, or one that it sent, is malformed. Check `url`.") from None


def _first_url(credential: CredentialSpec, dataset: DatasetSpec) -> httpx.URL:
    base, _, shared = (credential.url or "").partition("?")
    path, _, own = (dataset.path or "").partition("?")
    address = f"{base.rstrip('/')}/{path.lstrip('/')}" if path.strip("/") else base
    query = "&".join(filter(None, (shared, own)))
    return httpx.URL(f"{address}?{query}" if query else address)


async def _batches(
    client: Client, first: httpx.URL, dataset: DatasetSpec, expected: Sequence[str], max_pages: int
) -> AsyncGenerator[Batch]:
    table = _Table(dataset, expected, client.secrets)
    url, visited = first, {first}
    with TemporaryFile() as file:
        while True:
            try:
                answered, response = await client.get(url, file)
                async for batch in in_thread(table.read(cast(BinaryIO, file), response)):
                    yield batch
                next_url = _next_url(first, answered, response, table, dataset.paging)
            except DataError as error:
                place = f"Page {len(visited)}: " if len(visited) > 1 else ""
                cell = error.cell and client.secrets.mask(error.cell)
                raise DataError(place + client.secrets.mask_json(str(error)), cell=cell) from None
            if next_url is None:
                return
            if next_url in visited:
                raise DataError(f"Page {len(visited)} leads back to an earlier page. Check `paging`.")
            if len(visited) == max_pages:
                raise DataError(
                    f"The source has more than {max_pages:,} pages. Ask for larger ones in `path`, "
                    "or raise HEADWATER_MAX_SOURCE_PAGES."
                )
            visited.add(url := next_url)


def _next_url(
    first: httpx.URL,
    answered: httpx.URL,
    response: httpx.Response,
    table: "_Table",
    paging: PagingSpec | None,
) -> httpx.URL | None:
    """Return the next page's address, from the Link header or the page's body, or None after the last page."""
    if paging is None and (linked := next_link(response.headers, answered)) is not None:
        return linked
    parameter = paging and paging.parameter
    given = first.params.get(parameter or "", "")
    start = int(given) if given.isdecimal() else 0 if paging and paging.offset else 1
    target = next_page(table.page, paging, Progress(table.pages, table.rows, table.last_rows, start))
    if target is None:
        return None
    return first.copy_set_param(parameter, target) if parameter else answered.join(target)


class _Table:
    """The table that an API's pages are joined into."""

    def __init__(self, dataset: DatasetSpec, expected: Sequence[str], secrets: Secrets) -> None:
        self._options, self._expected, self._secrets = dataset.read.options, expected, secrets
        self._columns: dict[str, None] = {}
        self._lines = self._size = 0
        self.pages = self.rows = self.last_rows = 0
        self._pages_by_number = bool(dataset.paging and dataset.paging.next is None)
        self._last_digest = b""
        self.page: Json = None
        """The last page, if it was JSON."""

    def read(self, file: BinaryIO, response: httpx.Response) -> Iterator[Batch]:
        if self._pages_by_number:
            self._refuse_repeat(file)
        self.pages, self.last_rows = self.pages + 1, 0
        size = file.seek(0, SEEK_END)
        options, charset = self._options, response.charset_encoding
        if options.encoding is None and (charset and charset.lower()) not in _IGNORED_CHARSETS:
            options = replace(options, encoding=charset)
        media = response.headers.get("Content-Type", "")
        if options.format is None and ("ndjson" in media or "jsonl" in media):
            options = replace(options, format="jsonl")
        self.page = _parse(file, options.encoding) if size <= MAX_PARSED_BYTES else None
        if isinstance(self.page, dict) and reports_failure(self.page, options.records):
            raise DataError(
                "The source answered with an error in place of records. Check `path` and the secret's rights.",
                cell=excerpt(self._secrets.mask_json(self.page, 1)),
            )
        expected = list(dict.fromkeys([*self._expected, *self._columns]))
        if self.page is None or (options.format or "").lower() in ("jsonl", "ndjson"):
            batches = self._text_batches(read_table(file, "The answer", options, expected))
        else:
            batches = batch_records(self._records(), expected)
        before = self._lines
        for batch in map(self._secrets.mask_rows, batches):
            self._columns.update(dict.fromkeys(batch.columns))
            self.rows += len(batch.rows)
            self.last_rows += len(batch.rows)
            lines = [before + line for line in batch.lines]
            self._lines = lines[-1] if lines else self._lines
            yield replace(batch, columns=tuple(self._columns), lines=lines, bytes_read=self._size + size)
        self._size += size

    def _refuse_repeat(self, file: BinaryIO) -> None:
        """Raise a DataError if the page equals the last: a source that ignores the page's number never ends."""
        file.seek(0)
        digest = hashlib.file_digest(cast("BufferedReader", file), "sha256").digest()
        if digest == self._last_digest:
            raise DataError("It equals the page before. Correct `paging: {parameter}`.")
        self._last_digest = digest

    def _records(self) -> list[Json]:
        if self._options.records is None:
            path = evident_path(self.page)
            if path and not records_at(self.page, path):
                raise DataError(
                    "The answer has no records, only an empty array that may be something else. If the "
                    f"source can be empty, name that array in {SET_RECORDS}.",
                    cell=excerpt(self._secrets.mask_json(self.page, 1)),
                )
            # Later pages must have their records in the same place.
            self._options = replace(self._options, records=path)
        return records_at(self.page, self._options.records)

    def _text_batches(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Pass on the batches of a response that is read as a file, unless it looks like a message.

        A line such as "Rate limit exceeded" reads as a header, and so does the first line of an apology.
        """
        first = next(batches)
        known = {*self._expected, *self._columns}
        if known.isdisjoint(first.columns) and (not first.rows or (known and len(first.columns) == 1)):
            raise DataError(
                "The answer is a message, or a table with neither rows nor known columns. Check `path`.",
                cell=excerpt(self._secrets.mask(", ".join(first.columns))),
            )
        yield first
        yield from batches


def _parse(file: BinaryIO, encoding: str | None) -> Json:
    """Parse the response as one JSON object or array.

    Returns None if it is neither. The file readers then take it, and report its faults.
    """
    file.seek(0)
    head = file.read(4096)
    start = head.decode(choose_encoding(head, encoding), "replace")
    if not start.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
        return None
    found = find_encoding(file, "The answer", encoding, "Name its encoding in `read: {encoding: ...}`.")
    file.seek(0)
    try:
        return EXACT_JSON.decode(file.read().decode(found).lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
