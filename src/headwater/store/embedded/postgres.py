"""The embedded server as one of its users sees it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from headwater.model.errors import UnavailableError, disk_full
from headwater.store.db.disk import check_free_space
from headwater.store.embedded.address import address_of
from headwater.store.embedded.binaries import find_binaries
from headwater.store.embedded.cluster import create_cluster
from headwater.store.embedded.layout import Layout
from headwater.store.embedded.postmaster import Postmaster
from headwater.store.embedded.system_user import choose_system_user
from headwater.store.embedded.users import User, control
from headwater.store.embedded.wheel_copy import within_reach


class EmbeddedPostgres:
    """A handle on the embedded PostgreSQL in `home`: the first user starts it and the last one stops it.

    Every method blocks and may be called from any thread. `binaries` is HEADWATER_POSTGRES_BIN.
    `durable=False` turns fsync off, for data that is thrown away. Both count only for the user that
    starts the server.
    """

    def __init__(self, home: Path, binaries: Path | None = None, *, durable: bool = True) -> None:
        self._layout = Layout(home.expanduser().resolve())
        self._binaries = binaries
        self._durable = durable
        self._turn = threading.Lock()
        self._user: User | None = None
        self._url: str | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        """The connection URL, for asyncpg or libpq. A home keeps its URL across restarts."""
        if self._url is None:
            raise self._not_started()
        return self._url

    def start(self) -> str:
        """Start the server, or join it if it is running, and return its URL."""
        with self._operation():
            self._layout.create()
            try:
                with control(self._layout):
                    # Joining comes first, so that the watcher covers a death during the start.
                    self._user = self._user or User(self._layout)
                    self._bring_up()
            except BaseException:
                self._leave()
                raise
        return self.url

    def ensure_running(self) -> None:
        """Restart the server if it has died. Cheap when it has not."""
        with self._operation():
            if self._user is None:
                raise self._not_started()
            if not self._layout.data.is_dir():
                raise UnavailableError(
                    f"{self._layout.data} was removed while in use. Put it back, or restart Headwater "
                    "to begin with an empty database."
                )
            with control(self._layout):
                self._bring_up()

    def stop(self) -> None:
        """Stop using the server, and shut it down if this was its last user."""
        with self._operation():
            self._leave()

    def _leave(self) -> None:
        user, self._user = self._user, None
        if user is not None:
            user.leave()

    def _bring_up(self) -> None:
        layout = self._layout
        address = address_of(layout)
        system_user = choose_system_user(layout.data)
        # The socket's folder may lie in /tmp, so check who owns it before trusting a server there.
        address.prepare(system_user)
        postmaster = Postmaster(layout, address)
        if not postmaster.adopt():
            binaries = within_reach(find_binaries(layout.home, binaries=self._binaries), system_user)
            if layout.major() is None:
                create_cluster(layout, binaries, system_user, address, durable=self._durable)
            postmaster.start(binaries, system_user, durable=self._durable)
        self._url = address.url

    @contextmanager
    def _operation(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except UnavailableError as error:
                if "No space left on device" in str(error):
                    raise disk_full(f"the database in {self._layout.home}") from error
                check_free_space(self._layout.home)
                raise
            except OSError as error:
                check_free_space(self._layout.home)
                raise UnavailableError(
                    f"The database in {self._layout.home} cannot be used: {error}. Set HEADWATER_HOME to "
                    "a folder on a local disk that you can write to, or set HEADWATER_DATABASE_URL."
                ) from error

    def _not_started(self) -> UnavailableError:
        return UnavailableError(f"The database in {self._layout.home} is not started. Call start() first.")
