"""Where the server listens: a socket in a private folder, or on Windows a loopback port with a password."""

import hashlib
import os
import secrets
import socket
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from headwater.model.errors import UnavailableError
from headwater.store.embedded.layout import Layout
from headwater.store.embedded.system_user import SystemUser

ROLE = "headwater"
_DATABASE = "postgres"
_PORT = 5432
_SOCKET = f".s.PGSQL.{_PORT}"
# The limit of macOS; Linux allows four bytes more.
_LONGEST_SOCKET_PATH = 103
_CANNOT_CONNECT_NOW = b"C57P03\0"


class SocketAddress:
    """A Unix socket without a password, in a folder that only the server's system user and root can enter."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folder = layout.folder / "socket"
        text = str(self._folder / _SOCKET)
        # Clients and the server both read a comma as the end of a host.
        if len(os.fsencode(text)) > _LONGEST_SOCKET_PATH or "," in text or not text.isprintable():
            # Not TMPDIR: every command must arrive at the same folder, whatever its environment.
            digest = hashlib.sha256(os.fsencode(layout.cluster_name + text)).hexdigest()[:16]
            self._folder = Path("/tmp") / f"headwater-{os.geteuid()}-{digest}"
        self.url = (
            f"postgresql://{ROLE}@/{_DATABASE}?host={quote(str(self._folder))}&port={_PORT}&sslmode=disable"
        )

    def prepare(self, account: SystemUser) -> None:
        """Make the socket's folder, and refuse one that belongs to somebody else."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        status = self._folder.lstat()
        in_home = self._folder.parent == self._layout.folder
        if not stat.S_ISDIR(status.st_mode) or not (in_home or status.st_uid in (os.geteuid(), account.uid)):
            raise UnavailableError(
                f"The database's socket belongs in {self._folder}, but that is not a folder of this user. "
                "Remove it, or set HEADWATER_HOME to a shorter path."
            )
        account.take(self._folder)

    def initdb_options(self) -> list[str]:
        return ["--auth-local=trust", "--auth-host=reject"]

    def settings(self, way: Path) -> dict[str, str]:
        """The server's settings for listening here. `way` is the server's own path to the layout's folder."""
        folder = way / self._folder.name if self._folder.parent == self._layout.folder else self._folder
        return {
            "listen_addresses": "",
            "port": str(_PORT),
            "unix_socket_directories": '"' + str(folder).replace('"', '""') + '"',
            "unix_socket_permissions": "0700",
        }

    def exists(self) -> bool:
        return (self._folder / _SOCKET).exists()

    def answers(self) -> bool:
        return _answers(socket.AF_UNIX, str(self._folder / _SOCKET))

    def clear(self) -> None:
        """Remove what a server that has ended left behind."""
        with suppress(OSError):
            if not self._folder.is_symlink():
                for name in (_SOCKET, f"{_SOCKET}.lock"):
                    (self._folder / name).unlink(missing_ok=True)
                self._folder.rmdir()


class LoopbackAddress:
    """A loopback port with a password, for Windows, where asyncio has no Unix sockets.

    The port and the password are kept in files, so the URL stays the same.
    """

    def __init__(self, layout: Layout) -> None:
        self._password_file = layout.folder / "password"
        port_file = layout.folder / "port"
        if not self._password_file.exists():
            self._password_file.write_text(secrets.token_hex(24))
        if not port_file.exists():
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port_file.write_text(str(probe.getsockname()[1]))
        self._port = int(port_file.read_text())
        password = self._password_file.read_text()
        self.url = f"postgresql://{ROLE}:{password}@127.0.0.1:{self._port}/{_DATABASE}?sslmode=disable"

    def prepare(self, account: SystemUser) -> None:
        """A port needs no folder."""

    def initdb_options(self) -> list[str]:
        return ["--auth=scram-sha-256", f"--pwfile={self._password_file}"]

    def settings(self, way: Path) -> dict[str, str]:
        return {"listen_addresses": "127.0.0.1", "port": str(self._port), "unix_socket_directories": ""}

    def exists(self) -> bool:
        return True

    def answers(self) -> bool:
        return _answers(socket.AF_INET, ("127.0.0.1", self._port))

    def clear(self) -> None:
        """A port leaves nothing behind."""


Address = SocketAddress | LoopbackAddress


def address_of(layout: Layout) -> Address:
    return LoopbackAddress(layout) if sys.platform == "win32" else SocketAddress(layout)


def _answers(family: socket.AddressFamily, address: str | tuple[str, int]) -> bool:
    """Whether a server at the address accepts sessions.

    It speaks the protocol itself, without asyncpg, since callers may be inside an event loop.
    """
    greeting = struct.pack("!HH", 3, 0) + f"user\0{ROLE}\0database\0{_DATABASE}\0\0".encode()
    try:
        with socket.socket(family) as connection:
            connection.settimeout(10)
            connection.connect(address)
            connection.sendall(struct.pack("!I", len(greeting) + 4) + greeting)
            reply = connection.recv(4096)
    except OSError:
        return False
    # Any other refusal, such as too many connections, comes from a server that is up.
    return reply[:1] in (b"R", b"E") and _CANNOT_CONNECT_NOW not in reply
