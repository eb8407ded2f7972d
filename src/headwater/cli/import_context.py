"""Running an importer in a terminal, for real or as a dry run."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from headwater.cli import output
from headwater.cli.running import err, out, progress
from headwater.importers.context import ImportContext
from headwater.importers.steps import ImportOptions, Output, RemoteImport
from headwater.model.errors import ForbiddenError, HeadwaterError, UnauthenticatedError, UnavailableError
from headwater.model.lineage.changes import GraphChange
from headwater.model.lineage.reports import Problem
from headwater.public.opening import open_writer
from headwater.remote.client import Server, named_server, needs_database
from headwater.settings import load_settings
from headwater.writing.dry_runs import DryRun, dry_run
from headwater.writing.writer import Writer

if TYPE_CHECKING:
    from headwater.writing.lineage.recording import Recorded
    from headwater.writing.syncs.intake import OnRows
    from headwater.writing.syncs.running import Synced
    from headwater.writing.workspace.define import Defined


class _TerminalContext(ImportContext):
    """The context of an import that runs as a command."""

    _verb = "Imported"

    def __init__(self, stack: AsyncExitStack, options: ImportOptions, server: Server | None) -> None:
        self._stack, self._options = stack, options
        self.remote = RemoteImport(server, options, self._repeat) if server else None
        self._bars = stack.enter_context(ExitStack())
        self._advance: Callable[[int, int | None, str], None] = lambda done, total, note: None
        self._changes: Sequence[GraphChange] = ()
        self._writer: Writer | None = None
        self._shown: set[str] = set()
        self._warnings: list[str] = []

    async def run(self, work: Callable[[ImportContext], Awaitable[None]]) -> None:
        """Run an importer. Its warnings come last, where they cannot scroll away."""
        try:
            await self._work(work)
        finally:
            for warning in self._warnings:
                output.print_warning(warning)

    async def _work(self, work: Callable[[ImportContext], Awaitable[None]]) -> None:
        await work(self)

    async def _open(self) -> Writer:
        if self.remote:
            raise needs_database("This importer")
        writer = await self._stack.enter_async_context(open_writer(load_settings()))
        return replace(writer, refuse_mass_retraction=self._options.refuse_mass_retraction)

    def _repeat(self, sent: Output) -> None:
        """Show what a step at the server has shown there."""
        match sent.kind:
            case "say":
                self.say(sent.text)
            case "warn":
                self.warn(sent.text)
            case "problems":
                self.show_problems(sent.problems)
            case "imported":
                self.show_imported(sent.text)
            case "recorded" if sent.recorded:
                self.show_recorded(sent.text, sent.recorded, sent.problems)
            case "defined" if sent.defined:
                self.show_defined(sent.defined)
            case "changes":
                self._changes = sent.changes
            case "begin":
                self._advance = self._bars.enter_context(self.progress(sent.text))
            case "advance":
                self._advance(sent.done, sent.total, sent.text)
            case "end":
                self._bars.close()

    async def writer(self) -> Writer:
        self._writer = self._writer or await self._open()
        return self._writer

    def progress(self, label: str) -> AbstractContextManager[Callable[[int, int | None, str], None]]:
        return progress(label)

    def say(self, text: str) -> None:
        out.print(text)

    def warn(self, text: str) -> None:
        err.print(text)

    def show_problems(self, problems: Iterable[Problem]) -> None:
        listed = list(problems)
        self._shown.update(problem.message for problem in listed)
        output.print_problems(listed)

    def show_imported(self, summary: str) -> None:
        out.print(f"{self._verb} {summary}")

    def show_recorded(self, what: str, recorded: "Recorded", problems: Sequence[Problem]) -> None:
        self.show_problems(problems)
        output.print_recorded(what, recorded, len(problems), self._verb)
        self._warnings += recorded.warnings

    def show_defined(self, defined: "Defined") -> None:
        output.print_defined(defined)

    async def watch_sync(self, dataset: str, start: Callable[["OnRows"], Awaitable["Synced"]]) -> bool:
        return await output.watch_sync(dataset, None, start)


class _DryRunContext(_TerminalContext):
    """The context of an import whose writes are listed and then undone."""

    _verb = "Would import"
    _dry_run: DryRun | None = None

    async def _work(self, work: Callable[[ImportContext], Awaitable[None]]) -> None:
        try:
            await work(self)
        except HeadwaterError as error:
            # An import can fail after it has stored a part, as that of events does.
            if not isinstance(error, UnavailableError | ForbiddenError | UnauthenticatedError):
                await self._show_changes()
            raise
        await self._show_changes()

    async def _open(self) -> Writer:
        self._dry_run = await self._stack.enter_async_context(dry_run(await super()._open()))
        return self._dry_run.writer

    async def _show_changes(self) -> None:
        changes = await self._dry_run.changes() if self._dry_run else self._changes
        problems = dict.fromkeys(problem for change in changes for problem in change.problems)
        self.show_problems(problem for problem in problems if problem.message not in self._shown)
        output.print_changes(changes)
        out.print("This was a dry run: nothing was stored.")

    def show_defined(self, defined: "Defined") -> None:
        output.print_defined(defined, ("Would add", "Would change", "Would drop"))

    async def watch_sync(self, dataset: str, start: Callable[["OnRows"], Awaitable["Synced"]]) -> bool:
        # Loading rows would hold up every other writer for as long as it takes.
        out.print(f"Would sync {dataset}.")
        return True


async def run_importer(
    work: Callable[[ImportContext], Awaitable[None]], *, dry: bool, refuse_mass_retraction: bool
) -> None:
    """Call `work` with the context that the options ask for, and close the store afterwards."""
    async with AsyncExitStack() as stack:
        if server := named_server():
            await stack.enter_async_context(server.opened())
        options = ImportOptions(dry, refuse_mass_retraction)
        await (_DryRunContext if dry else _TerminalContext)(stack, options, server).run(work)
