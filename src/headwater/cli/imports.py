"""The command `import`, which has a subcommand for each installed importer."""

import asyncio
import inspect
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from headwater.cli.import_context import run_importer
from headwater.cli.lazy_commands import LazyGroup, as_command
from headwater.importers.context import ImportContext
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Report
from headwater.model.wording import plural
from headwater.plugins import IMPORTERS, load_plugin, plugin_names

# Every importer gets these, after its own options.
_SHARED_OPTIONS = {
    "dry_run": "Print what would be added, replaced, retracted and dropped, and store nothing.",
    "refuse_mass_retraction": "Store nothing and fail if most of an origin's lineage would be retracted.",
}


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


def _shared_option(name: str) -> inspect.Parameter:
    option = typer.Option(f"--{name.replace('_', '-')}", help=_SHARED_OPTIONS[name])
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, option]
    )


def command_for(name: str) -> Callable[..., None]:
    """The function that runs an importer as a command. It has the importer's parameters and docstring.

    An importer that has a parameter named like one of the shared options is given that option's value too.
    """
    importer = load_plugin(IMPORTERS, name)
    signature = inspect.signature(importer, eval_str=True)
    parameters = [given for given in signature.parameters.values() if given.annotation is not ImportContext]
    takes_context = len(parameters) < len(signature.parameters)
    added = [option for option in _SHARED_OPTIONS if option not in signature.parameters]
    parameters += map(_shared_option, added)

    def command(*arguments: Any, **options: Any) -> None:
        dry, refuse = (bool(options.get(option)) for option in _SHARED_OPTIONS)
        run = partial(run_importer, dry=dry, refuse_mass_retraction=refuse)
        own = {option: value for option, value in options.items() if option not in added}
        if takes_context:
            asyncio.run(run(lambda context: importer(context, *arguments, **own)))
        else:
            asyncio.run(run(partial(_store, _reports_of(partial(importer, *arguments, **own)))))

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
        return as_command(name, command_for(name))
    except Exception as error:
        known = isinstance(error, HeadwaterError)
        fault = (
            str(error) if known else f"The importer {name!r} has parameters that no command can take: {error}"
        )

    def refuse() -> None:
        raise HeadwaterError(fault)

    any_arguments = {"allow_extra_args": True, "ignore_unknown_options": True}
    return as_command(
        name, refuse, help=fault, short_help="Cannot be loaded.", context_settings=any_arguments
    )


class _ImporterGroup(LazyGroup):
    def names(self) -> Collection[str]:
        return plugin_names(IMPORTERS)

    def load(self, name: str) -> Any:
        return _subcommand(name)


app = typer.Typer(cls=_ImporterGroup, help="Store lineage from elsewhere.", no_args_is_help=True)


@app.callback()
def _imports() -> None:
    pass
