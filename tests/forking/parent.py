"""Imports Headwater, then forks a command for each connection until its input closes. Usage: parent.py DESCRIPTOR"""

import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module

# Not `headwater.cli`, whose consoles look at the streams when it is imported.
_IMPORTED = (
    "headwater.api.engine.execution",
    "headwater.public.opening",
    "headwater.server.app",
    "headwater.server.serving",
    "rich.progress",
    "rich.table",
    "typer",
)


def load():
    gc.disable()
    for module in _IMPORTED:
        import_module(module)
    import_module("headwater.api.schema").build_schema()
    gc.freeze()
    gc.enable()


def accept(listener):
    """Return a connection, each time in a new process."""
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            return connection
        connection.close()
        reap()
    reap()
    os._exit(0)


def reap():
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def become_command(stand_in):
    """Return in a new process, which has the stand-in's streams, arguments, variables and folder."""
    _, streams, _, _ = socket.recv_fds(stand_in, 1, 3)
    length = int.from_bytes(stand_in.recv(4, socket.MSG_WAITALL))
    sys.argv[1:], env, folder = marshal.loads(stand_in.recv(length, socket.MSG_WAITALL))
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    if command := os.fork():
        threading.Thread(target=pass_signals_on, args=(stand_in, command)).start()
        try:
            stand_in.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
        finally:
            os._exit(0)
    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    # As `python -m` does.
    packages = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:] = dict.fromkeys([folder, *packages, *sys.path])


def pass_signals_on(stand_in, command):
    with suppress(OSError):
        while number := stand_in.recv(1):
            os.kill(command, number[0])
    # A stand-in that is killed takes its command with it.
    with suppress(ProcessLookupError):
        os.kill(command, signal.SIGKILL)


if __name__ == "__main__":
    load()
    print("ready", flush=True)
    with socket.socket(fileno=int(sys.argv[1])) as listener:
        connection = accept(listener)
    with connection:
        become_command(connection)
    runpy.run_module("headwater", run_name="__main__", alter_sys=True)
