"""The connection pool, and the two ways to use it: a transaction that writes, and a snapshot that reads."""

import asyncio
import json
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from io import BytesIO
from typing import Any, Protocol, TypeAlias

import asyncpg
import orjson

from headwater.model.errors import HeadwaterError, UnavailableError
from headwater.settings import Settings
from headwater.store.embedded import EmbeddedPostgres
from headwater.store.migrate import migrate

Record: TypeAlias = asyncpg.Record

_LOST = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.CannotConnectNowError,
    asyncpg.AdminShutdownError,
    asyncpg.CrashShutdownError,
    asyncpg.TooManyConnectionsError,
)


class Sql(Protocol):
    """What a statement that only reads runs on."""

    async def fetch(self, statement: str, *arguments: object) -> list[Record]: ...


def dump_json(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        # orjson stops at 64-bit integers.
        return json.dumps(value, ensure_ascii=False).encode()


class Transaction:
    def __init__(self, database: "Database", connection: Any) -> None:
        self._database = database
        self._connection = connection

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        with self._statement():
            records: list[Record] = await self._connection.fetch(statement, *arguments)
        return records

    async def value(self, statement: str, *arguments: object) -> Any:
        """The first value of the first row, or None without one."""
        with self._statement():
            return await self._connection.fetchval(statement, *arguments)

    async def execute(self, statement: str, *arguments: object) -> int:
        """The number of rows that the statement changed."""
        with self._statement():
            count = (await self._connection.execute(statement, *arguments)).rpartition(" ")[2]
        return int(count) if count.isdigit() else 0

    async def copy(self, table: str, columns: Sequence[str], binary: AsyncIterable[bytes]) -> None:
        with self._statement():
            await self._connection.copy_to_table(table, columns=columns, source=binary, format="binary")

    async def copy_csv_in(self, table: str, rows: bytes) -> None:
        with self._statement():
            await self._connection.copy_to_table(table, source=BytesIO(rows), format="csv", header=True)

    async def copy_csv_out(self, query: str) -> bytes:
        rows = BytesIO()
        with self._statement():
            await self._connection.copy_from_query(query, output=rows, format="csv", header=True)
        return rows.getvalue()

    @asynccontextmanager
    async def savepoint(self) -> AsyncIterator[None]:
        """An exception undoes what was done inside, and leaves the transaction usable."""
        await self.execute("SAVEPOINT step")
        try:
            yield
        except Exception:
            await self.execute("ROLLBACK TO step; RELEASE step")
            raise
        await self.execute("RELEASE step")

    @contextmanager
    def _statement(self) -> Iterator[None]:
        self._database.statements += 1
        try:
            yield
        except (asyncpg.CharacterNotInRepertoireError, asyncpg.UntranslatableCharacterError):
            raise HeadwaterError("Text cannot hold a NUL character. Remove it.") from None
        except (*_LOST, asyncpg.InterfaceError) as error:
            if isinstance(error.__cause__, UnicodeError):
                raise HeadwaterError(
                    "Text cannot hold half of a surrogate pair. Send valid Unicode."
                ) from None
            if isinstance(error, asyncpg.PostgresError) or _is_closed(self._connection):
                raise UnavailableError(f"The database connection was lost ({error}). Try again.") from error
            raise


def _is_closed(connection: Any) -> bool:
    try:
        return bool(connection.is_closed())
    except asyncpg.InterfaceError:
        # The pool has already taken it back.
        return True


class Snapshot:
    """One consistent view for many statements, on a connection that is taken only when the first is run."""

    def __init__(self, database: "Database") -> None:
        self._database = database
        self._turn = asyncio.Lock()
        self._held = AsyncExitStack()
        self._transaction: Transaction | None = None
        self._closed = False

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        async with self._turn:
            if self._closed:
                raise UnavailableError("The request has ended.")
            if self._transaction is None:
                opening = self._database.transaction("ISOLATION LEVEL REPEATABLE READ READ ONLY")
                self._transaction = await self._held.enter_async_context(opening)
            return await self._transaction.fetch(statement, *arguments)

    async def close(self) -> None:
        self._closed = True
        async with self._turn:
            with suppress(UnavailableError):
                await self._held.aclose()


class Database:
    def __init__(
        self, pool: "asyncpg.Pool[Record]", url: str, schema: str, embedded: EmbeddedPostgres | None
    ) -> None:
        self.url = url
        self._pool = pool
        self._embedded = embedded
        # Set for each transaction, not each connection, so that a pooler may hand connections around.
        self._preamble = f'SET LOCAL search_path = "{schema}"; SET LOCAL jit = off'
        self.schema = f'"{schema}"'
        self.statements = 0
        """How many have been run, BEGIN and COMMIT included."""

    def snapshot(self) -> Snapshot:
        return Snapshot(self)

    async def fetch_alone(self, statement: str, *arguments: object) -> list[Record]:
        """In one round trip. With no transaction to set the search path, it must name `schema` itself."""
        connection = await self._acquire()
        try:
            return await Transaction(self, connection).fetch(statement, *arguments)
        finally:
            await self._pool.release(connection)

    @asynccontextmanager
    async def transaction(self, mode: str = "ISOLATION LEVEL READ COMMITTED") -> AsyncIterator[Transaction]:
        connection = await self._acquire()
        transaction = Transaction(self, connection)
        try:
            await transaction.execute(f"BEGIN {mode}; {self._preamble}")
            yield transaction
            await transaction.execute("COMMIT")
        except BaseException:
            await asyncio.shield(_roll_back(connection))
            raise
        finally:
            await self._pool.release(connection)

    async def _acquire(self) -> Any:
        try:
            try:
                return await self._pool.acquire()
            except _LOST:
                if self._embedded is None:
                    raise
                await asyncio.to_thread(self._embedded.ensure_running)
                return await self._pool.acquire()
        except _LOST as error:
            raise UnavailableError(f"The database cannot be reached ({error}). Try again.") from error


async def _roll_back(connection: Any) -> None:
    try:
        await connection.execute("ROLLBACK")
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
        if not _is_closed(connection):
            connection.terminate()


async def _prepare(connection: Any) -> None:
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",
        encoder=lambda value: b"\x01" + dump_json(value),
        decoder=lambda data: orjson.loads(data[1:]),
    )
    await connection.set_type_codec(
        "json", schema="pg_catalog", format="binary", encoder=dump_json, decoder=orjson.loads
    )


async def _keep(_connection: Any) -> None:
    """Nothing outlives a transaction, so a connection needs no reset."""


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """The configured database, or else the embedded one, migrated to this release."""
    async with AsyncExitStack() as stack:
        url, embedded = settings.database_url, None
        if url is None:
            embedded = EmbeddedPostgres(settings.home, settings.postgres_bin)
            url = await asyncio.to_thread(embedded.start)
            stack.callback(embedded.stop)
        try:
            pool = await asyncpg.create_pool(
                url, min_size=1, max_size=settings.pool_size, init=_prepare, reset=_keep, timeout=10
            )
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            # A malformed URL's error can quote a part of the password.
            cause = "the URL is malformed" if isinstance(error, ValueError) else str(error) or "timed out"
            raise UnavailableError(
                f"Cannot connect to PostgreSQL: {cause}. Check HEADWATER_DATABASE_URL "
                "(postgresql://user:password@host:5432/database), or unset it to use the embedded server."
            ) from None
        stack.callback(pool.terminate)
        async with pool.acquire() as connection:
            await migrate(connection, settings.database_schema)
        yield Database(pool, url, settings.database_schema, embedded)
        with suppress(TimeoutError):
            await asyncio.wait_for(pool.close(), 5)
