"""Stands for a command that `parent.py` forks. Usage: stand_in.py SOCKET ARGUMENT..."""

import marshal
import os
import signal
import socket
import sys

with socket.socket(socket.AF_UNIX) as parent, parent.makefile("rb") as answers:
    parent.connect(sys.argv[1])
    socket.send_fds(parent, [b"\0"], [0, 1, 2])
    request = marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd()))  # noqa: PTH109
    parent.sendall(len(request).to_bytes(4) + request)
    for passed_on in (signal.SIGINT, signal.SIGTERM):
        signal.signal(passed_on, lambda number, _: parent.send(bytes([number])))
    code = int(answers.readline())
if code < 0:
    if -code != signal.SIGKILL:
        signal.signal(-code, signal.SIG_DFL)
    signal.raise_signal(-code)
sys.exit(code)
