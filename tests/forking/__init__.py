"""Starting the command without waiting for its imports, which take far longer than most commands.

`parent.py` imports Headwater once, and forks a process for each command. The tests start `stand_in.py` as they
would start the command: it lends that process its streams, passes signals on, and ends with its exit code.
"""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

FRESH = [sys.executable, "-m", "headwater"]
"""The command in a new interpreter, as users start it."""

_HERE = Path(__file__).parent
_starting = threading.Lock()


def _read_at_start(env):
    """The variables that Python or a library may read before the command runs."""
    return {name: value for name, value in env.items() if not name.startswith(("HEADWATER_", "PYTEST_"))}


def command_line(env):
    """What starts the command with these variables: a fork if they differ only in Headwater's settings."""
    if sys.platform != "linux" or os.environ.get("HEADWATER_TEST_NO_FORKS"):
        return FRESH
    if _read_at_start(env) != _PARENT_ENV:
        return FRESH
    with _starting:
        return [sys.executable, "-I", "-S", str(_HERE / "stand_in.py"), _parent_address()]


@cache
def _parent_address():
    # Not pytest's folder, whose path can be too long for a socket.
    folder = tempfile.mkdtemp(prefix="headwater-forks-")
    address = f"{folder}/socket"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        parent = subprocess.Popen(
            [sys.executable, "-P", _HERE / "parent.py", str(listener.fileno())],
            # Pipes, as a command gets them: Python chooses its streams' behaviour when it starts.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=_PARENT_ENV,
            start_new_session=True,
        )
    atexit.register(shutil.rmtree, folder)
    atexit.register(parent.communicate)
    if parent.stdout.readline() != b"ready\n":
        raise RuntimeError(f"Headwater cannot be imported:\n{parent.stderr.read().decode()}")
    return address


_PARENT_ENV = _read_at_start(os.environ)
