"""Running statements on one connection."""

import json
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeAlias

import asyncpg
import orjson

from headwater.model.errors import HeadwaterError, UnavailableError
from headwater.store.db.attempts import LockTakenError

if TYPE_CHECKING:
    from headwater.store.db.database import Database

Record: TypeAlias = asyncpg.Record
Pool: TypeAlias = "asyncpg.Pool[Record]"

_UNDO = "ROLLBACK TO step; RELEASE step"

LOST = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.CannotConnectNowError,
    asyncpg.AdminShutdownError,
    asyncpg.CrashShutdownError,
    asyncpg.TooManyConnectionsError,
    # How a replica ends a read that holds up its replay.
    asyncpg.SerializationError,
)


class Sql(Protocol):
    """Anything that can run a statement that only reads: a Transaction or a Snapshot."""

    async def fetch(self, statement: str, *arguments: object) -> list[Record]: ...


def dump_json(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        # orjson stops at 64-bit integers.
        return json.dumps(value, ensure_ascii=False).encode()


@dataclass(slots=True)
class Savepoint:
    keep: bool


class Transaction:
    """Runs statements on one connection, counts them, and turns the driver's errors into Headwater's."""

    def __init__(self, database: "Database", connection: Any) -> None:
        self._database = database
        self._connection = connection
        self._statement = _Statement(database, connection)

    async def wait_for_locks(self, *, patiently: bool) -> None:
        """Set whether later statements wait long for a lock, or give up soon so that the write starts again.

        Waiting suits a transaction that has done much work.
        """
        await self.execute(self._database.lock_timeout(patiently=patiently))

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        with self._statement:
            records: list[Record] = await self._connection.fetch(statement, *arguments)
        return records

    async def value(self, statement: str, *arguments: object) -> Any:
        """The first value of the first row, or None without one."""
        with self._statement:
            return await self._connection.fetchval(statement, *arguments)

    async def execute(self, statement: str, *arguments: object) -> int:
        """Run a statement, and return the number of rows that it changed."""
        with self._statement:
            count = (await self._connection.execute(statement, *arguments)).rpartition(" ")[2]
        return int(count) if count.isdigit() else 0

    async def copy(self, table: str, columns: Sequence[str], binary: AsyncIterable[bytes]) -> None:
        with self._statement:
            await self._connection.copy_to_table(table, columns=columns, source=binary, format="binary")

    async def copy_csv_in(self, table: str, rows: bytes) -> None:
        with self._statement:
            await self._connection.copy_to_table(table, source=BytesIO(rows), format="csv", header=True)

    async def copy_csv_out(self, query: str) -> bytes:
        rows = BytesIO()
        with self._statement:
            await self._connection.copy_from_query(query, output=rows, format="csv", header=True)
        return rows.getvalue()

    async def copy_text_in(self, table: str, columns: Sequence[str], file: IO[bytes]) -> None:
        with self._statement:
            await self._connection.copy_to_table(table, columns=columns, source=file)

    async def copy_text_out(self, table: str, columns: Sequence[str], file: IO[bytes]) -> None:
        with self._statement:
            await self._connection.copy_from_table(table, columns=columns, output=file)

    @asynccontextmanager
    async def savepoint(self, *, keep: bool = True) -> AsyncIterator[Savepoint]:
        """Open a savepoint. What is done inside is undone, with its locks, on an exception or without `keep`."""
        point = Savepoint(keep)
        await self.execute("SAVEPOINT step")
        try:
            yield point
        except Exception:
            await self.execute(_UNDO)
            raise
        await self.execute("RELEASE step" if point.keep else _UNDO)


class _Statement:
    """Counts the statement that runs inside it, and words the errors that a user can act on."""

    def __init__(self, database: "Database", connection: Any) -> None:
        self._database = database
        self._connection = connection

    def __enter__(self) -> None:
        self._database.statements += 1

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            return
        if isinstance(error, asyncpg.CharacterNotInRepertoireError | asyncpg.UntranslatableCharacterError):
            raise HeadwaterError("Text cannot hold a NUL character. Remove it.") from None
        if isinstance(error, asyncpg.LockNotAvailableError):
            raise LockTakenError from None
        if isinstance(error, asyncpg.DiskFullError):
            raise self._database.note_full_disk() from error
        if isinstance(error, asyncpg.InternalClientError):
            # What asyncpg raises after a server that is going down has sent a final error on an idle connection.
            if not _is_closed(self._connection):
                self._connection.terminate()
            raise self._lost("The database connection was lost. Try again.") from error
        if isinstance(error, (*LOST, asyncpg.InterfaceError)):
            if isinstance(error.__cause__, UnicodeError):
                raise HeadwaterError(
                    "Text cannot hold half of a surrogate pair. Send valid Unicode."
                ) from None
            if isinstance(error, asyncpg.PostgresError) or _is_closed(self._connection):
                raise self._lost(f"The database connection was lost ({error}). Try again.") from error

    def _lost(self, message: str) -> UnavailableError:
        self._database.check_embedded_disk()
        return UnavailableError(message)


def _is_closed(connection: Any) -> bool:
    try:
        return bool(connection.is_closed())
    except asyncpg.InterfaceError:
        # The pool has already taken it back.
        return True


async def end_quietly(connection: Any, how: str) -> None:
    """End a transaction with `how`, which is COMMIT or ROLLBACK. If that fails, close the connection."""
    try:
        await connection.execute(how)
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError):
        if not _is_closed(connection):
            connection.terminate()
