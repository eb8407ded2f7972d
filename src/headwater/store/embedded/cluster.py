"""Making the data folder, and the settings that it runs with."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from headwater.model.errors import UnavailableError
from headwater.store.embedded.address import ROLE, Address
from headwater.store.embedded.binaries import Binaries
from headwater.store.embedded.layout import Layout
from headwater.store.embedded.system_user import SystemUser

_DRAFT = "initdb-"
_SETTINGS_FILE = "headwater.conf"
# Text sorts by code point everywhere, so that no library update can spoil an index. Only the
# character classes, which fold case, come from the first of these that the machine has.
_CHARACTER_LOCALES = ("C.UTF-8", "en_US.UTF-8", "UTF-8", "C")
_SETTINGS = {
    "max_connections": "200",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    "temp_buffers": "64MB",
    "max_wal_size": "2GB",
    "checkpoint_timeout": "15min",
    "random_page_cost": "1.1",
    # Compiling costs more than it saves on short queries with large estimates.
    "jit": "off",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "log_checkpoints": "off",
}
if sys.platform == "linux":
    # A container's /dev/shm has 64 MB, which one parallel join can fill.
    _SETTINGS["dynamic_shared_memory_type"] = "sysv"


def create_cluster(
    layout: Layout, binaries: Binaries, account: SystemUser, address: Address, *, durable: bool
) -> None:
    """Run initdb in a draft folder and rename it, so that the data folder is either whole or absent."""
    options = [f"--username={ROLE}", "--encoding=UTF8", "--locale=C", "--data-checksums", "--no-instructions"]
    options += address.initdb_options()
    if binaries.major >= 17:
        options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    if not durable:
        options.append("--no-sync")
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=layout.folder))
    try:
        account.take(draft)
        _run_initdb(layout, account, draft, [binaries.program("initdb"), *options])
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(f"\ninclude_if_exists = '../{_SETTINGS_FILE}'\n")
            configuration.flush()
            os.fsync(configuration.fileno())
        draft.replace(layout.data)
        _sync(layout.folder)
        _sync(layout.home)
    finally:
        remove_drafts(layout)


def remove_drafts(layout: Layout) -> None:
    for draft in layout.folder.glob(f"{_DRAFT}*"):
        shutil.rmtree(draft, ignore_errors=True)


def write_settings(layout: Layout) -> None:
    """Write the server's settings to a file. On the command line, ALTER SYSTEM could not override them."""
    path = layout.folder / _SETTINGS_FILE
    lines = [f"{name} = '{value}'\n" for name, value in _SETTINGS.items()]
    path.write_text("".join(["# Rewritten at each start. Use ALTER SYSTEM to change a setting.\n", *lines]))
    path.chmod(0o644)


def _run_initdb(layout: Layout, system_user: SystemUser, draft: Path, command: list[str | Path]) -> None:
    with system_user.way_into(layout.folder) as (folder, descriptors), layout.open_log() as log:
        for locale in _CHARACTER_LOCALES:
            start = log.seek(0, os.SEEK_END)
            options = [f"--lc-ctype={locale}", f"--pgdata={folder / draft.name}"]
            with system_user.spawn([*command, *options], log, descriptors) as initdb:
                try:
                    if initdb.wait() == 0:
                        return
                finally:
                    # Ctrl-C does not reach it.
                    initdb.terminate()
            tail = layout.log_tail(start)
            if "invalid locale" not in tail:
                break
    raise UnavailableError(
        f"The database could not be created in {layout.folder}. Mend the cause below, "
        f"or set HEADWATER_HOME to another folder.{tail}"
    )


def _sync(folder: Path) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
