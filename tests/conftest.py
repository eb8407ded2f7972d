"""A real PostgreSQL for the whole run, and an empty database for each test."""

import asyncio
import os
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asyncpg
import pytest

from headwater.store.embedded import EmbeddedPostgres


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
def database_url(postgres_url):
    name = f"test_{uuid.uuid4().hex}"
    _execute(postgres_url, f"CREATE DATABASE {name} TEMPLATE template0")
    yield re.sub(r"^([^:]+://[^/?]*)[^?]*", rf"\1/{name}", postgres_url)
    _execute(postgres_url, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def _execute(url, statement):
    async def execute():
        connection = await asyncpg.connect(url)
        try:
            await connection.execute(statement)
        finally:
            await connection.close()

    # In a thread, so that the test's own event loop is left alone.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, execute()).result()
