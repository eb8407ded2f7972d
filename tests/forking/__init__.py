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
_PARENT_ENV = dict(os.environ)
# How the names of variables begin that Python or a library reads before the command runs.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_", "TZ", "COLUMNS", "TERM", "PROMETHEUS_")
_starting = threading.Lock()


def _can_fork(env):
    """Whether the parent started as a new interpreter with these variables would, except for added packages."""
    changed = {name for name, _ in env.items() ^ _PARENT_ENV.items()}
    if any(name.startswith(_READ_AT_START) for name in changed - {"PYTHONPATH"}):
        return False
    return _headwater_folders(env) == _headwater_folders(_PARENT_ENV)


def _headwater_folders(env):
    folders = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    return [folder for folder in folders if Path(folder, "headwater").exists()]


def command_line(env):
    """What starts the command with these variables."""
    if sys.platform != "linux" or os.environ.get("HEADWATER_TEST_NO_FORKS") or not _can_fork(env):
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
