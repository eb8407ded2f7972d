"""Holding a source's rows in a temporary file, so that no transaction stays open while the source is slow."""

import asyncio
import pickle
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir

from headwater.model.errors import DataError, disk_full, is_disk_full
from headwater.model.syncs.tables import Batch
from headwater.sources.files import in_thread


@contextmanager
def _naming_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise disk_full(f"the temporary folder {gettempdir()} (TMPDIR)") from None
        raise


@asynccontextmanager
async def spooled(
    batches: AsyncIterator[Batch], on_rows: Callable[[int, int], None] | None = None
) -> AsyncIterator[Callable[[], AsyncIterator[Batch]]]:
    """Read a source to its end, and yield a function that gives its batches as often as it is called."""
    with _naming_full_disk(), TemporaryFile() as file:
        starts, rows = [], 0
        try:
            async for batch in batches:
                starts.append(file.tell())
                await asyncio.to_thread(pickle.dump, batch, file, pickle.HIGHEST_PROTOCOL)
                rows += len(batch.rows)
                if on_rows:
                    on_rows(rows, batch.bytes_read)
        finally:
            if close := getattr(batches, "aclose", None):
                await close()

        def replay() -> Iterator[Batch]:
            for start in starts:
                file.seek(start)
                yield pickle.load(file)

        yield lambda: in_thread(replay())


@asynccontextmanager
async def rereadable(path: Path) -> AsyncIterator[Path]:
    """Yield a path that can be read more than once: the file itself, or for a pipe a copy under the same name."""
    if path.is_file():
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        try:
            with _naming_full_disk():
                await asyncio.to_thread(_copy, path, copy)
        except OSError as error:
            raise DataError(f"Cannot read {path.name}: {error.strerror or error}. Check its path.") from None
        yield copy


def _copy(pipe: Path, copy: Path) -> None:
    with pipe.open("rb") as source, copy.open("wb") as target:
        copyfileobj(source, target)
