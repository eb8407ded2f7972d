"""The connection pool, and the two ways to use it: a transaction that writes, and a snapshot that reads."""

import asyncio
import json
from collections.abc import AsyncIterable, AsyncIterator, Coroutine, Hashable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any, Protocol, TypeAlias

import asyncpg
import orjson

from headwater.model.errors import HeadwaterError, UnavailableError
from headwater.settings import Settings
from headwater.store.embedded import EmbeddedPostgres
from headwater.store.migrate import migrate
from headwater.store.replicas import Replicas
from headwater.store.sharing import Sharing

Record: TypeAlias = asyncpg.Record
Pool: TypeAlias = "asyncpg.Pool[Record]"

_READ_ONLY = "ISOLATION LEVEL REPEATABLE READ READ ONLY"
_UNDO = "ROLLBACK TO step; RELEASE step"

_LOST = (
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
    """What a statement that only reads runs on."""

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
    def __init__(self, database: "Database", connection: Any) -> None:
        self._connection = connection
        self._statement = _Statement(database, connection)

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        with self._statement:
            records: list[Record] = await self._connection.fetch(statement, *arguments)
        return records

    async def value(self, statement: str, *arguments: object) -> Any:
        """The first value of the first row, or None without one."""
        with self._statement:
            return await self._connection.fetchval(statement, *arguments)

    async def execute(self, statement: str, *arguments: object) -> int:
        """The number of rows that the statement changed."""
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
        """What is done inside is undone, with its locks, on an exception or without `keep`."""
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
        if isinstance(error, asyncpg.InternalClientError):
            # What asyncpg raises once a dying server has said its last word on an idle connection.
            if not _is_closed(self._connection):
                self._connection.terminate()
            raise UnavailableError("The database connection was lost. Try again.") from error
        if isinstance(error, (*_LOST, asyncpg.InterfaceError)):
            if isinstance(error.__cause__, UnicodeError):
                raise HeadwaterError(
                    "Text cannot hold half of a surrogate pair. Send valid Unicode."
                ) from None
            if isinstance(error, asyncpg.PostgresError) or _is_closed(self._connection):
                raise UnavailableError(f"The database connection was lost ({error}). Try again.") from error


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
        self._held: tuple[Pool, Any] | None = None
        self._transaction: Transaction | None = None
        self._closed = False
        self._ending: asyncio.Task[None] | None = None

    async def begin_if(self, condition: str) -> bool:
        """Begin at once. `condition` is a SELECT without parameters, and shares the round trip of BEGIN."""
        return await self._begin(condition) > 0

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        async with self._turn:
            if self._closed:
                raise UnavailableError("The request has ended.")
            if self._transaction is None:
                await self._begin()
            assert self._transaction
            return await self._transaction.fetch(statement, *arguments)

    async def close(self) -> None:
        self.release()
        if self._ending:
            await asyncio.shield(self._ending)

    def release(self) -> None:
        """Close it without waiting. No answer depends on how a read ends."""
        if not self._closed and (self._held or self._turn.locked()):
            self._database.statements += 1
            self._ending = self._database.tidy(self._end())
        self._closed = True

    async def _begin(self, then: str = "") -> int:
        self._held = await self._database.connection_for_reading()
        self._transaction = Transaction(self._database, self._held[1])
        try:
            return await self._transaction.execute(self._database.begin(_READ_ONLY) + then)
        except BaseException:
            self.release()
            raise

    async def _end(self) -> None:
        async with self._turn:
            if self._held:
                pool, connection = self._held
                try:
                    await _end(connection, "COMMIT")
                finally:
                    await pool.release(connection)


class Database:
    def __init__(
        self,
        pool: Pool,
        url: str,
        settings: Settings,
        embedded: EmbeddedPostgres | None,
        replicas: Sequence[Pool],
    ) -> None:
        self.url = url
        self._pool = pool
        self._embedded = embedded
        self._pooler = settings.pooler
        self._replicas = Replicas(replicas, settings.replica_wait_seconds)
        self.schema = f'"{settings.database_schema}"'
        self._sharing = Sharing()
        self._tidying: set[asyncio.Task[None]] = set()
        self.statements = 0
        """How many have been run, BEGIN and COMMIT included."""

    def snapshot(self) -> Snapshot:
        return Snapshot(self)

    def begin(self, mode: str) -> str:
        # Settings last for a transaction, not a connection, so that a pooler may hand connections around.
        return f"BEGIN {mode}; SET LOCAL search_path = {self.schema}; SET LOCAL jit = off;"

    def tidy(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run it in the background, and before the database closes."""
        task = asyncio.create_task(work)
        self._tidying.add(task)
        task.add_done_callback(self._tidying.discard)
        return task

    async def tidied(self) -> None:
        await asyncio.gather(*self._tidying, return_exceptions=True)

    async def fetch_alone(self, statement: str, *arguments: object) -> list[Record]:
        """In one round trip. With no transaction to set the search path, it must name `schema` itself."""
        connection = await self._acquire()
        try:
            return await self._ask(connection, statement, *arguments)
        finally:
            await self._pool.release(connection)

    async def fetch_shared(self, statement: str, *arguments: Hashable) -> list[Record]:
        """As `fetch_alone`, for what every request asks: those that wait for it together share one statement."""
        return await self._sharing.ask(
            (statement, arguments), lambda: self.fetch_alone(statement, *arguments)
        )

    @asynccontextmanager
    async def transaction(
        self, mode: str = "ISOLATION LEVEL READ COMMITTED", first: str = ""
    ) -> AsyncIterator[Transaction]:
        """`first` is statements without parameters, which share the round trip of BEGIN."""
        connection = await self._acquire()
        try:
            async with self._begun(connection, mode, first) as transaction:
                yield transaction
        finally:
            await self._pool.release(connection)

    async def connection_for_reading(self) -> tuple[Pool, Any]:
        """One that sees all that has been committed: to a replica that has caught up, or else to the primary."""
        if pool := self._replicas.next():
            position = (await self.fetch_shared("SELECT pg_current_wal_flush_lsn()"))[0][0]
            if connection := await self._replicas.caught_up(pool, position, self._ask):
                return pool, connection
        return self._pool, await self._acquire()

    @asynccontextmanager
    async def _begun(self, connection: Any, mode: str, first: str = "") -> AsyncIterator[Transaction]:
        transaction = Transaction(self, connection)
        try:
            await transaction.execute(self.begin(mode) + first)
            yield transaction
            await transaction.execute("COMMIT")
        except BaseException:
            await asyncio.shield(_end(connection, "ROLLBACK"))
            raise

    async def _ask(self, connection: Any, statement: str, *arguments: object) -> list[Record]:
        if not self._pooler:
            return await Transaction(self, connection).fetch(statement, *arguments)
        # Preparing and running are two exchanges, which only a transaction keeps on one server connection.
        async with self._begun(connection, "") as transaction:
            return await transaction.fetch(statement, *arguments)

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


async def _end(connection: Any, how: str) -> None:
    try:
        await connection.execute(how)
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError):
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


def _pool(url: str, settings: Settings, least: int) -> Pool:
    return asyncpg.create_pool(
        url,
        min_size=least,
        max_size=settings.pool_size,
        init=_prepare,
        reset=_keep,
        timeout=10,
        statement_cache_size=0 if settings.pooler else 500,
        max_cached_statement_lifetime=0,
    )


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
            pool = await _pool(url, settings, least=1)
            # Replicas connect on first use, so that one that is down does not keep a server from starting.
            replicas = [await _pool(each, settings, least=0) for each in settings.replica_urls]
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            # A malformed URL's error can quote a part of the password.
            cause = "the URL is malformed" if isinstance(error, ValueError) else str(error) or "timed out"
            raise UnavailableError(
                f"Cannot connect to PostgreSQL: {cause}. Check HEADWATER_DATABASE_URL "
                "(postgresql://user:password@host:5432/database), or unset it to use the embedded server."
            ) from None
        for each in (pool, *replicas):
            stack.callback(each.terminate)
        async with pool.acquire() as connection:
            await migrate(connection, settings.database_schema)
        database = Database(pool, url, settings, embedded, replicas)
        yield database
        with suppress(TimeoutError):
            async with asyncio.timeout(5):
                await database.tidied()
                await pool.close()
