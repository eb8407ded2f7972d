"""Runs one side of a project on PostgreSQL, which gives the truth."""

import json
import re
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import dataclass

import asyncpg

from tests.analysis.review.generated.projects import FUNCTION, MIGRATION, MODEL, TABLE

MOST_ROWS = 120


class UnusableError(Exception):
    """The side says nothing about a review: it is not SQL, its tables cannot be set up, or it takes too long."""


@dataclass(frozen=True)
class Result:
    """What became of a model or function."""

    error: asyncpg.PostgresError | None = None
    failed_inputs: frozenset = frozenset()
    types: dict | None = None
    """Of each column. None if it made no table."""
    rows: tuple = ()

    @property
    def ran(self):
        return self.error is None

    def cells(self, columns):
        return Counter(tuple(row[column] for column in columns) for row in self.rows)


def _statement(stage, name, text):
    is_query = stage == MODEL and not re.match(r"CREATE|INSERT", text, re.I)
    return f"CREATE TABLE {name} AS {text}" if is_query else text


class Database:
    def __init__(self, connection):
        self.connection = connection

    @asynccontextmanager
    async def scratch(self):
        """All that is made within the block is gone after it."""
        await self.connection.execute("BEGIN; SET LOCAL statement_timeout = '5s'; SET LOCAL jit = off")
        try:
            yield
        finally:
            await self.connection.execute("ROLLBACK")

    async def run(self, texts, rows):
        async with self.scratch():
            return await self.build(texts, rows)

    async def build(self, texts, rows):
        """The result of each model and function, by its name."""
        results = {}
        for (stage, name), text in texts.items():
            if stage in (TABLE, MIGRATION):
                await self._set_up(name, text, rows.get(name) if stage == TABLE else None)
            else:
                results[name] = await self._make(stage, name, text, results)
        return results

    async def refuses_migrations(self, base, head):
        """Whether a view of the base, were it still there, would stop one of the head's migrations."""
        migrations = [text for (stage, _), text in head.items() if stage == MIGRATION]
        if not migrations:
            return False
        async with self.scratch():
            for (stage, name), text in base.items():
                await self.connection.execute(_statement(stage, name, text))
            try:
                await self.connection.execute(";".join(migrations))
            except (asyncpg.DependentObjectsStillExistError, asyncpg.FeatureNotSupportedError):
                return True
        return False

    async def accepts(self, texts):
        """Whether the files run and give some rows. If not, they leave nothing behind."""
        await self.connection.execute("SAVEPOINT trying")
        try:
            (result,) = (await self.build(texts, {})).values()
            if result.ran and (result.types is None or 1 < len(result.rows) <= MOST_ROWS):
                return True
        except UnusableError:
            pass
        await self.connection.execute("ROLLBACK TO trying")
        return False

    async def _set_up(self, name, text, rows):
        try:
            await self.connection.execute(text)
            if rows:
                load = f"INSERT INTO {name} SELECT * FROM json_populate_recordset(NULL::{name}, $1)"
                await self.connection.execute(load, json.dumps(rows))
        except asyncpg.PostgresError as error:
            raise UnusableError from error

    async def _make(self, stage, name, text, earlier):
        # As tables, so that each model is computed once, and an error in its values is its own.
        text = re.sub(r"^CREATE VIEW", "CREATE TABLE", _statement(stage, name, text), flags=re.I)
        await self.connection.execute("SAVEPOINT making")
        try:
            await self.connection.execute(text)
        except asyncpg.QueryCanceledError as error:
            raise UnusableError from error
        except asyncpg.PostgresError as error:
            if str(error).startswith("syntax error"):
                raise UnusableError from error
            # The table of a failed INSERT goes too, so that its readers are blocked.
            await self.connection.execute(f"ROLLBACK TO making; DROP TABLE IF EXISTS {name}")
            failed = {other for other, result in earlier.items() if not result.ran}
            return Result(error, frozenset(failed.intersection(re.findall(r"\w+", text.lower()))))
        if stage == FUNCTION:
            return Result()
        statement = await self.connection.prepare(f"SELECT * FROM {name}")
        types = {column.name: column.type.name for column in statement.get_attributes()}
        return Result(types=types, rows=tuple(await statement.fetch()))
