"""Times the review of a change to one model, beside importing the whole project into an empty store."""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import headwater
from benchmark import layered_project
from headwater.store.embedded import EmbeddedPostgres
from tests.conftest import new_database

# The command, which also says how long it took once Python had started and loaded it.
TIMED = """
import importlib, sys, time
from headwater.cli.main import main
for module in sys.argv.pop(1).split():
    importlib.import_module(f"headwater.{module}")
start = time.perf_counter()
try:
    main()
finally:
    print(time.perf_counter() - start, file=sys.stderr)
"""
MODULES = {
    "query": "",
    "review": "cli.review.command",
    "import": "cli.imports importers.sql.importer importers.dbt.importer public.opening",
}


@dataclass(frozen=True)
class Timing:
    whole: float
    in_process: float
    cpu: float
    """Of the command and its children, without PostgreSQL's."""
    output: str


def timed(arguments, env):
    start, used = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-c", TIMED, MODULES[arguments[0]], *arguments]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"`headwater {arguments[0]}` failed:\n{done.stderr}")
    whole, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - used
    return Timing(whole, float(done.stderr.split()[-1]), cpu, done.stdout)


def medians(timings):
    return [statistics.median(getattr(one, way) for one in timings) for way in ("whole", "in_process", "cpu")]


def time_import(postgres_url, folder, form, base):
    """Into a store that is running and migrated, so that only the import counts."""
    arguments = ["--dialect", "postgres"] if form == "sql" else ["--catalog", base.with_name("catalog.json")]
    with new_database(postgres_url) as (_, url):
        env = {"HEADWATER_HOME": str(folder / "home"), "HEADWATER_DATABASE_URL": url}
        timed(["query", "{ __typename }"], env)
        return timed(["import", form, base, *arguments], env)


def edited_models(models):
    """A mart, the model in the first layer of joins with the median reach, and the staging model read most."""
    middle = [name for name in models if name.startswith("int_")]
    # Only those that name their columns, since the changes edit a named column.
    middle = [name for name in middle[: len(middle) // 3] if "main.*" not in models[name]]
    middle.sort(key=lambda name: len(layered_project.downstream(models, name)))
    return {"Leaf": list(models)[-1], "Middle": middle[len(middle) // 2], "Much read": "stg_0"}


def measure(postgres_url, folder, form, models, runs):
    write = layered_project.write_folder if form == "sql" else layered_project.write_manifest
    base = write(folder / form / "base", models)
    imported = medians([time_import(postgres_url, folder, form, base) for _ in range(runs)])
    print(f"\n### {len(models):,} models, as {'a SQL folder' if form == 'sql' else 'dbt manifests'}\n")
    print(
        "| Model (downstream) | Change | Listed | Whole command | In process | CPU time |\n"
        + "|---" * 6
        + "|"
    )
    print(f"| All | Import | | {' | '.join(f'{seconds:.1f} s' for seconds in imported)} |", flush=True)
    no_store = {"HEADWATER_HOME": str(folder / "nowhere"), "HEADWATER_DATABASE_URL": ""}
    for place, name in edited_models(models).items():
        for change, edit in layered_project.CHANGES.items():
            head = write(folder / form / f"{name} {change}", models | {name: edit(models[name])})
            dialect = ["--dialect", "postgres"] if form == "sql" else []
            timings = [
                timed(["review", base, head, "--format", "json", *dialect], no_store) for _ in range(runs)
            ]
            review = json.loads(timings[0].output)
            if not review["changes"] or review["verdict"] == "UNKNOWN":
                raise SystemExit(f"The review did not follow this change: {name}, {change}.")
            cells = (
                f"{own:.1f} s ({own / of:.2f})" for own, of in zip(medians(timings), imported, strict=True)
            )
            label = f"{place} ({len(layered_project.downstream(models, name))})"
            print(f"| {label} | {change} | {len(review['consequences'])} | {' | '.join(cells)} |", flush=True)


def main(arguments):
    parser = argparse.ArgumentParser("scripts/bench review", description=__doc__)
    parser.add_argument("--models", type=int, default=1000, help="at least 100; default: %(default)s")
    parser.add_argument("--runs", type=int, default=3, help="to take the median of; default: %(default)s")
    parser.add_argument("--only", choices=["sql", "dbt"], help="a SQL folder, or dbt manifests")
    options = parser.parse_args(arguments)
    if options.models < 100 or options.runs < 1:
        parser.error("Give at least 100 models and one run.")
    # As an install does, so that no command spends its time on that.
    compileall.compile_dir(Path(headwater.__file__).parent, quiet=1)
    models = layered_project.generate(options.models)
    with TemporaryDirectory() as folder, EmbeddedPostgres(Path(folder) / "postgres") as postgres:
        for form in [options.only] if options.only else ["sql", "dbt"]:
            measure(postgres.url, Path(folder), form, models, options.runs)
