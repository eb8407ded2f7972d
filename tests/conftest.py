"""A real PostgreSQL for the whole run, and an empty database for each test."""

import asyncio
import gc
import os
import re
import shutil
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import asyncpg
import pytest

from headwater.model.access.viewers import OWNER
from headwater.settings import Settings
from headwater.store.db.database import open_database
from headwater.store.embedded import EmbeddedPostgres
from headwater.writing.writer import Writer

# Otherwise each process that a test starts would compile all of Headwater again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Otherwise the tests' commands would write to a developer's real server.
os.environ.pop("HEADWATER_URL", None)

pytest.register_assert_rewrite("tests.harness")
from tests.harness import ORCHARD, Command, Headwater  # noqa: E402
from tests.mariadb import mariadb, mariadb_port  # noqa: E402, F401
from tests.servers import connect, node, serve  # noqa: E402, F401


def pytest_collection_finish():
    # The modules and the collected tests stay to the end, and each full collection would walk them again.
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)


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
    """Empty. For a test that uses `hw` it is migrated already, and for one that uses `orchard` it holds that."""
    template = "template0"
    if "orchard" in request.fixturenames:
        template = request.getfixturevalue("orchard_template").database()
    elif "hw" in request.fixturenames:
        template = request.getfixturevalue("migrated_database")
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


class _OrchardTemplate:
    """A database with tests/orchard applied from `folder`, whose path it has stored."""

    def __init__(self, new_database, folder):
        self.folder = folder
        self._new_database = new_database
        self._name = self._hour = None

    def database(self):
        # Applied again each hour, so that the orchard's daily sync does not fall due because the template is old.
        if (hour := time.time() // 3600) != self._hour:
            name, url = self._new_database()
            _run(self._plant(Settings(database_url=url, home=self.folder / "home")))
            self._name, self._hour = name, hour
        return self._name

    async def _plant(self, settings):
        async with open_database(settings) as database:
            await Headwater(Writer(database, OWNER, settings), self.folder).plant_orchard()


@pytest.fixture(scope="session")
def orchard_template(postgres_url, migrated_database, tmp_path_factory):
    with ExitStack() as databases:
        yield _OrchardTemplate(
            lambda: databases.enter_context(new_database(postgres_url, migrated_database)),
            tmp_path_factory.mktemp("orchard") / "workspace",
        )


@pytest.fixture
def tmp_path(tmp_path, request):
    """For a test that uses `orchard`, a new folder at the template's path. It moves to pytest's place afterwards."""
    if "orchard" not in request.fixturenames:
        yield tmp_path
        return
    folder = request.getfixturevalue("orchard_template").folder
    shutil.copytree(ORCHARD, folder, dirs_exist_ok=True)
    yield folder
    folder.replace(tmp_path)


@contextmanager
def new_database(postgres_url, template="template0"):
    """Yields its name and URL."""
    name = f"test_{uuid.uuid4().hex}"
    # Copying files takes half the work, but needs checkpoints, which are cheap only without fsync.
    strategy = "WAL_LOG" if os.environ.get("HEADWATER_DATABASE_URL") else "FILE_COPY"
    _execute(postgres_url, f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY {strategy}")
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
def orchard(hw, orchard_template):
    """With the workspace in tests/orchard applied."""
    assert hw.folder == orchard_template.folder, "Name `orchard` among the test's arguments."
    return hw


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
