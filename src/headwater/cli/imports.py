"""The command `import`, which has a subcommand for each installed importer."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from headwater.cli import output
from headwater.cli.running import err, out, progress
from headwater.importers.context import ImportContext
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Problem, Report
from headwater.model.wording import plural
from headwater.plugins import IMPORTERS, load_plugin, plugin_names
from headwater.public.opening import open_writer
from headwater.settings import load_settings
from headwater.writing.writer import Writer

if TYPE_CHECKING:
    from headwater.writing.lineage.recording import Recorded
    from headwater.writing.syncs.intake import OnRows
    from headwater.writing.syncs.running import Synced
    from headwater.writing.workspace.define import Defined


class _TerminalContext(ImportContext):
    """The context of an import that runs as a command."""

    def __init__(self, stack: AsyncExitStack) -> None:
        self._stack = stack
        self._writer: Writer | None = None

    async def writer(self) -> Writer:
        self._writer = self._writer or await self._stack.enter_async_context(open_writer(load_settings()))
        return self._writer

    def progress(self, label: str) -> AbstractContextManager[Callable[[int, int | None, str], None]]:
        return progress(label)

    def say(self, text: str) -> None:
        out.print(text)

    def warn(self, text: str) -> None:
        err.print(text)

    def show_problems(self, problems: Iterable[Problem]) -> None:
        output.print_problems(problems)

    def show_recorded(self, what: str, recorded: "Recorded", problems: Sequence[Problem]) -> None:
        output.print_problems(problems)
        output.print_recorded(what, recorded, len(problems))

    def show_defined(self, defined: "Defined") -> None:
        output.print_defined(defined)

    async def watch_sync(self, dataset: str, start: Callable[["OnRows"], Awaitable["Synced"]]) -> bool:
        return await output.watch_sync(dataset, None, start)


async def _in_context(work: Callable[[ImportContext], Awaitable[None]]) -> None:
    async with AsyncExitStack() as stack:
        await work(_TerminalContext(stack))


async def _store(reports: Sequence[Report], context: ImportContext) -> None:
    from headwater.writing.lineage.external_reports import checked_report, record_reports

    reports = list(map(checked_report, reports))
    recorded = await record_reports(await context.writer(), reports)
    problems = [
        replace(problem, file=problem.file or derivation.target.name)
        for report in reports
        for derivation in report.derivations
        for problem in derivation.problems
    ]
    context.show_recorded(plural(len(reports), "report"), recorded, problems)


def _reports_of(read: Callable[[], Any]) -> list[Report]:
    """All that an importer returns or yields. Nothing is stored until it has given the last."""
    try:
        result = read()
        result = asyncio.run(result) if inspect.iscoroutine(result) else result
        return list(result) if isinstance(result, Iterable) else [result]
    except OSError as error:
        raise HeadwaterError(
            f"The importer could not read its input: {error}. Check the arguments."
        ) from None


def command_for(name: str) -> Callable[..., None]:
    """The function that runs an importer as a command. It has the importer's parameters and docstring."""
    importer = load_plugin(IMPORTERS, name)
    signature = inspect.signature(importer, eval_str=True)
    parameters = [given for given in signature.parameters.values() if given.annotation is not ImportContext]
    takes_context = len(parameters) < len(signature.parameters)

    def command(*arguments: Any, **options: Any) -> None:
        if takes_context:
            asyncio.run(_in_context(lambda context: importer(context, *arguments, **options)))
        else:
            reports = _reports_of(partial(importer, *arguments, **options))
            asyncio.run(_in_context(partial(_store, reports)))

    command.__doc__ = importer.__doc__
    command.__annotations__ = {
        given.name: given.annotation for given in parameters if given.annotation is not given.empty
    }
    vars(command)["__signature__"] = inspect.Signature(parameters)
    return command


class _Commands:
    """The importers' commands as attributes, for the functions that release 0.2.0 had for them."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name not in plugin_names(IMPORTERS):
            raise AttributeError(name)
        return command_for(name)


commands = _Commands()


def _subcommand(name: str) -> Any:
    """An importer's subcommand, or for a broken plug-in one that says what is wrong with it."""
    try:
        return _as_command(name, command_for(name))
    except Exception as error:
        known = isinstance(error, HeadwaterError)
        fault = (
            str(error) if known else f"The importer {name!r} has parameters that no command can take: {error}"
        )

    def refuse() -> None:
        raise HeadwaterError(fault)

    any_arguments = {"allow_extra_args": True, "ignore_unknown_options": True}
    return _as_command(
        name, refuse, help=fault, short_help="Cannot be loaded.", context_settings=any_arguments
    )


def _as_command(name: str, function: Callable[..., None], **settings: Any) -> Any:
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(name, **settings)(function)
    return get_command(single)


class _ImporterGroup(TyperGroup):
    """Loads an importer only when its subcommand is asked for."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(dict.fromkeys([*plugin_names(IMPORTERS), *self.commands]))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # For a name that is mistyped all are loaded, so that Typer can suggest the nearest.
        installed = plugin_names(IMPORTERS)
        for name in [cmd_name] if cmd_name in installed else installed:
            if name not in self.commands:
                self.commands[name] = _subcommand(name)
        return self.commands.get(cmd_name)


app = typer.Typer(cls=_ImporterGroup, help="Store lineage from elsewhere.", no_args_is_help=True)


@app.callback()
def _imports() -> None:
    pass
