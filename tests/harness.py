"""Headwater as tests drive it: in this process, and as the real command and server."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from headwater.api.engine.execution import Request, execute
from headwater.model.access.grants import viewer_in
from headwater.model.access.viewers import Principal, PrincipalType
from headwater.store.workspace import definitions
from headwater.writing.syncs.running import sync_source
from headwater.writing.workspace.applying import apply_definitions
from tests.forking import command_line

ORCHARD = Path(__file__).parent / "orchard"


class Headwater:
    """Real GraphQL and real use cases on a real database, without a process or a socket between."""

    def __init__(self, writer, folder):
        self.writer = writer
        self.folder = folder

    async def response(self, document, /, **variables):
        return await execute(self.writer, Request(document, variables))

    async def query(self, document, /, **variables):
        """The data of an operation that must succeed."""
        response = await self.response(document, **variables)
        assert "errors" not in response, response["errors"]
        return response["data"]

    async def one(self, document, /, **variables):
        """The value of its only root field."""
        (value,) = (await self.query(document, **variables)).values()
        return value

    async def error(self, document, /, **variables):
        """The first error of an operation that must fail."""
        return (await self.response(document, **variables))["errors"][0]

    async def statements(self, document, /, **variables):
        """How many SQL statements an operation takes."""
        before = self.writer.database.statements
        await self.query(document, **variables)
        return self.writer.database.statements - before

    async def as_member(self, name, kind=PrincipalType.SERVICE):
        """The same, for a principal with the grants of the groups that list it."""
        async with self.writer.database.transaction() as tx:
            viewer = viewer_in(Principal(kind, name), await definitions.groups_of(tx, name))
        return Headwater(replace(self.writer, viewer=viewer), self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def rewrite(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    async def apply(self, text=None, **options):
        """Apply headwater.yaml, written anew if there is a text. Every sync must commit."""
        path = self.folder / "headwater.yaml" if text is None else self.write("headwater.yaml", text)
        applied = await apply_definitions(self.writer, path, **options)
        for due in applied.due:
            synced = await sync_source(
                self.writer, due.spec.name, due.spec.namespace, source_digest=due.source_digest
            )
            assert synced.run.status == "COMMITTED", synced.run.error
        return applied

    async def plant_orchard(self):
        shutil.copytree(ORCHARD, self.folder, dirs_exist_ok=True)
        await self.apply()
        return self

    async def sync(self, dataset, rows, how="SNAPSHOT"):
        return await self.one(
            """mutation($dataset: String!, $rows: [JSON!]!, $how: SyncType!) {
              syncRows(dataset: $dataset, rows: $rows, type: $how) {
                status error rowCount skippedRows version { number rowCount } } }""",
            dataset=dataset,
            rows=rows,
            how=how,
        )

    async def import_sql(self, sql, origin="script", dialect="postgres"):
        return await self.one(
            """mutation($sql: String!, $origin: String!, $dialect: String) {
              importSql(sql: $sql, origin: $origin, dialect: $dialect) { problems { message } } }""",
            sql=sql,
            origin=origin,
            dialect=dialect,
        )


def column_names(column_set):
    """Of a selection `{ columns { name dataset { name } } }`."""
    return [f"{column['dataset']['name']}.{column['name']}" for column in column_set["columns"]]


class Command:
    """The `headwater` command in a process of its own."""

    def __init__(self, database_url, folder):
        self.folder = folder
        self.env = os.environ | {
            "HEADWATER_DATABASE_URL": database_url,
            "HEADWATER_HOME": str(folder / "home"),
        }

    def __call__(self, *arguments, code=0, stdin=None, **env):
        done = subprocess.run(
            [*command_line(self.env | env), *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=self.env | env,
            cwd=self.folder,
            timeout=180,
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    @contextmanager
    def serving(self, *arguments, command="serve", **env):
        """Yields the address of a server on a free port. It accepts requests at once, and answers when ready."""
        started = [*command_line(self.env | env), command, "--port", "0", *arguments]
        # In a session of its own, so that suspending its processes cannot send SIGHUP to the tests.
        with subprocess.Popen(
            started,
            stdout=subprocess.PIPE,
            text=True,
            env=self.env | env,
            cwd=self.folder,
            start_new_session=True,
        ) as server:
            try:
                address = next(
                    filter(None, (re.search(r"http://[^/\s]+", line) for line in server.stdout)), None
                )
                assert address, "the server ended without printing its address"
                yield address[0]
            finally:
                server.send_signal(signal.SIGINT)
                try:
                    server.wait(30)
                finally:
                    server.kill()
