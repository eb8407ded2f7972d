"""The connection pool, and the two ways to use it: a transaction that writes, and a snapshot that reads."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Hashable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from math import ceil
from time import monotonic
from typing import Any

import asyncpg
import orjson

from headwater.formats.postgres_urls import ConnectionSettingError, parse_url
from headwater.model.errors import DiskFullError, UnavailableError, disk_full
from headwater.postgres_client import connect
from headwater.settings import Settings
from headwater.store.db.attempts import BRIEF_WAIT_SECONDS, Attempts, LockTakenError, current_write
from headwater.store.db.disk import WRITE_PROBE, check_free_space
from headwater.store.db.metering import install_meter
from headwater.store.db.replicas import Replicas
from headwater.store.db.single_flight import SingleFlight
from headwater.store.db.snapshots import Snapshot as Snapshot
from headwater.store.db.transactions import LOST, Pool, end_quietly
from headwater.store.db.transactions import Record as Record
from headwater.store.db.transactions import Sql as Sql
from headwater.store.db.transactions import Transaction as Transaction
from headwater.store.db.transactions import dump_json as dump_json
from headwater.store.embedded import EmbeddedPostgres
from headwater.store.migrate import migrate, require_migrated

READ_ONLY = "ISOLATION LEVEL READ COMMITTED READ ONLY"
_LONGEST_LOCK_TIMEOUT = 2**31 - 1
# A write can fail for lack of room that a small probe still finds.
_DISK_FULL_SECONDS = 5


class Database:
    """The connection pools of one store.

    Writers get half of the pool at most, so the rest is always there for reads.
    """

    def __init__(
        self,
        pool: Pool,
        url: str,
        settings: Settings,
        embedded: EmbeddedPostgres | None,
        replicas: Sequence[Pool],
        writers: int | None = None,
    ) -> None:
        self.url = url
        self._pool = pool
        self._embedded = embedded
        self._pooler = settings.pooler
        self._replicas = Replicas(replicas, settings.replica_wait_seconds)
        self.schema = f'"{settings.database_schema}"'
        self._single_flight = SingleFlight()
        self._settings = settings
        self.attempts = Attempts(settings.lock_wait_seconds)
        writers = max(1, settings.pool_size // 2 if writers is None else writers)
        self._write_slots = asyncio.Semaphore(writers)
        self._load_slots = asyncio.Semaphore(ceil(writers / 2))
        self.disk_full_until = 0.0
        """Until when the disk counts as full, on the monotonic clock."""
        self._tidying: set[asyncio.Task[None]] = set()
        self.statements = 0
        """How many statements have been run, BEGIN and COMMIT included."""

    def snapshot(self) -> Snapshot:
        return Snapshot(self)

    def begin(self, mode: str) -> str:
        """The statements that begin a transaction in `mode`."""
        return f"BEGIN {mode}; {self.session()}"

    def session(self) -> str:
        """The statements that give a transaction its settings."""
        # Settings last for a transaction, not a connection, so that a pooler may hand connections around.
        return f"SET LOCAL search_path = {self.schema}; SET LOCAL jit = off;"

    def tidy(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run cleanup work in the background. Closing the database waits for it."""
        task = asyncio.create_task(work)
        self._tidying.add(task)
        task.add_done_callback(self._tidying.discard)
        return task

    async def tidied(self) -> None:
        """Wait for the work that was given to `tidy`."""
        await asyncio.gather(*self._tidying, return_exceptions=True)

    async def fetch_alone(self, statement: str, *arguments: object) -> list[Record]:
        """Run one statement outside a transaction, in one round trip.

        Nothing sets the search path, so the statement must name `schema` itself.
        """
        connection = await self._acquire()
        try:
            return await self._ask(connection, statement, *arguments)
        finally:
            await self._pool.release(connection)

    async def fetch_shared(self, statement: str, *arguments: Hashable) -> list[Record]:
        """Run a statement as `fetch_alone` does, but only once for callers that wait for it together.

        It is for statements that every request runs.
        """
        return await self._single_flight.ask(
            (statement, arguments), lambda: self.fetch_alone(statement, *arguments)
        )

    @asynccontextmanager
    async def transaction(
        self, mode: str = "ISOLATION LEVEL READ COMMITTED", first: str = ""
    ) -> AsyncIterator[Transaction]:
        """Open a transaction, which commits when the block ends without an error.

        `first` holds statements without parameters, which share the round trip of BEGIN.
        """
        writes = "READ ONLY" not in mode
        async with self._slot(self._write_slots) if writes else nullcontext():
            connection = await self._acquire()
            try:
                async with self._begun(connection, mode, f"{self.lock_timeout()}; {first}") as transaction:
                    yield transaction
            finally:
                await self._pool.release(connection)

    @asynccontextmanager
    async def bulk_transaction(self) -> AsyncIterator[Transaction]:
        """Open a transaction that may last long. These leave some of the writers' connections to short ones."""
        async with self._slot(self._load_slots), self.transaction() as transaction:
            yield transaction

    def lock_timeout(self, *, patiently: bool = False) -> str:
        """The statement that sets how long a transaction waits for a lock."""
        brief = current_write.get() is not None and not patiently
        seconds = BRIEF_WAIT_SECONDS if brief else self._seconds_left()
        return f"SET LOCAL lock_timeout = {max(1, min(ceil(seconds * 1000), _LONGEST_LOCK_TIMEOUT))}"

    async def check_writable(self) -> None:
        """Raises UnavailableError unless the primary answers and its disk takes a write."""
        if monotonic() < self.disk_full_until:
            raise disk_full()

        async def probe() -> None:
            async with self.transaction(READ_ONLY, WRITE_PROBE):
                pass

        # A role with a `temp_file_limit` cannot be probed.
        with suppress(asyncpg.ConfigurationLimitExceededError):
            await self._single_flight.ask(WRITE_PROBE, probe)

    def note_full_disk(self) -> DiskFullError:
        """Count the disk as full for a few seconds, and return the error to raise."""
        self.disk_full_until = monotonic() + _DISK_FULL_SECONDS
        return disk_full()

    def check_embedded_disk(self) -> None:
        """Raise DiskFullError if the embedded server's disk is nearly full. Call it when a connection has failed."""
        if self._settings.database_url is None:
            check_free_space(self._settings.home.expanduser())

    async def connection_for_reading(self) -> tuple[Pool, Any]:
        """Take a connection that sees all that has been committed, and return it with its pool.

        It leads to a replica that has caught up, or else to the primary.
        """
        if pool := self._replicas.next():
            position = (await self.fetch_shared("SELECT pg_current_wal_flush_lsn() AS lsn"))[0]["lsn"]
            if connection := await self._replicas.caught_up(pool, position, self._ask):
                return pool, connection
        return self._pool, await self._acquire()

    def _seconds_left(self) -> float:
        write = current_write.get()
        return write.seconds_left if write else self._settings.lock_wait_seconds

    @asynccontextmanager
    async def _slot(self, slots: asyncio.Semaphore) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(max(BRIEF_WAIT_SECONDS, self._seconds_left())):
                await slots.acquire()
        except TimeoutError:
            raise LockTakenError("the connections that writers may use (HEADWATER_POOL_SIZE)") from None
        try:
            yield
        finally:
            slots.release()

    @asynccontextmanager
    async def _begun(self, connection: Any, mode: str, first: str = "") -> AsyncIterator[Transaction]:
        transaction = Transaction(self, connection)
        try:
            await transaction.execute(self.begin(mode) + first)
            yield transaction
            await transaction.execute("COMMIT")
        except BaseException:
            await asyncio.shield(end_quietly(connection, "ROLLBACK"))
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
            except LOST:
                if self._embedded is None:
                    raise
                await asyncio.to_thread(self._embedded.ensure_running)
                return await self._pool.acquire()
        except asyncpg.DiskFullError as error:
            raise self.note_full_disk() from error
        except (OSError, asyncpg.PostgresError) as error:
            self.check_embedded_disk()
            raise UnavailableError(f"The database cannot be reached ({error}). Try again.") from error


async def _prepare(connection: Any) -> None:
    install_meter(connection)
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


async def _skip_reset(_connection: Any) -> None:
    """Do nothing: no state outlives a transaction, so a connection needs no reset."""


def _pool(url: str, settings: Settings, least: int) -> Pool:
    # A pool may connect only on first use, and a wrong parameter should show at the start.
    parse_url(url)
    return asyncpg.create_pool(
        url,
        connect=connect,
        min_size=least,
        # One for a writer, and one for reads.
        max_size=max(2, settings.pool_size),
        init=_prepare,
        reset=_skip_reset,
        timeout=10,
        statement_cache_size=0 if settings.pooler else 500,
        max_cached_statement_lifetime=0,
    )


@asynccontextmanager
async def open_database(settings: Settings, *, as_it_is: bool = False) -> AsyncIterator[Database]:
    """Open the configured database, or else the embedded one, and migrate it to this release.

    With `as_it_is`, one that would need a migration is refused instead.
    """
    async with AsyncExitStack() as stack:
        url, embedded = settings.database_url, None
        if url is None:
            embedded = EmbeddedPostgres(settings.home, settings.postgres_bin)
            url = await asyncio.to_thread(embedded.start)
            stack.callback(embedded.stop)
        try:
            pool = await _pool(url, settings, least=1)
            # Replicas connect on first use, so that one that is down does not keep a server from starting.
            replicas = [await _pool(replica, settings, least=0) for replica in settings.replica_urls]
        except asyncpg.DiskFullError:
            raise disk_full() from None
        except ConnectionSettingError as error:
            names = "HEADWATER_DATABASE_URL" + (" or HEADWATER_REPLICA_URLS" if settings.replica_urls else "")
            raise UnavailableError(f"Cannot connect to PostgreSQL by {names}. {error}") from None
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            # A malformed URL's error can quote a part of the password.
            cause = "the URL is malformed" if isinstance(error, ValueError) else str(error) or "timed out"
            raise UnavailableError(
                f"Cannot connect to PostgreSQL: {cause}. Check HEADWATER_DATABASE_URL "
                "(postgresql://user:password@host:5432/database), or unset it to use the embedded server."
            ) from None
        for opened in (pool, *replicas):
            stack.callback(opened.terminate)
        async with pool.acquire() as connection:
            await (require_migrated if as_it_is else migrate)(connection, settings.database_schema)
        database = Database(pool, url, settings, embedded, replicas)
        yield database
        await _close_gently(database, pool)


def for_reads(settings: Settings) -> Settings:
    """A copy of the settings whose pool has the share of the connections that `open_for_writes` leaves."""
    return settings.model_copy(update={"pool_size": ceil(settings.pool_size / 2)})


@asynccontextmanager
async def open_for_writes(settings: Settings, url: str) -> AsyncIterator[Database]:
    """Open a database with half of the connections. Another process has migrated it, and keeps it open."""
    size = settings.pool_size // 2
    pool = await _pool(url, settings.model_copy(update={"pool_size": size}), least=0)
    # One connection is for reading mutations' results, and for renewing the leases of syncs.
    database = Database(pool, url, settings, None, (), writers=size - 1)
    try:
        yield database
        await _close_gently(database, pool)
    finally:
        pool.terminate()


async def _close_gently(database: Database, pool: Pool) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(5):
            await database.tidied()
            await pool.close()
