"""A real server in the test's own event loop, and Node with the web project's packages."""

import asyncio
import os
import shutil
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

from headwater.server.app import create_app
from headwater.server.serving import address_of, listen

WEB = Path(__file__).parents[1] / "src" / "explorer"


@asynccontextmanager
async def _serving(settings):
    with listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(settings), log_config=None, lifespan="on"))
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield address_of(listener)
        finally:
            server.should_exit = True
            await running


@pytest.fixture
async def serve(settings):
    """Starts a server with these settings changed. It shares nothing with `hw` but the database."""
    async with AsyncExitStack() as stack:
        yield lambda **changes: stack.enter_async_context(_serving(settings.model_copy(update=changes)))


@pytest.fixture
async def connect(serve):
    """The same, but gives an HTTP client of it."""
    async with AsyncExitStack() as stack:

        async def client(**changes):
            opened = httpx.AsyncClient(base_url=await serve(**changes), timeout=60, trust_env=False)
            return await stack.enter_async_context(opened)

        yield client


@pytest.fixture
def node(tmp_path):
    """Runs Node in a folder that holds the scripts of src/explorer/tests and sees the installed packages."""
    program = shutil.which(
        "node", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    if not (program and (WEB / "node_modules" / "graphql-http").exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Node's packages are missing. Run scripts/setup dev."
        )
    (tmp_path / "node_modules").symlink_to(WEB / "node_modules")
    for script in (WEB / "tests").glob("*.mjs"):
        shutil.copy(script, tmp_path)

    async def run(*arguments, **env):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            program, *arguments, cwd=tmp_path, env=os.environ | env, stdout=pipe, stderr=pipe
        )
        try:
            out, errors = await asyncio.wait_for(process.communicate(), 180)
        finally:
            if process.returncode is None:
                process.kill()
        assert process.returncode == 0, (out + errors).decode()
        return out.decode()

    return run
