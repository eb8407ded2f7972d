"""The commands `imports list` and `imports run`, for the imports that a workspace declares."""

from typing import Annotated

import typer

from headwater.calls.imports import list_declared_imports, run_declared_imports
from headwater.cli.output import print_import
from headwater.cli.running import err, out, run_anywhere
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

app = typer.Typer(help="List and run the imports that workspaces declare.", no_args_is_help=True)

_NONE = "No import is declared. Add `imports` to the workspace file, and apply it."


@app.command("run")
def run_now(
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="The default is all.")] = None,
    allow_mass_retraction: Annotated[
        bool,
        typer.Option(
            "--allow-mass-retraction", help="Go ahead even if most of an import's lineage is retracted."
        ),
    ] = False,
) -> None:
    """Run imports now, in their order, with those that follow them."""
    outcomes = run_anywhere(
        lambda backend: run_declared_imports(backend, names or (), allow_mass_retraction, print_import)
    )
    if not outcomes:
        err.print(_NONE, style="red")
    if not outcomes or any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)


@app.command("list")
def list_all(
    problems: Annotated[
        bool, typer.Option("--problems", help="Also print each last run's problems.")
    ] = False,
) -> None:
    """Show the imports in their order, with the last run and the next."""
    states = run_anywhere(list_declared_imports)
    lines = (
        line for own in states for line in _describe(f"{own['name']} ({own['importer']})", own, problems)
    )
    out.print("\n".join(lines) or _NONE)


def _time(stamp: str) -> str:
    return f"{stamp[:16].replace('T', ' ')} UTC"


def _describe(name: str, state: Json, with_problems: bool) -> list[str]:
    upcoming = f"next at {_time(state['nextImportAt'])}" if state["nextImportAt"] else "not scheduled"
    if not state["runs"]["nodes"]:
        return [f"{name}: never run; {upcoming}"]
    (last,) = state["runs"]["nodes"]
    verb = {"COMMITTED": "succeeded at", "ABORTED": "failed at", "IN_PROGRESS": "running since"}[
        last["status"]
    ]
    count = f" with {plural(last['problemCount'], 'problem')}" if last["problemCount"] else ""
    details = [last["error"]] if last["error"] else []
    details += (
        ": ".join(filter(None, (own["file"], own["message"]))) for own in last["problems"] if with_problems
    )
    return [
        f"{name}: {verb} {_time(last['startedAt'])}{count}; {upcoming}",
        *(f"  {line}" for line in details),
    ]
