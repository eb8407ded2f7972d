"""What an importer is, and what it can ask of whoever runs it."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from headwater.model.lineage.reports import Problem

if TYPE_CHECKING:
    from headwater.importers.steps import RemoteImport
    from headwater.writing.lineage.recording import Recorded
    from headwater.writing.syncs.intake import OnRows
    from headwater.writing.syncs.running import Synced
    from headwater.writing.workspace.define import Defined
    from headwater.writing.writer import Backend, Writer


class ImportContext(Protocol):
    """The store and the output of one import, for the built-in importers.

    An importer is a function in the entry point group `headwater.importers`. Its parameters are the arguments and
    options of `headwater import NAME`, and the Reports that it returns or yields are stored. An importer that must
    consult the store first, or stores more than lineage, takes this context as its first parameter instead.
    Either kind gets `--dry-run` without doing anything: the writer is then one whose writes are undone.
    To work through a server too, the second kind reads its input, and hands that to one `import_step`.
    """

    remote: "RemoteImport | None" = None
    """Where the import's step runs, if not here."""

    async def backend(self) -> "Backend":
        """What to give a call."""
        return self.remote.server if self.remote else await self.writer()

    async def writer(self) -> "Writer":
        """The Writer for use cases. The database opens at the first call, so read and check the input before."""

    def progress(self, label: str) -> AbstractContextManager[Callable[[int, int | None, str], None]]:
        """Show progress. Call what it yields with the amount done, the total, and a note."""

    def say(self, text: str) -> None:
        """Show a result."""

    def warn(self, text: str) -> None:
        """Show something that went wrong without ending the import."""

    def show_problems(self, problems: Iterable[Problem]) -> None: ...

    def show_imported(self, summary: str) -> None:
        """Show what was stored, in words that follow "Imported", or in a dry run "Would import"."""

    def show_recorded(self, what: str, recorded: "Recorded", problems: Sequence[Problem]) -> None:
        """Show the problems, then what storing the lineage of `what` changed."""

    def show_defined(self, defined: "Defined") -> None: ...

    async def watch_sync(self, dataset: str, start: Callable[["OnRows"], Awaitable["Synced"]]) -> bool:
        """Run a sync, showing its progress and its end. Returns whether it committed."""
