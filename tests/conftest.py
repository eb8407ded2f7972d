"""A real PostgreSQL for the whole run, and an empty database for each test."""

import asyncio
import os
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import asyncpg
import pytest

from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.store.embedded import EmbeddedPostgres
from headwater.writing.writer import Writer

pytest.register_assert_rewrite("tests.harness")
from tests.harness import Command, Headwater  # noqa: E402
from tests.servers import connect, node, serve  # noqa: E402, F401


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """HEADWATER_DATABASE_URL, whose role must be able to create databases, or else an embedded server."""
    if url := os.environ.get("HEADWATER_DATABASE_URL"):
        yield url
        return
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        # The workers of one run share this folder, and with it one server.
        folder = folder.parent
    binaries = os.environ.get("HEADWATER_POSTGRES_BIN")
    with EmbeddedPostgres(folder / "home", Path(binaries) if binaries else None, durable=False) as postgres:
        yield postgres.url


@pytest.fixture
def database_url(postgres_url, request):
    """Empty, and for a test that uses `hw`, migrated already."""
    template = request.getfixturevalue("migrated_database") if "hw" in request.fixturenames else "template0"
    with new_database(postgres_url, template) as (_, url):
        yield url


@pytest.fixture(scope="session")
def migrated_database(postgres_url):
    async def migrate(url):
        async with open_database(Settings(database_url=url)):
            pass

    with new_database(postgres_url) as (name, url):
        _run(migrate(url))
        yield name


@contextmanager
def new_database(postgres_url, template="template0"):
    """Yields its name and URL."""
    name = f"test_{uuid.uuid4().hex}"
    _execute(postgres_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    yield name, re.sub(r"^([^:]+://[^/?]*)[^?]*", rf"\1/{name}", postgres_url)
    _execute(postgres_url, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.fixture
def settings(database_url, tmp_path):
    return Settings(database_url=database_url, home=tmp_path / "home")


@pytest.fixture
async def hw(settings, tmp_path):
    """An empty Headwater, as its owner."""
    async with open_database(settings) as database:
        yield Headwater(Writer(database, OWNER, settings), tmp_path)


@pytest.fixture
async def orchard(hw):
    """With the workspace in tests/orchard applied."""
    return await hw.plant_orchard()


@pytest.fixture
def headwater(database_url, tmp_path):
    """The command, on the same database as `hw`."""
    return Command(database_url, tmp_path)


def _execute(url, statement):
    async def execute():
        connection = await asyncpg.connect(url)
        try:
            await connection.execute(statement)
        finally:
            await connection.close()

    _run(execute())


def _run(coroutine):
    # In a thread, so that the test's own event loop is left alone.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, coroutine).result()
