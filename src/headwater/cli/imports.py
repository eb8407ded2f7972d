"""`import`, and `import sql`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headwater.cli.running import Namespace, out, plural, progress, run
from headwater.cli.workspace import print_problems
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.errors import HeadwaterError

if TYPE_CHECKING:
    from headwater.writing.lineage.recording import Recorded

app = typer.Typer(help="Store lineage from elsewhere.", no_args_is_help=True)


@app.callback()
def _imports() -> None:
    pass


@app.command()
def sql(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="SQL files, or folders of them.")],
    dialect: Annotated[
        str | None, typer.Option(metavar="D", help="Such as postgres, snowflake or tsql.")
    ] = None,
    namespace: Namespace = None,
    origin: Annotated[
        str | None, typer.Option(help="Names one PATH, in place of its location: a later import replaces it.")
    ] = None,
) -> None:
    """Store the column lineage of SQL files. The SQL is analysed, never run."""
    from headwater.analysis.dialects import check_dialect
    from headwater.sources.files import origin_of, read_scripts
    from headwater.writing.lineage.sql import import_sql

    check_dialect(dialect)
    if origin and len(paths) > 1:
        raise HeadwaterError("--origin names one file or folder. Import the paths one at a time.")
    scripts = list(
        {each.origin: each for path in paths for each in read_scripts(path, dialect, origin)}.values()
    )
    folders = [origin or origin_of(path) for path in paths if path.is_dir()]
    with progress("Analysing") as show:
        imported = run(
            lambda writer: import_sql(
                writer,
                scripts,
                namespace or DEFAULT_NAMESPACE,
                folders=folders,
                on_progress=lambda done, total: show(
                    done,
                    total if done < total else None,
                    plural(done, "statement") + ", storing" * (done == total),
                ),
            )
        )
    problems = [problem for analysis in imported.analyses for problem in analysis.problems]
    print_problems(problems)
    print_recorded(plural(len(scripts), "file"), imported.recorded, len(problems))


def print_recorded(what: str, recorded: "Recorded", problems: int) -> None:
    out.print(
        f"Imported {what}: {plural(recorded.added, 'derivation')} added, {recorded.replaced:,} replaced, "
        f"{recorded.unchanged:,} unchanged, {recorded.retracted:,} retracted; {plural(problems, 'problem')}."
    )
