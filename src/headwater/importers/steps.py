"""The step of an import that needs the store. Through a server it runs there, and its output comes back."""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from headwater.importers.context import ImportContext
from headwater.model.errors import UnavailableError
from headwater.model.lineage.changes import GraphChange
from headwater.model.lineage.reports import Problem
from headwater.remote.calls import served
from headwater.remote.client import Server
from headwater.writing.dry_runs import dry_run
from headwater.writing.lineage.recording import Recorded
from headwater.writing.syncs.intake import OnRows
from headwater.writing.syncs.running import Synced
from headwater.writing.workspace.define import Defined
from headwater.writing.writer import Writer

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ImportOptions:
    dry_run: bool = False
    refuse_mass_retraction: bool = False


@dataclass(frozen=True, slots=True)
class Output:
    """One thing that a step at a server shows. `kind` says which of the other fields count."""

    kind: Literal[
        "say", "warn", "problems", "imported", "recorded", "defined", "changes", "begin", "advance", "end"
    ]
    text: str = ""
    problems: Sequence[Problem] = ()
    recorded: Recorded | None = None
    defined: Defined | None = None
    changes: Sequence[GraphChange] = ()
    done: int = 0
    total: int | None = None


@dataclass(frozen=True, slots=True)
class RemoteImport:
    """Where an import's steps run, and what gets their output."""

    server: Server
    options: ImportOptions
    on_output: Callable[[Output], None]


def import_step(
    step: Callable[Concatenate[ImportContext, P], Awaitable[T]],
) -> Callable[Concatenate[ImportContext, P], Coroutine[Any, Any, T]]:
    """Let a function of an import's context run at the server that the context names.

    Its arguments travel as a call's do. An import has one step, since a dry run is undone when that ends.
    """

    async def at_server(
        writer: Writer, /, options: ImportOptions, on_output: Callable[[Output], None], **arguments: Any
    ) -> T:
        writer.viewer.require_importing()
        writer = replace(writer, refuse_mass_retraction=options.refuse_mass_retraction)
        run: Callable[..., Awaitable[T]] = step
        if not options.dry_run:
            return await run(_SendingContext(writer, on_output), **arguments)
        async with dry_run(writer) as tried:
            try:
                return await run(_SendingContext(tried.writer, on_output), **arguments)
            finally:
                # An import can fail after it has stored a part, as that of events does.
                if not isinstance(sys.exception(), UnavailableError | asyncio.CancelledError):
                    on_output(Output("changes", changes=await tried.changes()))

    own, shared = inspect.signature(step), list(inspect.signature(at_server).parameters.values())[:-1]
    at_server.__name__ = step.__name__
    vars(at_server)["__signature__"] = own.replace(parameters=[*shared, *list(own.parameters.values())[1:]])
    call: Callable[..., Awaitable[T]] = served(writes=True, is_large=True)(at_server)

    @wraps(step)
    async def run(context: ImportContext, /, *arguments: P.args, **options: P.kwargs) -> T:
        if (remote := context.remote) is None:
            return await step(context, *arguments, **options)
        return await call(remote.server, remote.options, remote.on_output, *arguments, **options)

    return run


class _SendingContext(ImportContext):
    """The context of a step at a server."""

    def __init__(self, writer: Writer, send: Callable[[Output], None]) -> None:
        self._writer, self._send = writer, send

    async def writer(self) -> Writer:
        return self._writer

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int | None, str], None]]:
        self._send(Output("begin", label))
        try:
            yield lambda done, total, note: self._send(Output("advance", note, done=done, total=total))
        finally:
            self._send(Output("end"))

    def say(self, text: str) -> None:
        self._send(Output("say", text))

    def warn(self, text: str) -> None:
        self._send(Output("warn", text))

    def show_problems(self, problems: Iterable[Problem]) -> None:
        self._send(Output("problems", problems=list(problems)))

    def show_imported(self, summary: str) -> None:
        self._send(Output("imported", summary))

    def show_recorded(self, what: str, recorded: Recorded, problems: Sequence[Problem]) -> None:
        self._send(Output("recorded", what, list(problems), recorded.counts()))

    def show_defined(self, defined: Defined) -> None:
        self._send(Output("defined", defined=defined))

    async def watch_sync(self, dataset: str, start: Callable[[OnRows], Awaitable[Synced]]) -> bool:
        raise AssertionError("Rows are synced after the step, where their source can be reached.")
