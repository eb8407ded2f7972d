"""Calling an importer, whether it takes an `ImportContext` or returns Reports."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from headwater.importers.context import ImportContext
from headwater.importers.steps import import_step
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Report
from headwater.model.wording import plural
from headwater.writing.lineage.external_reports import checked_report, record_reports

Importer = Callable[..., Any]


def parameters_of(importer: Importer) -> list[inspect.Parameter]:
    """The parameters that are the importer's arguments and options."""
    parameters = inspect.signature(importer, eval_str=True).parameters.values()
    return [given for given in parameters if given.annotation is not ImportContext]


def with_parameters(function: Importer, parameters: Sequence[inspect.Parameter]) -> Importer:
    """Give a function these parameters, so that Typer makes a command of them."""
    function.__annotations__ = {
        given.name: given.annotation for given in parameters if given.annotation is not given.empty
    }
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function


def work_of(
    importer: Importer, arguments: Sequence[Any], options: Mapping[str, Any]
) -> Callable[[ImportContext], Awaitable[None]]:
    """Return what is left to do with a context. An importer that returns Reports is run here, outside any loop."""
    if len(parameters_of(importer)) < len(inspect.signature(importer).parameters):
        return lambda context: importer(context, *arguments, **options)
    return partial(_store, _reports_of(partial(importer, *arguments, **options)))


async def _store(reports: Sequence[Report], context: ImportContext) -> None:
    # The step checks them. Only those of the right types can be sent to it at a server.
    await import_reports(context, list(map(checked_report, reports)) if context.remote else reports)


@import_step
async def import_reports(context: ImportContext, reports: Sequence[Report]) -> None:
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
