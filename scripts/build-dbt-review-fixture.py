"""Compiles each change in tests/importers/dbt/review/cases.yml with the real dbt, and keeps the manifests.

Usage: python scripts/build-dbt-review-fixture.py    Run it with a Python that has dbt and its DuckDB adapter.
"""

import json
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "importers" / "dbt" / "review"))
from ferries import CASES, MANIFESTS, difference, write_project

# Keys that are large and unread, or whose values differ between machines or runs.
LEFT_OUT = {
    *("docs", "parent_map", "child_map", "root_path", "build_path", "compiled_path", "created_at"),
    *("generated_at", "invocation_id", "invocation_started_at", "run_started_at", "user_id"),
}
BUILT_IN = ("macro.dbt.is_incremental", "macro.dbt.generate_schema_name")
TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+")
RUN = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def trimmed(value):
    if isinstance(value, list):
        return list(map(trimmed, value))
    if not isinstance(value, dict):
        return value
    return {
        key: trimmed(item)
        for key, item in value.items()
        if key not in LEFT_OUT and item not in ([], {}, None)
    }


def manifest_after(project, commands, run):
    """Run dbt, and return its manifest with a fixed time and id for the run, which `run` numbers."""
    with chdir(project):
        for command in commands:
            result = dbtRunner().invoke([*command.split(), "--quiet"])
            DuckDBConnectionManager.close_all_connections()
            if not result.success:
                sys.exit(f"`dbt {command}` failed in {project}: {result.exception}")
    text = (project / "target" / "manifest.json").read_text()
    manifest = json.loads(RUN.sub(f"run-{run}", TIME.sub(f"2024-01-0{run} 12:00:00", text)))
    macros = manifest["macros"].items()
    manifest["macros"] = {key: macro for key, macro in macros if ".ferries." in key or key in BUILT_IN}
    return trimmed(manifest)


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        production = manifest_after(write_project(folder / "base", {}), ["build", "compile"], 1)
        shutil.copytree(folder / "base" / "target", folder / "production")
        heads = {}
        for number, (title, case) in enumerate(CASES.items()):
            project = write_project(folder / str(number), case.get("edits", {}))
            shutil.copy(folder / "base" / "harbour.duckdb", project)
            heads[title] = manifest_after(project, [case.get("dbt", "compile --target ci")], 2)
    untouched = heads["untouched"]
    cases = ",\n".join(
        f"{json.dumps(title)}: {json.dumps(difference(untouched, head))}" for title, head in heads.items()
    )
    shared = f'"production": {json.dumps(production)},\n"ci": {json.dumps(difference(production, untouched))}'
    MANIFESTS.write_text(f'{{{shared},\n"cases": {{\n{cases}\n}}}}\n')


if __name__ == "__main__":
    main()
