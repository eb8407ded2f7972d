"""nginx on loopback, with the configuration that the guide to deploying gives."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.certificates import self_signed
from tests.server.routes.guides import code_blocks

_BUFFERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def tls_proxy(upstream, folder, without=None):
    """Yields its HTTPS address. `without` is a line to leave out of the configuration."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs nginx: install it, on Debian with apt")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    self_signed(folder)
    (site,) = code_blocks("how-to/deploy.md", "nginx")
    changes = {
        "listen 443": f"listen {address}",
        "/etc/ssl/headwater": str(folder),
        "http://127.0.0.1:8000": upstream,
    }
    for documented, local in (changes | ({without: ""} if without else {})).items():
        assert documented in site
        site = site.replace(documented, local)
    buffers = "".join(f"{name}_temp_path {name};" for name in _BUFFERS)
    # One process, which stays this user and so can write in the folder.
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}}\nhttp {{ access_log off; {buffers}\n{site}}}"
    )
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while nginx.poll() is None and not psutil.Process(nginx.pid).net_connections():
                time.sleep(0.02)
            assert nginx.poll() is None, "nginx did not start"
            yield f"https://{address}"
        finally:
            nginx.terminate()
