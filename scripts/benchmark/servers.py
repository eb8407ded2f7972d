"""Starting and stopping the servers under test."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).parent


def start(stack: ExitStack, command: Sequence[str], env: Mapping[str, str], cwd: Path = HERE.parent) -> int:
    """Start a server, and return its port once it listens. `PORT` in the command stands for a free one."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
    arguments = [str(port) if word == "PORT" else word for word in command]
    # A session of its own, as under a supervisor, since Linux shares processor time among sessions first.
    process = subprocess.Popen(
        arguments, env=os.environ | env, cwd=cwd, stdout=subprocess.DEVNULL, start_new_session=True
    )
    stack.callback(process.wait)
    stack.callback(process.terminate)
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return port
        time.sleep(0.2)
    raise SystemExit(f"This did not start: {' '.join(arguments)}")


def headwater(stack: ExitStack, env: Mapping[str, str]) -> int:
    return start(stack, [sys.executable, "-m", "headwater", "serve", "--port", "PORT"], env)


def rival(stack: ExitStack, name: str, env: Mapping[str, str]) -> int:
    return start(stack, [sys.executable, "-m", "benchmark.rivals", name, "PORT"], env)


def postgraphile(stack: ExitStack, folder: Path, socket_folder: str, database: str) -> int:
    """Install PostGraphile from npm into `folder` and start it. The first Node on PATH must be 22 or later."""
    version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout
    if int(version[1:].split(".")[0]) < 22:
        raise SystemExit(
            f"PostGraphile 5 needs Node 22, and PATH has {version.strip()}. Put a newer one first."
        )
    folder.mkdir(exist_ok=True)
    if not (folder / "node_modules" / "postgraphile").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", folder, "postgraphile@5", "pg@8"], check=True
        )
    shutil.copy(HERE / "postgraphile.mjs", folder)
    env = {"NODE_ENV": "production", "GRAPHILE_ENV": "production"}
    return start(stack, ["node", "postgraphile.mjs", "PORT", socket_folder, database], env, folder)
