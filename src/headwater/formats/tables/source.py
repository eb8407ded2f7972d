"""The input that every table reader takes, and the limits on the size of batches and rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import TextIOWrapper
from typing import BinaryIO

from headwater.formats.text import find_encoding
from headwater.model.syncs.tables import Json, ReadOptions

BATCH_ROWS = 5000
BATCH_BYTES = 4 << 20
MAX_ROW_CHARACTERS = 16_000_000


@dataclass(slots=True)
class Chunk:
    """Consecutive rows of cells, with the line on which each starts."""

    rows: list[list[Json]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class TableFile:
    """An open file of rows, with the options for reading it."""

    content: BinaryIO
    """The file's bytes, unpacked if it was compressed."""
    name: str
    options: ReadOptions
    expected: Sequence[str]
    """The known column names, which the file's headings are matched to."""
    bytes_read: Callable[[], int]

    def find_encoding(self) -> str:
        fix = "Save it as UTF-8, or name its encoding in the dataset's `read: {encoding: ...}` or with --encoding."
        return find_encoding(self.content, self.name, self.options.encoding, fix)

    @contextmanager
    def text(self, encoding: str, newline: str | None = None) -> Iterator[TextIOWrapper]:
        """Open the content as text, from its start. The file stays open afterwards, since it is the caller's."""
        self.content.seek(0)
        wrapper = TextIOWrapper(self.content, encoding, newline=newline)
        try:
            yield wrapper
        finally:
            if not self.content.closed:
                wrapper.detach()
